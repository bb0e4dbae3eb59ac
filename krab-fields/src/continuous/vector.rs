//! Vectors in two and three dimensions.

use std::f64::consts::TAU;
use std::iter::Sum;
use std::ops::{Add, AddAssign, Div, Mul, Neg, Sub, SubAssign};

use krab_core::Data;
use rand::Rng;

use super::lanes::Lanes;
use crate::base::Real;

/// A displacement or a velocity. In a neighbour sum, a `Vec2<Lanes>` holds a vector for each of
/// eight agents.
#[derive(Data, Clone, Copy, Debug, Default, PartialEq)]
pub struct Vec2<T = f32> {
    /// Its part along x.
    pub x: T,
    /// Its part along y.
    pub y: T,
}

/// Like [`Vec2`], in three dimensions.
#[derive(Data, Clone, Copy, Debug, Default, PartialEq)]
pub struct Vec3<T = f32> {
    /// Its part along x.
    pub x: T,
    /// Its part along y.
    pub y: T,
    /// Its part along z.
    pub z: T,
}

macro_rules! vector {
    ($vector:ident: $first:ident $($rest:ident)*) => {
        vector!(operators $vector: $first $($rest)*);

        impl<T> $vector<T> {
            /// The vector with these parts.
            #[inline(always)]
            pub const fn new($first: T, $($rest: T),*) -> Self {
                Self { $first, $($rest),* }
            }
        }

        impl<T: Copy + Add<Output = T> + Mul<Output = T>> $vector<T> {
            /// The dot product.
            #[inline(always)]
            pub fn dot(self, other: Self) -> T {
                self.$first * other.$first $(+ self.$rest * other.$rest)*
            }

            /// The square of its length.
            #[inline(always)]
            pub fn length_squared(self) -> T {
                self.dot(self)
            }
        }

        impl<T: Real> $vector<T> {
            /// No displacement.
            pub const ZERO: Self = Self { $first: T::ZERO, $($rest: T::ZERO),* };

            /// Its length.
            #[inline]
            pub fn length(self) -> T {
                self.length_squared().sqrt()
            }

            /// The vector of this direction and the given length. Zero stays zero.
            #[inline]
            pub fn with_length(self, length: T) -> Self {
                let squared = self.length_squared();
                if squared.is_normal() {
                    self * (length / squared.sqrt())
                } else {
                    self.extreme_with_length(length)
                }
            }

            /// Scales the vector first, so that its square neither overflows nor underflows.
            #[cold]
            fn extreme_with_length(self, length: T) -> Self {
                let wider = |a: T, b: T| if b.abs() > a { b.abs() } else { a };
                let scaled = self / [$(self.$rest),*].into_iter().fold(self.$first.abs(), wider);
                if self == Self::ZERO { self } else { scaled * (length / scaled.length()) }
            }
        }

        /// Adds in the order given.
        impl<T: Real> Sum for $vector<T> {
            fn sum<I: Iterator<Item = Self>>(vectors: I) -> Self {
                vectors.fold(Self::ZERO, Add::add)
            }
        }
    };
    (operators $vector:ident: $($part:ident)*) => {
        vector!(part_by_part $vector Add add AddAssign add_assign: $($part)*);
        vector!(part_by_part $vector Sub sub SubAssign sub_assign: $($part)*);
        vector!(by_a_number $vector Mul mul: $($part)*);
        vector!(by_a_number $vector Div div: $($part)*);
        vector!(number_first $vector f32);
        vector!(number_first $vector f64);

        impl<T: Neg<Output = T>> Neg for $vector<T> {
            type Output = Self;

            #[inline(always)]
            fn neg(self) -> Self {
                Self::new($(-self.$part),*)
            }
        }
    };
    (part_by_part $vector:ident $op:ident $method:ident $assign:ident $update:ident: $($part:ident)*) => {
        impl<T: $op<Output = T>> $op for $vector<T> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self::new($(self.$part.$method(other.$part)),*)
            }
        }

        impl<T: Copy + $op<Output = T>> $assign for $vector<T> {
            #[inline(always)]
            fn $update(&mut self, other: Self) {
                *self = self.$method(other);
            }
        }
    };
    (by_a_number $vector:ident $op:ident $method:ident: $($part:ident)*) => {
        impl<T: $op<N, Output = T>, N: Copy> $op<N> for $vector<T> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, number: N) -> Self {
                Self::new($(self.$part.$method(number)),*)
            }
        }
    };
    (number_first $vector:ident $float:ty) => {
        impl Mul<$vector<$float>> for $float {
            type Output = $vector<$float>;

            #[inline(always)]
            fn mul(self, vector: $vector<$float>) -> $vector<$float> {
                vector * self
            }
        }
    };
}

vector!(Vec2: x y);
vector!(Vec3: x y z);

impl<T: Real> Vec2<T> {
    /// A vector of length 1, each direction with the same chance.
    #[inline]
    pub fn random_unit(rng: &mut impl Rng) -> Self {
        // A direction from the table, turned by less than half the angle to the next.
        let bits = rng.next_u32();
        let (x, y) = DIRECTIONS[bits as usize % DIRECTIONS.len()];
        let sin =
            (bits as i32 >> 8) as f32 * (TAU / DIRECTIONS.len() as f64 / (1 << 24) as f64) as f32;
        let cos = 1.0 - 0.5 * sin * sin;
        let [x, y] = [x * cos - y * sin, x * sin + y * cos].map(|part| T::from_f64(part.into()));
        let is_wider = size_of::<T>() > size_of::<f32>();
        if is_wider { Self::new(x, y).with_length(T::from_f64(1.0)) } else { Self::new(x, y) }
    }
}

impl<T: Real> Vec3<T> {
    /// A vector of length 1, each direction with the same chance.
    #[inline]
    pub fn random_unit(rng: &mut impl Rng) -> Self {
        // On a sphere, the height is uniform.
        let one = T::from_f64(1.0);
        let z = T::random(rng) * (one + one) - one;
        let Vec2 { x, y } = Vec2::<T>::random_unit(rng) * (one - z * z).sqrt();
        Self::new(x, y, z)
    }

    /// The cross product.
    #[inline]
    pub fn cross(self, other: Self) -> Self {
        Self::new(
            self.y * other.z - self.z * other.y,
            self.z * other.x - self.x * other.z,
            self.x * other.y - self.y * other.x,
        )
    }
}

/// Evenly spaced unit vectors, from Taylor series, because the last bits of `sin` differ between
/// platforms.
static DIRECTIONS: [(f32, f32); 256] = {
    let mut directions = [(0.0, 0.0); 256];
    let mut i = 0;
    while i < directions.len() {
        let angle = TAU * i as f64 / directions.len() as f64;
        let (mut term, mut sum, mut n) = ((1.0, 0.0), (0.0, 0.0), 1.0);
        while n < 50.0 {
            sum = (sum.0 + term.0, sum.1 + term.1);
            term = (-term.1 * angle / n, term.0 * angle / n);
            n += 1.0;
        }
        directions[i] = (sum.0 as f32, sum.1 as f32);
        i += 1;
    }
    directions
};

/// The same vector in every lane.
impl From<Vec2> for Vec2<Lanes> {
    #[inline(always)]
    fn from(one: Vec2) -> Self {
        Self::new(one.x.into(), one.y.into())
    }
}
