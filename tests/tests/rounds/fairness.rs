//! The order of a parallel round is as good as a uniform shuffle.

use krab::prelude::*;

use crate::run;
use crate::with_partners::PEOPLE;

/// The last step in which the agent took its turn.
#[derive(Component)]
struct Acted(u64);

/// How often it has gone before its neighbour.
#[derive(Component)]
struct Wins(u32);

#[derive(Kind)]
struct Voter(Cell, Acted, Wins);

/// Fails unless the `wins` look like independent counts of heads in `steps` throws each, one by one and
/// added up in each of `bins`.
fn assert_fair(wins: &[(usize, u32)], bins: usize, steps: u64) {
    let excess = |wins: u32| (2.0 * f64::from(wins) - steps as f64) / (steps as f64).sqrt();
    let variance =
        wins.iter().map(|&(_, wins)| excess(wins).powi(2)).sum::<f64>() / wins.len() as f64;
    assert!(
        (variance - 1.0).abs() < 0.1,
        "single pairs vary {variance} times as much as by chance"
    );
    let mut totals = vec![(0.0, 0.0f64); bins];
    wins.iter()
        .for_each(|&(bin, wins)| totals[bin] = (totals[bin].0 + excess(wins), totals[bin].1 + 1.0));
    for (bin, (sum, count)) in totals.into_iter().enumerate().filter(|(_, total)| total.1 > 0.0) {
        assert!(
            sum.abs() < 4.5 * count.sqrt(),
            "bin {bin} is {} standard errors from a half",
            sum / count.sqrt()
        );
    }
}

fn race(scene: &mut Scene<impl SceneAccess>, me: Member, other: impl krab::Lookup, step: u64) {
    scene.write::<Wins>(me).0 += u32::from(scene.read::<Acted>(other).0 < step);
    scene.write::<Acted>(me).0 = step;
}

#[test]
fn each_of_two_neighbours_goes_first_half_of_the_time_wherever_they_stand() {
    const STEPS: u64 = 60;
    for (grid, (dx, dy)) in
        [(Grid::new(160, 26, Edges::Torus), (1, 0)), (Grid::new(26, 160, Edges::Bounded), (0, 1))]
    {
        let act = move |mut scene: Scene, clock: Res<Clock>| {
            scene.par_each_shuffled::<Voter>(grid.reach(1), |scene, me, _| {
                let next = grid
                    .shift(*scene.read(me), dx, dy)
                    .and_then(|cell| scene.occupancy::<Voter>().occupant(cell));
                race(scene, me, next.unwrap_or(me), clock.step());
            });
        };
        let populate = move |mut spawner: Spawner| {
            grid.cells().for_each(|cell| spawner.spawn(Voter(cell, Acted(0), Wins(0))))
        };
        let model = Model::new("pairs", move |sim, _| {
            sim.constant(grid)
                .agents::<Voter>("voters")
                .occupancy::<Voter>()
                .setup("populate", populate)
                .phase("act", act);
        });
        let list = move |all: Agents<Voter, (&Cell, &Wins)>| {
            let paired = all.iter().filter(|(_, (cell, _))| grid.shift(**cell, dx, dy).is_some());
            paired
                .map(|(_, (cell, wins))| ((cell.x * dx + cell.y * dy) as usize, wins.0))
                .collect::<Vec<_>>()
        };
        assert_fair(&run(model, STEPS).inspect(list).unwrap(), 160, STEPS);
    }
}

