//! Files of format version 1, which every later release must open. Never write them again.

use krab::files::Outputs;
use krab::prelude::*;

use crate::damage::{body_of, with_body};
use crate::support::{copy_fixture, fixture};
use crate::town::{self, Citizen, Purse};
use crate::{Scratch, resumed, run, tables};

#[test]
fn the_checkpoint_opens_whole() {
    let mut sim = resumed(town::model(), &fixture("town.krab")).build().unwrap();
    assert_eq!((sim.steps_done(), sim.warnings()), (6, &[][..]));
    assert_eq!(sim.state_hash().unwrap().to_string(), "5a516f0ed77ad148");

    let mut table = csv::Reader::from_path(fixture("out/citizens.csv")).unwrap();
    let rows = table.records().map(Result::unwrap).filter(|row| &row[0] == "6");
    let written: Vec<(u64, u64)> =
        rows.map(|row| (row[1].parse().unwrap(), row[4].parse().unwrap())).collect();
    let coins = |all: Agents<Citizen, &Purse>| {
        Vec::from_iter(all.iter().map(|(id, purse)| (id.get(), purse.coins)))
    };
    assert_eq!(sim.inspect(coins).unwrap(), written);
}

#[test]
fn its_folder_is_continued() {
    let scratch = Scratch::new();
    copy_fixture("out", &scratch.path("out"));
    run(
        &Outputs::new().folder(scratch.path("out")),
        &resumed(town::model(), &fixture("town.krab")).steps(12),
    );
    run(&Outputs::new().folder(scratch.path("whole")).agents_every(6).every(4), &town::model());
    assert_eq!(tables(&scratch.path("out")), tables(&scratch.path("whole")));
}

#[test]
fn a_repeat_whose_time_was_summed_in_floats_goes_on() {
    #[derive(Data, Clone)]
    struct Tick;

    #[derive(Resource)]
    struct Times(Vec<f64>);

    let model = Model::new("ticks", |sim, _: &NoParams| {
        let note = |_: Event<Tick>, clock: Res<Clock>, mut times: ResMut<Times>| {
            times.0.push(clock.time())
        };
        sim.resource("times", Times(Vec::new())).event("tick", note);
        sim.setup("start", |mut agenda: Agenda| {
            _ = agenda.schedule(When::at(0.1).every(0.7), Tick)
        });
    });
    let (scratch, in_floats) = (Scratch::new(), 0.1 + 3.0 * 0.7f64);
    run(&Outputs::new().checkpoint(scratch.path("saved")), &model.clone().steps(2));
    let saved = std::fs::read(scratch.path("saved")).unwrap();
    let mut body = body_of(&saved);
    let time = body.windows(8).position(|bytes| bytes == 2.2f64.to_be_bytes()).unwrap();
    body[time..][..8].copy_from_slice(&in_floats.to_be_bytes());
    let mut sim = resumed(model, &scratch.write("old", with_body(&saved, &body))).build().unwrap();
    sim.step().unwrap();
    assert!(in_floats < 2.2);
    assert_eq!(
        sim.inspect(|times: Res<Times>| times.0.clone()).unwrap(),
        [0.1, 0.8, 1.5, in_floats, 2.9]
    );
}
