//! What a phase does with `Agents`: passes, look-ups and sums.

use std::sync::atomic::Ordering::Relaxed;

use super::fetch::Fetch;
use super::id::{AgentId, Lookup};
use super::kind::Kind;
use super::me::Me;
use super::param::Agents;
use super::visitor::{pass_by_chunks, visit_one};
use crate::sum::{Summable, sum_tasks};

impl<K: Kind, D: Fetch> Agents<'_, K, D> {
    /// A pass: calls `act` for every agent, in parallel. Gives the total of what the calls return.
    #[inline]
    pub fn par_each<T: Summable>(
        &mut self,
        act: impl Fn(&mut Me<'_>, D::Item<'_>) -> T + Sync,
    ) -> T::Total {
        pass_by_chunks(self, act)
    }

    /// How many there are.
    pub fn len(&self) -> usize {
        self.rows.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The total of `term` over all agents, taken in parallel and exactly.
    pub fn sum<T: Summable>(&self, term: impl Fn(D::Read<'_>) -> T + Sync) -> T::Total {
        sum_tasks::<_, T>("sum", 0..self.rows.chunk_count(), |_, chunk, sum| {
            self.rows.each_in_chunk(chunk, |_, _, item| term(item).add_to(sum));
        })
    }

    /// How many agents `test` holds for.
    pub fn count(&self, test: impl Fn(D::Read<'_>) -> bool + Sync) -> usize {
        self.sum(test)
    }

    /// The mean of `term` over all agents; `None` if there are none.
    pub fn mean<T: Into<f64>>(&self, term: impl Fn(D::Read<'_>) -> T + Sync) -> Option<f64> {
        let (count, sum) = self.sum(|item| (true, term(item).into()));
        (count > 0).then(|| sum / count as f64)
    }

    /// The agents in order of id. It sorts them first, so prefer a pass or a sum where one will do.
    pub fn iter(&self) -> impl Iterator<Item = (AgentId, D::Read<'_>)> {
        let living = (0..self.rows.row_count()).filter_map(|row| self.rows.get(row));
        let mut all: Vec<_> = living.collect();
        all.sort_unstable_by_key(|&(id, _)| id);
        all.into_iter()
    }

    /// One agent's components; `None` if it is dead, not yet born or of another kind.
    #[inline]
    pub fn get(&self, agent: impl Lookup<K>) -> Option<D::Read<'_>> {
        self.rows.get(self.row_of(agent)?).map(|(_, item)| item)
    }

    /// Like [`get`](Self::get), for changing them.
    pub fn get_mut(&mut self, agent: impl Lookup<K>) -> Option<D::Item<'_>> {
        self.population.context.require_phase();
        let row = self.row_of(agent)?;
        visit_one(self, row)
    }

    /// Kills one agent at once, and says whether it was alive.
    pub fn kill(&mut self, agent: impl Lookup<K>) -> bool {
        self.population.context.require_phase();
        self.row_of(agent).is_some_and(|row| self.rows.roster.dead.insert(row))
    }

    #[inline]
    pub(crate) fn row_of(&self, agent: impl Lookup<K>) -> Option<usize> {
        let (id, row) = agent.id_and_row();
        row.or_else(|| {
            if !self.looks_up_ids.load(Relaxed) {
                self.looks_up_ids.store(true, Relaxed);
            }
            self.rows.find(id)
        })
    }
}
