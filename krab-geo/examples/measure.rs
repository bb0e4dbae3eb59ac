//! krab's side of `scripts/bench-maps`, on two threads: `measure locate|route|travel MAP POINTS ANSWERS`.
//!
//! MAP is in plain metres. POINTS is a table with `x` and `y`, and for routes also `to_x` and `to_y`. ANSWERS gets an
//! `f64` for each row. It prints the seconds that each part of the work took.
#![expect(clippy::print_stdout, reason = "it is a program")]

use std::time::Instant;

use krab::files::Inputs;
use krab::prelude::*;

const STEPS: u64 = 20;

#[derive(Data, Clone)]
struct Plain;

#[derive(Component, Default)]
struct Goal {
    to_x: f32,
    to_y: f32,
}

#[derive(Component, Default)]
struct Answer(f64);

#[derive(Kind)]
struct Probe(Point, Goal, Route, Answer);

fn locate(mut all: Agents<Probe, (&Point, &mut Answer)>, regions: Res<Shapes<Plain>>) {
    all.par_each(|_, (&point, answer)| {
        answer.0 = regions.containing(point).map_or(-1.0, |region| region.index() as f64)
    });
}

fn route(
    mut all: Agents<Probe, (&Point, &Goal, &mut Route, &mut Answer)>,
    roads: Res<Roads<Plain>>,
) {
    all.par_each(|_, (&point, goal, route, answer)| {
        let ends = roads.nearest(point).zip(roads.nearest(Point::new(goal.to_x, goal.to_y)));
        *route = ends.and_then(|(from, to)| roads.quickest_route(from, to)).unwrap_or_default();
        answer.0 = roads.remaining_time(route);
    });
}

fn travel(
    mut all: Agents<Probe, (&mut Point, &mut Route)>,
    roads: Res<Roads<Plain>>,
    traffic: Traffic<Probe>,
) {
    all.par_each(|_, (point, route)| {
        roads.advance_for_at_speed(route, point, 2.0, |road| {
            roads.speed(road) / (1.0 + traffic.count(road) as f64 / 50.0)
        });
    });
}

fn timed<T>(what: &str, work: impl FnOnce() -> T) -> T {
    let began = Instant::now();
    let result = work();
    println!("{what} {}", began.elapsed().as_secs_f64());
    result
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [_, task, map, points, answers] = &Vec::from_iter(std::env::args())[..] else {
        return Err("give TASK MAP POINTS ANSWERS".into());
    };
    let own_task = task.clone();
    let model = Model::new("measure", move |sim, _: &NoParams| {
        sim.map().agents::<Probe>("probes");
        match &*own_task {
            "locate" => _ = sim.regions::<Plain>("map").phase("locate", locate),
            "route" => _ = sim.roads::<Plain>("map", Travel::Driving).phase("route", route),
            _ => {
                _ = sim
                    .roads::<Plain>("map", Travel::Driving)
                    .traffic::<Probe, Plain>()
                    .setup("route", route)
                    .phase("travel", travel)
            }
        }
    });
    let inputs = Inputs::new().map("map", map).map_crs("map", "local");
    let alone = timed("read", || inputs.apply(model.clone().threads(2)))?;
    drop(alone);
    let mut sim = inputs.init("probes", points).apply(model.threads(2))?.build()?;
    if task == "travel" {
        let mut birds = flockers::model().agents(sim.agent_count()).dim(3162).threads(2).build()?;
        birds.run(STEPS)?;
        for _ in 0..STEPS {
            timed("work", || sim.step())?;
            timed("flockers", || birds.step())?;
        }
        println!(
            "travelling {}",
            sim.inspect(|all: Agents<Probe, &Route>| all.count(|route| !route.is_finished()))?
        );
    } else {
        timed("work", || sim.step())?;
    }
    let bytes = sim.inspect(|all: Agents<Probe, &Answer>| {
        Vec::from_iter(all.iter().flat_map(|(_, answer)| answer.0.to_le_bytes()))
    })?;
    Ok(std::fs::write(answers, bytes)?)
}
