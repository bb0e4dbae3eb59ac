//! The model's known results.

use krab::Simulation;
use sugarscape::model;

/// `foragers`, `gini` and `metabolism` after so many more steps.
fn after(sim: &mut Simulation, steps: u64) -> [f64; 3] {
    sim.run(steps).unwrap();
    ["foragers", "gini", "metabolism"].map(|name| sim.metric(name).unwrap().to_f64().unwrap())
}

#[test]
fn wealth_grows_unequal_and_the_population_falls_to_what_the_land_carries() {
    for seed in 0..4 {
        let mut sim = model().seed(seed).build().unwrap();
        let [start, settled, later] = [0, 200, 200].map(|steps| after(&mut sim, steps));
        // Wealth starts uniform from 5 to 25, whose coefficient is 0.233.
        assert!(
            (start[1] - 0.233).abs() < 0.025 && settled[1] > start[1] + 0.05,
            "{start:?} {settled:?}"
        );
        assert!(settled[0] < 0.75 * start[0] && later[0] > 0.95 * settled[0], "{later:?}");
        assert!(settled[2] < start[2] - 0.3, "the thrifty survive");
    }
}

#[test]
fn four_times_the_foragers_leave_far_fewer_than_four_times_the_survivors() {
    let [few, many] = [500, 2000].map(|n| after(&mut model().agents(n).build().unwrap(), 300)[0]);
    assert!(many < 3.0 * few, "{few} and {many}");
}

#[test]
fn no_result_depends_on_threads_or_rows() {
    assert_eq!(model().agents(6000).dim(150).steps(15).check().unwrap().differs_after, None);
}
