//! Records a run's tables in memory.

use std::collections::BTreeMap;

use krab_core::plugin::memory::Memory;
use krab_core::plugin::state::Block;
use krab_core::{Error, Simulation};

use super::plan::{OutputTarget, PlannedTable, plan};
use super::sampler::Sampler;
use crate::checkpoint::RecordingOptions;
use crate::memory::MemoryTable;

pub(crate) struct MemoryRecorder {
    sampler: Sampler,
    /// One for each table of the plan.
    tables: Vec<MemoryTable>,
    memory: Memory,
}

impl MemoryRecorder {
    /// Begins the tables, with the step that `sim` is at.
    pub(crate) fn start(
        sim: &mut Simulation,
        options: &RecordingOptions,
        names: &[(u64, String)],
        memory: Memory,
    ) -> Result<Self, Error> {
        let plan = plan(sim, options, OutputTarget::Memory, !names.is_empty())?;
        let mut tables: Vec<_> = plan.iter().map(|table| MemoryTable::new(&table.layout)).collect();
        let sampler = Sampler::new(sim, plan, sim.steps_done())?;
        sampler.take_names(names, &mut destination(&sampler.plan, &mut tables, &memory))?;
        let mut recorder = Self { sampler, tables, memory };
        recorder.record(sim).map(|()| recorder)
    }

    /// Takes the rows that are due at this step.
    pub(crate) fn record(&mut self, sim: &mut Simulation) -> Result<(), Error> {
        self.sampler
            .take_due(sim, &mut destination(&self.sampler.plan, &mut self.tables, &self.memory))
    }

    /// Adds the last step where it was not due, and gives the tables by name.
    pub(crate) fn finish(
        mut self,
        sim: &mut Simulation,
    ) -> Result<BTreeMap<String, MemoryTable>, Error> {
        self.sampler
            .take_last(sim, &mut destination(&self.sampler.plan, &mut self.tables, &self.memory))?;
        let mut by_name = BTreeMap::new();
        by_name.extend(self.sampler.plan.into_iter().map(|table| table.name).zip(self.tables));
        Ok(by_name)
    }
}

fn destination(
    plan: &[PlannedTable],
    tables: &mut [MemoryTable],
    memory: &Memory,
) -> impl FnMut(usize, u64, Block) -> Result<(), Error> {
    move |index, step, block| {
        let (planned, date) = (&plan[index], plan[index].date_of(step));
        tables[index].append(
            &planned.name,
            &planned.layout,
            &planned.first_cells(step, &date),
            &[block],
            memory,
        )
    }
}
