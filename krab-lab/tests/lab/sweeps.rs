use krab::experiments::Design;
use krab::files::{Format, Outputs};

use super::{columns, experiment, model, model_with, numbers, results};
use crate::{Scratch, assert_refused, resumed, run, town};

fn swept(varied: &str, design: &Design) -> Scratch {
    let scratch = Scratch::new();
    experiment(&model(), &scratch, varied).sweep(design).unwrap();
    scratch
}

#[test]
fn ranges_include_their_end_and_print_as_typed() {
    for (range, values) in [
        ("a=0.1:0.3:0.1", "0.1 0.2 0.3"),
        ("a=0:1:0.25", "0 0.25 0.5 0.75 1"),
        ("a=-0.30:0.0:0.15", "-0.30 -0.15 0.0"),
        ("a=0.10:0.30:0.10", "0.10 0.20 0.30"),
        ("a=1:2:0.7", "1 1.7"),
        ("a=1e-3:3e-3:1e-3", "1e-3 0.002 3e-3"),
        ("a=3:1:-1", "3 2 1"),
        ("a=+2,0.50", "2.0 0.50"),
        ("n=3:5", "3 4 5"),
        ("n=1e1,2.0", "10 2"),
        ("bend=", "up down flat"),
        ("bend=FLAT", "flat"),
        ("list=[1,2],[]", "[1,2] []"),
    ] {
        let runs = columns(&swept(range, &Design::Product), "runs.csv");
        assert_eq!(runs[range.split('=').next().unwrap()].join(" "), values);
    }
}

#[test]
fn each_design_has_its_points() {
    let curve = |scratch| numbers(&columns(&scratch, "runs.csv")["curve"]);
    assert_eq!(curve(swept("a=1,2 b=0:2:1", &Design::Product)), [4., 5., 6., 8., 9., 10.]);
    assert_eq!(curve(swept("a=1,2 steps=10,3", &Design::Matched)), [10.0, 6.0]);
    assert_eq!(curve(swept("", &Design::Product)), [4.0]);

    let files = Scratch::new();
    let table = Design::Table(files.write("design.csv", "Plan\nB;a;bend\n0,5;1;flat\n-1;0;Up\n"));
    assert_eq!(curve(swept("n=0,4", &table)), [4.5, 4.5, 15.0, -1.0]);

    let runs = columns(&swept("a=0:20 b=1e-10:1e10:log n=1:4", &Design::Latin(20)), "runs.csv");
    let parts = |name: &str, part: fn(f64) -> f64| {
        let mut parts: Vec<_> =
            numbers(&runs[name]).into_iter().map(|value| part(value) as u32).collect();
        parts.sort_unstable();
        parts
    };
    assert_eq!(parts("a", |a| a), Vec::from_iter(0..20));
    assert_eq!(parts("b", |b| b.log10() + 10.0), Vec::from_iter(0..20));
    assert_eq!(parts("n", |n| n), [[1; 5], [2; 5], [3; 5], [4; 5]].concat());
}

#[test]
fn replicates_are_paired_and_summed_up_by_students_interval() {
    let (scratch, noisy) = (Scratch::new(), model_with(&[("noise", "1")]));
    experiment(&noisy, &scratch, "a=0,1").replicates(3).sweep(&Design::Product).unwrap();
    let runs = columns(&scratch, "runs.csv");
    let (seeds, curve) = (&runs["seed"], numbers(&runs["curve"]));
    assert_eq!(runs["replicate"], ["0", "0", "1", "1", "2", "2"]);
    assert!(seeds.chunks(2).all(|pair| pair[0] == pair[1] && pair[0].len() <= 15));
    assert!(seeds[0] != seeds[2] && seeds[2] != seeds[4] && seeds[0] != seeds[4]);
    assert!(curve.chunks(2).all(|pair| (pair[1] - pair[0] - 4.0).abs() < 1e-12));

    let mean = (curve[0] + curve[2] + curve[4]) / 3.0;
    let deviation =
        ([0, 2, 4].map(|run| (curve[run] - mean).powi(2)).iter().sum::<f64>() / 2.0).sqrt();
    // The tables' value for two degrees of freedom.
    let reach = 4.302_653 * deviation / 3f64.sqrt();
    let summary = columns(&scratch, "summary.csv");
    assert_eq!([&summary["a"][0], &summary["metric"][0], &summary["n"][0]], ["0", "curve", "3"]);
    for (name, right) in
        [("mean", mean), ("sd", deviation), ("low", mean - reach), ("high", mean + reach)]
    {
        assert!((numbers(&summary[name])[0] - right).abs() < 1e-5, "{name}");
    }
}

