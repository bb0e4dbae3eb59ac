//! The weights of the arcs for one measure of cost.

use fearless_simd::{Level, dispatch};

use super::dissection::Dissection;
use super::threads::{both, in_own_pool};
use super::topology::Topology;

/// The index of each direction of an arc: towards its higher end, and from there.
pub(super) const UP: usize = 0;
pub(super) const DOWN: usize = 1;

/// Marks a `via` that is an edge of the network.
pub(super) const EDGE: u32 = 1 << 31;

/// Weights are whole numbers, so that their sums are exact, or else infinite.
#[derive(Clone, Default)]
pub(crate) struct Metric {
    /// The weight of each edge, from its first end and from its second.
    edge_weights: Vec<[f64; 2]>,
    /// For each direction and arc, the least weight of a path over lower nodes.
    pub(super) weights: [Vec<f64>; 2],
    /// The highest node inside that path, or the edge that is all of it.
    pub(super) via: [Vec<u32>; 2],
}

/// The arcs of a range of nodes.
struct Share<'a> {
    first_node: usize,
    weights: [&'a mut [f64]; 2],
    via: [&'a mut [u32]; 2],
    /// For each node, whether one of its edges has changed. Once the node is done, whether one of its arcs has.
    has_changed: &'a mut [bool],
}

struct Update<'a> {
    topology: &'a Topology,
    edge_weights: &'a [[f64; 2]],
    level: Level,
}

impl Metric {
    /// Gives the edges other weights. The result does not depend on the earlier ones.
    pub(crate) fn update(&mut self, topology: &Topology, edge_weights: Vec<[f64; 2]>) {
        let (count, arcs) =
            (topology.ranks.len(), topology.nodes[topology.ranks.len()].first_arc as usize);
        self.weights.iter_mut().for_each(|weights| weights.resize(arcs, f64::INFINITY));
        self.via.iter_mut().for_each(|via| via.resize(arcs, 0));
        let mut has_changed = vec![false; count];
        for (edge, &[a, b]) in topology.edges.iter().enumerate() {
            has_changed[a.min(b) as usize] |=
                self.edge_weights.get(edge) != Some(&edge_weights[edge]);
        }
        let (weights, via) = (
            self.weights.each_mut().map(|all| &mut all[..]),
            self.via.each_mut().map(|all| &mut all[..]),
        );
        let update = Update { topology, edge_weights: &edge_weights, level: Level::new() };
        in_own_pool(count, || {
            update.part(
                &topology.dissection,
                &mut Share { first_node: 0, weights, via, has_changed: &mut has_changed },
            )
        });
        self.edge_weights = edge_weights;
    }

    pub(crate) fn has_weights(&self, edge_weights: &[[f64; 2]]) -> bool {
        self.edge_weights == edge_weights
    }
}

impl Share<'_> {
    /// The shares of the nodes before `middle`, and of the others.
    fn split(&mut self, topology: &Topology, middle: usize) -> (Share<'_>, Share<'_>) {
        let arcs = topology.nodes[middle].first_arc as usize
            - topology.nodes[self.first_node].first_arc as usize;
        let [(up, later_up), (down, later_down)] =
            self.weights.each_mut().map(|all| all.split_at_mut(arcs));
        let [(via_up, later_via_up), (via_down, later_via_down)] =
            self.via.each_mut().map(|all| all.split_at_mut(arcs));
        let (has_changed, later_changed) = self.has_changed.split_at_mut(middle - self.first_node);
        (
            Share {
                first_node: self.first_node,
                weights: [up, down],
                via: [via_up, via_down],
                has_changed,
            },
            Share {
                first_node: middle,
                weights: [later_up, later_down],
                via: [later_via_up, later_via_down],
                has_changed: later_changed,
            },
        )
    }
}

/// The best path so far to and from each ancestor of one node, by depth. `via` is as wide as a weight, so that both fill the same lanes.
#[derive(Default)]
struct Best {
    weights: [Vec<f64>; 2],
    via: [Vec<u64>; 2],
}

