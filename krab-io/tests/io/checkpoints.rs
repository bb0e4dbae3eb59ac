//! Stopping and going on.

use std::fs;
use std::ops::ControlFlow;

use krab::files::{Inputs, Outputs};
use krab::prelude::*;

use crate::{Scratch, assert_refused, assert_warns, resumed, run, tables, town};

#[test]
fn a_stop_at_any_step_changes_neither_the_state_nor_the_tables() {
    let scratch = Scratch::new();
    let sparse =
        |name| Outputs::new().folder(scratch.path(name)).every(2).agents_every(5).fields_every(3);
    let mut unbroken = run(&sparse("whole"), &town::model());
    assert_eq!(
        unbroken.state_hash(),
        town::model().build().and_then(|mut sim| sim.run(12).and(sim.state_hash()))
    );
    let saved = scratch.path("town.krab");
    for stop in 0..=12 {
        run(&sparse("parts").overwrite().checkpoint(&saved), &town::model().steps(stop).threads(1));
        let rest = resumed(town::model().seed(99).agents(1), &saved).steps(12).threads(3);
        // The intervals come from the checkpoint.
        let mut sim = run(&Outputs::new().folder(scratch.path("parts")), &rest);
        assert_eq!(
            (sim.state_hash(), sim.agent_steps()),
            (unbroken.state_hash(), unbroken.agent_steps())
        );
        assert_eq!(
            tables(&scratch.path("parts")),
            tables(&scratch.path("whole")),
            "stopped at {stop}"
        );
    }
}

#[test]
fn many_blocks_come_back_whole() {
    let (scratch, model) = (Scratch::new(), town::model().agents(40_000).dim(200).dim_y(190));
    let mut first = run(&Outputs::new().checkpoint(scratch.path("saved")), &model.clone().steps(3));
    let mut second = resumed(model, &scratch.path("saved")).threads(2).build().unwrap();
    for _ in 0..2 {
        assert_eq!((first.state_hash(), first.metrics()), (second.state_hash(), second.metrics()));
        first.step().and(second.step()).unwrap();
    }
}

#[test]
fn rows_after_the_checkpoint_are_written_once() {
    let (scratch, model) = (Scratch::new(), town::model());
    run(&scratch.everything("whole"), &model);
    let (saved, older) = (scratch.path("saved"), scratch.path("older"));
    let recording =
        scratch.everything("parts").checkpoint(&saved).checkpoint_every(4).start(&model).unwrap();
    let broken_off = recording.run_with(|sim| {
        Ok(match sim.steps_done() {
            7 => ControlFlow::Continue(_ = fs::copy(&saved, &older).unwrap()),
            10 => ControlFlow::Break(()),
            _ => ControlFlow::Continue(()),
        })
    });
    assert_eq!(broken_off.unwrap().steps_done(), 10);
    assert_eq!(resumed(town::model(), &saved).build().unwrap().steps_done(), 10);
    scratch.write("parts/citizens.csv", scratch.read("parts/citizens.csv") + "11,3,half a ro");

    let rest = resumed(model, &older);
    assert_eq!(rest.build().unwrap().steps_done(), 4);
    run(&scratch.everything("parts"), &rest);
    assert_eq!(tables(&scratch.path("parts")), tables(&scratch.path("whole")));
}

#[test]
fn a_branch_needs_new_paths_and_says_where_it_came_from() {
    let scratch = Scratch::new();
    let saved = scratch.path("saved");
    run(&scratch.everything("trunk").checkpoint(&saved), &town::model().steps(5));
    let (trunk, before) = (resumed(town::model(), &saved).steps(9), tables(&scratch.path("trunk")));
    let barren = trunk.clone().params(town::Params { fertility: 0.0 });
    for branch in [&barren, &trunk.clone().seed(6)] {
        assert_refused(
            scratch.everything("trunk").overwrite().start(branch),
            &["branches", "another folder"],
        );
        assert_refused(
            Outputs::new().checkpoint(&saved).start(branch),
            &["branch", "another file"],
        );
    }
    assert_eq!(tables(&scratch.path("trunk")), before);

    run(&scratch.everything("branch"), &barren);
    assert_eq!(scratch.read("branch/births.csv"), "step,parent\n");
    assert_eq!(
        scratch.read("branch/metrics.csv").lines().nth(1),
        before["metrics.csv"].lines().last()
    );
    let about: serde_json::Value = serde_json::from_str(&scratch.read("branch/run.json")).unwrap();
    assert_eq!(
        about["earlier"],
        serde_json::json!([{"until_step": 5, "seed": 5, "params": {"fertility": 0.1}}])
    );
}

