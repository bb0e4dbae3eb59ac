//! An experiment's folder: whose it is, and its `experiment.json`.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use krab_core::Error;
use krab_io::plugin::errors::{refusal, shown};
use krab_io::plugin::files::{is_same_file, occupy, remove, replace};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::identity::difference;

const VERSION: u32 = 1;
const ABOUT: &str = "experiment.json";
pub(super) const JOURNAL: &str = "journal.bin";

/// All that any experiment writes. The journal goes first, so that it never passes for another's.
const FILES: [&str; 10] = [
    JOURNAL,
    ABOUT,
    "runs.csv",
    "series.csv",
    "series.parquet",
    "summary.csv",
    "indices.csv",
    "variance.csv",
    "best.toml",
    "plot.svg",
];

/// What can grow without making it another experiment, by the name of its option.
pub(super) type Extent = Map<String, Value>;

#[derive(Serialize, Deserialize)]
struct About {
    version: u32,
    krab: String,
    /// All that decides the runs, beside the program.
    experiment: Map<String, Value>,
    /// Where its files lay.
    paths: Vec<String>,
    program: Value,
    /// How far the tables go, once it has been finished.
    finished: Option<Extent>,
}

/// Who asks for the folder.
pub(super) struct Claim<'a> {
    pub(super) identity: Map<String, Value>,
    /// The fingerprint of the model's compiled code.
    pub(super) build: Value,
    pub(super) inputs: Vec<PathBuf>,
    pub(super) extent: &'a Extent,
    pub(super) overwrite: bool,
}

pub(super) struct Folder {
    pub(super) path: PathBuf,
    about: About,
    /// Whether its runs were made by another build of the program.
    pub(super) is_foreign: bool,
    _lock: Option<File>,
}

impl Folder {
    /// Nothing is written before [`describe`](Self::describe), unless the claim overwrites.
    pub(super) fn open(path: &Path, claim: Claim<'_>) -> Result<Self, Error> {
        let about = About {
            version: VERSION,
            krab: env!("CARGO_PKG_VERSION").to_owned(),
            experiment: claim.identity,
            paths: claim.inputs.iter().map(|path| path.display().to_string()).collect(),
            program: claim.build,
            finished: None,
        };
        let mut folder =
            Self { _lock: occupy(path)?, path: path.to_owned(), about, is_foreign: false };
        let files = FILES.map(|name| path.join(name));
        let present: Vec<_> =
            files.into_iter().filter(|file| file.symlink_metadata().is_ok()).collect();
        if let Some(input) =
            claim.inputs.iter().find(|input| present.iter().any(|file| is_same_file(file, input)))
        {
            return Err(refusal(
                input,
                "the experiment reads it, and would overwrite it; give another folder",
            ));
        }
        match present.last() {
            Some(_) if claim.overwrite => remove(present)?,
            Some(file) => folder.go_on(file, claim.extent).map_err(|cause| refusal(path, cause))?,
            None => {}
        }
        Ok(folder)
    }

    fn go_on(&mut self, some_file: &Path, extent: &Extent) -> Result<(), String> {
        let text = fs::read(self.path.join(ABOUT)).unwrap_or_default();
        let earlier: Value = serde_json::from_slice(&text).unwrap_or_default();
        if earlier["version"].as_u64().is_some_and(|version| version > VERSION.into()) {
            return Err(
                "its experiment is of a newer format; build the model with a newer krab".to_owned()
            );
        }
        let way_out = "give another folder, or --overwrite";
        let Ok(earlier) = About::deserialize(earlier) else {
            let name = some_file.file_name().unwrap_or_default().display();
            return Err(format!(
                "it holds a `{name}`, and no `{ABOUT}` that can be read; {way_out}"
            ));
        };
        if let Some(difference) = difference(&earlier.experiment, &self.about.experiment) {
            return Err(format!("it holds another experiment: {difference}; {way_out}"));
        }
        for (option, done) in earlier.finished.iter().flatten() {
            if extent.get(option).and_then(Value::as_u64) < done.as_u64() {
                let (option, done) = (shown(option), shown(&done.to_string()));
                return Err(format!(
                    "its tables are of --{option} {done}; give that or more, or another folder"
                ));
            }
        }
        self.is_foreign = earlier.program != self.about.program;
        self.about.finished = earlier.finished;
        Ok(())
    }

    pub(super) fn was_finished(&self) -> bool {
        self.about.finished.is_some()
    }

    /// Writes `experiment.json`, with the extent that has just been `finished`, if any.
    pub(super) fn describe(&mut self, finished: Option<Extent>) -> Result<(), Error> {
        self.about.finished = finished.or(self.about.finished.take());
        replace(&self.path.join(ABOUT), format!("{:#}\n", json!(self.about)).as_bytes())
    }
}
