//! Two models that between them use every feature that works in a split world.

use krab::prelude::*;

#[derive(Parameters, Clone)]
pub(crate) struct Params {
    #[param(default = true)]
    pub(crate) wraps: bool,
    /// Whether all agents start near the bottom and drift upward, so that the ranks' bands must
    /// move.
    #[param(default = false)]
    pub(crate) crowds: bool,
}

impl Params {
    fn edges(&self) -> Edges {
        if self.wraps { Edges::Torus } else { Edges::Bounded }
    }
}

#[derive(Component)]
struct Memory(Vec<u64>);

#[derive(Component, Clone, Copy, PartialEq)]
struct Badge(u32);

#[derive(Component)]
struct Parent(Option<AgentId>);

#[derive(Kind)]
struct Beetle(Cell, Memory, Parent);

/// A kind without a position.
#[derive(Kind)]
struct Spirit(Badge);

#[derive(Data, Default, Clone)]
struct Heat(f64);

#[derive(Resource)]
struct Diary(f64);

#[derive(Data)]
struct Note {
    by: Option<AgentId>,
    text: String,
}

pub(crate) fn meadow() -> Model<Params> {
    Model::new("meadow", |sim, params: &Params| {
        sim.grid(params.edges())
            .agents::<Beetle>("beetles")
            .agents::<Spirit>("spirits")
            .bag_grid::<Beetle>();
        sim.layer::<Heat>("heat")
            .halo(2)
            .optional::<Badge>("badge")
            .resource("diary", Diary(0.0))
            .log::<Note>("notes");
        sim.on_birth(|beetle: &mut Beetle, _, parent| beetle.2.0 = parent);
        sim.setup("stock", stock)
            .phase("early_births", breed)
            .phase("roam", roam)
            .phase("meet", meet);
        sim.phase("late_births", breed).phase("warm", warm).phase("haunt", haunt);
        sim.metric("awake", |all: Census<Beetle>| all.awake())
            .metric("killed", |all: Census<Beetle>| all.deaths_in("meet"));
        sim.metric("badges", |all: Agents<Beetle, &Badge>| all.len());
        sim.metric("corner", |heat: Res<Layer<Heat>>| heat[Cell::new(0, 0)].0);
        sim.stop_when(|all: Census<Beetle>| all.births() > 100_000);
    })
    .agents(500)
    .dim(23)
    .dim_y(37)
}

fn stock(
    mut spawner: Spawner,
    mut heat: ResMut<Layer<Heat>>,
    grid: Res<Grid>,
    size: Res<Size>,
    params: Res<Params>,
) {
    spawner.spawn_n(size.agents, |me| {
        let Cell { x, y } = grid.random_cell(me.rng());
        Beetle(
            Cell::new(x, if params.crowds { y / 4 } else { y }),
            Memory(Vec::new()),
            Parent(None),
        )
    });
    for y in (0..grid.height() as i32).step_by(3) {
        heat[Cell::new(1, y)].0 += heat[Cell::new(1, y / 2)].0 + 1.0;
        spawner.spawn(Spirit(Badge(y as u32)));
    }
}

fn breed(mut beetles: Agents<Beetle, &Cell>, all: Census<Beetle>, size: Res<Size>) {
    beetles.par_each(|me, &cell| match me.rng().random_range(0..20) {
        // Children land far away.
        0..4 if all.population() < size.agents => {
            me.spawn(Beetle(Cell::new(cell.x, cell.y * 3 / 4), Memory(Vec::new()), Parent(None)))
        }
        4 => me.die(),
        _ => {}
    });
}

fn roam(
    mut beetles: Agents<Beetle, (&mut Cell, &mut Memory)>,
    bags: BagGrid<Beetle>,
    heat: Res<Layer<Heat>>,
    grid: Res<Grid>,
) {
    beetles.par_each(|me, (cell, memory)| {
        let next = grid.random_nearby(*cell, 2, me.rng());
        memory.0 = bags.members(next).map(|other| other.id().get()).collect();
        memory.0.push(heat[next].0.to_bits() ^ bags.count(next) as u64);
        bags.random_member(next, me.rng()).into_iter().for_each(|other| me.wake(other));
        *cell = grid.shift(next, 0, 1).unwrap_or(next);
    });
}

fn meet(
    mut beetles: Agents<Beetle, &Memory>,
    bags: BagGrid<Beetle>,
    mut notes: Log<Note>,
    mut diary: ResMut<Diary>,
) {
    let (pairs, sum) = bags.pair_within(&mut beetles, "meet", |me, memory, others| {
        let Some((mut other, _)) = others.take_first() else { return (false, 0.0) };
        match me.rng().random_range(0..8) {
            0 => other.sleep(),
            1 => other.insert(Badge(me.id().get() as u32)),
            2 => other.remove::<Badge>(),
            3 => memory.0.first().into_iter().for_each(|&id| me.kill(AgentId::new(id))),
            _ => me.log(Note { by: Some(me.id()), text: format!("met {}", other.id()) }),
        }
        (true, me.rng().random::<f64>().powi(9))
    });
    notes.push(Note { by: None, text: format!("{pairs} pairs among {}", beetles.len()) });
    diary.0 += sum;
}

