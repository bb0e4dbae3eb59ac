//! Finds a path of least weight.

use fearless_simd::{Level, dispatch};

use super::metric::{DOWN, EDGE, Metric, UP};
use super::topology::{NO_PARENT, Topology};

/// A node of the network at which a path may start or end, and what that adds to its weight.
#[derive(Clone, Copy)]
pub(crate) struct End {
    pub(crate) node: u32,
    pub(crate) weight: f64,
}

pub(crate) struct Path {
    pub(crate) weight: f64,
    /// The index of the source that it starts from.
    pub(crate) source: usize,
    pub(crate) target: usize,
    pub(crate) edges: Vec<u32>,
}

/// One half of a search: from the sources up, or from the targets up against the direction of travel.
struct Climb<'a> {
    topology: &'a Topology,
    metric: &'a Metric,
    direction: usize,
    ends: &'a [End],
    /// By depth, the ancestors of the ends, and the least weight so far between each and an end.
    nodes: Vec<u32>,
    weights: Vec<f64>,
}

/// The `sources` are one or both ends of one edge, and so are the `targets`. `None` if no path joins them.
pub(crate) fn search(
    topology: &Topology,
    metric: &Metric,
    sources: &[End],
    targets: &[End],
) -> Option<Path> {
    let mut climbs =
        [Climb::new(topology, metric, UP, sources)?, Climb::new(topology, metric, DOWN, targets)?];
    let (weight, depth) = dispatch!(Level::new(), _ => meet(&mut climbs))?;
    let mut edges = Vec::new();
    let source = climbs[UP].descend(depth, &mut edges);
    edges.reverse();
    let target = climbs[DOWN].descend(depth, &mut edges);
    edges.shrink_to_fit();
    Some(Path { weight, source, target, edges })
}

/// The least weight, and the depth of that path's highest node.
#[inline(always)]
fn meet(climbs: &mut [Climb<'_>; 2]) -> Option<(f64, usize)> {
    let common =
        climbs[UP].nodes.iter().zip(&climbs[DOWN].nodes).take_while(|(a, b)| a == b).count();
    let mut best = (f64::INFINITY, 0);
    if common == 0 {
        return None;
    }
    for climb in climbs.iter_mut() {
        for depth in (common..climb.nodes.len()).rev() {
            climb.relax(depth, f64::INFINITY);
        }
    }
    for depth in (0..common).rev() {
        let weight = climbs[UP].weights[depth] + climbs[DOWN].weights[depth];
        if weight < best.0 {
            best = (weight, depth);
        }
        for climb in climbs.iter_mut() {
            climb.relax(depth, best.0);
        }
    }
    best.0.is_finite().then_some(best)
}

impl<'a> Climb<'a> {
    fn new(
        topology: &'a Topology,
        metric: &'a Metric,
        direction: usize,
        ends: &'a [End],
    ) -> Option<Self> {
        // Of the two ends of an edge, one is an ancestor of the other.
        let mut node = ends.iter().map(|end| topology.ranks[end.node as usize]).min()?;
        let len = topology.nodes[node as usize].depth as usize + 1;
        let mut climb = Self {
            topology,
            metric,
            direction,
            ends,
            nodes: vec![NO_PARENT; len],
            weights: vec![f64::INFINITY; len],
        };
        for slot in climb.nodes.iter_mut().rev() {
            (*slot, node) = (node, topology.nodes[node as usize].parent);
        }
        for end in ends {
            let depth = climb.depth_of(end);
            climb.weights[depth] = end.weight;
        }
        Some(climb)
    }

    fn depth_of(&self, end: &End) -> usize {
        self.topology.nodes[self.topology.ranks[end.node as usize] as usize].depth as usize
    }

    /// Follows the arcs of the node at this `depth`, unless it is already too far away to beat the `limit`.
    #[inline(always)]
    fn relax(&mut self, depth: usize, limit: f64) {
        let (node, so_far) = (self.nodes[depth] as usize, self.weights[depth]);
        if so_far >= limit {
            return;
        }
        let mut arcs = &self.metric.weights[self.direction][self.topology.arcs_of(node)];
        for run in self.topology.runs_of(node) {
            let (weights, later) = arcs.split_at(run.len as usize);
            for (least, weight) in self.weights[run.depth as usize..].iter_mut().zip(weights) {
                let sum = so_far + weight;
                *least = if sum < *least { sum } else { *least };
            }
            arcs = later;
        }
    }

    /// Adds the edges from the node at this `depth` down to an end, and gives the index of that end.
    fn descend(&self, mut depth: usize, edges: &mut Vec<u32>) -> usize {
        loop {
            let weight = self.weights[depth];
            if let Some(end) =
                self.ends.iter().position(|end| self.depth_of(end) == depth && end.weight == weight)
            {
                return end;
            }
            // Finding the arc again is quicker than noting it in the search.
            let leads_here = |&below: &usize| {
                let arc = (self.weights[below] <= weight)
                    .then(|| self.topology.arc(self.nodes[below] as usize, depth as u32));
                arc.flatten().is_some_and(|arc| {
                    self.weights[below] + self.metric.weights[self.direction][arc] == weight
                })
            };
            let below = (depth + 1..self.nodes.len())
                .find(leads_here)
                .expect("some arc has given the node its weight");
            self.unpack(self.nodes[depth], self.nodes[below], edges);
            depth = below;
        }
    }

    /// Adds the edges of an arc, from its higher end to its lower.
    fn unpack(&self, higher: u32, lower: u32, edges: &mut Vec<u32>) {
        let mut pending = vec![[higher, lower]];
        while let Some([from, to]) = pending.pop() {
            let arc = self
                .topology
                .arc(from.min(to) as usize, self.topology.nodes[from.max(to) as usize].depth);
            let direction = if from > to { self.direction } else { self.direction ^ 1 };
            match self.metric.via[direction][arc.expect("the nodes of a shortcut are neighbours")] {
                edge if edge & EDGE != 0 => edges.push(edge ^ EDGE),
                middle => pending.extend([[middle, to], [from, middle]]),
            }
        }
    }
}
