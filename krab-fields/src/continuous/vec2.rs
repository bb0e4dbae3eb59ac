//! Vectors in the plane.

use std::f64::consts::TAU;
use std::ops::{Add, AddAssign, Div, Mul, Neg, Sub, SubAssign};

use krab_core::Data;
use rand::Rng;

use super::Lanes;

/// A displacement or a velocity. In a neighbour sum, a `Vec2<Lanes>` holds those of eight agents.
#[derive(Data, Clone, Copy, Debug, Default, PartialEq)]
pub struct Vec2<T = f32> {
    /// Its part along x.
    pub x: T,
    /// Its part along y.
    pub y: T,
}

impl<T> Vec2<T> {
    /// The vector with these parts.
    #[inline(always)]
    pub const fn new(x: T, y: T) -> Self {
        Self { x, y }
    }
}

impl<T: Copy + Add<Output = T> + Mul<Output = T>> Vec2<T> {
    /// The dot product.
    #[inline(always)]
    pub fn dot(self, other: Self) -> T {
        self.x * other.x + self.y * other.y
    }

    /// The square of its length.
    #[inline(always)]
    pub fn length_squared(self) -> T {
        self.dot(self)
    }
}

impl Vec2 {
    /// No displacement.
    pub const ZERO: Self = Self::new(0.0, 0.0);

    /// Its length.
    #[inline]
    pub fn length(self) -> f32 {
        self.length_squared().sqrt()
    }

    /// The vector of this direction and the given length. Zero stays zero.
    #[inline]
    pub fn with_length(self, length: f32) -> Self {
        let squared = self.length_squared();
        if squared.is_normal() {
            self * (length / squared.sqrt())
        } else {
            self.extreme_with_length(length)
        }
    }

    /// In f64, where the square neither overflows nor vanishes.
    #[cold]
    fn extreme_with_length(self, length: f32) -> Self {
        let wide = Vec2::new(f64::from(self.x), f64::from(self.y));
        let scaled = wide * (f64::from(length) / wide.length_squared().sqrt());
        if self == Self::ZERO { self } else { Self::new(scaled.x as f32, scaled.y as f32) }
    }

    /// A vector of length 1, each direction with the same chance.
    #[inline]
    pub fn random_unit(rng: &mut impl Rng) -> Self {
        // A direction from the table, turned by less than half the angle to the next.
        let bits = rng.next_u32();
        let (x, y) = DIRECTIONS[bits as usize % DIRECTIONS.len()];
        let sin =
            (bits as i32 >> 8) as f32 * (TAU / DIRECTIONS.len() as f64 / (1 << 24) as f64) as f32;
        let cos = 1.0 - 0.5 * sin * sin;
        Self::new(x * cos - y * sin, x * sin + y * cos)
    }
}

/// Evenly spaced unit vectors, from series, as the last bits of `sin` differ between platforms.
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

macro_rules! part_by_part {
    ($($op:ident $method:ident $assign:ident $assign_method:ident),*) => {$(
        impl<T: $op<Output = T>> $op for Vec2<T> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self::new(self.x.$method(other.x), self.y.$method(other.y))
            }
        }

        impl<T: Copy + $op<Output = T>> $assign for Vec2<T> {
            #[inline(always)]
            fn $assign_method(&mut self, other: Self) {
                *self = self.$method(other);
            }
        }
    )*};
}

part_by_part!(Add add AddAssign add_assign, Sub sub SubAssign sub_assign);

macro_rules! by_a_number {
    ($($op:ident $method:ident),*) => {$(
        impl<T: $op<N, Output = T>, N: Copy> $op<N> for Vec2<T> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, number: N) -> Self {
                Self::new(self.x.$method(number), self.y.$method(number))
            }
        }
    )*};
}

by_a_number!(Mul mul, Div div);

impl Mul<Vec2> for f32 {
    type Output = Vec2;

    #[inline(always)]
    fn mul(self, vector: Vec2) -> Vec2 {
        vector * self
    }
}

impl<T: Neg<Output = T>> Neg for Vec2<T> {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        Self::new(-self.x, -self.y)
    }
}
