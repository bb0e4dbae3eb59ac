//! Ranks the nodes by nested dissection: a separator ranks above the two parts that it leaves, and those are cut in turn.

use super::cut::{Side, Subgraph};
use super::threads::{MIN_NODES_PER_TASK, both};
use crate::geometry::Xy;

/// Parts of up to so many nodes are not cut.
const MAX_UNCUT: usize = 12;

const DIRECTIONS: [Xy; 4] = [[1.0, 0.0], [0.0, 1.0], [1.0, 1.0], [1.0, -1.0]];

/// A range of ranks. It starts with its two parts, if it is large, and no edge joins those.
pub(super) struct Dissection {
    pub(super) len: usize,
    pub(super) parts: Option<Box<[Self; 2]>>,
}

/// The nodes from the lowest rank up.
pub(super) fn dissect(places: &[Xy], edges: &[[u32; 2]]) -> (Vec<u32>, Dissection) {
    let mut arcs = Vec::from_iter(edges.iter().flat_map(|&[a, b]| [[a, b], [b, a]]));
    arcs.sort_unstable();
    arcs.dedup();
    let mut starts = vec![0; places.len() + 1];
    arcs.iter().for_each(|arc| starts[arc[0] as usize + 1] += 1);
    (1..starts.len()).for_each(|node| starts[node] += starts[node - 1]);
    let neighbours = arcs.iter().map(|arc| arc[1]).collect();
    let mut order = vec![0; places.len()];
    let dissection = rank(
        Subgraph {
            nodes: (0..places.len() as u32).collect(),
            places: places.to_vec(),
            starts,
            neighbours,
        },
        &mut order,
    );
    (order, dissection)
}

fn rank(graph: Subgraph, order: &mut [u32]) -> Dissection {
    let len = order.len();
    if len <= MAX_UNCUT {
        let mut nodes = Vec::from_iter(0..len as u32);
        nodes.sort_by_key(|&node| graph.neighbours_of(node).len());
        order.iter_mut().zip(nodes).for_each(|(slot, node)| *slot = graph.nodes[node as usize]);
        return Dissection { len, parts: None };
    }
    let cuts =
        |first: usize| [first, first + 1].map(|nth| (graph.cut(DIRECTIONS[nth]), DIRECTIONS[nth]));
    let (straight, diagonal) = both(len, || cuts(0), || cuts(2));
    let quality = |(sides, _): &(Vec<Side>, Xy)| {
        let count = |side| sides.iter().filter(|&&one| one == side).count();
        (count(Side::Separator), count(Side::First).abs_diff(count(Side::Last)))
    };
    let (sides, [dx, dy]) =
        straight.into_iter().chain(diagonal).min_by_key(quality).expect("there are four");

    let [first, last] = [Side::First, Side::Last].map(|side| part(&graph, &sides, side));
    let (first_order, rest) = order.split_at_mut(first.nodes.len());
    let (last_order, separator_order) = rest.split_at_mut(last.nodes.len());
    // In their order along the cut, the nodes that border one smaller part have consecutive ranks.
    let mut separator = Vec::from_iter((0..len).filter(|&node| sides[node] == Side::Separator));
    let across = |node: usize| graph.places[node][0] * dy - graph.places[node][1] * dx;
    separator.sort_by(|&a, &b| across(a).total_cmp(&across(b)));
    separator_order.iter_mut().zip(separator).for_each(|(slot, node)| *slot = graph.nodes[node]);
    drop(graph);
    let parts = both(len, || rank(first, first_order), || rank(last, last_order));
    Dissection { len, parts: (len >= MIN_NODES_PER_TASK).then(|| Box::new(parts.into())) }
}

fn part(graph: &Subgraph, sides: &[Side], side: Side) -> Subgraph {
    let mut part = Subgraph { starts: vec![0], ..Subgraph::default() };
    let mut count = 0;
    let numbers = Vec::from_iter(sides.iter().map(|&one| {
        count += u32::from(one == side);
        count.wrapping_sub(1)
    }));
    for node in (0..sides.len()).filter(|&node| sides[node] == side) {
        part.nodes.push(graph.nodes[node]);
        part.places.push(graph.places[node]);
        let inside =
            graph.neighbours_of(node as u32).iter().filter(|&&other| sides[other as usize] == side);
        part.neighbours.extend(inside.map(|&other| numbers[other as usize]));
        part.starts.push(part.neighbours.len() as u32);
    }
    part
}
