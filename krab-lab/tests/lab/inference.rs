//! Inference, against posteriors that are known exactly.

use krab::experiments::{Experiment, Inference, Likelihood, Marginal};
use krab::prelude::*;

use crate::{Scratch, assert_refused, columns, experiment, model, model_with, numbers, results};

#[derive(Parameters, Clone)]
struct Risk {
    #[param(default = 0.5, range = 0.0..=1.0)]
    p: f64,
}

#[derive(Component)]
struct Infected(bool);

#[derive(Kind)]
struct Person(Infected);

fn twenty_people() -> Model<Risk> {
    let model = Model::new("twenty", |sim, _: &Risk| {
        sim.agents::<Person>("people")
            .metric("infected", |all: Agents<Person, &Infected>| all.count(|one| one.0));
        sim.setup("infect", |mut spawner: Spawner, risk: Res<Risk>| {
            spawner.spawn_n(20, |me| Person(Infected(me.rng().random_bool(risk.p))))
        });
    });
    model.steps(0).threads(2)
}

fn infer(experiment: Experiment, scratch: &Scratch, data: &str, budget: u64) -> Inference {
    experiment.infer(scratch.write("data.csv", data), budget).unwrap()
}

/// Allows three and a half standard errors of a sample of the effective size.
#[track_caller]
fn assert_near(found: &Inference, parameter: usize, mean: f64, sd: f64) {
    let (marginal, error) =
        (&found.marginals[parameter], 3.5 * sd / found.effective_sample_size.sqrt());
    assert!(found.effective_sample_size > 130.0, "{found:?}");
    assert!(
        (marginal.mean - mean).abs() < error && (marginal.sd - sd).abs() < 0.8 * error,
        "{marginal:?} against {mean} and {sd}"
    );
}

#[test]
fn seven_infected_of_twenty_give_a_beta_posterior() {
    let scratch = Scratch::new();
    let found = infer(
        Experiment::new(&twenty_people(), scratch.path("out")).vary("p", "0:1"),
        &scratch,
        "infected\n7\n",
        10_000,
    );
    assert_eq!((found.tolerance, &*found.tally.warnings), (Some(0.0), &[][..]));
    assert_near(&found, 0, 8.0 / 22.0, (8.0 * 14.0 / (22.0 * 22.0 * 23.0f64)).sqrt());

    // Beta(8, 14) is below p as often as 21 trials have 8 or more successes.
    let choose =
        |k: i32| (0..k).map(|nth| f64::from(21 - nth) / f64::from(nth + 1)).product::<f64>();
    let cdf =
        |p: f64| (8..=21).map(|k| choose(k) * p.powi(k) * (1.0 - p).powi(21 - k)).sum::<f64>();
    let Marginal { median, interval_90: [low, high], .. } = found.marginals[0];
    assert!(
        (cdf(low) - 0.05).abs() < 0.025
            && (cdf(median) - 0.5).abs() < 0.06
            && (cdf(high) - 0.95).abs() < 0.025
    );
    let table = columns(&scratch, "posterior.csv");
    let (values, weights) = (numbers(&table["p"]), numbers(&table["weight"]));
    assert!(table.len() == 2 && (weights.iter().sum::<f64>() - 1.0).abs() < 1e-12);
    for p in [0.2, 0.3, 0.4, 0.5, 0.6] {
        let below: f64 = values
            .iter()
            .zip(&weights)
            .filter(|(value, _)| **value <= p)
            .map(|(_, weight)| weight)
            .sum();
        assert!(
            (below - cdf(p)).abs() < 1.6 / found.effective_sample_size.sqrt(),
            "{below} at {p}"
        );
    }
    assert_eq!(numbers(&columns(&scratch, "summary.csv")["median"]), [median]);
}

