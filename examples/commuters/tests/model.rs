//! The model's known results.

use commuters::{Params, model};
use krab::prelude::*;

fn metric(sim: &mut Simulation, name: &str) -> f64 {
    sim.metric(name).unwrap().to_f64().unwrap()
}

/// On a grid of streets, two random places lie two thirds of its side apart.
#[test]
fn everyone_arrives_by_a_route_of_the_expected_length() {
    let mut sim = model().build().unwrap();
    assert_eq!((metric(&mut sim, "stranded"), sim.warnings().len()), (0.0, 0));
    let side = 14.0 * 150.0;
    assert!((metric(&mut sim, "zone_area") / (side * side) - 1.0).abs() < 0.01);
    assert!((1.0..1.02).contains(&(metric(&mut sim, "road_length") / (2.0 * 15.0 * side))));
    assert!((1.0..1.1).contains(&(metric(&mut sim, "mean_trip") / (2.0 / 3.0 * side))));
    sim.run(200).unwrap();
    assert_eq!(metric(&mut sim, "arrived"), 1500.0);
}

#[test]
fn traffic_slows_people() {
    let arrived = |capacity| {
        let mut sim = model().params(Params { capacity, ..Params::default() }).build().unwrap();
        sim.run(30).unwrap();
        metric(&mut sim, "arrived")
    };
    assert!(arrived(10.0) < 0.5 * arrived(1e9));
}

#[test]
fn no_result_depends_on_threads_or_rows() {
    assert_eq!(model().agents(5000).steps(10).check().unwrap().differs_after, None);
}
