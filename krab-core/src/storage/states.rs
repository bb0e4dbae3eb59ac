//! The rows in which a component has some value, such as those of the infectious.
//!
//! A set is made when a model first asks for it. Writes to a few known rows are noted, and only those rows
//! are read again. Any other write discards the set.

use std::any::{Any, TypeId};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

use rayon::prelude::*;

use super::component::Component;
use super::fetch::{Fetch, Use};
use super::row_set::RowSet;
use super::rows::Rows;
use crate::base::{CHUNK, WORD, each_task, lock};

/// The most sets that a kind keeps. The one that was used longest ago makes room.
const MAX_SETS: usize = 32;

/// If more than one row in this many has been written, reading all rows in order is quicker.
const ROWS_PER_WRITE: usize = 8;

/// The sets of one kind.
#[derive(Default)]
pub(crate) struct StateSets {
    /// The set that was used last comes last.
    sets: Mutex<Vec<StateSet>>,
    /// `false` only if there are no sets. It saves taking the lock.
    are_used: AtomicBool,
    /// Whether the running phase can write components without a note, as a scene or a `Query` does.
    is_bypassed: AtomicBool,
}

/// The living rows whose `component` is `value`.
pub(super) struct StateSet {
    component: TypeId,
    value: Box<dyn Any + Send + Sync>,
    rows: Arc<RowSet>,
    /// The rows whose component may have changed since `rows` was updated.
    written: Vec<u32>,
    /// How many rows were dead at that time.
    deaths: usize,
}

impl StateSets {
    #[inline]
    pub(super) fn are_used(&self) -> bool {
        self.are_used.load(Relaxed)
    }

    /// Removes all sets.
    #[inline]
    pub(super) fn take(&self) -> Vec<StateSet> {
        if !self.are_used() {
            return Vec::new();
        }
        let mut sets = lock(&self.sets);
        self.are_used.store(false, Relaxed);
        std::mem::take(&mut sets)
    }

    /// Puts back the `sets` of a table that now has `len` rows, none dead, of which some have `changed`.
    pub(super) fn restore(&mut self, mut sets: Vec<StateSet>, len: usize, changed: &[u32]) {
        sets.retain_mut(|set| {
            let Some(rows) = Arc::get_mut(&mut set.rows) else { return false };
            rows.truncate(len);
            rows.resize(len);
            set.deaths = 0;
            set.written.retain(|&row| (row as usize) < len);
            set.note(changed.iter().copied(), len)
        });
        (*self.are_used.get_mut(), self.sets) = (!sets.is_empty(), Mutex::new(sets));
    }

    /// Call it when a phase that can write components without a note begins, and when it ends.
    #[inline]
    pub(crate) fn set_bypassed(&self, is_bypassed: bool) {
        self.is_bypassed.store(is_bypassed, Relaxed);
        self.take();
    }

    /// Call it before handing out rows. In a `ParamSet`, another parameter may have written them.
    #[inline]
    pub(super) fn discard_if_bypassed(&self) {
        if self.is_bypassed.load(Relaxed) {
            self.take();
        }
    }

    /// Discards the sets of the components that `uses` may write.
    pub(super) fn discard_written(&self, uses: &[Use]) {
        if self.are_used() {
            lock(&self.sets).retain(|set| !set.is_written_by(uses));
        }
    }

    /// Notes that `uses` may write some `rows` of a table that has `len`.
    #[inline]
    pub(super) fn note_writes(
        &self,
        uses: &[Use],
        rows: impl Iterator<Item = u32> + Clone,
        len: usize,
    ) {
        if self.are_used() {
            self.note_in_sets(uses, rows, len);
        }
    }

    #[inline(never)]
    fn note_in_sets(&self, uses: &[Use], rows: impl Iterator<Item = u32> + Clone, len: usize) {
        lock(&self.sets).retain_mut(|set| !set.is_written_by(uses) || set.note(rows.clone(), len));
    }

    /// Updates the set of the value that `is_wanted`, or has `make` create it.
    fn updated(
        &self,
        is_wanted: &dyn Fn(&dyn Any) -> bool,
        dead: &RowSet,
        make: &dyn Fn() -> StateSet,
        recheck: &(dyn Fn(&RowSet, &[u32]) + Sync),
    ) -> Arc<RowSet> {
        let mut sets = lock(&self.sets);
        let found = sets.iter().position(|set| is_wanted(&*set.value)).map(|nth| sets.remove(nth));
        let set = match found {
            Some(set) if set.written.is_empty() && set.deaths == dead.count() => set,
            found => {
                // While it waits for its tasks, this thread may steal one that wants the lock.
                drop(sets);
                let mut set = found.unwrap_or_else(make);
                each_task("index", set.written.par_chunks(CHUNK), |_, rows| {
                    recheck(&set.rows, rows)
                });
                set.written.clear();
                set.deaths = dead.count();
                set.rows.subtract(dead);
                sets = lock(&self.sets);
                sets.retain(|other| !is_wanted(&*other.value));
                set
            }
        };
        if sets.len() == MAX_SETS {
            sets.remove(0);
        }
        self.are_used.store(true, Relaxed);
        sets.push_mut(set).rows.clone()
    }
}

impl StateSet {
    fn is_written_by(&self, uses: &[Use]) -> bool {
        uses.iter().any(|used| used.writes && used.type_id == self.component)
    }

    /// Adds to the written rows, and says whether the set is still worth keeping.
    fn note(&mut self, rows: impl Iterator<Item = u32>, len: usize) -> bool {
        self.written.extend(rows);
        self.written.len() * ROWS_PER_WRITE <= len
    }
}

impl<D: Fetch> Rows<'_, D> {
    /// The living rows whose `C` is `state`. `D` must include `C`.
    ///
    /// A type that is `Copy` cannot change through `&`, so every write to it is seen.
    pub(crate) fn in_state<C: Component + Copy + PartialEq>(&self, state: C) -> Arc<RowSet> {
        let kind_table = self.kind_table();
        let make = || {
            let mut rows = RowSet::default();
            rows.reset(self.row_count());
            each_task("index", 0..self.chunk_count(), |chunk, _| {
                let word = |values: &[C]| {
                    values.iter().rfold(0, |word, value| word << 1 | u64::from(*value == state))
                };
                rows.fill_chunk(chunk, self.chunk_of::<C>(chunk).chunks(WORD).map(word));
            });
            let (component, value) = (TypeId::of::<C>(), Box::new(state));
            StateSet { component, value, rows: rows.into(), written: Vec::new(), deaths: 0 }
        };
        let recheck = |set: &RowSet, rows: &[u32]| {
            let main = self.values_from::<C>(0);
            let value = |row| main.get(row).or_else(|| self.values_from(row).first());
            set.assign_all(
                rows.iter().map(|&row| (row as usize, value(row as usize) == Some(&state))),
            );
        };
        let is_wanted = |value: &dyn Any| value.downcast_ref() == Some(&state);
        kind_table.states.updated(&is_wanted, &kind_table.dead, &make, &recheck)
    }
}
