//! The one way work fans out over rayon, so that every task shows in a profile.

use std::ops::Range;
use std::sync::{Mutex, MutexGuard, PoisonError};

use rayon::prelude::*;

/// Rows to a task. A population of one chunk stays on the calling thread.
pub const CHUNK: usize = 2048;

/// Runs `work` on each task, inside a profiler zone named `zone`.
pub fn each_task<I>(zone: &'static str, tasks: I, work: impl Fn(usize, I::Item) + Sync)
where
    I: IntoParallelIterator<Iter: IndexedParallelIterator>,
{
    reduce_tasks(zone, tasks, work, |(), ()| ());
}

/// Like [`each_task`], and merges the results. `merge` must not depend on order or grouping.
pub fn reduce_tasks<I, T: Default + Send>(
    zone: &'static str,
    tasks: I,
    work: impl Fn(usize, I::Item) -> T + Sync,
    merge: impl Fn(T, T) -> T + Sync + Send,
) -> T
where
    I: IntoParallelIterator<Iter: IndexedParallelIterator>,
{
    let run = |(index, task)| in_zone(zone, || work(index, task));
    // Left alone, rayon stops splitting early, and one thread ends up waiting for a long run.
    tasks
        .into_par_iter()
        .enumerate()
        .with_max_len(1)
        .map(run)
        .reduce_with(merge)
        .unwrap_or_default()
}

/// Locks a mutex that guards scratch space, which a panic cannot leave in a harmful state.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The first `len` items of `buffer`, which grows as needed and never shrinks.
pub fn first_of<T: Default>(buffer: &mut Vec<T>, len: usize) -> &mut [T] {
    if buffer.len() < len {
        crate::pages::make_room(buffer, len);
        buffer.resize_with(len, T::default);
    }
    &mut buffer[..len]
}

/// Like [`reduce_tasks`], for tasks that own pieces of uneven length.
///
/// `split` takes what belongs to some tasks, and cuts off the part of the first ones, which it is given.
pub fn reduce_pieces<P: Send, T: Default + Send>(
    zone: &'static str,
    tasks: Range<usize>,
    whole: P,
    split: &(impl Fn(P, Range<usize>) -> (P, P) + Sync),
    work: &(impl Fn(usize, P) -> T + Sync),
    merge: fn(T, T) -> T,
) -> T {
    match tasks.len() {
        0 => T::default(),
        1 => in_zone(zone, || work(tasks.start, whole)),
        count => {
            let middle = tasks.start + count / 2;
            let (first, rest) = split(whole, tasks.start..middle);
            let (a, b) = rayon::join(
                || reduce_pieces(zone, tasks.start..middle, first, split, work, merge),
                || reduce_pieces(zone, middle..tasks.end, rest, split, work, merge),
            );
            merge(a, b)
        }
    }
}

#[inline(always)]
fn in_zone<T>(zone: &'static str, work: impl FnOnce() -> T) -> T {
    let _zone = tracing::trace_span!(target: "krab", "task", zone).entered();
    work()
}

/// Keeps what one task writes off the cache lines of its neighbours in an array.
#[derive(Default)]
#[repr(align(128))]
pub struct Padded<T>(pub T);
