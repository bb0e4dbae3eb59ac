//! Eight numbers side by side, for SIMD. Once inlined into vector code, each operation is one or
//! two instructions. Only exactly rounded operations are offered, so every instruction set gives
//! the same bits.

use std::ops::{Add, BitAnd, BitOr, Div, Mul, Neg, Not, Sub};

/// How many agents a neighbour sum serves at once.
pub(super) const LANES: usize = 8;

/// An `f32` for each of eight agents. It does arithmetic with itself and with `f32`.
///
/// There is no `if` on lanes: compare them, and [`select`](Mask::select).
#[derive(Clone, Copy, Debug)]
#[repr(align(32))]
pub struct Lanes(pub(super) [f32; LANES]);

/// A yes or no for each of eight agents. Combine them with `&`, `|` and `!`.
#[derive(Clone, Copy, Debug)]
#[repr(align(32))]
pub struct Mask([u32; LANES]);

/// An array of `value` for each lane `i`, written out so that nothing stands in the vectoriser's way.
macro_rules! each_lane {
    (|$i:ident| $value:expr) => {
        each_lane!(|$i| $value, 0 1 2 3 4 5 6 7)
    };
    (|$i:ident| $value:expr, $($lane:literal)*) => {
        [$({
            let $i: usize = $lane;
            $value
        }),*]
    };
}
pub(super) use each_lane;

/// All ones or all zeros, as vector comparisons give them.
#[inline(always)]
fn all_bits(yes: bool) -> u32 {
    u32::from(yes).wrapping_neg()
}

/// The same number in every lane.
impl From<f32> for Lanes {
    #[inline(always)]
    fn from(number: f32) -> Self {
        Self([number; LANES])
    }
}

macro_rules! comparisons {
    ($($(#[$doc:meta])* $method:ident $op:tt)*) => {$(
        $(#[$doc])*
        #[inline(always)]
        pub fn $method(self, other: impl Into<Self>) -> Mask {
            let other = other.into();
            Mask(each_lane!(|i| all_bits(self.0[i] $op other.0[i])))
        }
    )*};
}

impl Lanes {
    /// The square root.
    #[inline(always)]
    pub fn sqrt(self) -> Self {
        Self(each_lane!(|i| self.0[i].sqrt()))
    }

    /// The absolute value.
    #[inline(always)]
    pub fn abs(self) -> Self {
        Self(each_lane!(|i| self.0[i].abs()))
    }

    /// The lesser of the two, or `other` if either is NaN.
    #[inline(always)]
    pub fn min(self, other: impl Into<Self>) -> Self {
        let other = other.into();
        self.lt(other).select(self, other)
    }

    /// The greater of the two, or `other` if either is NaN.
    #[inline(always)]
    pub fn max(self, other: impl Into<Self>) -> Self {
        let other = other.into();
        self.gt(other).select(self, other)
    }

    comparisons! {
        /// Where it is below `other`.
        lt <
        /// Where it is at most `other`.
        le <=
        /// Where it is above `other`.
        gt >
        /// Where it is at least `other`.
        ge >=
        /// Where it equals `other`.
        eq ==
    }
}

impl Mask {
    /// `yes` in the lanes where the mask is set, and `no` in the others.
    #[inline(always)]
    pub fn select(self, yes: impl Into<Lanes>, no: impl Into<Lanes>) -> Lanes {
        let (yes, no) = (yes.into().0, no.into().0);
        Lanes(each_lane!(|i| f32::from_bits(
            yes[i].to_bits() & self.0[i] | no[i].to_bits() & !self.0[i]
        )))
    }
}

macro_rules! arithmetic {
    ($($op:ident $method:ident),*) => {$(
        impl<N: Into<Lanes>> $op<N> for Lanes {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: N) -> Self {
                let other = other.into();
                Self(each_lane!(|i| self.0[i].$method(other.0[i])))
            }
        }

        impl $op<Lanes> for f32 {
            type Output = Lanes;

            #[inline(always)]
            fn $method(self, other: Lanes) -> Lanes {
                Lanes::from(self).$method(other)
            }
        }
    )*};
}

arithmetic!(Add add, Sub sub, Mul mul, Div div);

impl Neg for Lanes {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        Self(each_lane!(|i| -self.0[i]))
    }
}

macro_rules! logic {
    ($($op:ident $method:ident),*) => {$(
        impl $op for Mask {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self(each_lane!(|i| self.0[i].$method(other.0[i])))
            }
        }
    )*};
}

logic!(BitAnd bitand, BitOr bitor);

impl Not for Mask {
    type Output = Self;

    #[inline(always)]
    fn not(self) -> Self {
        Self(each_lane!(|i| !self.0[i]))
    }
}
