//! Which agents and places the current turn may touch. Every access of a turn passes this check, and
//! that is what keeps the tasks of a batch apart.
//!
//! A check never depends on what another task is doing. Another task may be moving the agent in
//! question, but only among places that are all out of this turn's reach.
#![expect(
    unsafe_code,
    reason = "borrowing a `RefCell` is a write, which slows loops over neighbours"
)]

use std::cell::{Cell, RefCell, RefMut};
use std::sync::atomic::Ordering::Relaxed;

use super::batch::{Batch, Newborn};
use super::packed::PackedArea;
use crate::access::reach::TurnArea;
use crate::base::{Error, Key, fail};
use crate::storage::{
    AgentId, ComponentType, Coordinates, FIRST_PROVISIONAL_ROW, Lookup, Member, PLACEHOLDER,
    fail_outlived_turn,
};

/// A list of partners is sorted only if it is longer than this.
const MAX_UNSORTED: usize = 8;

/// The limits of the turn that one task is running.
pub struct TurnLimits<'t> {
    pub(super) batch: &'t Batch<'t>,
    pub(super) agent: Cell<AgentId>,
    stage: Cell<Stage>,
    pub(super) area: RefCell<TurnArea>,
    pub(super) packed_area: Cell<PackedArea>,
    /// The agent and its partners, by id, each with its member if it has one.
    partners: RefCell<Vec<(AgentId, Option<Member>)>>,
    /// The kind and the row of each of those members, if they are many.
    partner_rows: RefCell<Vec<(u32, u32)>>,
    /// The agents that the current choice has read, and so depends on.
    pub(super) read: RefCell<Vec<AgentId>>,
    /// Whether a choice of this task has read a component, so that later ones probably will.
    pub(super) has_read_components: Cell<bool>,
    /// Whether this task has killed an agent, which its kind does not count until the task ends.
    pub(super) has_killed: Cell<bool>,
    /// The newborns of the task. A provisional row is an index into them.
    pub(super) newborns: RefCell<Vec<Newborn>>,
    /// The number of the current lane, and how many newborns the task had when the lane began.
    pub(super) lane: Cell<(u64, usize)>,
    /// How many newborns the task had when the turn began.
    newborns_before_turn: Cell<usize>,
}

/// What the current turn is doing.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Stage {
    /// It acts within its reach.
    InSpace,
    /// It chooses partners, and may read anything, as no task writes meanwhile.
    Choosing,
    /// It acts on the partners that it has chosen.
    WithPartners,
}

impl<'t> TurnLimits<'t> {
    pub(super) fn new(batch: &'t Batch<'t>) -> Self {
        let (agent, packed_area, partners, partner_rows, read, newborns, lane) = Default::default();
        let (has_read_components, has_killed, newborns_before_turn) = Default::default();
        let area = RefCell::new(batch.reach.map(|reach| reach.area()).unwrap_or_default());
        let stage =
            Cell::new(if batch.reach.is_some() { Stage::InSpace } else { Stage::WithPartners });
        Self {
            batch,
            agent,
            stage,
            area,
            packed_area,
            partners,
            partner_rows,
            read,
            has_read_components,
            has_killed,
            newborns,
            lane,
            newborns_before_turn,
        }
    }

    /// Begins the turn of `agent`, or one of its two parts.
    #[inline]
    pub(super) fn begin(&self, agent: AgentId, stage: Stage) {
        self.agent.set(agent);
        self.stage.set(stage);
        self.newborns_before_turn.set(self.newborns.borrow().len());
    }

    /// Lets `me` act on itself and its `partners`, each with its member if it has one.
    #[inline]
    pub(super) fn begin_with_partners(
        &self,
        me: Member,
        partners: impl Iterator<Item = (AgentId, Option<Member>)>,
    ) {
        self.begin(me.id, Stage::WithPartners);
        let mut all = self.partners.borrow_mut();
        all.clear();
        all.push((me.id, Some(me)));
        all.extend(partners);
        if all.len() > MAX_UNSORTED {
            all.sort_unstable_by_key(|partner| partner.0);
            let mut rows = self.partner_rows.borrow_mut();
            rows.clear();
            rows.extend(
                all.iter().filter_map(|partner| partner.1).map(|member| (member.kind, member.row)),
            );
            rows.sort_unstable();
        }
    }

    /// Whether everything within `radius` of `place` is within reach, in a round in space.
    #[inline(always)]
    pub fn allows(&self, place: Coordinates, radius: f64) -> bool {
        // SAFETY: `allows` cannot borrow the area again.
        unsafe { self.area.try_borrow_unguarded() }.is_ok_and(|area| area.allows(place, radius))
    }

