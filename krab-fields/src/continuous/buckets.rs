//! The storage of a scene's space: agents in the order (bin, id), in many short arrays called
//! buckets, so that moving one agent shifts only a few entries.
#![expect(unsafe_code, reason = "the tasks of a parallel round share the buckets")]

use std::ops::Range;

use krab_core::Member;
use krab_core::plugin::memory::bits_for;

use super::bins::Bins;
use super::point::Position;
use crate::base::AliasedVec;

/// The slots in a bucket. A slot is one bin, or several bins if there are few agents per bin.
const SLOTS: u32 = 32;
/// Limits the slots, so that cost grows with the agents and not with the region.
const MAX_SLOTS_PER_AGENT: usize = 32;
/// Each bucket ends in spare entries, so that this many can be read from any entry on.
pub(super) const BLOCK: usize = 8;

#[derive(Clone, Copy)]
pub(super) struct BucketEntry<P> {
    pub(super) point: P,
    pub(super) member: Member,
}

struct Bucket<P> {
    /// Where each slot starts among the entries, and where the last ends.
    starts: [u32; SLOTS as usize + 1],
    entries: Vec<BucketEntry<P>>,
}

pub(super) struct Buckets<P> {
    bins: Bins<P>,
    buckets: AliasedVec<Bucket<P>>,
    /// A bin's slot is its number shifted right by this.
    slot_shift: u32,
    /// In an alias, this is only the change that its task has made.
    len: usize,
}

impl<P: Position> Buckets<P> {
    pub(super) fn new(bins: Bins<P>) -> Self {
        Self { bins, buckets: AliasedVec::default(), slot_shift: 0, len: 0 }
    }

    #[inline]
    pub(super) fn len(&self) -> usize {
        self.len
    }

    /// How far apart two places must be, along the last axis, for no bucket to serve both.
    pub(super) fn clearance(&self) -> f64 {
        self.bins.clearance(u64::from(SLOTS) << self.slot_shift)
    }

    /// # Safety
    /// Buckets are used as [`AliasedVec::alias`] requires.
    pub(super) unsafe fn alias(&self) -> Self {
        // SAFETY: passed on to the caller.
        Self { buckets: unsafe { self.buckets.alias() }, len: 0, ..*self }
    }

    pub(super) fn merge(&mut self, alias: &Self) {
        self.len = self.len.wrapping_add(alias.len);
    }

    /// Empties the buckets, and sizes them for about `count` agents.
    pub(super) fn clear(&mut self, count: usize) {
        let (last, most) = (self.bins.count() - 1, MAX_SLOTS_PER_AGENT * (count + 64));
        self.slot_shift = bits_for(u64::from(last) / most as u64);
        let empty = |entries| Bucket { starts: [0; _], entries };
        for bucket in self.buckets.as_mut_slice() {
            bucket.entries.truncate(BLOCK - 1);
            *bucket = empty(std::mem::take(&mut bucket.entries));
        }
        let count = ((last >> self.slot_shift) / SLOTS) as usize + 1;
        self.buckets.edit(|buckets| buckets.resize_with(count, || empty(Vec::new())));
        self.len = 0;
    }

    /// Removes from the front of `bins` the bins that lie in one bucket. Gives that bucket's
    /// entries from the first in those bins to the end of the bucket, and how many of the entries
    /// are in those bins.
    #[inline(always)]
    pub(super) fn take_first(&self, bins: &mut Range<u32>) -> (&[BucketEntry<P>], usize) {
        let Range { start, end } = bins.clone();
        let (first, last) = (start >> self.slot_shift, (end - 1) >> self.slot_shift);
        let (bucket, last) =
            (&self.buckets[(first / SLOTS) as usize], last.min(first | (SLOTS - 1)));
        bins.start = (last + 1) << self.slot_shift;
        let mut places = bucket.places(first, last);
        if self.slot_shift > 0 {
            places = self.trim(bucket, places, start..end);
        }
        (&bucket.entries[places.start..], places.end - places.start)
    }

