//! `Agents`, the parameter through which a phase makes parallel passes, and what goes with it.
#![expect(unsafe_code, reason = "bevy's `SystemParam` is an unsafe trait")]

mod census;
mod joined;
mod me;
mod ops;
mod pass;
mod past;
mod sample;
mod spawner;
mod subsets;
mod upcoming;

use std::marker::PhantomData;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};

use bevy_ecs::change_detection::Tick;
use bevy_ecs::component::ComponentId;
use bevy_ecs::system::{Res, SystemAccess, SystemMeta, SystemParam, SystemParamValidationError};
use bevy_ecs::world::World;
use bevy_ecs::world::unsafe_world_cell::UnsafeWorldCell;

pub use self::census::Census;
pub use self::joined::{JoinedRows, RowNumbering};
pub use self::me::{Me, member_of, request, row_of};
pub use self::pass::{PassRows, pass};
pub(crate) use self::past::DoubleBuffer;
pub use self::past::Past;
pub use self::spawner::{Newcomer, Spawner};
pub use self::upcoming::upcoming_after;
use super::id_list::{IdList, KeptIdList};
use crate::base::{Error, fail, short_name};
use crate::lifecycle::{Population, PopulationResource};
use crate::storage::{DirectIds, Fetch, Ids, Kind, ListUses, RowQuery, Rows, Threads};

/// The living agents of kind `K`, with the components `D`. A phase asks for it as a parameter.
///
/// A *pass*, such as [`par_each`](Self::par_each), runs a closure for every waking agent in
/// parallel. Two kinds never conflict, so one phase may change the `Energy` of both wolves and
/// sheep.
///
/// ```
/// # use krab::prelude::*;
/// #[derive(Component)]
/// struct Age(u32);
///
/// #[derive(Kind)]
/// struct Mayfly(Age);
///
/// fn live(mut mayflies: Agents<Mayfly, &mut Age>) {
///     mayflies.par_each(|me, age| {
///         age.0 += 1;
///         if age.0 == 2 {
///             me.spawn(Mayfly(Age(0)));
///             me.spawn(Mayfly(Age(0)));
///             me.die();
///         }
///     });
/// }
///
/// let mut sim = Model::new("mayflies", |sim, _: &NoParams| {
///     sim.agents::<Mayfly>("mayflies").phase("live", live);
///     sim.setup("hatch", |mut spawner: Spawner| spawner.spawn(Mayfly(Age(0))));
/// })
/// .build()?;
/// sim.run(7)?;
/// assert_eq!(sim.inspect(|all: Agents<Mayfly, &Age>| (all.len(), all.sum(|age| age.0)))?, (8, 8));
/// # Ok::<(), krab::Error>(())
/// ```
#[doc(alias("AgentSet", "agentset", "turtles"))]
pub struct Agents<'w, K: Kind, D: Fetch = ()> {
    population: &'w Population,
    kind: usize,
    rows: Rows<'w, D>,
    /// Empty until the phase has looked up an id, so that its first look-up is checked and noted.
    direct_ids: DirectIds<'w>,
    last_uses: Arc<LastUses>,
    /// The ids that [`Census::random_agent`] draws from, listed at its first call.
    id_list: OnceLock<Arc<IdList>>,
    marker: PhantomData<K>,
}

/// What a phase has needed before, and so is likely to need again. It is prepared on all threads when the
/// phase begins, because inside a pass only one thread could do that.
#[derive(Default)]
struct LastUses {
    looks_up_ids: AtomicBool,
    /// Whether its last run drew a random agent.
    draws_agents: AtomicBool,
    id_list: KeptIdList,
}

impl LastUses {
    fn prepare<'w>(&self, ids: Ids<'w>) -> DirectIds<'w> {
        if self.draws_agents.load(Relaxed) {
            self.draws_agents.store(false, Relaxed);
            self.id_list.of_living(ids, Threads::All);
        }
        if !self.looks_up_ids.load(Relaxed) {
            return DirectIds::default();
        }
        ids.index_in_parallel();
        ids.direct()
    }
}

/// The agents' rows, for reading.
#[inline]
pub fn rows<'a, 'w, K: Kind, D: Fetch>(agents: &'a Agents<'w, K, D>) -> &'a Rows<'w, D> {
    &agents.rows
}

/// What a system keeps for a parameter that reads or writes some components of one kind.
pub struct AgentsState {
    kind: usize,
    query: RowQuery,
    /// The id of the [`PopulationResource`].
    resource: ComponentId,
    last_uses: Arc<LastUses>,
}

impl AgentsState {
    fn new(world: &mut World, kind: usize, list_uses: ListUses) -> Self {
        let query = RowQuery::new(world, kind, list_uses);
        query.check(&Population::of(world).store).unwrap_or_else(|error| fail(error));
        let resource = Res::<PopulationResource>::init_state(world);
        Self { kind, query, resource, last_uses: Arc::default() }
    }

    /// Registers a read of the population, and the access of the query. The error for a conflict
    /// names `param`.
    fn register(&self, param: fn() -> String, access: &mut SystemAccess, world: &World) {
        PopulationResource::register(self.resource, false, access);
        let ours = self.query.required_access(&Population::of(world).store, self.resource);
        if access.try_add(ours).is_err() {
            fail(Error::model(format!(
                "`{}` conflicts with an earlier parameter, as one writes what the other uses; ask \
                 for all of a kind's components in one `Agents`, and for `Past` to read other agents",
                param(),
            )));
        }
    }

    /// # Safety
    /// The state was made for `D` in this world, and the running system has registered it.
    unsafe fn rows<'w, D: Fetch>(
        &mut self,
        meta: &SystemMeta,
        world: UnsafeWorldCell<'w>,
        tick: Tick,
    ) -> Result<(&'w Population, Rows<'w, D>), SystemParamValidationError> {
        // SAFETY: the read of the population is registered, which also rules out `&mut World`.
        let resource =
            unsafe { Res::<PopulationResource>::get_param(&mut self.resource, meta, world, tick) }?;
        let population = resource.into_inner().get();
        // SAFETY: the access of the query is registered too.
        Ok((population, unsafe { self.query.rows(&population.store, world) }))
    }
}

// SAFETY: the state registers the access of the rows that it hands out.
unsafe impl<K: Kind, D: Fetch + 'static> SystemParam for Agents<'_, K, D> {
    type State = AgentsState;
    type Item<'w, 's> = Agents<'w, K, D>;

    fn init_state(world: &mut World) -> AgentsState {
        let kind = Population::of(world).store.index_of::<K>();
        AgentsState::new(world, kind, D::uses)
    }

    fn init_access(
        state: &AgentsState,
        _: &mut SystemMeta,
        access: &mut SystemAccess,
        world: &mut World,
    ) {
        state.register(short_name::<Self>, access, world);
    }

    unsafe fn get_param<'w, 's>(
        state: &'s mut AgentsState,
        meta: &SystemMeta,
        world: UnsafeWorldCell<'w>,
        tick: Tick,
    ) -> Result<Self::Item<'w, 's>, SystemParamValidationError> {
        // SAFETY: `init_state` made the state for `D`, and `init_access` registered it.
        let (population, rows) = unsafe { state.rows(meta, world, tick) }?;
        let last_uses = state.last_uses.clone();
        let direct_ids = last_uses.prepare(rows.ids());
        Ok(Agents {
            population,
            kind: state.kind,
            rows,
            direct_ids,
            last_uses,
            id_list: OnceLock::new(),
            marker: PhantomData,
        })
    }
}
