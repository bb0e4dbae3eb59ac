//! Indexes: structures derived from the agents, such as spaces. An index is rebuilt just before
//! something reads it, and only if it is out of date. So a model never sees a stale index and never
//! saves one.

use bevy_ecs::component::ComponentId;
use bevy_ecs::world::World;

use super::runner::SystemRunner;
use super::system::BoxedSystem;
use crate::base::{Error, TimeSpent, catch, timed};
use crate::lifecycle::Population;
use crate::storage::KindList;

/// An index as it was declared, before its systems are initialised.
pub(crate) struct IndexPlan {
    pub(crate) name: String,
    pub(crate) kinds: KindList,
    pub(crate) resource: ComponentId,
    pub(crate) rebuild: BoxedSystem,
    pub(crate) drop_the_dead: BoxedSystem,
}

/// An index's systems, and whether the index is up to date.
pub(crate) struct Index {
    pub(crate) name: String,
    kinds: KindList,
    pub(crate) resource: ComponentId,
    rebuild: SystemRunner<()>,
    drop_the_dead: SystemRunner<()>,
    /// The sums of its kinds' layout versions and populations at the last refresh. `None` once a
    /// component that it is built from may have been written.
    built_for: Option<(u64, usize)>,
    /// The last phase that may have written such a component. The error for a bad value names it.
    last_writer: String,
    pub(crate) time_spent: TimeSpent,
}

impl Index {
    pub(crate) fn new(plan: IndexPlan, world: &mut World) -> Result<Self, Error> {
        let mut runner =
            |system| SystemRunner::new(system, world).map_err(|error| error.within(&plan.name));
        Ok(Self {
            rebuild: runner(plan.rebuild)?,
            drop_the_dead: runner(plan.drop_the_dead)?,
            name: format!("rebuild {}", plan.name),
            kinds: plan.kinds,
            resource: plan.resource,
            built_for: None,
            last_writer: String::new(),
            time_spent: TimeSpent::default(),
        })
    }

    /// The positions in `indexes` of the indexes that `runner` reads.
    pub(crate) fn read_by<Out>(runner: &SystemRunner<Out>, indexes: &[Self]) -> Vec<usize> {
        let access = runner.access.to_filtered_access_set();
        (0..indexes.len())
            .filter(|&i| access.combined_access().has_read(indexes[i].resource))
            .collect()
    }

    /// Whether `phase` may write what this index is built from.
    pub(crate) fn is_invalidated_by(&self, phase: &SystemRunner<()>) -> bool {
        let ours = self.rebuild.access.to_filtered_access_set();
        let mut sources =
            ours.filtered_accesses().iter().filter(|one| !one.access().has_any_write());
        sources.any(|source| !phase.access.get_conflicts_single(source).is_empty())
    }

    pub(crate) fn invalidate_by(&mut self, phase: &str) {
        self.built_for = None;
        phase.clone_into(&mut self.last_writer);
    }

    pub(crate) fn invalidate(&mut self) {
        self.built_for = None;
    }

    /// Brings the index up to date. If agents have only died, it just removes them.
    pub(crate) fn refresh(&mut self, world: &mut World) -> Result<(), Error> {
        let population = Population::of(world);
        let kinds = self.kinds.iter().map(|&kind| &population.store.kinds()[kind]);
        let current =
            kinds.fold((0, 0), |sum, one| (sum.0 + one.layout_version(), sum.1 + one.living()));
        let staleness = (
            self.built_for.is_none_or(|built| built.0 != current.0),
            self.built_for != Some(current),
        );
        // All ranks refresh together, as they fill each other's halos.
        let staleness = catch(|| Ok(population.context.ranks().max_over_ranks(staleness)))?;
        let runner = match staleness {
            (true, _) => &mut self.rebuild,
            (_, true) => &mut self.drop_the_dead,
            _ => return Ok(()),
        };
        self.built_for = None;
        timed(&self.name, &mut self.time_spent, || runner.run(world).map(drop)).map_err(
            |error| match self.last_writer.as_str() {
                "" => error,
                phase => error.within(format!("after phase `{phase}`")),
            },
        )?;
        self.built_for = Some(current);
        Ok(())
    }
}