    /// The places within reach, in a round in space.
    pub fn area(&self) -> TurnArea {
        *self.area.borrow()
    }

    /// Fails unless the turn may use what is stored about the agent with this id.
    #[inline]
    pub fn require_agent(&self, id: AgentId) {
        self.require_sole_use(id, "uses the edges of");
    }

    /// Fails unless no turn of another task can use this id, saying that the turn `does` something to it.
    #[inline]
    pub(super) fn require_sole_use(&self, id: AgentId, does: &str) {
        let is_sole = match self.stage.get() {
            Stage::Choosing => return self.note_read(id),
            // Another task may give an unused id to a newborn.
            Stage::WithPartners => self.locate_partner(id).is_some() || id.0 < self.batch.first_id,
            // An agent that died earlier may still have a row or not, which must make no difference.
            Stage::InSpace => self.locate_in_space(id, None).is_some_and(|member| {
                member.row >= FIRST_PROVISIONAL_ROW || !self.batch.positions.was_dead(member)
            }),
        };
        if !is_sole {
            self.refuse(format_args!(
                "{does} agent {id}, who is dead or not yet born and so beyond any reach; test it with `find` first"
            ));
        }
    }

    /// The agent whose turn it is, and the key of the round.
    pub(crate) fn turn(&self) -> (AgentId, Key) {
        (self.agent.get(), self.batch.streams.key())
    }

    /// The agent, dead or alive. `None` if it is known not to be alive. Fails if the turn may not touch it.
    #[inline]
    pub(super) fn locate(&self, agent: impl Lookup) -> Option<Member> {
        match self.stage.get() {
            Stage::WithPartners => self.locate_partner(agent.agent_id()),
            _ => self.locate_by(agent.agent_id(), agent.as_member()),
        }
    }

    #[inline(never)]
    fn locate_by(&self, id: AgentId, member: Option<Member>) -> Option<Member> {
        match self.stage.get() {
            Stage::InSpace => self.locate_in_space(id, member),
            Stage::WithPartners => self.locate_partner(id),
            Stage::Choosing => {
                self.note_read(id);
                member
                    .filter(|member| member.row < FIRST_PROVISIONAL_ROW)
                    .or_else(|| self.look_up(id))
            }
        }
    }

    #[inline]
    pub(super) fn note_read(&self, id: AgentId) {
        // A turn always reserves its own agent.
        if id != self.agent.get() {
            self.read.borrow_mut().push(id);
        }
    }

    fn locate_in_space(&self, id: AgentId, member: Option<Member>) -> Option<Member> {
        let member = member
            .filter(|member| member.row < FIRST_PROVISIONAL_ROW)
            .or_else(|| self.look_up(id))?;
        let (positions, area) = (self.batch.positions, self.packed_area.get());
        let position = match self.newborn(member).map(|newborn| newborn.position) {
            Some(_) if self.is_born_in_this_turn(member) => return Some(member),
            Some(position) => position,
            None => positions.get(member).map(|position| position.load(Relaxed)),
        };
        match position {
            Some(position) if area.contains(position) => Some(member),
            _ if positions.was_dead(member) => None,
            Some(_) => self.area().refuse(format_args!("touches agent {id}")),
            None => {
                let position =
                    self.batch.reach.map(|reach| (reach.position_name)()).unwrap_or_default();
                self.area().refuse(format_args!("touches agent {id}, who has no `{position}`"))
            }
        }
    }

    #[inline]
    fn locate_partner(&self, id: AgentId) -> Option<Member> {
        let partners = self.partners.borrow();
        let found = match partners.len() {
            ..=MAX_UNSORTED => partners.iter().find(|partner| partner.0 == id),
            _ => partners
                .binary_search_by_key(&id, |partner| partner.0)
                .ok()
                .map(|place| &partners[place]),
        };
        found.map_or_else(|| Some(self.own_newborn_or_fail(id)), |partner| partner.1)
    }

    #[inline(never)]
    fn own_newborn_or_fail(&self, id: AgentId) -> Member {
        let newborn = self.look_up(id).filter(|&member| self.is_born_in_this_turn(member));
        newborn.unwrap_or_else(|| {
            self.refuse(format_args!(
                "touches agent {id}, beyond the reach of its turn, which is itself and the \
                 partners it chose; return agent {id} among them"
            ))
        })
    }

    /// Ends the run because the turn's agent does `what`, which includes the remedy.
    #[cold]
    pub(super) fn refuse(&self, what: std::fmt::Arguments<'_>) -> ! {
        fail(Error::model(format!("agent {} {what}", self.agent.get())))
    }

