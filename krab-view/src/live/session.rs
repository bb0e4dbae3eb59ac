//! Carries out the commands of the open pages, and sends each page a new frame once it has drawn
//! the previous one.

use std::collections::BTreeMap;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use krab_core::Error;
use krab_core::plugin::front_end::{AnyModel, AnyParams, reads_size};
use krab_io::plugin::errors::input_error;
use krab_io::plugin::provenance::params_json;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::commands::ClientCommand;
use super::controls::{StartSetting, controls};
use super::pace::TimeBudget;
use super::run::Run;
use super::server::ClientEvent;
use super::tab::Tab;

/// At full speed, the session checks for commands this often.
const TIME_SLICE: Duration = Duration::from_millis(20);
/// At full speed, building frames gets one part in this many of the time.
const FRAME_TIME_DIVISOR: u32 = 32;
/// The least time between the frames of a large run at full speed. The browser may need the same cores to draw them.
const LARGE_RUN_FRAME_GAP: Duration = Duration::from_secs(2);

/// The run and its playback state, which all open pages share.
pub(super) struct Session {
    program: String,
    defaults: Map<String, Value>,
    run: Run,
    /// How many runs there have been before this one.
    restarts: u64,
    failure: Option<String>,
    /// The step to pause at, or `None` while paused.
    playing_to: Option<u64>,
    rate: Option<f64>,
    next_step: Instant,
    frame_budget: TimeBudget,
    tabs: BTreeMap<u64, Tab>,
}

impl Session {
    pub(super) fn new(program: &str, model: AnyModel, defaults: &AnyParams) -> Result<Self, Error> {
        Ok(Self {
            program: program.to_owned(),
            run: Run::new(model)?,
            restarts: 0,
            defaults: params_json(defaults),
            failure: None,
            playing_to: None,
            rate: Some(30.0),
            next_step: Instant::now(),
            frame_budget: TimeBudget::new(FRAME_TIME_DIVISOR),
            tabs: BTreeMap::new(),
        })
    }

    pub(super) fn warnings(&self) -> &[String] {
        self.run.sim.warnings()
    }

    /// Handles events, makes steps and sends frames, until the server stops.
    pub(super) fn run_event_loop(&mut self, inbox: &Receiver<ClientEvent>) {
        loop {
            let wait = self.playing_to.map_or(Duration::MAX, |_| {
                self.next_step.saturating_duration_since(Instant::now())
            });
            match inbox.recv_timeout(wait) {
                Ok(first) => [first]
                    .into_iter()
                    .chain(inbox.try_iter().take(64))
                    .for_each(|event| self.handle_event(event)),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return,
            }
            if let Some(end) = self.playing_to.filter(|_| Instant::now() >= self.next_step) {
                let gap =
                    self.rate.map_or(Duration::ZERO, |rate| Duration::from_secs_f64(1.0 / rate));
                self.next_step = (self.next_step + gap).max(Instant::now());
                self.advance(if self.rate.is_some() { Duration::ZERO } else { TIME_SLICE }, end);
            }
            if self.playing_to.is_none() || self.rate.is_some() || self.frame_budget.is_due() {
                self.send_frames();
            }
        }
    }

    fn handle_event(&mut self, event: ClientEvent) {
        match event {
            ClientEvent::Opened(tab_id, outbox) => {
                outbox.notify(&self.setting_message());
                outbox.notify(&self.status_message());
                self.tabs.insert(tab_id, Tab::new(outbox));
            }
            ClientEvent::Closed(tab_id) => _ = self.tabs.remove(&tab_id),
            ClientEvent::Received(tab_id, text) => {
                let message: Value = serde_json::from_str(&text).unwrap_or_default();
                let command = ClientCommand::deserialize(&message)
                    .map_err(|cause| input_error(format!("the message makes no sense: {cause}")));
                let answer = match (
                    command.and_then(|command| self.handle_command(tab_id, command)),
                    &message["id"],
                ) {
                    (Ok(()), Value::Null) => return,
                    (Ok(()), id) => json!({ "type": "done", "id": id }),
                    (Err(error), id) => {
                        json!({ "type": "refusal", "id": id, "message": error.to_string() })
                    }
                };
                self.tabs.get(&tab_id).into_iter().for_each(|tab| tab.outbox.notify(&answer));
            }
        }
    }

    fn handle_command(&mut self, tab_id: u64, command: ClientCommand) -> Result<(), Error> {
        let Some(tab) = self.tabs.get_mut(&tab_id) else { return Ok(()) };
        let (step, steps) = (self.run.sim.steps_done(), self.run.model.settings.steps);
        match command {
            ClientCommand::Look { viewport, known } => {
                tab.look(
                    viewport.checked().ok_or_else(|| input_error("the view has no size"))?,
                    known,
                );
                return Ok(());
            }
            ClientCommand::Pick { place, reach, agents, again } => {
                tab.pick(&mut self.run, place, reach, agents, again)?
            }
            ClientCommand::Unpick => tab.selected = None,
            ClientCommand::Play => {
                self.run.pace.restart(&self.run.sim);
                self.playing_to = Some(if step < steps { steps } else { u64::MAX });
            }
            ClientCommand::Pause => self.pause(),
            ClientCommand::Step => {
                self.pause();
                self.run.pace.restart(&self.run.sim);
                self.advance(Duration::ZERO, step + 1);
            }
            ClientCommand::Speed { rate: Some(rate) } if !(0.01..=1e6).contains(&rate) => {
                return Err(input_error(format!(
                    "the speed cannot be {rate}; give 0.01 to 1000000 steps per second"
                )));
            }
            ClientCommand::Speed { rate } => (self.rate, self.next_step) = (rate, Instant::now()),
            ClientCommand::Reset { seed } => {
                let mut model = self.run.present_model()?;
                seed.iter().try_for_each(|seed| StartSetting::Seed.set(&mut model, seed))?;
                self.restart(model)?;
            }
            ClientCommand::Configure { name, value } => {
                let mut model = self.run.present_model()?;
                name.set(&mut model, &value)?;
                if name.get(&model) != name.get(&self.run.model) {
                    self.restart(model)?;
                }
            }
            ClientCommand::Set { name, value, mid_run } => self.set(name, value, mid_run)?,
        }
        self.broadcast(&self.status_message());
        Ok(())
    }

