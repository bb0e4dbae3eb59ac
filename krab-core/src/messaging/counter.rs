//! Counts of what has happened in a step.

use std::collections::BTreeMap;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

use bevy_ecs::system::{Res, ResMut, SystemParam};

use super::counter_keys::all_keys;
use crate::base::{Data, Error, Padded, Reservation, fail, lock, set_bits};
use crate::context::{Context, Topic};
use crate::encoding::{Block, Blocks, Hasher, Part, PartKind, Sink, pack, pack_rows};
use crate::snapshot::{Attributes, Role, State};

/// Threads beyond this many share their lists, which is slower and no less right.
const MAX_LISTS: usize = u64::BITS as usize;

/// Up to this many keys, a search from the start is quicker than one by halves.
const FEW_KEYS: usize = 32;

/// Counts what happens in a step, such as births or infections. A phase, a handler or a metric asks
/// for it as a parameter, also beside a [`Scene`](crate::Scene). It starts each step at 0.
///
/// `T` is the *key*. A struct without fields gives one count, and the fields of any other split it.
/// Declare it with [`Builder::counter`](crate::Builder::counter).
///
/// ```
/// # use krab::prelude::*;
/// use krab::Counter;
/// # #[derive(Kind)] struct Person;
/// #[derive(Data, PartialEq, Eq, PartialOrd, Ord)]
/// struct Visit {
///     is_urgent: bool,
/// }
///
/// fn visit(mut people: Agents<Person>, visits: Counter<Visit>) {
///     people.par_each(|me, ()| visits.add(Visit { is_urgent: me.id().get() < 3 }));
/// }
///
/// let mut sim = Model::new("clinic", |sim, _: &NoParams| {
///     sim.agents::<Person>("people").counter::<Visit>("visits").phase("visit", visit);
///     sim.setup("populate", |mut spawner: Spawner| spawner.spawn_n(10, |_| Person));
///     sim.metric("urgent", |visits: Counter<Visit>| visits.count(|visit| visit.is_urgent));
/// })
/// .build()?;
/// sim.run(5)?;
/// assert_eq!(sim.metric("visits")?, 10);
/// assert_eq!(sim.metric("urgent")?, 3);
/// # Ok::<(), krab::Error>(())
/// ```
#[doc(alias("incidence", "tally"))]
#[derive(SystemParam)]
pub struct Counter<'w, T: Data + Ord> {
    counts: Res<'w, Counts<T>>,
}

impl<T: Data + Ord> Counter<'_, T> {
    /// Counts one. Call it anywhere in a phase or a handler, also inside any pass or turn.
    #[inline]
    pub fn add(&self, key: T) {
        self.add_n(key, 1);
    }

    /// Counts `n`.
    #[inline]
    pub fn add_n(&self, key: T, n: u64) {
        self.counts.add(key, n);
    }

    /// The count for all keys, in the phases and events of this step that have ended.
    pub fn total(&self) -> u64 {
        self.count(|_| true)
    }

    /// Like [`total`](Self::total), for the keys that `test` holds for.
    pub fn count(&self, test: impl Fn(&T) -> bool) -> u64 {
        self.counts
            .rows()
            .filter(|(key, _)| test(key))
            .fold(0, |sum, (_, count)| checked_sum(sum, count))
    }
}

#[inline]
fn checked_sum(count: u64, more: u64) -> u64 {
    #[cold]
    fn overflow() -> ! {
        fail(Error::model("a counter has passed 2^64; count in a larger unit"))
    }
    count.checked_add(more).unwrap_or_else(|| overflow())
}

/// What one thread has counted in the running phase.
struct ThreadCounts<T> {
    first: Vec<(T, u64)>,
    others: BTreeMap<T, u64>,
}

/// The resource behind a [`Counter`].
#[derive(bevy_ecs::resource::Resource)]
pub(crate) struct Counts<T: Data + Ord> {
    context: Arc<Context>,
    by_thread: Vec<Padded<Mutex<ThreadCounts<T>>>>,
    /// A bit for each of `by_thread` that is not empty.
    in_use: AtomicU64,
    /// Every key so far, with its last count and the step of that. So no step need reset them.
    by_key: BTreeMap<T, (u64, u64)>,
    reservation: Reservation,
}

