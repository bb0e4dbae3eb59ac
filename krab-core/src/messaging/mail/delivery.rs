//! Sorts messages by addressee, on all threads.
//!
//! The range of the addressees' ids is cut into equal *buckets*. One round of radix sort puts the messages into
//! *parts* of consecutive buckets. Each part then fits the cache, where a counting sort finishes it.

use std::ops::Range;

use rayon::prelude::*;

use crate::base::{CHUNK, DIGIT_BITS, Keyed, Sorter, bits_for, each_task, grown_to, reduce_tasks};
use crate::lifecycle::PhaseEffects;
use crate::storage::AgentId;

const MESSAGES_PER_TASK: usize = 4 * CHUNK;

/// The most buckets for each message.
const BUCKETS_PER_MESSAGE: usize = 4;

/// What decides a message's place. Messages with equal envelopes keep their order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Envelope {
    pub(super) to: AgentId,
    /// The pass and the sender; `None` for a message that was delivered before.
    pub(super) sent: Option<(u32, AgentId)>,
}

/// Where the messages of each bucket lie among the sorted messages.
#[derive(Default)]
pub(super) struct Buckets {
    first_id: u64,
    /// A bucket has 2 to this power ids.
    shift: u32,
    /// Where each bucket starts, and where the last ends. Empty if there are no messages.
    starts: Vec<u32>,
}

impl Buckets {
    #[inline]
    fn of(&self, id: AgentId) -> usize {
        (id.0.wrapping_sub(self.first_id) >> self.shift) as usize
    }

    /// The range of the sorted `messages` that are `to` this id.
    #[inline]
    pub(super) fn addressed_to<T>(
        &self,
        id: AgentId,
        messages: &[T],
        to: impl Fn(&T) -> AgentId,
    ) -> Range<usize> {
        let bounds = self.starts.get(self.of(id)..).and_then(|rest| rest.first_chunk());
        let [start, end] = bounds.map_or([0; 2], |bounds| bounds.map(|bound| bound as usize));
        if self.shift == 0 {
            return start..end;
        }
        let bucket = &messages[start..end];
        start + bucket.partition_point(|message| to(message) < id)
            ..start + bucket.partition_point(|message| to(message) <= id)
    }

    /// An index that belongs to `id` alone, and is below [`flag_count`](Self::flag_count) if `id` has mail.
    /// `own` gives the range of its messages.
    ///
    /// Where each id has a bucket, the index is the bucket's. That saves a pass over all agents from
    /// branching on whether each has mail, which no processor can predict.
    #[inline]
    pub(super) fn flag_of(&self, id: AgentId, own: impl FnOnce() -> Range<usize>) -> usize {
        if self.shift == 0 { self.of(id) } else { own().next().unwrap_or(usize::MAX) }
    }

    pub(super) fn flag_count(&self) -> usize {
        if self.shift == 0 {
            self.starts.len()
        } else {
            self.starts.last().map_or(0, |&end| end as usize)
        }
    }
}

/// What a first look at the messages shows.
#[derive(Default)]
struct Survey {
    count: usize,
    /// The least id and the greatest.
    ids: Option<(u64, u64)>,
    /// Whether any message comes after one that was sent later.
    is_out_of_order: bool,
}

impl Survey {
    fn merge(self, other: Self) -> Self {
        let both = self.ids.zip(other.ids).map(|(a, b)| (a.0.min(b.0), a.1.max(b.1)));
        Self {
            count: self.count + other.count,
            ids: both.or(self.ids).or(other.ids),
            is_out_of_order: self.is_out_of_order || other.is_out_of_order,
        }
    }
}

/// Sorts messages, and keeps its buffers between uses.
#[derive(Default)]
pub(super) struct MailSorter {
    by_part: Sorter<u32>,
    order: Vec<u32>,
    spare_starts: Vec<u32>,
}

impl MailSorter {
    /// Two records of the radix sort, a place in the order, and two sets of buckets with their flags.
    pub(super) const BYTES_PER_MESSAGE: usize = 2 * 8 + 4 + BUCKETS_PER_MESSAGE * (2 * 4 + 1);

    pub(super) fn reuse(&mut self, buckets: Buckets) {
        if buckets.starts.capacity() > self.spare_starts.capacity() {
            self.spare_starts = buckets.starts;
        }
    }

