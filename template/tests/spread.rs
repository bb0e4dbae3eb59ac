use rumour::{Params, model};

#[test]
fn in_one_cell_the_rumour_grows_logistically() -> Result<(), krab::Error> {
    let params = Params { first_share: 0.1, belief: 0.5 };
    let mut sim = model().agents(100_000).dim(1).params(params).build()?;
    let mut expected = 0.1;
    for _ in 0..10 {
        sim.step()?;
        expected += 0.5 * expected * (1.0 - expected);
        let informed = sim.metric("informed")?.to_f64().expect("it is a count") / 100_000.0;
        assert!((informed - expected).abs() < 0.015, "{informed} against {expected}");
    }
    Ok(())
}

#[test]
fn no_result_depends_on_threads() -> Result<(), krab::Error> {
    assert_eq!(model().check()?.differs_after, None);
    Ok(())
}
