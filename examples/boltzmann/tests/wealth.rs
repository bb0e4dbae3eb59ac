//! The model's known result.

use boltzmann::model;

#[test]
fn coins_are_conserved_and_end_up_unequal() {
    let mut sim = model().agents(10_000).build().unwrap();
    sim.run(200).unwrap();
    let mut metric = |name| sim.metric(name).unwrap().to_f64().unwrap();
    assert_eq!(metric("total"), 10_000.0);
    // In the long run a share of √2 − 1 has nothing.
    assert!((metric("broke") / 10_000.0 - 0.414).abs() < 0.015);
    assert!((metric("gini") - 0.58).abs() < 0.015);
}

#[test]
fn no_result_depends_on_threads_or_rows() {
    assert_eq!(model().steps(20).check().unwrap().differs_after, None);
}