impl Update<'_> {
    fn part(&self, part: &Dissection, share: &mut Share<'_>) {
        let (mut next, end) = (share.first_node, share.first_node + part.len);
        if let Some([first, second]) = part.parts.as_deref() {
            let (mut first_share, mut second_share) = share.split(self.topology, next + first.len);
            both(
                part.len,
                || self.part(first, &mut first_share),
                || self.part(second, &mut second_share),
            );
            next += first.len + second.len;
        }
        let mut best = Best::default();
        for node in next..end {
            let has_changed = |node: usize| share.has_changed[node - share.first_node];
            if has_changed(node)
                || self
                    .topology
                    .lower
                    .of(node)
                    .iter()
                    .any(|&[lower, _]| has_changed(lower as usize))
            {
                dispatch!(self.level, _ => self.find_best(node, share, &mut best));
                share.has_changed[node - share.first_node] = self.store(node, &best, share);
            }
        }
    }

    /// A best path to a higher neighbour is an edge, or two arcs of a lower neighbour.
    #[inline(always)]
    fn find_best(&self, node: usize, share: &Share<'_>, best: &mut Best) {
        let topology = self.topology;
        for direction in [UP, DOWN] {
            let len = best.weights[direction].len().max(topology.nodes[node].depth as usize);
            best.weights[direction].resize(len, 0.0);
            best.via[direction].resize(len, 0);
            topology.runs_of(node).iter().for_each(|run| {
                best.weights[direction][run.depth as usize..][..run.len as usize]
                    .fill(f64::INFINITY)
            });
            for &edge in topology.own_edges.of(node) {
                let [a, b] = topology.edges[edge as usize];
                let (depth, weight) = (
                    topology.nodes[a.max(b) as usize].depth as usize,
                    self.edge_weights[edge as usize][direction ^ usize::from(a > b)],
                );
                if weight < best.weights[direction][depth] {
                    (best.weights[direction][depth], best.via[direction][depth]) =
                        (weight, (EDGE | edge).into());
                }
            }
        }
        let offset = topology.nodes[share.first_node].first_arc as usize;
        for &[lower, nth] in topology.lower.of(node) {
            let first = topology.nodes[lower as usize].first_arc as usize - offset;
            for direction in [UP, DOWN] {
                let to_lower = share.weights[direction ^ 1][first + nth as usize];
                let mut onward = &share.weights[direction][first..first + nth as usize];
                for run in topology.runs_of(lower as usize) {
                    if onward.is_empty() {
                        break;
                    }
                    let (weights, later) = onward.split_at(onward.len().min(run.len as usize));
                    let slots = best.weights[direction][run.depth as usize..]
                        .iter_mut()
                        .zip(&mut best.via[direction][run.depth as usize..]);
                    for ((least, via), weight) in slots.zip(weights) {
                        let sum = to_lower + weight;
                        let mask = u64::from(sum < *least).wrapping_neg();
                        *via = *via & !mask | u64::from(lower) & mask;
                        *least = if sum < *least { sum } else { *least };
                    }
                    onward = later;
                }
            }
        }
    }

    /// Says whether any weight has changed.
    fn store(&self, node: usize, best: &Best, share: &mut Share<'_>) -> bool {
        let first = (self.topology.nodes[node].first_arc
            - self.topology.nodes[share.first_node].first_arc) as usize;
        let depths = self
            .topology
            .runs_of(node)
            .iter()
            .flat_map(|run| run.depth as usize..(run.depth + run.len) as usize);
        let mut has_changed = false;
        for (arc, depth) in (first..).zip(depths) {
            for direction in [UP, DOWN] {
                let weight = best.weights[direction][depth];
                has_changed |=
                    std::mem::replace(&mut share.weights[direction][arc], weight) != weight;
                share.via[direction][arc] = best.via[direction][depth] as u32;
            }
        }
        has_changed
    }
}
