//! The context that every part of one simulation shares: the seed, the clock, the memory budget and
//! the ranks (the processes of a split world).

mod bands;
mod distribution;
mod model_rng;
mod ranks;

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};

use krab_macros::Constant;

pub use self::bands::Bands;
pub(crate) use self::distribution::{Distribution, RowKey, nests_too_deeply};
pub use self::distribution::{Topic, diverged, fail_unsplittable};
pub use self::model_rng::ModelRng;
pub(crate) use self::model_rng::ModelStream;
pub use self::ranks::Ranks;
use crate::base::{Calendar, Date, Error, Key, Memory, StreamUse, Streams, fail};

/// The sizes a run was asked for: NUM_AGENTS, DIM_X and `--dim-y`. Read it as `Res<Size>`.
#[doc(alias("world-width", "world-height"))]
#[derive(Constant, Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Size {
    /// How many agents the set-up should create.
    pub agents: usize,
    /// The world's extent along x.
    pub width: u32,
    /// The world's extent along y.
    pub height: u32,
}

/// The current step and time of a run. Read it as `Res<Clock>`.
#[doc(alias("ticks", "getSteps", "getTime"))]
#[derive(Constant)]
pub struct Clock(pub(crate) Arc<Context>);

impl Clock {
    /// The step being made, counted from 1; between steps, the last one made; 0 during set-up.
    pub fn step(&self) -> u64 {
        self.0.step()
    }

    /// The time of the event being handled. At any other moment it equals [`step`](Self::step).
    pub fn time(&self) -> f64 {
        self.0.time()
    }

    /// The date at the current [`time`](Self::time). The run ends with an error if it has no
    /// [start date](crate::Model::start_date).
    pub fn date(&self) -> Date {
        self.0.require_calendar().date_at(self.time())
    }

    /// The time, in steps, at which `date` begins, as [`When::at`](crate::When::at) takes it. It is
    /// negative before the start date.
    pub fn time_of(&self, date: Date) -> f64 {
        self.0.require_calendar().time_of(date.into())
    }
}

/// The seed, the clock, the memory budget and the ranks, which every part of one simulation shares.
// The scheduler writes the atomics between phases, so relaxed ordering is enough.
pub struct Context {
    seed: Key,
    step: AtomicU64,
    /// The current time, as the bits of an `f64`.
    time: AtomicU64,
    /// The [`Key`] of the running phase, from which its random streams are derived.
    phase: AtomicU64,
    passes: AtomicU64,
    is_between_phases: AtomicBool,
    keeps_logs: AtomicBool,
    has_pending_work: AtomicBool,
    hides_counts: AtomicBool,
    calendar: Option<Calendar>,
    memory: Memory,
    ranks: Ranks,
}

impl Context {
    pub(crate) fn new(seed: u64, calendar: Option<Calendar>, memory: Memory, ranks: Ranks) -> Self {
        Self {
            seed: Key::new(seed),
            step: AtomicU64::new(0),
            time: AtomicU64::new(0),
            phase: AtomicU64::new(0),
            passes: AtomicU64::new(0),
            is_between_phases: AtomicBool::new(true),
            keeps_logs: AtomicBool::new(false),
            has_pending_work: AtomicBool::new(false),
            hides_counts: AtomicBool::new(false),
            calendar,
            memory,
            ranks,
        }
    }

    /// The step being made or, between steps, the last one made.
    pub fn step(&self) -> u64 {
        self.step.load(Relaxed)
    }

    pub(crate) fn begin_step(&self) {
        self.skip_to(self.step() + 1);
    }

    pub(crate) fn skip_to(&self, step: u64) {
        self.step.store(step, Relaxed);
        self.set_time(step as f64);
    }

    pub(crate) fn calendar(&self) -> Option<Calendar> {
        self.calendar
    }

    pub(crate) fn require_calendar(&self) -> Calendar {
        self.calendar.unwrap_or_else(|| {
            fail(Error::input("the model uses dates, and the run has no calendar; give `--start-date YYYY-MM-DD`, or call `Model::start_date`"))
        })
    }

    /// Makes all counters read 0, or their counts again.
    pub(crate) fn hide_counts(&self, hides: bool) {
        self.hides_counts.store(hides, Relaxed);
    }

    pub(crate) fn hides_counts(&self) -> bool {
        self.hides_counts.load(Relaxed)
    }

    pub(crate) fn keep_logs(&self) {
        self.keeps_logs.store(true, Relaxed);
    }

    pub(crate) fn keeps_logs(&self) -> bool {
        self.keeps_logs.load(Relaxed)
    }

    /// Says that a request handler has work to do. After an event, those handlers run only if this was called, or
    /// if there were requests or deaths.
    #[inline]
    pub fn note_pending_work(&self) {
        if !self.has_pending_work() {
            self.has_pending_work.store(true, Relaxed);
        }
    }

    #[inline]
    pub(crate) fn has_pending_work(&self) -> bool {
        self.has_pending_work.load(Relaxed)
    }

    pub(crate) fn clear_pending_work(&self) {
        self.has_pending_work.store(false, Relaxed);
    }

    pub(crate) fn time(&self) -> f64 {
        f64::from_bits(self.time.load(Relaxed))
    }

    pub(crate) fn set_time(&self, time: f64) {
        self.time.store(time.to_bits(), Relaxed);
    }

    /// How many passes the running phase has begun.
    pub(crate) fn passes(&self) -> u32 {
        self.passes.load(Relaxed) as u32
    }

    /// A number that differs from one run of a phase to the next.
    pub fn phase_stamp(&self) -> u64 {
        self.phase.load(Relaxed)
    }

    pub(crate) fn begin_phase(&self, name: Key) {
        self.phase.store(self.seed.then(self.step()).then(name.0).0, Relaxed);
        self.passes.store(0, Relaxed);
        self.is_between_phases.store(false, Relaxed);
    }

    pub(crate) fn end_phase(&self) {
        self.is_between_phases.store(true, Relaxed);
    }

    /// Fails unless a phase is running, because metrics and inspections must not alter a run.
    #[inline]
    pub fn require_phase(&self) {
        #[cold]
        fn refuse() -> ! {
            fail(Error::model(
                "it starts a pass, draws or kills, which only a phase may do, and not through \
                 `&mut World` or `Commands`; to read agents, use `iter`, `get`, `count`, `sum` or `mean`",
            ))
        }
        if self.is_between_phases.load(Relaxed) {
            refuse();
        }
    }

    #[inline]
    pub(crate) fn key(&self, purpose: StreamUse) -> Key {
        self.require_phase();
        Key(self.phase.load(Relaxed)).then(purpose as u64)
    }

    /// The key of this step's events for the handler with this `name`.
    pub(crate) fn event_key(&self, name: Key) -> Key {
        self.seed.then(self.step()).then(name.0).then(StreamUse::Event as u64)
    }

    /// Counts a pass of the running phase and gives its streams.
    pub fn next_pass(&self) -> Streams {
        self.key(StreamUse::Pass).then(self.passes.fetch_add(1, Relaxed)).streams()
    }

    /// The key of the lot (a random tie-break) with this name, in the running phase.
    pub fn lot(&self, name: &str) -> Key {
        self.key(StreamUse::Lot).then_name(name)
    }

    /// The processes that share the world.
    #[inline]
    pub fn ranks(&self) -> &Ranks {
        &self.ranks
    }

    /// The simulation's memory budget.
    pub fn memory(&self) -> &Memory {
        &self.memory
    }
}
