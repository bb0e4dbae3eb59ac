//! Keeps a film of any length in bounded memory, by thinning it out evenly.

use krab_core::{Error, Simulation};

use crate::draw::FrameBuilder;
use crate::frame::{Frame, Viewport};

/// The pixels along a frame's longer side.
const FILM_PIXELS: u32 = 600;

/// Whenever a film reaches one of these two limits, it drops every other frame.
const MAX_FRAMES: usize = 500;
const MAX_FILM_BYTES: usize = 48 << 20;

/// The frames of a GIF or a replay. Each film has a builder of its own, so that neither changes the other.
pub(super) struct Film<T> {
    pub(super) frame_builder: FrameBuilder,
    pub(super) frames: ThinnedSeries<T>,
}

impl<T> Film<T> {
    pub(super) fn new(frame_builder: FrameBuilder, every: u64) -> Self {
        Self { frame_builder, frames: ThinnedSeries::new(every.max(1), MAX_FRAMES, MAX_FILM_BYTES) }
    }

    /// The frame of the present step, if the film wants it.
    pub(super) fn due_frame(
        &mut self,
        sim: &mut Simulation,
        is_last: bool,
    ) -> Result<Option<Frame>, Error> {
        let viewport = Viewport::whole(self.frame_builder.bounds(), FILM_PIXELS);
        self.frames
            .wants(sim.steps_done(), is_last)
            .then(|| self.frame_builder.frame(sim, viewport))
            .transpose()
    }
}

/// Items recorded every so many steps. When the series is full, its interval doubles and every
/// other item is dropped.
pub(super) struct ThinnedSeries<T> {
    /// Each item, after its step and its size in bytes.
    kept: Vec<(u64, usize, T)>,
    /// The current interval, in steps.
    pub(super) every: u64,
    max_items: usize,
    max_bytes: usize,
}

impl<T> ThinnedSeries<T> {
    fn new(every: u64, max_items: usize, max_bytes: usize) -> Self {
        Self { kept: Vec::new(), every, max_items, max_bytes }
    }

    /// Whether to record `step`: true for the first item, for the first step of each interval, and
    /// for the run's last step unless it is recorded already.
    fn wants(&self, step: u64, is_last: bool) -> bool {
        self.kept.last().is_none_or(|&(last, ..)| {
            step / self.every > last / self.every || (is_last && step > last)
        })
    }

    pub(super) fn push(&mut self, step: u64, bytes: usize, item: T) {
        let is_full = |kept: &[(u64, usize, T)]| {
            kept.len() >= self.max_items
                || kept.iter().map(|entry| entry.1).sum::<usize>() + bytes > self.max_bytes
        };
        while self.kept.len() > 1 && is_full(&self.kept) && self.every < u64::MAX {
            self.every = self.every.saturating_mul(2);
            self.kept.dedup_by_key(|entry| entry.0 / self.every);
        }
        self.kept.push((step, bytes, item));
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = (u64, &T)> {
        self.kept.iter().map(|(step, _, item)| (*step, item))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_run_keeps_evenly_spaced_steps_and_its_last() {
        for (max_items, max_bytes) in [(10, usize::MAX), (usize::MAX, 70)] {
            let mut series = ThinnedSeries::new(3, max_items, max_bytes);
            for step in 0..=1000 {
                if series.wants(step, step == 1000) {
                    series.push(step, 7, ());
                }
            }
            assert_eq!(
                Vec::from_iter(series.iter().map(|entry| entry.0)),
                [0, 192, 384, 576, 768, 960, 1000]
            );
        }
    }
}
