use krab::experiments::{Goal, Search};
use krab::files::Outputs;

use super::{Params, columns, experiment, model, model_with, numbers, results};
use crate::{Scratch, assert_refused, run};

const SEARCHES: &[Search] = &[
    Search::Cmaes,
    Search::Genetic,
    #[cfg(feature = "bayes")]
    Search::Bayes,
];

#[test]
fn each_method_recovers_real_whole_and_chosen_values_and_beats_chance() {
    let (data, truth) = (Scratch::new(), [("a", "3"), ("b", "-20"), ("n", "4"), ("bend", "down")]);
    run(&Outputs::new().folder(data.path("true")), &model_with(&truth).steps(10));
    let fit = |search, budget, seed| {
        let (scratch, goal) = (Scratch::new(), Goal::Target(data.path("true/metrics.csv")));
        // With a, b and n all free, several sets would give one curve.
        let fit = experiment(
            &model_with(&truth[..1]).steps(10).seed(seed),
            &scratch,
            "b=-100:100 n=0:9 bend=",
        );
        let found = fit.output("curve").calibrate(search, &goal, budget).unwrap();
        let mut best = Params::default();
        krab::files::read_params(scratch.path("out/best.toml"), &mut best).unwrap();
        assert_eq!((best.a, best.b), (3.0, found.best[0].1.parse().unwrap()));
        (best, found.loss.unwrap())
    };
    for &search in SEARCHES {
        let budget = if search == Search::Bayes { 80 } else { 400 };
        // A flat curve is a wide dip, in which any one search may end.
        let succeeds = |&seed: &u64| {
            let (best, loss) = fit(search, budget, seed);
            let is_true = (best.b + 20.0).abs() < 1.0 && (best.n, best.bend as u8) == (4, 1);
            is_true && loss < fit(Search::Random, budget, seed).1
        };
        assert!((0..5).filter(succeeds).nth(2).is_some(), "{search:?} fails with most seeds");
    }
}

#[test]
fn searches_avoid_failed_runs_and_are_the_same_on_any_threads() {
    for &search in [SEARCHES, &[Search::Random]].concat().iter() {
        let fit = |threads| {
            let (scratch, frail) = (
                Scratch::new(),
                model_with(&[("panic_above", "4"), ("noise", "1")]).threads(threads),
            );
            let fit = experiment(&frail, &scratch, "a=0:10").replicates(2);
            let fit = fit
                .custom_output("miss", |run| Ok((run.series("curve")?[4].unwrap() - 8.0).powi(2)));
            let found = fit.calibrate(search, &Goal::Minimum("miss".into()), 24).unwrap();
            (scratch, found)
        };
        let (scratch, found) = fit(1);
        let misses = columns(&scratch, "runs.csv").remove("miss").unwrap();
        let means = misses
            .chunks(2)
            .filter(|pair| !pair[0].is_empty())
            .map(|pair| numbers(pair).iter().sum::<f64>() / 2.0);
        assert_eq!((found.loss, found.tally.finished), (means.reduce(f64::min), 48));
        assert!(found.tally.failed > 0 && found.loss.is_some());
        assert_eq!(results(&scratch), results(&fit(3).0), "{search:?}");
    }
}

#[test]
fn a_best_point_that_more_replicates_refute_is_withdrawn() {
    let (scratch, noisy) = (Scratch::new(), model_with(&[("noise", "1")]));
    let first = std::sync::Arc::new(std::sync::OnceLock::new());
    let fit = experiment(&noisy, &scratch, "a=1").custom_output("luck", move |run| {
        let luck = run.series("curve")?[0].unwrap();
        Ok(if *first.get_or_init(|| luck) == luck { 1.0 } else { f64::NAN })
    });
    for (replicates, loss) in [(1, Some(1.0)), (2, None)] {
        let found = fit
            .clone()
            .replicates(replicates)
            .calibrate(Search::Random, &Goal::Minimum("luck".into()), 1)
            .unwrap();
        assert_eq!((found.loss, scratch.path("out/best.toml").exists()), (loss, loss.is_some()));
    }
}

#[test]
fn the_loss_is_as_documented() {
    // The curve is 0, 1, 2, 2, 2 as the model stops, and the root is undefined.
    let stopping = model_with(&[("stop_at", "2")]);
    for (target, b, right) in [
        ("step,curve\n0,0\n2,2\n4,4\n", "0", (1.0f64 / 3.0).sqrt()),
        ("step,curve,root\n0,0,\n1,NA,\n2,2,5\n4,4,5\n", "0", (2.0f64 / 3.0).sqrt()),
        ("curve\n8\n", "0", 0.75),
        ("step,curve\n1,0\n", "0", 1.0),
        ("step;root\n1;0,5\n", "-1", 10.0),
    ] {
        let scratch = Scratch::new();
        let goal = Goal::Target(scratch.write("target.csv", target));
        let found =
            experiment(&stopping, &scratch, &format!("b={b}")).calibrate(Search::Random, &goal, 1);
        assert!((found.unwrap().loss.unwrap() - right).abs() < 1e-12, "{target}");
    }
}

#[test]
fn a_bad_target_is_refused_before_anything_is_written() {
    let scratch = Scratch::new();
    for (target, words) in [
        ("step,curve\n9,1\n", &["line 2", "end at step 4", "--steps"][..]),
        ("step,curve\n1,many\n", &["column `curve`", "`many`"]),
        ("step,curve\n1.5,1\n", &["column `step`", "whole number"]),
        ("step,wolves\n1,1\n", &["no values to fit", "`curve`"]),
        ("curve\n1\n2\n", &["no column `step`"]),
        ("", &["no header"]),
    ] {
        let goal = Goal::Target(scratch.write("target.csv", target));
        assert_refused(
            experiment(&model(), &scratch, "a=0:1").calibrate(Search::Cmaes, &goal, 9),
            words,
        );
    }
    assert_refused(
        experiment(&model(), &scratch, "").calibrate(
            Search::Cmaes,
            &Goal::Minimum("curve".into()),
            9,
        ),
        &["nothing is varied"],
    );
    let goal = Goal::Target(scratch.write("target.csv", "step,curve\n4,1\n"));
    assert_refused(
        experiment(&model(), &scratch, "steps=4,2,9").calibrate(Search::Cmaes, &goal, 9),
        &["end at step 2"],
    );
    assert!(!scratch.path("out").exists());
}
