//! Which tables a run records, and with which columns.

use std::num::NonZeroU64;
use std::sync::Arc;

use bevy_ecs::world::World;
use krab_core::plugin::dates::{Calendar, calendar_of};
use krab_core::plugin::front_end::{
    attachment_in, constants_of, distribution_tables, metric_columns, tables,
};
use krab_core::plugin::state::{Block, Part, PartKind, Role, StateTable};
use krab_core::{Error, ErrorKind, Simulation};

use crate::base::require_unambiguous;
use crate::checkpoint::RecordingOptions;
use crate::inputs::table_parts;
use crate::layout::{Column, Datum, Layout, RowUnpacker, StepDate};
use crate::maps::{DeclaredMap, DegreeColumns, Geography, Georeference, WorldMap};
use crate::write::{FileSeries, suits_raster};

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
    /// The index of a dense layer and one of its columns, written as a raster file for each step.
    Raster(usize, usize),
    /// The index of a map, written as a GeoJSON file for each step.
    GeoJson(usize),
}

/// One table or series of files that a run records.
#[derive(Clone)]
pub(super) struct PlannedTable {
    /// The table's name, with the format's extension if it goes to a folder. For a series of
    /// files, the start of their names.
    pub(super) name: String,
    pub(super) source: TableSource,
    pub(super) layout: Layout,
    pub(super) every: NonZeroU64,
    /// `None` unless the table has a column `date`.
    calendar: Option<Calendar>,
    pub(super) place: Place,
}

/// What ties a table to the Earth.
#[derive(Clone)]
pub(super) enum Place {
    None,
    Agents(DegreeColumns),
    Grid(Georeference),
    Shapes(Arc<dyn WorldMap>),
}

impl PlannedTable {
    /// `None` for a table in one file.
    pub(super) fn series(&self) -> Option<FileSeries> {
        match self.source {
            TableSource::Raster(..) => Some(FileSeries::Rasters),
            TableSource::GeoJson(_) => Some(FileSeries::Maps),
            _ => None,
        }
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
            place: Place::None,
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
            Role::Layer
            | Role::SparseLayer
            | Role::Network
            | Role::Hypergraph
            | Role::Map
            | Role::Space => options.fields_every,
            Role::Resource | Role::Mail | Role::Event => None,
        };
        let Some(every) = every else { continue };
        require_unambiguous(state_table)?;
        let (name, world) = (&state_table.name, constants_of(sim));
        let series = if target == OutputTarget::Folder {
            file_series(index, state_table, every, world)
        } else {
            Vec::new()
        };
        let file = match (state_table.role, DegreeColumns::to_write(state_table, world)) {
            (Role::Layer, _) if series.iter().any(|raster| raster.name == *name) => None,
            (Role::Layer, _) => Some(table(
                name,
                TableSource::Cells(index, size(state_table)[0] as usize),
                &table_parts(state_table),
                every,
            )),
            (_, Some(degrees)) => Some(PlannedTable {
                place: Place::Agents(degrees),
                ..table(
                    name,
                    TableSource::Rows(index),
                    &DegreeColumns::parts_with(&state_table.parts),
                    every,
                )
            }),
            _ => Some(table(name, TableSource::Rows(index), &state_table.parts, every)),
        };
        file.into_iter().chain(series).try_for_each(|file| add(&mut files, file, name))?;
    }
    for (index, (name, parts)) in distribution_tables(sim).iter().enumerate() {
        add(&mut files, table(name, TableSource::Distribution(index), parts, every), name)?;
    }
    Ok(files)
}

/// The rasters or the GeoJSON files of the state table with this `index`. A layer of several fields has rasters only on a map.
fn file_series(
    index: usize,
    table: &StateTable,
    every: NonZeroU64,
    world: &World,
) -> Vec<PlannedTable> {
    let (layout, map) =
        (Layout::new(Vec::new(), &table.parts), world.get_resource().map(|DeclaredMap(map)| map));
    let series = |name, source, place| PlannedTable {
        name,
        source,
        layout: layout.clone(),
        every,
        calendar: None,
        place,
    };
    match (table.role, map) {
        (Role::Map, Some(map)) => vec![series(
            table.name.clone(),
            TableSource::GeoJson(index),
            Place::Shapes(map.clone()),
        )],
        (Role::Layer, _) if layout.columns.len() == 1 || map.is_some() => {
            let grid = map
                .and_then(|map| map.grid().cloned())
                .or_else(|| attachment_in::<Geography>(world)?.grid.clone());
            let grid = grid
                .filter(|grid| grid.size == size(table))
                .unwrap_or_else(|| Georeference::plain(size(table)));
            let numbers =
                layout.columns.iter().enumerate().filter(|(_, column)| suits_raster(column));
            let name = |column: &Column| {
                if layout.columns.len() == 1 {
                    table.name.clone()
                } else {
                    format!("{}_{}", table.name, column.name)
                }
            };
            numbers
                .map(|(nth, column)| {
                    series(name(column), TableSource::Raster(index, nth), Place::Grid(grid.clone()))
                })
                .collect()
        }
        _ => Vec::new(),
    }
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

fn size(layer: &StateTable) -> [u32; 2] {
    ["width", "height"].map(|side| layer.attributes[side] as u32)
}

fn mismatch(file: &str) -> Error {
    let message = format!(
        "a value for `{file}` nests too deeply, or its `Serialize` does not write what its `Deserialize` reads; derive both"
    );
    Error::new(ErrorKind::Model, message)
}
