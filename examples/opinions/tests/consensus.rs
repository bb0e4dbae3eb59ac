//! The model's reference figures, from an independent program with a uniform shuffle.

use krab::{Model, Simulation};
use opinions::{Params, Schedule, model};

fn metric(sim: &mut Simulation, name: &str) -> f64 {
    sim.metric(name).unwrap().to_f64().unwrap()
}

/// Each figure is a step, and the mean and the standard deviation of `discordant` among 10,000 people.
fn assert_matches(model: Model<Params>, figures: &[(u64, f64, f64)]) {
    let mut sim = model.build().unwrap();
    let (opinion, edges) = (metric(&mut sim, "mean_opinion"), metric(&mut sim, "edges"));
    for &(step, mean, deviation) in figures {
        sim.run(step - sim.steps_done()).unwrap();
        let discordant = metric(&mut sim, "discordant");
        assert!((discordant - mean).abs() < 3.5 * deviation, "{discordant} at step {step}");
        assert!((metric(&mut sim, "mean_opinion") - opinion).abs() < 1e-12);
        assert_eq!(metric(&mut sim, "edges"), edges);
    }
    assert!((edges / metric(&mut sim, "people") - 5.0).abs() < 0.1);
}

#[test]
fn discord_fades_as_in_the_reference_and_neither_opinion_nor_edges_are_lost() {
    for schedule in [Schedule::Parallel, Schedule::Shuffled] {
        let model = model().agents(10_000).params(Params { schedule, ..Params::default() });
        assert_matches(model, &[(10, 0.520, 0.003), (50, 0.149, 0.003), (100, 0.031, 0.001)]);
    }
}

#[test]
fn so_it_does_among_enough_people_for_turns_to_run_at_once() {
    assert_matches(model().agents(70_000), &[(10, 0.520, 0.0015)]);
}

#[test]
fn no_result_depends_on_threads_or_rows() {
    let hash = |threads| {
        let mut sim = model().agents(70_000).threads(threads).build().unwrap();
        sim.step().unwrap();
        sim.state_hash().unwrap()
    };
    assert_eq!([2, 3, 8].map(hash), [hash(1); 3]);
    assert_eq!(model().agents(70_000).steps(2).check().unwrap().differs_after, None);
}