    /// The agent with this id, unchecked. Of the batch's newborns, it finds only those of the current lane.
    #[inline]
    pub(super) fn look_up(&self, id: AgentId) -> Option<Member> {
        let Some(offset) = id.0.checked_sub(self.batch.first_id) else {
            return self.batch.agents.find(id);
        };
        let (newborns, nth) = (self.newborns.borrow(), (offset / self.batch.lanes) as usize);
        let member = newborns[self.lane.get().1..].get(nth)?.boxed.member();
        (member.id == id).then_some(member)
    }

    /// The id of the current lane's next newborn.
    pub(super) fn next_id(&self) -> AgentId {
        let (lane, born_before) = self.lane.get();
        let nth = (self.newborns.borrow().len() - born_before) as u64;
        AgentId(self.batch.first_id + nth * self.batch.lanes + lane)
    }

    /// The record of a member that has a provisional row.
    #[inline]
    pub(super) fn newborn(&self, member: Member) -> Option<RefMut<'_, Newborn>> {
        let nth = member.row.checked_sub(FIRST_PROVISIONAL_ROW)? as usize;
        let newborn = RefMut::filter_map(self.newborns.borrow_mut(), |all| all.get_mut(nth));
        Some(newborn.unwrap_or_else(|_| fail_outlived_turn()))
    }

    #[inline]
    fn is_born_in_this_turn(&self, member: Member) -> bool {
        member.row >= FIRST_PROVISIONAL_ROW + self.newborns_before_turn.get() as u32
    }

    /// Whether the turn may touch the member in this row as a partner, or as a newborn. Unlike
    /// [`locate`](Self::locate), it neither writes nor fails, and does not use the member's id.
    #[inline(always)]
    pub(super) fn allows_row(&self, member: Member) -> bool {
        let is_of_lane = member.row >= FIRST_PROVISIONAL_ROW + self.lane.get().1 as u32;
        let is_near = |newborn: &Newborn| {
            newborn.position.is_some_and(|position| self.packed_area.get().contains(position))
        };
        let row = (member.kind, member.row);
        let is_partner = peek(&self.partners, |all| match all.len() {
            ..=MAX_UNSORTED => all
                .iter()
                .filter_map(|partner| partner.1)
                .any(|partner| (partner.kind, partner.row) == row),
            _ => peek(&self.partner_rows, |rows| rows.binary_search(&row).is_ok()),
        });
        is_partner
            || self.is_born_in_this_turn(member)
            || (is_of_lane
                && self.peek_newborn(member, |newborn| Some(is_near(newborn))) == Some(true))
    }

    /// The address of a component of a member that the turn may touch, and whether a spatial index depends on it.
    #[inline(always)]
    pub(super) fn address(
        &self,
        member: Member,
        component: ComponentType,
    ) -> Option<(*mut u8, bool)> {
        if member.row < FIRST_PROVISIONAL_ROW {
            return self.batch.agents.erased_address(member, component);
        }
        self.peek_newborn(member, |newborn| {
            self.batch.agents.address_in_newborn(&newborn.boxed, component)
        })
    }

    #[inline(always)]
    fn peek_newborn<R>(
        &self,
        member: Member,
        look: impl FnOnce(&Newborn) -> Option<R>,
    ) -> Option<R> {
        let nth = member.row.wrapping_sub(FIRST_PROVISIONAL_ROW) as usize;
        peek(&self.newborns, |all| look(all.get(nth)?))
    }

    /// The member in a row, for an error's message.
    pub(super) fn member_at(&self, kind: u32, row: u32) -> Member {
        let newborn =
            self.newborn(Member { kind, row, ..PLACEHOLDER }).map(|newborn| newborn.boxed.member());
        newborn
            .or_else(|| self.batch.agents.member_at(kind, row))
            .unwrap_or_else(|| fail_outlived_turn())
    }

    /// Whether a member that [`locate`](Self::locate) has given is alive.
    #[inline]
    pub(super) fn is_alive(&self, member: Member) -> bool {
        if let Some(newborn) = self.newborn(member) {
            return !newborn.is_dead;
        }
        // The count saves a read from memory where nobody dies.
        let dead = self.batch.agents.kind_table(member).dead();
        (dead.count() == 0 && !self.has_killed.get()) || self.batch.agents.store().is_alive(member)
    }
}

/// Looks into a list without marking it as borrowed. `look` must not change any list of the limits.
#[inline(always)]
fn peek<T, R: Default>(list: &RefCell<Vec<T>>, look: impl FnOnce(&[T]) -> R) -> R {
    // SAFETY: no caller in this file borrows a list mutably in `look`.
    unsafe { list.try_borrow_unguarded() }.map(|list| look(list)).unwrap_or_default()
}
