//! What a run's folder holds, and what protects it.

use krab::files::{Inputs, Outputs};
use krab::prelude::*;

use crate::{Scratch, assert_refused, run, tables, town};

fn counter(fails_at: u64) -> Model {
    Model::new("counter", move |sim, _| {
        sim.phase("count", move |clock: Res<Clock>| assert_ne!(clock.step(), fails_at));
        sim.metric("minus", |clock: Res<Clock>| -(clock.step() as i32));
        sim.metric("inverse", |clock: Res<Clock>| 5.0 / clock.step() as f64);
    })
}

#[test]
fn metrics_have_the_first_step_and_the_last() {
    let scratch = Scratch::new();
    run(&Outputs::new().folder(scratch.path("a/b")).every(4), &counter(0).steps(5));
    assert_eq!(scratch.read("a/b/metrics.csv"), "step,minus,inverse\n0,0,\n4,-4,1.25\n5,-5,1.0\n");
}

#[test]
fn a_run_that_fails_keeps_its_rows() {
    let scratch = Scratch::new();
    assert_refused(scratch.everything("out").start(&counter(2)).unwrap().run(), &["at step 2"]);
    assert_eq!(scratch.read("out/metrics.csv"), "step,minus,inverse\n0,0,\n1,-1,5.0\n");
}

#[test]
fn overwriting_removes_the_earlier_run_and_nothing_else() {
    let scratch = Scratch::new();
    let outputs = scratch.everything("out");
    run(&outputs, &town::model());
    scratch.write("out/notes.csv", "mine");
    let before = tables(&scratch.path("out"));
    assert_refused(outputs.start(&town::model()), &["another run", "--overwrite"]);
    let from_itself = Inputs::new()
        .init("pigeons", scratch.path("out/pigeons.csv"))
        .apply(town::model())
        .unwrap();
    assert_refused(
        outputs.clone().overwrite().start(&from_itself),
        &["pigeons.csv", "would overwrite"],
    );
    assert_refused(outputs.clone().overwrite().start(&town::model().dim(0)), &["DIM_X"]);
    assert_eq!(tables(&scratch.path("out")), before);

    let running = outputs.clone().overwrite().start(&counter(0)).unwrap();
    assert_refused(outputs.overwrite().start(&counter(0)), &["another run is writing"]);
    running.run().unwrap();
    assert_eq!(Vec::from_iter(tables(&scratch.path("out")).keys()), ["metrics.csv", "notes.csv"]);
}

#[test]
fn what_cannot_be_written_is_refused_before_the_run() {
    #[derive(Kind)]
    struct Gauge;

    let scratch = Scratch::new();
    scratch.write("file", "");
    assert_refused(
        scratch.everything("file/out").start(&counter(0)),
        &["cannot write", "file/out"],
    );
    let clash = Model::new("clash", |sim, _: &NoParams| _ = sim.agents::<Gauge>("Metrics"));
    assert_refused(scratch.everything("out").start(&clash), &["two tables", "`Metrics`"]);
    assert_refused(scratch.everything("out").every(0).start(&counter(0)), &["--every cannot be 0"]);
}