    fn set(&mut self, name: String, value: String, is_for_mid_run: bool) -> Result<(), Error> {
        let mut model = self.run.present_model()?;
        let before = params_json(&model.settings.params);
        model.settings.params.set(&name, &value)?;
        if params_json(&model.settings.params) == before {
            Ok(())
        } else if is_for_mid_run && self.run.has_begun() && self.failure.is_none() {
            self.run.change(name, value).map(|()| self.broadcast(&self.setting_message()))
        } else {
            self.restart(model)
        }
    }

    /// Starts a new run from the beginning. If `model` fails to build, the old run is kept.
    fn restart(&mut self, model: AnyModel) -> Result<(), Error> {
        let mut run = Run::new(model)?;
        // No page may take its rows of the old history for those of the new one.
        run.history.revision += self.run.history.revision + 1;
        let (step, steps) = (run.sim.steps_done(), run.model.settings.steps);
        self.playing_to = self.playing_to.and(Some(steps).filter(|&steps| step < steps));
        (self.run, self.failure, self.restarts) = (run, None, self.restarts + 1);
        self.tabs.values_mut().for_each(|tab| tab.selected = None);
        self.broadcast(&self.setting_message());
        Ok(())
    }

    fn pause(&mut self) {
        self.playing_to = None;
        self.run.pace.update(&self.run.sim);
    }

    fn advance(&mut self, time_slice: Duration, end: u64) {
        let before = (self.run.changes_made(), self.warnings().len());
        let outcome = self.run.advance(time_slice, end);
        self.tabs.values_mut().for_each(|tab| tab.is_stale = true);
        if before != (self.run.changes_made(), self.warnings().len()) {
            self.broadcast(&self.setting_message());
        }
        if let Err(error) = outcome {
            self.fail(&error);
        } else if self.run.sim.is_stopped() || self.run.sim.steps_done() == end {
            self.pause();
            self.broadcast(&self.status_message());
        }
    }

    fn fail(&mut self, error: &Error) {
        self.failure = Some(error.to_string());
        self.pause();
        self.tabs.values().for_each(|tab| tab.send_history(&self.run));
        self.broadcast(&self.status_message());
    }

    fn broadcast(&mut self, message: &Value) {
        for tab in self.tabs.values_mut() {
            tab.outbox.notify(message);
            tab.is_stale = true;
        }
    }

    fn setting_message(&self) -> Value {
        let Run { model, sim, frame_builder, .. } = &self.run;
        let present = self.run.present_model();
        json!({
            "type": "setting",
            "title": model.name(),
            "run": self.restarts,
            "seed": model.settings.seed.to_string(),
            "steps": model.settings.steps,
            "bounds": frame_builder.bounds(),
            "start": StartSetting::controls(model, reads_size(sim), frame_builder.has_space()),
            "controls": controls(&present.as_ref().unwrap_or(model).settings.params),
            "warnings": self.warnings(),
        })
    }

    fn status_message(&self) -> Value {
        let (playing, stopped) = (self.playing_to.is_some(), self.run.sim.is_stopped());
        json!({ "type": "status", "playing": playing, "stopped": stopped, "rate": self.rate, "failure": self.failure })
    }

    fn send_frames(&mut self) {
        if self.failure.is_none()
            && self.tabs.values().any(Tab::wants_frame)
            && let Err(error) = self.try_send_frames()
        {
            self.fail(&error);
        }
    }

    fn try_send_frames(&mut self) -> Result<(), Error> {
        let Self { program, defaults, run, tabs, frame_budget, playing_to, .. } = self;
        let tabs = Vec::from_iter(tabs.values_mut().filter(|tab| tab.wants_frame()));
        // Sending the history stays outside the budget. It takes longer after a longer wait, so the waits would grow for ever.
        let (mut header, frames) = frame_budget.spend(|| {
            Ok::<_, Error>((
                run.frame_header()?,
                tabs.iter().map(|tab| tab.draw(run)).collect::<Result<Vec<_>, _>>()?,
            ))
        })?;
        if run.is_large {
            frame_budget.wait_at_least(LARGE_RUN_FRAME_GAP);
        }
        header["command"] = run.command(program, defaults).into();
        header["hash"] = playing_to
            .is_none()
            .then(|| run.state_hash())
            .transpose()?
            .map(|hash| hash.to_string())
            .into();
        tabs.into_iter().zip(frames).for_each(|(tab, frame)| tab.send(run, frame, header.clone()));
        Ok(())
    }
}
