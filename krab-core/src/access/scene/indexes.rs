//! Spatial indexes that are updated at every move, birth and death in a scene.
//!
//! An index is built when a scene first reads it, and lasts until something else changes its agents.
#![expect(unsafe_code, reason = "a checked downcast would cost a virtual call for every move")]

use std::any::TypeId;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, OnceLock};

use bevy_ecs::component::ComponentId;
use bevy_ecs::world::World;
use smallvec::SmallVec;

use super::SceneState;
use super::incremental::{AnyIndex, IncrementalIndex};
use crate::base::{Error, fail, lock, short_name};
use crate::lifecycle::Population;
use crate::storage::{ComponentType, DirectAccess, KindList, KindTable, Member};

/// One declared index.
pub(crate) struct IndexSlot {
    /// The type of the index.
    pub(super) type_id: TypeId,
    /// The type of its `Place`.
    pub(super) place: ComponentType,
    place_id: ComponentId,
    pub(super) kinds: KindList,
    /// The kinds as the model wrote them.
    kinds_name: String,
    pub(super) refuses: bool,
    /// The sum of its kinds' layout versions when a scene last began.
    layout_versions: u64,
    /// The index is here while it is up to date.
    pub(super) current: OnceLock<Box<dyn AnyIndex>>,
    /// The index is here while it is out of date, which keeps its memory for the next build.
    stale: Mutex<Option<Box<dyn AnyIndex>>>,
}

impl IndexSlot {
    pub(crate) fn new<I: IncrementalIndex>(empty: I, world: &mut World) -> Self {
        Self {
            type_id: TypeId::of::<I>(),
            place: ComponentType::of::<I::Place>(),
            place_id: world.register_component::<I::Place>(),
            kinds: Population::of(world).store.indices_of::<I::Kinds>(),
            kinds_name: short_name::<I::Kinds>(),
            refuses: I::CAN_REFUSE_MOVES,
            layout_versions: 0,
            current: OnceLock::new(),
            stale: Mutex::new(Some(Box::new(empty))),
        }
    }

    /// Lets the scenes of `world` read the index. Declaring one type again does nothing.
    pub(crate) fn declare(self, world: &mut World) {
        Population::edit(world, |population, world| {
            let indexes = &mut world.resource_mut::<SceneState>().into_inner().indexes;
            if indexes.slots.iter().all(|slot| slot.type_id != self.type_id) {
                indexes.add(self, population.store.kinds_mut());
            }
        });
    }

    pub(super) fn invalidate(&mut self) {
        if let Some(index) = self.current.take() {
            *lock(&self.stale) = Some(index);
        }
    }
}

/// The indexes that hold one kind.
#[derive(Default)]
struct Subscribers {
    /// Their indices in [`SceneIndexes::slots`]. An index that can refuse a move comes first.
    slots: SmallVec<[usize; 2]>,
    /// Whether any of them is up to date or can refuse, and so must be told of changes.
    need_updates: AtomicBool,
}

/// All incremental indexes of a model.
#[derive(Default)]
pub(crate) struct SceneIndexes {
    pub(super) slots: Vec<IndexSlot>,
    /// One for each kind, in the order declared.
    subscribers: Vec<Subscribers>,
    /// Whether the running phase can also change agents without its scene, as through a `ParamSet`.
    pub(crate) may_miss_changes: bool,
    /// The updates that have begun and not ended, because they failed and the model caught that.
    pub(super) unfinished_updates: usize,
}

impl SceneIndexes {
    fn add(&mut self, slot: IndexSlot, kinds: &mut [KindTable]) {
        self.subscribers.resize_with(kinds.len(), Default::default);
        for &kind in &slot.kinds {
            let slots = &mut self.subscribers[kind].slots;
            if slot.refuses && slots.iter().any(|&other| self.slots[other].refuses) {
                let name = kinds[kind].type_name();
                fail(Error::model(format!(
                    "`{name}` is in two grids of single occupancy; declare one, with a tuple of \
                     all the kinds that cannot share a cell"
                )));
            }
            slots.insert(if slot.refuses { 0 } else { slots.len() }, self.slots.len());
            kinds[kind].mark_as_indexed(slot.place.type_id);
        }
        self.slots.push(slot);
    }

    /// The index of this type, up to date. Fails if the model has not declared it.
    #[inline]
    pub(super) fn get<I: IncrementalIndex>(&self, agents: &DirectAccess<'_>) -> &I {
        let found = self.slots.iter().find(|slot| slot.type_id == TypeId::of::<I>());
        let slot = found.unwrap_or_else(|| fail(self.undeclared::<I>()));
        // SAFETY: only `IndexSlot::new` fills a slot, and it stores the type id of the index.
        unsafe { &*std::ptr::from_ref(self.up_to_date(slot, agents)).cast::<I>() }
    }

    #[cold]
    pub(crate) fn undeclared<I: IncrementalIndex>(&self) -> Error {
        let misspelt =
            self.misspelt_occupancy(&short_name::<I::Kinds>()).filter(|_| I::CAN_REFUSE_MOVES);
        misspelt.unwrap_or_else(|| Error::model(I::undeclared()))
    }

