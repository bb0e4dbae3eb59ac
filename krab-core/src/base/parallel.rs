//! The one way work fans out over rayon, so that every task shows in a profile.

use std::ops::Range;
use std::sync::{Mutex, MutexGuard, PoisonError};

use rayon::iter::plumbing::{Producer, ProducerCallback};
use rayon::prelude::*;
use tracing::span::EnteredSpan;

use super::timer::Stopwatch;

/// The rows in a *chunk*, which is the work of one task. A population of one chunk stays on the
/// calling thread.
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
    let tasks = tasks.into_par_iter();
    let count = tasks.len();
    tasks.with_producer(Splitter { zone, count, work, merge })
}

/// Splits the tasks in halves until each stands alone. rayon's own splitting stops early, which
/// leaves one thread with a long run of tasks, and is compiled anew for every pass.
struct Splitter<W, M> {
    zone: &'static str,
    count: usize,
    work: W,
    merge: M,
}

impl<Task, T, W, M> ProducerCallback<Task> for Splitter<W, M>
where
    T: Default + Send,
    W: Fn(usize, Task) -> T + Sync,
    M: Fn(T, T) -> T + Sync,
{
    type Output = T;

    fn callback<P: Producer<Item = Task>>(self, all: P) -> T {
        let split = |piece: P, first: Range<usize>| piece.split_at(first.len());
        let work = |index, piece: P| {
            (self.work)(index, piece.into_iter().next().expect("a piece of one has a task"))
        };
        reduce_pieces(self.zone, 0..self.count, all, &split, &work, &self.merge)
    }
}

/// Locks a mutex that guards scratch space, which a panic cannot leave in a harmful state.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Like [`reduce_tasks`], for tasks that own pieces of uneven length.
///
/// `whole` is the data of all tasks. `split` gets the data of some tasks and the range of the first
/// few of them, and divides the data into the part of those few and the rest.
pub fn reduce_pieces<P: Send, T: Default + Send>(
    zone: &'static str,
    tasks: Range<usize>,
    whole: P,
    split: &(impl Fn(P, Range<usize>) -> (P, P) + Sync),
    work: &(impl Fn(usize, P) -> T + Sync),
    merge: &(impl Fn(T, T) -> T + Sync),
) -> T {
    if tasks.is_empty() {
        return T::default();
    }
    let is_parallel = tasks.len() > 1;
    let mut all = Subtasks { zone, tasks, piece: Some(whole), result: None, split, work, merge };
    run(&mut all, is_parallel);
    all.result.expect(HAS_RUN)
}

#[inline(never)]
fn run(all: &mut dyn Reduce, is_parallel: bool) {
    let stopwatch = is_parallel.then(Stopwatch::start);
    all.reduce();
    stopwatch.into_iter().for_each(Stopwatch::count_as_parallel);
}

const HAS_RUN: &str = "a share is reduced once";

/// A range of tasks, with their data. This is compiled for every pass of a model, so it is kept
/// short.
struct Subtasks<'a, P, T, S, W, M> {
    zone: &'static str,
    tasks: Range<usize>,
    piece: Option<P>,
    result: Option<T>,
    split: &'a S,
    work: &'a W,
    merge: &'a M,
}

trait Reduce: Send {
    fn reduce(&mut self);
}

impl<P: Send, T: Send, S, W, M> Reduce for Subtasks<'_, P, T, S, W, M>
where
    S: Fn(P, Range<usize>) -> (P, P) + Sync,
    W: Fn(usize, P) -> T + Sync,
    M: Fn(T, T) -> T + Sync,
{
    fn reduce(&mut self) {
        let (Range { start, end }, whole) = (self.tasks.clone(), self.piece.take().expect(HAS_RUN));
        self.result = Some(if end - start == 1 {
            let _zone = enter(self.zone);
            (self.work)(start, whole)
        } else {
            let middle = start + (end - start) / 2;
            let (a, b) = (self.split)(whole, start..middle);
            let mut a = Self { tasks: start..middle, piece: Some(a), result: None, ..*self };
            let mut b = Self { tasks: middle..end, piece: Some(b), result: None, ..*self };
            join(&mut a, &mut b);
            (self.merge)(a.result.expect(HAS_RUN), b.result.expect(HAS_RUN))
        });
    }
}

/// Not generic, because rayon's `join` would otherwise make up a third of a model's compiled code.
#[inline(never)]
fn join(a: &mut dyn Reduce, b: &mut dyn Reduce) {
    rayon::join(|| a.reduce(), || b.reduce());
}

#[inline(never)]
fn enter(zone: &'static str) -> EnteredSpan {
    tracing::trace_span!(target: "krab", "task", zone).entered()
}

/// A value on cache lines of its own, so that tasks that write neighbouring items of an array do
/// not slow each other down (false sharing).
#[derive(Default)]
#[repr(align(128))]
pub struct Padded<T>(pub T);
