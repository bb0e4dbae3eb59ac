//! The bag grid of a scene: each bag is a doubly linked list that agents join and leave in constant
//! time.
#![expect(unsafe_code, reason = "the tasks of a parallel round share the bags")]

use std::marker::PhantomData;
use std::sync::Arc;

use krab_core::plugin::errors::short_name;
use krab_core::plugin::random::below;
use krab_core::plugin::rounds::TurnArea;
use krab_core::plugin::space::{Context, Coordinates, IncrementalIndex};
use krab_core::{Kind, Member, Reach};
use rand::Rng;
use smallvec::SmallVec;

use super::nodes::{NO_LINK, Node, Nodes, link_to};
use crate::grid::geometry::{Cell, CellMap, Grid, Neighbourhood, require_within};

/// A scene's bag grid. A bag is the set of agents of kind `K` in one cell, here as it is at this
/// moment of the scene. [`SceneFields::bag_grid`](crate::SceneFields::bag_grid) gives it.
///
/// Each method panics for a cell outside the grid.
#[doc(alias("MultiGrid", "SparseGrid2D", "DenseGrid2D"))]
pub struct LiveBags<K> {
    grid: Grid,
    context: Arc<Context>,
    bags: CellMap<BagList>,
    nodes: Nodes,
    /// The area of the current turn, in a parallel round.
    limit: Option<TurnArea>,
    marker: PhantomData<K>,
}

#[derive(Clone, Copy, Default, PartialEq)]
struct BagList {
    first: u32,
    len: u32,
}

impl<K: Kind> LiveBags<K> {
    pub(super) fn new(grid: Grid, context: Arc<Context>) -> Self {
        Self {
            grid,
            context,
            bags: CellMap::default(),
            nodes: Nodes::default(),
            limit: None,
            marker: PhantomData,
        }
    }

    /// How many agents are in `cell`, in constant time.
    #[doc(alias = "numObjectsAtLocation")]
    #[inline]
    #[track_caller]
    pub fn count(&self, cell: Cell) -> usize {
        self.bag(cell).len as usize
    }

    /// The agents in `cell`, in order of id. The list is a copy, so the scene may change while you
    /// iterate.
    #[doc(alias("turtles-here", "turtles-on", "get_cell_list_contents", "getObjectsAtLocation"))]
    #[inline]
    #[track_caller]
    pub fn members(&self, cell: Cell) -> impl ExactSizeIterator<Item = Member> + use<K> {
        self.sorted(self.bag(cell)).into_iter()
    }

    /// Any one of the agents in `cell`, each with the same chance. The time grows with their
    /// number.
    #[inline]
    #[track_caller]
    pub fn random_member(&self, cell: Cell, rng: &mut impl Rng) -> Option<Member> {
        let bag = self.bag(cell);
        let first = &self.nodes[bag.first];
        match bag.len {
            0 => None,
            1 | 2 => {
                let second = &self.nodes[first.next];
                let is_in_order = first.member.id() < second.member.id();
                let takes_first = (below(rng, 2) == 0) == is_in_order || bag.len == 1;
                Some(std::hint::select_unpredictable(takes_first, first, second).member)
            }
            len => Some(self.nth_by_id(bag, below(rng, len as usize))),
        }
    }

    /// See [`BagGrid::neighbours`](crate::BagGrid::neighbours).
    #[doc(alias("neighbors", "get_neighbors", "getMooreNeighbors"))]
    #[inline]
    #[track_caller]
    pub fn neighbours(&self, cell: Cell, shape: Neighbourhood) -> impl Iterator<Item = Member> {
        self.bags_around(cell, shape)
            .filter(|(_, bag)| bag.len > 0)
            .flat_map(|(_, &bag)| self.sorted(bag))
    }

    /// See [`BagGrid::count_neighbours`](crate::BagGrid::count_neighbours).
    #[doc(alias = "count_neighbors")]
    #[inline]
    #[track_caller]
    pub fn count_neighbours(&self, cell: Cell, shape: Neighbourhood) -> usize {
        self.bags_around(cell, shape).map(|(_, bag)| bag.len as usize).sum()
    }

