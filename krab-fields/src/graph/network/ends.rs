//! One agent's adjacency list.

use krab_core::plugin::random::below;
use krab_core::{AgentId, Data};
use rand::Rng;

use super::Direction;
use crate::graph::packed_lists::ListMut;
use crate::graph::sorted_list::{ListItem, ListRef};

/// An entry of an adjacency list: the agent at the other end, and the edge's data. Lists are sorted
/// by id.
pub(super) type End<E> = (AgentId, E);

impl<E: Data + Clone> ListItem for End<E> {
    #[inline(always)]
    fn key(&self) -> u64 {
        self.0.get()
    }
}

/// How many of the `ends` of `from` are copies. An undirected edge belongs to its end with the
/// lower id, so the copies come first in the list.
#[inline]
pub(super) fn copy_count<E>(direction: Direction, from: AgentId, ends: &[End<E>]) -> usize {
    match direction {
        Direction::Directed => 0,
        Direction::Undirected => ends.partition_point(|&(to, _)| to < from),
    }
}

/// The `ends` that are not copies. Over all agents, these give each edge once.
#[inline]
pub(super) fn own_ends<E>(direction: Direction, from: AgentId, ends: &[End<E>]) -> &[End<E>] {
    &ends[copy_count(direction, from, ends)..]
}

#[inline]
pub(super) fn listed<E: Data + Clone>(
    ends: ListRef<'_, End<E>>,
) -> impl ExactSizeIterator<Item = (AgentId, &E)> + Clone {
    ends.as_slice().iter().map(|(other, data)| (*other, data))
}

#[inline]
pub(super) fn random_end<'a, E: Data + Clone>(
    ends: ListRef<'a, End<E>>,
    rng: &mut impl Rng,
) -> Option<(AgentId, &'a E)> {
    let ends = ends.as_slice();
    ends.get(below(rng, ends.len())).map(|(other, data)| (*other, data))
}

#[inline]
pub(super) fn data_of<E: Data + Clone>(ends: ListRef<'_, End<E>>, other: AgentId) -> Option<&E> {
    ends.find(other.get()).map(|(_, data)| data)
}

/// Adds an end, or replaces its data and gives the old data.
#[inline]
pub(super) fn insert_end<E: Data + Clone>(
    ends: &mut ListMut<'_, End<E>>,
    end: End<E>,
) -> Option<E> {
    ends.insert(end).map(|(_, data)| data)
}

#[inline]
pub(super) fn remove_end<E: Data + Clone>(
    ends: &mut ListMut<'_, End<E>>,
    other: AgentId,
) -> Option<E> {
    ends.remove(other.get()).map(|(_, data)| data)
}
