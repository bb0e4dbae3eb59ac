//! What a phase does with `Agents`: passes, look-ups and sums.

use std::sync::atomic::Ordering::Relaxed;

use rayon::slice::ParallelSliceMut;

use super::Agents;
use super::me::Me;
use super::pass::pass_by_chunks;
use crate::base::{
    Binned, Bins, Extreme, Gathered, Histogram, Mean, Number, Quantiles, Summable, each_task,
    histogram_from, in_parallel, quantiles_from,
};
use crate::storage::{AgentId, Fetch, Kind, Lookup, MAX_ROWS, Member, Threads};

const SUMS: &str = "use passes and sums";

impl<K: Kind, D: Fetch> Agents<'_, K, D> {
    /// A pass: calls `act` for every agent that is awake, in parallel. Gives the total of what the calls return.
    ///
    /// If only the agents in one state act, [`par_each_in`](Self::par_each_in) is quicker.
    #[doc(alias("ask", "ask-concurrent", "do"))]
    #[inline]
    pub fn par_each<T: Summable>(
        &mut self,
        act: impl Fn(&mut Me<'_>, D::Item<'_>) -> T + Sync,
    ) -> T::Total {
        pass_by_chunks(self, act)
    }

    /// How many agents there are, asleep or awake.
    pub fn len(&self) -> usize {
        self.population
            .count_on_all_ranks(self.kind, self.rows.len(), || self.rows.all_have_the_components())
    }

    /// Whether there are no agents.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The total of `term` over all agents, taken in parallel and exactly.
    #[doc(alias = "agg")]
    pub fn sum<T: Summable>(&self, term: impl Fn(D::Read<'_>) -> T + Sync) -> T::Total {
        self.population.context.ranks().sum_tasks::<_, T>(
            "sum",
            0..self.rows.chunk_count(),
            |_, chunk, sum| {
                let mut subtotal = T::Subtotal::default();
                self.rows
                    .each_in_chunk(chunk, |_, _, item| term(item).add_in_chunk(&mut subtotal, sum));
                T::end_chunk(&subtotal, sum);
            },
        )
    }

    /// How many agents `test` holds for.
    ///
    /// To count the agents in one state, [`count_in`](Self::count_in) is quicker.
    pub fn count(&self, test: impl Fn(D::Read<'_>) -> bool + Sync) -> usize {
        self.sum(test)
    }

    /// The mean of `term` over the agents for which it is not `None`; `None` if there are no such
    /// agents.
    pub fn mean<N: Number>(&self, term: impl Fn(D::Read<'_>) -> N + Sync) -> Option<f64> {
        self.sum(|item| Mean(term(item)))
    }

    /// The least `term` of any agent; `None` if there are none. NaN is ignored.
    pub fn min<N: Number>(&self, term: impl Fn(D::Read<'_>) -> N + Sync) -> Option<N::Value> {
        self.sum(|item| Extreme::<N, -1>(term(item)))
    }

    /// Like [`min`](Self::min), for the greatest.
    pub fn max<N: Number>(&self, term: impl Fn(D::Read<'_>) -> N + Sync) -> Option<N::Value> {
        self.sum(|item| Extreme::<N, 1>(term(item)))
    }

    /// How many agents have a `term` in each of `bins`, counted in parallel.
    pub fn histogram<N: Number>(
        &self,
        bins: &Bins,
        term: impl Fn(D::Read<'_>) -> N + Sync,
    ) -> Histogram {
        histogram_from(bins, self.sum(|item| Binned::new(bins, term(item))))
    }

    /// The exact quantiles of `term` at these `shares`, from 0 to 1. For the median, give `&[0.5]`.
    #[doc(alias("median", "percentile"))]
    pub fn quantiles<N: Number>(
        &self,
        shares: &[f64],
        term: impl Fn(D::Read<'_>) -> N + Sync,
    ) -> Quantiles {
        let gather = || self.sum(|item| Gathered::new(term(item)));
        quantiles_from(shares, self.population.context.memory(), self.len(), gather)
    }

    /// The Gini coefficient of `term`: 0 if all have the same, and near 1 if one has everything.
    /// `None` unless the total is above 0.
    pub fn gini<N: Number>(&self, term: impl Fn(D::Read<'_>) -> N) -> Option<f64> {
        self.population
            .context
            .ranks()
            .require_single_process("`gini`, which sorts all agents", "");
        let mut values = Vec::with_capacity(self.len());
        for chunk in 0..self.rows.chunk_count() {
            self.rows.each_in_chunk(chunk, |_, _, item| values.extend(term(item).to_f64()));
        }
        in_parallel(values.len(), || values.par_sort_unstable_by(f64::total_cmp));
        let (count, total) = (values.len() as f64, values.iter().sum::<f64>());
        let weights = (0..).map(|rank: u32| 2.0 * f64::from(rank) + 1.0 - count);
        let spread: f64 = values.iter().zip(weights).map(|(value, weight)| value * weight).sum();
        (total > 0.0).then(|| spread / (count * total))
    }

    /// The agents in order of id. This sorts the agents first, so prefer a pass or a sum where one
    /// will do.
    pub fn iter(&self) -> impl Iterator<Item = (AgentId, D::Read<'_>)> {
        self.population
            .context
            .ranks()
            .require_single_process("`iter`, which lists all agents", SUMS);
        let living = (0..self.rows.row_count()).filter_map(|row| self.rows.get(row));
        let mut all: Vec<_> = living.collect();
        all.sort_unstable_by_key(|&(id, _)| id);
        all.into_iter()
    }

    /// Collects what `items` gives for each agent, in order of id. The items are gathered in
    /// parallel, for a market or another central mechanism.
    ///
    /// ```
    /// # use krab::prelude::*;
    /// # #[derive(Component)] struct Bids(Vec<u32>);
    /// # #[derive(Kind)] struct Trader(Bids);
    /// fn book(traders: Agents<Trader, &Bids>) -> Vec<(u64, u32)> {
    ///     traders.collect(|id, bids| bids.0.iter().map(move |&price| (id.get(), price)))
    /// }
    /// # let mut sim = Model::new("market", |sim, _: &NoParams| {
    /// #     sim.agents::<Trader>("traders");
    /// #     sim.setup("open", |mut s: Spawner| s.spawn_n(2, |_| Trader(Bids(vec![7, 5]))));
    /// # }).build()?;
    /// assert_eq!(sim.inspect(book)?, [(0, 7), (0, 5), (1, 7), (1, 5)]);
    /// # Ok::<(), krab::Error>(())
    /// ```
    #[doc(alias = "of")]
    pub fn collect<'a, I: IntoIterator<Item: Send>>(
        &'a self,
        items: impl Fn(AgentId, D::Read<'a>) -> I + Sync,
    ) -> Vec<I::Item> {
        self.population
            .context
            .ranks()
            .require_single_process("`collect`, which lists all agents", SUMS);
        let mut chunks = Vec::from_iter((0..self.rows.chunk_count()).map(|_| Vec::new()));
        each_task("sum", &mut chunks, |chunk, found| {
            self.rows.each_in_chunk(chunk, |_, id, agent| {
                found.extend(items(id, agent).into_iter().map(|item| (id, item)));
            });
        });
        let mut all = Vec::with_capacity(chunks.iter().map(Vec::len).sum());
        chunks.into_iter().for_each(|found| all.extend(found));
        in_parallel(all.len(), || all.par_sort_by_key(|&(id, _)| id));
        all.into_iter().map(|(_, item)| item).collect()
    }

    /// The agents' ids, ascending.
    pub fn ids(&self) -> Vec<AgentId> {
        self.population
            .context
            .ranks()
            .require_single_process("`ids`, which lists all agents", SUMS);
        let mut ids = self.rows.ids().living(Threads::All);
        if !self.rows.all_have_the_components() {
            ids.retain(|&id| self.get(id).is_some());
        }
        ids
    }

    /// One agent's components; `None` if the agent is dead, not yet born or of another kind.
    #[doc(alias = "turtle")]
    #[inline]
    pub fn get(&self, agent: impl Lookup) -> Option<D::Read<'_>> {
        self.rows.get(self.row_of(agent)?).map(|(_, item)| item)
    }

    /// A handle to the agent, by which later look-ups need no search; `None` as for [`get`](Self::get).
    #[inline(always)]
    pub fn find(&self, agent: impl Lookup) -> Option<Member> {
        let row = self.row_of(agent)?;
        self.rows.get(row).map(|_| self.rows.member(agent.agent_id(), row as u32))
    }

    /// Like [`get`](Self::get), for changing the components.
    #[inline]
    pub fn get_mut(&mut self, agent: impl Lookup) -> Option<D::Item<'_>> {
        let row = self.row_to_change(agent)?;
        self.rows.get_mut(row)
    }

    /// Kills one agent at once, and says whether it was alive.
    pub fn kill(&mut self, agent: impl Lookup) -> bool {
        self.row_to_change(agent).is_some_and(|row| self.rows.kind_table().kill(row))
    }

    /// Puts one agent to sleep at once, and says whether it was awake. See [`Me::sleep`].
    pub fn sleep(&mut self, agent: impl Lookup) -> bool {
        self.row_to_change(agent).is_some_and(|row| self.rows.kind_table().sleep(row))
    }

    /// Wakes one agent at once, and says whether it was asleep.
    pub fn wake(&mut self, agent: impl Lookup) -> bool {
        self.row_to_change(agent).is_some_and(|row| self.rows.kind_table().wake(row))
    }

    /// Whether this agent is alive and asleep.
    pub fn is_asleep(&self, agent: impl Lookup) -> bool {
        self.row_of(agent).is_some_and(|row| self.rows.is_asleep(row))
    }

    #[inline(always)]
    pub(in crate::access) fn prefetch_components(&self, id: AgentId) {
        self.direct_ids.find(id).inspect(|&row| self.rows.prefetch_components(row));
    }

    #[inline]
    fn row_to_change(&self, agent: impl Lookup) -> Option<usize> {
        self.population.context.require_phase();
        self.population.context.ranks().require_single_process(
            "`get_mut`, `kill`, `sleep` or `wake` outside a pass",
            "do it in a pass",
        );
        let row = self.row_of(agent)?;
        agent.as_member().inspect(|member| self.rows.ids().require_in(row, member.id));
        Some(row)
    }

    #[inline(always)]
    pub(super) fn row_of(&self, agent: impl Lookup) -> Option<usize> {
        if let Some(member) = agent.as_member() {
            if member.row > MAX_ROWS {
                self.population.context.ranks().require_single_process(
                    "the components of a neighbour on another rank",
                    "let its space carry them",
                );
            }
            return (member.kind as usize == self.kind).then_some(member.row as usize);
        }
        self.direct_ids.find(agent.agent_id()).or_else(|| self.search(agent.agent_id()))
    }

    #[inline(never)]
    fn search(&self, id: AgentId) -> Option<usize> {
        self.population
            .context
            .ranks()
            .require_single_process("an id to find an agent, which may be on any rank", "");
        if !self.last_uses.looks_up_ids.load(Relaxed) {
            self.last_uses.looks_up_ids.store(true, Relaxed);
        }
        self.rows.ids().find(id)
    }
}
