//! One agent's adjacency list.

use krab_core::AgentId;
use krab_core::plugin::random::below;
use rand::Rng;

use super::Direction;
use crate::graph::packed_lists::ListMut;

/// An entry of an adjacency list: the agent at the other end, and the edge's data. Lists are sorted
/// by id.
pub(super) type End<E> = (AgentId, E);

/// The index of `other` in a list, or the index at which to insert it.
#[inline]
fn find<E>(ends: &[End<E>], other: AgentId) -> Result<usize, usize> {
    ends.binary_search_by_key(&other, |&(id, _)| id)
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

/// Sorts a list by id. Of several edges to one agent, keeps the one added last.
pub(super) fn sort_keeping_the_last<E: Clone>(ends: &mut ListMut<'_, End<E>>) {
    if !ends.is_sorted_by(|a, b| a.0 < b.0) {
        ends.reverse();
        ends.sort_by_key(|&(other, _)| other);
        ends.retain(|end, before| before.is_none_or(|before| before.0 != end.0));
    }
}

#[inline]
pub(super) fn listed<E>(ends: &[End<E>]) -> impl ExactSizeIterator<Item = (AgentId, &E)> {
    ends.iter().map(|(other, data)| (*other, data))
}

#[inline]
pub(super) fn random_end<'a, E>(
    ends: &'a [End<E>],
    rng: &mut impl Rng,
) -> Option<(AgentId, &'a E)> {
    ends.get(below(rng, ends.len())).map(|(other, data)| (*other, data))
}

#[inline]
pub(super) fn data_of<E>(ends: &[End<E>], other: AgentId) -> Option<&E> {
    find(ends, other).ok().map(|place| &ends[place].1)
}

/// Adds an end, or replaces its data and gives the old data.
#[inline]
pub(super) fn insert_end<E: Clone>(
    ends: &mut ListMut<'_, End<E>>,
    (other, data): End<E>,
) -> Option<E> {
    match find(ends, other) {
        Ok(place) => Some(std::mem::replace(&mut ends[place].1, data)),
        Err(place) => {
            ends.insert(place, (other, data));
            None
        }
    }
}

#[inline]
pub(super) fn remove_end<E: Clone>(ends: &mut ListMut<'_, End<E>>, other: AgentId) -> Option<E> {
    Some(ends.remove(find(ends, other).ok()?).1)
}
