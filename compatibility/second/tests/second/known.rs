//! The models against what is known without them.

use krab::prelude::*;
use second_release::{cooperation, culture};

#[test]
fn two_random_cultures_are_unsettled_as_chance_says() -> Result<(), krab::Error> {
    let params = culture::Params { traits: 10, ..Default::default() };
    let mut sim = culture::model().dim(200).seed(1).params(params).build()?;
    // Four neighbours, who each share none of five features with a chance of 0.9^5.
    let share = sim.metric("unsettled")?.to_f64().unwrap() / 40_000.0;
    assert!((share - (1.0 - 0.9f64.powi(20))).abs() < 0.01, "{share}");
    Ok(())
}

#[test]
fn a_small_world_freezes() -> Result<(), krab::Error> {
    let mut sim = culture::model().dim(5).seed(1).build()?;
    sim.run(3000)?;
    assert_eq!(sim.metric("unsettled")?, 0);
    assert_eq!(sim.metric("copies")?, 0);
    Ok(())
}

#[test]
fn rewiring_keeps_the_links_and_makes_no_loops() -> Result<(), krab::Error> {
    let params = cooperation::Params { rewiring: 1.0, ..Default::default() };
    let mut sim = cooperation::model().agents(30).seed(1).params(params).build()?;
    let before = sim.metric("links")?;
    for _ in 0..30 {
        sim.step()?;
        assert_eq!(sim.metric("links")?, before);
        let loops = sim.inspect(
            |all: Agents<cooperation::Player>, ties: Res<Network<cooperation::Tie>>| {
                all.ids().into_iter().filter(|&id| ties.edge(id, id).is_some()).count()
            },
        )?;
        assert_eq!(loops, 0);
    }
    Ok(())
}

#[test]
fn cooperators_earn_two_for_each_link() -> Result<(), krab::Error> {
    let params = cooperation::Params { first_share: 1.0, ..Default::default() };
    let mut sim = cooperation::model().seed(1).params(params).build()?;
    sim.run(5)?;
    let total =
        sim.inspect(|all: Agents<cooperation::Player, &cooperation::Payoff>| all.sum(|p| p.0))?;
    assert_eq!(total, 2.0 * sim.metric("links")?.to_f64().unwrap());
    Ok(())
}

/// At these sizes the turns run side by side, and the hashes pin their order.
#[test]
fn parallel_rounds_keep_their_order_on_any_threads() -> Result<(), krab::Error> {
    for threads in [1, 3] {
        let params = culture::Params { schedule: culture::Schedule::Parallel, traits: 3 };
        let mut village = culture::model().dim(160).params(params).threads(threads).build()?;
        village.run(2)?;
        assert_eq!(village.state_hash()?.to_string(), "055768fa889aad04");

        let params = cooperation::Params { rewiring: 0.5, ..Default::default() };
        let mut players =
            cooperation::model().agents(66_000).params(params).threads(threads).build()?;
        players.step()?;
        assert_eq!(players.state_hash()?.to_string(), "0072fe123da94430");
    }
    Ok(())
}
