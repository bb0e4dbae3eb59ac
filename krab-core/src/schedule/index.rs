//! Structures that follow from the agents, such as spaces. Each is rebuilt just before something
//! reads it, and only if it is out of date, so a model never sees a stale one and never saves one.

use std::time::Duration;

use bevy_ecs::component::ComponentId;
use bevy_ecs::world::World;

use super::system::BoxedSystem;
use super::task::Task;
use crate::base::{Error, catch, timed};
use crate::lifecycle::Population;
use crate::storage::KindList;

pub(crate) struct IndexPlan {
    pub(crate) name: String,
    pub(crate) kinds: KindList,
    pub(crate) resource: ComponentId,
    pub(crate) rebuild: BoxedSystem,
    pub(crate) drop_the_dead: BoxedSystem,
}

pub(crate) struct Index {
    pub(crate) name: String,
    kinds: KindList,
    pub(crate) resource: ComponentId,
    rebuild: Task<()>,
    drop_the_dead: Task<()>,
    /// The layouts and head counts that it shows, added up; `None` once a source may have been written.
    shows: Option<(u64, usize)>,
    /// The last phase that may have written a source, to blame for a bad value.
    last_writer: String,
    pub(crate) spent: Duration,
}

impl Index {
    pub(crate) fn new(plan: IndexPlan, world: &mut World) -> Result<Self, Error> {
        let mut task = |system| Task::new(system, world).map_err(|error| error.within(&plan.name));
        Ok(Self {
            rebuild: task(plan.rebuild)?,
            drop_the_dead: task(plan.drop_the_dead)?,
            name: format!("rebuild {}", plan.name),
            kinds: plan.kinds,
            resource: plan.resource,
            shows: None,
            last_writer: String::new(),
            spent: Duration::ZERO,
        })
    }

    /// The places in `indexes` of those that `task` reads.
    pub(crate) fn read_by<Out>(task: &Task<Out>, indexes: &[Self]) -> Vec<usize> {
        let access = task.access.to_filtered_access_set();
        (0..indexes.len())
            .filter(|&i| access.combined_access().has_read(indexes[i].resource))
            .collect()
    }

    /// Whether `phase` may write what this is built from.
    pub(crate) fn is_outdated_by(&self, phase: &Task<()>) -> bool {
        let ours = self.rebuild.access.to_filtered_access_set();
        let mut sources =
            ours.filtered_accesses().iter().filter(|one| !one.access().has_any_write());
        sources.any(|source| !phase.access.get_conflicts_single(source).is_empty())
    }

    pub(crate) fn outdate(&mut self, phase: &str) {
        self.shows = None;
        phase.clone_into(&mut self.last_writer);
    }

    pub(crate) fn forget(&mut self) {
        self.shows = None;
    }

    pub(crate) fn refresh(&mut self, world: &mut World) -> Result<(), Error> {
        let population = Population::of(world);
        let kinds = self.kinds.iter().map(|&kind| &population.store.kinds()[kind]);
        let present = kinds.fold((0, 0), |sum, one| (sum.0 + one.layout(), sum.1 + one.living()));
        let staleness =
            (self.shows.is_none_or(|shown| shown.0 != present.0), self.shows != Some(present));
        // Ranks do it together, as they fill each other's halos.
        let staleness = catch(|| Ok(population.context.ranks().greatest(staleness)))?;
        let task = match staleness {
            (true, _) => &mut self.rebuild,
            (_, true) => &mut self.drop_the_dead,
            _ => return Ok(()),
        };
        self.shows = None;
        timed(&self.name, &mut self.spent, || task.run(world).map(drop)).map_err(
            |error| match self.last_writer.as_str() {
                "" => error,
                phase => error.within(format!("after phase `{phase}`")),
            },
        )?;
        self.shows = Some(present);
        Ok(())
    }
}
