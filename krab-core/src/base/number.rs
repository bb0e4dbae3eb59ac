//! Any plain number, and the least, the greatest and the mean of many.

use super::exact_sum::ExactSum;
use super::seal::Seal;
use super::sum::{PartialSum, Summable};

/// An integer of up to 64 bits, a float, a `bool` as 0 or 1, or an `Option` of one.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a number",
    note = "give an integer, a float, a `bool`, or an `Option` of one"
)]
pub trait Number: Copy {
    /// The number's type without the `Option`.
    type Value;
    #[doc(hidden)]
    const SEAL: Seal;
    #[doc(hidden)]
    const IS_WHOLE: bool;
    #[doc(hidden)]
    fn to_f64(self) -> Option<f64>;
    /// An integer that sorts as the number does. An integer is its own rank. `None` and NaN have no
    /// rank.
    #[doc(hidden)]
    fn rank(self) -> Option<i128>;
    #[doc(hidden)]
    fn from_rank(rank: i128) -> Self::Value;
}

macro_rules! numbers {
    ($is_whole:literal $($number:ty),+: |$value:ident| $float:expr, $to_rank:expr, |$rank:ident| $from_rank:expr) => {$(
        impl Number for $number {
            type Value = Self;
            const SEAL: Seal = Seal;
            const IS_WHOLE: bool = $is_whole;

            #[inline(always)]
            fn to_f64(self) -> Option<f64> {
                let $value = self;
                Some($float)
            }

            #[inline(always)]
            fn rank(self) -> Option<i128> {
                let $value = self;
                $to_rank
            }

            fn from_rank($rank: i128) -> Self {
                $from_rank
            }
        }
    )+};
}

numbers!(true u8, u16, u32, u64, usize, i8, i16, i32, i64, isize:
    |n| n as f64, Some(n as i128), |rank| rank as Self);
numbers!(true bool: |flag| flag.into(), Some(flag.into()), |rank| rank != 0);
numbers!(false f32: |x| x.into(), f64::from(x).rank(), |rank| f64::from_rank(rank) as f32);
numbers!(false f64: |x| x, (!x.is_nan()).then(|| to_sortable_bits(x.to_bits() as i64).into()),
    |rank| f64::from_bits(to_sortable_bits(rank as i64) as u64));

impl<N: Number> Number for Option<N> {
    type Value = N::Value;
    const SEAL: Seal = Seal;
    const IS_WHOLE: bool = N::IS_WHOLE;

    #[inline(always)]
    fn to_f64(self) -> Option<f64> {
        self?.to_f64()
    }

    #[inline(always)]
    fn rank(self) -> Option<i128> {
        self?.rank()
    }

    fn from_rank(rank: i128) -> N::Value {
        N::from_rank(rank)
    }
}

/// Maps a float's bits to an integer that sorts as the float does, by inverting the magnitude of
/// negative floats. The function is its own inverse.
#[inline(always)]
fn to_sortable_bits(bits: i64) -> i64 {
    if bits < 0 { bits ^ i64::MAX } else { bits }
}

/// A [`Summable`] whose total is the greatest term or, with a `SIGN` of -1, the least.
pub struct Extreme<N, const SIGN: i128>(pub N);

/// The greatest [`Number::rank`] so far. It starts below every rank.
pub struct GreatestRank(i128);

impl Default for GreatestRank {
    fn default() -> Self {
        Self(i128::MIN)
    }
}

#[doc(hidden)]
impl<N: Number, const SIGN: i128> Summable for Extreme<N, SIGN> {
    type Total = Option<N::Value>;
    type Sum = GreatestRank;
    type Subtotal = ();
    const SEAL: Seal = Seal;

    #[inline]
    fn add_to(self, record: &mut GreatestRank) {
        record.0 = self.0.rank().map_or(record.0, |rank| record.0.max(SIGN * rank));
    }

    fn merge(record: &mut GreatestRank, other: &GreatestRank) {
        record.0 = record.0.max(other.0);
    }

    fn list<'a>(record: &'a mut GreatestRank, numbers: &mut Vec<PartialSum<'a>>) {
        numbers.push(PartialSum::Greatest(&mut record.0));
    }

    fn total(record: &GreatestRank) -> Self::Total {
        (record.0 != i128::MIN).then(|| N::from_rank(SIGN * record.0))
    }
}

/// A [`Summable`] whose total is the mean of the terms that are not `None`.
pub struct Mean<N>(pub N);

#[doc(hidden)]
impl<N: Number> Summable for Mean<N> {
    type Total = Option<f64>;
    type Sum = (i128, ExactSum);
    /// The count, and the sum of small whole numbers, which a float holds exactly.
    type Subtotal = (u32, i64);
    const SEAL: Seal = Seal;

    #[inline(always)]
    fn add_in_chunk(self, (count, whole): &mut (u32, i64), sum: &mut Self::Sum) {
        if !N::IS_WHOLE || size_of::<N::Value>() > size_of::<u32>() {
            self.add_to(sum);
        } else if let Some(value) = self.0.rank() {
            (*count, *whole) = (*count + 1, *whole + value as i64);
        }
    }

    #[inline(always)]
    fn end_chunk(&(count, whole): &(u32, i64), sum: &mut Self::Sum) {
        if count > 0 {
            sum.0 += i128::from(count);
            sum.1.add(whole as f64);
        }
    }

    #[inline]
    fn add_to(self, sum: &mut Self::Sum) {
        if let Some(value) = self.0.to_f64() {
            (true, value).add_to(sum);
        }
    }

    fn merge(sum: &mut Self::Sum, other: &Self::Sum) {
        <(bool, f64)>::merge(sum, other);
    }

    fn list<'a>(sum: &'a mut Self::Sum, numbers: &mut Vec<PartialSum<'a>>) {
        <(bool, f64)>::list(sum, numbers);
    }

    fn total((count, sum): &Self::Sum) -> Option<f64> {
        (*count > 0).then(|| sum.to_f64() / *count as f64)
    }
}
