//! A run owns its outputs: it notices when they are taken away, and never writes to another run's.

use std::fs;
use std::ops::ControlFlow;

use krab::Error;
use krab::files::{Inputs, Outputs};
use krab::prelude::*;

use crate::{Scratch, assert_refused, assert_warns, run, tables, town};

/// Runs the town, and calls `meddle` after its second step.
fn meddled(
    outputs: &Outputs,
    mut meddle: impl FnMut() -> Result<(), Error> + Send,
) -> Result<Simulation, Error> {
    outputs.start(&town::model().steps(4))?.run_with(|sim| {
        if sim.steps_done() == 2 { meddle() } else { Ok(()) }.map(ControlFlow::Continue)
    })
}

/// Leaves the files as a kill would, with a `run.json` that has no end.
fn cut_off(outputs: &Outputs) {
    assert_refused(
        meddled(outputs, || Err(Error::new(krab::ErrorKind::Model, "killed"))),
        &["killed"],
    );
}

#[cfg(unix)]
#[test]
fn a_run_whose_folder_another_has_taken_writes_nothing_there() {
    let scratch = Scratch::new();
    let outputs = Outputs::new().folder(scratch.path("out")).checkpoint(scratch.path("out/saved"));
    let files = || {
        Vec::from_iter(
            ["run.json", "metrics.csv", "saved"]
                .map(|name| fs::read(scratch.path("out").join(name)).unwrap()),
        )
    };
    let mut theirs = Vec::new();
    let first = meddled(&outputs, || {
        fs::remove_dir_all(scratch.path("out")).unwrap();
        run(&outputs, &town::model().seed(9));
        theirs = files();
        Ok(())
    });
    assert_refused(first, &["removed or replaced during the run"]);
    assert!(files() == theirs);
}

#[cfg(unix)]
#[test]
fn a_table_that_is_removed_replaced_or_cut_is_an_error() {
    let changes: [fn(&std::path::Path) -> std::io::Result<()>; 3] = [
        |path| fs::remove_file(path),
        |path| fs::remove_file(path).and_then(|()| fs::write(path, "mine")),
        |path| fs::write(path, ""),
    ];
    for change in changes {
        let scratch = Scratch::new();
        let outcome = meddled(&Outputs::new().folder(scratch.path("out")), || {
            change(&scratch.path("out/metrics.csv")).unwrap();
            Ok(())
        });
        assert_refused(outcome, &["metrics.csv", "during the run"]);
        assert!(scratch.read("out/run.json").contains("\"last_step\": null"));
    }
}

#[test]
fn a_raster_that_is_removed_after_a_checkpoint_is_an_error() {
    let scratch = Scratch::new();
    let outputs = scratch.everything("out").checkpoint(scratch.path("saved")).checkpoint_every(1);
    let outcome = meddled(&outputs, || {
        fs::remove_dir_all(scratch.path("out/rasters")).unwrap();
        Ok(())
    });
    assert_refused(outcome, &["_000000.asc", "removed during the run"]);
}

#[test]
fn a_checkpoint_belongs_to_one_run_at_a_time() {
    let scratch = Scratch::new();
    let outputs = Outputs::new().checkpoint(scratch.path("saved")).overwrite();
    let first = outputs.start(&town::model()).unwrap();
    assert_refused(
        outputs.clone().folder(scratch.path("new/out")).start(&town::model()),
        &["saved", "another run"],
    );
    first.run().unwrap();
    run(&outputs, &town::model());
    let names = fs::read_dir(scratch.path("")).unwrap().map(|entry| entry.unwrap().file_name());
    assert_eq!(Vec::from_iter(names), ["saved"]);
}

#[test]
fn a_run_that_was_cut_off_before_any_checkpoint_starts_again() {
    let (scratch, model) = (Scratch::new(), town::model().steps(4));
    let outputs = scratch.everything("out").checkpoint(scratch.path("saved"));
    cut_off(&outputs);
    for other in [model.clone().seed(1), model.clone().steps(3)] {
        assert_refused(outputs.start(&other), &["another run"]);
    }
    assert_warns(&run(&outputs, &model), &["starts again"]);
    run(&scratch.everything("whole"), &model);
    assert_eq!(tables(&scratch.path("out")), tables(&scratch.path("whole")));
    assert_refused(outputs.start(&model), &["another run"]);
}

#[test]
fn a_run_that_was_cut_off_after_a_checkpoint_is_kept() {
    let scratch = Scratch::new();
    let outputs = scratch.everything("out").checkpoint(scratch.path("saved")).checkpoint_every(1);
    cut_off(&outputs);
    for again in [outputs, scratch.everything("out")] {
        assert_refused(again.start(&town::model().steps(4)), &["after a checkpoint", "--resume"]);
    }
}

#[test]
fn a_table_of_a_run_that_has_not_ended_gets_a_warning() {
    let scratch = Scratch::new();
    cut_off(&scratch.everything("out"));
    let model = Inputs::new().init("pigeons", scratch.path("out/pigeons.csv")).apply(town::model());
    assert_warns(&model.unwrap().build().unwrap(), &["pigeons.csv", "has not ended"]);
}