fn warm(
    mut beetles: Agents<Beetle, &Cell>,
    bags: BagGrid<Beetle>,
    mut heat: ResMut<Layer<Heat>>,
    grid: Res<Grid>,
    mut rng: ModelRng,
) {
    fn part(heat: &mut Heat) -> &mut f64 {
        &mut heat.0
    }
    heat.claim(&bags, &mut beetles, "warm", |me, _, heat| {
        heat.0 = heat.0 / 2.0 + me.rng().random::<f64>()
    });
    heat.deposit(part, |heat| {
        heat.add(grid.random_cell(&mut rng), 5.0);
        beetles.par_each(|me, &cell| {
            heat.add(
                grid.random_cell(me.rng()),
                heat.layer()[grid.random_nearby(cell, 1, me.rng())].0 / 9.0,
            )
        });
    });
    heat.diffuse(part, 0.3, Moore(2));
    heat.decay(part, 0.2);
    heat.par_each_from_past(|patch, heat, past| {
        heat.0 = past[grid.random_nearby(patch.cell(), 2, patch.rng())].0.midpoint(heat.0)
    });
}

fn haunt(mut spirits: Agents<Spirit, &mut Badge>, mut spawner: Spawner, heat: Res<Layer<Heat>>) {
    let hot = heat.count(|heat| heat.0 > 0.5) as u32;
    spirits.par_each(|_, badge| badge.0 ^= hot % 4);
    let state = Badge(hot % 4);
    let changed = spirits.par_each_in(state, |me, badge| {
        std::mem::replace(badge, Badge(me.rng().random_range(0..4))).0 + 1
    });
    let count = changed as u32 + spirits.count_in(state) as u32;
    spawner.spawn_n(2, |me| Spirit(Badge((me.rng().random::<u16>() as u32 + count) % 4)));
}

#[derive(Component, Clone, Copy)]
struct Mood(f32);

#[derive(Kind)]
struct Fish(Point, Mood);

#[derive(Kind)]
struct Shark(Point, Mood);

#[derive(Kind)]
struct Plankton(Point3<f64>);

pub(crate) fn sea() -> Model<Params> {
    Model::new("sea", |sim, params: &Params| {
        sim.constant(Plane::new(Point::new(-1.0, -3.0), Point::new(1.0, 0.5), params.edges()))
            .region::<Point3<f64>>(params.edges());
        sim.agents::<Fish>("fish").agents::<Shark>("sharks").agents::<Plankton>("plankton");
        sim.space::<(Fish, Shark), Mood>(0.1).space_in::<Plankton, (), Point3<f64>>(3.0).halo(0.25);
        sim.setup("stock", fill)
            .phase("school", school)
            .phase("prowl", prowl)
            .phase("drift", drift);
        sim.metric("mood", |all: Agents<Fish, &Mood>| all.mean(|mood| mood.0));
        sim.metric("worst", |all: Agents<Fish, &Mood>| all.min(|mood| mood.0));
        sim.metric("best", |all: Agents<Fish, &Mood>| all.max(|mood| mood.0));
    })
    .agents(600)
    .dim(40)
}

fn fill(
    mut spawner: Spawner,
    (plane, deep): (Res<Plane>, Res<Region<Point3<f64>>>),
    size: Res<Size>,
    params: Res<Params>,
) {
    let place = |me: &mut Newcomer| {
        let point = plane.random_point(me.rng());
        if params.crowds { Point::new(point.x, point.y / 4.0 - 2.2) } else { point }
    };
    spawner.spawn_n(size.agents, |me| Fish(place(me), Mood(me.rng().random())));
    spawner.spawn_n(size.agents / 20, |me| Shark(place(me), Mood(-1.0)));
    spawner.spawn_n(size.agents / 2, |me| Plankton(deep.random_point(me.rng())));
}

fn school(mut fish: Agents<Fish, (&mut Point, &mut Mood)>, sea: Space<(Fish, Shark), Mood>) {
    sea.sum_neighbours(
        &mut fish,
        |near| near.offset * near.carried.0,
        |me, (point, mood), pull| {
            mood.0 = mood.0.midpoint(pull.count as f32 / 8.0);
            *point = sea.region().shift(*point, pull.mean() + Vec2::new(0.0, 0.07));
            if me.rng().random_bool(0.02) {
                me.spawn(Fish(*point, *mood));
            }
        },
    );
}

fn prowl(mut sharks: Agents<Shark, &mut Point>, sea: Space<(Fish, Shark), Mood>) {
    sharks.par_each(|me, point| {
        if let Some(last) = sea.within(*point, 0.25).filter(|other| other.carried.0 >= 0.0).last() {
            me.kill(last.member);
            *point = last.point;
        }
    });
}

fn drift(mut plankton: Agents<Plankton, &mut Point3<f64>>, deep: Space<Plankton, (), Point3<f64>>) {
    plankton.par_each(|me, point| {
        let pull = deep
            .neighbours(me, *point)
            .fold(Vec3::new(0.1, 0.0, 1.3), |sum, other| sum * 0.9 + other.offset);
        *point = deep.region().shift(*point, pull);
    });
}
