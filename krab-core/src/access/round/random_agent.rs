//! `random_agent` in a round with partners. It draws from the agents that were there when the round
//! began, so that a birth in one turn changes no draw in another.

use std::sync::{Arc, Mutex};

use crate::access::scene::{AgentList, AgentLists};
use crate::base::lock;
use crate::storage::SharedAccess;

/// The lists that the turns of one round draw from.
pub(super) struct RoundLists {
    /// The scene's lists, and the ones that this round uses.
    lists: Mutex<(AgentLists, Vec<ListInUse>)>,
    /// The first id that the round gives out.
    end_id: u64,
    step: u64,
}

/// A list, and the deaths that the round had seen when the list was made.
#[derive(Clone)]
pub(super) struct ListInUse {
    pub(super) list: Arc<AgentList>,
    pub(super) deaths_before: usize,
}

impl ListInUse {
    /// Whether it lists these kinds, and at least half of it is still alive after the round's `deaths`.
    #[inline]
    pub(super) fn serves(&self, kinds: &[usize], deaths: usize) -> bool {
        let len = self.list.ids.len();
        self.list.kinds.iter().eq(kinds) && (len == 0 || 2 * (deaths - self.deaths_before) <= len)
    }
}

impl RoundLists {
    pub(super) fn new(lists: AgentLists, end_id: u64, step: u64) -> Self {
        Self { lists: Mutex::new((lists, Vec::new())), end_id, step }
    }

    /// A list that [`serves`](ListInUse::serves). Tasks that run at once must give the same `deaths`.
    pub(super) fn get(
        &self,
        agents: SharedAccess<'_>,
        kinds: &[usize],
        deaths: usize,
    ) -> ListInUse {
        let (lists, in_use) = &mut *lock(&self.lists);
        if let Some(found) = in_use.iter().find(|one| one.serves(kinds, deaths)) {
            return found.clone();
        }
        in_use.retain(|one| one.list.kinds[..] != *kinds);
        let list = lists.exact(agents, kinds, self.end_id, self.step, deaths == 0).clone();
        in_use.push_mut(ListInUse { list, deaths_before: deaths }).clone()
    }

    pub(super) fn into_lists(self) -> AgentLists {
        std::mem::take(&mut lock(&self.lists).0)
    }
}
