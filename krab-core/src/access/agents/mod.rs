//! `Agents` as a bevy system parameter: what it registers, and how it finds its tables.
#![expect(unsafe_code, reason = "bevy's `SystemParam` is an unsafe trait")]

mod census;
mod joined;
mod me;
mod ops;
mod pass;
mod past;
mod sample;
mod spawner;

use std::marker::PhantomData;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};

use bevy_ecs::change_detection::Tick;
use bevy_ecs::component::ComponentId;
use bevy_ecs::query::FilteredAccess;
use bevy_ecs::resource::IS_RESOURCE;
use bevy_ecs::system::{Res, SystemAccess, SystemMeta, SystemParam, SystemParamValidationError};
use bevy_ecs::world::World;
use bevy_ecs::world::unsafe_world_cell::UnsafeWorldCell;

pub use self::census::Census;
use self::census::Roll;
pub(crate) use self::census::Turnover;
pub use self::joined::{Joined, RowNumbering};
pub use self::me::{Me, member_of, request, row_of};
pub use self::pass::{Visitor, pass};
pub use self::past::Past;
pub use self::spawner::{Newcomer, Spawner};
use crate::base::{Error, fail, short_name};
use crate::lifecycle::{Books, Population};
use crate::storage::{Fetch, Kind, Rows, Use};

/// The living agents of kind `K`, with the components `D`. A phase asks for it as a parameter.
///
/// Two kinds never conflict, so one phase may change the `Energy` of both wolves and sheep.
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
pub struct Agents<'w, K: Kind, D: Fetch = ()> {
    pub(crate) population: &'w Population,
    pub(crate) kind: usize,
    pub(crate) rows: Rows<'w, D>,
    /// Whether this phase has ever looked up an id, and so is likely to again.
    pub(crate) looks_up_ids: Arc<AtomicBool>,
    /// For a census to draw from.
    pub(crate) roll: OnceLock<Roll>,
    marker: PhantomData<K>,
}

/// The agents' rows, for reading.
#[inline]
pub fn rows<'a, 'w, K: Kind, D: Fetch>(agents: &'a Agents<'w, K, D>) -> &'a Rows<'w, D> {
    &agents.rows
}

pub struct AgentsState {
    kind: usize,
    uses: Arc<[Use]>,
    books: ComponentId,
    looks_up_ids: Arc<AtomicBool>,
}

impl AgentsState {
    pub(crate) fn new<D: Fetch>(world: &mut World, kind: usize) -> Self {
        let mut uses = Vec::new();
        D::uses(world, &mut uses);
        let books = Res::<Books>::init_state(world);
        check_uses(&uses, Population::of(world), kind).unwrap_or_else(|error| fail(error));
        Self { kind, uses: uses.into(), books, looks_up_ids: Arc::default() }
    }

    /// Registers the books, the ids and each column in `uses`, on the tables that
    /// `Roster::find_tables` admits. Blames any conflict on `Param`.
    pub(crate) fn register<Param>(&self, access: &mut SystemAccess, world: &World) {
        self.register_as(short_name::<Param>, access, world);
    }

    fn register_as(&self, param: fn() -> String, access: &mut SystemAccess, world: &World) {
        Books::register(self.books, false, access);
        let population = Population::of(world);
        let roster = &population.rosters[self.kind];
        let mut ours = FilteredAccess::default();
        ours.add_read(roster.id_column.id);
        ours.and_without(IS_RESOURCE);
        // No agent has them. It tells this access from that of a raw query.
        ours.and_without(self.books);
        population.rivals(self.kind).into_iter().for_each(|rival| ours.and_without(rival));
        for used in self.uses.iter() {
            // Not `FilteredAccess::add_read`, which would claim we skip tables without the column.
            let columns = ours.access_mut();
            if used.writes { columns.add_write(used.id) } else { columns.add_read(used.id) }
        }
        if access.try_add(ours).is_err() {
            fail(Error::model(format!(
                "`{}` conflicts with an earlier parameter, as one writes what the other uses; ask \
                 for all of a kind's components in one `Agents`, and for `Past` to read other agents",
                param(),
            )));
        }
    }

    /// # Safety
    /// It was made for `D` in this world, and the running system has registered it.
    pub(crate) unsafe fn rows<'w, D: Fetch>(
        &mut self,
        meta: &SystemMeta,
        world: UnsafeWorldCell<'w>,
        tick: Tick,
    ) -> Result<(&'w Population, Rows<'w, D>), SystemParamValidationError> {
        // SAFETY: the read of the books is registered.
        let books = unsafe { Res::<Books>::get_param(&mut self.books, meta, world, tick) }?;
        let population = books.into_inner().get();
        // SAFETY: the access is registered, so bevy keeps the tables and the columns for us.
        let rows = unsafe { Rows::new(&population.rosters[self.kind], world, self.uses.clone()) };
        Ok((population, rows))
    }
}

// SAFETY: the state registers the access of the rows that it hands out.
unsafe impl<K: Kind, D: Fetch + 'static> SystemParam for Agents<'_, K, D> {
    type State = AgentsState;
    type Item<'w, 's> = Agents<'w, K, D>;

    fn init_state(world: &mut World) -> AgentsState {
        let kind = Population::of(world).declared::<K>().unwrap_or_else(|error| fail(error));
        AgentsState::new::<D>(world, kind)
    }

    fn init_access(
        state: &AgentsState,
        _: &mut SystemMeta,
        access: &mut SystemAccess,
        world: &mut World,
    ) {
        state.register::<Self>(access, world);
    }

    unsafe fn get_param<'w, 's>(
        state: &'s mut AgentsState,
        meta: &SystemMeta,
        world: UnsafeWorldCell<'w>,
        tick: Tick,
    ) -> Result<Self::Item<'w, 's>, SystemParamValidationError> {
        // SAFETY: `init_state` made it for `D`, and `init_access` registered it.
        let (population, rows) = unsafe { state.rows(meta, world, tick) }?;
        if state.looks_up_ids.load(Relaxed) {
            rows.ids().index_in_parallel();
        }
        let looks_up_ids = state.looks_up_ids.clone();
        Ok(Agents {
            population,
            kind: state.kind,
            rows,
            looks_up_ids,
            roll: OnceLock::new(),
            marker: PhantomData,
        })
    }
}

fn check_uses(uses: &[Use], population: &Population, kind: usize) -> Result<(), Error> {
    let kind_name = (population.rosters[kind].type_name)();
    let optional = || population.optional.iter().map(|optional| &optional.column);
    for (i, used) in uses.iter().enumerate() {
        let name = &used.type_name;
        if uses[..i].iter().any(|other| other.id == used.id && (other.writes || used.writes)) {
            let message =
                format!("it asks each `{kind_name}` for `{name}` twice; ask once, as `&mut`");
            return Err(Error::model(message));
        }
        let mut declared = population.rosters[kind].home_columns().chain(optional());
        if !used.optional && !declared.any(|column| column.id == used.id) {
            return Err(Error::model(format!(
                "a `{kind_name}` has no `{name}`; add it to the kind's struct, or declare it with \
                 `sim.optional::<{name}>(\"name\")` if only some agents have it"
            )));
        }
    }
    Ok(())
}
