//! Files in and out, through the library.

mod agent_tables;
mod checkpoints;
mod columns;
mod damage;
mod edge_lists;
mod evolution;
mod folders;
mod forms;
mod graph_files;
mod groups;
mod limits;
mod logs;
mod memory;
mod ownership;
mod param_files;
mod parquet;
mod rasters;
mod reports;
mod support;
mod town;
mod version_1;

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use krab::files::Outputs;
use krab::prelude::*;

use self::support::{Scratch, assert_refused, resumed, run};

/// The tables and rasters in a run's folder, by name.
fn tables(folder: &Path) -> BTreeMap<String, String> {
    let entries =
        [folder.to_owned(), folder.join("rasters")].into_iter().flat_map(fs::read_dir).flatten();
    let files = entries.map(|entry| entry.unwrap().path()).filter(|path| path.is_file());
    let named = files.map(|path| (path.file_name().unwrap().display().to_string(), path));
    named
        .filter(|(name, _)| name != "run.json")
        .map(|(name, path)| (name, fs::read_to_string(path).unwrap()))
        .collect()
}

#[track_caller]
fn assert_warns(sim: &Simulation, words: &[&str]) {
    let [warning] = sim.warnings() else { panic!("not one warning: {:?}", sim.warnings()) };
    for word in words {
        assert!(warning.contains(word), "`{word}` is not in: {warning}");
    }
}

impl Scratch {
    /// Writes every table at every step to the folder `name`.
    fn everything(&self, name: &str) -> Outputs {
        Outputs::new().folder(self.path(name)).agents_every(1).fields_every(1)
    }
}
