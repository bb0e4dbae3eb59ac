//! The model's reference figures, from the hand-written program in `benches/yardsticks`, and its interventions.

use std::collections::BTreeMap;

use krab::Simulation;
use krab::files::ColumnValues::{Integers, Texts};
use krab::files::Outputs;
use krab::{AgentId, Date};
use outbreak::{Infection, Params, model};

fn metric(sim: &mut Simulation, name: &str) -> f64 {
    sim.metric(name).unwrap().to_f64().unwrap()
}

/// The values of some metrics after each of 180 days.
fn series<const N: usize>(mut sim: Simulation, names: [&str; N]) -> [Vec<f64>; N] {
    let mut all = names.map(|_| Vec::new());
    for _ in 0..180 {
        sim.step().unwrap();
        all.iter_mut().zip(names).for_each(|(values, name)| values.push(metric(&mut sim, name)));
    }
    all
}

fn town(params: Params) -> Simulation {
    model().agents(20_000).params(params).build().unwrap()
}

#[test]
fn the_epidemic_takes_the_course_of_the_reference() {
    let seeds = 4;
    let mut sums = [0.0; 4];
    for seed in 0..seeds {
        let [attack_rate, incidence] =
            series(model().seed(seed).build().unwrap(), ["attack_rate", "incidence"]);
        let (day, peak) = (1..).zip(&incidence).max_by(|a, b| a.1.total_cmp(b.1)).unwrap();
        let figures = [attack_rate[59], attack_rate[179], *peak, f64::from(day)];
        sums.iter_mut().zip(figures).for_each(|(sum, figure)| *sum += figure);
        let new_cases = 100_000.0 * (attack_rate[179] - attack_rate[0]);
        assert_eq!(incidence[1..].iter().sum::<f64>(), new_cases.round());
    }
    // Each is a mean and a standard deviation over seeds.
    let reference = [(0.174, 0.025), (0.826, 0.002), (1662.0, 31.0), (77.0, 4.0)];
    for (sum, (mean, deviation)) in sums.into_iter().zip(reference) {
        let found = sum / seeds as f64;
        assert!(
            (found - mean).abs() < 3.5 * deviation / (seeds as f64).sqrt(),
            "{found} against {mean}"
        );
    }
}

#[test]
fn the_log_is_a_tree_with_a_row_for_each_infection() {
    let mut sim = town(Params { log_infections: true, ..Params::default() });
    let first_cases = (20_000.0 * metric(&mut sim, "attack_rate")).round();
    sim.keep_logs().unwrap();
    // The day on which each person was infected; 0 for those who were at the start.
    let mut days = BTreeMap::<AgentId, u64>::new();
    for day in 1..=100 {
        sim.step().unwrap();
        assert_eq!(metric(&mut sim, "incidence"), sim.logged::<Infection>().unwrap().len() as f64);
        for infection in sim.logged::<Infection>().unwrap() {
            assert!(*days.entry(infection.by).or_default() < day);
            assert_eq!(days.insert(infection.person, day), None);
        }
    }
    assert!(
        days.len() > 10_000 && days.values().filter(|&&day| day == 0).count() as f64 <= first_cases
    );
}

/// The cases in one age band on each day from day 0 on, from the table of the counter `incidence`.
fn cases_by_day(params: Params, band: &str) -> Vec<f64> {
    let (_, tables) = Outputs::new().run_in_memory(&model().agents(20_000).params(params)).unwrap();
    let columns = ["step", "age", "count"].map(|name| tables["incidence"].column(name).unwrap());
    let [Integers(steps), Texts(ages), Integers(counts)] = columns else { panic!("other types") };
    let mut days = vec![0.0; 181];
    for ((step, _), count) in
        steps.iter().zip(ages).zip(counts).filter(|((_, age), _)| age.as_deref() == Some(band))
    {
        days[step.unwrap() as usize] += count.unwrap() as f64;
    }
    days
}

#[test]
fn incidence_by_age_adds_up_and_spares_children() {
    let params = Params { ages: true, ..Params::default() };
    let [children, adults, seniors] = ["Child", "Adult", "Senior"]
        .map(|band| cases_by_day(params.clone(), band).iter().sum::<f64>());
    assert_eq!(
        series(town(params), ["incidence"])[0].iter().sum::<f64>(),
        children + adults + seniors
    );
    assert!((adults / seniors - 3.0).abs() < 0.2 && children < 0.8 * seniors);
}

#[test]
fn testing_shrinks_the_epidemic_and_tracing_shrinks_it_more() {
    let attack_rate = |testing, tracing| {
        let mut sim = town(Params { testing, tracing, ..Params::default() });
        sim.run(400).unwrap();
        metric(&mut sim, "attack_rate")
    };
    let rates = [attack_rate(0.0, 1.0), attack_rate(0.05, 0.0), attack_rate(0.05, 0.8)];
    assert!(rates.is_sorted_by(|more, less| *more > less + 0.05), "{rates:?}");

    let params = Params { beta: 0.0, testing: 1.0, quarantine_days: 365, ..Params::default() };
    let [attack_rate, found, quarantined] =
        series(town(params), ["attack_rate", "positive_tests", "quarantined"]);
    assert_eq!([found.iter().sum(), quarantined[179]], [(20_000.0 * attack_rate[0]).round(); 2]);
}

#[test]
fn vaccination_keeps_to_its_doses_and_protects_the_oldest_first() {
    let params = Params { ages: true, doses: 150, efficacy: 1.0, ..Params::default() };
    let [seniors, adults] = ["Senior", "Adult"].map(|band| cases_by_day(params.clone(), band));
    let [vaccinated] = series(town(params), ["vaccinated"]);
    assert!((1..).zip(vaccinated).all(|(day, count)| count == f64::from(150 * day).min(20_000.0)));
    // The 4,000 or so seniors have all had a dose by day 30.
    assert_eq!(seniors[30..].iter().sum::<f64>(), 0.0);
    assert!(adults[30..].iter().sum::<f64>() > 100.0);
}

#[test]
fn the_response_begins_on_its_date_and_doses_follow_their_schedule() {
    let schedule = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("doses.csv");
    std::fs::write(&schedule, "date,doses\n2026-03-20,0\n2026-03-15,30\n").unwrap();
    let dated = |params| {
        model().agents(20_000).start_date(Date::new(2026, 3, 1)).params(params).build().unwrap()
    };
    let response = Some(Date::new(2026, 3, 11));
    let params = Params { response, doses: 10, dose_schedule: Some(schedule), ..Params::default() };
    let [vaccinated] = series(dated(params), ["vaccinated"]);
    assert_eq!(
        [vaccinated[8], vaccinated[9], vaccinated[179]],
        [0.0, 10.0, 4.0 * 10.0 + 5.0 * 30.0]
    );

    let [usual] = series(dated(Params::default()), ["attack_rate"]);
    let [remote] =
        series(dated(Params { response, remote_work: 1.0, ..Params::default() }), ["attack_rate"]);
    assert!(usual[..9] == remote[..9] && remote[179] < usual[179] / 2.0);
}

#[test]
fn no_result_depends_on_threads_or_rows() {
    let params = Params {
        beta: 0.05,
        ages: true,
        testing: 0.1,
        tracing: 0.5,
        doses: 100,
        ..Params::default()
    };
    assert_eq!(
        model().agents(20_000).params(params).threads(3).steps(25).check().unwrap().differs_after,
        None
    );
}
