//! The model's known result.

use forestfire::{Params, model};

/// `crossed` and `burned_share` when the fire is out.
fn burn(density: f64, side: u32, seed: u64) -> [f64; 2] {
    let mut sim = model().params(Params { density }).dim(side).seed(seed).build().unwrap();
    sim.run(100_000).unwrap();
    assert!(sim.is_stopped());
    ["crossed", "burned_share"].map(|name| sim.metric(name).unwrap().to_f64().unwrap())
}

#[test]
fn fire_crosses_a_large_forest_only_above_the_threshold() {
    for seed in 0..4 {
        let ([thin, little], [thick, much]) = (burn(0.565, 250, seed), burn(0.62, 250, seed));
        assert_eq!([thin, thick], [0.0, 1.0]);
        assert!(little < 0.25 && much > 0.6, "{little} and {much}");
    }
}

#[test]
fn at_the_threshold_it_crosses_half_the_time() {
    let crossings: f64 = (0..200).map(|seed| burn(0.593, 60, seed)[0]).sum();
    assert!((75.0..125.0).contains(&crossings), "{crossings}");
}

#[test]
fn no_result_depends_on_threads_or_rows() {
    assert_eq!(model().dim(120).steps(40).check().unwrap().differs_after, None);
}
