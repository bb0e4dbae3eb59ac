//! Finds a small set of nodes that cuts a network in two, by inertial flow (Schild and Sommer, 2015): the fewest nodes
//! that part the first third along some direction from the last third.

use crate::geometry::Xy;

const NONE: u32 = u32::MAX;
const SOURCE: u32 = u32::MAX - 1;

/// A part of the network, with its nodes numbered from 0.
#[derive(Default)]
pub(super) struct Subgraph {
    /// The number of each node in the whole network.
    pub(super) nodes: Vec<u32>,
    pub(super) places: Vec<Xy>,
    /// Where each node's neighbours start, and where the last one's end.
    pub(super) starts: Vec<u32>,
    pub(super) neighbours: Vec<u32>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Side {
    First,
    Separator,
    Last,
}

impl Subgraph {
    #[inline]
    pub(super) fn neighbours_of(&self, node: u32) -> &[u32] {
        &self.neighbours
            [self.starts[node as usize] as usize..self.starts[node as usize + 1] as usize]
    }

    /// The side of each node.
    pub(super) fn cut(&self, direction: Xy) -> Vec<Side> {
        let count = self.nodes.len();
        let along = Vec::from_iter(
            self.places
                .iter()
                .map(|place| (place[0] * direction[0] + place[1] * direction[1]) as f32),
        );
        let (mut order, third) = (Vec::from_iter(0..count as u32), count / 3);
        let by_place =
            |a: &u32, b: &u32| along[*a as usize].total_cmp(&along[*b as usize]).then(a.cmp(b));
        order.select_nth_unstable_by(third, by_place);
        order[third..].select_nth_unstable_by(count - 2 * third, by_place);
        let (mut is_source, mut is_sink) = (vec![false; count], vec![false; count]);
        order[..third].iter().for_each(|&node| is_source[node as usize] = true);
        order[count - third..].iter().for_each(|&node| is_sink[node as usize] = true);
        // Those at the front find a path soonest.
        let mut sources = order[..third].to_vec();
        sources.sort_by_key(|&node| {
            self.neighbours_of(node).iter().all(|&other| is_source[other as usize])
        });

        let mut flow = Flow {
            graph: self,
            along,
            is_sink,
            previous: vec![NONE; count],
            entered: Vec::new(),
            left: Vec::new(),
            path: Vec::new(),
        };
        loop {
            (flow.entered, flow.left) = (vec![false; count], vec![false; count]);
            if sources.iter().filter(|&&source| flow.augment_from(source)).count() == 0 {
                break;
            }
        }
        let side = |reached: (&bool, &bool)| match reached {
            (_, true) => Side::First,
            (true, _) => Side::Separator,
            _ => Side::Last,
        };
        flow.entered.iter().zip(&flow.left).map(side).collect()
    }
}

/// As many paths from sources to sinks as can be had without sharing a node.
struct Flow<'a> {
    graph: &'a Subgraph,
    along: Vec<f32>,
    is_sink: Vec<bool>,
    /// The node before each one on its path.
    previous: Vec<u32>,
    /// The nodes that this round of searches has entered, and those that it has left by any edge.
    entered: Vec<bool>,
    left: Vec<bool>,
    /// Each node that the search has entered, and the node that it went on from.
    path: Vec<[u32; 2]>,
}

impl Flow<'_> {
    /// Enters a node. If a path has it already, the search goes on from the node before it there, and takes over the rest.
    fn enter(&mut self, node: u32) {
        self.entered[node as usize] = true;
        let exit = match self.previous[node as usize] {
            NONE => node,
            previous => previous,
        };
        if exit != SOURCE && !std::mem::replace(&mut self.left[exit as usize], true) {
            self.path.push([node, exit]);
        }
    }

    /// Searches depth first, towards the sinks, and says whether it has added a path.
    fn augment_from(&mut self, source: u32) -> bool {
        if !self.entered[source as usize] {
            self.enter(source);
        }
        while let Some(&[_, node]) = self.path.last() {
            if self.is_sink[node as usize] {
                let mut before = SOURCE;
                for [entry, exit] in self.path.drain(..) {
                    self.previous[entry as usize] = if entry == before { NONE } else { before };
                    before = exit;
                }
                return true;
            }
            let open = self
                .graph
                .neighbours_of(node)
                .iter()
                .copied()
                .filter(|&next| !self.entered[next as usize]);
            let key =
                |&next: &u32| (self.previous[next as usize] == NONE, self.along[next as usize]);
            let furthest =
                open.reduce(|best, next| if key(&next) > key(&best) { next } else { best });
            match furthest.or(Some(node).filter(|_| !self.entered[node as usize])) {
                Some(next) => self.enter(next),
                None => _ = self.path.pop(),
            }
        }
        false
    }
}
