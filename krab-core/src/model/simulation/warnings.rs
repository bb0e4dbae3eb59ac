//! Likely mistakes in a model. They are warnings and not errors, as models with them ran in earlier releases.

use super::Simulation;
use crate::base::reduce_tasks;
use crate::context::Size;
use crate::lifecycle::Population;
use crate::schedule::Phase;

/// When all agents were last checked to be inside the world.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum PositionsChecked {
    Never,
    AtStep(u64),
    /// One was outside, and one warning is enough.
    AndWarned,
}

impl Simulation {
    pub(super) fn warn_of_idle_phases(&mut self) {
        let idle = self.phases.iter().filter(|phase| phase.steps.is_empty());
        self.warnings.extend(idle.map(|Phase { name, .. }| {
            format!(
                "phase `{name}` never runs, as no step fits its `at`, `during`, `every` or dates; the first step is 1, \
                 and `sim.setup` runs a function before that"
            )
        }));
    }

    /// A model that reads `Size` only for the width cannot be told from one that reads NUM_AGENTS.
    pub(super) fn any_rule_reads_size(&mut self, setups: &[Phase]) -> bool {
        let size = self.world.register_component::<Size>();
        let phases = setups
            .iter()
            .chain(&self.phases)
            .chain(&self.handlers)
            .map(|phase| &phase.runner.access);
        let metrics = self.metrics.iter().map(|metric| &metric.2.runner.access);
        let mut all =
            phases.chain(metrics).chain(self.stop_conditions.iter().map(|one| &one.runner.access));
        all.any(|access| access.to_filtered_access_set().combined_access().has_read(size))
    }

    /// A space refuses an agent outside the world, but only when something reads that space.
    pub(super) fn warn_of_agents_outside(&mut self) {
        let step = self.steps_done();
        if [PositionsChecked::AtStep(step), PositionsChecked::AndWarned]
            .contains(&self.positions_checked)
        {
            return;
        }
        self.positions_checked = PositionsChecked::AtStep(step);
        let (world, store) = (&self.world, &Population::of(&self.world).store);
        for (kind, kind_table) in store.kinds().iter().enumerate() {
            for (_, placement) in store.placements(kind) {
                let in_chunk = |chunk, _| (placement.oldest_outside)(world, kind_table, chunk);
                let older = |a: Option<_>, b| a.into_iter().chain(b).min();
                if let Some((id, place)) =
                    reduce_tasks("hash", 0..kind_table.chunk_count(), in_chunk, older)
                {
                    self.positions_checked = PositionsChecked::AndWarned;
                    return self.warnings.push(format!(
                        "at step {step}, agent {id} of `{}` is at {place}, outside the world; move agents with the \
                         methods of the grid or the plane, which wrap or stop at the edge",
                        kind_table.name()
                    ));
                }
            }
        }
    }
}
