//! Bands, kept tables and heat maps, and which metrics an experiment computes.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use krab::experiments::{Design, Experiment};
use krab::files::Outputs;
use krab::prelude::*;
use krab::{Counter, Date};

use crate::{Scratch, assert_refused, columns, experiment, model, model_with, numbers, run, town};

#[derive(Data, PartialEq, Eq, PartialOrd, Ord)]
struct Birth;

/// It counts 10 births in each step, and stops at step 3.
fn stopping() -> Model {
    let model = Model::new("stopping", |sim, _: &NoParams| {
        sim.counter::<Birth>("births")
            .phase("breed", |births: Counter<Birth>| births.add_n(Birth, 10));
        sim.metric("time", |clock: Res<Clock>| clock.step())
            .metric("rate", |births: Counter<Birth>| births.total() as f64 / 4.0);
        sim.stop_when(|clock: Res<Clock>| clock.step() == 3);
    });
    model.steps(6)
}

#[test]
fn bands_are_the_quantiles_of_the_series() {
    let (scratch, model) = (Scratch::new(), model_with(&[("noise", "1")]));
    let sweep = experiment(&model, &scratch, "a=-1,2 stop_at=3,9")
        .series_every(2)
        .varied_columns()
        .replicates(21);
    sweep.sweep(&Design::Product).unwrap();
    let (series, bands) = (columns(&scratch, "series.csv"), columns(&scratch, "bands.csv"));
    let rows =
        Vec::from_iter((0..bands["step"].len()).filter(|&row| bands["metric"][row] == "curve"));
    assert_eq!(
        Vec::from_iter(rows.iter().map(|&row| &*bands["step"][row])),
        ["0", "2", "4"].repeat(4)
    );
    for row in rows {
        let is_alike = |&other: &usize| {
            ["a", "stop_at", "step"].iter().all(|&name| {
                numbers(&series[name][other..=other]) == numbers(&bands[name][row..=row])
            })
        };
        let mut values = Vec::from_iter(
            (0..series["run"].len())
                .filter(is_alike)
                .map(|other| series["curve"][other].parse::<f64>().unwrap()),
        );
        values.sort_by(f64::total_cmp);
        let found = ["n", "q05", "q25", "median", "q75", "q95"]
            .map(|name| bands[name][row].parse::<f64>().unwrap());
        assert_eq!(found, [21.0, values[1], values[5], values[10], values[15], values[19]]);
    }
}

#[test]
fn a_stopped_run_keeps_its_values_and_its_counters_are_zero() {
    let scratch = Scratch::new();
    let outputs = [
        "births:mean:1",
        "births:min:1",
        "births:sum",
        "births:present:5",
        "time:mean:4",
        "births:sum:2026-03-03",
    ];
    let sweep = Experiment::new(&stopping().start_date(Date::new(2026, 3, 1)), scratch.path("out"))
        .series_every(1);
    outputs.into_iter().fold(sweep, Experiment::output).sweep(&Design::Product).unwrap();
    let (series, bands, runs) =
        ["series.csv", "bands.csv", "runs.csv"].map(|name| columns(&scratch, name)).into();
    assert_eq!(numbers(&series["births"]), [0.0, 10.0, 10.0, 10.0, 0.0, 0.0, 0.0]);
    assert_eq!(numbers(&bands["median"])[9..15], [10.0, 3.0, 2.5, 0.0, 3.0, 0.0]);
    assert_eq!([&series["date"][6], &bands["date"][20]], ["2026-03-07"; 2]);
    assert_eq!(
        outputs.map(|name| numbers(&runs[&name.replace(':', "_")])[0]),
        [5.0, 0.0, 30.0, 0.0, 3.0, 20.0]
    );
    assert_eq!(runs["births"], ["10"]);
}