#[test]
fn a_normal_prior_and_one_observation_give_a_normal_posterior() {
    // The noise is either stated, or made by the model itself.
    for (noise, likelihood) in [("0", Some(Likelihood::Normal(Some(0.5)))), ("0.5", None)] {
        let (scratch, model) =
            (Scratch::new(), model_with(&[("a", "0"), ("noise", noise)]).steps(0));
        let prior = experiment(&model, &scratch, "b=-8:8").prior("b", "normal:0:1");
        let found = infer(
            likelihood.into_iter().fold(prior, Experiment::likelihood),
            &scratch,
            "curve\n2\n",
            4000,
        );
        assert_near(&found, 0, 1.6, 0.2f64.sqrt());
        assert!(found.tally.warnings.is_empty(), "{found:?}");
        if likelihood.is_some() {
            // A new observation has the variance of the posterior and that of the noise.
            let reach = 1.645 * (0.2f64 + 0.25).sqrt();
            let bands = columns(&scratch, "bands.csv");
            assert!(
                (numbers(&bands["q05"])[0] - (1.6 - reach)).abs() < 0.15
                    && (numbers(&bands["q95"])[0] - (1.6 + reach)).abs() < 0.15
            );
        }
    }
}

#[test]
fn poisson_counts_give_a_gamma_posterior() {
    let counts = "step,curve\n0,3\n1,7\n2,\n3,4\n4,6\n";
    // The prior Gamma(4, rate 2) becomes Gamma(24, 6). The log-uniform prior is Gamma(0, 0).
    for (range, prior, shape, rate) in
        [("b=0:30", Some("gamma:2:1"), 24.0f64, 6.0), ("b=0.1:100:log", None, 20.0, 4.0)]
    {
        let scratch = Scratch::new();
        let fit =
            experiment(&model_with(&[("a", "0")]), &scratch, range).likelihood(Likelihood::Poisson);
        let found = infer(
            prior.into_iter().fold(fit, |fit, prior| fit.prior("b", prior)),
            &scratch,
            counts,
            2000,
        );
        assert_eq!(found.tolerance, Some(1.0));
        assert_near(&found, 0, shape / rate, shape.sqrt() / rate);
    }
}

#[test]
fn a_line_with_unknown_noise_gives_the_student_posterior_of_least_squares() {
    let ys = [1.9, 4.4, 4.1, 6.9, 9.3, 9.0, 12.4, 12.2, 15.3, 15.1, 18.6, 19.0];
    let data = String::from_iter(ys.iter().enumerate().map(|(step, y)| format!("{step},{y}\n")));
    let (count, squares) = (12.0, 143.0);
    let slope = (0..).zip(ys).map(|(x, y)| (f64::from(x) - 5.5) * y).sum::<f64>() / squares;
    let intercept = ys.iter().sum::<f64>() / count - 5.5 * slope;
    let residuals: f64 =
        (0..).zip(ys).map(|(x, y)| (y - intercept - slope * f64::from(x)).powi(2)).sum();
    let variance = residuals / (count - 4.0);

    let scratch = Scratch::new();
    let fit = experiment(&model().steps(11), &scratch, "a=-5:5 b=-20:20")
        .likelihood(Likelihood::Normal(None));
    let found = infer(fit, &scratch, &format!("step,curve\n{data}"), 3000);
    assert_near(&found, 0, slope, (variance / squares).sqrt());
    assert_near(&found, 1, intercept, (variance * (1.0 / count + 5.5 * 5.5 / squares)).sqrt());
}

#[test]
fn choices_and_whole_numbers_get_the_weights_of_an_enumeration() {
    let fit =
        |bend: f64, n: u8| (-(bend * (4.0 - f64::from(n)).powi(2) - 3.0).powi(2) / 18.0).exp();
    let of_bend = [1.0, -1.0, 0.0].map(|bend| (0..=5).map(|n| fit(bend, n)).sum::<f64>());
    let scratch = Scratch::new();
    let experiment = experiment(&model_with(&[("a", "0")]), &scratch, "bend= n=0:5")
        .likelihood(Likelihood::Normal(Some(3.0)));
    let found = infer(experiment, &scratch, "curve\n3\n", 2000);
    assert_eq!(
        Vec::from_iter(found.marginals.iter().map(|one| &*one.name)),
        ["bend=up", "bend=down", "bend=flat", "n"]
    );
    for (index, weight) in of_bend.iter().enumerate() {
        let share = weight / of_bend.iter().sum::<f64>();
        assert_near(&found, index, share, (share * (1.0 - share)).sqrt());
    }
}

