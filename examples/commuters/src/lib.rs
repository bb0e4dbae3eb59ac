//! Commuters: people take the quickest route from home to work, slowed by the traffic on each road.

use krab::prelude::*;
use krab::rand::distr::weighted::WeightedIndex;
use krab::{Error, ErrorKind};

/// Where people live, and how they travel.
#[derive(Parameters, Clone)]
pub struct Params {
    /// The attribute of the zones that says how many live and work in each. Without one, their area.
    #[param(default = String::new())]
    pub weight: String,
    /// Which roads people use.
    #[param(default = Travel::Driving)]
    pub travel: Travel,
    /// The seconds in a step.
    #[param(default = 5.0, range = 0.0..=1e6)]
    pub seconds: f64,
    /// The travellers per kilometre of road at which their speed is halved.
    #[param(default = 100.0, range = 1.0..)]
    pub capacity: f64,
}

#[derive(Data)]
struct Zone {
    #[serde(default)]
    name: Option<String>,
    /// How many people can be expected to work here.
    #[serde(default)]
    jobs: f64,
}

#[derive(Data, Clone)]
struct Street;

/// The length of a person's route; `None` if there is no route.
#[derive(Component, Default)]
struct Trip(Option<f64>);

#[derive(Kind)]
struct Person(Point, Route, Trip);

/// The model, with its default sizes.
pub fn model() -> Model<Params> {
    Model::new("commuters", build).looks(looks).agents(1500).dim(14).steps(120)
}

krab::python_module!(model());

fn looks(looks: &mut Looks) {
    looks.map::<Zone>().shade("jobs", |zone| zone.jobs);
    looks.agents::<Person>().label("travelling").colour(Colour::RED);
    looks.agents::<Person>().colour_if("at work", Colour::GREEN, Route::is_finished);
    looks.agents::<Person>().colour_if("stranded", Colour::PINK, |trip: &Trip| trip.0.is_none());
}

fn build(sim: &mut Builder, params: &Params) {
    let blocks = sim.size().width.min(1000);
    sim.map_or_sketch(|town| draw_town(town, blocks)).regions::<Zone>("zones");
    sim.roads::<Street>("roads", params.travel)
        .agents::<Person>("people")
        .traffic::<Person, Street>();
    sim.setup("populate", populate).phase("travel", travel);
    sim.metric("road_length", |roads: Res<Roads<Street>>| {
        roads.ids().fold(0.0, |sum, id| sum + roads.length(id))
    });
    sim.metric("zone_area", |zones: Res<Shapes<Zone>>| {
        zones.ids().fold(0.0, |sum, id| sum + zones.area(id))
    });
    sim.metric("arrived", |all: Agents<Person, (&Route, &Trip)>| {
        all.count(|(route, trip)| route.is_finished() && trip.0.is_some())
    });
    sim.metric("stranded", |all: Agents<Person, &Trip>| all.count(|trip| trip.0.is_none()));
    sim.metric("mean_trip", |all: Agents<Person, &Trip>| all.mean(|trip| trip.0));
}

/// Winding streets with a quicker avenue after each four blocks, and a zone between the avenues.
fn draw_town(town: &mut Sketch, blocks: u32) {
    let corner = |x: u32, y: u32| {
        [(x, y), (y, x)]
            .map(|(along, across)| f64::from(150 * along + 2 * (across % 12).abs_diff(6).pow(2)))
    };
    for line in 0..=blocks {
        let speed = [("maxspeed", if line % 4 == 0 { "50" } else { "30" })];
        town.line("roads", (0..=blocks).map(|x| corner(x, line)), &speed);
        town.line("roads", (0..=blocks).map(|y| corner(line, y)), &speed);
    }
    for (x, y) in (0..blocks).step_by(4).flat_map(|y| (0..blocks).step_by(4).map(move |x| (x, y))) {
        let (right, top) = (blocks.min(x + 4), blocks.min(y + 4));
        let half = |from: u32, to: u32| {
            (x..right).map(move |x| (x, from)).chain((y..top).map(move |y| (to, y)))
        };
        let back = half(y, right).map(|(at_x, at_y)| (x + right - at_x, y + top - at_y));
        town.polygon("zones", half(y, right).chain(back).map(|(x, y)| corner(x, y)), &[]);
    }
}

/// The chance of each zone to hold a home or a workplace; `None` if there are no zones.
fn chances(zones: &Shapes<Zone>, params: &Params) -> Result<Option<WeightedIndex<f64>>, Error> {
    let areas = zones.ids().map(|zone| zones.area(zone));
    let weights = if params.weight.is_empty() {
        areas.collect()
    } else {
        zones.numeric_attribute(&params.weight)?
    };
    let refuse =
        |_| Error::new(ErrorKind::Input, "give zones whose weights are 0 or more, and not all 0");
    (!zones.is_empty()).then(|| WeightedIndex::new(weights).map_err(refuse)).transpose()
}

fn populate(
    mut spawner: Spawner,
    (mut zones, roads): (ResMut<Shapes<Zone>>, Res<Roads<Street>>),
    (plane, size, params): (Res<Plane>, Res<Size>, Res<Params>),
) -> Result<(), Error> {
    let chances = chances(&zones, &params)?;
    spawner.spawn_n(size.agents, |me| {
        let [home, work] = [(); 2].map(|()| match &chances {
            Some(all) => zones.random_point(ShapeId::new(me.rng().sample(all)), me.rng()),
            None => plane.random_point(me.rng()),
        });
        let ends = roads.nearest(home).zip(roads.nearest(work));
        let route = ends.and_then(|(from, to)| roads.quickest_route(from, to));
        let trip = Trip(route.as_ref().map(|route| roads.remaining_length(route)));
        Person(home, route.unwrap_or_default(), trip)
    });
    let shares = chances.iter().flat_map(|all| all.weights().map(|one| one / all.total_weight()));
    for (zone, share) in zones.ids().zip(shares) {
        zones[zone].jobs = share * size.agents as f64;
    }
    Ok(())
}

fn travel(
    mut people: Agents<Person, (&mut Point, &mut Route)>,
    roads: Res<Roads<Street>>,
    traffic: Traffic<Person>,
    params: Res<Params>,
) {
    people.par_each(|_, (point, route)| {
        roads.advance_for_at_speed(route, point, params.seconds, |road| {
            // On a short road, a queue also fills the junctions.
            let per_km = 1000.0 * traffic.count(road) as f64 / roads.length(road).max(50.0);
            roads.speed(road) / (1.0 + per_km / params.capacity)
        });
    });
}
