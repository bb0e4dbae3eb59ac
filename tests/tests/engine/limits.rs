use krab::ErrorKind;
use krab::prelude::*;

use crate::{Ant, Value, ants, assert_mentions, failure};

const SMALL_MEMORY: u64 = 8 << 20;

#[test]
fn impossible_settings_are_refused() {
    let model = || ants(1, |_| {});
    for (model, kind, words) in [
        (model().dim(0), ErrorKind::Input, ["DIM_X cannot be 0", "give 1 to"]),
        (model().dim_y(u32::MAX), ErrorKind::Input, ["--dim-y", "give 1 to"]),
        (model().threads(1_000_000), ErrorKind::Input, ["NUM_THREADS", "1024"]),
        (model().agents(1_000_000_001), ErrorKind::Capacity, ["1000000001 ants", "limit"]),
        (model().agents(usize::MAX), ErrorKind::Capacity, ["ants", "limit"]),
        (
            model().agents(1_000_000).memory_limit(SMALL_MEMORY),
            ErrorKind::Capacity,
            ["1000000 ants", "8.0 MiB"],
        ),
        (
            ants(1, |sim| _ = sim.require(false, "a is above b")),
            ErrorKind::Input,
            ["a is", "above b"],
        ),
    ] {
        let error = failure(model);
        assert_eq!(error.kind(), kind);
        assert_mentions(&error, &words);
    }
}

#[test]
fn a_population_that_explodes_ends_in_an_error() {
    for offspring in [9, u64::MAX] {
        let model = ants(10, move |sim| {
            sim.phase("breed", move |mut ants: Agents<Ant>| {
                ants.par_each(|me, ()| (0..offspring).for_each(|_| me.spawn(Ant(Value(0)))));
            });
        });
        let error = failure(model.memory_limit(SMALL_MEMORY));
        assert_eq!(error.kind(), ErrorKind::Capacity);
        assert_mentions(&error, &["phase `breed` at step", "not enough memory"]);
    }
}

#[test]
fn steady_turnover_does_not_wear_the_budget_down() {
    let model = ants(5000, |sim| {
        sim.phase("replace", |mut ants: Agents<Ant>, mut spawner: Spawner| {
            spawner.spawn_n(ants.len() / 2, |_| Ant(Value(0)));
            ants.par_each(|me, ()| {
                if me.id().get() % 2 == 0 {
                    me.spawn(Ant(Value(0)));
                }
                me.die();
            });
        });
    });
    let mut sim = model.memory_limit(2 << 20).build().unwrap();
    sim.run(300).unwrap();
    assert_eq!(sim.population::<Ant>(), 5000);
}

#[test]
fn an_integer_sum_that_overflows_is_an_error() {
    let model =
        ants(2, |sim| _ = sim.phase("add", |ants: Agents<Ant>| _ = ants.sum(|()| u64::MAX)));
    assert_mentions(&failure(model), &["does not fit u64"]);
}

#[test]
fn large_newborns_among_small_ones_are_charged_as_they_come() {
    #[derive(Component, Default)]
    struct Bulk([[u64; 32]; 32]);
    #[derive(Kind)]
    struct Whale(Bulk);

    let model = ants(1, |sim| {
        sim.agents::<Whale>("whales").phase("breed", |mut ants: Agents<Ant>| {
            ants.par_each(|me, ()| {
                for _ in 0..2000 {
                    me.spawn(Ant(Value(0)));
                    me.spawn(Ant(Value(0)));
                    me.spawn(Ant(Value(0)));
                    me.spawn(Whale(Bulk::default()));
                }
            });
        });
    });
    assert_mentions(&failure(model.memory_limit(SMALL_MEMORY)), &["the newborns of this step"]);
}
