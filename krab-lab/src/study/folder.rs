//! An experiment's folder: which experiment it belongs to, and its `experiment.json`.

use std::fs;
use std::path::{Component, Path, PathBuf};

use krab_core::Error;
use krab_io::plugin::errors::{excerpt, file_error, write_error};
use krab_io::plugin::files::{Claim, is_same_file};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::identity::difference;

const VERSION: u32 = 1;
const MANIFEST: &str = "experiment.json";
pub(super) const JOURNAL: &str = "journal.bin";

/// The names that belong to any experiment in a folder, in the order of removal. The journal is removed
/// first, so that it never passes for another experiment's. The manifest lists all other files.
const FILES: [&str; 10] = [
    JOURNAL,
    MANIFEST,
    "runs.csv",
    "series.csv",
    "series.parquet",
    "summary.csv",
    "indices.csv",
    "variance.csv",
    "best.toml",
    "plot.svg",
];

/// The sizes that can grow without making it another experiment, such as `replicates`, by option
/// name.
pub(super) type Extent = Map<String, Value>;

/// The content of `experiment.json`.
#[derive(Serialize, Deserialize)]
struct Manifest {
    version: u32,
    krab: String,
    /// Everything that decides the runs, apart from the program.
    experiment: Map<String, Value>,
    /// The paths of its input files.
    paths: Vec<String>,
    program: Value,
    /// The extent that the tables cover, once the experiment has finished.
    finished: Option<Extent>,
    /// The files that it has written besides the [`FILES`]. Any other file may be the user's.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    other_files: Vec<String>,
}

/// The experiment that wants to use a folder.
pub(super) struct FolderRequest<'a> {
    pub(super) identity: Map<String, Value>,
    /// The fingerprint of the model's compiled code.
    pub(super) build: Value,
    pub(super) inputs: Vec<PathBuf>,
    pub(super) extent: &'a Extent,
    pub(super) overwrite: bool,
}

pub(super) struct ExperimentFolder {
    pub(super) path: PathBuf,
    manifest: Manifest,
    /// Whether its runs were made by another build of the program.
    pub(super) is_from_other_build: bool,
    pub(super) claim: Claim,
}

impl ExperimentFolder {
    /// Claims the folder, and checks that it is free or holds this experiment. No file changes
    /// before [`write_manifest`](Self::write_manifest), unless the request overwrites.
    pub(super) fn open(path: &Path, request: FolderRequest<'_>) -> Result<Self, Error> {
        let manifest = Manifest {
            version: VERSION,
            krab: env!("CARGO_PKG_VERSION").to_owned(),
            experiment: request.identity,
            paths: request.inputs.iter().map(|path| path.display().to_string()).collect(),
            program: request.build,
            finished: None,
            other_files: Vec::new(),
        };
        let mut folder = Self {
            claim: Claim::folder(path)?,
            path: path.to_owned(),
            manifest,
            is_from_other_build: false,
        };
        let text = fs::read(path.join(MANIFEST)).unwrap_or_default();
        let earlier: Value = serde_json::from_slice(&text).unwrap_or_default();
        // A manifest that was edited must not lead out of the folder.
        let is_inside = |name: &&str| {
            Path::new(name).components().all(|part| matches!(part, Component::Normal(_)))
        };
        let others = earlier["other_files"]
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(Value::as_str)
            .filter(is_inside);
        let (journal, rest) = FILES.split_at(1);
        let files = journal
            .iter()
            .copied()
            .chain(others)
            .chain(rest.iter().copied())
            .map(|name| path.join(name));
        let present: Vec<_> = files.filter(|file| file.symlink_metadata().is_ok()).collect();
        if let Some(input) =
            request.inputs.iter().find(|input| present.iter().any(|file| is_same_file(file, input)))
        {
            return Err(file_error(
                input,
                "the experiment reads it, and would overwrite it; give another folder",
            ));
        }
        match present.last() {
            Some(_) if request.overwrite => folder.claim.remove(present)?,
            Some(file) => folder
                .resume(earlier, file, request.extent)
                .map_err(|cause| file_error(path, cause))?,
            None => {}
        }
        Ok(folder)
    }

    fn resume(&mut self, earlier: Value, some_file: &Path, extent: &Extent) -> Result<(), String> {
        if earlier["version"].as_u64().is_some_and(|version| version > VERSION.into()) {
            return Err(
                "its experiment is of a newer format; build the model with a newer krab".to_owned()
            );
        }
        let remedy = "give another folder, or --overwrite";
        let Ok(earlier) = Manifest::deserialize(earlier) else {
            let name = some_file.file_name().unwrap_or_default().display();
            return Err(format!(
                "it holds a `{name}`, and no `{MANIFEST}` that can be read; {remedy}"
            ));
        };
        if let Some(difference) = difference(&earlier.experiment, &self.manifest.experiment) {
            return Err(format!("it holds another experiment: {difference}; {remedy}"));
        }
        for (option, done) in earlier.finished.iter().flatten() {
            if extent.get(option).and_then(Value::as_u64) < done.as_u64() {
                let (option, done) = (excerpt(option), excerpt(&done.to_string()));
                return Err(format!(
                    "its tables are of --{option} {done}; give that or more, or another folder"
                ));
            }
        }
        self.is_from_other_build = earlier.program != self.manifest.program;
        (self.manifest.finished, self.manifest.other_files) =
            (earlier.finished, earlier.other_files);
        Ok(())
    }

    /// The path of a file that the experiment is about to write. A file of the user's that has this name
    /// is renamed, with a warning.
    pub(super) fn own(&mut self, name: &str, warnings: &mut Vec<String>) -> Result<PathBuf, Error> {
        let path = self.path.join(name);
        let fault = |cause| write_error(&path, &cause);
        self.claim
            .verify()
            .and_then(|()| fs::create_dir_all(path.with_file_name("")))
            .map_err(fault)?;
        if !self.is_own(name) {
            let mut free = path.clone();
            while free.symlink_metadata().is_ok() {
                free.add_extension("old");
            }
            if free != path {
                fs::rename(&path, &free).map_err(fault)?;
                warnings.push(format!(
                    "{}: it was not from this experiment, and is now {}",
                    path.display(),
                    free.display()
                ));
            }
            self.manifest.other_files.push(name.to_owned());
            self.write_manifest(None)?;
        }
        Ok(path)
    }

    /// Removes those of `names` that this experiment has written.
    pub(super) fn remove(&self, names: &[&str]) -> Result<(), Error> {
        self.claim
            .remove(names.iter().filter(|name| self.is_own(name)).map(|name| self.path.join(name)))
    }

    fn is_own(&self, name: &str) -> bool {
        FILES.contains(&name) || self.manifest.other_files.iter().any(|file| file == name)
    }

    pub(super) fn was_finished(&self) -> bool {
        self.manifest.finished.is_some()
    }

    /// Writes `experiment.json`, with the extent that has just been `finished`, if any.
    pub(super) fn write_manifest(&mut self, finished: Option<Extent>) -> Result<(), Error> {
        self.manifest.finished = finished.or(self.manifest.finished.take());
        self.claim
            .replace(&self.path.join(MANIFEST), format!("{:#}\n", json!(self.manifest)).as_bytes())
    }
}
