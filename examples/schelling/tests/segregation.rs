//! The model's known result.

use schelling::{Params, model};

fn similarity(wanted: f64, steps: u64) -> f64 {
    let mut sim = model().params(Params { wanted, radius: 1 }).build().unwrap();
    sim.run(steps).unwrap();
    sim.metric("similarity").unwrap().to_f64().unwrap()
}

#[test]
fn wanting_a_third_alike_takes_similarity_from_a_half_to_over_seven_tenths() {
    assert!((similarity(1.0 / 3.0, 0) - 0.5).abs() < 0.02);
    assert!(similarity(1.0 / 3.0, 50) > 0.7);
    assert_eq!(similarity(0.0, 50), similarity(0.0, 0));
}

#[test]
fn no_result_depends_on_threads_or_rows() {
    assert_eq!(model().steps(10).check().unwrap().differs_after, None);
}
