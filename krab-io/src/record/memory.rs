//! Records a run's tables in memory.

use std::collections::BTreeMap;

use krab_core::plugin::state::Block;
use krab_core::{Error, Simulation};

use super::plan::{OutputTarget, PlannedTable, plan};
use super::sampler::Sampler;
use crate::checkpoint::RecordingOptions;
use crate::write::MemoryTable;

pub(crate) struct MemoryRecorder {
    sampler: Sampler,
    /// One for each table of the plan.
    tables: Vec<MemoryTable>,
}

impl MemoryRecorder {
    /// Begins the tables, with the step that `sim` is at.
    pub(crate) fn start(
        sim: &mut Simulation,
        options: &RecordingOptions,
        names: &[(u64, String)],
    ) -> Result<Self, Error> {
        let plan = plan(sim, options, OutputTarget::Memory, !names.is_empty())?;
        let mut tables: Vec<_> =
            plan.iter().map(|table| MemoryTable::new(&table.layout.columns)).collect();
        let sampler = Sampler::new(sim, plan, sim.steps_done())?;
        sampler.take_names(names, &mut destination(&sampler.plan, &mut tables))?;
        let mut recorder = Self { sampler, tables };
        recorder.record(sim).map(|()| recorder)
    }

    /// Takes the rows that are due at this step.
    pub(crate) fn record(&mut self, sim: &mut Simulation) -> Result<(), Error> {
        self.sampler.take_due(sim, &mut destination(&self.sampler.plan, &mut self.tables))
    }

    /// Adds the last step where it was not due, and gives the tables by name.
    pub(crate) fn finish(
        mut self,
        sim: &mut Simulation,
    ) -> Result<BTreeMap<String, MemoryTable>, Error> {
        self.sampler.take_last(sim, &mut destination(&self.sampler.plan, &mut self.tables))?;
        let mut by_name = BTreeMap::new();
        by_name.extend(self.sampler.plan.into_iter().map(|table| table.name).zip(self.tables));
        Ok(by_name)
    }
}

fn destination(
    plan: &[PlannedTable],
    tables: &mut [MemoryTable],
) -> impl FnMut(usize, u64, Block) -> Result<(), Error> {
    move |index, step, block| plan[index].each_row(step, &block, |row| tables[index].push(row))
}
