//! The two kinds of floating-point number that spaces work in.

use std::fmt::{Debug, Display};
use std::ops::{Add, Div, Mul, Neg, Sub};

use krab_core::{Amount, Data};
use rand::{Rng, RngExt};

/// `f32` or `f64`.
pub trait Real:
    sealed::Float
    + Amount
    + Data
    + Debug
    + Display
    + PartialOrd
    + Into<f64>
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Neg<Output = Self>
{
}

pub(crate) use self::sealed::Float;

mod sealed {
    /// What the framework needs of a float. Each method is the standard library's of that name.
    pub trait Float: Sized {
        const ZERO: Self;
        const MIN_POSITIVE: Self;
        /// A relative error that no few operations on coordinates exceed by more than a small factor.
        const ROUNDING: f64;
        /// Below this, a square vanishes.
        const TINY: f64;

        fn from_f64(number: f64) -> Self;
        /// Uniform from 0 up to 1.
        fn random(rng: &mut impl rand::Rng) -> Self;
        fn abs(self) -> Self;
        fn sqrt(self) -> Self;
        fn next_down(self) -> Self;
        fn copysign(self, sign: Self) -> Self;
        fn rem_euclid(self, size: Self) -> Self;
        fn clamp(self, min: Self, max: Self) -> Self;
        fn is_finite(self) -> bool;
        fn is_normal(self) -> bool;
    }
}

macro_rules! real {
    ($float:ty, $rounding:expr, $tiny:expr) => {
        impl Real for $float {}

        impl Float for $float {
            const ZERO: Self = 0.0;
            const MIN_POSITIVE: Self = <$float>::MIN_POSITIVE;
            const ROUNDING: f64 = $rounding;
            const TINY: f64 = $tiny;

            #[inline(always)]
            fn from_f64(number: f64) -> Self {
                number as _
            }

            #[inline(always)]
            fn random(rng: &mut impl Rng) -> Self {
                rng.random()
            }

            real!($float: abs() -> Self, sqrt() -> Self, next_down() -> Self, copysign(sign) -> Self,
                rem_euclid(size) -> Self, clamp(min max) -> Self, is_finite() -> bool, is_normal() -> bool);
        }
    };
    ($float:ty: $($method:ident($($argument:ident)*) -> $result:ty),*) => {$(
        #[inline(always)]
        fn $method(self $(, $argument: Self)*) -> $result {
            <$float>::$method(self $(, $argument)*)
        }
    )*};
}

real!(f32, f32::EPSILON as f64, 1e-18);
// Bins are found in f64 too, which adds errors of its own.
real!(f64, 8.0 * f64::EPSILON, 1e-150);
