//! What a neighbour sum can add up.

use krab_core::plugin::space::Seal;

use super::lanes::Lanes;
use super::vector::Vec2;

/// What a neighbour contributes to a sum: [`Lanes`], a `Vec2<Lanes>`, or an array or tuple of these.
pub trait Terms: Copy {
    #[doc(hidden)]
    const SEAL: Seal;
    /// The value for one agent: the same shape, with `f32` for `Lanes`.
    type One: Copy;
    #[doc(hidden)]
    const ZERO: Self;
    #[doc(hidden)]
    fn combine(&mut self, term: Self, how: impl Fn(Lanes, Lanes) -> Lanes + Copy);
    #[doc(hidden)]
    fn lane(&self, lane: usize) -> Self::One;
    #[doc(hidden)]
    fn scale(one: Self::One, factor: f32) -> Self::One;
}

impl Terms for Lanes {
    const SEAL: Seal = Seal;
    type One = f32;
    const ZERO: Self = Self([0.0; _]);

    #[inline(always)]
    fn combine(&mut self, term: Self, how: impl Fn(Lanes, Lanes) -> Lanes + Copy) {
        *self = how(*self, term);
    }

    #[inline(always)]
    fn lane(&self, lane: usize) -> f32 {
        self.0[lane]
    }

    #[inline(always)]
    fn scale(one: f32, factor: f32) -> f32 {
        one * factor
    }
}

impl Terms for Vec2<Lanes> {
    const SEAL: Seal = Seal;
    type One = Vec2;
    const ZERO: Self = Self::new(Lanes::ZERO, Lanes::ZERO);

    #[inline(always)]
    fn combine(&mut self, term: Self, how: impl Fn(Lanes, Lanes) -> Lanes + Copy) {
        self.x.combine(term.x, how);
        self.y.combine(term.y, how);
    }

    #[inline(always)]
    fn lane(&self, lane: usize) -> Vec2 {
        Vec2::new(self.x.lane(lane), self.y.lane(lane))
    }

    #[inline(always)]
    fn scale(one: Vec2, factor: f32) -> Vec2 {
        one * factor
    }
}

impl<T: Terms, const N: usize> Terms for [T; N] {
    const SEAL: Seal = Seal;
    type One = [T::One; N];
    const ZERO: Self = [T::ZERO; N];

    #[inline(always)]
    fn combine(&mut self, terms: Self, how: impl Fn(Lanes, Lanes) -> Lanes + Copy) {
        for i in 0..N {
            self[i].combine(terms[i], how);
        }
    }

    #[inline(always)]
    fn lane(&self, lane: usize) -> Self::One {
        std::array::from_fn(|i| self[i].lane(lane))
    }

    #[inline(always)]
    fn scale(ones: Self::One, factor: f32) -> Self::One {
        ones.map(|one| T::scale(one, factor))
    }
}

macro_rules! tuples {
    ($(($($part:ident $i:tt),*))*) => {$(
        #[allow(unused_variables, clippy::unused_unit, reason = "the empty tuple only counts neighbours")]
        impl<$($part: Terms),*> Terms for ($($part,)*) {
            const SEAL: Seal = Seal;
            type One = ($($part::One,)*);
            const ZERO: Self = ($($part::ZERO,)*);

            #[inline(always)]
            fn combine(&mut self, terms: Self, how: impl Fn(Lanes, Lanes) -> Lanes + Copy) {
                $(self.$i.combine(terms.$i, how);)*
            }

            #[inline(always)]
            fn lane(&self, lane: usize) -> Self::One {
                ($(self.$i.lane(lane),)*)
            }

            #[inline(always)]
            fn scale(ones: Self::One, factor: f32) -> Self::One {
                ($($part::scale(ones.$i, factor),)*)
            }
        }
    )*};
}

tuples!(() (A 0, B 1) (A 0, B 1, C 2) (A 0, B 1, C 2, D 3));
