//! Clustering and assortativity. Both leave out edges from an agent to itself.

use std::collections::BTreeMap;

use krab_core::plugin::tasks::{Mean, sum_tasks};
use krab_core::{AgentId, Data, Lookup, Summable};
use rayon::prelude::*;

use super::Network;

const AGENTS_PER_TASK: usize = 256;

impl<E: Data + Clone> Network<E> {
    /// The share of the pairs of the agent's neighbours that have an edge between them, or 0 if there is no pair.
    /// In a directed network, an edge either way counts.
    #[doc(alias = "nw:clustering-coefficient")]
    pub fn clustering(&self, agent: impl Lookup) -> f64 {
        let agent = agent.agent_id();
        let mut others: Vec<_> = self.either_way(agent).filter(|&other| other != agent).collect();
        others.sort_unstable();
        let links_to_later = |(nth, &one): (usize, &AgentId)| {
            // Going through the shorter of the two lists keeps hubs quick.
            let later = &others[nth + 1..];
            if later.len() < self.degree(one) + self.incoming.get(one).len() {
                later
                    .iter()
                    .filter(|&&other| {
                        self.edge(one, other).is_some() || self.has_incoming(one, other)
                    })
                    .count()
            } else {
                self.either_way(one).filter(|other| later.binary_search(other).is_ok()).count()
            }
        };
        let links: usize = others.iter().enumerate().map(links_to_later).sum();
        if links == 0 {
            0.0
        } else {
            2.0 * links as f64 / (others.len() as f64 * (others.len() - 1) as f64)
        }
    }

    /// The mean [`clustering`](Self::clustering) of `agents`, taken in parallel; `None` if there are none.
    #[doc(alias = "average_clustering")]
    pub fn mean_clustering(&self, agents: &[AgentId]) -> Option<f64> {
        sum_tasks::<_, Mean<f64>>("sum", agents.par_chunks(AGENTS_PER_TASK), |_, agents, sum| {
            agents.iter().for_each(|agent| Mean(self.clustering(agent)).add_to(sum));
        })
    }

    /// The correlation between the `value`s at the two ends of an edge, from −1 to 1 (Newman, 2003). `None` if there are no
    /// edges, or the values do not vary.
    #[doc(alias("numeric_assortativity_coefficient", "homophily"))]
    pub fn assortativity(&self, value: impl Fn(AgentId) -> f64 + Sync) -> Option<f64> {
        self.correlation(&|from, to| (value(from), value(to)))
    }

    /// The [`assortativity`](Self::assortativity) of the degrees. In a directed network, it compares the outgoing edges of the
    /// agent that an edge leads from with the incoming edges of the one it leads to.
    #[doc(alias = "degree_assortativity_coefficient")]
    pub fn degree_assortativity(&self) -> Option<f64> {
        self.correlation(&|from, to| (self.degree(from) as f64, self.ends(to, true).len() as f64))
    }

    /// Like [`assortativity`](Self::assortativity), for a `category` such as a party: 1 if all edges lie within categories, and 0
    /// if as many do as by chance. `None` if all ends are in one category.
    #[doc(alias = "attribute_assortativity_coefficient")]
    pub fn category_assortativity<C: Ord>(&self, category: impl Fn(AgentId) -> C) -> Option<f64> {
        // How many edges lead from each category, and to it.
        let (mut ends, mut alike, mut all) = (BTreeMap::<C, [u128; 2]>::new(), 0, 0);
        for (from, others) in self.outgoing.iter() {
            for to in others.iter().map(|end| end.0).filter(|&to| to != from) {
                let (ours, theirs) = (category(from), category(to));
                (alike, all) = (alike + u128::from(ours == theirs), all + 1);
                ends.entry(ours).or_default()[0] += 1;
                ends.entry(theirs).or_default()[1] += 1;
            }
        }
        let by_chance: u128 = ends.values().map(|[from, to]| from * to).sum();
        let excess = (alike * all) as i128 - by_chance as i128;
        (by_chance < all * all).then(|| excess as f64 / (all * all - by_chance) as f64)
    }

    /// The correlation between the two `values` of each edge. An undirected edge counts both ways.
    fn correlation(&self, values: &(dyn Fn(AgentId, AgentId) -> (f64, f64) + Sync)) -> Option<f64> {
        let means = self.sum_both_ways(|from, to| {
            let (x, y) = values(from, to);
            (Mean(x), Mean(y))
        });
        let (mean_x, mean_y) = means.0.zip(means.1)?;
        let [xy, xx, yy, x, y, count] = self.sum_both_ways(|from, to| {
            let (x, y) = values(from, to);
            let (x, y) = (x - mean_x, y - mean_y);
            [x * y, x * x, y * y, x, y, 1.0]
        });
        // The means were rounded, so the deviations of equal values need not be 0.
        let (xy, spread_x, spread_y) = (xy - x * y / count, xx - x * x / count, yy - y * y / count);
        let varies = spread_x > 1e-9 * xx && spread_y > 1e-9 * yy;
        varies.then(|| (xy / (spread_x.sqrt() * spread_y.sqrt())).clamp(-1.0, 1.0))
    }

    fn sum_both_ways<S: Summable>(&self, term: impl Fn(AgentId, AgentId) -> S + Sync) -> S::Total {
        sum_tasks::<_, S>("sum", self.outgoing.tasks(), |_, lists, sum| {
            for (from, ends) in lists {
                ends.iter()
                    .filter(|end| end.0 != from)
                    .for_each(|end| term(from, end.0).add_to(sum));
            }
        })
    }

    /// The agents that have an edge from or to `agent`, each once.
    fn either_way(&self, agent: AgentId) -> impl Iterator<Item = AgentId> {
        let incoming = self.incoming.get(agent).as_slice().iter().map(|end| end.0);
        let only_incoming = incoming.filter(move |&other| self.edge(agent, other).is_none());
        self.neighbours(agent).map(|(other, _)| other).chain(only_incoming)
    }

    /// Whether a directed edge leads to `agent` from `other`.
    fn has_incoming(&self, agent: AgentId, other: AgentId) -> bool {
        self.incoming.get(agent).find(other.get()).is_some()
    }
}
