//! The access of one turn of a parallel round.
//!
//! The proofs here rest on two facts. `TurnLimits` lets a turn touch only what it declared, and
//! `Round::run_in_parallel` requires that no two tasks declare the same agent or nearby places.
#![expect(unsafe_code, reason = "tasks reach different rows of the same columns")]

use std::any::TypeId;
use std::cell::RefCell;
use std::ptr::from_ref;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use rand::Rng;

use super::batch::{Newborn, TaskOutcome};
use super::limits::{Stage, TurnLimits};
use super::packed::PackedArea;
use super::random_agent::ListInUse;
use crate::access::reach::Reach;
use crate::access::scene::{
    IncrementalIndex, LentIndex, Primitives, Scene, SceneAccess, fail_not_alive, unless_indexed,
};
use crate::base::{Reservation, Stream, fail, short_name};
use crate::lifecycle::{RequestBody, TaskBuffer};
use crate::storage::{
    AgentId, BoxedNewborn, Component, ComponentType, Kind, Kinds, Lookup, Member, PLACEHOLDER,
    SharedAccess, Writable, fail_missing_component,
};

/// The [`Scene`] that an agent gets in a parallel round. It has the same methods, except those that
/// concern all agents, and each fails for what is beyond the turn's reach or is not among its partners.
///
/// The [`Member`] of an agent that was born in the round is valid only until the turn ends.
pub type Turn<'t> = Scene<'t, TurnAccess<'t>>;

/// The [`SceneAccess`] of a [`Turn`].
pub struct TurnAccess<'t> {
    pub(super) limits: &'t TurnLimits<'t>,
    // These repeat what `limits` holds, to save loads in a loop over neighbours.
    agents: SharedAccess<'t>,
    positions: &'t [Vec<AtomicU64>],
    area: PackedArea,
    /// The type of the round's position, or of something that is no component.
    position_type: TypeId,

    indexes: TaskIndexes<'t>,
    /// For each kind, the rows that the task has killed.
    deaths: Vec<Vec<u32>>,
    pub(super) death_count: usize,
    requests: Option<Box<TaskBuffer>>,
    /// The list that `random_agent` last drew from.
    pub(super) list: RefCell<Option<ListInUse>>,
    newborn_memory: Reservation,
}

