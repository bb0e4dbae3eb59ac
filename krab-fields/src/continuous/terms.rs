//! What a neighbour sum can add up.

use super::{Lanes, Mask, Vec2};

/// What a neighbour contributes to a sum: [`Lanes`], a `Vec2<Lanes>`, or an array or tuple of these.
pub trait Terms: Copy {
    /// One agent's share: the same shape, with `f32` for `Lanes`.
    type One: Copy;
    #[doc(hidden)]
    const ZERO: Self;
    #[doc(hidden)]
    fn add_where(&mut self, mask: Mask, term: Self);
    #[doc(hidden)]
    fn lane(&self, lane: usize) -> Self::One;
    #[doc(hidden)]
    fn scale(one: Self::One, factor: f32) -> Self::One;
}

impl Terms for Lanes {
    type One = f32;
    const ZERO: Self = Self([0.0; _]);

    /// A sum that starts at +0 is never −0, so adding +0 leaves every bit of it alone.
    #[inline(always)]
    fn add_where(&mut self, mask: Mask, term: Self) {
        *self = *self + mask.select(term, 0.0);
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
    type One = Vec2;
    const ZERO: Self = Self::new(Lanes::ZERO, Lanes::ZERO);

    #[inline(always)]
    fn add_where(&mut self, mask: Mask, term: Self) {
        self.x.add_where(mask, term.x);
        self.y.add_where(mask, term.y);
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
    type One = [T::One; N];
    const ZERO: Self = [T::ZERO; N];

    #[inline(always)]
    fn add_where(&mut self, mask: Mask, terms: Self) {
        for i in 0..N {
            self[i].add_where(mask, terms[i]);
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
            type One = ($($part::One,)*);
            const ZERO: Self = ($($part::ZERO,)*);

            #[inline(always)]
            fn add_where(&mut self, mask: Mask, terms: Self) {
                $(self.$i.add_where(mask, terms.$i);)*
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
