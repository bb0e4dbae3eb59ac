//! How a scene reads and writes components.
#![expect(unsafe_code, reason = "columns are reached through pointers")]

use super::Scene;
use crate::base::{Component, Error, fail, short_name};
use crate::storage::{IdColumns, Ids, Lookup, Member};

impl Scene<'_> {
    /// The member's component, dead or alive.
    #[inline(always)]
    pub(crate) fn component<C: Component>(&self, member: Member) -> Option<&C> {
        // SAFETY: a `C` is there, and changing it or moving it takes the scene mutably.
        self.directory.find(member).map(|(address, _)| unsafe { &*address })
    }

    /// One agent's component; `None` if it is dead or has none.
    #[inline]
    pub fn get<C: Component>(&self, agent: impl Lookup) -> Option<&C> {
        self.component(self.find(agent)?)
    }

    /// Like [`get`](Self::get), for changing it. For a position, use [`move_to`](Self::move_to).
    #[inline]
    pub fn get_mut<C: Component>(&mut self, agent: impl Lookup) -> Option<&mut C> {
        let found = self.directory.find(self.find(agent)?)?;
        // SAFETY: the directory has just given it.
        Some(unsafe { self.unless_followed(found) })
    }

    /// Like [`get`](Self::get) for an agent that is sure to have it; otherwise the run ends with
    /// an error. The [`Member`] of one that has just died still shows its last state.
    #[inline(always)]
    pub fn read<C: Component>(&self, agent: impl Lookup) -> &C {
        // SAFETY: as in `component`.
        unsafe { &*self.require(self.expect(agent)).0 }
    }

    /// Like [`read`](Self::read), for changing it. For a position, use [`move_to`](Self::move_to).
    #[inline(always)]
    pub fn write<C: Component>(&mut self, agent: impl Lookup) -> &mut C {
        let found = self.require(self.expect(agent));
        // SAFETY: the directory has just given it.
        unsafe { self.unless_followed(found) }
    }

    /// Puts an agent in a `Cell` or at a point, and says whether it went. It stays if it is dead,
    /// or if another has that cell in a grid of single occupancy.
    #[inline(always)]
    pub fn move_to<P: Component + Copy>(&mut self, agent: impl Lookup, place: P) -> bool {
        let Some(member) = self.find(agent) else { return false };
        let (address, _) = self.require::<P>(member);
        // SAFETY: a `P` is there, the scene alone can reach it, and announcing moves no rows.
        unsafe {
            let goes = !self.has_audience(member) || self.announce_move(member, *address, place);
            if goes {
                *address = place;
            }
            goes
        }
    }

    #[inline(always)]
    fn require<C: Component>(&self, member: Member) -> (*mut C, bool) {
        self.directory.find(member).unwrap_or_else(|| self.lacks::<C>(member.kind, member.row))
    }

    /// It finds the id again, so that a loop over members need not load theirs.
    #[cold]
    fn lacks<C>(&self, kind: u32, row: u32) -> ! {
        let (roster, columns) =
            (&self.population.rosters[kind as usize], IdColumns::new(self.tables));
        let (id, name) =
            (Ids { roster, columns }.at(row as usize).unwrap_or_default(), short_name::<C>());
        fail(Error::model(format!(
            "agent {id} has no `{name}`; use `get` for one that may have none"
        )))
    }

    /// # Safety
    /// The directory has given `found` since the scene last spawned.
    #[inline(always)]
    unsafe fn unless_followed<C>(&mut self, found: (*mut C, bool)) -> &mut C {
        #[cold]
        fn refuse<C>() -> ! {
            let name = short_name::<C>();
            fail(Error::model(format!(
                "a space follows each `{name}`, so it cannot be written in a scene; use `move_to`"
            )))
        }
        // SAFETY: a `C` is there, and the scene, which alone can reach it, stays borrowed.
        if found.1 { refuse::<C>() } else { unsafe { &mut *found.0 } }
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
