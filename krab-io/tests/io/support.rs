//! What the tests of files and of experiments share. krab-lab's tests include this file.

use std::fs;
use std::path::{Path, PathBuf};

use krab::files::{Inputs, Outputs};
use krab::prelude::*;
use krab::{Error, Parameters};
use tempfile::TempDir;

/// A folder that goes when the test ends.
pub(crate) struct Scratch(TempDir);

impl Scratch {
    pub(crate) fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        fs::write(self.path(name), content).unwrap();
        self.path(name)
    }

    #[track_caller]
    pub(crate) fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }
}

#[track_caller]
pub(crate) fn run<P: Parameters>(outputs: &Outputs, model: &Model<P>) -> Simulation {
    outputs.start(model).unwrap().run().unwrap()
}

#[track_caller]
pub(crate) fn resumed<P: Parameters>(model: Model<P>, checkpoint: &Path) -> Model<P> {
    Inputs::new().resume(checkpoint).apply(model).unwrap()
}

#[track_caller]
pub(crate) fn assert_refused<T>(outcome: Result<T, Error>, words: &[&str]) {
    let error =
        outcome.err().unwrap_or_else(|| panic!("accepted, in place of {words:?}")).to_string();
    for word in words {
        assert!(error.contains(word), "`{word}` is not in: {error}");
    }
}

/// A stored file of the crate under test.
pub(crate) fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/version_1").join(name)
}

pub(crate) fn copy_fixture(folder: &str, to: &Path) {
    fs::create_dir(to).unwrap();
    for file in fs::read_dir(fixture(folder)).unwrap().map(Result::unwrap) {
        fs::copy(file.path(), to.join(file.file_name())).unwrap();
    }
}
