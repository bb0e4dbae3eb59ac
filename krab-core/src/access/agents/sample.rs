//! Picks a few agents at random. Each agent draws a key from its own stream and the lowest keys
//! win, so rows and threads play no part.

use std::cmp::Ordering;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use rand::RngExt;
use rand::distr::Open01;
use rayon::slice::ParallelSliceMut;

use super::Agents;
use crate::base::{Error, Stream, fail, in_parallel, reduce_tasks};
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
        let lowest = Lowest { k, limit: AtomicU64::new(f64::INFINITY.to_bits()) };
        let draw = |_, chunk| {
            let (mut keys, limit) = (Vec::new(), lowest.limit());
            self.rows.each_in_chunk(chunk, |_, id, item| {
                if let Some(key) = key(id, &mut streams.of(id.0), item).filter(|&key| key <= limit)
                {
                    keys.push((key, id));
                }
            });
            lowest.merge(keys, Vec::new())
        };
        lowest.sorted(reduce_tasks("pass", 0..self.rows.chunk_count(), draw, |a, b| {
            lowest.merge(a, b)
        }))
    }
}

type Keys = Vec<(f64, AgentId)>;

/// Finds the `k` lowest keys among those of many tasks.
struct Lowest {
    k: usize,
    /// The bits of a key that `k` others are known not to exceed. Greater keys need not be kept.
    limit: AtomicU64,
}

impl Lowest {
    fn limit(&self) -> f64 {
        f64::from_bits(self.limit.load(Relaxed))
    }

    fn merge(&self, mut keys: Keys, more: Keys) -> Keys {
        keys.extend(more);
        if keys.len() / 2 > self.k {
            let limit = keys.select_nth_unstable_by(self.k, order).1.0;
            keys.truncate(self.k);
            if limit < self.limit() {
                self.limit.store(limit.to_bits(), Relaxed);
            }
        }
        keys
    }

    fn sorted(&self, mut keys: Keys) -> Vec<AgentId> {
        in_parallel(keys.len(), || keys.par_sort_unstable_by(order));
        keys.into_iter().take(self.k).map(|(_, id)| id).collect()
    }
}

fn order(a: &(f64, AgentId), b: &(f64, AgentId)) -> Ordering {
    a.0.total_cmp(&b.0).then(a.1.cmp(&b.1))
}