    /// Sorts the messages numbered below `count`, and gives their numbers in order. It leaves out those that have no
    /// `envelope`, and those to agents that are not alive.
    pub(super) fn sort(
        &mut self,
        count: usize,
        envelope: impl Fn(usize) -> Option<Envelope> + Sync,
        phase: &PhaseEffects<'_>,
    ) -> (&[u32], Buckets) {
        let survey = survey(count, &envelope, phase);
        let Some((first_id, last_id)) = survey.ids else { return (&[], Buckets::default()) };
        let shift = bits_for((last_id - first_id) / (BUCKETS_PER_MESSAGE * survey.count) as u64);
        let mut buckets =
            Buckets { first_id, shift, starts: std::mem::take(&mut self.spare_starts) };
        // One more bucket takes the messages that are left out.
        let discarded = buckets.of(AgentId(last_id)) + 1;

        let is_alive = phase.liveness(count);
        each_task(
            "mail",
            self.by_part.records(count).par_chunks_mut(MESSAGES_PER_TASK),
            |task, records| {
                for (nth, record) in (task * MESSAGES_PER_TASK..).zip(records) {
                    let to = envelope(nth).map(|envelope| envelope.to).filter(|&to| is_alive(to));
                    *record = Keyed {
                        key: to.map_or(discarded, |to| buckets.of(to)) as u32,
                        value: nth as u32,
                    };
                }
            },
        );
        let sort_bucket = |bucket: &mut [u32]| bucket.sort_by_key(|&nth| envelope(nth as usize));
        let must_sort_buckets = shift > 0 || survey.is_out_of_order;
        let order = self.sort_by_bucket(
            count,
            discarded,
            &mut buckets.starts,
            must_sort_buckets.then_some(&sort_bucket),
        );
        (order, buckets)
    }

    /// Sorts the `count` records by bucket, fills in where each bucket `starts`, and gives the numbers of the messages
    /// in the buckets below `discarded`.
    fn sort_by_bucket(
        &mut self,
        count: usize,
        discarded: usize,
        starts: &mut Vec<u32>,
        sort_bucket: Option<&(dyn Fn(&mut [u32]) + Sync)>,
    ) -> &[u32] {
        let key_bits = bits_for(discarded as u64);
        let part_bits = bits_for((count / MESSAGES_PER_TASK) as u64).min(DIGIT_BITS).min(key_bits);
        let low_bits = key_bits - part_bits;
        let (records, part_starts) = self.by_part.partition("mail", 0, low_bits, part_bits);

        starts.truncate(discarded + 1);
        let mut order = grown_to(&mut self.order, count);
        let parts = grown_to(starts, discarded + 1)
            .chunks_mut(1 << low_bits)
            .zip(part_starts.array_windows());
        let mut parts = Vec::from_iter(parts.map(|(starts, &[first, end])| {
            (
                starts,
                first,
                order.split_off_mut(..(end - first) as usize).expect("the parts have all records"),
            )
        }));
        each_task("mail", &mut parts, |_, (starts, first, order)| {
            let records = &records[*first as usize..][..order.len()];
            let bucket = |record: &Keyed<u32>| record.key as usize & ((1 << low_bits) - 1);
            // Each bucket's number is first its count, then its end, and at last its start.
            starts.fill(0);
            records.iter().for_each(|record| starts[bucket(record)] += 1);
            starts.iter_mut().fold(*first, |end, count| {
                *count += end;
                *count
            });
            for record in records.iter().rev() {
                let start = &mut starts[bucket(record)];
                *start -= 1;
                order[(*start - *first) as usize] = record.value;
            }
            if let Some(sort_bucket) = sort_bucket {
                let ends = starts[1..].iter().copied().chain([*first + order.len() as u32]);
                for (start, end) in starts.iter().zip(ends).filter(|&(start, end)| end - start > 1)
                {
                    sort_bucket(&mut order[(start - *first) as usize..(end - *first) as usize]);
                }
            }
        });
        &self.order[..starts[discarded] as usize]
    }
}

fn survey(
    count: usize,
    envelope: &(impl Fn(usize) -> Option<Envelope> + Sync),
    phase: &PhaseEffects<'_>,
) -> Survey {
    // An id that nobody has had could stretch the buckets without limit.
    let next_id = phase.population.store.next_id;
    let look = |task: usize, _| {
        let numbers = task * MESSAGES_PER_TASK..count.min((task + 1) * MESSAGES_PER_TASK);
        let mut last_sent =
            numbers.start.checked_sub(1).and_then(envelope).and_then(|before| before.sent);
        let (mut survey, mut least, mut most) = (Survey::default(), u64::MAX, 0);
        for Envelope { to, sent } in numbers.filter_map(envelope) {
            survey.is_out_of_order |= sent < std::mem::replace(&mut last_sent, sent);
            if to.0 < next_id {
                (survey.count, least, most) = (survey.count + 1, least.min(to.0), most.max(to.0));
            }
        }
        Survey { ids: (survey.count > 0).then_some((least, most)), ..survey }
    };
    reduce_tasks("mail", 0..count.div_ceil(MESSAGES_PER_TASK), look, Survey::merge)
}