#[test]
fn kept_tables_hold_the_rows_of_each_run_alone() {
    let (scratch, model) = (Scratch::new(), town::model().threads(2));
    let sweep = Experiment::new(&model, scratch.path("out"))
        .vary("agents", "20,30")
        .keep_tables()
        .keep_agents();
    sweep.clone().sweep(&Design::Product).unwrap();
    // A power cut may lose the tables of a run whose outcome is there.
    let journal = std::fs::read(scratch.path("out/tables.bin")).unwrap();
    scratch.write("out/tables.bin", &journal[..journal.len() - 1]);
    assert_eq!(sweep.clone().replicates(2).sweep(&Design::Product).unwrap().made, 3);
    let runs = columns(&scratch, "runs.csv");
    for (number, (seed, agents)) in runs["seed"].iter().zip(&runs["agents"]).enumerate() {
        let alone = model.clone().seed(seed.parse().unwrap()).agents(agents.parse().unwrap());
        run(
            &Outputs::new().folder(scratch.path("alone")).agents_every(u64::MAX).overwrite(),
            &alone,
        );
        for (name, first_step) in [("births", 0), ("citizens", 1)] {
            let (kept, own) = (
                scratch.read(&format!("out/tables/{name}.csv")),
                scratch.read(&format!("alone/{name}.csv")),
            );
            let expected = Vec::from_iter(
                own.lines().skip(1).filter(|row| first_step == 0 || !row.starts_with("0,")),
            );
            assert_eq!(
                Vec::from_iter(
                    kept.lines().filter_map(|row| row.strip_prefix(&format!("{number},")))
                ),
                expected
            );
            assert!(
                !expected.is_empty()
                    && kept.lines().next().unwrap().strip_prefix("run,") == own.lines().next()
            );
        }
    }
    let plain = Experiment::new(&model, scratch.path("out")).vary("agents", "20,30").replicates(2);
    assert_refused(plain.sweep(&Design::Product), &["`keep`"]);
    plain.overwrite().sweep(&Design::Product).unwrap();
    assert!(
        !scratch.path("out/tables.bin").exists() && !scratch.path("out/tables/births.csv").exists()
    );
}

#[test]
fn a_file_of_the_users_is_never_lost() {
    let scratch = Scratch::new();
    let sweep = experiment(&model(), &scratch, "a=1,2");
    sweep.sweep(&Design::Product).unwrap();
    scratch.write("out/bands.csv", "mine");
    let with_series = sweep.series_every(1).overwrite();
    assert!(with_series.sweep(&Design::Product).unwrap().warnings[0].contains("bands.csv.old"));
    assert!(with_series.sweep(&Design::Product).unwrap().warnings.is_empty());
    assert_eq!(scratch.read("out/bands.csv.old"), "mine");
}

#[test]
fn replicates_draw_from_a_posterior_by_weight_and_alike_at_each_point() {
    let scratch = Scratch::new();
    let posterior = scratch.write("posterior.csv", "b,weight\n10,3\n20,0\n30,1\n");
    experiment(&model(), &scratch, "a=0,1")
        .posterior(&posterior)
        .replicates(40)
        .sweep(&Design::Product)
        .unwrap();
    let drawn = numbers(&columns(&scratch, "runs.csv")["b"]);
    assert!(drawn.chunks(2).all(|pair| pair[0] == pair[1]) && !drawn.contains(&20.0));
    let summary = columns(&scratch, "summary.csv");
    assert!(!summary.contains_key("b") && (numbers(&summary["mean"])[0] - 15.0).abs() <= 0.5);
    for (text, words) in [
        ("b\n1\n", "no column `weight`"),
        ("b,weight\n1,-1\n", "from 0 up"),
        ("b,weight\n1,0\n", "weights are 0"),
        ("a,weight\n1,1\n", "keep one"),
    ] {
        let wrong =
            experiment(&model(), &scratch, "a=0,1").posterior(scratch.write("wrong.csv", text));
        assert_refused(wrong.sweep(&Design::Product), &[words]);
    }
}