/// The spatial indexes that a task has.
pub(super) enum TaskIndexes<'t> {
    /// In a round in space: indexes of the round's position that no other task has.
    Own(&'t mut [LentIndex]),
    /// In a round with partners, where no turn changes them.
    Common(&'t [LentIndex]),
}

/// What a newborn takes besides its components.
const BYTES_PER_NEWBORN: usize = 3 * size_of::<Newborn>();

/// The course of a task.
impl<'t> TurnAccess<'t> {
    pub(super) fn new(limits: &'t TurnLimits<'t>, mut indexes: TaskIndexes<'t>) -> Self {
        if let TaskIndexes::Own(indexes) = &mut indexes {
            indexes.iter_mut().for_each(|index| index.set_limit(limits.area()));
        }
        let (batch, (area, deaths, death_count, requests, list, newborn_memory)) =
            (limits.batch, Default::default());
        Self {
            limits,
            agents: batch.agents,
            positions: batch.reach.map_or(&[], |_| &batch.positions.by_kind),
            area,
            position_type: batch
                .reach
                .map_or(TypeId::of::<Reach>(), |reach| reach.position.type_id),
            indexes,
            deaths,
            death_count,
            requests,
            list,
            newborn_memory,
        }
    }

    /// Ends the current lane, if there is one, and begins the lane with this number.
    pub(super) fn begin_lane(&mut self, number: usize) {
        self.end_lane();
        self.limits.lane.set((number as u64, self.limits.newborns.borrow().len()));
    }

    /// Takes the lane's newborns out of the indexes. The round puts them back under their lasting rows.
    fn end_lane(&mut self) {
        let limits = self.limits;
        let (first, end) = (limits.lane.get().1, limits.newborns.borrow().len());
        for nth in first..end {
            let member = limits.newborns.borrow()[nth].boxed.member();
            if limits.is_alive(member) {
                self.update_indexes(member, false);
            }
        }
    }

    /// Begins an agent's turn, and gives its stream. `None` if the agent has died or fallen asleep.
    #[inline]
    pub(super) fn begin_turn(&mut self, me: Member) -> Option<Stream> {
        let (limits, kind_table) = (self.limits, self.agents.kind_table(me));
        let asleep = kind_table.asleep();
        if !limits.is_alive(me) || (asleep.count() > 0 && asleep.contains(me.row as usize)) {
            return None;
        }
        if let (Some(reach), TaskIndexes::Own(indexes)) = (limits.batch.reach, &mut self.indexes) {
            limits.begin(me.id, Stage::InSpace);
            let (position, _) =
                self.agents.erased_address(me, reach.position).expect("the kind has it");
            // SAFETY: the address holds a position, and the agent is within this task's reach.
            let centre @ [x, y, z] = unsafe { reach.coordinates(position) };
            limits.area.borrow_mut().centre_on(me.id, x, y, z);
            indexes.iter_mut().for_each(|index| index.centre_limit_on(me.id, centre));
            self.area = limits.batch.positions.packing.area_around(limits.batch.positions.of(me));
            limits.packed_area.set(self.area);
        } else {
            limits.begin(me.id, Stage::Choosing);
            limits.read.borrow_mut().clear();
        }
        Some(limits.batch.streams.of(me.id.0))
    }

    /// Prefetches what the indexes hold around an agent, if the agent is in `home`, which is within this task's reach.
    #[inline]
    pub(super) fn prefetch_surroundings(&self, member: Member, home: PackedArea) {
        let batch = self.limits.batch;
        if let (Some(reach), TaskIndexes::Own(indexes)) = (batch.reach, &self.indexes)
            && home.contains(batch.positions.of(member))
            && let Some((position, _)) = self.agents.erased_address(member, reach.position)
        {
            // SAFETY: the address holds the `Place` of these indexes, and no other task can move the agent.
            indexes.iter().for_each(|index| unsafe { index.prefetch(member, position) });
        }
    }

    pub(super) fn finish(mut self) -> TaskOutcome {
        self.end_lane();
        let batch = self.limits.batch;
        for (kind_table, rows) in self.agents.store().kinds().iter().zip(&self.deaths) {
            kind_table.count_deaths(rows);
        }
        if let Some(requests) = &mut self.requests {
            TaskBuffer::flush_requests(
                std::slice::from_mut(requests),
                batch.requests,
                batch.context,
            );
        }
        self.newborn_memory.release(batch.context.memory(), BYTES_PER_NEWBORN);
        TaskOutcome { newborns: self.limits.newborns.take(), deaths: self.death_count }
    }
}

/// What the methods of a turn share.
impl TurnAccess<'_> {
    /// The usual case in space: the member has a row, and is within reach.
    #[inline(always)]
    fn is_in_area(&self, member: Member) -> bool {
        static NONE: Vec<AtomicU64> = Vec::new();
        let of_kind = self.positions.get(member.kind as usize).unwrap_or(&NONE);
        of_kind
            .get(member.row as usize)
            .is_some_and(|position| self.area.contains(position.load(Relaxed)))
    }

    /// The address of the member's `C`, and whether only a move may change it. `None` if it has no `C`, or the
    /// turn may not touch it. No other task can reach the address.
    ///
    /// This neither writes nor fails, so the compiler can lift most of it out of a loop over neighbours. It
    /// leaves the member's id unused, which such a loop then need not load.
    #[inline(always)]
    fn address<C: Component>(&self, member: Member) -> Option<(*mut C, bool)> {
        let (usual, is_in_area) =
            (self.agents.address_in_main_table::<C>(member), self.is_in_area(member));
        let is_position = self.position_type == TypeId::of::<C>();
        if is_in_area && let Some((address, is_indexed)) = usual {
            return Some((address, is_indexed || is_position));
        }
        std::hint::cold_path();
        let (address, is_indexed) = search::<C>(self.limits, member.kind, member.row, is_in_area);
        (!address.is_null()).then_some((address, is_indexed || is_position))
    }

    #[inline(always)]
    fn require_address<C: Component>(&self, member: Member) -> (*mut C, bool) {
        self.address(member)
            .unwrap_or_else(|| fail_to_reach(self.limits, member.kind, member.row, short_name::<C>))
    }

    /// A living member whose flags may be set.
    fn find_to_flag(&self, agent: impl Lookup) -> Option<Member> {
        let member = self.find(agent)?;
        if self.limits.newborn(member).is_none() {
            self.agents
                .ids(self.agents.kind_table(member))
                .require_in(member.row as usize, member.id);
        }
        Some(member)
    }

    /// Tells the indexes of a birth or, if not `is_birth`, of a death. The member is within reach.
    fn update_indexes(&mut self, member: Member, is_birth: bool) {
        let limits = self.limits;
        let (Some(reach), TaskIndexes::Own(indexes)) = (limits.batch.reach, &mut self.indexes)
        else {
            return;
        };
        if let Some((position, _)) = limits.address(member, reach.position) {
            // SAFETY: the address holds the round's position, which is the `Place` of these indexes.
            indexes
                .iter_mut()
                .for_each(|index| unsafe { index.insert_or_remove(member, position, is_birth) });
        }
    }

    /// Fails if the turn has chosen partners and `does` something to an agent that is in a space.
    fn require_no_space(&self, kind: usize, does: &str) {
        let kind_table = &self.agents.store().kinds()[kind];
        if self.limits.batch.reach.is_none() && kind_table.is_indexed() {
            let kind = kind_table.type_name();
            self.limits.refuse(format_args!(
                "{does} a `{kind}`, which is in a space, and a turn with partners does not reach \
                 spaces; use `par_each_shuffled`"
            ));
        }
    }

    /// Fails unless the position at this address is in the world and within reach. Gives it packed.
    ///
    /// # Safety
    /// The address holds a position of the type of `reach`, which no other task can reach.
    #[inline]
    unsafe fn require_place(
        &self,
        reach: &Reach,
        position: *const u8,
        does: &str,
        id: AgentId,
    ) -> u64 {
        // SAFETY: passed on to the caller.
        let (place, extent) = (unsafe { reach.coordinates(position) }, &reach.shape.extent);
        if !extent.contains(place) {
            let place = extent.describe(place);
            self.limits.refuse(format_args!(
                "{does} agent {id} at {place}, which is outside the world; find places with `shift`"
            ));
        }
        if !self.limits.allows(place, 0.0) {
            self.limits
                .area()
                .refuse(format_args!("{does} agent {id} at {}", extent.describe(place)));
        }
        self.limits.batch.positions.packing.pack(place)
    }

    /// Notes a move of a living member within reach, and says whether the indexes allow it.
    ///
    /// # Safety
    /// Both addresses hold positions of the round's type, which no other task can reach.
    unsafe fn note_move(&mut self, member: Member, from: *const u8, to: *const u8) -> bool {
        let limits = self.limits;
        let reach = limits.batch.reach.expect("the round has a position");
        // SAFETY: passed on to the caller.
        let position = unsafe { self.require_place(reach, to, "puts", member.id) };
        if let TaskIndexes::Own(indexes) = &mut self.indexes {
            // SAFETY: the round's position is the `Place` of these indexes.
            if !indexes.iter_mut().all(|index| unsafe { index.shift(member, from, to) }) {
                return false;
            }
        }
        match limits.newborn(member) {
            Some(mut newborn) => newborn.position = Some(position),
            None => {
                self.positions[member.kind as usize][member.row as usize].store(position, Relaxed)
            }
        }
        true
    }

    fn add_newborn(&mut self, boxed: BoxedNewborn, bytes: usize) -> Member {
        let (limits, member) = (self.limits, boxed.member());
        let count = limits.newborns.borrow().len() + 1;
        let units = count * (BYTES_PER_NEWBORN + bytes).div_ceil(BYTES_PER_NEWBORN);
        self.newborn_memory.cover(
            limits.batch.context.memory(),
            units,
            BYTES_PER_NEWBORN,
            "blocks of newborns in a round",
        );
        let position = limits.batch.reach.and_then(|reach| {
            let (position, _) = self.agents.address_in_newborn(&boxed, reach.position)?;
            // SAFETY: the address holds the round's position, in a box that only this task has.
            Some(unsafe { self.require_place(reach, position, "spawns", member.id) })
        });
        // It counts as dead until the indexes have taken it, in case the model catches their failure.
        let newborn = Newborn { boxed, position, is_dead: true, is_asleep: false };
        limits.newborns.borrow_mut().push(newborn);
        self.update_indexes(member, true);
        limits.newborns.borrow_mut()[count - 1].is_dead = false;
        member
    }

    fn kill_member(&mut self, member: Member) {
        self.require_no_space(member.kind as usize, "kills");
        self.update_indexes(member, false);
        if let Some(mut newborn) = self.limits.newborn(member) {
            newborn.is_dead = true;
            return;
        }
        self.agents.kind_table(member).kill_uncounted(member.row as usize);
        self.deaths.resize_with(self.agents.store().kinds().len(), Vec::new);
        self.deaths[member.kind as usize].push(member.row);
        self.death_count += 1;
        self.limits.has_killed.set(true);
    }

    #[cold]
    fn fail_missing_index<I: IncrementalIndex>(&self) -> ! {
        if self.limits.batch.declared_indexes.is_declared(TypeId::of::<I>()) {
            self.limits.area().refuse(format_args!("reads a space with another type of position"));
        }
        fail(self.limits.batch.declared_indexes.undeclared::<I>())
    }
}

