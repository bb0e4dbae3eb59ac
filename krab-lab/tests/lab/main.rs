//! Files in and out, through the library.

mod agent_tables;
mod checkpoints;
mod columns;
mod damage;
mod edge_lists;
mod evolution;
mod experiments;
mod folders;
mod forms;
mod logs;
mod parquet;
mod rasters;
mod town;
mod version_1;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use krab::files::{Inputs, Outputs};
use krab::prelude::*;
use krab::{Error, Parameters};
use tempfile::TempDir;

/// A folder that goes when the test ends.
struct Scratch(TempDir);

impl Scratch {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        fs::write(self.path(name), content).unwrap();
        self.path(name)
    }

    #[track_caller]
    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// Writes every table at every step to the folder `name`.
    fn everything(&self, name: &str) -> Outputs {
        Outputs::new().folder(self.path(name)).agents_every(1).fields_every(1)
    }
}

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
fn run<P: Parameters>(outputs: &Outputs, model: &Model<P>) -> Simulation {
    outputs.start(model).unwrap().run().unwrap()
}

#[track_caller]
fn resumed<P: Parameters>(model: Model<P>, checkpoint: &Path) -> Model<P> {
    Inputs::new().resume(checkpoint).apply(model).unwrap()
}

#[track_caller]
fn assert_refused<T>(outcome: Result<T, Error>, words: &[&str]) {
    let error =
        outcome.err().unwrap_or_else(|| panic!("accepted, in place of {words:?}")).to_string();
    for word in words {
        assert!(error.contains(word), "`{word}` is not in: {error}");
    }
}

#[track_caller]
fn assert_warns(sim: &Simulation, words: &[&str]) {
    let [warning] = sim.warnings() else { panic!("not one warning: {:?}", sim.warnings()) };
    for word in words {
        assert!(warning.contains(word), "`{word}` is not in: {warning}");
    }
}
