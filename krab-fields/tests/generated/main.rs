//! Random models give the same agents in the framework as in a naive loop on one thread.
//!
//! `MODELS=1000 cargo test --test generated` tries more of them.

mod engine;
mod naive;
mod script;

use self::naive::World;
use self::script::Script;

/// Enough steps to pass the first periodic sorting of rows.
const STEPS: u64 = 27;

#[test]
fn every_step_matches_the_naive_loop_on_any_number_of_threads() {
    let models = std::env::var("MODELS").map_or(16, |count| count.parse().unwrap());
    let mut event_counts = [0; 4];
    for seed in 0..models {
        let script = Script::random(seed);
        let mut world = World::new(&script);
        let mut sims = [1, 2, 5].map(|n| engine::model(&script).threads(n).build().unwrap());
        for step in 1..=STEPS {
            world.step(&script, step);
            let expected = world.snapshot();
            for sim in &mut sims {
                sim.step().unwrap();
                let actual = engine::snapshot(sim);
                let first = actual.iter().zip(&expected).find(|(ours, naive)| ours != naive);
                assert!(
                    actual == expected,
                    "model {seed}, step {step}, {} threads: {first:?} in {script:?}",
                    sim.threads()
                );
            }
        }
        event_counts.iter_mut().zip(world.event_counts()).for_each(|(all, count)| *all += count);
    }
    assert!(event_counts.iter().all(|&count| count > 1000 * models as usize), "{event_counts:?}");
}
