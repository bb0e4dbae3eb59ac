//! The simulation that the live page shows, with its history and speed.

use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use krab_core::plugin::front_end::{AnyModel, ParamChange, continue_as};
use krab_core::{Error, Simulation, StateHash};
use krab_io::plugin::provenance::command_line;
use krab_io::plugin::runs::add_changes;
use serde_json::{Map, Value, json};

use super::pace::{Pace, TimeBudget};
use crate::draw::FrameBuilder;
use crate::history::{History, histograms};

/// A run that has never had more agents than this records every report at every step, whatever that costs.
const MAX_FULLY_RECORDED: usize = 250_000;
/// In a larger run at full speed, slow reports get one part in this many of the time.
const REPORT_TIME_DIVISOR: u32 = 64;
/// A report is slow if it takes more than one part in this many of a step.
const SLOW_REPORT_DIVISOR: u32 = 200;

pub(super) struct Run {
    /// With the settings of the first step, and all changes since.
    pub(super) model: AnyModel,
    pub(super) sim: Simulation,
    pub(super) frame_builder: FrameBuilder,
    pub(super) history: History,
    pub(super) pace: Pace,
    first_step: u64,
    pub(super) is_large: bool,
    report_budget: TimeBudget,
    /// The cached state hash and its step, so that panning a paused run does not hash the whole
    /// state again.
    hash: Option<(u64, StateHash)>,
}

impl Run {
    pub(super) fn new(model: AnyModel) -> Result<Self, Error> {
        let mut sim = model.build()?;
        Ok(Self {
            frame_builder: FrameBuilder::new(&model, &mut sim)?,
            history: History::of_reports(&model, &mut sim)?,
            pace: Pace::new(&sim),
            first_step: sim.steps_done(),
            is_large: false,
            report_budget: TimeBudget::new(REPORT_TIME_DIVISOR),
            hash: None,
            model,
            sim,
        })
    }

    pub(super) fn has_begun(&self) -> bool {
        self.sim.steps_done() > self.first_step
    }

    /// The model with the parameters of the next step, and the changes after that.
    pub(super) fn present_model(&self) -> Result<AnyModel, Error> {
        let mut model = self.model.clone();
        model.apply_changes_up_to(self.sim.steps_done()).map(|()| model)
    }

    /// How many of the changes have been reached.
    pub(super) fn changes_made(&self) -> usize {
        self.model.changes().partition_point(|change| change.step <= self.sim.steps_done())
    }

    /// Gives a parameter another value from the next step on.
    pub(super) fn change(&mut self, name: String, value: String) -> Result<(), Error> {
        let mut model = self.model.clone();
        add_changes(&mut model, vec![ParamChange { step: self.sim.steps_done(), name, value }])?;
        // The row of this step has the metrics under the old parameters, as it has in `metrics.csv`.
        self.history.record(&mut self.sim)?;
        continue_as(&mut self.sim, model.clone())?;
        (self.model, self.hash) = (model, None);
        Ok(())
    }

    /// The command that repeats the run so far.
    pub(super) fn command(&self, program: &str, defaults: &Map<String, Value>) -> String {
        let mut so_far = self.model.clone();
        so_far.settings.steps = self.sim.steps_done();
        command_line(program, &so_far, defaults)
    }

    /// Makes as many steps as fit in `time_slice`, and at least one, but stops at the step `end`.
    pub(super) fn advance(&mut self, time_slice: Duration, end: u64) -> Result<(), Error> {
        let (start, Self { sim, history, report_budget, is_large, .. }) =
            (Instant::now(), &mut *self);
        // Steps run in batches, as entering the thread pool takes longer than a small step.
        let (mut batch, mut step_start) = (1, start);
        loop {
            sim.run_with(batch.min(end - sim.steps_done()), |sim| {
                *is_large |= sim.agent_count() > MAX_FULLY_RECORDED;
                if time_slice.is_zero() || !*is_large || report_budget.is_due() {
                    report_budget.spend(|| history.record(sim))?;
                } else {
                    history.record_within(sim, step_start.elapsed() / SLOW_REPORT_DIVISOR)?;
                }
                step_start = Instant::now();
                Ok(ControlFlow::Continue(()))
            })?;
            batch *= 2;
            if 2 * start.elapsed() >= time_slice || sim.is_stopped() || sim.steps_done() == end {
                break;
            }
        }
        if self.pace.is_due() {
            self.pace.update(&self.sim);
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

    /// What the frames of all pages say about the present step.
    pub(super) fn frame_header(&mut self) -> Result<Value, Error> {
        self.history.record(&mut self.sim)?;
        Ok(json!({
            "step": self.sim.steps_done(),
            "metrics": self.history.last_metrics(),
            "values": self.history.last_values(),
            "histograms": histograms(&mut self.sim)?,
            "pace": self.pace.json,
        }))
    }
}