/// The slow path of [`TurnAccess::address`]. A null address stands for `None`.
#[inline(never)]
fn search<C: Component>(
    limits: &TurnLimits<'_>,
    kind: u32,
    row: u32,
    is_in_area: bool,
) -> (*mut C, bool) {
    let member = Member { kind, row, ..PLACEHOLDER };
    let found = (is_in_area || limits.allows_row(member))
        .then(|| limits.address(member, ComponentType::of::<C>()));
    found
        .flatten()
        .map_or((std::ptr::null_mut(), false), |(address, is_indexed)| (address.cast(), is_indexed))
}

/// Fails with the reason why [`TurnAccess::address`] has found nothing.
#[cold]
fn fail_to_reach(limits: &TurnLimits<'_>, kind: u32, row: u32, component: fn() -> String) -> ! {
    let member = limits.member_at(kind, row);
    if limits.locate(member).is_none() {
        fail_not_alive(member.id);
    }
    fail_missing_component(member.id, component)
}

impl SceneAccess for TurnAccess<'_> {}

impl Primitives for TurnAccess<'_> {
    #[inline]
    fn find(&self, agent: impl Lookup) -> Option<Member> {
        match agent.as_member() {
            Some(member) if self.is_in_area(member) => {
                self.agents.store().is_alive(member).then_some(member)
            }
            _ => self.limits.locate(agent).filter(|&member| self.limits.is_alive(member)),
        }
    }

    #[inline(always)]
    fn get<C: Component>(&self, member: Member) -> Option<&C> {
        // SAFETY: the address holds a `C`. Writing it takes `&mut self` in this task, and no other task may.
        self.address(member).map(|(address, _)| unsafe { &*address })
    }

    #[inline(always)]
    fn get_mut<C: Component>(&mut self, member: Member) -> Option<&mut C> {
        let (address, is_indexed) = self.address(member)?;
        // SAFETY: the address holds a `C`. A turn is borrowed mutably only while it acts, and then no other
        // task touches its agents.
        Some(unless_indexed(Writable { value: unsafe { &mut *address }, is_indexed }))
    }

    #[inline(always)]
    fn read<C: Component>(&self, member: Member) -> &C {
        // SAFETY: as in `get`.
        unsafe { &*self.require_address(member).0 }
    }

    #[inline(always)]
    fn write<C: Component>(&mut self, member: Member) -> &mut C {
        let (address, is_indexed) = self.require_address(member);
        // SAFETY: as in `get_mut`.
        unless_indexed(Writable { value: unsafe { &mut *address }, is_indexed })
    }

    #[inline]
    fn move_to<P: Component + Copy>(&mut self, member: Member, place: P) -> bool {
        let (position, is_indexed) = self.require_address::<P>(member);
        if self.position_type == TypeId::of::<P>() {
            // SAFETY: `P` is the round's position, and the member is within reach.
            if !unsafe { self.note_move(member, position.cast(), from_ref(&place).cast()) } {
                return false;
            }
        } else if is_indexed {
            self.require_no_space(member.kind as usize, "moves");
            self.limits.area().refuse(format_args!(
                "moves agent {} in a space with another type of position",
                member.id
            ));
        }
        // SAFETY: as in `get_mut`.
        unsafe { *position = place };
        true
    }

    fn spawn<K: Kind>(&mut self, newborn: K) -> Member {
        let (limits, store) = (self.limits, self.agents.store());
        let (kind, nth) = (store.index_of::<K>(), limits.newborns.borrow().len());
        self.require_no_space(kind, "spawns");
        let boxed = BoxedNewborn::new(
            newborn,
            &store.kinds()[kind],
            nth,
            limits.next_id(),
            limits.agent.get(),
        );
        self.add_newborn(boxed, size_of::<K>())
    }

    #[inline]
    fn kill(&mut self, agent: impl Lookup) -> bool {
        self.find_to_flag(agent).map(|member| self.kill_member(member)).is_some()
    }

    fn set_asleep(&mut self, agent: impl Lookup, asleep: bool) -> Option<bool> {
        let member = self.find_to_flag(agent)?;
        let (kind_table, row) = (self.agents.kind_table(member), member.row as usize);
        Some(match self.limits.newborn(member) {
            Some(mut newborn) => std::mem::replace(&mut newborn.is_asleep, asleep),
            None if asleep => !kind_table.sleep(row),
            None => kind_table.wake(row),
        })
    }

    fn is_asleep(&self, member: Member) -> bool {
        let in_table = || self.agents.kind_table(member).asleep().contains(member.row as usize);
        self.limits.newborn(member).map_or_else(in_table, |newborn| newborn.is_asleep)
    }

    #[inline(always)]
    fn kind_of(&self, member: Member) -> TypeId {
        self.agents.kind_table(member).type_id()
    }

    #[inline]
    fn random_agent<Ks: Kinds>(&self, _: &mut impl Rng) -> Option<AgentId> {
        if self.limits.batch.reach.is_some() {
            self.limits.area().refuse(format_args!("draws from all agents"));
        }
        self.limits.refuse(format_args!(
            "draws from all agents while it acts; draw its partners while it chooses"
        ))
    }

    fn request<T: RequestBody>(&mut self, from: impl Lookup, body: T) {
        // Requests are sorted by their agent, and only those of one task keep their order.
        self.limits.require_sole_use(from.agent_id(), "acts for");
        let context = self.limits.batch.context;
        self.requests
            .get_or_insert_with(|| Box::new(TaskBuffer::new(context.clone())))
            .add_request(from.agent_id(), body);
    }

    #[inline]
    fn index<I: IncrementalIndex>(&self) -> &I {
        let indexes = match &self.indexes {
            TaskIndexes::Own(indexes) => &**indexes,
            TaskIndexes::Common(indexes) => indexes,
        };
        let found = indexes.iter().find_map(LentIndex::downcast);
        found.unwrap_or_else(|| self.fail_missing_index::<I>())
    }
}
