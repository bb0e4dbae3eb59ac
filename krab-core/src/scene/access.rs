//! How a scene gets from an agent and a type to the component, about as fast as indexing an array.
#![expect(unsafe_code, reason = "columns are reached through pointers")]

use std::any::TypeId;
use std::hash::{Hash, Hasher};

use bevy_ecs::storage::Tables;

use super::{Scene, Stage};
use crate::agents::fetch::ColumnPtr;
use crate::agents::id::{Lookup, Member};
use crate::agents::roster::Roster;
use crate::data::Component;
use crate::error::{Error, fail, short_name};

const SLOTS: usize = 32;

/// The columns of a kind's home table, each in the slot that some bits of its type id name.
pub(super) struct Shortcuts {
    slots: [Slot; SLOTS],
    /// Where those bits are: at a place where the kind's types all differ, if there is one.
    shift: u32,
    home_len: usize,
    /// The followers of the kind, those that can refuse first.
    pub(super) followers: Vec<usize>,
}

#[derive(Clone, Copy)]
struct Slot {
    type_id: TypeId,
    start: ColumnPtr<u8>,
    /// Whether a space follows this component.
    is_followed: bool,
}

/// A type of component. For a type that the compiler knows, all of this is constant.
#[derive(Clone, Copy)]
pub(super) struct Shape {
    pub(super) type_id: TypeId,
    bytes: usize,
}

impl Shape {
    #[inline(always)]
    pub(super) fn of<C: 'static>() -> Self {
        Self { type_id: TypeId::of::<C>(), bytes: size_of::<C>() }
    }
}

#[inline(always)]
fn slot_of(type_id: TypeId, shift: u32) -> usize {
    struct Bits(u64);
    impl Hasher for Bits {
        #[inline(always)]
        fn finish(&self) -> u64 {
            self.0
        }
        #[inline(always)]
        fn write(&mut self, bytes: &[u8]) {
            self.0 = bytes.first_chunk().map_or(0, |word| u64::from_ne_bytes(*word));
        }
    }
    let mut bits = Bits(0);
    type_id.hash(&mut bits);
    bits.finish().wrapping_shr(shift) as usize % SLOTS
}

impl Stage {
    /// Makes the shortcuts of the kinds declared since the last call.
    pub(super) fn admit(&mut self, rosters: &[Roster]) {
        for roster in &rosters[self.shortcuts.len()..] {
            let slots_used = |&shift: &u32| {
                let slots = roster.columns.iter().map(|column| slot_of(column.type_id, shift));
                slots.fold(0u64, |used, slot| used | 1 << slot).count_ones()
            };
            let (type_id, start) = (TypeId::of::<Slot>(), ColumnPtr::new(std::ptr::null_mut()));
            self.shortcuts.push(Shortcuts {
                slots: [Slot { type_id, start, is_followed: false }; SLOTS],
                shift: (0..u64::BITS - SLOTS.ilog2()).max_by_key(slots_used).unwrap_or(0),
                home_len: 0,
                followers: Vec::new(),
            });
        }
    }

    /// Points the shortcuts at the tables as they are now.
    pub(super) fn point_at(&mut self, rosters: &[Roster], tables: &Tables) {
        self.admit(rosters);
        for (shortcuts, roster) in self.shortcuts.iter_mut().zip(rosters) {
            roster.spans.iter().for_each(|span| span.check_against(tables));
            shortcuts.home_len = roster.home().len;
            for column in &roster.columns {
                let start = column.start_in(&tables[roster.home().table]);
                let mut followers = shortcuts.followers.iter().map(|&i| &self.followers[i]);
                shortcuts.slots[slot_of(column.type_id, shortcuts.shift)] = Slot {
                    type_id: column.type_id,
                    start: start.expect("the home table has all of the kind's columns"),
                    is_followed: followers.any(|one| one.place.type_id == column.type_id),
                };
            }
        }
    }
}

