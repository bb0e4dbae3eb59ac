//! What must hold of any SEIR epidemic, whatever runs it.

use std::collections::BTreeMap;

use compatibility::epidemic::{
    Health, Household, Infection, Params, Person, Setting, Workplace, model,
};
use krab::Error;
use krab::files::{Inputs, Outputs};
use krab::prelude::*;

use crate::{Outcome, scratch};

fn town(params: Params) -> Model<Params> {
    model().agents(2000).seed(1).params(params)
}

/// S, E, I and R.
fn counts(sim: &mut Simulation) -> Result<[usize; 4], Error> {
    let states = [Health::Susceptible, Health::Exposed, Health::Infectious, Health::Recovered];
    sim.inspect(move |all: Agents<Person, &Health>| states.map(|s| all.count(|&one| one == s)))
}

fn metric(sim: &mut Simulation, name: &str) -> Result<f64, Error> {
    Ok(sim.metric(name)?.to_f64().expect("there are people"))
}

#[test]
fn people_are_conserved_and_only_move_forward() -> Result<(), Error> {
    let mut sim = town(Params::default()).build()?;
    let mut before = counts(&mut sim)?;
    for _ in 0..100 {
        sim.step()?;
        let now = counts(&mut sim)?;
        assert_eq!(now.iter().sum::<usize>(), 2000);
        assert!(now[0] <= before[0] && now[3] >= before[3], "{before:?}, then {now:?}");
        before = now;
    }
    assert!(before[3] > 100, "there was an epidemic");
    Ok(())
}

#[test]
fn without_risk_only_the_first_cases_fall_ill() -> Result<(), Error> {
    let params = Params { first_share: 0.25, home_risk: 0.0, work_risk: 0.0, ..Params::default() };
    let mut sim = town(params).build()?;
    sim.run(200)?;
    assert!(sim.is_stopped());
    assert_eq!(counts(&mut sim)?, [1500, 0, 0, 500]);
    Ok(())
}

#[test]
fn the_first_day_at_home_follows_the_binomial_law() -> Result<(), Error> {
    let params = Params {
        first_share: 0.25,
        home_risk: 0.4,
        work_risk: 0.0,
        infectious_days: 100.0,
        ..Params::default()
    };
    let mut sim = town(params).agents(40_000).build()?;
    sim.step()?;
    // One escapes each of three housemates with the chance 1 − 0.25 × 0.4.
    let expected = 30_000.0 * (1.0 - 0.9_f64.powi(3));
    let exposed = metric(&mut sim, "exposed")?;
    assert!((exposed - expected).abs() < 350.0, "{exposed} against {expected}");
    Ok(())
}

#[test]
fn closing_changes_nothing_before_day_30_and_helps_after() -> Result<(), Error> {
    let with = |closure_share| town(Params { closure_share, ..Params::default() }).build();
    let (mut open, mut closed) = (with(0.0)?, with(1.0)?);
    for _ in 1..30 {
        open.step()?;
        closed.step()?;
        assert_eq!(open.state_hash()?, closed.state_hash()?);
    }
    closed.step()?;
    assert_eq!(open.metric("at_work")?, 1400);
    assert_eq!(closed.metric("at_work")?, 0);
    open.run(200)?;
    closed.run(200)?;
    assert!(metric(&mut closed, "attack_rate")? < 0.5 * metric(&mut open, "attack_rate")?);
    Ok(())
}

#[test]
fn the_log_is_a_forest_of_real_contacts() -> Result<(), Error> {
    let mut sim = town(Params { closure_share: 1.0, ..Params::default() }).build()?;
    let (first_cases, mut infected_on) = (counts(&mut sim)?[1], BTreeMap::new());
    sim.keep_logs()?;
    while !sim.is_stopped() {
        sim.step()?;
        let day = sim.steps_done();
        let rows = sim.logged::<Infection>()?.map(|row| (row.source, row.target, row.setting));
        for (source, target, setting) in Vec::from_iter(rows) {
            assert_eq!(infected_on.insert(target, day), None, "nobody is infected twice");
            assert!(infected_on.get(&source).is_none_or(|&earlier| earlier < day));
            let have_met =
                move |homes: Res<Groups<Household>>, work: Res<Groups<Workplace>>| match setting {
                    Setting::Home => homes.neighbours(target).any(|other| other == source),
                    Setting::Work => {
                        day < 30 && work.neighbours(target).any(|other| other == source)
                    }
                };
            assert!(sim.inspect(have_met)?);
        }
    }
    assert_eq!(first_cases + infected_on.len(), 2000 - counts(&mut sim)?[0]);
    Ok(())
}

#[test]
fn a_run_resumed_before_the_closure_ends_the_same() -> Outcome {
    let file = scratch("epidemic")?.join("run.krab");
    let model = town(Params::default());
    Outputs::new().checkpoint(&file).start(&model.clone().steps(20))?.run()?;
    let mut resumed = Inputs::new().resume(&file).apply(model.clone())?.build()?;
    let mut straight = model.build()?;
    resumed.run(30)?;
    straight.run(50)?;
    assert_eq!(resumed.state_hash()?, straight.state_hash()?);
    Ok(())
}

#[test]
fn no_result_depends_on_threads() -> Result<(), Error> {
    assert_eq!(town(Params::default()).steps(40).check()?.differs_after, None);
    Ok(())
}
