//! Turns reach all over memory. So a lane works through them in bursts, and prefetches for a whole burst at
//! once. Single prefetches overlap poorly, as each waits for its address to be translated.

use std::ops::Range;

/// For turns whose agents lie anywhere.
pub(super) const SHORT_BURST: usize = 16;
/// For the turns of one tile. What is prefetched for one of them is much of what its neighbours read.
pub(super) const LONG_BURST: usize = 512;

/// Takes this many `turns` through three stages: two of prefetching, and then the work. Each item has the
/// turns for each stage, and a turn is in one stage after the other.
#[inline]
pub(super) fn bursts(turns: usize, burst: usize) -> impl Iterator<Item = [Range<usize>; 3]> {
    (0..turns.div_ceil(burst) + 2).map(move |nth| {
        let start = |nth: usize, stage: usize| (nth.saturating_sub(stage) * burst).min(turns);
        [0, 1, 2].map(|stage| start(nth, stage)..start(nth + 1, stage))
    })
}
