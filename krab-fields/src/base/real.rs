//! The two kinds of floating-point number that spaces work in.

use std::fmt::{Debug, Display};
use std::ops::{Add, Div, Mul, Neg, Sub};

use fearless_simd::prelude::*;
use fearless_simd::{f32x8, f64x8};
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
    /// What the framework needs of a float. A method without a comment is the standard library's.
    pub trait Float: Copy {
        const ZERO: Self;
        const MIN_POSITIVE: Self;
        /// A relative error. The rounding of a few operations on coordinates exceeds it by a small
        /// factor at most.
        const ROUNDING: f64;
        /// Below this, a number's square may underflow.
        const TINY: f64;

        fn from_f64(number: f64) -> Self;
        /// Uniform from 0 up to 1.
        fn random(rng: &mut impl rand::Rng) -> Self;
        /// A mask with a bit for each of eight points, set if the point is within the radius. For
        /// each axis, `along` gives the points' coordinates, the centre's coordinate, and the
        /// period (the distance around the world).
        fn within_radius(
            simd: impl fearless_simd::Simd,
            axes: usize,
            radius_squared: Self,
            along: impl Fn(usize) -> ([Self; 8], Self, Self),
        ) -> u64;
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
    ($float:ty, $vector:ident, $rounding:expr, $tiny:expr) => {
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

            #[inline(always)]
            fn within_radius(
                simd: impl Simd,
                axes: usize,
                radius_squared: Self,
                along: impl Fn(usize) -> ([Self; 8], Self, Self),
            ) -> u64 {
                let mut sum = $vector::splat(simd, 0.0);
                for axis in 0..axes {
                    let (coordinates, centre, period) = along(axis);
                    // The shorter distance equals the length of `Region::offset`, to the bit.
                    let direct = ($vector::from_slice(simd, &coordinates) - centre).abs();
                    let distance = direct.min($vector::splat(simd, period) - direct);
                    sum = if axis == 0 { distance * distance } else { sum + distance * distance };
                }
                sum.simd_le(radius_squared).to_bitmask()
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

real!(f32, f32x8, f32::EPSILON as f64, 1e-18);
// Bins are found in f64 too, which adds errors of its own.
real!(f64, f64x8, 8.0 * f64::EPSILON, 1e-150);
