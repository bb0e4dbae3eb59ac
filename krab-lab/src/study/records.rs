//! What a folder holds of each run. All tables are made from it.

use krab_core::Error;
use krab_io::plugin::runs::{KeepOptions, KeptTable};

use super::folder::{ExperimentFolder, JOURNAL};
use super::journal::Journal;
use super::run::{MadeRun, Outcome, RunSpec};

const KEPT_TABLES: &str = "tables.bin";

pub(super) struct Records {
    pub(super) outcomes: Journal<Outcome>,
    /// A journal of their own, so that reading an outcome need not read them.
    pub(super) tables: Option<Journal<Vec<KeptTable>>>,
}

impl Records {
    /// Opens the journals, with a warning for each that was cut.
    pub(super) fn open(
        folder: &mut ExperimentFolder,
        keep: KeepOptions,
        warnings: &mut Vec<String>,
    ) -> Result<Self, Error> {
        let tables = (keep != KeepOptions::default())
            .then(|| folder.own(KEPT_TABLES, warnings))
            .transpose()?;
        let tables =
            tables.map(|path| Journal::open(&folder.claim, &path, warnings)).transpose()?;
        Ok(Self {
            outcomes: Journal::open(&folder.claim, &folder.path.join(JOURNAL), warnings)?,
            tables,
        })
    }

    pub(super) fn has(&self, spec: &RunSpec) -> bool {
        self.outcomes.has(spec) && self.tables.iter().all(|tables| tables.has(spec))
    }

    pub(super) fn add(&mut self, spec: &RunSpec, made: &MadeRun) -> Result<(), Error> {
        self.tables.iter_mut().try_for_each(|tables| tables.add(spec, &made.tables))?;
        self.outcomes.add(spec, &made.outcome)
    }

    pub(super) fn sync_if_due(&mut self) -> Result<(), Error> {
        self.tables.iter_mut().try_for_each(Journal::sync_if_due)?;
        self.outcomes.sync_if_due()
    }

    pub(super) fn sync(&self) -> Result<(), Error> {
        self.tables.iter().try_for_each(Journal::sync)?;
        self.outcomes.sync()
    }

    pub(super) fn finish(self) -> Result<(), Error> {
        self.tables.into_iter().try_for_each(Journal::finish)?;
        self.outcomes.finish()
    }
}
