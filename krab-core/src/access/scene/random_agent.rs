//! A random agent in constant expected time, however many are born and die.
//!
//! Draws come from a list of ids, and are repeated if they hit a dead agent. What a draw gives depends
//! on when the list was made. So each step starts from a list of exactly the living agents, as a run that
//! is resumed from a checkpoint does.

use std::sync::Arc;

use rand::Rng;

use crate::access::id_list::IdList;
use crate::storage::{AgentId, KindList, SharedAccess, Threads};

/// One list for each set of kinds that the model has drawn from.
#[derive(Default)]
pub(crate) struct AgentLists(Vec<Arc<AgentList>>);

/// All living agents of some kinds whose ids are below `end_id`, and some dead ones.
#[derive(Clone)]
pub(crate) struct AgentList {
    pub(crate) kinds: KindList,
    pub(crate) ids: IdList,
    end_id: u64,
    /// The step in which it was last used.
    step: u64,
}

impl AgentList {
    fn of_living(agents: SharedAccess<'_>, kinds: &[usize], end_id: u64, step: u64) -> Self {
        let mut ids = Vec::new();
        for of_kind in kinds.iter().map(|&kind| agents.ids(&agents.store().kinds()[kind])) {
            ids.extend(of_kind.living(Threads::Own).into_iter().chain(of_kind.living_staged()));
        }
        ids.retain(|id| id.0 < end_id);
        // The stable sort merges runs that are sorted already.
        ids.sort();
        Self { kinds: kinds.into(), ids: IdList::from_sorted(ids), end_id, step }
    }
}

impl AgentLists {
    #[inline]
    pub(super) fn draw(
        &mut self,
        agents: SharedAccess<'_>,
        kinds: &[usize],
        step: u64,
        rng: &mut impl Rng,
    ) -> Option<AgentId> {
        let population = agents.store().living(kinds);
        let ids = &self.update(agents, kinds, population, step).ids;
        let is_alive = |id| agents.find(id).is_some_and(|member| agents.store().is_alive(member));
        loop {
            let id = ids.draw(rng)?;
            if ids.len() == population || is_alive(id) {
                return Some(id);
            }
        }
    }

    /// A list with all the living, in which at most half are dead.
    fn update(
        &mut self,
        agents: SharedAccess<'_>,
        kinds: &[usize],
        population: usize,
        step: u64,
    ) -> &AgentList {
        let next_id = agents.store().next_id;
        let is_usable = |list: &Arc<AgentList>| {
            list.step == step
                && list.ids.len() <= 2 * population
                && next_id - list.end_id <= population as u64
        };
        let Some(place) = self.position(kinds).filter(|&place| is_usable(&self.0[place])) else {
            return self.exact(agents, kinds, next_id, step, true);
        };
        let list = &mut self.0[place];
        if list.end_id < next_id {
            let list = Arc::make_mut(list);
            let born = (list.end_id..next_id).filter_map(|id| agents.find(AgentId(id)));
            born.filter(|&member| {
                kinds.contains(&(member.kind as usize)) && agents.store().is_alive(member)
            })
            .for_each(|member| list.ids.push(member.id));
            list.end_id = next_id;
        }
        list
    }

    /// A list of exactly the living agents whose ids are below `end_id`. The last list is reused if
    /// `are_deaths_counted` by the kinds' tables, and they show that it is still right.
    pub(crate) fn exact(
        &mut self,
        agents: SharedAccess<'_>,
        kinds: &[usize],
        end_id: u64,
        step: u64,
        are_deaths_counted: bool,
    ) -> &Arc<AgentList> {
        let store = agents.store();
        let is_right = |list: &Arc<AgentList>| {
            are_deaths_counted
                && [list.end_id, store.next_id] == [end_id; 2]
                && list.ids.len() == store.living(kinds)
        };
        let last = self.position(kinds).map(|place| self.0.swap_remove(place)).filter(is_right);
        let mut list =
            last.unwrap_or_else(|| Arc::new(AgentList::of_living(agents, kinds, end_id, step)));
        Arc::make_mut(&mut list).step = step;
        self.0.push_mut(list)
    }

    fn position(&self, kinds: &[usize]) -> Option<usize> {
        self.0.iter().position(|list| list.kinds.iter().eq(kinds))
    }
}
