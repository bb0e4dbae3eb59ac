//! One open page: what it shows, and what it has picked.

use krab_core::{AgentId, Error};
use serde_json::{Value, json};

use super::run::Run;
use super::server::Outbox;
use crate::draw::Picked;
use crate::frame::{Frame, Viewport};
use crate::history::KnownRows;

pub(super) struct Tab {
    pub(super) outbox: Outbox,
    viewport: Option<Viewport>,
    known_rows: Option<KnownRows>,
    /// Whether the page has asked for a frame since it was last sent one.
    is_ready: bool,
    /// Whether anything has changed since the page's last frame.
    pub(super) is_stale: bool,
    pub(super) selected: Option<Picked>,
}

impl Tab {
    pub(super) fn new(outbox: Outbox) -> Self {
        Self {
            outbox,
            viewport: None,
            known_rows: None,
            is_ready: false,
            is_stale: true,
            selected: None,
        }
    }

    pub(super) fn look(&mut self, viewport: Viewport, known_rows: Option<KnownRows>) {
        self.is_stale |= self.viewport.replace(viewport) != Some(viewport);
        (self.is_ready, self.known_rows) = (true, known_rows);
    }

    /// See [`ClientCommand::Pick`](super::commands::ClientCommand::Pick). Without the `drawn` agents, it takes those that are there now.
    pub(super) fn pick(
        &mut self,
        run: &mut Run,
        place: [f64; 2],
        reach: f64,
        drawn: Option<Vec<AgentId>>,
        is_again: bool,
    ) -> Result<(), Error> {
        let agents =
            drawn.map_or_else(|| run.frame_builder.agents_near(&mut run.sim, place, reach), Ok)?;
        let all = Vec::from_iter(
            agents.into_iter().map(Picked::Agent).chain(run.frame_builder.shapes_at(place, reach)),
        );
        let last = all.iter().position(|one| is_again && Some(one) == self.selected.as_ref());
        self.selected = all.get(last.map_or(0, |last| (last + 1) % all.len())).cloned();
        Ok(())
    }

    pub(super) fn wants_frame(&self) -> bool {
        self.is_ready && self.is_stale
    }

    /// Its frame, and its selected agent as JSON.
    pub(super) fn draw(&self, run: &mut Run) -> Result<(Frame, Value), Error> {
        let frame = run
            .frame_builder
            .frame(&mut run.sim, self.viewport.expect("a page that is ready has looked"))?;
        let agent = self
            .selected
            .as_ref()
            .map(|picked| run.frame_builder.describe(&mut run.sim, picked))
            .transpose()?;
        Ok((frame, json!(agent)))
    }

    pub(super) fn send(&mut self, run: &Run, (frame, agent): (Frame, Value), mut header: Value) {
        header["agent"] = agent;
        match self.known_rows {
            Some(known) => header["update"] = run.history.update(known),
            None => header["history"] = run.history.overview(),
        }
        self.outbox.frame(frame.encode(header, self.known_rows.is_some()));
        (self.is_ready, self.is_stale) = (false, false);
    }

    /// Sends the rest of the history of a run that has failed, and so has no more frames.
    pub(super) fn send_history(&self, run: &Run) {
        if let Some(known) = self.known_rows {
            self.outbox.notify(&json!({ "type": "history", "update": run.history.update(known) }));
        }
    }
}
