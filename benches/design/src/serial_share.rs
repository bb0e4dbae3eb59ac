//! The part of a step that no number of threads would shorten: all that is outside the tasks.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use krab::Error;
use krab::prelude::*;
use krab_core::plugin::tasks::lock;
use tracing::span::{Attributes, Id, Record};
use tracing::{Event, Metadata, Subscriber};

use crate::rungs::{Outcome, Sizes};

/// Enough to include one sorting of rows.
const LAST_STEPS: u64 = 24;

/// The time spent in tasks, and when the current task began.
#[derive(Clone, Default)]
struct TaskClock(Arc<Mutex<(Duration, Option<Instant>)>>);

impl Subscriber for TaskClock {
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        metadata.name() == "task"
    }

    fn new_span(&self, _: &Attributes<'_>) -> Id {
        Id::from_u64(1)
    }

    fn enter(&self, _: &Id) {
        lock(&self.0).1 = Some(Instant::now());
    }

    fn exit(&self, _: &Id) {
        let mut clock = lock(&self.0);
        let began = clock.1.take().expect("tasks do not nest");
        clock.0 += began.elapsed();
    }

    fn record(&self, _: &Id, _: &Record<'_>) {}
    fn record_follows_from(&self, _: &Id, _: &Id) {}
    fn event(&self, _: &Event<'_>) {}
}

/// Runs on one thread, and reports two times for the last `LAST_STEPS` steps: `last` is their
/// total, and `serial` the part outside tasks. Rayon's splitting and the clock count as serial, so
/// `serial` errs on the high side.
pub(crate) fn measure<P: Parameters>(sizes: Sizes, model: Model<P>) -> Result<Outcome, Error> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build().expect("a thread can start");
    pool.install(|| {
        let mut sim = model.agents(sizes.agents).dim(sizes.dim).build()?;
        sim.run(sizes.steps.saturating_sub(LAST_STEPS))?;
        let (clock, start) = (TaskClock::default(), Instant::now());
        tracing::subscriber::with_default(clock.clone(), || sim.run(sizes.steps.min(LAST_STEPS)))?;
        let (last, in_tasks) = (start.elapsed(), lock(&clock.0).0);
        Outcome::of(&mut sim, [("last", last), ("serial", last - in_tasks)])
    })
}