impl<T: Data + Ord> Counts<T> {
    pub(crate) fn new(context: Arc<Context>) -> Self {
        let empty =
            |_| Padded(Mutex::new(ThreadCounts { first: Vec::new(), others: BTreeMap::new() }));
        let by_thread = (0..rayon::current_num_threads().min(MAX_LISTS)).map(empty).collect();
        let mut by_key = BTreeMap::new();
        by_key.extend(all_keys::<T>().map(|key| (key, (0, 0))));
        Self {
            context,
            by_thread,
            in_use: AtomicU64::new(0),
            by_key,
            reservation: Reservation::default(),
        }
    }

    #[inline]
    fn add(&self, key: T, n: u64) {
        self.context.require_phase();
        if !self.context.ranks().counts_call() {
            return;
        }
        let thread = rayon::current_thread_index().unwrap_or(0);
        let index =
            if thread < self.by_thread.len() { thread } else { thread % self.by_thread.len() };
        let mut counts = lock(&self.by_thread[index].0);
        match counts.first.iter_mut().find(|(known, _)| *known == key) {
            Some((_, count)) => *count = checked_sum(*count, n),
            None => self.add_other(&mut counts, index, key, n),
        }
    }

    #[inline(never)]
    fn add_other(&self, counts: &mut ThreadCounts<T>, index: usize, key: T, n: u64) {
        if counts.first.is_empty() {
            self.in_use.fetch_or(1 << index, Relaxed);
            self.context.note_pending_work();
        }
        if counts.first.len() < FEW_KEYS {
            return counts.first.push((key, n));
        }
        let count = counts.others.entry(key).or_default();
        *count = checked_sum(*count, n);
    }

    /// The request handler: adds up what the threads, and any other ranks, have counted in a phase.
    pub(crate) fn merge(counts: ResMut<Self>) {
        let Self { context, by_thread, in_use, by_key, reservation } = counts.into_inner();
        let mut new = Vec::new();
        for index in set_bits(std::mem::take(in_use.get_mut())) {
            let ThreadCounts { first, others } = &mut *lock(&by_thread[index].0);
            new.extend(first.drain(..).chain(std::mem::take(others)));
        }
        let step = context.step();
        for (key, n) in context.ranks().join_lists(Topic::Sum, new) {
            let entry = by_key.entry(key).or_default();
            *entry = (checked_sum(if entry.1 == step { entry.0 } else { 0 }, n), step);
        }
        let bytes = 4 * size_of::<(T, u64, u64)>();
        reservation.cover(context.memory(), by_key.len(), bytes, "keys of a counter");
    }

    /// Each key, ascending, with its count in the current step.
    fn rows(&self) -> impl Iterator<Item = (&T, u64)> {
        let now = Some(self.context.step()).filter(|_| !self.context.hides_counts());
        self.by_key
            .iter()
            .map(move |(key, &(count, step))| (key, if Some(step) == now { count } else { 0 }))
    }
}

impl<T: Data + Ord> State for Counts<T> {
    const ROLE: Role = Role::Counter;

    fn parts() -> Vec<Part> {
        vec![Part::value::<T>(), Part::named::<i64>("count", PartKind::Key)]
    }

    fn hash(&self) -> u64 {
        self.rows().fold(0, |hash, row| Hasher::of(hash, &row))
    }

    fn save(&self, sink: &mut Sink<'_>) {
        pack_rows(sink, self.rows(), |rows| {
            vec![pack(rows.iter().map(|row| row.0)), pack(rows.iter().map(|row| row.1))]
        });
    }

    fn load(&mut self, _: &Attributes, blocks: &mut Blocks<'_>) {
        let step = self.context.step();
        blocks.for_each(|block: Block| {
            self.by_key.extend(block.unpack(0).zip(block.unpack(1).map(|count| (count, step))));
        });
    }
}
