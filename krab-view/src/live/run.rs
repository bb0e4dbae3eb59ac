//! One run under the page's eye, which spends only a small share of its time on being watched.

use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use krab_core::plugin::front_end::AnyModel;
use krab_core::{AgentId, Error, Simulation, StateHash};
use serde_json::{Value, json};

use crate::draw::Artist;
use crate::frame::Viewport;
use crate::history::{History, values};

const MAX_POINTS: usize = 400;

/// Steps per second and the time per phase are means over at least this long.
const PACE_WINDOW: Duration = Duration::from_millis(500);

/// The history thins itself out, so metrics this quick can be taken whenever it wants them.
const SLIGHT: Duration = Duration::from_micros(500);

/// Keeps some work to one part in `parts` of the time.
pub(super) struct Allowance {
    parts: u32,
    next: Instant,
    cost: Duration,
}

impl Allowance {
    pub(super) fn new(parts: u32) -> Self {
        Self { parts, next: Instant::now(), cost: Duration::ZERO }
    }

    pub(super) fn is_due(&self) -> bool {
        Instant::now() >= self.next
    }

    /// Also if the work is too little to matter now and then.
    fn is_due_or_slight(&self) -> bool {
        self.cost < SLIGHT || self.is_due()
    }

    pub(super) fn spend<T>(&mut self, work: impl FnOnce() -> T) -> T {
        let start = Instant::now();
        let outcome = work();
        self.cost = start.elapsed();
        self.next = start + self.cost * self.parts;
        outcome
    }
}

/// Where a measurement of speed began.
struct Lap {
    start: Instant,
    step: u64,
    phases: Vec<(String, Duration)>,
}

impl Lap {
    fn of(sim: &Simulation) -> Self {
        Self { start: Instant::now(), step: sim.steps_done(), phases: sim.profile() }
    }
}

pub(super) struct Run {
    pub(super) sim: Simulation,
    pub(super) artist: Artist,
    history: History,
    charting: Allowance,
    lap: Lap,
    pace: Value,
    /// With its step. Panning a paused run must not cost a pass over all of it.
    hash: Option<(u64, StateHash)>,
}

impl Run {
    pub(super) fn new(model: &AnyModel) -> Result<Self, Error> {
        let mut sim = model.build()?;
        let (artist, mut history) = (Artist::new(model, &mut sim)?, History::new(&sim, MAX_POINTS));
        history.note(&mut sim, false)?;
        Ok(Self {
            lap: Lap::of(&sim),
            sim,
            artist,
            history,
            charting: Allowance::new(40),
            pace: Value::Null,
            hash: None,
        })
    }

    /// Makes one step, or as many as fit in `stretch`, up to the step `end`.
    pub(super) fn advance(&mut self, stretch: Duration, end: u64) -> Result<(), Error> {
        let (start, Self { sim, history, charting, .. }) = (Instant::now(), &mut *self);
        // Many at once, as entering the pool takes longer than a small step.
        let mut batch = 1;
        loop {
            sim.run_with(batch.min(end - sim.steps_done()), |sim| {
                if history.rows.wants(sim.steps_done(), false)
                    && (stretch.is_zero() || charting.is_due_or_slight())
                {
                    charting.spend(|| history.note(sim, false))?;
                }
                Ok(ControlFlow::Continue(()))
            })?;
            batch *= 2;
            if 2 * start.elapsed() >= stretch || sim.is_stopped() || sim.steps_done() == end {
                break;
            }
        }
        if self.lap.start.elapsed() >= PACE_WINDOW {
            self.end_lap();
        }
        Ok(())
    }

    pub(super) fn state_hash(&mut self) -> Result<StateHash, Error> {
        let step = self.sim.steps_done();
        match self.hash {
            Some((known, hash)) if known == step => Ok(hash),
            _ => Ok(self.hash.insert((step, self.sim.state_hash()?)).1),
        }
    }

    pub(super) fn begin_lap(&mut self) {
        self.lap = Lap::of(&self.sim);
    }

    pub(super) fn end_lap(&mut self) {
        let (before, now) = (std::mem::replace(&mut self.lap, Lap::of(&self.sim)), &self.lap);
        let steps = (now.step - before.step) as f64;
        let phases = now.phases.iter().map(|(name, spent)| {
            let earlier = before.phases.iter().find(|phase| phase.0 == *name).map(|phase| phase.1);
            (name, (*spent - earlier.unwrap_or_default()).as_secs_f64() / steps)
        });
        if steps > 0.0 {
            self.pace = json!({ "rate": steps / (now.start - before.start).as_secs_f64(), "phases": Vec::from_iter(phases) });
        }
    }

    /// `about` is added to.
    pub(super) fn frame(
        &mut self,
        viewport: Viewport,
        chosen: Option<AgentId>,
        mut about: Value,
    ) -> Result<Vec<u8>, Error> {
        let frame = self.artist.frame(&mut self.sim, viewport)?;
        about["step"] = json!(self.sim.steps_done());
        about["metrics"] = json!(values(&mut self.sim)?);
        about["history"] = self.history.json();
        about["pace"] = self.pace.clone();
        about["agent"] =
            json!(chosen.map(|id| self.artist.describe(&mut self.sim, id)).transpose()?);
        Ok(frame.encode(about))
    }
}
