//! Scheduled events in order of time: a calendar queue with a bucket for each step.
//!
//! An event of a later step is only added to that step's bucket, which is sorted when the step begins. So a
//! heap is needed only for the events that are scheduled for the step in progress.

use std::cmp::{Ordering, Reverse};
use std::collections::BinaryHeap;

use rayon::slice::ParallelSliceMut;

use super::EventId;
use super::queue::AnyEvent;
use super::repeat::Repeat;
use crate::base::{FixedMap, in_parallel, prefetch_at};
use crate::storage::AgentId;

/// How many events ahead to prefetch.
const AHEAD: usize = 4;

/// An event that waits. The greatest is handled first.
pub(super) struct ScheduledEvent {
    pub(super) time: f64,
    pub(super) priority: i32,
    pub(super) sequence: u64,
    pub(super) id: EventId,
    pub(super) handler: u32,
    pub(super) agent: Option<AgentId>,
    pub(super) repeat: Option<Box<Repeat>>,
    pub(super) event: Box<dyn AnyEvent>,
}

impl Ord for ScheduledEvent {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        // For floats from +0 up, the bits sort as the floats do.
        let key = |one: &Self| (Reverse(one.time.to_bits()), one.priority, Reverse(one.sequence));
        key(self).cmp(&key(other))
    }
}

impl PartialOrd for ScheduledEvent {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for ScheduledEvent {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for ScheduledEvent {}

#[derive(Default)]
pub(super) struct Calendar {
    /// The buckets of the steps to come, each in no order.
    later: FixedMap<u64, Vec<ScheduledEvent>>,
    /// What is left of the bucket of `opened_step`. The last is the next.
    sorted: Vec<ScheduledEvent>,
    opened_step: u64,
    /// The events that were added too late for their bucket.
    added: BinaryHeap<ScheduledEvent>,
    len: usize,
}

impl Calendar {
    pub(super) fn len(&self) -> usize {
        self.len
    }

    /// Adds an event during `step`.
    #[inline]
    pub(super) fn push(&mut self, event: ScheduledEvent, step: u64) {
        self.len += 1;
        if event.time <= step as f64 {
            return self.added.push(event);
        }
        let whole = event.time as u64;
        let due_step = whole.saturating_add(((whole as f64) < event.time).into());
        self.later.entry(due_step).or_insert_with(|| Vec::with_capacity(1)).push(event);
    }

    /// The next event of `step`. All those of earlier steps have been taken.
    #[inline]
    pub(super) fn pop(&mut self, step: u64) -> Option<ScheduledEvent> {
        if std::mem::replace(&mut self.opened_step, step) != step {
            self.sorted = self.later.remove(&step).unwrap_or_default();
            in_parallel(self.sorted.len(), || self.sorted.par_sort_unstable());
        }
        if let Some(soon) = self.sorted.iter().nth_back(AHEAD) {
            prefetch_at(std::ptr::from_ref(&*soon.event).cast::<u8>());
            soon.repeat.iter().for_each(|repeat| prefetch_at(&**repeat));
        }
        let event = if self.added.peek() > self.sorted.last() {
            self.added.pop()
        } else {
            self.sorted.pop()
        };
        event.inspect(|_| self.len -= 1)
    }

    /// All events, in no fixed order.
    pub(super) fn iter(&self) -> impl Iterator<Item = &ScheduledEvent> {
        self.later.values().flatten().chain(&self.sorted).chain(&self.added)
    }

    pub(super) fn retain(&mut self, keep: impl Fn(&ScheduledEvent) -> bool) {
        self.later.retain(|_, bucket| {
            bucket.retain(&keep);
            bucket.shrink_to(2 * bucket.len());
            !bucket.is_empty()
        });
        self.sorted.retain(&keep);
        self.added.retain(&keep);
        self.len = self.iter().count();
    }
}
