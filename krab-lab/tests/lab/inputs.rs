//! Experiments that vary texts, dates and files.

use std::ops::ControlFlow;
use std::path::PathBuf;

use krab::Date;
use krab::experiments::{Design, Experiment, Goal, Likelihood, Search};
use krab::files::read_params;
use krab::prelude::*;

use crate::{Scratch, assert_refused, columns, numbers};

#[derive(Parameters, Clone)]
struct Params {
    #[param(default = None)]
    matrix: Option<PathBuf>,
    #[param(default = "plain")]
    label: String,
    #[param(default = None)]
    closure: Option<Date>,
}

fn model(params: Params) -> Model<Params> {
    let model = Model::new("inputs", |sim, params: &Params| {
        let sum: f64 =
            params.matrix.as_ref().map_or(0.0, |file| sim.read_matrix(file).concat().iter().sum());
        sim.metric("sum", move || sum).metric("letters", |params: Res<Params>| params.label.len());
        sim.metric("closed", |params: Res<Params>, clock: Res<Clock>| {
            params.closure.map(|date| clock.date().days_since(date))
        });
    });
    model.params(params).start_date(Date::new(2026, 3, 1)).steps(30).threads(1)
}

fn experiment(scratch: &Scratch) -> Experiment {
    Experiment::new(&model(Params::default()), scratch.path("out"))
}

#[test]
fn texts_and_dates_are_varied() {
    let scratch = Scratch::new();
    experiment(&scratch)
        .vary("label", r#"=1+2, "a, <b>:c""#)
        .vary("closure", "2026-02-22:2026-03-09:7")
        .sweep(&Design::Product)
        .unwrap();
    let runs = columns(&scratch, "runs.csv");
    assert_eq!([&runs["label"][0], &runs["label"][3]], ["'=1+2", "a, <b>:c"]);
    assert_eq!(runs["closure"][..3], ["2026-02-22", "2026-03-01", "2026-03-08"]);
    assert_eq!((numbers(&runs["closed"])[2], numbers(&runs["letters"])[3]), (23.0, 8.0));
    assert!(scratch.read("out/plot.svg").contains("a, &lt;b&gt;:c"));
    assert_refused(
        experiment(&scratch).vary("closure", "01/02/2026:2026-03-09").sweep(&Design::Product),
        &["ambiguous"],
    );
}

#[test]
fn a_date_is_fitted() {
    let scratch = Scratch::new();
    let (data, fit) = (
        scratch.write("data.csv", "closed\n10\n"),
        experiment(&scratch).vary("closure", "2026-02-01:2026-04-30"),
    );
    fit.calibrate(Search::Cmaes, &Goal::Target(data.clone()), 100).unwrap();
    let mut best = Params::default();
    read_params(scratch.path("out/best.toml"), &mut best).unwrap();
    assert_eq!((best.closure, best.matrix), (Some(Date::new(2026, 3, 21)), None));
    fit.overwrite()
        .prior("closure", "normal:2026-03-15:20")
        .likelihood(Likelihood::Normal(Some(0.5)))
        .infer(data, 500)
        .unwrap();
    assert!(scratch.read("out/summary.csv").contains("closure,2026-03-21,2026-03-20,2026-03-22,"));
}

#[test]
fn a_file_counts_by_its_content() {
    let scratch = Scratch::new();
    let files = [scratch.write("a.csv", "1,2\n3,4\n"), scratch.write("b.csv", "5,5\n5,5\n")];
    let varied = experiment(&scratch)
        .vary("matrix", &format!("none,{},{}", files[0].display(), files[1].display()));
    varied.sweep(&Design::Product).unwrap();
    assert_eq!(numbers(&columns(&scratch, "runs.csv")["sum"]), [0.0, 10.0, 20.0]);
    scratch.write("b.csv", "5,5\n5,6\n");
    assert_refused(varied.sweep(&Design::Product), &["--vary matrix=", "has changed"]);
    assert_refused(
        experiment(&scratch).vary("matrix", "lost.csv").sweep(&Design::Product),
        &["`matrix`", "lost.csv"],
    );

    let fixed = |file: PathBuf| {
        Experiment::new(
            &model(Params { matrix: Some(file), ..Params::default() }),
            scratch.path("fixed"),
        )
    };
    fixed(files[0].clone()).sweep(&Design::Product).unwrap();
    assert_eq!(
        fixed(scratch.write("moved.csv", scratch.read("a.csv")))
            .sweep(&Design::Product)
            .unwrap()
            .made,
        0
    );
    assert_refused(
        fixed(files[1].clone()).sweep(&Design::Product),
        &["--set matrix", "has changed"],
    );

    let [file, _] = files;
    let edited = fixed(file.clone()).replicates(9).watch(move |_| {
        std::fs::write(&file, "0\n").unwrap();
        ControlFlow::Continue(())
    });
    assert_refused(edited.sweep(&Design::Product), &["changed during the experiment"]);
    assert_eq!(
        fixed(scratch.path("moved.csv")).replicates(9).sweep(&Design::Product).unwrap().made,
        8
    );
}
