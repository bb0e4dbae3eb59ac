//! The model's known result.

use virusnetwork::{Params, Shape, model};

/// The mean share of 1,000 people on a complete graph who have been ill when it is over.
fn final_size(r0: f64) -> f64 {
    let params = Params { r0, shape: Shape::Complete, ..model().settings().params };
    let recovered = |seed| {
        let mut sim = model().params(params.clone()).agents(1000).seed(seed).build().unwrap();
        sim.run(1000).unwrap();
        assert!(sim.is_stopped());
        sim.metric("recovered").unwrap().to_f64().unwrap()
    };
    (0..16).map(recovered).sum::<f64>() / 16_000.0
}

#[test]
fn the_final_size_on_a_complete_graph_solves_the_known_equation() {
    // z = 1 − exp(−R0 z). One run has a standard deviation of 0.03 at most.
    for (r0, z) in [(2.0, 0.797), (3.0, 0.940)] {
        let found = final_size(r0);
        assert!((found - z).abs() < 0.025, "{found} at R0 = {r0}");
    }
    assert!(final_size(0.5) < 0.03);
}

#[test]
fn no_result_depends_on_threads_or_rows() {
    for shape in [Shape::Random, Shape::SmallWorld, Shape::ScaleFree] {
        let model = model().params(Params { shape, ..model().settings().params });
        assert_eq!(model.agents(5000).steps(15).check().unwrap().differs_after, None);
    }
}
