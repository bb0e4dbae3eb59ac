//! Exact quantiles, which are found by gathering all the numbers.

use std::ops::Deref;
use std::sync::Arc;

use super::error::{Error, fail};
use super::memory::Memory;
use super::number::Number;
use super::seal::Seal;
use super::sum::{PartialSum, Summable};

/// Each number is in a task's list, and then in the list of all.
const BYTES_PER_NUMBER: usize = 2 * size_of::<f64>();

/// Some quantiles of a set of numbers. It dereferences to their values, in the order asked for; each
/// is `None` if the set is empty. `None` and NaN are left out of the set.
///
/// A quantile that lies between two numbers is interpolated, as NumPy and R do by default.
/// Agents, layers, networks and groups have a method `quantiles`, and
/// [`Builder::quantiles`](crate::Builder::quantiles) records some at each step.
///
/// ```
/// # use krab::prelude::*;
/// use krab::Quantiles;
/// let quartiles = Quantiles::of(&[0.25, 0.5, 1.0], [4, 1, 3, 2]);
/// assert_eq!(*quartiles, [Some(1.75), Some(2.5), Some(4.0)]);
/// ```
#[derive(Clone, Debug, PartialEq)]
#[doc(alias("percentile", "median"))]
pub struct Quantiles {
    shares: Vec<f64>,
    values: Vec<Option<f64>>,
}

impl Quantiles {
    /// The quantiles of any `numbers`. Each of `shares` is from 0 to 1, and 0.5 gives the median.
    pub fn of<N: Number>(shares: &[f64], numbers: impl IntoIterator<Item = N>) -> Self {
        Self::select(
            shares,
            numbers.into_iter().filter_map(|number| Gathered::new(number).0).collect(),
        )
    }

    /// The shares that were asked for.
    pub fn shares(&self) -> &[f64] {
        &self.shares
    }

    fn select(shares: &[f64], mut keys: Vec<i64>) -> Self {
        if let Some(share) = shares.iter().find(|share| !(0.0..=1.0).contains(*share)) {
            fail(Error::model(format!(
                "a quantile cannot be at {share}; give a share from 0 to 1"
            )));
        }
        let Some(last) = keys.len().checked_sub(1) else {
            return Self { shares: shares.to_vec(), values: vec![None; shares.len()] };
        };
        let around =
            |share: f64| [f64::floor, f64::ceil].map(|round| round(share * last as f64) as usize);
        let mut indices: Vec<_> = shares.iter().flat_map(|&share| around(share)).collect();
        indices.sort_unstable();
        indices.dedup();
        put_in_place(&mut keys, 0, &indices);
        let value = |&share: &f64| {
            let [low, high] = around(share).map(|index| f64::from_rank(keys[index].into()));
            let fraction = (share * last as f64).fract();
            Some(match high - low {
                gap if gap.is_finite() => low + gap * fraction,
                _ if low == high => low,
                _ => low * (1.0 - fraction) + high * fraction,
            })
        };
        Self { shares: shares.to_vec(), values: shares.iter().map(value).collect() }
    }
}

/// Puts at each of the ascending `indices` the key that a sort would. `keys` starts at the index `first`.
fn put_in_place(keys: &mut [i64], first: usize, indices: &[usize]) {
    let (lower, [middle, higher @ ..]) = indices.split_at(indices.len() / 2) else { return };
    let (below, _, above) = keys.select_nth_unstable(middle - first);
    put_in_place(below, first, lower);
    put_in_place(above, middle + 1, higher);
}

impl Deref for Quantiles {
    type Target = [Option<f64>];

    fn deref(&self) -> &[Option<f64>] {
        &self.values
    }
}

/// The quantiles of up to `count` numbers. `gather` gives the total of their [`Gathered`] terms.
pub fn quantiles_from(
    shares: &[f64],
    memory: &Memory,
    count: usize,
    gather: impl FnOnce() -> Vec<i64>,
) -> Quantiles {
    let claim =
        memory.claim(count, BYTES_PER_NUMBER, || format!("the quantiles of {count} numbers"));
    claim.unwrap_or_else(|error| fail(error));
    let keys = gather();
    memory.release(count * BYTES_PER_NUMBER);
    Quantiles::select(shares, keys)
}

/// A [`Summable`] whose total lists the terms in any order, each as an integer that sorts as it does.
pub struct Gathered(Option<i64>);

impl Gathered {
    /// The term for one number.
    #[inline(always)]
    pub fn new<N: Number>(number: N) -> Self {
        Self(number.to_f64().rank().map(|rank| rank as i64))
    }
}

/// The keys of one task, and those of the tasks merged into it, which merging again need not copy.
#[derive(Default)]
pub struct Keys {
    own: Vec<i64>,
    merged: Vec<Arc<[i64]>>,
}

#[doc(hidden)]
impl Summable for Gathered {
    type Total = Vec<i64>;
    type Sum = Keys;
    type Subtotal = ();
    const SEAL: Seal = Seal;

    #[inline(always)]
    fn add_to(self, keys: &mut Keys) {
        if let Some(key) = self.0 {
            keys.own.push(key);
        }
    }

    fn merge(keys: &mut Keys, others: &Keys) {
        keys.merged.extend(others.merged.iter().cloned().chain([others.own[..].into()]));
    }

    fn list<'a>(keys: &'a mut Keys, numbers: &mut Vec<PartialSum<'a>>) {
        *keys = Keys { own: Self::total(keys), merged: Vec::new() };
        numbers.push(PartialSum::List(&mut keys.own));
    }

    fn total(keys: &Keys) -> Vec<i64> {
        Vec::from_iter(keys.merged.iter().map(|list| &**list).chain([&*keys.own])).concat()
    }
}