    /// Narrows `places` to the entries in `bins`, for slots that hold several bins.
    #[inline(never)]
    fn trim(&self, bucket: &Bucket<P>, places: Range<usize>, bins: Range<u32>) -> Range<usize> {
        let entries = &bucket.entries[places.clone()];
        let place =
            |bin| places.start + entries.partition_point(|one| self.bins.of(one.point) < bin);
        place(bins.start)..place(bins.end)
    }

    #[inline]
    pub(super) fn insert(&mut self, member: Member, point: P) {
        if self.slot_shift > 0 && !self.buckets.is_alias() && self.len > 2 * self.buckets.len() {
            self.grow();
        }
        let (bucket, slot, place) = self.locate(member, self.bins.of(point));
        let entry = BucketEntry { point, member };
        if bucket.entries.is_empty() {
            bucket.entries.resize(BLOCK - 1, entry);
        }
        bucket.entries.insert(place, entry);
        bucket.move_starts(slot, 1);
        self.len = self.len.wrapping_add(1);
    }

    #[inline]
    pub(super) fn remove(&mut self, member: Member, point: P) {
        let (bucket, slot, place) = self.locate(member, self.bins.of(point));
        bucket.entries.remove(place);
        bucket.move_starts(slot, -1);
        self.len = self.len.wrapping_sub(1);
    }

    #[inline]
    pub(super) fn shift(&mut self, member: Member, from: P, to: P) {
        let bin = self.bins.of(from);
        if bin == self.bins.of(to) {
            let (bucket, _, place) = self.locate(member, bin);
            bucket.entries[place].point = to;
        } else {
            self.remove(member, from);
            self.insert(member, to);
        }
    }

    /// The bucket and the slot of an agent in `bin`, and its place in the bucket.
    #[inline(always)]
    fn locate(&mut self, member: Member, bin: u32) -> (&mut Bucket<P>, u32, usize) {
        let (slot, index) = (bin >> self.slot_shift, ((bin >> self.slot_shift) / SLOTS) as usize);
        let (bucket, id) = (&self.buckets[index], member.id());
        let mut places = bucket.places(slot, slot);
        if self.slot_shift > 0 {
            places = self.trim(bucket, places, bin..bin + 1);
        }
        let is_before = |entry: &BucketEntry<P>| entry.member.id() < id;
        // Always testing four entries avoids a branch on the length, which is hard to predict.
        let before = match bucket.entries[places.start..].first_chunk::<4>() {
            Some(block) if places.len() <= block.len() => {
                let all = block.iter().enumerate();
                all.map(|(i, entry)| usize::from((i < places.len()) & is_before(entry))).sum()
            }
            _ => bucket.entries[places.clone()].partition_point(is_before),
        };
        (&mut self.buckets[index], slot, places.start + before)
    }

    /// Spreads the entries over more slots.
    #[cold]
    fn grow(&mut self) {
        let own = |bucket: &Bucket<P>| bucket.entries[bucket.places(0, SLOTS - 1)].to_vec();
        let entries: Vec<_> =
            self.buckets.slice(0, self.buckets.len()).iter().flat_map(own).collect();
        self.clear(4 * entries.len());
        entries.into_iter().for_each(|entry| self.insert(entry.member, entry.point));
    }
}

impl<P> Bucket<P> {
    /// Where the entries of the slots from `first` to `last` are.
    #[inline(always)]
    fn places(&self, first: u32, last: u32) -> Range<usize> {
        let [first, last] = [first, last].map(|slot| (slot % SLOTS) as usize);
        self.starts[first] as usize..self.starts[last + 1] as usize
    }

    /// Moves the starts of the slots after `slot`.
    #[inline(always)]
    fn move_starts(&mut self, slot: u32, by: i32) {
        for (end, before) in self.starts[1..].iter_mut().zip(0..) {
            *end = end.wrapping_add_signed(if before >= (slot % SLOTS) as i32 { by } else { 0 });
        }
    }
}
