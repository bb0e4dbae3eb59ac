//! Picks a few agents at random. Each agent draws a key from its own stream and the lowest keys
//! win, so rows and threads play no part.

use rand::RngExt;
use rand::distr::Open01;

use super::Agents;
use crate::base::{Error, Stream, fail, reduce_tasks};
use crate::storage::{AgentId, Fetch, Kind};

impl<K: Kind, D: Fetch> Agents<'_, K, D> {
    /// `k` different agents in random order, or all of them if there are fewer. Counts as a pass.
    #[doc(alias("n-of", "up-to-n-of"))]
    pub fn sample(&mut self, k: usize) -> Vec<AgentId> {
        self.sample_where(k, |_| true)
    }

    /// Like [`sample`](Self::sample), among the agents that `test` holds for.
    pub fn sample_where(
        &mut self,
        k: usize,
        test: impl Fn(D::Read<'_>) -> bool + Sync,
    ) -> Vec<AgentId> {
        self.lowest_keys(k, |_, rng, item| test(item).then(|| rng.random::<f64>()))
    }

    /// Like [`sample`](Self::sample), each pick in proportion to `weight` among those left.
    ///
    /// A weight of 0 is never picked. A weight that is negative or not finite ends the run with an
    /// error.
    #[doc(alias = "rnd:weighted-n-of")]
    pub fn sample_weighted(
        &mut self,
        k: usize,
        weight: impl Fn(D::Read<'_>) -> f64 + Sync,
    ) -> Vec<AgentId> {
        self.lowest_keys(k, |id, rng, item| {
            let weight = weight(item);
            if !(0.0..f64::INFINITY).contains(&weight) {
                let message =
                    format!("agent {id} has the weight {weight}; give a finite one, 0 or more");
                fail(Error::model(message));
            }
            // Each agent draws an exponential waiting time with its weight as the rate, and the
            // shortest wins. The key is its logarithm, so that no weight overflows. libm gives the
            // same bits on every platform.
            let wait = -libm::log(rng.sample(Open01));
            (weight > 0.0).then(|| libm::log(wait) - libm::log(weight))
        })
    }

    fn lowest_keys(
        &mut self,
        k: usize,
        key: impl Fn(AgentId, &mut Stream, D::Read<'_>) -> Option<f64> + Sync,
    ) -> Vec<AgentId> {
        self.population.context.ranks().require_single_process(
            "`sample`, which draws from all agents",
            "let each draw its own chance",
        );
        let streams = self.population.context.next_pass();
        let order =
            |a: &(f64, AgentId), b: &(f64, AgentId)| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1));
        let lowest = |mut keys: Vec<(f64, AgentId)>| {
            if keys.len() > k {
                keys.select_nth_unstable_by(k, order);
                keys.truncate(k);
            }
            keys
        };
        let draw = |_, chunk| {
            let mut keys = Vec::new();
            self.rows.each_in_chunk(chunk, |_, id, item| {
                keys.extend(key(id, &mut streams.of(id.0), item).map(|key| (key, id)));
            });
            lowest(keys)
        };
        let merge = |a, b| lowest([a, b].concat());
        let mut picked = reduce_tasks("pass", 0..self.rows.chunk_count(), draw, merge);
        picked.sort_unstable_by(order);
        picked.into_iter().map(|(_, id)| id).collect()
    }
}