#[test]
fn outputs_over_a_window_hold_the_last_value_of_a_run_that_stops() {
    // The curve is −4, −1, 0, −1, −4, −9 and −16, raised by b.
    let (scratch, arch) =
        (Scratch::new(), model_with(&[("a", "0"), ("b", "2"), ("n", "2"), ("bend", "down")]));
    let cases = [
        ("curve:mean", [-3.0, 3.0 / 7.0 - 1.0]),
        ("curve:mean:1:3", [4.0 / 3.0, 4.0 / 3.0]),
        ("curve:mean:5:", [-10.5, -2.0]),
        ("curve:min", [-14.0, -2.0]),
        ("curve:peak:3:6", [1.0, 1.0]),
        ("curve:time_of_peak", [2.0, 2.0]),
        ("curve:time_of_peak:5:6", [5.0, 5.0]),
        ("curve:present", [3.0 / 7.0, 3.0 / 7.0]),
        ("step", [6.0, 4.0]),
    ];
    let sweep = experiment(&arch.steps(6), &scratch, "stop_at=9,4").series_every(3);
    let tally = cases
        .iter()
        .fold(sweep, |sweep, case| sweep.output(case.0))
        .sweep(&Design::Product)
        .unwrap();
    let runs = columns(&scratch, "runs.csv");
    for (output, right) in cases {
        let found = numbers(&runs[&output.replace(':', "_")]);
        assert!(found.iter().zip(right).all(|(a, b)| (a - b).abs() < 1e-12), "{output}: {found:?}");
    }
    let series = columns(&scratch, "series.csv");
    assert_eq!(
        (series["step"].join(" "), series["curve"].join(" ")),
        ("0 3 6 0 3 4 6".into(), "-2.0 1.0 -14.0 -2.0 1.0 -2.0 -2.0".into())
    );
    assert_eq!(series["after_stop"].join(" "), "false ".repeat(6) + "true");
    assert_eq!(tally.stopped_early, 1);
}

#[test]
fn series_without_a_reachable_end_go_on_to_the_longest_run() {
    let scratch = Scratch::new();
    experiment(&model().steps(u64::MAX), &scratch, "stop_at=1,5")
        .series_every(2)
        .sweep(&Design::Product)
        .unwrap();
    let series = columns(&scratch, "series.csv");
    assert_eq!(series["step"].join(" "), "0 1 2 4 5 0 2 4 5");
    assert_eq!(numbers(&series["curve"]), [0.0, 1.0, 1.0, 1.0, 1.0, 0.0, 2.0, 4.0, 5.0]);
}

#[cfg(unix)]
#[test]
fn a_sweep_whose_folder_another_has_taken_writes_nothing_there() {
    let scratch = std::sync::Arc::new(Scratch::new());
    let (shared, once) = (scratch.clone(), std::sync::Once::new());
    let first = experiment(&model(), &scratch, "a=1,2").watch(move |_| {
        once.call_once(|| {
            std::fs::remove_dir_all(shared.path("out")).unwrap();
            experiment(&model(), &shared, "a=7").sweep(&Design::Product).unwrap();
        });
        std::ops::ControlFlow::Continue(())
    });
    assert_refused(first.sweep(&Design::Product), &["removed or replaced during the run"]);
    assert_eq!(columns(&scratch, "runs.csv")["a"], ["7"]);
    assert_eq!(columns(&scratch, "summary.csv")["a"][0], "7");
}

