//! Keeps a run of any length in bounded memory, by thinning it out evenly.

/// Items recorded every so many steps. When the series is full, its interval doubles and every
/// other item is dropped.
pub(crate) struct ThinnedSeries<T> {
    /// Each item, after its step and its size in bytes.
    kept: Vec<(u64, usize, T)>,
    /// The current interval, in steps.
    pub(crate) every: u64,
    max_items: usize,
    max_bytes: usize,
}

impl<T> ThinnedSeries<T> {
    pub(crate) fn new(every: u64, max_items: usize, max_bytes: usize) -> Self {
        Self { kept: Vec::new(), every, max_items, max_bytes }
    }

    /// Whether to record `step`: true for the first item, for the first step of each interval, and
    /// for the run's last step unless it is recorded already.
    pub(crate) fn wants(&self, step: u64, is_last: bool) -> bool {
        self.kept.last().is_none_or(|&(last, ..)| {
            step / self.every > last / self.every || (is_last && step > last)
        })
    }

    pub(crate) fn push(&mut self, step: u64, bytes: usize, item: T) {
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

    pub(crate) fn iter(&self) -> impl Iterator<Item = (u64, &T)> {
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
