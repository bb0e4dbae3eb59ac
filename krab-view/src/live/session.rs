//! Carries out the commands of the open pages, and sends each page a new frame once it has drawn
//! the previous one.

use std::collections::BTreeMap;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use krab_core::plugin::front_end::{AnyModel, AnyParams, ParamShape, ParamValue};
use krab_core::{Error, ErrorKind};
use krab_io::plugin::provenance::{arguments, params_json};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::controls::{command_line, controls};
use super::run::{Run, TimeBudget};
use super::server::{ClientEvent, Outbox};
use crate::draw::Picked;
use crate::frame::Viewport;

/// At full speed, the session checks for commands this often.
const TIME_SLICE: Duration = Duration::from_millis(20);
/// At full speed, building frames gets one part in this many of the time.
const FRAME_TIME_DIVISOR: u32 = 32;

/// A message from a page. `page/src/live.js` sends these.
#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum ClientCommand {
    /// The page is ready for a frame.
    Look {
        viewport: Viewport,
    },
    Play,
    Pause,
    Step,
    /// Steps per second; `None` for full speed.
    Speed {
        rate: Option<f64>,
    },
    Reset {
        seed: String,
    },
    Set {
        name: String,
        value: String,
    },
    Pick {
        place: [f64; 2],
        reach: f64,
    },
    Unpick,
}

/// One open browser tab.
struct Page {
    outbox: Outbox,
    viewport: Option<Viewport>,
    /// Whether the page has asked for a frame since it was last sent one.
    is_ready: bool,
    /// Whether anything has changed since the page's last frame.
    is_stale: bool,
    selected: Option<Picked>,
}

/// The run and its playback state, which all open pages share.
pub(super) struct Session {
    program: String,
    model: AnyModel,
    defaults: Map<String, Value>,
    run: Run,
    failure: Option<String>,
    /// The step to pause at, or `None` while paused.
    playing_to: Option<u64>,
    rate: Option<f64>,
    next_step: Instant,
    frame_budget: TimeBudget,
    pages: BTreeMap<u64, Page>,
}

fn refusal(message: String) -> Error {
    Error::new(ErrorKind::Input, message)
}