#[test]
fn so_does_each_of_two_partners_whatever_their_ids() {
    const STEPS: u64 = 4;
    let act = |mut scene: Scene, clock: Res<Clock>| {
        let next = |me: Member| AgentId::new((me.id().get() + 1) % PEOPLE as u64);
        scene.par_each_with_partners::<Voter, _, _>(
            (),
            |_, me, _, ()| next(me),
            |scene, me, _, (), next| race(scene, me, next, clock.step()),
        );
    };
    let model = Model::new("ring", move |sim, _| {
        sim.agents::<Voter>("voters").phase("act", act);
        sim.setup("populate", |mut spawner: Spawner| {
            spawner.spawn_n(PEOPLE, |_| Voter(Cell::default(), Acted(0), Wins(0)))
        });
    });
    let list = |all: Agents<Voter, &Wins>| {
        all.iter().map(|(id, wins)| (id.get() as usize / 1000, wins.0)).collect::<Vec<_>>()
    };
    assert_fair(&run(model, STEPS).inspect(list).unwrap(), PEOPLE / 1000, STEPS);
}

#[derive(Component)]
struct Sick(bool);

#[derive(Kind)]
struct Host(Cell, Sick);

/// How far the fronts move in each round, on average, and the standard error of that. Before each round,
/// only the hosts that `is_source` holds for are sick.
fn front_speed<M: 'static>(
    grid: Grid,
    steps: u64,
    is_source: fn(&Cell) -> bool,
    round: impl krab::Rule<M, Output = ()> + Clone,
) -> (f64, f64) {
    let reset = move |mut hosts: Agents<Host, (&Cell, &mut Sick)>| {
        hosts.par_each(|_, (cell, sick)| sick.0 = is_source(cell))
    };
    let model = Model::new("front", move |sim, _: &NoParams| {
        sim.constant(grid)
            .agents::<Host>("hosts")
            .occupancy::<Host>()
            .phase("reset", reset)
            .phase("spread", round.clone());
        sim.setup("populate", move |mut spawner: Spawner| {
            grid.cells().for_each(|cell| spawner.spawn(Host(cell, Sick(false))))
        });
    });
    let (mut sim, sources) =
        (model.build().unwrap(), grid.cells().filter(is_source).count() as f64);
    let mut speed = |_| {
        sim.step().unwrap();
        (sim.inspect(|hosts: Agents<Host, &Sick>| hosts.count(|sick| sick.0)).unwrap() as f64
            - sources)
            / (2.0 * sources)
    };
    let speeds: Vec<_> = (0..steps).map(&mut speed).collect();
    let mean = speeds.iter().sum::<f64>() / steps as f64;
    (
        mean,
        (speeds.iter().map(|speed| (speed - mean).powi(2)).sum::<f64>()
            / (steps * (steps - 1)) as f64)
            .sqrt(),
    )
}

/// A sick host infects those beside it, who pass it on if their turns are yet to come.
fn infect(
    scene: &mut Scene<impl SceneAccess>,
    me: Member,
    others: impl IntoIterator<Item: krab::Lookup>,
) {
    if scene.read::<Sick>(me).0 {
        others.into_iter().for_each(|other| scene.write::<Sick>(other).0 = true);
    }
}

/// A sick host infects everyone within `radius`, or a few `picks` of them.
#[derive(Clone, Copy, Debug)]
struct Contagion {
    radius: u32,
    picks: Option<usize>,
}

impl Contagion {
    fn spread(self, scene: &mut Scene<impl SceneAccess>, me: Member, rng: &mut Stream) {
        if scene.read::<Sick>(me).0 {
            let near = scene.occupancy::<Host>().neighbours(*scene.read(me), Moore(self.radius));
            let near: Vec<_> = near.collect();
            match self.picks {
                Some(picks) => {
                    infect(scene, me, (0..picks).map(|_| near[rng.random_range(..near.len())]))
                }
                None => infect(scene, me, near),
            }
        }
    }

