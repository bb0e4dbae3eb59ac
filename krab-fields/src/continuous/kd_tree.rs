//! Finds the nearest agents where they crowd into few bins, which a query would have to read whole.

use std::collections::BinaryHeap;
use std::sync::OnceLock;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use krab_core::AgentId;

use super::point::Position;
use super::query::distance_key;
use super::region::Region;
use crate::base::Float;

const LEAF_SIZE: usize = 16;

/// Building the tree takes about as long as reading each agent this often.
const READS_PER_BUILD: usize = 64;

/// A tree that is built only once queries have wasted as much time as that takes. It gives the same
/// agents as the bins, so no result depends on when that happens.
pub(super) struct LazyKdTree<P: Position> {
    wasted_reads: AtomicUsize,
    tree: OnceLock<KdTree<P>>,
}

impl<P: Position> LazyKdTree<P> {
    pub(super) fn new() -> Self {
        Self { wasted_reads: AtomicUsize::new(0), tree: OnceLock::new() }
    }

    pub(super) fn get(&self) -> Option<&KdTree<P>> {
        self.tree.get()
    }

    /// Notes that a query for `k` of the `agents` has read so many entries in the bins.
    #[inline]
    pub(super) fn note_query(
        &self,
        k: usize,
        reads: usize,
        agents: impl ExactSizeIterator<Item = (P, AgentId)>,
    ) {
        let is_wasteful = reads / 16 > k.saturating_add(16);
        if is_wasteful
            && self.wasted_reads.fetch_add(reads, Relaxed) > READS_PER_BUILD * agents.len()
        {
            self.tree.get_or_init(|| KdTree::new(agents));
        }
    }
}

/// Node 1 covers all items. Nodes `2n` and `2n + 1` cover the halves of node `n`.
pub(super) struct KdTree<P> {
    items: Vec<Item<P>>,
    nodes: Vec<Node<P>>,
}

#[derive(Clone, Copy)]
struct Item<P> {
    point: P,
    id: AgentId,
    place: u32,
}

/// The box around some items, and their least id, which settles ties without a visit.
#[derive(Clone, Copy)]
struct Node<P> {
    corners: [P; 2],
    least_id: AgentId,
}

struct Search<'a, P: Position> {
    region: &'a Region<P>,
    from: P,
    k: usize,
    excluded: Option<AgentId>,
    /// The nearest so far, each as its distance key, its id and its place. The farthest is on top.
    best: BinaryHeap<(u64, AgentId, u32)>,
}

impl<P: Position> KdTree<P> {
    fn new(agents: impl Iterator<Item = (P, AgentId)>) -> Self {
        let mut items =
            Vec::from_iter(agents.zip(0..).map(|((point, id), place)| Item { point, id, place }));
        let mut nodes = vec![
            Node::around(&items[..1]);
            2 * items.len().div_ceil(LEAF_SIZE).next_power_of_two()
        ];
        build(1, &mut items, &mut nodes);
        Self { items, nodes }
    }

    /// The places of the `k` agents nearest to `from`, in the order (distance, id). On an axis that wraps,
    /// `from` must lie in the region.
    pub(super) fn nearest(
        &self,
        region: &Region<P>,
        from: P,
        k: usize,
        excluded: Option<AgentId>,
    ) -> impl Iterator<Item = usize> {
        let mut search = Search { region, from, k, excluded, best: BinaryHeap::new() };
        search.visit(1, &self.items, &self.nodes);
        search.best.into_sorted_vec().into_iter().map(|(.., place)| place as usize)
    }
}

fn build<P: Position>(node: usize, items: &mut [Item<P>], nodes: &mut [Node<P>]) {
    nodes[node] = Node::around(items);
    if items.len() > LEAF_SIZE {
        let along = |point: P, axis| Into::<f64>::into(point.along(axis));
        let side = |axis: &usize| {
            along(nodes[node].corners[1], *axis) - along(nodes[node].corners[0], *axis)
        };
        let axis = (0..P::AXES).max_by(|a, b| side(a).total_cmp(&side(b))).unwrap_or(0);
        let half = items.len() / 2;
        items.select_nth_unstable_by(half, |a, b| {
            along(a.point, axis).total_cmp(&along(b.point, axis)).then(a.id.cmp(&b.id))
        });
        let (lower, upper) = items.split_at_mut(half);
        build(2 * node, lower, nodes);
        build(2 * node + 1, upper, nodes);
    }
}

impl<P: Position> Node<P> {
    fn around(items: &[Item<P>]) -> Self {
        let corner = |pick: fn(f64, f64) -> f64| {
            let along = |axis| items.iter().map(move |item| item.point.along(axis).into());
            P::from_fn(|axis| Float::from_f64(along(axis).reduce(pick).unwrap_or(0.0)))
        };
        let least_id = items.iter().map(|item| item.id).min().unwrap_or_default();
        Self { corners: [corner(f64::min), corner(f64::max)], least_id }
    }
}

impl<P: Position> Search<'_, P> {
    fn visit(&mut self, node: usize, items: &[Item<P>], nodes: &[Node<P>]) {
        if items.len() <= LEAF_SIZE {
            return items.iter().for_each(|item| self.offer(item));
        }
        let (lower, upper) = items.split_at(items.len() / 2);
        let mut halves = [(2 * node, lower), (2 * node + 1, upper)]
            .map(|half| (self.bound(&nodes[half.0]), half));
        halves.sort_unstable_by_key(|half| half.0);
        for (bound, (node, items)) in halves {
            if self.would_keep(bound) {
                self.visit(node, items, nodes);
            }
        }
    }

    fn offer(&mut self, item: &Item<P>) {
        let distance = distance_key::<P>(self.region.offset(self.from, item.point));
        if Some(item.id) != self.excluded && self.would_keep((distance, item.id)) {
            self.best.push((distance, item.id, item.place));
            if self.best.len() > self.k {
                self.best.pop();
            }
        }
    }

    fn would_keep(&self, key: (u64, AgentId)) -> bool {
        self.best.len() < self.k || self.best.peek().is_some_and(|worst| key < (worst.0, worst.1))
    }

    /// No agent in the node comes before this. Along each axis the offset is least at a side of the
    /// box, also after rounding and across a seam, unless the box spans the query.
    fn bound(&self, node: &Node<P>) -> (u64, AgentId) {
        let [low, high] = node.corners;
        let nearest = P::from_fn(|axis| {
            let (from, sides) = (self.from.along(axis), [low.along(axis), high.along(axis)]);
            let distance = |side| {
                let moved =
                    P::from_fn(|other| if other == axis { side } else { self.from.along(other) });
                distance_key::<P>(self.region.offset(self.from, moved))
            };
            match sides {
                [low, high] if (low..=high).contains(&from) => from,
                [low, high] => {
                    if distance(low) <= distance(high) {
                        low
                    } else {
                        high
                    }
                }
            }
        });
        (distance_key::<P>(self.region.offset(self.from, nearest)), node.least_id)
    }
}