    /// See [`BagGrid::empty_neighbours`](crate::BagGrid::empty_neighbours).
    #[doc(alias("empty_neighbors", "empties"))]
    #[inline]
    #[track_caller]
    pub fn empty_neighbours(&self, cell: Cell, shape: Neighbourhood) -> impl Iterator<Item = Cell> {
        self.bags_around(cell, shape).filter(|(_, bag)| bag.len == 0).map(|(cell, _)| cell)
    }

    #[inline(always)]
    #[track_caller]
    fn bag(&self, cell: Cell) -> BagList {
        require_within(self.limit.as_ref(), cell, 0);
        self.bags.get(self.grid, cell)
    }

    #[inline(always)]
    #[track_caller]
    fn bags_around(
        &self,
        cell: Cell,
        shape: Neighbourhood,
    ) -> impl Iterator<Item = (Cell, &BagList)> {
        let segments =
            self.grid.segments(cell, shape, if self.bags.is_dense() { u16::MAX } else { 1 });
        require_within(self.limit.as_ref(), cell, shape.radius());
        let empty = &BagList { first: NO_LINK, len: 0 };
        segments.flat_map(move |segment| {
            segment.with_values(self.bags.slice(self.grid, segment, empty))
        })
    }

    #[inline]
    fn sorted(&self, bag: BagList) -> SmallVec<[Member; 8]> {
        let mut members = self.list(bag);
        members.sort_unstable_by_key(|member| member.id());
        members
    }

    #[inline(never)]
    fn nth_by_id(&self, bag: BagList, nth: usize) -> Member {
        *self.list(bag).select_nth_unstable_by_key(nth, |member| member.id()).1
    }

    #[inline]
    fn list(&self, bag: BagList) -> SmallVec<[Member; 8]> {
        let mut link = bag.first;
        let follow = |_| {
            let node = &self.nodes[link];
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
    const KEEPS_PLACES: bool = true;

    fn undeclared() -> String {
        let kind = short_name::<K>();
        format!("it reads the bags of `{kind}`; declare them with `sim.bag_grid::<{kind}>()`")
    }

    fn clear(&mut self, count: usize) {
        self.bags.clear(self.grid, count, self.nodes.cells(), self.context.memory());
        self.nodes.make_room(count as u32);
    }

    #[inline(always)]
    fn insert(&mut self, member: Member, cell: Cell) {
        if !self.grid.contains(cell) {
            self.grid.fail_outside(member.id(), &format!("`{}`", short_name::<K>()), cell);
        }
        let link = link_to(member);
        self.nodes.make_room(link);
        let BagList { first, len } = self.bags.get(self.grid, cell);
        self.nodes[link] = Node { member, cell, previous: NO_LINK, next: first };
        self.nodes.or_spare(first).previous = link;
        self.bags.set(self.grid, cell, BagList { first: link, len: len + 1 });
    }

    #[inline(always)]
    fn remove(&mut self, member: Member, cell: Cell) {
        let Node { previous, next, .. } = self.nodes[link_to(member)];
        self.nodes.or_spare(previous).next = next;
        self.nodes.or_spare(next).previous = previous;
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

    #[inline]
    fn prefetch(&self, member: Member, cell: Cell) {
        self.bags.prefetch(self.grid, cell);
        self.nodes.prefetch(link_to(member));
    }

    #[inline]
    fn has_at(&self, member: Member, cell: Cell) -> bool {
        self.nodes[link_to(member)].cell == cell
    }

    fn clearance(&self, reach: &Reach) -> Coordinates {
        self.grid.require_own_reach(reach, format_args!("the bag grid of `{}`", short_name::<K>()));
        [if self.bags.is_dense() { 0.0 } else { f64::INFINITY }; 3]
    }

    #[inline]
    fn limit(&mut self) -> &mut Option<TurnArea> {
        &mut self.limit
    }

    unsafe fn alias(&self) -> Self {
        // SAFETY: every query is checked against the limit, and a bag links only the nodes of the agents
        // that the caller says are in its cell.
        // The clearance is infinite unless the bags are dense.
        let (bags, nodes) = unsafe { (self.bags.alias(), self.nodes.alias()) };
        Self { bags, nodes, ..Self::new(self.grid, self.context.clone()) }
    }

    fn merge(&mut self, _: Self) {}
}
