//! The names of outputs that take a file for each step.

use std::fs;
use std::path::{Path, PathBuf};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum FileSeries {
    Rasters,
    Maps,
}

impl FileSeries {
    pub(crate) const ALL: [Self; 2] = [Self::Rasters, Self::Maps];

    /// Its folder within the run's, and the endings of one step's files.
    fn names(self) -> (&'static str, &'static [&'static str]) {
        match self {
            Self::Rasters => ("rasters", &["asc", "prj"]),
            Self::Maps => ("maps", &["geojson"]),
        }
    }

    pub(crate) fn path(self, folder: &Path, name: &str, step: u64) -> PathBuf {
        folder.join(self.names().0).join(format!("{name}_{step:06}.{}", self.names().1[0]))
    }

    /// The step and the path of each file of this `name` in a run's folder, with the temporary files of a run that was killed.
    pub(crate) fn written(self, folder: &Path, name: &str) -> Vec<(u64, PathBuf)> {
        let (own_folder, endings) = self.names();
        let entries = fs::read_dir(folder.join(own_folder)).into_iter().flatten().flatten();
        let step_of = |file: &str| {
            let (stem, ending) =
                file.trim_end_matches(".partial").trim_end_matches(".rows").rsplit_once('.')?;
            let step = stem.rsplit_once('_')?.1.parse().ok()?;
            (endings.contains(&ending) && self.path(folder, name, step).file_stem()? == stem)
                .then_some(step)
        };
        entries
            .filter_map(|entry| Some((step_of(entry.file_name().to_str()?)?, entry.path())))
            .collect()
    }
}
