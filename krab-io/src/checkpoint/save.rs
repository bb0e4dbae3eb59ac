//! Writes a checkpoint.

use std::io;
use std::path::Path;

use krab_core::plugin::errors::fail;
use krab_core::plugin::front_end::{attachment_in, constants_of, progress, save, tables};
use krab_core::plugin::state::{Block, MAX_DEPTH, Packed, PartKind, Role, StateTable};
use krab_core::{Error, ErrorKind, Simulation};
use rmp_serde::encode::{write, write_named};

use super::recording_state::RecordingState;
use super::{Header, SavedPart, SavedTable, envelope};
use crate::base::{Claim, file_error, require_unambiguous, write_error};
use crate::maps::Geography;
use crate::recipe::Recipe;

/// Writes a run's checkpoints to one path.
pub(crate) struct Saver {
    claim: Claim,
    names: Vec<(u64, String)>,
}

/// The state tables that a checkpoint holds, each with its index among all tables.
fn tables_to_save(sim: &Simulation) -> Vec<(usize, StateTable)> {
    tables(sim).into_iter().enumerate().filter(|(_, table)| table.role != Role::Log).collect()
}

impl Saver {
    /// Claims the path.
    pub(crate) fn new(path: &Path, names: Vec<(u64, String)>) -> Result<Self, Error> {
        if path.exists() && !envelope::is_replaceable(path) {
            return Err(file_error(
                path,
                "it is there already, and is no checkpoint; give another path",
            ));
        }
        // Follows a symbolic link, so that saving replaces its target and not the link.
        let target = path.is_symlink().then(|| path.canonicalize().ok()).flatten();
        Ok(Self { claim: Claim::file(target.as_deref().unwrap_or(path))?, names })
    }

    /// Checks up front for any state that would keep the run from being saved.
    pub(crate) fn require_savable(sim: &Simulation) -> Result<(), Error> {
        progress(sim)?;
        tables_to_save(sim).iter().try_for_each(|(_, table)| require_unambiguous(table))
    }

    pub(crate) fn save(
        &self,
        sim: &mut Simulation,
        recipe: &Recipe,
        recording: Option<RecordingState>,
    ) -> Result<(), Error> {
        let path = self.claim.path();
        let replacement =
            self.claim.begin_replacement(path).map_err(|cause| write_error(path, &cause))?;
        write_checkpoint(
            path,
            &mut replacement.file(),
            sim,
            recipe.clone(),
            &self.names,
            recording,
            true,
        )?;
        replacement.finish().map_err(|cause| write_error(path, &cause))
    }
}

/// Writes a whole checkpoint to `out`, which messages call `path`.
pub(crate) fn write_checkpoint(
    path: &Path,
    out: &mut dyn envelope::WriteSeek,
    sim: &mut Simulation,
    recipe: Recipe,
    names: &[(u64, String)],
    ledger: Option<RecordingState>,
    with_geography: bool,
) -> Result<(), Error> {
    let write_error = |cause: io::Error| write_error(path, &cause);
    let to_save = tables_to_save(sim);
    let pieces = to_save.iter().map(|(_, table)| describe(table)).collect();
    let geography = attachment_in::<Geography>(constants_of(sim))
        .filter(|_| with_geography)
        .as_deref()
        .cloned();
    let header = Header {
        recipe,
        progress: progress(sim)?,
        pieces,
        names: names.to_vec(),
        ledger,
        geography,
    };
    let mut body = envelope::begin(out).map_err(write_error)?;
    write_named(&mut body, &header).map_err(cause_of).map_err(write_error)?;
    for (index, table) in &to_save {
        save(sim, *index, &mut |block| {
            require_readable(&block, table);
            write_named(&mut body, &block)
                .unwrap_or_else(|cause| fail(write_error(cause_of(cause))));
        })?;
        write(&mut body, &()).map_err(cause_of).map_err(write_error)?;
    }
    envelope::end(body).map_err(write_error)
}

fn describe(table: &StateTable) -> SavedTable {
    let parts = table.parts.iter();
    let parts = parts
        .map(|part| SavedPart { name: part.name.clone(), is_type: part.kind == PartKind::Value });
    SavedTable {
        name: table.name.clone(),
        role: table.role,
        parts: parts.collect(),
        attributes: table.attributes.clone(),
    }
}

fn require_readable(block: &Block, table: &StateTable) {
    let mut parts = block.parts.iter().zip(&table.parts);
    if let Some((_, part)) = parts.find(|(bytes, _)| !Packed(bytes).holds(block.rows)) {
        let name = &part.name;
        let message = format!(
            "a `{name}` nests over {MAX_DEPTH} deep, and cannot be saved; keep it in a list"
        );
        fail(Error::new(ErrorKind::Model, message));
    }
}

fn cause_of(error: rmp_serde::encode::Error) -> io::Error {
    match error {
        rmp_serde::encode::Error::InvalidValueWrite(cause) => cause.into(),
        other => io::Error::other(other),
    }
}
