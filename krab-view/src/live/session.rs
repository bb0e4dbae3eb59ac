//! Does what the pages ask, and sends each a frame when it has drawn the last.

use std::collections::BTreeMap;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use krab_core::plugin::front_end::{AnyModel, AnyParams, ParamShape, ParamValue};
use krab_core::{AgentId, Error, ErrorKind};
use krab_io::plugin::provenance::{arguments, params_json};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::controls::{command_line, controls};
use super::run::{Allowance, Run};
use super::server::{News, Outbox};
use crate::frame::Viewport;

/// At full speed, the run looks at its messages this often, and spends one part in so many on frames.
const STRETCH: Duration = Duration::from_millis(20);
const FRAME_PARTS: u32 = 32;

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Wish {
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

struct Page {
    outbox: Outbox,
    viewport: Option<Viewport>,
    is_ready: bool,
    is_stale: bool,
    chosen: Option<AgentId>,
}

pub(super) struct Session {
    model: AnyModel,
    defaults: Map<String, Value>,
    run: Run,
    failure: Option<String>,
    /// The step to pause at, while it plays.
    playing_to: Option<u64>,
    rate: Option<f64>,
    next_step: Instant,
    framing: Allowance,
    pages: BTreeMap<u64, Page>,
}

fn refusal(message: String) -> Error {
    Error::new(ErrorKind::Input, message)
}

impl Session {
    pub(super) fn new(model: AnyModel, defaults: &AnyParams) -> Result<Self, Error> {
        Ok(Self {
            run: Run::new(&model)?,
            model,
            defaults: params_json(defaults),
            failure: None,
            playing_to: None,
            rate: Some(30.0),
            next_step: Instant::now(),
            framing: Allowance::new(FRAME_PARTS),
            pages: BTreeMap::new(),
        })
    }

    pub(super) fn warnings(&self) -> &[String] {
        self.run.sim.warnings()
    }

    /// Returns when the server has gone.
    pub(super) fn attend(&mut self, inbox: &Receiver<News>) {
        loop {
            let wait = self.playing_to.map_or(Duration::MAX, |_| {
                self.next_step.saturating_duration_since(Instant::now())
            });
            match inbox.recv_timeout(wait) {
                Ok(first) => [first]
                    .into_iter()
                    .chain(inbox.try_iter().take(64))
                    .for_each(|news| self.hear(news)),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return,
            }
            if let Some(end) = self.playing_to.filter(|_| Instant::now() >= self.next_step) {
                let gap =
                    self.rate.map_or(Duration::ZERO, |rate| Duration::from_secs_f64(1.0 / rate));
                self.next_step = (self.next_step + gap).max(Instant::now());
                self.advance(if self.rate.is_some() { Duration::ZERO } else { STRETCH }, end);
            }
            if self.playing_to.is_none() || self.rate.is_some() || self.framing.is_due() {
                self.send_frames();
            }
        }
    }

    fn hear(&mut self, news: News) {
        match news {
            News::Opened(number, outbox) => {
                outbox.tell(&self.setting());
                outbox.tell(&self.status());
                self.pages.insert(
                    number,
                    Page { outbox, viewport: None, is_ready: false, is_stale: true, chosen: None },
                );
            }
            News::Closed(number) => _ = self.pages.remove(&number),
            News::Said(number, text) => {
                let wish = serde_json::from_str(&text)
                    .map_err(|cause| refusal(format!("the message makes no sense: {cause}")));
                let refused = wish.and_then(|wish| self.grant(number, wish)).err();
                if let Some((error, page)) = refused.zip(self.pages.get(&number)) {
                    page.outbox.tell(&json!({ "type": "refusal", "message": error.to_string() }));
                }
            }
        }
    }

    fn grant(&mut self, number: u64, wish: Wish) -> Result<(), Error> {
        let Some(page) = self.pages.get_mut(&number) else { return Ok(()) };
        let (step, steps) = (self.run.sim.steps_done(), self.model.settings.steps);
        match wish {
            Wish::Look { viewport } => {
                let viewport =
                    viewport.checked().ok_or_else(|| refusal("the view has no size".to_owned()))?;
                page.is_stale |= page.viewport.replace(viewport) != Some(viewport);
                page.is_ready = true;
                return Ok(());
            }
            Wish::Pick { place, reach } => {
                page.chosen = self.run.artist.pick(&mut self.run.sim, place, reach)?
            }
            Wish::Unpick => page.chosen = None,
            Wish::Play => {
                self.run.begin_lap();
                self.playing_to = Some(if step < steps { steps } else { u64::MAX });
            }
            Wish::Pause => self.pause(),
            Wish::Step => {
                self.pause();
                self.run.begin_lap();
                self.advance(Duration::ZERO, step + 1);
            }
            Wish::Speed { rate: Some(rate) } if !(0.01..=1e6).contains(&rate) => {
                return Err(refusal(format!(
                    "the speed cannot be {rate}; give 0.01 to 1000000 steps per second"
                )));
            }
            Wish::Speed { rate } => (self.rate, self.next_step) = (rate, Instant::now()),
            Wish::Reset { seed } => match ParamShape::Integer(0, u64::MAX.into()).parse(&seed) {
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
            },
            Wish::Set { name, value } => {
                let mut model = self.model.clone();
                model.settings.params.set(&name, &value)?;
                self.restart(model)?;
            }
        }
        self.announce(&self.status());
        Ok(())
    }

    /// From the start, so that a command line can repeat it. A model that refuses keeps the old run.
    fn restart(&mut self, model: AnyModel) -> Result<(), Error> {
        (self.run, self.failure) = (Run::new(&model)?, None);
        let (step, steps) = (self.run.sim.steps_done(), model.settings.steps);
        self.playing_to = self.playing_to.and(Some(steps).filter(|&steps| step < steps));
        self.model = model;
        self.pages.values_mut().for_each(|page| page.chosen = None);
        self.announce(&self.setting());
        Ok(())
    }

    fn pause(&mut self) {
        self.playing_to = None;
        self.run.end_lap();
    }

    fn advance(&mut self, stretch: Duration, end: u64) {
        self.failure = self.run.advance(stretch, end).err().map(|error| error.to_string());
        self.pages.values_mut().for_each(|page| page.is_stale = true);
        if self.failure.is_some() || self.run.sim.is_stopped() || self.run.sim.steps_done() == end {
            self.pause();
            self.announce(&self.status());
        }
    }

    fn announce(&mut self, message: &Value) {
        for page in self.pages.values_mut() {
            page.outbox.tell(message);
            page.is_stale = true;
        }
    }

    fn setting(&self) -> Value {
        let (name, settings) = (self.model.name(), &self.model.settings);
        let (seed, controls) = (settings.seed.to_string(), controls(&settings.params));
        json!({ "type": "setting", "title": name, "seed": seed, "steps": settings.steps, "bounds": self.run.artist.bounds(), "controls": controls })
    }

    fn status(&self) -> Value {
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
        let program = std::env::args_os()
            .next()
            .map_or(so_far.name().to_owned(), |path| path.display().to_string());
        let command = command_line([program].into_iter().chain(arguments(&so_far, &self.defaults)));
        let Self { run, pages, framing, playing_to, .. } = self;
        let sent = framing.spend(|| {
            let hash = playing_to.is_none().then(|| run.state_hash()).transpose()?;
            let about = json!({ "command": command, "hash": hash.map(|hash| hash.to_string()) });
            for page in pages.values_mut().filter(|page| is_due(page)) {
                let Some(viewport) = page.viewport else { continue };
                page.outbox.frame(run.frame(viewport, page.chosen, about.clone())?);
                (page.is_ready, page.is_stale) = (false, false);
            }
            Ok::<_, Error>(())
        });
        if let Err(error) = sent {
            self.failure = Some(error.to_string());
            self.pause();
            self.announce(&self.status());
        }
    }
}
