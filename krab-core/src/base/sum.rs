//! Values whose total does not depend on the order in which they are added.

use rayon::iter::{IndexedParallelIterator, IntoParallelIterator};

use super::data::Data;
use super::error::{Error, fail, short_name};
use super::exact_sum::ExactSum;
use super::parallel::{CHUNK, reduce_tasks};
use super::seal::Seal;

/// What a pass or a `sum` can add up: numbers, `bool` (counted), `()`, and arrays and tuples of these.
///
/// Floats are added exactly and rounded once, so the total is the same on any number of threads.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be added up",
    note = "a pass returns nothing, a number, a `bool`, or a tuple of these; to list values, use `Agents::collect`"
)]
pub trait Summable: Sized {
    /// `f64` for floats, `i64` or `u64` for integers, `usize` for `bool`.
    type Total;
    #[doc(hidden)]
    type Sum: Default + Send;
    /// A narrow sum of the terms of at most one chunk. It stays in registers, and vectorises.
    #[doc(hidden)]
    type Subtotal: Default;
    #[doc(hidden)]
    const SEAL: Seal;
    #[doc(hidden)]
    fn add_to(self, sum: &mut Self::Sum);
    /// Adds to `subtotal`, or to `sum` if the type has no narrow sum.
    #[doc(hidden)]
    #[inline(always)]
    fn add_in_chunk(self, _subtotal: &mut Self::Subtotal, sum: &mut Self::Sum) {
        self.add_to(sum);
    }
    #[doc(hidden)]
    #[inline(always)]
    fn end_chunk(_subtotal: &Self::Subtotal, _sum: &mut Self::Sum) {}
    #[doc(hidden)]
    fn merge(sum: &mut Self::Sum, other: &Self::Sum);
    #[doc(hidden)]
    fn total(sum: &Self::Sum) -> Self::Total;
    #[doc(hidden)]
    fn list<'a>(sum: &'a mut Self::Sum, numbers: &mut Vec<PartialSum<'a>>);
}

