//! The edges of a random network. It walks through all pairs, and skips from one edge to the next by a
//! geometric draw.

use krab_core::AgentId;
use krab_core::plugin::tasks::{CHUNK, each_task};
use rand::{Rng, RngExt};
use rayon::prelude::*;

/// The most draws in one batch, which then stays in the cache.
const MAX_BATCH: usize = 16 * CHUNK;

/// Gives the edges in batches, so that the logarithms of a batch can be taken in parallel.
pub(super) struct ErdosRenyi<'a, R> {
    agents: &'a [AgentId],
    is_directed: bool,
    /// The logarithm of the chance that a pair has no edge.
    log_no_edge: f64,
    /// The next pair: an agent, and how many of its possible partners have been passed. The agent
    /// is `usize::MAX` once the last pair has been passed.
    from: usize,
    next: usize,
    rng: &'a mut R,
}

impl<'a, R: Rng> ErdosRenyi<'a, R> {
    pub(super) fn new(
        agents: &'a [AgentId],
        chance: f64,
        is_directed: bool,
        rng: &'a mut R,
    ) -> Self {
        // libm gives the same bits on every platform.
        Self { agents, is_directed, log_no_edge: libm::log1p(-chance), from: 0, next: 0, rng }
    }

    fn partners(&self, from: usize) -> usize {
        if self.is_directed { self.agents.len() - 1 } else { from }
    }

    /// How many more draws are sure to be needed. Drawing any others would change the model's later draws.
    fn sure_draws(&self) -> usize {
        // No draw is below 2^-53, whose logarithm is above -37.
        let longest_skip = 1.0 - 37.0 / self.log_no_edge;
        let later_agents = self.agents.len().saturating_sub(self.from + 1) as f64;
        let pairs_left =
            later_agents * if self.is_directed { later_agents } else { later_agents / 2.0 };
        ((pairs_left / longest_skip) as usize).clamp(1, MAX_BATCH)
    }
}

impl<R: Rng> Iterator for ErdosRenyi<'_, R> {
    type Item = Vec<(AgentId, AgentId)>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.from > self.agents.len() {
            return None;
        }
        let mut skips: Vec<f64> = (0..self.sure_draws()).map(|_| self.rng.random()).collect();
        let log_no_edge = self.log_no_edge;
        each_task("link", skips.par_chunks_mut(CHUNK), |_, draws| {
            draws.iter_mut().for_each(|draw| *draw = libm::log(1.0 - *draw) / log_no_edge);
        });

        let (mut from, mut next, mut pairs) =
            (self.from, self.next, Vec::with_capacity(skips.len()));
        for skip in skips {
            next = next.saturating_add(skip as usize);
            while from < self.agents.len() && next >= self.partners(from) {
                (from, next) = (from + 1, next - self.partners(from));
            }
            if from == self.agents.len() || log_no_edge == 0.0 {
                from = usize::MAX;
                break;
            }
            next += 1;
            pairs.push((from, next - 1 + usize::from(next > from)));
        }
        (self.from, self.next) = (from, next);
        Some(pairs.into_iter().map(|(from, to)| (self.agents[from], self.agents[to])).collect())
    }
}