    /// The front's speed under a uniform shuffle and in a parallel round, from a source in every
    /// `SPACING` columns.
    fn speeds<const SPACING: i32>(self, grid: Grid, steps: u64) -> [(f64, f64); 2] {
        let is_source = |cell: &Cell| cell.x % SPACING == 0;
        let shuffled = move |mut scene: Scene| {
            scene.each_shuffled::<Host>(|scene, me, rng| self.spread(scene, me, rng))
        };
        let parallel = move |mut scene: Scene| {
            let reach = grid.reach(self.radius);
            scene.par_each_shuffled::<Host>(reach, |scene, me, rng| self.spread(scene, me, rng))
        };
        [
            front_speed(grid, steps, is_source, shuffled),
            front_speed(grid, steps, is_source, parallel),
        ]
    }
}

#[test]
fn a_front_moves_as_fast_as_under_a_uniform_shuffle() {
    let [shuffled, parallel] =
        Contagion { radius: 1, picks: None }.speeds::<20>(Grid::new(160, 26, Edges::Torus), 60);
    assert!(
        (parallel.0 - shuffled.0).abs() < 3.0 * parallel.1.hypot(shuffled.1),
        "{parallel:?} against {shuffled:?}"
    );
    assert!(parallel.1 < 0.01 * parallel.0, "the comparison is too coarse");
}

/// Such a front rests on chains of some twenty turns, which is the hardest case for tiles.
#[test]
fn a_front_that_crosses_a_whole_tile_in_one_round_is_at_most_a_few_percent_quicker() {
    let [shuffled, parallel] =
        Contagion { radius: 3, picks: None }.speeds::<240>(Grid::new(960, 48, Edges::Torus), 30);
    assert!((parallel.0 / shuffled.0 - 1.0).abs() < 0.04, "{parallel:?} against {shuffled:?}");
}

#[test]
#[ignore = "it gives the table in docs/choosing-a-schedule.md, and needs `--release`"]
#[expect(clippy::print_stdout, reason = "the figures are its purpose")]
fn fronts_measured_closely() {
    let measure = |radius, picks, speeds: &dyn Fn(Contagion) -> [(f64, f64); 2], tolerance| {
        let contagion = Contagion { radius, picks };
        let [shuffled, parallel] = speeds(contagion);
        println!("{contagion:?}: {shuffled:.3?} shuffled, {parallel:.3?} in parallel");
        assert!((parallel.0 / shuffled.0 - 1.0).abs() < tolerance);
    };
    let world = |width| Grid::new(width, 256, Edges::Torus);
    measure(1, None, &|contagion| contagion.speeds::<40>(world(320), 500), 0.005);
    measure(7, Some(8), &|contagion| contagion.speeds::<160>(world(320), 500), 0.01);
    measure(2, None, &|contagion| contagion.speeds::<80>(world(640), 300), 0.01);
    measure(3, None, &|contagion| contagion.speeds::<240>(world(960), 100), 0.04);
}

/// A front passes k agents in a row if they act in that order, which has the chance 1/k!. Those add up to e − 1.
#[test]
fn along_a_line_it_moves_e_minus_one_agents_in_a_round() {
    let (grid, is_source) =
        (Grid::new(PEOPLE as u32, 1, Edges::Torus), |cell: &Cell| cell.x % 16 == 0);
    let beside = |me: Member| {
        [PEOPLE as u64 - 1, 1].map(|offset| AgentId::new((me.id().get() + offset) % PEOPLE as u64))
    };
    let with_partners = move |mut scene: Scene| {
        scene.par_each_with_partners::<Host, _, _>(
            (),
            |_, me, _, ()| beside(me),
            |scene, me, _, (), others| infect(scene, me, others),
        );
    };
    let in_space = move |mut scene: Scene| {
        scene.par_each_shuffled::<Host>(grid.reach(1), |scene, me, _| infect(scene, me, beside(me)))
    };
    // Each mean is of 27,000 fronts, whose standard deviation is 0.88.
    for (speed, _) in
        [front_speed(grid, 3, is_source, with_partners), front_speed(grid, 3, is_source, in_space)]
    {
        assert!((speed - (std::f64::consts::E - 1.0)).abs() < 0.02, "{speed}");
    }
}