#[test]
fn what_would_be_another_run_is_refused() {
    let scratch = Scratch::new();
    let (saved, birds) = (scratch.path("saved"), scratch.write("birds.csv", "x,y\n1,2\n"));
    let inputs = Inputs::new().init("pigeons", &birds);
    run(
        &scratch.everything("out").checkpoint(&saved),
        &inputs.apply(town::model().steps(5)).unwrap(),
    );
    let model = inputs.clone().resume(&saved).apply(town::model()).unwrap();

    assert_refused(model.clone().dim(10).build(), &["saved", "40 agents on 9 by 6"]);
    assert_refused(Outputs::new().start(&model.clone().steps(4)), &["step 5", "STEPS is 4"]);
    assert_refused(scratch.everything("out").every(2).start(&model), &["other intervals"]);
    scratch.write("out/metrics.csv", scratch.read("out/metrics.csv").replace(',', ";"));
    assert_refused(scratch.everything("out").start(&model), &["metrics.csv", "has changed"]);
    scratch.write("birds.csv", "x,y\n1,3\n");
    assert_refused(
        inputs.resume(&saved).apply(town::model()),
        &["birds.csv", "did not start from it"],
    );
    let other = Model::new("village", |_, _: &NoParams| {});
    assert_refused(Inputs::new().resume(&saved).apply(other), &["`town`", "`village`"]);
}

#[test]
fn no_other_run_is_lost_unnoticed() {
    let (scratch, model) = (Scratch::new(), town::model().steps(4));
    let (saved, older) = (scratch.path("saved"), scratch.path("older"));
    run(&scratch.everything("out").checkpoint(&older), &model);
    run(&scratch.everything("out").checkpoint(&saved), &resumed(model.clone(), &older).steps(9));
    assert_refused(
        Outputs::new().checkpoint(&saved).start(&model.clone().seed(1)),
        &["another run, at step 9"],
    );
    let among_tables = scratch.everything("new").checkpoint(scratch.path("new/metrics.csv"));
    assert_refused(among_tables.start(&model), &["one of the run's tables"]);

    assert_warns(
        &run(&scratch.everything("out"), &resumed(model.clone(), &older)),
        &["went to step 9"],
    );
    let unrecorded = run(&Outputs::new().checkpoint(&saved), &resumed(model.clone(), &older));
    assert_warns(&unrecorded, &["only with --out"]);
    run(&Outputs::new().checkpoint(&saved).overwrite(), &model.clone().seed(1));
    assert_eq!(resumed(model, &saved).settings().seed, 1);
}

#[test]
fn what_cannot_be_saved_is_refused_before_the_run() {
    #[derive(Resource)]
    struct Answers(Vec<Option<Option<bool>>>);

    let scratch = Scratch::new();
    let poll =
        Model::new("poll", |sim, _: &NoParams| _ = sim.resource("answers", Answers(Vec::new())));
    let to = |name| Outputs::new().checkpoint(scratch.path(name));
    assert_refused(to("saved").start(&poll), &["`Answers`", "use an enum"]);
    assert_refused(to("nowhere/saved").start(&town::model()), &["cannot write", "nowhere"]);
    scratch.write("thesis.tex", "Chapter 1");
    assert_refused(to("thesis.tex").start(&town::model()), &["thesis.tex", "no checkpoint"]);
    assert_eq!(scratch.read("thesis.tex"), "Chapter 1");
    assert_eq!(fs::read_dir(scratch.path("")).unwrap().count(), 1);
}
