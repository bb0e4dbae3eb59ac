//! Picks a few agents at random. Each draws its own ticket, so rows and threads play no part.

use rand::RngExt;
use rand::distr::Open01;

use super::Agents;
use crate::base::{Error, Stream, fail, reduce_tasks};
use crate::storage::{AgentId, Fetch, Kind};

impl<K: Kind, D: Fetch> Agents<'_, K, D> {
    /// `k` different agents in random order, or all of them if there are fewer. Counts as a pass.
    pub fn sample(&mut self, k: usize) -> Vec<AgentId> {
        self.sample_where(k, |_| true)
    }

    /// Like [`sample`](Self::sample), among the agents that `test` holds for.
    pub fn sample_where(
        &mut self,
        k: usize,
        test: impl Fn(D::Read<'_>) -> bool + Sync,
    ) -> Vec<AgentId> {
        self.lowest_tickets(k, |_, rng, item| test(item).then(|| rng.random::<f64>()))
    }

    /// Like [`sample`](Self::sample), each pick in proportion to `weight` among those left.
    ///
    /// A weight of 0 is never picked. One that is negative or not finite ends the run with an error.
    pub fn sample_weighted(
        &mut self,
        k: usize,
        weight: impl Fn(D::Read<'_>) -> f64 + Sync,
    ) -> Vec<AgentId> {
        self.lowest_tickets(k, |id, rng, item| {
            let weight = weight(item);
            if !(0.0..f64::INFINITY).contains(&weight) {
                let message =
                    format!("agent {id} has the weight {weight}; give a finite one, 0 or more");
                fail(Error::model(message));
            }
            // The first of exponential clocks with these rates to ring, in logarithms so that no
            // weight overflows. libm gives the same bits on every platform.
            let wait = -libm::log(rng.sample(Open01));
            (weight > 0.0).then(|| libm::log(wait) - libm::log(weight))
        })
    }

    fn lowest_tickets(
        &mut self,
        k: usize,
        ticket: impl Fn(AgentId, &mut Stream, D::Read<'_>) -> Option<f64> + Sync,
    ) -> Vec<AgentId> {
        self.population
            .context
            .ranks()
            .require_whole("`sample`, which draws from all agents", "let each draw its own chance");
        let streams = self.population.context.next_pass();
        let order =
            |a: &(f64, AgentId), b: &(f64, AgentId)| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1));
        let lowest = |mut tickets: Vec<(f64, AgentId)>| {
            if tickets.len() > k {
                tickets.select_nth_unstable_by(k, order);
                tickets.truncate(k);
            }
            tickets
        };
        let draw = |_, chunk| {
            let mut tickets = Vec::new();
            self.rows.each_in_chunk(chunk, |_, id, item| {
                tickets.extend(ticket(id, &mut streams.of(id.0), item).map(|ticket| (ticket, id)));
            });
            lowest(tickets)
        };
        let merge = |a, b| lowest([a, b].concat());
        let mut picked = reduce_tasks("pass", 0..self.rows.chunk_count(), draw, merge);
        picked.sort_unstable_by(order);
        picked.into_iter().map(|(_, id)| id).collect()
    }
}
