use std::f64::consts::PI;

use krab::experiments::{Analysis, Estimate, Variation};

use super::{columns, experiment, model_with, results};
use crate::Scratch;

fn ishigami(noise: &str, samples: u64) -> Variation {
    let (scratch, model) = (Scratch::new(), model_with(&[("noise", noise)]).steps(0));
    let ranges = ["a", "b", "c"].map(|name| format!("{name}=-{PI}:{PI}")).join(" ");
    let found = experiment(&model, &scratch, &ranges)
        .output("ishigami")
        .sensitivity(Analysis::Sobol, samples);
    found.unwrap().outputs.remove(0)
}

#[track_caller]
fn assert_covers(estimate: Option<Estimate>, right: f64, within: f64) {
    let Estimate { value, low, high, .. } = estimate.unwrap();
    let is_near = (value - right).abs() <= within && high - low <= 6.0 * within;
    assert!(is_near && (low - 1e-9..=high + 1e-9).contains(&right), "{estimate:?} for {right}");
}

#[test]
fn sobol_indices_of_the_ishigami_function_are_the_exact_ones() {
    // The variances due to a alone, b alone, and a with c.
    let (a, b, ac) =
        ((1.0 + 0.1 * PI.powi(4) / 5.0).powi(2) / 2.0, 49.0 / 8.0, 0.08 * PI.powi(8) / 225.0);
    for (noise, seed) in [("0", 0.0), ("2", 4.0)] {
        let (found, whole) = (ishigami(noise, 1024), a + b + ac + seed);
        for (influence, (alone, total)) in
            found.influences.iter().zip([(a, a + ac), (b, b), (0.0, ac), (seed, seed)])
        {
            assert_covers(influence.index("first_order"), alone / whole, 0.04);
            assert_covers(influence.index("total"), total / whole, 0.04);
        }
        assert_covers(found.seed_share, seed / whole, 0.03);
        assert_covers(found.variance, whole, 1.0);
        assert_covers(found.mean, 3.5, 0.15);
    }
}

#[test]
fn morris_finds_slopes_and_tells_a_bend_from_a_line() {
    let (scratch, model) = (Scratch::new(), model_with(&[("bend", "up")]));
    let screening = experiment(&model, &scratch, "a=0:5 b=3,2,1,0 c=0:1 n=1:4").output("curve");
    let found = screening.sensitivity(Analysis::Morris, 200).unwrap().outputs.remove(0);
    // From n = 1 to 3 the curve falls by 8, and from 2 to 4 by 4, over two thirds of the range.
    let slopes = [
        (20.0, 0.0, 1e-4),
        (-3.0, 0.0, 1e-4),
        (0.0, 0.0, 1e-4),
        (-9.0, 3.0, 0.5),
        (0.0, 0.0, 1e-4),
    ];
    for (influence, (slope, spread, within)) in found.influences.iter().zip(slopes) {
        for (index, right) in [("mu", slope), ("mu_star", f64::abs(slope)), ("sigma", spread)] {
            assert!(
                (influence.index(index).unwrap().value - right).abs() < within,
                "{influence:?}"
            );
        }
    }
    assert_eq!(columns(&scratch, "indices.csv")["parameter"], ["a", "b", "c", "n", "seed"]);
}

#[test]
fn morris_scales_by_the_jump_that_few_values_allow() {
    let (scratch, model) = (Scratch::new(), model_with(&[("n", "3")]));
    let screen = |varied: &str| {
        let screening = experiment(&model, &scratch, varied).output("curve").overwrite();
        screening.sensitivity(Analysis::Morris, 30).unwrap().outputs.remove(0).influences.remove(0)
    };
    for last in 1..12 {
        let line = screen(&format!("b=0:{last}:1"));
        let [size, spread] = ["mu_star", "sigma"].map(|index| line.index(index).unwrap().value);
        assert!((size - f64::from(last)).abs() < 1e-9 && spread < 1e-6, "{line:?}");
    }
    assert_eq!(screen("bend=up,down").index("mu_star").unwrap().value, 2.0);
}

#[test]
fn replicates_average_the_noise_away() {
    let (scratch, model) = (Scratch::new(), model_with(&[("noise", "2")]).steps(0));
    // The variance of b is 1, and so is that of the mean of four draws.
    let averaged = experiment(&model, &scratch, &format!("b=0:{}", 12f64.sqrt()))
        .replicates(4)
        .output("curve");
    assert_covers(
        averaged.sensitivity(Analysis::Sobol, 256).unwrap().outputs[0].seed_share,
        0.5,
        0.1,
    );
}

#[test]
fn samples_with_a_failed_or_blank_run_are_counted() {
    let analyse = |threads| {
        let (scratch, frail) =
            (Scratch::new(), model_with(&[("panic_above", "0.9")]).threads(threads));
        let found =
            experiment(&frail, &scratch, "a=0:1 b=-1:3").sensitivity(Analysis::Sobol, 32).unwrap();
        (scratch, found)
    };
    let (scratch, found) = analyse(1);
    let runs = columns(&scratch, "runs.csv");
    for variation in &found.outputs {
        let holed = runs[&variation.output]
            .chunks(5)
            .filter(|sample| sample.contains(&String::new()))
            .count() as u64;
        assert_eq!((variation.left_out, variation.samples), (holed, 32 - holed));
        let words = format!("`{}`: {holed} of 32 samples are left out", variation.output);
        assert!(
            holed > 0 && found.tally.warnings.iter().any(|warning| warning.starts_with(&words))
        );
    }
    assert!(found.outputs[2].left_out > found.outputs[0].left_out && found.tally.failed > 0);
    assert_eq!(results(&scratch), results(&analyse(3).0));
}

#[test]
fn a_constant_output_has_no_indices() {
    let (scratch, model) = (Scratch::new(), model_with(&[("b", "0.3")]));
    let found = experiment(&model, &scratch, "a=0:1")
        .output("root")
        .sensitivity(Analysis::Sobol, 7)
        .unwrap();
    assert!(found.tally.warnings[0].contains("`root` is the same"));
    assert_eq!(columns(&scratch, "indices.csv")["total"], ["", ""]);
}
