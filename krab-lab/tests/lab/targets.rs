//! Dated targets, and likelihoods as the loss of a calibration.

use krab::experiments::{Goal, Likelihood, Search};
use krab::prelude::*;
use krab::{Date, Error};

use crate::{Params, Scratch, assert_refused, columns, experiment, model, model_with, numbers};

/// The loss of one run, whose `curve` is 2 + its step.
fn loss(model: Model<Params>, data: &str, likelihood: Option<&str>) -> Result<f64, Error> {
    let scratch = Scratch::new();
    let fit = likelihood.into_iter().fold(experiment(&model, &scratch, "b=2"), |fit, name| {
        fit.likelihood(name.parse().unwrap())
    });
    Ok(fit
        .calibrate(Search::Random, &Goal::Target(scratch.write("data.csv", data)), 1)?
        .loss
        .unwrap())
}

#[test]
fn dates_in_any_clear_form_mean_their_steps() {
    let dated = || model().steps(20).start_date(Date::new(2026, 3, 1));
    let expected = loss(model().steps(20), "step,curve\n3,4\n11,15\n20,21\n", None).unwrap();
    for data in [
        "date,curve\n2026-03-04,4\n2026-03-05,NA\n2026-03-12,15\n2026-03-21,21\n",
        "Date;Curve\n04.03.2026;4\n12.03.2026;15\n21.03.2026;21\n",
        "date,curve\n3/4/2026,4\n3/12/2026,15\n3/21/2026,21\n",
        "date,curve\n\"Mar 4, 2026\",4\n12-Mar-2026,15\n2026-03-21 00:00:00,21\n",
        "step,date,curve\n3,2026-03-04,4\n11,2026-03-12,15\n20,2026-03-21,21\n",
    ] {
        assert_eq!(loss(dated(), data, None).unwrap(), expected, "{data}");
    }
    for (model, data, words) in [
        (
            dated(),
            "date,curve\n2026-03-02,1\n03/04/2026,4\n",
            &["line 3", "`03/04/2026` is ambiguous"][..],
        ),
        (dated(), "date,curve\n21/03/2026,1\n03/20/2026,4\n", &["line 3", "another order"]),
        (dated(), "date,curve\n2026-02-28,1\n", &["before the start, 2026-03-01"]),
        (dated(), "date,curve\n2026-03-22,1\n", &["before 21", "--steps"]),
        (dated(), "date,curve\n,1\n", &["no date"]),
        (dated(), "step,date,curve\n2,2026-03-02,1\n", &["date of step 1"]),
        (
            dated().step_length("1 week"),
            "date,curve\n2026-03-09,1\n",
            &["between two steps", "7 days"],
        ),
        (model(), "date,curve\n2026-03-02,1\n2026-03-03,2\n", &["--start-date"]),
    ] {
        assert_refused(loss(model, data, None), words);
    }
}

#[test]
fn each_likelihood_is_the_product_of_its_probabilities() {
    // The means are 3, 4 and 6.
    let (data, pairs) = ("step,curve\n1,0\n2,3\n4,2\n", [(0, 3.0f64), (3, 4.0), (2, 6.0)]);
    let rising =
        |from: f64, count: i32| (0..count).map(|nth| from + f64::from(nth)).product::<f64>();
    let check = |name: &str, probability: &dyn Fn(i32, f64) -> f64| {
        let expected = -pairs.iter().map(|&(y, mean)| probability(y, mean)).product::<f64>().ln();
        assert!((loss(model(), data, Some(name)).unwrap() - expected).abs() < 1e-12, "{name}");
    };
    check("poisson", &|y, mean| mean.powi(y) * (-mean).exp() / rising(1.0, y));
    check("negbin:2.5", &|y, mean| {
        rising(2.5, y) / rising(1.0, y)
            * (2.5 / (2.5 + mean)).powf(2.5)
            * (mean / (2.5 + mean)).powi(y)
    });
    check("normal:2", &|y, mean| {
        (-(f64::from(y) - mean).powi(2) / 8.0).exp() / (8.0 * std::f64::consts::PI).sqrt()
    });
}

#[test]
fn a_calibration_finds_the_mean_and_the_dispersion_of_counts() {
    let draw = |mut rng: krab::rand::rngs::Xoshiro256PlusPlus| {
        let gamma = krab::rand_distr::Gamma::new(4.0, 50.0 / 4.0).unwrap();
        Vec::from_iter((0..400).map(|_| {
            let mean = rng.sample(gamma);
            rng.sample::<f64, _>(krab::rand_distr::Poisson::new(mean).unwrap())
        }))
    };
    let counts = draw(krab::rand::SeedableRng::seed_from_u64(1));
    let scratch = Scratch::new();
    let data = scratch.write(
        "data.csv",
        String::from_iter(
            ["step,curve\n".to_owned()]
                .into_iter()
                .chain(counts.iter().map(|count| format!("4,{count}\n"))),
        ),
    );
    let fit = experiment(&model_with(&[("a", "0")]), &scratch, "b=1:200")
        .likelihood(Likelihood::NegativeBinomial(None));
    let best = fit.calibrate(Search::Cmaes, &Goal::Target(data), 150).unwrap().best.remove(0).1;
    assert!(
        (best.parse::<f64>().unwrap() - counts.iter().sum::<f64>() / 400.0).abs() < 0.2,
        "{best}"
    );
    let runs = columns(&scratch, "runs.csv");
    let dispersion = numbers(&runs["curve_dispersion"])
        [runs["b"].iter().position(|value| *value == best).unwrap()];
    assert!((3.2..5.0).contains(&dispersion), "{dispersion}");
}
