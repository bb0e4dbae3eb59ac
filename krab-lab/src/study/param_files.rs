//! The files that parameters name. Each run reads them anew, so they must not change meanwhile.

use std::collections::BTreeSet;
use std::path::Path;
use std::time::SystemTime;

use krab_core::Error;
use krab_core::plugin::front_end::AnyModel;
use krab_io::plugin::errors::file_error;
use krab_io::plugin::provenance::{InputFile, param_file};

use super::run::RunSpec;
use crate::factor::{Factor, with_values};

pub(super) struct ParamFile {
    pub(super) file: InputFile,
    /// The index of its factor and the value that names it, if it is varied.
    pub(super) varied: Option<(usize, String)>,
    stamp: Option<(u64, SystemTime)>,
}

pub(super) struct ParamFiles(pub(super) Vec<ParamFile>);

/// What changes when a file does, and is quick to read.
fn stamp(path: &str) -> Option<(u64, SystemTime)> {
    let metadata = Path::new(path).metadata().ok()?;
    Some((metadata.len(), metadata.modified().ok()?))
}

impl ParamFiles {
    /// `listed` has the values that were given one by one, each with the index of its factor.
    pub(super) fn new<'a>(
        model: &AnyModel,
        factors: &[Factor],
        listed: impl Iterator<Item = (usize, &'a String)>,
    ) -> Result<Self, Error> {
        let mut all = Vec::new();
        let mut add = |name, path: String, varied| {
            let stamp = stamp(&path);
            param_file(name, &path).map(|file| all.push(ParamFile { file, varied, stamp }))
        };
        for (name, path) in model.settings.params.files() {
            if factors.iter().all(|factor| factor.name != name) {
                add(name, path, None)?;
            }
        }
        let mut seen = BTreeSet::new();
        for (index, value) in listed.filter(|&one| factors[one.0].names_files() && seen.insert(one))
        {
            let varied = with_values(model, &factors[index..=index], std::slice::from_ref(value))?;
            for (name, path) in varied
                .settings
                .params
                .files()
                .into_iter()
                .filter(|file| file.0 == factors[index].name)
            {
                add(name, path, Some((index, value.clone())))?;
            }
        }
        Ok(Self(all))
    }

    /// An error if a file that this run has read is no longer what it was at the start.
    pub(super) fn require_unchanged(&self, spec: &RunSpec) -> Result<(), Error> {
        let is_read = |one: &&ParamFile| {
            one.varied.iter().all(|(index, value)| spec.values[*index] == *value)
        };
        for ParamFile { file, .. } in
            self.0.iter().filter(is_read).filter(|one| stamp(&one.file.path) != one.stamp)
        {
            if param_file(&file.name, &file.path)?.fingerprint() != file.fingerprint() {
                let cause =
                    "it has changed during the experiment; restore it, and give the same command";
                return Err(file_error(file.path.as_ref(), cause));
            }
        }
        Ok(())
    }
}