/// One number of a sum, in the form that ranks (the processes of a split world) exchange.
pub enum PartialSum<'a> {
    Whole(&'a mut i128),
    Real(&'a mut ExactSum),
    Greatest(&'a mut i128),
    /// Added index by index.
    Counts(&'a mut Vec<u64>),
    /// Joined in any order.
    List(&'a mut Vec<i64>),
}

/// A number that agents can add to a shared value.
pub trait Amount: Data + Copy + Default {
    #[doc(hidden)]
    const SEAL: Seal;
    /// The exact sum of `self` and `amounts`, rounded once; `None` if the sum does not fit the
    /// type.
    #[doc(hidden)]
    fn plus_all(self, amounts: impl ExactSizeIterator<Item = Self>) -> Option<Self>;
}

/// Runs the tasks, each adding to a sum of its own, and gives the total.
pub fn sum_tasks<I, T: Summable>(
    zone: &'static str,
    tasks: I,
    work: impl Fn(usize, I::Item, &mut T::Sum) + Sync,
) -> T::Total
where
    I: IntoParallelIterator<Iter: IndexedParallelIterator>,
{
    T::total(&add_tasks::<I, T>(zone, tasks, work))
}

/// Like [`sum_tasks`], but gives the sum before it is rounded, so that more can be added.
#[inline]
pub(crate) fn add_tasks<I, T: Summable>(
    zone: &'static str,
    tasks: I,
    work: impl Fn(usize, I::Item, &mut T::Sum) + Sync,
) -> T::Sum
where
    I: IntoParallelIterator<Iter: IndexedParallelIterator>,
{
    let run = |index, task| {
        let mut sum = T::Sum::default();
        work(index, task, &mut sum);
        sum
    };
    let merge = |mut sum, other| {
        T::merge(&mut sum, &other);
        sum
    };
    reduce_tasks(zone, tasks, run, merge)
}

macro_rules! integers {
    ($total:ty: $($integer:ty => $subtotal:ty),*) => {$(
        impl Summable for $integer {
            type Total = $total;
            type Sum = i128;
            type Subtotal = $subtotal;
            const SEAL: Seal = Seal;

            #[inline]
            fn add_to(self, sum: &mut i128) {
                *sum += self as i128;
            }

            #[inline(always)]
            fn add_in_chunk(self, subtotal: &mut $subtotal, _: &mut i128) {
                *subtotal += self as $subtotal;
            }

            #[inline(always)]
            fn end_chunk(subtotal: &$subtotal, sum: &mut i128) {
                *sum += *subtotal as i128;
            }

            fn merge(sum: &mut i128, other: &i128) {
                *sum += other;
            }

            fn list<'a>(sum: &'a mut i128, numbers: &mut Vec<PartialSum<'a>>) {
                numbers.push(PartialSum::Whole(sum));
            }

            fn total(sum: &i128) -> $total {
                <$total>::try_from(*sum).unwrap_or_else(|_| overflow::<$total>(*sum))
            }
        }
    )*};
}

const _: () = assert!(CHUNK <= u16::MAX as usize, "a chunk's terms must fit the subtotals");
integers!(u64: u8 => u32, u16 => u32, u32 => u64, u64 => i128, usize => i128);
integers!(i64: i8 => i32, i16 => i32, i32 => i64, i64 => i128, isize => i128);
integers!(usize: bool => u16);

fn overflow<T>(sum: i128) -> T {
    fail(Error::model(format!("the sum {sum} does not fit {}; add up f64s", short_name::<T>())))
}

macro_rules! integer_amounts {
    ($($integer:ty),*) => {$(
        impl Amount for $integer {
            const SEAL: Seal = Seal;

            #[inline]
            fn plus_all(self, amounts: impl ExactSizeIterator<Item = Self>) -> Option<Self> {
                Self::try_from(amounts.fold(self as i128, |sum, amount| sum + amount as i128)).ok()
            }
        }
    )*};
}

integer_amounts!(u8, u16, u32, u64, usize, i8, i16, i32, i64, isize);

macro_rules! floats {
    ($($float:ty: $round:ident),*) => {$(
        impl Summable for $float {
            type Total = f64;
            type Sum = ExactSum;
            type Subtotal = ();
            const SEAL: Seal = Seal;

            #[inline]
            fn add_to(self, sum: &mut ExactSum) {
                sum.add(self.into());
            }

            fn merge(sum: &mut ExactSum, other: &ExactSum) {
                sum.merge(other);
            }

            fn list<'a>(sum: &'a mut ExactSum, numbers: &mut Vec<PartialSum<'a>>) {
                numbers.push(PartialSum::Real(sum));
            }

            fn total(sum: &ExactSum) -> f64 {
                sum.to_f64()
            }
        }

        impl Amount for $float {
            const SEAL: Seal = Seal;

            #[inline]
            fn plus_all(self, mut amounts: impl ExactSizeIterator<Item = Self>) -> Option<Self> {
                // A single float addition already rounds only once.
                if amounts.len() == 1 {
                    return amounts.next().map(|amount| self + amount);
                }
                let mut sum = ExactSum::default();
                amounts.chain([self]).for_each(|amount| amount.add_to(&mut sum));
                Some(sum.$round())
            }
        }
    )*};
}

floats!(f32: to_f32, f64: to_f64);

impl Summable for () {
    type Total = ();
    type Sum = ();
    type Subtotal = ();
    const SEAL: Seal = Seal;

    #[inline]
    fn add_to(self, (): &mut ()) {}
    fn merge((): &mut (), (): &()) {}
    fn total((): &()) {}
    fn list((): &mut (), _: &mut Vec<PartialSum<'_>>) {}
}

macro_rules! tuples {
    ($(($($part:ident $i:tt),*))*) => {$(
        impl<$($part: Summable),*> Summable for ($($part,)*) {
            type Total = ($($part::Total,)*);
            type Sum = ($($part::Sum,)*);
            type Subtotal = ($($part::Subtotal,)*);
            const SEAL: Seal = Seal;

            #[inline]
            fn add_to(self, sum: &mut Self::Sum) {
                $(self.$i.add_to(&mut sum.$i);)*
            }

            #[inline(always)]
            fn add_in_chunk(self, subtotal: &mut Self::Subtotal, sum: &mut Self::Sum) {
                $(self.$i.add_in_chunk(&mut subtotal.$i, &mut sum.$i);)*
            }

            #[inline(always)]
            fn end_chunk(subtotal: &Self::Subtotal, sum: &mut Self::Sum) {
                $($part::end_chunk(&subtotal.$i, &mut sum.$i);)*
            }

            fn merge(sum: &mut Self::Sum, other: &Self::Sum) {
                $($part::merge(&mut sum.$i, &other.$i);)*
            }

            fn list<'a>(sum: &'a mut Self::Sum, numbers: &mut Vec<PartialSum<'a>>) {
                $($part::list(&mut sum.$i, numbers);)*
            }

            fn total(sum: &Self::Sum) -> Self::Total {
                ($($part::total(&sum.$i),)*)
            }
        }
    )*};
}

tuples!((A 0, B 1) (A 0, B 1, C 2) (A 0, B 1, C 2, D 3));
tuples!((A 0, B 1, C 2, D 3, E 4) (A 0, B 1, C 2, D 3, E 4, F 5));

/// An array of sums. It is a newtype because arrays of arbitrary length do not implement `Default`.
pub struct Sums<S, const N: usize>([S; N]);

impl<S: Default, const N: usize> Default for Sums<S, N> {
    fn default() -> Self {
        Self(std::array::from_fn(|_| S::default()))
    }
}

impl<T: Summable, const N: usize> Summable for [T; N] {
    type Total = [T::Total; N];
    type Sum = Sums<T::Sum, N>;
    type Subtotal = Sums<T::Subtotal, N>;
    const SEAL: Seal = Seal;

    #[inline]
    fn add_to(self, sums: &mut Self::Sum) {
        self.into_iter().zip(&mut sums.0).for_each(|(term, sum)| term.add_to(sum));
    }

    #[inline(always)]
    fn add_in_chunk(self, subtotals: &mut Self::Subtotal, sums: &mut Self::Sum) {
        let parts = subtotals.0.iter_mut().zip(&mut sums.0);
        self.into_iter()
            .zip(parts)
            .for_each(|(term, (subtotal, sum))| term.add_in_chunk(subtotal, sum));
    }

    #[inline(always)]
    fn end_chunk(subtotals: &Self::Subtotal, sums: &mut Self::Sum) {
        subtotals.0.iter().zip(&mut sums.0).for_each(|(subtotal, sum)| T::end_chunk(subtotal, sum));
    }

    fn merge(sums: &mut Self::Sum, others: &Self::Sum) {
        sums.0.iter_mut().zip(&others.0).for_each(|(sum, other)| T::merge(sum, other));
    }

    fn list<'a>(sums: &'a mut Self::Sum, numbers: &mut Vec<PartialSum<'a>>) {
        sums.0.iter_mut().for_each(|sum| T::list(sum, numbers));
    }

    fn total(sums: &Self::Sum) -> Self::Total {
        sums.0.each_ref().map(T::total)
    }
}
