//! How a split world is divided among ranks.
//!
//! The world is cut into *lines* across its last axis, such as the rows of a grid. Each rank holds
//! a *band* of consecutive lines.

use std::ops::Range;

use crate::base::{Error, fail};

/// Bands move only if that lowers the greatest load by this fraction, as moving them takes time.
const MIN_GAIN: f64 = 0.05;

/// The band of each rank: a range of lines, in the order of the ranks.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Bands {
    /// The first line of each band, followed by the number of lines.
    boundaries: Vec<u32>,
}

impl Bands {
    pub(crate) fn even(lines: u32, ranks: usize) -> Self {
        let boundary = |rank: usize| (u64::from(lines) * rank as u64 / ranks as u64) as u32;
        Self { boundaries: (0..=ranks).map(boundary).collect() }
    }

    /// Fails unless each rank can have `min_lines` lines.
    pub(crate) fn require_room(lines: u32, ranks: usize, min_lines: u32) {
        let most = (lines / min_lines.max(1)).max(1);
        if ranks > most as usize {
            fail(Error::input(format!(
                "the world is too small for {ranks} ranks, as each needs a band at least as high as its \
                 agents can see; use at most {most}, or a larger world"
            )));
        }
    }

    /// How many lines the world has.
    pub fn lines(&self) -> u32 {
        self.boundaries[self.boundaries.len() - 1]
    }

    /// The lines of one rank's band.
    #[inline]
    pub fn of(&self, rank: usize) -> Range<u32> {
        self.boundaries[rank]..self.boundaries[rank + 1]
    }

    /// The rank that holds a line.
    pub fn owner(&self, line: u32) -> usize {
        self.boundaries[1..self.boundaries.len() - 1].partition_point(|&boundary| boundary <= line)
    }

    /// How many lines `line` lies outside a rank's band, in a world that `wraps` or not.
    #[inline]
    pub fn distance(&self, rank: usize, line: u32, wraps: bool) -> u32 {
        let Range { start, end } = self.of(rank);
        let direct = start.saturating_sub(line).max((line + 1).saturating_sub(end));
        if wraps && direct > 0 {
            direct.min(self.lines() + 1 - (end - start) - direct)
        } else {
            direct
        }
    }

    /// The other ranks whose bands may touch this one's.
    pub fn neighbours(&self, rank: usize) -> impl Iterator<Item = usize> + use<> {
        let ranks = self.boundaries.len() - 1;
        let (below, above) = ((rank + ranks - 1) % ranks, (rank + 1) % ranks);
        [below, above].into_iter().take(2.min(ranks - 1))
    }

    /// Bands that share the load more evenly, if there are any. `samples` are lines in ascending
    /// order, each with the load that it stands for. Every line also has `line_load`.
    pub(crate) fn balanced(
        &self,
        samples: &[(u32, f64)],
        line_load: f64,
        min_lines: u32,
    ) -> Option<Self> {
        let (lines, ranks) = (self.lines(), self.boundaries.len() - 1);
        let sums = samples.iter().scan(0.0, |sum, sample| {
            *sum += sample.1;
            Some(*sum)
        });
        let sums: Vec<_> = [0.0].into_iter().chain(sums).collect();
        let below = |line: u32| {
            sums[samples.partition_point(|sample| sample.0 < line)] + line_load * f64::from(line)
        };
        let mut boundaries = vec![0];
        for rank in 1..ranks {
            let (start, left) = (boundaries[rank - 1], ranks - rank);
            let fair_load = below(start) + (below(lines) - below(start)) / (left + 1) as f64;
            let (mut low, mut high) = (start + min_lines, lines - left as u32 * min_lines);
            while low < high {
                let middle = low.midpoint(high);
                // Whichever end of this line is nearer to a fair share.
                if below(middle).midpoint(below(middle + 1)) < fair_load {
                    low = middle + 1
                } else {
                    high = middle
                }
            }
            boundaries.push(low);
        }
        boundaries.push(lines);
        let heaviest = |boundaries: &[u32]| {
            boundaries.windows(2).map(|band| below(band[1]) - below(band[0])).fold(0.0, f64::max)
        };
        (heaviest(&boundaries) < (1.0 - MIN_GAIN) * heaviest(&self.boundaries))
            .then_some(Self { boundaries })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn distances_are_those_to_the_nearest_line() {
        for (lines, ranks, wraps) in
            (3..12).flat_map(|lines| [(lines, 2, true), (lines, 3, true), (lines, 3, false)])
        {
            let bands = Bands::even(lines, ranks);
            for (rank, line) in (0..ranks).flat_map(|rank| (0..lines).map(move |line| (rank, line)))
            {
                let distances = bands.of(rank).map(|own| own.abs_diff(line));
                let nearest = distances
                    .map(|distance| if wraps { distance.min(lines - distance) } else { distance })
                    .min();
                assert_eq!(Some(bands.distance(rank, line, wraps)), nearest);
                assert_eq!(bands.owner(line) == rank, nearest == Some(0));
            }
        }
    }

    #[test]
    fn a_crowd_is_shared_as_far_as_the_halo_allows() {
        let (even, crowd) = (Bands::even(100, 3), Vec::from_iter((10..40).map(|line| (line, 1.0))));
        assert_eq!(even.balanced(&crowd, 0.0, 1).unwrap().boundaries, [0, 20, 30, 100]);
        assert_eq!(even.balanced(&crowd, 0.0, 15).unwrap().boundaries, [0, 20, 35, 100]);
        assert_eq!(even.balanced(&crowd, 100.0, 1), None);
        assert_eq!(even.balanced(&[], 0.0, 1), None);
    }
}
