//! Files of format version 1, which every later release must open. Never write them again.

use krab::files::Outputs;
use krab::prelude::*;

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
