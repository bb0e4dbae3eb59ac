//! Counters, against counts that follow from the ids.

use krab::Counter;
use krab::prelude::*;

use crate::{Ant, Value, ants, assert_mentions, assert_reproducible, failure, run};

#[derive(Data, PartialEq, Eq, PartialOrd, Ord)]
struct Remainder(u64);

#[derive(Data, Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Tick;

fn count_of(sim: &mut Simulation, key: u64) -> u64 {
    sim.inspect(move |counter: Counter<Remainder>| counter.count(|one| one.0 == key)).unwrap()
}

#[test]
fn a_pass_counts_each_key_on_any_threads_and_each_step_starts_at_zero() {
    // Few keys are found by a search from the start, and many in a tree.
    for (keys, threads) in [(3, 1), (3, 3), (100, 2), (100, 70)] {
        let model = ants(9001, move |sim| {
            let count = move |mut all: Agents<Ant, &Value>,
                              counter: Counter<Remainder>,
                              clock: Res<Clock>| {
                all.par_each(|_, value| counter.add_n(Remainder(value.0 % keys), clock.step()));
            };
            sim.counter::<Remainder>("remainders").phase("count", count).every(2);
        });
        let mut sim = model.clone().threads(threads).build().unwrap();
        for step in 1..=5 {
            sim.step().unwrap();
            let weight = if step % 2 == 0 { step } else { 0 };
            assert_eq!(sim.metric("remainders").unwrap(), 9001 * weight as i64);
            for key in 0..keys {
                assert_eq!(
                    count_of(&mut sim, key),
                    weight * (0..9001).filter(|id| id % keys == key).count() as u64
                );
            }
        }
        assert_reproducible(model, 4);
    }
}

#[test]
fn set_up_cells_turns_and_events_all_count() {
    #[derive(Kind)]
    struct Goat(Cell);

    let model = Model::new("farm", |sim, _: &NoParams| {
        sim.grid(Edges::Torus)
            .layer::<u8>("grass")
            .agents::<Goat>("goats")
            .counter::<Remainder>("all");
        sim.event("tick", |_: Event<Tick>, counter: Counter<Remainder>| {
            counter.add_n(Remainder(4), counter.total() + 1)
        });
        sim.setup(
            "populate",
            |mut spawner: Spawner,
             grid: Res<Grid>,
             counter: Counter<Remainder>,
             mut agenda: Agenda| {
                agenda.schedule(When::at(0.25).every(0.25), Tick);
                spawner.spawn_n(20_000, |me| {
                    counter.add(Remainder(0));
                    Goat(grid.random_cell(me.rng()))
                });
            },
        );
        sim.phase("grow", |mut grass: ResMut<Layer<u8>>, counter: Counter<Remainder>| {
            grass.par_each(|_, _| counter.add(Remainder(1)))
        });
        sim.phase("turns", |mut scene: Scene, grid: Res<Grid>, counter: Counter<Remainder>| {
            scene.par_each_shuffled::<Goat>(grid.reach(1), |_, _, _| counter.add(Remainder(2)));
            scene.each_shuffled::<Goat>(|_, _, _| counter.add(Remainder(3)));
        });
    });
    let mut sim = model.dim(300).threads(3).build().unwrap();
    assert_eq!(sim.metric("all").unwrap(), 20_000);
    sim.run(2).unwrap();
    // Each of the four events adds one more than all before it.
    assert_eq!([0, 1, 2, 3, 4].map(|key| count_of(&mut sim, key)), [0, 90_000, 20_000, 20_000, 15]);
}

#[test]
fn a_phase_sees_only_the_counts_of_earlier_phases() {
    let model = ants(5000, |sim| {
        let count = |mut all: Agents<Ant>, ticks: Counter<Tick>| {
            all.par_each(|_, ()| ticks.add_n(Tick, 1 + ticks.total()))
        };
        sim.counter::<Tick>("ticks").phase("first", count).phase("second", count);
        sim.stop_when(|ticks: Counter<Tick>| ticks.total() > 0);
    });
    let mut sim = run(model, 9);
    assert_eq!(sim.metric("ticks").unwrap(), 5000 + 5000 * 5001);
    assert_eq!(sim.steps_done(), 1);
}

#[test]
fn mistakes_name_their_remedy() {
    let undeclared = ants(1, |sim| _ = sim.phase("count", |ticks: Counter<Tick>| ticks.add(Tick)));
    assert_mentions(&failure(undeclared), &["sim.counter::<Tick>(\"name\")"]);
    let twice = ants(1, |sim| _ = sim.counter::<Tick>("one").counter::<Tick>("other"));
    assert_mentions(&failure(twice), &["Tick", "twice"]);
    let huge = ants(2, |sim| {
        sim.counter::<Tick>("ticks");
        sim.phase("count", |mut all: Agents<Ant>, ticks: Counter<Tick>| {
            all.par_each(|_, ()| ticks.add_n(Tick, u64::MAX))
        });
    });
    assert_mentions(&failure(huge), &["2^64"]);
    let mut sim = run(ants(1, |sim| _ = sim.counter::<Tick>("ticks")), 1);
    assert_mentions(
        &sim.inspect(|ticks: Counter<Tick>| ticks.add(Tick)).unwrap_err(),
        &["only a phase may"],
    );
}