impl Scene<'_> {
    /// Where the member's component is, and whether a space follows it. The scene may read and
    /// write it until it next spawns.
    #[inline(always)]
    pub(super) fn address(&self, member: Member, shape: Shape) -> Option<(*mut u8, bool)> {
        let shortcuts = &self.population.stage.shortcuts[member.kind as usize];
        let slot = &shortcuts.slots[slot_of(shape.type_id, shortcuts.shift)];
        if slot.type_id == shape.type_id && (member.row as usize) < shortcuts.home_len {
            Some((slot.start.at(member.row as usize * shape.bytes), slot.is_followed))
        } else {
            self.address_abroad(member.kind as usize, member.row as usize, &shape)
        }
    }

    /// The same for newborns, optional components and the agents that have those.
    #[cold]
    fn address_abroad(&self, kind: usize, row: usize, shape: &Shape) -> Option<(*mut u8, bool)> {
        let (roster, stage) = (&self.population.rosters[kind], &self.population.stage);
        let own = roster.columns.iter().position(|column| column.type_id == shape.type_id);
        let address = match row.checked_sub(roster.row_count()) {
            Some(newborn) => roster.cradle.address(newborn, own?)?,
            None => {
                let mut optional = self.population.optional.iter().map(|optional| &optional.column);
                let column = own.map(|own| &roster.columns[own]);
                let column =
                    column.or_else(|| optional.find(|one| one.type_id == shape.type_id))?;
                let span = roster.span_of(row)?;
                column.start_in(&self.tables[span.table])?.at((row - span.start) * shape.bytes)
            }
        };
        let mut followers = stage.shortcuts[kind].followers.iter().map(|&i| &stage.followers[i]);
        Some((address, followers.any(|one| one.place.type_id == shape.type_id)))
    }

    /// The member's component, dead or alive.
    #[inline(always)]
    pub(super) fn component<C: Component>(&self, member: Member) -> Option<&C> {
        let (address, _) = self.address(member, Shape::of::<C>())?;
        // SAFETY: a `C` is there, and changing it or moving it takes the scene mutably.
        Some(unsafe { &*address.cast() })
    }

    /// The same for changing it, and whether a space must be told.
    #[inline(always)]
    pub(super) fn component_mut<C: Component>(&mut self, member: Member) -> Option<(&mut C, bool)> {
        let (address, is_followed) = self.address(member, Shape::of::<C>())?;
        // SAFETY: a `C` is there, and the scene, which alone can reach it, stays borrowed.
        Some((unsafe { &mut *address.cast() }, is_followed))
    }

    /// One agent's component; `None` if it is dead or has none.
    #[inline]
    pub fn get<C: Component>(&self, agent: impl Lookup) -> Option<&C> {
        self.component(self.find(agent)?)
    }

    /// Like [`get`](Self::get), for changing it. For a position, use [`move_to`](Self::move_to).
    #[inline]
    pub fn get_mut<C: Component>(&mut self, agent: impl Lookup) -> Option<&mut C> {
        self.component_mut(self.find(agent)?).map(unless_followed)
    }

    /// Like [`get`](Self::get) for an agent that is sure to have it; otherwise the run ends with
    /// an error. The [`Member`] of one that has just died still shows its last state.
    #[inline(always)]
    pub fn read<C: Component>(&self, agent: impl Lookup) -> &C {
        let member = self.expect(agent);
        self.component(member).unwrap_or_else(|| lacks::<C>(member))
    }

    /// Like [`read`](Self::read), for changing it. For a position, use [`move_to`](Self::move_to).
    #[inline(always)]
    pub fn write<C: Component>(&mut self, agent: impl Lookup) -> &mut C {
        let member = self.expect(agent);
        unless_followed(self.component_mut(member).unwrap_or_else(|| lacks::<C>(member)))
    }

    #[inline(always)]
    fn expect(&self, agent: impl Lookup) -> Member {
        agent.as_member().or_else(|| self.find(agent)).unwrap_or_else(|| {
            let id = agent.agent_id();
            fail(Error::model(format!(
                "agent {id} is not alive; use `get` for one that may not be"
            )))
        })
    }
}

#[inline(always)]
fn unless_followed<C>((component, is_followed): (&mut C, bool)) -> &mut C {
    #[cold]
    fn refuse(name: &str) -> ! {
        fail(Error::model(format!(
            "a space follows each `{name}`, so it cannot be written in a scene; use `move_to`"
        )))
    }
    if is_followed { refuse(&short_name::<C>()) } else { component }
}

#[cold]
pub(super) fn lacks<C>(member: Member) -> ! {
    let (id, name) = (member.id, short_name::<C>());
    fail(Error::model(format!("agent {id} has no `{name}`; use `get` for one that may have none")))
}
