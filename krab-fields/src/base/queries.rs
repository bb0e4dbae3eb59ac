//! What can be done with the result of any query.

use krab_core::plugin::random::below;
use rand::Rng;
use smallvec::SmallVec;

/// Results of up to this length need no allocation.
const INLINE: usize = 32;

/// Methods for what a query gives, such as the neighbours of an agent. They also work after `filter`.
///
/// ```
/// # use krab::prelude::*;
/// # #[derive(Component)] struct Sick(bool);
/// # #[derive(Kind)] struct Person(Cell, Sick);
/// fn cough(scene: &mut Scene, me: Member, rng: &mut Stream) {
///     let (town, &here) = (scene.occupancy::<Person>(), scene.read::<Cell>(me));
///     let healthy = town.neighbours(here, Moore(3)).filter(|&other| !scene.read::<Sick>(other).0);
///     if let Some(other) = healthy.random_one(rng) {
///         scene.write::<Sick>(other).0 = true;
///     }
///     for other in scene.occupancy::<Person>().neighbours(here, Moore(1)).snapshot() {
///         scene.write::<Sick>(other).0 = true;
///     }
/// }
/// ```
pub trait QueryResults: Iterator + Sized {
    /// Any one of the results, each with the same chance; `None` if there are none.
    #[doc(alias(
        "one-of",
        "choose",
        "random_neighbor",
        "select_random_cell",
        "select_random_agent"
    ))]
    #[inline(always)]
    fn random_one(mut self, rng: &mut impl Rng) -> Option<Self::Item> {
        if let (least @ 1.., Some(most)) = self.size_hint()
            && least == most
        {
            return self.nth(below(rng, least));
        }
        let mut all = collect(self);
        (!all.is_empty()).then(|| all.swap_remove(below(rng, all.len())))
    }

    /// A copy of the results that does not borrow the space, so that a scene can change agents while
    /// it loops over them.
    #[inline]
    fn snapshot(self) -> Snapshot<Self::Item> {
        Snapshot(collect(self).into_iter())
    }
}

impl<I: Iterator> QueryResults for I {}

/// Unlike `collect`, this lets the iterator run its own loop, which is quicker for neighbourhoods.
#[inline(always)]
fn collect<I: Iterator>(items: I) -> SmallVec<[I::Item; INLINE]> {
    let mut all = SmallVec::new();
    items.for_each(
        #[inline(always)]
        |item| all.push(item),
    );
    all
}

/// The iterator that [`QueryResults::snapshot`] gives.
pub struct Snapshot<T>(smallvec::IntoIter<[T; INLINE]>);

impl<T> Iterator for Snapshot<T> {
    type Item = T;

    #[inline]
    fn next(&mut self) -> Option<T> {
        self.0.next()
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        self.0.size_hint()
    }
}

impl<T> ExactSizeIterator for Snapshot<T> {}
