//! Residents fall ill, walk to the nearest open clinic, and walk home.

use krab::prelude::*;

#[derive(Parameters, Clone)]
pub struct Params {
    /// The chance that a resident at home falls ill in a step.
    #[param(default = 0.02, range = 0.0..=1.0)]
    pub illness: f64,
    /// The name of a road or a clinic that is closed.
    #[param(default = "")]
    pub closed: String,
}

#[derive(Data)]
struct District {
    name: String,
    population: usize,
    #[serde(default)]
    visits: u32,
}

#[derive(Data)]
struct Clinic {
    name: String,
}

#[derive(Data, Clone)]
struct Street {
    name: String,
}

#[derive(Component)]
struct Home {
    district: ShapeId,
    door: Point,
}

#[derive(Component, Clone, Copy, PartialEq)]
enum Stage {
    AtHome,
    Ill,
    Returning,
}

#[derive(Kind)]
struct Resident(Point, Route, Home, Stage);

type Town<'w> = (Res<'w, Roads<Street>>, Res<'w, Shapes<Clinic>>, Res<'w, Params>);

pub fn model() -> Model<Params> {
    Model::new("clinics", build).looks(looks).steps(100)
}

krab::python_module!(model());

fn build(sim: &mut Builder, _: &Params) {
    sim.map_or_sketch(|town| {
        for (name, x, population) in [("west", 0.0, "30"), ("east", 2000.0, "10")] {
            let square =
                [[x - 200.0, -200.0], [x + 200.0, -200.0], [x + 200.0, 200.0], [x - 200.0, 200.0]];
            town.polygon("districts", square, &[("name", name), ("population", population)]);
        }
        town.line("roads", [[0.0, 0.0], [1000.0, 0.0]], &[("name", "high")]);
        town.line("roads", [[1000.0, 0.0], [2000.0, 0.0]], &[("name", "bridge")]);
        town.line(
            "roads",
            [[1000.0, 0.0], [1000.0, 500.0], [2000.0, 500.0], [2000.0, 0.0]],
            &[("name", "bypass")],
        );
        town.point("clinics", [1000.0, 0.0], &[("name", "central")]);
        town.point("clinics", [1200.0, 500.0], &[("name", "hill")]);
    });
    sim.regions::<District>("districts")
        .shapes::<Clinic>("clinics")
        .roads::<Street>("roads", Travel::Walking);
    sim.agents::<Resident>("residents");
    sim.setup("populate", populate).setup("close_at_start", close);
    sim.phase("close", close).phase("travel", travel);
    sim.metric("visits", |all: Res<Shapes<District>>| {
        all.ids().map(|id| all[id].visits).sum::<u32>()
    });
    sim.metric("access", access);
}

fn looks(looks: &mut Looks) {
    looks.map::<District>().shade("visits", |district| district.visits);
    looks.map::<Clinic>().colour(Colour::RED);
    let residents = looks.agents::<Resident>().label("well");
    residents.colour_if("ill", Colour::ORANGE, |stage: &Stage| *stage == Stage::Ill);
}

fn populate(mut spawner: Spawner, districts: Res<Shapes<District>>) {
    for district in districts.ids() {
        spawner.spawn_n(districts[district].population, |me| {
            let door = districts.random_point(district, me.rng());
            Resident(door, Route::default(), Home { district, door }, Stage::AtHome)
        });
    }
}

/// Runs in every step, so that `closed` can change in mid-run.
fn close(mut roads: ResMut<Roads<Street>>, params: Res<Params>) {
    for road in roads.ids() {
        if roads[road].name == params.closed { roads.close(road) } else { roads.open(road) }
    }
}

fn route(roads: &Roads<Street>, from: Point, to: Point) -> Option<Route> {
    roads.shortest_route(roads.nearest(from)?, roads.nearest(to)?)
}

fn to_clinic((roads, clinics, params): &Town, from: Point) -> Option<Route> {
    let open = clinics.ids().filter(|&id| clinics[id].name != params.closed);
    let routes = open.filter_map(|id| route(roads, from, clinics.centroid(id)));
    routes.min_by(|a, b| roads.remaining_length(a).total_cmp(&roads.remaining_length(b)))
}

fn travel(
    mut all: Agents<Resident, (&mut Point, &mut Route, &Home, &mut Stage)>,
    mut districts: ResMut<Shapes<District>>,
    town: Town,
) {
    let (roads, _, params) = &town;
    for district in all.collect(|_, (_, way, home, stage)| {
        (*stage == Stage::Ill && way.is_finished()).then_some(home.district)
    }) {
        districts[district].visits += 1;
    }
    all.par_each(|me, (point, way, home, stage)| {
        let next = match *stage {
            Stage::AtHome if me.rng().random_bool(params.illness) => {
                to_clinic(&town, *point).zip(Some(Stage::Ill))
            }
            Stage::Ill if way.is_finished() => {
                Some((route(roads, *point, home.door).unwrap_or_default(), Stage::Returning))
            }
            Stage::Ill if roads.is_blocked(way) => to_clinic(&town, *point).zip(Some(Stage::Ill)),
            Stage::Returning if way.is_finished() => Some((Route::default(), Stage::AtHome)),
            Stage::Returning if roads.is_blocked(way) => {
                route(roads, *point, home.door).zip(Some(Stage::Returning))
            }
            _ => None,
        };
        if let Some(next) = next {
            (*way, *stage) = next;
        }
        if *stage == Stage::AtHome {
            *point = home.door
        } else {
            _ = roads.advance_for(way, point, 120.0)
        }
    });
}

/// Metres by road from a district's centre to care, per resident. On the sketch it is 1000,
/// (30 * 1000 + 10 * 1300) / 40 = 1075 without the bridge, and (30 * 1700 + 10 * 1300) / 40 = 1600 without central.
fn access(districts: Res<Shapes<District>>, town: Town) -> Option<f64> {
    let metres = |id| {
        Some(
            town.0.remaining_length(&to_clinic(&town, districts.centroid(id))?)
                * districts[id].population as f64,
        )
    };
    let people: usize = districts.ids().map(|id| districts[id].population).sum();
    Some(districts.ids().map(metres).sum::<Option<f64>>()? / people as f64)
}
