//! Places in a continuous world.

use std::any::TypeId;
use std::fmt::{self, Debug, Display};

use krab_core::Component;
use krab_core::plugin::space::Seal;

use super::placement::point_placement;
use super::vector::{Vec2, Vec3};
use crate::base::Real;

/// A position on a [`Plane`](crate::Plane). `Point<f64>` is a position in a
/// [`Region<Point<f64>>`](crate::Region). As a component, it is where the agent is.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq)]
#[placement(point_placement(TypeId::of::<Self>()))]
#[doc(alias("Double2D", "pos", "xcor", "ycor"))]
pub struct Point<T = f32> {
    /// Its place along x.
    pub x: T,
    /// Its place along y.
    pub y: T,
}

/// Like [`Point`], in three dimensions.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq)]
#[placement(point_placement(TypeId::of::<Self>()))]
#[doc(alias("Double3D", "zcor"))]
pub struct Point3<T = f32> {
    /// Its place along x.
    pub x: T,
    /// Its place along y.
    pub y: T,
    /// Its place along z.
    pub z: T,
}

/// A [`Point`] or a [`Point3`], in `f32` or `f64`.
pub trait Position: Component + Copy + Debug + Display + PartialEq {
    /// The type of its coordinates.
    type Real: Real;
    /// The displacement between two positions: a [`Vec2`] or a [`Vec3`].
    type Vector: Copy + Debug + PartialEq;

    #[doc(hidden)]
    const SEAL: Seal;
    #[doc(hidden)]
    const AXES: usize;
    #[doc(hidden)]
    fn from_fn(along: impl FnMut(usize) -> Self::Real) -> Self;
    #[doc(hidden)]
    fn along(self, axis: usize) -> Self::Real;
    #[doc(hidden)]
    fn vector_from_fn(along: impl FnMut(usize) -> Self::Real) -> Self::Vector;
    #[doc(hidden)]
    fn vector_along(vector: Self::Vector, axis: usize) -> Self::Real;
    #[doc(hidden)]
    fn length_squared(vector: Self::Vector) -> Self::Real;
}

macro_rules! position {
    ($point:ident $vector:ident $format:literal: $($part:ident $axis:literal),*) => {
        impl<T> $point<T> {
            /// The point with these coordinates.
            #[inline(always)]
            pub const fn new($($part: T),*) -> Self {
                Self { $($part),* }
            }
        }

        impl<T: Display> Display for $point<T> {
            fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(out, $format, $(self.$part),*)
            }
        }

        impl<T: Real> Position for $point<T> {
            type Real = T;
            type Vector = $vector<T>;

            const SEAL: Seal = Seal;
            const AXES: usize = [$($axis),*].len();

            #[inline(always)]
            fn from_fn(mut along: impl FnMut(usize) -> T) -> Self {
                Self { $($part: along($axis)),* }
            }

            #[inline(always)]
            fn along(self, axis: usize) -> T {
                [$(self.$part),*][axis]
            }

            #[inline(always)]
            fn vector_from_fn(mut along: impl FnMut(usize) -> T) -> $vector<T> {
                $vector { $($part: along($axis)),* }
            }

            #[inline(always)]
            fn vector_along(vector: $vector<T>, axis: usize) -> T {
                [$(vector.$part),*][axis]
            }

            #[inline(always)]
            fn length_squared(vector: $vector<T>) -> T {
                vector.length_squared()
            }
        }
    };
}

position!(Point Vec2 "({}, {})": x 0, y 1);
position!(Point3 Vec3 "({}, {}, {})": x 0, y 1, z 2);
