//! The ranks of the nodes and the shortcuts between them, which do not depend on costs. Here a node is known by its rank.

use std::ops::Range;

use krab_core::plugin::memory::Memory;
use krab_core::{Error, ErrorKind};

use super::dissection::{Dissection, dissect};
use super::threads::in_own_pool;
use crate::geometry::Xy;

/// The memory of an arc, with its weights for one measure of cost.
const BYTES_PER_ARC: usize = 36;

pub(super) const NO_PARENT: u32 = u32::MAX;

/// An *arc* joins a node to a higher neighbour. A node's arcs are consecutive, from the root down.
#[derive(Clone, Copy, Default)]
pub(super) struct Node {
    pub(super) parent: u32,
    pub(super) depth: u32,
    pub(super) first_arc: u32,
    first_run: u32,
}

/// Arcs to ancestors of consecutive depths. Loops over a run use vector instructions.
#[derive(Clone, Copy)]
pub(super) struct Run {
    pub(super) depth: u32,
    pub(super) len: u32,
}

/// Lists by node, in one array.
pub(super) struct Lists<T> {
    starts: Vec<u32>,
    items: Vec<T>,
}

pub(crate) struct Topology {
    /// The rank of each node of the network.
    pub(super) ranks: Vec<u32>,
    /// The ranks of the ends of each edge.
    pub(super) edges: Vec<[u32; 2]>,
    /// With one more, at which the last node's arcs end.
    pub(super) nodes: Vec<Node>,
    runs: Vec<Run>,
    /// Each lower neighbour, and which of its arcs leads here.
    pub(super) lower: Lists<[u32; 2]>,
    /// The edges whose lower end a node is.
    pub(super) own_edges: Lists<u32>,
    pub(super) dissection: Dissection,
}

impl<T: Copy + Default> Lists<T> {
    /// `items` is called twice, and gives each item with its node.
    fn new<I: Iterator<Item = (u32, T)>>(nodes: usize, items: impl Fn() -> I) -> Self {
        let mut starts = vec![0; nodes + 2];
        items().for_each(|(node, _)| starts[node as usize + 2] += 1);
        (2..starts.len()).for_each(|node| starts[node] += starts[node - 1]);
        let mut all = vec![T::default(); starts[nodes + 1] as usize];
        items().for_each(|(node, item)| {
            let next = &mut starts[node as usize + 1];
            all[*next as usize] = item;
            *next += 1;
        });
        Self { starts, items: all }
    }

    #[inline]
    pub(super) fn of(&self, node: usize) -> &[T] {
        &self.items[self.starts[node] as usize..self.starts[node + 1] as usize]
    }
}

impl Topology {
    /// No edge may have one node at both ends.
    pub(crate) fn new(places: &[Xy], edges: &[[u32; 2]], memory: &Memory) -> Result<Self, Error> {
        let count = places.len();
        let (order, dissection) = in_own_pool(count, || dissect(places, edges));
        let mut ranks = vec![0; count];
        (0..).zip(order).for_each(|(rank, node)| ranks[node as usize] = rank);
        let edges = Vec::from_iter(edges.iter().map(|ends| ends.map(|end| ranks[end as usize])));
        let own_edges =
            Lists::new(count, || (0..).zip(&edges).map(|(edge, &[a, b])| (a.min(b), edge)));
        let higher = higher_neighbours(&edges, &own_edges, count, memory)?;

        let mut nodes = vec![Node::default(); count + 1];
        for node in (0..count).rev() {
            let parent = higher[node].last().copied().unwrap_or(NO_PARENT);
            (nodes[node].parent, nodes[node].depth) =
                (parent, nodes.get(parent as usize).map_or(0, |parent| parent.depth + 1));
        }
        let mut runs = Vec::new();
        for (node, neighbours) in higher.iter().enumerate() {
            let depth = |neighbour: u32| nodes[neighbour as usize].depth;
            let consecutive = neighbours.chunk_by(|&a, &b| depth(a) + 1 == depth(b));
            runs.extend(consecutive.map(|run| Run { depth: depth(run[0]), len: run.len() as u32 }));
            (nodes[node + 1].first_arc, nodes[node + 1].first_run) =
                (nodes[node].first_arc + neighbours.len() as u32, runs.len() as u32);
        }
        let arcs = || {
            (0..).zip(&higher).flat_map(|(node, neighbours)| {
                (0..).zip(neighbours).map(move |(nth, &neighbour)| (neighbour, [node, nth]))
            })
        };
        Ok(Self {
            lower: Lists::new(count, arcs),
            ranks,
            edges,
            nodes,
            runs,
            own_edges,
            dissection,
        })
    }

    #[inline]
    pub(super) fn arcs_of(&self, node: usize) -> Range<usize> {
        self.nodes[node].first_arc as usize..self.nodes[node + 1].first_arc as usize
    }

    #[inline]
    pub(super) fn runs_of(&self, node: usize) -> &[Run] {
        &self.runs[self.nodes[node].first_run as usize..self.nodes[node + 1].first_run as usize]
    }

    /// The arc from `node` to its ancestor at this `depth`, if the two are neighbours.
    #[inline]
    pub(super) fn arc(&self, node: usize, depth: u32) -> Option<usize> {
        let mut end = self.nodes[node + 1].first_arc;
        for run in self.runs_of(node).iter().rev() {
            end -= run.len;
            if depth >= run.depth {
                return (depth - run.depth < run.len).then(|| (end + depth - run.depth) as usize);
            }
        }
        None
    }
}

/// The higher neighbours of each node with the shortcuts, from the highest down. A node's neighbours become its parent's.
fn higher_neighbours(
    edges: &[[u32; 2]],
    own_edges: &Lists<u32>,
    count: usize,
    memory: &Memory,
) -> Result<Vec<Vec<u32>>, Error> {
    let (mut higher, mut arcs) = (vec![Vec::new(); count], 0);
    for node in 0..count {
        let mut neighbours = std::mem::take(&mut higher[node]);
        neighbours.extend(
            own_edges.of(node).iter().map(|&edge| edges[edge as usize]).map(|[a, b]| a.max(b)),
        );
        neighbours.sort_by(|a, b| b.cmp(a));
        neighbours.dedup();
        neighbours.shrink_to_fit();
        arcs += neighbours.len();
        memory.claim(neighbours.len(), BYTES_PER_ARC, || {
            format!("the shortcuts between {count} junctions")
        })?;
        if arcs > i32::MAX as usize {
            return Err(Error::new(
                ErrorKind::Capacity,
                format!(
                    "the roads between {count} junctions need too many shortcuts; use a smaller map"
                ),
            ));
        }
        if let Some((&parent, others)) = neighbours.split_last() {
            higher[parent as usize].extend(others);
        }
        higher[node] = neighbours;
    }
    Ok(higher)
}
