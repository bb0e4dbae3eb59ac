//! Finds which entries of a scene's space are near a point, eight at a time and without a branch.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};

use super::bins::Window;
use super::buckets::{BLOCK, BucketEntry, Buckets};
use super::point::Position;
use crate::base::Float;

/// A scan measures `RUNS` runs of at most `MAX_RUN_LEN` entries at a time, so the hits fit one
/// `u64`.
const RUNS: usize = 4;
const MAX_RUN_LEN: usize = 16;

/// A query's progress: the entries it has yet to measure, and the runs it measured last.
pub(super) struct Scan<'a, P: Position> {
    window: Window<P>,
    bins: Range<u32>,
    /// A slice of a bucket, and how many of its leading entries are still to be measured.
    unmeasured: (&'a [BucketEntry<P>], usize),
    runs: [&'a [BucketEntry<P>]; RUNS],
    pub(super) is_done: bool,
}

/// The disc or sphere that a query searches.
#[derive(Clone, Copy)]
pub(super) struct Ball<P: Position> {
    pub(super) centre: P,
    pub(super) radius_squared: P::Real,
    /// See `Region::period`.
    pub(super) period: P,
}

impl<'a, P: Position> Scan<'a, P> {
    #[inline(always)]
    pub(super) fn new(window: Window<P>) -> Self {
        Self { window, bins: 0..0, unmeasured: (&[], 0), runs: [&[]; RUNS], is_done: false }
    }

    /// The entry that a bit of the last [`measure`](Self::measure) stands for.
    #[inline(always)]
    pub(super) fn entry(&self, bit: usize) -> &'a BucketEntry<P> {
        &self.runs[bit / MAX_RUN_LEN % RUNS][bit % MAX_RUN_LEN]
    }

    /// Measures the next runs of `buckets`, and gives a bit for each entry that is in the ball.
    #[inline(always)]
    pub(super) fn measure(&mut self, level: Level, buckets: &'a Buckets<P>, ball: &Ball<P>) -> u64 {
        dispatch!(level, simd => self.measure_with(simd, buckets, ball))
    }

    #[inline(always)]
    fn measure_with(&mut self, simd: impl Simd, buckets: &'a Buckets<P>, ball: &Ball<P>) -> u64 {
        let mut hits = 0;
        for (nth, run) in self.runs.iter_mut().enumerate() {
            if self.unmeasured.1 == 0 {
                if self.bins.is_empty() {
                    let Some(bins) = self.window.next() else {
                        self.is_done = true;
                        break;
                    };
                    self.bins = bins;
                }
                self.unmeasured = buckets.take_first(&mut self.bins);
            }
            let (entries, left) = self.unmeasured;
            let (count, blocks) = (left.min(MAX_RUN_LEN), entries.as_chunks::<BLOCK>().0);
            let mut within_radius = 0;
            for (i, block) in blocks.iter().enumerate().take(count.max(1).div_ceil(BLOCK)) {
                within_radius |= P::Real::within_radius(
                    simd,
                    P::AXES,
                    ball.radius_squared,
                    #[inline(always)]
                    |axis| {
                        let coordinates = std::array::from_fn(|i| block[i].point.along(axis));
                        (coordinates, ball.centre.along(axis), ball.period.along(axis))
                    },
                ) << (i * BLOCK);
            }
            hits |= (within_radius & ((1 << count) - 1)) << (nth * MAX_RUN_LEN);
            (*run, self.unmeasured) = (entries, (&entries[count..], left - count));
        }
        hits
    }
}
