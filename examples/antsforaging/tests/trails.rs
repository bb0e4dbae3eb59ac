//! The model's known result.

use antsforaging::{Params, model};

fn delivered(pheromone: f32, seed: u64) -> f64 {
    let params = Params { pheromone, ..model().settings().params };
    let mut sim = model().params(params).seed(seed).build().unwrap();
    sim.run(600).unwrap();
    let crumbs =
        ["delivered", "carried", "food"].map(|name| sim.metric(name).unwrap().to_f64().unwrap());
    assert_eq!(crumbs.iter().sum::<f64>(), 3.0 * 25.0 * 100.0, "no crumb is lost or made");
    crumbs[0]
}

#[test]
fn food_returns_faster_with_pheromones() {
    for seed in 0..3 {
        let (with, without) = (delivered(1.0, seed), delivered(0.0, seed));
        assert!(with > 2.0 * without && without > 0.0, "{with} and {without}");
    }
}

#[test]
fn no_result_depends_on_threads_or_rows() {
    assert_eq!(model().agents(5000).dim(30).steps(30).check().unwrap().differs_after, None);
}