#[test]
fn a_metric_is_computed_only_where_a_table_or_an_output_needs_it() {
    let calls_for = |configure: &dyn Fn(Experiment, &Scratch)| {
        let (scratch, calls) = (Scratch::new(), Arc::new(AtomicUsize::new(0)));
        let counted = calls.clone();
        let model = Model::new("costly", move |sim, _: &NoParams| {
            let calls = counted.clone();
            sim.metric("cheap", |clock: Res<Clock>| clock.step())
                .metric("costly", move || calls.fetch_add(1, Relaxed));
        });
        configure(
            Experiment::new(&model.steps(10).threads(1), scratch.path("out")).vary("dim", "1:4"),
            &scratch,
        );
        calls.load(Relaxed)
    };
    let sweep = |configure: fn(Experiment) -> Experiment| {
        calls_for(&|experiment, _| _ = configure(experiment).sweep(&Design::Product).unwrap())
    };
    assert_eq!(sweep(|all| all.output("cheap:mean")), 4);
    assert_eq!(sweep(|all| all.output("cheap:mean").series_every(1).only_outputs()), 0);
    assert_eq!(
        sweep(|all| all.custom_output("third", |run| Ok(run.series("cheap")?[3].unwrap()))),
        4
    );
    assert_eq!(
        sweep(|all| all
            .custom_output("third", |run| Ok(run.series("costly")?[3].unwrap()))
            .only_outputs()),
        4 * 11
    );
    assert_eq!(
        calls_for(&|experiment, scratch| _ =
            experiment.infer(scratch.write("data.csv", "cheap\n10\n"), 20).unwrap()),
        0
    );
}

/// The colour of each cell of the first panel of a heat map, from the bottom left, row by row.
fn cells(svg: &str) -> Vec<&str> {
    let rectangles = svg
        .lines()
        .filter(|line| line.starts_with("<rect x="))
        .take_while(|line| !line.contains("width=\"10.00\""));
    rectangles.map(|line| &line[line.len() - 10..line.len() - 3]).collect()
}

#[test]
fn two_parameters_give_a_heat_map() {
    let scratch = Scratch::new();
    experiment(&model().steps(1), &scratch, "a=10,0 c=5 b=0,10")
        .output("curve")
        .sweep(&Design::Product)
        .unwrap();
    // The two ends and the middle of viridis.
    assert_eq!(
        cells(&scratch.read("out/heat_map.svg")),
        ["#440154", "#20908c", "#20908c", "#fde725"]
    );
    let drawn = experiment(&model(), &scratch, "a=0:1 b=1:100:log").output("curve").overwrite();
    drawn.sweep(&Design::Latin(100)).unwrap();
    assert!((23..=25).contains(&cells(&scratch.read("out/heat_map.svg")).len()));
    experiment(&model(), &scratch, "a=0,1 b=0,1 c=0,1")
        .overwrite()
        .sweep(&Design::Product)
        .unwrap();
    assert!(!scratch.path("out/heat_map.svg").exists());
}

#[test]
fn no_axis_goes_below_zero_for_a_count() {
    let scratch = Scratch::new();
    let model = Model::new("rare", |sim, _: &NoParams| {
        sim.counter::<Birth>("births");
        sim.phase("breed", |births: Counter<Birth>, mut rng: ModelRng| {
            births.add_n(Birth, 100 * u64::from(rng.random_bool(0.4)))
        });
    });
    Experiment::new(&model.steps(1), scratch.path("out"))
        .vary("dim", "1,2")
        .replicates(4)
        .series_every(1)
        .sweep(&Design::Product)
        .unwrap();
    assert!(numbers(&columns(&scratch, "summary.csv")["low"])[0] < 0.0);
    for (name, labels) in
        [("plot.svg", [">dim<", "95% interval"]), ("bands.svg", [">step<", ">5 to 95%<"])]
    {
        let svg = scratch.read(&format!("out/{name}"));
        assert!(
            !svg.contains(">-")
                && svg.contains("rotate(-90)")
                && labels.iter().all(|label| svg.contains(label)),
            "{svg}"
        );
    }
}
