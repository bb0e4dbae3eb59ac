//! The only use of the system's clock in this crate. No result depends on it.

use std::cell::Cell;
use std::ops::{Add, Sub};
use std::time::{Duration, Instant};

use super::error::{Error, catch};

thread_local! {
    /// The time that this thread has spent running or waiting for tasks that it started.
    static PARALLEL_TIME: Cell<Duration> = const { Cell::new(Duration::ZERO) };
}

/// How long some work took.
#[derive(Clone, Copy, Debug, Default)]
pub struct TimeSpent {
    /// All of its time.
    pub total: Duration,
    /// The part in which it was divided into several tasks.
    pub parallel: Duration,
}

impl Add for TimeSpent {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { total: self.total + other.total, parallel: self.parallel + other.parallel }
    }
}

impl Sub for TimeSpent {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self {
            total: self.total.saturating_sub(other.total),
            parallel: self.parallel.saturating_sub(other.parallel),
        }
    }
}

/// Measures work on the thread that started it.
pub(crate) struct Stopwatch {
    start: Instant,
    parallel_before: Duration,
}

impl Stopwatch {
    pub(crate) fn start() -> Self {
        Self { start: Instant::now(), parallel_before: PARALLEL_TIME.get() }
    }

    pub(crate) fn elapsed(&self) -> TimeSpent {
        let parallel = PARALLEL_TIME.get().saturating_sub(self.parallel_before);
        TimeSpent { total: self.start.elapsed(), parallel }
    }

    /// Counts all time since the start as parallel. That replaces what nested tasks have counted.
    pub(super) fn count_as_parallel(self) {
        PARALLEL_TIME.set(self.parallel_before + self.start.elapsed());
    }
}

/// Runs `work`, which calls rayon directly on `items` items, so that profiles count it as parallel.
pub fn in_parallel<T>(items: usize, work: impl FnOnce() -> T) -> T {
    // rayon keeps about a chunk on one thread.
    let stopwatch = (items > super::CHUNK).then(Stopwatch::start);
    let outcome = work();
    stopwatch.into_iter().for_each(Stopwatch::count_as_parallel);
    outcome
}

/// Runs `work` in a profiler zone, adds its time to `time_spent`, and turns its panics into errors.
pub(crate) fn timed(
    zone: &str,
    time_spent: &mut TimeSpent,
    work: impl FnOnce() -> Result<(), Error>,
) -> Result<(), Error> {
    let _zone = tracing::info_span!(target: "krab", "phase", zone).entered();
    let stopwatch = Stopwatch::start();
    let outcome = catch(work);
    *time_spent = *time_spent + stopwatch.elapsed();
    outcome
}
