//! Counts of numbers by the bin that they fall in.

use std::ops::{Bound, RangeBounds, RangeInclusive};

use super::error::{Error, fail};
use super::number::Number;
use super::seal::Seal;
use super::sum::{PartialSum, Summable};

/// More bins would make a table that nobody can read, and are likely a typo.
const MAX_BINS: usize = 100_000;

/// The bins of a [`Histogram`]. Each holds the numbers from its lower edge to below its upper edge.
#[derive(Clone, Debug, PartialEq)]
pub struct Bins {
    edges: Vec<f64>,
    /// Whether the last bin also holds its upper edge.
    is_closed: bool,
    /// The bins in one unit, if all are equally wide.
    density: Option<f64>,
}

impl Bins {
    /// `count` bins of equal width. With a range such as `0.0..=1.0`, the last bin also holds the end.
    pub fn even(range: impl RangeBounds<f64>, count: usize) -> Self {
        let (Bound::Included(&low), Bound::Included(&high) | Bound::Excluded(&high)) =
            (range.start_bound(), range.end_bound())
        else {
            fail(Error::model("even bins need a range with both ends, such as `0.0..=1.0`"));
        };
        Self::equally_wide(low, high, count, matches!(range.end_bound(), Bound::Included(_)))
    }

    /// A bin for each whole number of `range`.
    pub fn whole(range: RangeInclusive<i32>) -> Self {
        let (low, high) = (f64::from(*range.start()), f64::from(*range.end()) + 1.0);
        Self::equally_wide(low, high, (high - low) as usize, false)
    }

    /// A bin between each two of these ascending edges.
    pub fn edges(edges: impl IntoIterator<Item: Into<f64>>) -> Self {
        let edges = edges.into_iter().take(MAX_BINS + 2).map(Into::into).collect();
        Self { edges, is_closed: false, density: None }.checked()
    }

    fn equally_wide(low: f64, high: f64, count: usize, is_closed: bool) -> Self {
        let count = count.min(MAX_BINS + 1);
        // One division for each edge, so that the tenths of 1 are 0.3 and not 0.30000000000000004.
        let edge = |nth: usize| match nth {
            0 => low,
            _ if nth == count => high,
            _ => (low * (count - nth) as f64 + high * nth as f64) / count as f64,
        };
        let density = Some(count as f64 / (high - low));
        Self { edges: (0..=count).map(edge).collect(), is_closed, density }.checked()
    }

    fn checked(self) -> Self {
        if !(2..=MAX_BINS + 1).contains(&self.edges.len()) || !self.edges.is_sorted_by(|a, b| a < b)
        {
            fail(Error::model(format!(
                "a histogram needs 1 to {MAX_BINS} bins, with edges that ascend"
            )));
        }
        self
    }

    /// How many edges are at or below `value`, which is the index of its count.
    #[inline(always)]
    fn slot(&self, value: f64) -> usize {
        let (edges, last) = (&self.edges[..], self.edges.len() - 1);
        if let Some(density) = self.density {
            let bin = (((value - edges[0]) * density) as usize).min(last - 1);
            if edges[bin] <= value && value < edges[bin + 1] {
                return bin + 1;
            }
        }
        edges.partition_point(|&edge| edge <= value)
            - usize::from(self.is_closed && value == edges[last])
    }
}

/// How many numbers fall in each of some [`Bins`]. `None` and NaN fall in none.
///
/// Agents, layers, networks and groups make one in parallel with their method `histogram`, and
/// [`Builder::histogram`](crate::Builder::histogram) records one at each step.
///
/// ```
/// # use krab::prelude::*;
/// use krab::{Bins, Histogram};
/// let ages = Histogram::of(&Bins::edges([0, 18, 65]), [4, 17, 18, 90]);
/// assert_eq!((ages.counts(), ages.below(), ages.above()), (&[2, 1][..], 0, 1));
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Histogram {
    edges: Vec<f64>,
    /// The count below the bins, that of each bin, and the count above them.
    slots: Vec<u64>,
}

impl Histogram {
    /// The histogram of any `numbers`, taken on one thread.
    pub fn of<N: Number>(bins: &Bins, numbers: impl IntoIterator<Item = N>) -> Self {
        let mut slots = Vec::new();
        numbers.into_iter().for_each(|number| Binned::new(bins, number).add_to(&mut slots));
        histogram_from(bins, slots)
    }

    /// The edges of the bins, of which there is one more than there are bins.
    pub fn edges(&self) -> &[f64] {
        &self.edges
    }

    /// The count in each bin.
    pub fn counts(&self) -> &[u64] {
        &self.slots[1..self.edges.len()]
    }

    /// How many numbers are below the first bin.
    pub fn below(&self) -> u64 {
        self.slots[0]
    }

    /// How many numbers are above the last bin.
    pub fn above(&self) -> u64 {
        self.slots[self.edges.len()]
    }
}

/// The histogram whose counts are the total of some [`Binned`] numbers.
pub fn histogram_from(bins: &Bins, mut slots: Vec<u64>) -> Histogram {
    slots.resize(bins.edges.len() + 1, 0);
    Histogram { edges: bins.edges.clone(), slots }
}

/// A [`Summable`] whose total is what [`histogram_from`] takes.
pub struct Binned(Option<usize>);

impl Binned {
    /// The term for one number.
    #[inline(always)]
    pub fn new<N: Number>(bins: &Bins, number: N) -> Self {
        Self(number.to_f64().filter(|value| !value.is_nan()).map(|value| bins.slot(value)))
    }
}

#[doc(hidden)]
impl Summable for Binned {
    type Total = Vec<u64>;
    type Sum = Vec<u64>;
    type Subtotal = ();
    const SEAL: Seal = Seal;

    #[inline(always)]
    fn add_to(self, slots: &mut Vec<u64>) {
        let Some(slot) = self.0 else { return };
        if slot >= slots.len() {
            slots.resize(slot + 1, 0);
        }
        slots[slot] += 1;
    }

    fn merge(slots: &mut Vec<u64>, others: &Vec<u64>) {
        slots.resize(slots.len().max(others.len()), 0);
        slots.iter_mut().zip(others).for_each(|(count, more)| *count += more);
    }

    fn list<'a>(slots: &'a mut Vec<u64>, numbers: &mut Vec<PartialSum<'a>>) {
        numbers.push(PartialSum::Counts(slots));
    }

    fn total(slots: &Vec<u64>) -> Vec<u64> {
        slots.clone()
    }
}
