//! Any plain number, and the least and the greatest of many.

use crate::seal::Seal;
use crate::sum::{Running, Summable};

/// An integer of up to 64 bits, a float, or a `bool` as 0 or 1.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a number",
    note = "give an integer, a float or a `bool`"
)]
pub trait Number: Copy {
    #[doc(hidden)]
    const SEAL: Seal;
    #[doc(hidden)]
    fn to_f64(self) -> f64;
    /// An integer in the same order as the numbers; `None` for NaN.
    #[doc(hidden)]
    fn rank(self) -> Option<i128>;
    #[doc(hidden)]
    fn from_rank(rank: i128) -> Self;
}

macro_rules! numbers {
    ($($number:ty),+: |$value:ident| $float:expr, $to_rank:expr, |$rank:ident| $from_rank:expr) => {$(
        impl Number for $number {
            const SEAL: Seal = Seal;

            #[inline(always)]
            fn to_f64(self) -> f64 {
                let $value = self;
                $float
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

numbers!(u8, u16, u32, u64, usize, i8, i16, i32, i64, isize: |n| n as f64, Some(n as i128), |rank| rank as Self);
numbers!(bool: |flag| flag.into(), Some(flag.into()), |rank| rank != 0);
numbers!(f32: |x| x.into(), f64::from(x).rank(), |rank| f64::from_rank(rank) as f32);
numbers!(f64: |x| x, (!x.is_nan()).then(|| in_order(x.to_bits() as i64).into()),
    |rank| f64::from_bits(in_order(rank as i64) as u64));

/// A negative float's bits count the wrong way. Turning them round twice gives them back.
#[inline(always)]
fn in_order(bits: i64) -> i64 {
    if bits < 0 { bits ^ i64::MAX } else { bits }
}

/// A term whose "total" is the greatest of all, or with a `SIGN` of -1 the least.
pub struct Extreme<N, const SIGN: i128>(pub N);

/// The greatest rank so far, which starts below all.
pub struct Record(i128);

impl Default for Record {
    fn default() -> Self {
        Self(i128::MIN)
    }
}

impl<N: Number, const SIGN: i128> Summable for Extreme<N, SIGN> {
    type Total = Option<N>;
    type Sum = Record;

    #[inline]
    fn add_to(self, record: &mut Record) {
        record.0 = self.0.rank().map_or(record.0, |rank| record.0.max(SIGN * rank));
    }

    fn merge(record: &mut Record, other: &Record) {
        record.0 = record.0.max(other.0);
    }

    fn list<'a>(record: &'a mut Record, numbers: &mut Vec<Running<'a>>) {
        numbers.push(Running::Greatest(&mut record.0));
    }

    fn total(record: &Record) -> Option<N> {
        (record.0 != i128::MIN).then(|| N::from_rank(SIGN * record.0))
    }
}