#[test]
fn a_window_ends_with_its_own_run_however_rare_that_length_is() {
    let scratch = Scratch::new();
    let design =
        Design::Table(scratch.write("design.csv", format!("steps\n{0}30\n{0}", "2\n".repeat(400))));
    experiment(&model(), &scratch, "").output("curve:mean").sweep(&design).unwrap();
    assert_eq!(numbers(&columns(&scratch, "runs.csv")["curve_mean"])[399..402], [1.0, 15.0, 1.0]);
}

#[test]
fn series_can_be_parquet() {
    #[derive(krab::Data)]
    struct Row {
        run: u64,
        curve: f64,
    }
    let scratch = Scratch::new();
    experiment(&model(), &scratch, "a=1,2")
        .series_every(4)
        .format(Format::Parquet)
        .sweep(&Design::Product)
        .unwrap();
    let rows = krab::files::read_table::<Row>(scratch.path("out/series.parquet")).unwrap();
    assert_eq!(
        Vec::from_iter(rows.iter().map(|row| (row.run, row.curve))),
        [(0, 0.0), (0, 4.0), (1, 0.0), (1, 8.0)]
    );
}

#[test]
fn failures_are_rows_and_blanks_are_counted() {
    let (scratch, frail) = (Scratch::new(), model_with(&[("panic_above", "1"), ("b", "-1")]));
    let tally = experiment(&frail, &scratch, "a=1,2 n=49,50").sweep(&Design::Product).unwrap();
    assert_eq!(
        (tally.finished, tally.failed, tally.first_failure),
        (4, 3, Some((0, "49 will not do".into())))
    );
    let runs = columns(&scratch, "runs.csv");
    assert!(runs["error"][1].is_empty() && runs["error"][3].contains("a is too large"));
    assert_eq!(runs["metric_n"], ["", "1000", "", ""]);
    let summary = columns(&scratch, "summary.csv");
    assert_eq!(summary["param_n"][4..8], ["50"; 4]);
    assert_eq!(summary["n"][4..8], ["1", "1", "0", "1"]);
}

#[test]
fn tables_are_the_same_on_any_threads_and_rows_repeat_alone() {
    let sweep = |threads| {
        let scratch = Scratch::new();
        let sweep = krab::experiments::Experiment::new(
            &town::model().threads(threads),
            scratch.path("out"),
        );
        sweep
            .vary("steps", "12,2,7")
            .replicates(3)
            .series_every(1)
            .sweep(&Design::Product)
            .unwrap();
        scratch
    };
    let (one, three) = (sweep(1), sweep(3));
    assert_eq!(results(&one), results(&three));
    let runs = columns(&one, "runs.csv");
    let mut alone = town::model().seed(runs["seed"][5].parse().unwrap()).build().unwrap();
    alone.run(7).unwrap();
    assert_eq!(alone.state_hash().unwrap().to_string(), runs["state_hash"][5]);
}

#[test]
fn runs_branch_from_a_checkpoint() {
    let (scratch, noisy) = (Scratch::new(), model_with(&[("noise", "1")]));
    let mut warm = run(&Outputs::new().checkpoint(scratch.path("warm")), &noisy);
    let luck = warm.metric("curve").unwrap().to_f64().unwrap() - 4.0;
    let branch = resumed(model(), &scratch.path("warm"));
    assert_refused(
        experiment(&branch, &scratch, "a=2,3").sweep(&Design::Product),
        &["at step 4", "--steps above"],
    );
    assert_refused(
        experiment(&branch, &scratch, "dim=2,3").sweep(&Design::Product),
        &["--resume sets it"],
    );
    experiment(&branch.steps(6), &scratch, "a=2,3")
        .replicates(2)
        .series_every(1)
        .sweep(&Design::Product)
        .unwrap();
    let curve = numbers(&columns(&scratch, "runs.csv")["curve"]);
    assert!(
        curve
            .iter()
            .zip([12.0, 18.0, 12.0, 18.0])
            .all(|(found, line)| (found - line - luck).abs() < 1e-12)
    );
    assert_eq!(columns(&scratch, "series.csv")["step"][..4], ["4", "5", "6", "4"]);
}