impl Session {
    pub(super) fn new(program: &str, model: AnyModel, defaults: &AnyParams) -> Result<Self, Error> {
        Ok(Self {
            program: program.to_owned(),
            run: Run::new(&model)?,
            model,
            defaults: params_json(defaults),
            failure: None,
            playing_to: None,
            rate: Some(30.0),
            next_step: Instant::now(),
            frame_budget: TimeBudget::new(FRAME_TIME_DIVISOR),
            pages: BTreeMap::new(),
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
            ClientEvent::Opened(page_id, outbox) => {
                outbox.notify(&self.setting_message());
                outbox.notify(&self.status_message());
                self.pages.insert(
                    page_id,
                    Page {
                        outbox,
                        viewport: None,
                        is_ready: false,
                        is_stale: true,
                        selected: None,
                    },
                );
            }
            ClientEvent::Closed(page_id) => _ = self.pages.remove(&page_id),
            ClientEvent::Received(page_id, text) => {
                let command = serde_json::from_str(&text)
                    .map_err(|cause| refusal(format!("the message makes no sense: {cause}")));
                let refused =
                    command.and_then(|command| self.handle_command(page_id, command)).err();
                if let Some((error, page)) = refused.zip(self.pages.get(&page_id)) {
                    page.outbox.notify(&json!({ "type": "refusal", "message": error.to_string() }));
                }
            }
        }
    }

    fn handle_command(&mut self, page_id: u64, command: ClientCommand) -> Result<(), Error> {
        let Some(page) = self.pages.get_mut(&page_id) else { return Ok(()) };
        let (step, steps) = (self.run.sim.steps_done(), self.model.settings.steps);
        match command {
            ClientCommand::Look { viewport } => {
                let viewport =
                    viewport.checked().ok_or_else(|| refusal("the view has no size".to_owned()))?;
                page.is_stale |= page.viewport.replace(viewport) != Some(viewport);
                page.is_ready = true;
                return Ok(());
            }
            ClientCommand::Pick { place, reach } => {
                page.selected = self.run.frame_builder.pick(&mut self.run.sim, place, reach)?
            }
            ClientCommand::Unpick => page.selected = None,
            ClientCommand::Play => {
                self.run.start_timing();
                self.playing_to = Some(if step < steps { steps } else { u64::MAX });
            }
            ClientCommand::Pause => self.pause(),
            ClientCommand::Step => {
                self.pause();
                self.run.start_timing();
                self.advance(Duration::ZERO, step + 1);
            }
            ClientCommand::Speed { rate: Some(rate) } if !(0.01..=1e6).contains(&rate) => {
                return Err(refusal(format!(
                    "the speed cannot be {rate}; give 0.01 to 1000000 steps per second"
                )));
            }
            ClientCommand::Speed { rate } => (self.rate, self.next_step) = (rate, Instant::now()),
            ClientCommand::Reset { seed } => {
                match ParamShape::Integer(0, u64::MAX.into()).parse(&seed) {
                    Some(ParamValue::Integer(seed)) => {
                        let mut model = self.model.clone();
                        model.settings.seed = seed as u64;
                        self.restart(model)?
                    }
                    _ => {
                        return Err(refusal(format!(
                            "the seed cannot be `{seed}`; give a whole number from 0 to {}",
                            u64::MAX
                        )));
                    }
                }
            }
            ClientCommand::Set { name, value } => {
                let mut model = self.model.clone();
                model.settings.params.set(&name, &value)?;
                self.restart(model)?;
            }
        }
        self.broadcast(&self.status_message());
        Ok(())
    }

    /// Starts a new run from the beginning, so that a command line can repeat it. If `model` fails
    /// to build, the old run is kept.
    fn restart(&mut self, model: AnyModel) -> Result<(), Error> {
        (self.run, self.failure) = (Run::new(&model)?, None);
        let (step, steps) = (self.run.sim.steps_done(), model.settings.steps);
        self.playing_to = self.playing_to.and(Some(steps).filter(|&steps| step < steps));
        self.model = model;
        self.pages.values_mut().for_each(|page| page.selected = None);
        self.broadcast(&self.setting_message());
        Ok(())
    }

    fn pause(&mut self) {
        self.playing_to = None;
        self.run.update_pace();
    }

    fn advance(&mut self, time_slice: Duration, end: u64) {
        self.failure = self.run.advance(time_slice, end).err().map(|error| error.to_string());
        self.pages.values_mut().for_each(|page| page.is_stale = true);
        if self.failure.is_some() || self.run.sim.is_stopped() || self.run.sim.steps_done() == end {
            self.pause();
            self.broadcast(&self.status_message());
        }
    }

    fn broadcast(&mut self, message: &Value) {
        for page in self.pages.values_mut() {
            page.outbox.notify(message);
            page.is_stale = true;
        }
    }

    fn setting_message(&self) -> Value {
        let (name, settings) = (self.model.name(), &self.model.settings);
        let (seed, controls) = (settings.seed.to_string(), controls(&settings.params));
        json!({ "type": "setting", "title": name, "seed": seed, "steps": settings.steps, "bounds": self.run.frame_builder.bounds(), "controls": controls })
    }

    fn status_message(&self) -> Value {
        let (playing, stopped) = (self.playing_to.is_some(), self.run.sim.is_stopped());
        json!({ "type": "status", "playing": playing, "stopped": stopped, "rate": self.rate, "failure": self.failure })
    }

    fn send_frames(&mut self) {
        let is_due = |page: &Page| page.is_ready && page.is_stale;
        if self.failure.is_some() || !self.pages.values().any(is_due) {
            return;
        }
        let mut so_far = self.model.clone();
        so_far.settings.steps = self.run.sim.steps_done();

        let command = command_line(
            [self.program.clone()].into_iter().chain(arguments(&so_far, &self.defaults)),
        );
        let Self { run, pages, frame_budget, playing_to, .. } = self;
        let sent = frame_budget.spend(|| {
            let hash = playing_to.is_none().then(|| run.state_hash()).transpose()?;
            let header = json!({ "command": command, "hash": hash.map(|hash| hash.to_string()) });
            for page in pages.values_mut().filter(|page| is_due(page)) {
                let Some(viewport) = page.viewport else { continue };
                page.outbox.frame(run.frame(viewport, page.selected.as_ref(), header.clone())?);
                (page.is_ready, page.is_stale) = (false, false);
            }
            Ok::<_, Error>(())
        });
        if let Err(error) = sent {
            self.failure = Some(error.to_string());
            self.pause();
            self.broadcast(&self.status_message());
        }
    }
}
