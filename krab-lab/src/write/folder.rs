//! A run's folder: whose it is, what may be removed from it, and its `run.json`.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::num::NonZeroU64;
use std::path::{Path, PathBuf};

use krab_core::plugin::state::Hasher;
use krab_core::{Error, StateHash};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::file::{Mark, occupy, replace};
use super::plan::Planned;
use super::raster;
use crate::outputs::Format;
use crate::read::refusal;
use crate::recipe::Recipe;

const RUN_FILE: &str = "run.json";
const RUN_FILE_VERSION: u32 = 1;

/// What is recorded. `None` is what nobody has asked for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Options {
    pub(crate) every: Option<NonZeroU64>,
    pub(crate) agents_every: Option<NonZeroU64>,
    pub(crate) fields_every: Option<NonZeroU64>,
    pub(crate) format: Option<Format>,
}

/// What a checkpoint knows of its run's tables.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Ledger {
    /// Also in `run.json`.
    pub(super) run_id: String,
    pub(super) first_step: u64,
    pub(super) options: Options,
    /// By file name.
    pub(super) tables: BTreeMap<String, RecordedTable>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct RecordedTable {
    pub(super) columns: Vec<String>,
    pub(super) mark: Mark,
}

impl Ledger {
    /// That of tables which are not begun yet.
    pub(super) fn new(recipe: &Recipe, first_step: u64, options: Options) -> Self {
        let (every, format) =
            (options.every.or(Some(NonZeroU64::MIN)), options.format.or(Some(Format::Csv)));
        let options = Options { every, format, ..options };
        let run_id = format!("{:016x}", Hasher::of(first_step, &(recipe, options)));
        Self { run_id, first_step, options, tables: BTreeMap::new() }
    }

    /// Whether `asked` differs only by what it leaves out.
    pub(super) fn agrees_with(&self, asked: Options) -> bool {
        let saved = self.options;
        saved
            == Options {
                every: asked.every.or(saved.every),
                agents_every: asked.agents_every.or(saved.agents_every),
                fields_every: asked.fields_every.or(saved.fields_every),
                format: asked.format.or(saved.format),
            }
    }
}

/// What we need of an earlier `run.json`.
#[derive(Deserialize)]
struct Earlier {
    run_id: String,
    last_step: Option<u64>,
    tables: Vec<String>,
    rasters: Vec<String>,
}

/// A folder that no other run is writing to.
pub(super) struct Folder {
    pub(super) path: PathBuf,
    earlier: Option<Earlier>,
    _lock: Option<File>,
}

pub(crate) fn is_same_file(a: &Path, b: &Path) -> bool {
    a.canonicalize().is_ok_and(|a| b.canonicalize().is_ok_and(|b| a == b))
}

impl Folder {
    pub(super) fn open(path: &Path) -> Result<Self, Error> {
        let lock = occupy(path)?;
        let earlier =
            fs::read(path.join(RUN_FILE)).ok().and_then(|text| serde_json::from_slice(&text).ok());
        Ok(Self { path: path.to_owned(), earlier, _lock: lock })
    }

    pub(super) fn belongs_to(&self, ledger: &Ledger) -> bool {
        self.earlier.as_ref().is_some_and(|earlier| earlier.run_id == ledger.run_id)
    }

    /// Where the earlier run ended, if it did.
    pub(super) fn last_step(&self) -> Option<u64> {
        self.earlier.as_ref()?.last_step
    }

    /// The files of an earlier run, and any others that this one would replace.
    pub(super) fn in_the_way(&self, plan: &[Planned]) -> Vec<PathBuf> {
        let ours = |is_raster| {
            plan.iter().filter(move |file| file.is_raster() == is_raster).map(|file| &*file.name)
        };
        let earlier = self.earlier.as_ref();
        let tables = earlier.into_iter().flat_map(|run| &run.tables).map(String::as_str);
        let layers = earlier.into_iter().flat_map(|run| &run.rasters).map(String::as_str);
        // A `run.json` that was edited must not lead out of the folder.
        let is_plain =
            |name: &&str| Path::new(name).file_name().is_some_and(|plain| plain == *name);
        let tables = tables
            .filter(is_plain)
            .chain(ours(false))
            .chain([RUN_FILE])
            .map(|name| self.path.join(name));
        let rasters = layers
            .filter(is_plain)
            .chain(ours(true))
            .flat_map(|layer| raster::written(&self.path, layer));
        rasters
            .map(|(_, path)| path)
            .chain(tables)
            .filter(|path| path.symlink_metadata().is_ok())
            .collect()
    }

    /// Refuses tables that are not as `ledger` left them.
    pub(super) fn require_intact(&self, ledger: &Ledger, plan: &[Planned]) -> Result<(), Error> {
        let tables = || plan.iter().filter(|file| !file.is_raster());
        for file in tables() {
            let (path, names) =
                (self.path.join(&file.name), file.layout.columns.iter().map(|one| &one.name));
            let cause = match ledger.tables.get(&file.name) {
                Some(table) if !names.eq(&table.columns) => {
                    "the model now has other columns for it"
                }
                Some(table) if !table.mark.fits(&path) => "it has changed since the checkpoint",
                Some(_) => continue,
                None => "the saved run did not write it",
            };
            return Err(refusal(
                &path,
                format!("{cause}, so it cannot be continued; give another folder"),
            ));
        }
        Ok(())
    }

    /// Writes `run.json`, with the step and the hash that the run has reached once it has ended.
    pub(super) fn describe(
        &self,
        recipe: &Recipe,
        ledger: &Ledger,
        plan: &[Planned],
        end: Option<(u64, StateHash)>,
    ) -> Result<(), Error> {
        let names = |is_raster| {
            plan.iter()
                .filter(|file| file.is_raster() == is_raster)
                .map(|file| &*file.name)
                .collect::<Value>()
        };
        let mut run = json!({ "version": RUN_FILE_VERSION, "krab": env!("CARGO_PKG_VERSION") });
        let rest = json!({
            "arguments": recipe.earlier.is_empty().then(|| recipe.arguments()),
            "run_id": ledger.run_id,
            "first_step": ledger.first_step,
            "last_step": end.map(|end| end.0),
            "state_hash": end.map(|end| end.1.to_string()),
            "recording": ledger.options,
            "tables": names(false),
            "rasters": names(true),
        });
        for (name, value) in [json!(recipe), rest].iter().filter_map(Value::as_object).flatten() {
            run[name] = value.clone();
        }
        replace(&self.path.join(RUN_FILE), format!("{run:#}\n").as_bytes())
    }
}
