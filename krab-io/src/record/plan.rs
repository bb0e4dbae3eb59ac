//! Which tables a run records, and with which columns.

use std::num::NonZeroU64;

use krab_core::plugin::dates::{Calendar, calendar_of};
use krab_core::plugin::front_end::{distribution_tables, metric_columns, tables};
use krab_core::plugin::state::{Block, Part, PartKind, Role, StateTable};
use krab_core::{Error, ErrorKind, Simulation};

use crate::base::require_unambiguous;
use crate::checkpoint::RecordingOptions;
use crate::inputs::table_parts;
use crate::layout::{Column, Datum, Layout, RowUnpacker, StepDate};
use crate::write::suits_raster;

/// Where the tables go.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum OutputTarget {
    Folder,
    Memory,
    /// An experiment, which adds the dates itself.
    Experiment,
}

/// Where a table's rows come from.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum TableSource {
    Metrics,
    /// The names that the input files give the agents. This table has no column `step`.
    Names,
    /// The histogram or the quantiles at this index.
    Distribution(usize),
    /// The state table at this index.
    Rows(usize),
    /// The index and the width of a dense layer, written as a table with columns for the cell.
    Cells(usize, usize),
    /// The index and the size of a dense layer, written as a raster file for each step.
    Raster(usize, [usize; 2]),
}

/// One table or series of rasters that a run records.
#[derive(Clone)]
pub(super) struct PlannedTable {
    /// The table's name, with the format's extension if it goes to a folder. For rasters, the
    /// layer's name.
    pub(super) name: String,
    pub(super) source: TableSource,
    pub(super) layout: Layout,
    pub(super) every: NonZeroU64,
    /// `None` unless the table has a column `date`.
    calendar: Option<Calendar>,
}

impl PlannedTable {
    pub(super) fn is_raster(&self) -> bool {
        matches!(self.source, TableSource::Raster(..))
    }

    pub(super) fn date_of(&self, step: u64) -> Option<StepDate> {
        StepDate::new(self.calendar?, step)
    }

    /// The cells that begin each row of this `step`, which has that `date`.
    pub(super) fn first_cells<'a>(&self, step: u64, date: &'a Option<StepDate>) -> Vec<Datum<'a>> {
        let step = (self.source != TableSource::Names).then_some(Datum::Integer(step.into()));
        step.into_iter().chain(self.calendar.map(|_| StepDate::cell(date.as_ref()))).collect()
    }

    /// Gives `push` the cells of each row of `block`, which was taken at `step`.
    pub(super) fn each_row(
        &self,
        step: u64,
        block: &Block,
        mut push: impl FnMut(&[Datum<'_>]) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let date = self.date_of(step);
        let first = self.first_cells(step, &date);
        let mut rows = RowUnpacker::new(&self.layout, block);
        for _ in 0..block.rows {
            let row = rows.next_row().ok_or_else(|| mismatch(&self.name))?;
            row[..first.len()].clone_from_slice(&first);
            push(row)?;
        }
        Ok(())
    }
}

pub(super) fn plan(
    sim: &Simulation,
    options: &RecordingOptions,
    target: OutputTarget,
    has_names: bool,
) -> Result<Vec<PlannedTable>, Error> {
    let ending = match target {
        OutputTarget::Folder => format!(".{}", options.format.unwrap_or_default().extension()),
        OutputTarget::Memory | OutputTarget::Experiment => String::new(),
    };
    let table = |name: &str, source, parts: &[Part], every| {
        let has_steps = source != TableSource::Names;
        let calendar = calendar_of(sim).filter(|_| has_steps && target != OutputTarget::Experiment);
        let date = calendar
            .map(|calendar| Column::date(calendar, &Layout::new(Vec::new(), parts).columns));
        let first = has_steps.then(Column::step).into_iter().chain(date).collect();
        PlannedTable {
            name: format!("{name}{ending}"),
            source,
            layout: Layout::new(first, parts),
            every,
            calendar,
        }
    };
    let metrics = metric_columns(sim).into_iter().map(|(name, is_whole)| match is_whole {
        true => Part::named::<Option<i64>>(&name, PartKind::Key),
        false => Part::named::<Option<f64>>(&name, PartKind::Key),
    });
    let every = options.every.unwrap_or(NonZeroU64::MIN);
    let mut files =
        vec![table("metrics", TableSource::Metrics, &metrics.collect::<Vec<_>>(), every)];
    if has_names {
        let parts =
            [Part::named::<i64>("id", PartKind::Key), Part::named::<String>("name", PartKind::Key)];
        files.push(table("names", TableSource::Names, &parts, NonZeroU64::MAX));
    }
    for (index, state_table) in tables(sim).iter().enumerate() {
        let every = match state_table.role {
            // Without fields in its key, a counter is just its metric.
            Role::Counter if Layout::new(Vec::new(), &state_table.parts).columns.len() == 1 => None,
            Role::Log | Role::Counter => Some(NonZeroU64::MIN),
            Role::Agents => options.agents_every,
            Role::Layer | Role::SparseLayer | Role::Network | Role::Hypergraph | Role::Space => {
                options.fields_every
            }
            Role::Resource | Role::Mail | Role::Event => None,
        };
        let Some(every) = every else { continue };
        require_unambiguous(state_table)?;
        let file = match (state_table.role, Layout::new(Vec::new(), &state_table.parts)) {
            (Role::Layer, layout) if target == OutputTarget::Folder && suits_raster(&layout) => {
                PlannedTable {
                    name: state_table.name.clone(),
                    source: TableSource::Raster(
                        index,
                        [width(state_table), state_table.attributes["height"] as usize],
                    ),
                    layout,
                    every,
                    calendar: None,
                }
            }
            (Role::Layer, _) => table(
                &state_table.name,
                TableSource::Cells(index, width(state_table)),
                &table_parts(state_table),
                every,
            ),
            _ => table(&state_table.name, TableSource::Rows(index), &state_table.parts, every),
        };
        add(&mut files, file, &state_table.name)?;
    }
    for (index, (name, parts)) in distribution_tables(sim).iter().enumerate() {
        add(&mut files, table(name, TableSource::Distribution(index), parts, every), name)?;
    }
    Ok(files)
}

/// Adds the `file` for what the model has declared as `name`.
fn add(files: &mut Vec<PlannedTable>, file: PlannedTable, name: &str) -> Result<(), Error> {
    // Some file systems do not tell letter cases apart.
    if files.iter().any(|other| other.name.to_lowercase() == file.name.to_lowercase()) {
        let message = format!("two tables would be `{}`; give `{name}` another name", file.name);
        return Err(Error::new(ErrorKind::Model, message));
    }
    files.push(file);
    Ok(())
}

fn width(layer: &StateTable) -> usize {
    layer.attributes["width"] as usize
}

fn mismatch(file: &str) -> Error {
    let message = format!(
        "a value for `{file}` nests too deeply, or its `Serialize` does not write what its `Deserialize` reads; derive both"
    );
    Error::new(ErrorKind::Model, message)
}
