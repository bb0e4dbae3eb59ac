//! What the user says about map files, beside their paths.

use krab_core::Error;
use krab_core::plugin::errors::suggest;

use crate::base::{excerpt, input_error};

#[derive(Clone, Debug, Default)]
pub(crate) struct MapOptions {
    /// The projection of the world.
    pub(crate) crs: Option<String>,
    /// By the name of a map or a layer. The last one counts.
    pub(crate) file_crs: Vec<(String, String)>,
    pub(crate) select: Vec<(String, String)>,
}

impl MapOptions {
    fn by_name(&self) -> impl Iterator<Item = (&'static str, &(String, String))> {
        self.file_crs
            .iter()
            .map(|one| ("--map-crs", one))
            .chain(self.select.iter().map(|one| ("--map-select", one)))
    }

    /// The coordinate system and the selection for the file of this map or layer.
    pub(crate) fn of(&self, name: &str) -> [Option<String>; 2] {
        [&self.file_crs, &self.select]
            .map(|all| all.iter().rfind(|one| one.0 == name).map(|one| one.1.clone()))
    }

    /// The options as the command line has them.
    pub(crate) fn arguments(&self) -> Vec<String> {
        let mut pairs = Vec::from_iter(self.by_name().map(|(option, (name, _))| {
            let value =
                self.of(name)[usize::from(option == "--map-select")].clone().unwrap_or_default();
            [option.to_owned(), format!("{name}={value}")]
        }));
        pairs.extend(self.crs.clone().map(|crs| ["--crs".to_owned(), crs]));
        pairs.sort();
        pairs.dedup();
        pairs.concat()
    }

    /// Refuses an option for anything but the maps and layers that `have_files`.
    pub(crate) fn check_names<'a>(
        &self,
        have_files: impl Iterator<Item = &'a str> + Clone,
    ) -> Result<(), Error> {
        let Some((option, (name, _))) =
            self.by_name().find(|(_, one)| have_files.clone().all(|name| name != one.0))
        else {
            return Ok(());
        };
        let hint = if have_files.clone().count() == 0 {
            "leave it out".to_owned()
        } else {
            suggest(name, have_files)
        };
        Err(input_error(format!(
            "{option}: no --map or --layer gives a file for `{}`; {hint}",
            excerpt(name)
        )))
    }
}