    /// The error for an undeclared occupancy of `kinds`, if one of them is in a declared one. A second
    /// declaration would be refused, so that is no remedy.
    pub(crate) fn misspelt_occupancy(&self, kinds: &str) -> Option<Error> {
        let split = |kinds: &str| {
            Vec::from_iter(kinds.trim_matches(['(', ')', ',']).split(", ").map(str::to_owned))
        };
        let shares_a_kind = |slot: &&IndexSlot| {
            split(&slot.kinds_name).iter().any(|kind| split(kinds).contains(kind))
        };
        let declared =
            &self.slots.iter().filter(|slot| slot.refuses).find(shares_a_kind)?.kinds_name;
        Some(Error::model(format!(
            "it reads the occupancy of `{kinds}`, which is declared for `{declared}`; write `{declared}`, in that order"
        )))
    }

    /// Asks for the surroundings of an agent to be brought into the cache.
    #[inline]
    pub(super) fn prefetch(&self, agents: &DirectAccess<'_>, member: Member) {
        for &slot in &self.subscribers[member.kind as usize].slots {
            let IndexSlot { current, place, .. } = &self.slots[slot];
            if let Some(index) = current.get()
                && let Some((position, _)) = agents.shared().erased_address(member, *place)
            {
                // SAFETY: the address holds the index's `Place`, and nothing writes while the agents are borrowed.
                unsafe { index.prefetch(member, position) };
            }
        }
    }

    #[inline]
    pub(super) fn up_to_date<'a>(
        &'a self,
        slot: &'a IndexSlot,
        agents: &DirectAccess<'_>,
    ) -> &'a dyn AnyIndex {
        &**slot.current.get().unwrap_or_else(|| self.build(slot, agents))
    }

    #[cold]
    #[expect(clippy::borrowed_box, reason = "it is what the `OnceLock` gives")]
    fn build<'a>(&self, slot: &'a IndexSlot, agents: &DirectAccess<'_>) -> &'a Box<dyn AnyIndex> {
        slot.current.get_or_init(|| {
            let mut index = lock(&slot.stale).take().expect("it is current or outdated");
            index.fill(agents, &slot.kinds);
            slot.kinds
                .iter()
                .for_each(|&kind| self.subscribers[kind].need_updates.store(true, Relaxed));
            index
        })
    }

    /// Invalidates the indexes whose agents have changed rows since the last scene, or may have changed unseen.
    pub(super) fn begin_scene(&mut self, kinds: &[KindTable]) {
        self.subscribers.resize_with(kinds.len(), Default::default);
        self.subscribers.iter_mut().for_each(|one| *one.need_updates.get_mut() = false);
        for slot in &mut self.slots {
            let layout_versions = slot.kinds.iter().map(|&kind| kinds[kind].layout_version()).sum();
            let last_versions = std::mem::replace(&mut slot.layout_versions, layout_versions);
            if last_versions != layout_versions || self.may_miss_changes {
                slot.invalidate();
            }
            slot.current.get_mut().into_iter().for_each(|index| index.begin_phase());
            for &kind in &slot.kinds {
                *self.subscribers[kind].need_updates.get_mut() |=
                    slot.refuses || slot.current.get().is_some();
            }
        }
    }

    /// After a phase that may have changed agents without a scene, invalidates the indexes whose position the phase `may_write`,
    /// and the indexes that hold a kind which `has_deaths`.
    pub(crate) fn invalidate(
        &mut self,
        may_write: impl Fn(ComponentId) -> bool,
        has_deaths: impl Fn(usize) -> bool,
    ) {
        for slot in self.slots.iter_mut().filter(|slot| slot.current.get().is_some()) {
            if may_write(slot.place_id) || slot.kinds.iter().any(|&kind| has_deaths(kind)) {
                slot.invalidate();
            }
        }
    }

    /// Whether any index must be told what happens to this agent.
    #[inline(always)]
    pub(super) fn need_updates(&mut self, member: Member) -> bool {
        *self.subscribers[member.kind as usize].need_updates.get_mut()
    }

    /// Builds the index of `kind` that can refuse a position, if it has one.
    #[inline]
    pub(super) fn build_refusing_index(&self, agents: &DirectAccess<'_>, kind: usize) {
        let first = self.subscribers[kind].slots.first().map(|&slot| &self.slots[slot]);
        if let Some(slot) = first.filter(|slot| slot.refuses) {
            self.up_to_date(slot, agents);
        }
    }

    /// Tells the indexes that are up to date of a birth or, if not `is_birth`, of a death.
    pub(super) fn note_birth_or_death(
        &mut self,
        agents: &DirectAccess<'_>,
        member: Member,
        is_birth: bool,
    ) {
        self.unfinished_updates += 1;
        for &slot in &self.subscribers[member.kind as usize].slots {
            match self.slots[slot].current.get_mut() {
                Some(index) if is_birth => index.insert(agents, member),
                Some(index) => index.remove(agents, member),
                None => {}
            }
        }
        self.unfinished_updates -= 1;
    }

    /// Tells the indexes of `P` that are up to date of a move, and says whether they all allow it.
    #[inline]
    pub(super) fn note_move<P: 'static>(&mut self, member: Member, from: P, to: P) -> bool {
        self.unfinished_updates += 1;
        let is_allowed = self.subscribers[member.kind as usize].slots.iter().all(|&slot| {
            let IndexSlot { current, place, .. } = &mut self.slots[slot];
            let index = current.get_mut().filter(|_| place.type_id == TypeId::of::<P>());
            let [from, to] = [&from, &to].map(|place| std::ptr::from_ref(place).cast());
            // SAFETY: `P` was just seen to be the index's `Place`.
            index.is_none_or(|index| unsafe { index.shift(member, from, to) })
        });
        self.unfinished_updates -= 1;
        is_allowed
    }
}
