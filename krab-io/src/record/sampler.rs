//! Takes a run's rows from the simulation at the steps they are due, for files or for memory.

use krab_core::plugin::errors::fail;
use krab_core::plugin::front_end::{distribution_rows, metric_columns, save};
use krab_core::plugin::state::{Block, pack};
use krab_core::{Error, Metric, Simulation};
use krab_fields::Cell;

use super::plan::{Place, PlannedTable, TableSource};

/// A function that receives rows: the index of their table in the plan, their step, and their
/// block.
pub(super) type Destination<'a> = dyn FnMut(usize, u64, Block) -> Result<(), Error> + Send + 'a;

pub(super) struct Sampler {
    pub(super) plan: Vec<PlannedTable>,
    first_step: u64,
    /// For each metric, whether its values are whole numbers.
    is_whole: Vec<bool>,
}

impl Sampler {
    /// From here on, `sim` keeps the rows of its logs until they are taken.
    pub(super) fn new(
        sim: &mut Simulation,
        plan: Vec<PlannedTable>,
        first_step: u64,
    ) -> Result<Self, Error> {
        sim.keep_logs()?;
        let is_whole = metric_columns(sim).into_iter().map(|(_, is_whole)| is_whole).collect();
        Ok(Self { plan, first_step, is_whole })
    }

    /// Writes the table of the agents' names, if the plan has one.
    pub(super) fn take_names(
        &self,
        names: &[(u64, String)],
        write: &mut Destination<'_>,
    ) -> Result<(), Error> {
        let Some(table) = self.plan.iter().position(|table| table.source == TableSource::Names)
        else {
            return Ok(());
        };
        let (ids, names): (Vec<_>, Vec<_>) = names.iter().cloned().unzip();
        write(table, 0, Block { rows: ids.len(), parts: vec![pack(ids), pack(names)] })
    }

    /// Writes the rows that are due at this step.
    pub(super) fn take_due(
        &self,
        sim: &mut Simulation,
        write: &mut Destination<'_>,
    ) -> Result<(), Error> {
        self.take(sim, true, write)
    }

    /// Writes the last step to the tables that were not due at it.
    pub(super) fn take_last(
        &self,
        sim: &mut Simulation,
        write: &mut Destination<'_>,
    ) -> Result<(), Error> {
        self.take(sim, false, write)
    }

    fn take(
        &self,
        sim: &mut Simulation,
        due: bool,
        write: &mut Destination<'_>,
    ) -> Result<(), Error> {
        let step = sim.steps_done();
        let is_due = |table: &PlannedTable| step % table.every == 0 || step == self.first_step;
        for (index, planned) in
            self.plan.iter().enumerate().filter(|(_, table)| is_due(table) == due)
        {
            let mut write_or_fail =
                |block| write(index, step, block).unwrap_or_else(|error| fail(error));
            match planned.source {
                TableSource::Names => {}
                TableSource::Metrics => write(index, step, metrics(sim, &self.is_whole)?)?,
                TableSource::Distribution(nth) => write(index, step, distribution_rows(sim, nth)?)?,
                TableSource::Rows(table) | TableSource::Raster(table, _) => {
                    save(sim, table, &mut |mut block| {
                        if let Place::Agents(degrees) = &planned.place {
                            degrees.add_to(&mut block);
                        }
                        write_or_fail(block);
                    })?
                }
                TableSource::GeoJson(table) => {
                    write(index, step, all_rows(sim, table, planned.layout.part_count())?)?
                }
                TableSource::Cells(table, width) => {
                    let mut cells =
                        (0..).map(|cell| Cell::new((cell % width) as i32, (cell / width) as i32));
                    save(sim, table, &mut |mut block| {
                        block.parts.insert(0, pack(cells.by_ref().take(block.rows)));
                        write_or_fail(block);
                    })?;
                }
            }
        }
        Ok(())
    }
}

/// All rows of the state table with this index, which has so many `parts`, in one block.
pub(crate) fn all_rows(sim: &mut Simulation, table: usize, parts: usize) -> Result<Block, Error> {
    let mut all = Block { rows: 0, parts: vec![Vec::new(); parts] };
    save(sim, table, &mut |block| {
        all.rows += block.rows;
        all.parts.iter_mut().zip(block.parts).for_each(|(all, more)| all.extend(more));
    })?;
    Ok(all)
}

fn metrics(sim: &mut Simulation, is_whole: &[bool]) -> Result<Block, Error> {
    let parts =
        sim.metrics()?.into_iter().zip(is_whole).map(|((_, metric), is_whole)| match metric {
            Metric::Integer(number @ ..0) if *is_whole => pack([number as i64]),
            Metric::Integer(number) if *is_whole => pack([number as u64]),
            other => pack([other.to_f64()]),
        });
    Ok(Block { rows: 1, parts: parts.collect() })
}