#[test]
fn a_bad_design_is_refused_before_anything_is_written() {
    let scratch = Scratch::new();
    let table = |name, text| Design::Table(scratch.write(name, text));
    let cases: &[(&str, Design, &[&str])] = &[
        ("noize=1,2", Design::Product, &["did you mean `noise`"]),
        ("a=1:2:0", Design::Product, &["--vary a=1:2:0", "step is 0"]),
        ("a=2:1:1", Design::Product, &["--vary a=", "empty"]),
        ("a=1:1", Design::Latin(3), &["empty"]),
        ("a=", Design::Product, &["no values"]),
        ("a=1,,2", Design::Product, &["cannot be ``"]),
        ("a=nan:1", Design::Latin(3), &["`nan`"]),
        ("a=0:1:log", Design::Latin(3), &["above 0"]),
        ("a=1:2", Design::Product, &["no step", "latin"]),
        ("n=1:3:0.5", Design::Product, &["`1.5`", "whole number"]),
        ("n=1:60", Design::Product, &["`60`", "to 50"]),
        ("n=49", Design::Product, &["49 will not do"]),
        ("bend=up:down", Design::Product, &["list the values"]),
        ("dim=0,1", Design::Product, &["`dim` cannot be `0`"]),
        ("a=1 a=2", Design::Product, &["twice"]),
        ("a=1,2 b=1", Design::Matched, &["`a` has 2 values", "`b` has 1"]),
        ("a=0:1:1e-4 b=0:1:1e-4", Design::Product, &["100020001 runs"]),
        ("a=0:1:1e-15 b=0:1:1e-15", Design::Product, &["more than 10^19"]),
        ("a=0:1e20:1e-20", Design::Product, &["too many values"]),
        ("a=0:1", Design::Latin(u64::MAX), &["over the limit"]),
        ("", table("1.csv", "a,noize\n1,2\n"), &["1.csv", "did you mean `noise`"]),
        ("", table("2.csv", "a,n\n1,2\n1,60\n"), &["line 3, column `n`", "to 50"]),
        ("", table("3.csv", "a,n\n"), &["no rows"]),
        ("a=1", table("4.csv", "a,n\n1,2\n"), &["also given by --vary"]),
    ];
    for (varied, design, words) in cases {
        assert_refused(experiment(&model(), &scratch, varied).sweep(design), words);
    }
    for (output, words) in
        [("curv", "`curve`"), ("curve:max", "peak"), ("curve:mean:3:9", "0 to 4")]
    {
        assert_refused(
            experiment(&model(), &scratch, "").output(output).sweep(&Design::Product),
            &[words],
        );
    }
    assert!(!scratch.path("out").exists());
}

#[test]
fn a_sum_covers_only_the_steps_that_were_made() {
    let scratch = Scratch::new();
    let sweep = experiment(&model(), &scratch, "stop_at=2,9 b=100")
        .output("curve:sum")
        .output("curve:sum:3");
    sweep.output("stopped").sweep(&Design::Product).unwrap();
    let runs = columns(&scratch, "runs.csv");
    assert_eq!(numbers(&runs["curve_sum"]), [203.0, 410.0]);
    assert_eq!(numbers(&runs["curve_sum_3"]), [0.0, 207.0]);
    assert_eq!(numbers(&runs["stopped"]), [1.0, 0.0]);
}

#[test]
fn values_that_change_nothing_get_a_warning() {
    let warnings = |varied| {
        experiment(&model(), &Scratch::new(), varied).sweep(&Design::Product).unwrap().warnings
    };
    assert!(warnings("stop_at=8,9")[0].contains("every point ends in the same state"));
    assert!(warnings("stop_at=8,9,2").is_empty());
}
