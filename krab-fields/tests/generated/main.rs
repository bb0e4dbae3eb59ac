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
    let add = |a: [usize; 4], b: [usize; 4]| std::array::from_fn(|sort| a[sort] + b[sort]);
    let check_half = move |half| (half..models).step_by(2).map(check_model).fold([0; 4], add);
    let other_half = std::thread::spawn(move || check_half(1));
    let event_counts = add(check_half(0), other_half.join().unwrap());
    assert!(event_counts.iter().all(|&count| count > 1000 * models as usize), "{event_counts:?}");
}

/// Gives how often each sort of change happened in the model of this seed.
fn check_model(seed: u64) -> [usize; 4] {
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
    world.event_counts()
}
