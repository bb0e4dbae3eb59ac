//! One input file, and which of the model's tables it is for.

use std::path::PathBuf;

use krab_core::plugin::errors::suggest;
use krab_core::plugin::front_end::InitialState;
use krab_core::plugin::state::{Role, StateTable};
use krab_core::{Error, ErrorKind};

use super::loaded::LoadedInputs;
use crate::base::{Fingerprint, file_error};
use crate::layout::Layout;
use crate::maps::{MapContent, MapFile, MapOptions, sidecar};
use crate::memory::GivenTable;
use crate::read::{EdgeFormat, Table};
use crate::recipe::InputFile;

/// One input file, as `--init`, `--layer`, `--map`, `--network` or `--groups` names it.
#[derive(Clone, Debug)]
pub(super) struct InputArgument {
    pub(super) target: InputTarget,
    pub(super) name: String,
    pub(super) path: PathBuf,
    pub(super) format: EdgeFormat,
    /// The table that stands in for the file.
    pub(super) given: Option<GivenTable>,
}

/// What a file fills. Files are read in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum InputTarget {
    Layer,
    Map,
    Kind,
    Network,
    Groups,
}

impl InputArgument {
    /// Finds the table that the file is for, and lists the file among the run's sources.
    pub(super) fn register<'a>(
        &self,
        tables: &'a [StateTable],
        loaded: &mut LoadedInputs,
    ) -> Result<&'a StateTable, Error> {
        let (roles, noun): (&[_], _) = match self.target {
            InputTarget::Layer => (&[Role::Layer, Role::SparseLayer], "layer"),
            InputTarget::Map => (&[Role::Map], "map"),
            InputTarget::Kind => (&[Role::Agents], "kind"),
            InputTarget::Network => (&[Role::Network], "network"),
            InputTarget::Groups => (&[Role::Hypergraph], "set of groups"),
        };
        let ours = tables.iter().filter(|table| roles.contains(&table.role));
        let is_only = self.name.is_empty() && ours.clone().count() == 1;
        let Some(table) = ours.clone().find(|table| is_only || table.name == self.name) else {
            let hint = suggest(&self.name, ours.map(|table| &*table.name));
            let cause = match &*self.name {
                "" => format!("say which {noun} it is for, as NAME=FILE; {hint}"),
                name => format!("there is no {noun} `{name}`; {hint}"),
            };
            return Err(file_error(&self.path, cause));
        };
        if loaded.fills(table) {
            let message = format!("the {noun} `{}` is given two files; keep one", table.name);
            return Err(Error::new(ErrorKind::Input, message));
        }
        loaded.sources.push(self.fingerprint(&table.name)?);
        Ok(table)
    }

    pub(super) fn open<'a>(&self, layout: &'a Layout) -> Result<Table<'a>, Error> {
        Table::open_or_given(&self.path, self.given.as_ref(), layout)
    }

    /// The file as the readers of maps and rasters take it, for the table of this `name`.
    pub(super) fn map_file(
        &self,
        name: &str,
        content: MapContent,
        options: &MapOptions,
    ) -> MapFile {
        let [crs, select] = options.of(name);
        MapFile {
            name: name.to_owned(),
            path: self.path.clone(),
            content,
            given: self.given.clone(),
            crs,
            select,
        }
    }

    /// A shapefile counts with the files beside it.
    pub(super) fn fingerprint(&self, name: &str) -> Result<InputFile, Error> {
        let Fingerprint { bytes, crc32 } = match &self.given {
            Some(given) => given.fingerprint(),
            None if self
                .path
                .extension()
                .is_some_and(|ending| ending.eq_ignore_ascii_case("shp")) =>
            {
                let mut others = ["dbf", "prj", "cpg"]
                    .into_iter()
                    .filter_map(|ending| sidecar(&self.path, ending));
                others.try_fold(Fingerprint::of_file(&self.path)?, |all, path| {
                    Fingerprint::of_file(&path).map(|next| all.followed_by(next))
                })?
            }
            None => Fingerprint::of_file(&self.path)?,
        };
        let option = match self.target {
            InputTarget::Layer => "layer",
            InputTarget::Map => "map",
            InputTarget::Kind => "init",
            InputTarget::Network => "network",
            InputTarget::Groups => "groups",
        };
        let (name, path) = (name.to_owned(), self.path.display().to_string());
        Ok(InputFile {
            option: option.to_owned(),
            name,
            path,
            bytes,
            crc32,
            format: self.format.clone(),
        })
    }
}