#[test]
fn threads_and_a_budget_in_parts_change_no_table() {
    let tables = [(1, &[450][..]), (3, &[130, 450])].map(|(threads, budgets)| {
        let (scratch, model) = (Scratch::new(), model_with(&[("noise", "1")]).threads(threads));
        let made = budgets.iter().map(|&budget| {
            infer(
                experiment(&model, &scratch, "a=0:3 b=-2:2"),
                &scratch,
                "step,curve\n1,1\n4,6\n",
                budget,
            )
            .tally
            .made
        });
        (made.sum::<u64>(), results(&scratch))
    });
    assert!(
        tables[0] == tables[1] && tables[0].0 == 450 && tables[0].1.contains_key("posterior.csv")
    );
}

#[test]
fn doubtful_samples_get_a_warning() {
    let warnings =
        |settings: &[(&str, &str)], varied: &str, prior: Option<&str>, sd: f64, budget| {
            let scratch = Scratch::new();
            let fit = experiment(&model_with(settings).steps(1), &scratch, varied)
                .likelihood(Likelihood::Normal(Some(sd)));
            infer(
                prior.into_iter().fold(fit, |fit, prior| fit.prior("a", prior)),
                &scratch,
                "curve\n2\n",
                budget,
            )
            .tally
            .warnings
            .join("\n")
        };
    for (found, words) in [
        (warnings(&[], "a=0:1.9", None, 0.3, 600), "against the edge of its prior at 1.9"),
        (warnings(&[], "a=2.1:9", None, 0.3, 600), "against the edge of its prior at 2.1"),
        (warnings(&[], "a=0:4 c=0:1", None, 0.3, 1000), "`c` reaches both edges"),
        (warnings(&[], "a=-9:9", Some("normal:0:0.5"), 0.1, 1500), "far tail"),
        (warnings(&[], "a=0:4", None, 3.0, 20), "has collapsed"),
        (warnings(&[("noise", "1")], "a=-9:9", None, 1e-3, 400), "would collapse"),
        (warnings(&[("panic_above", "-1")], "a=0:4", None, 0.3, 4), "no run has a loss"),
    ] {
        assert!(
            found.contains(words) && found.lines().count() == 1,
            "`{words}` is not all of: {found}"
        );
    }
    assert_eq!(warnings(&[], "a=0:40", None, 0.3, 600), "");
}

#[test]
fn wrong_options_are_refused_before_any_run() {
    let scratch = Scratch::new();
    let (data, base) = (
        scratch.write("data.csv", "curve\n2.5\n"),
        experiment(&model(), &scratch, "a=0:1 b=1:9:log bend="),
    );
    for (wrong, words) in [
        (base.clone().prior("c", "normal:0:1"), "--vary"),
        (base.clone().prior("a", "cauchy:0:1"), "normal:MEAN:SD"),
        (base.clone().prior("a", "normal:0:0"), "above 0"),
        (base.clone().prior("a", "gamma:-1:1"), "mean above 0"),
        (base.clone().prior("a", "normal:50:1"), "almost none"),
        (base.clone().prior("b", "normal:2:1"), "plain range"),
        (base.clone().prior("a", "normal:0:1").prior("a", "normal:0:2"), "two priors"),
        (base.clone().replicates(2), "raise --budget"),
        (base.clone().particles(60), "half of --budget"),
        (base.clone().posterior(&data), "takes no --posterior"),
        (base.clone().likelihood(Likelihood::Poisson), "`2.5` is no count"),
        (base.clone().likelihood(Likelihood::Normal(None)), "normal:SD"),
        (base.clone().likelihood(Likelihood::Normal(Some(0.0))), "above 0"),
    ] {
        assert_refused(wrong.infer(&data, 100), &[words]);
    }
    assert_refused("poisson:2".parse::<Likelihood>(), &["negbin:K"]);
    assert!(!scratch.path("out").exists());
}
