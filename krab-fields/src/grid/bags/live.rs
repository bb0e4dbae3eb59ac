//! The bag grid of a scene: each bag is a doubly linked list that agents join and leave in constant
//! time.

use std::marker::PhantomData;
use std::sync::Arc;

use krab_core::plugin::agents::{PLACEHOLDER, row_of_member};
use krab_core::plugin::errors::short_name;
use krab_core::plugin::random::below;
use krab_core::plugin::space::{Context, IncrementalIndex};
use krab_core::{Kind, Member};
use rand::Rng;
use smallvec::SmallVec;

use crate::grid::geometry::{Cell, CellMap, Grid};

/// A link is a row plus one. This link ends a list, and points to a spare node so that linking
/// needs no branch.
const NO_LINK: u32 = 0;

/// A scene's bag grid. A bag is the set of agents of kind `K` in one cell, here as it is at this
/// moment of the scene. [`SceneFields::bag_grid`](crate::SceneFields::bag_grid) gives it.
///
/// Each method panics for a cell outside the grid.
#[doc(alias("MultiGrid", "SparseGrid2D", "DenseGrid2D"))]
pub struct LiveBags<K> {
    grid: Grid,
    context: Arc<Context>,
    bags: CellMap<BagList>,
    nodes: Vec<Node>,
    marker: PhantomData<K>,
}

#[derive(Clone, Copy, Default, PartialEq)]
struct BagList {
    first: u32,
    len: u32,
}

#[derive(Clone, Copy)]
struct Node {
    member: Member,
    cell: Cell,
    previous: u32,
    next: u32,
}

impl Default for Node {
    fn default() -> Self {
        Self { member: PLACEHOLDER, cell: Cell::default(), previous: 0, next: 0 }
    }
}

impl<K: Kind> LiveBags<K> {
    pub(super) fn new(grid: Grid, context: Arc<Context>) -> Self {
        Self { grid, context, bags: CellMap::default(), nodes: Vec::new(), marker: PhantomData }
    }

    /// How many agents are in `cell`, in constant time.
    #[doc(alias = "numObjectsAtLocation")]
    #[inline]
    #[track_caller]
    pub fn count(&self, cell: Cell) -> usize {
        self.bags.get(self.grid, cell).len as usize
    }

    /// The agents in `cell`, in order of id. The list is a copy, so the scene may change while you
    /// iterate.
    #[doc(alias("turtles-here", "turtles-on", "get_cell_list_contents", "getObjectsAtLocation"))]
    #[inline]
    #[track_caller]
    pub fn members(&self, cell: Cell) -> impl ExactSizeIterator<Item = Member> + use<K> {
        let mut members = self.list(self.bags.get(self.grid, cell));
        members.sort_unstable_by_key(|member| member.id());
        members.into_iter()
    }

    /// Any one of the agents in `cell`, each with the same chance. The time grows with their
    /// number.
    #[inline]
    #[track_caller]
    pub fn random_member(&self, cell: Cell, rng: &mut impl Rng) -> Option<Member> {
        let bag = self.bags.get(self.grid, cell);
        let first = &self.nodes[bag.first as usize];
        match bag.len {
            0 => None,
            1 | 2 => {
                let second = &self.nodes[first.next as usize];
                let is_in_order = first.member.id() < second.member.id();
                let takes_first = (below(rng, 2) == 0) == is_in_order || bag.len == 1;
                Some(std::hint::select_unpredictable(takes_first, first, second).member)
            }
            len => Some(self.nth_by_id(bag, below(rng, len as usize))),
        }
    }

    #[inline(never)]
    fn nth_by_id(&self, bag: BagList, nth: usize) -> Member {
        *self.list(bag).select_nth_unstable_by_key(nth, |member| member.id()).1
    }

    #[inline]
    fn list(&self, bag: BagList) -> SmallVec<[Member; 8]> {
        let mut link = bag.first;
        let follow = |_| {
            let node = &self.nodes[link as usize];
            link = node.next;
            node.member
        };
        (0..bag.len).map(follow).collect()
    }
}

#[doc(hidden)]
impl<K: Kind> IncrementalIndex for LiveBags<K> {
    type Kinds = K;
    type Place = Cell;

    fn undeclared() -> String {
        let kind = short_name::<K>();
        format!("it reads the bags of `{kind}`; declare them with `sim.bag_grid::<{kind}>()`")
    }

    fn clear(&mut self, count: usize) {
        let in_use = self.nodes.iter().map(|node| node.cell);
        self.bags.clear(self.grid, count, in_use, self.context.memory());
        self.nodes.resize(self.nodes.len().max(count + 1), Node::default());
    }

    #[inline(always)]
    fn insert(&mut self, member: Member, cell: Cell) {
        if !self.grid.contains(cell) {
            self.grid.fail_outside(member.id(), &format!("`{}`", short_name::<K>()), cell);
        }
        let link = row_of_member(member) + 1;
        if link >= self.nodes.len() {
            self.nodes.resize(link + link / 4 + 1, Node::default());
        }
        let BagList { first, len } = self.bags.get(self.grid, cell);
        self.nodes[link] = Node { member, cell, previous: NO_LINK, next: first };
        self.nodes[first as usize].previous = link as u32;
        self.bags.set(self.grid, cell, BagList { first: link as u32, len: len + 1 });
    }

    #[inline(always)]
    fn remove(&mut self, member: Member, cell: Cell) {
        let Node { previous, next, .. } = self.nodes[row_of_member(member) + 1];
        self.nodes[previous as usize].next = next;
        self.nodes[next as usize].previous = previous;
        let BagList { first, len } = self.bags.get(self.grid, cell);
        let first = std::hint::select_unpredictable(previous == NO_LINK, next, first);
        self.bags.set(self.grid, cell, BagList { first, len: len - 1 });
    }

    #[inline]
    fn shift(&mut self, member: Member, from: Cell, to: Cell) -> bool {
        self.remove(member, from);
        self.insert(member, to);
        true
    }
}
