//! A run as one HTML file. `page/src/replay.js` plays it.

use std::io::Write;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use flate2::write::ZlibEncoder;
use krab_core::plugin::front_end::AnyModel;
use krab_core::{Error, Simulation};
use krab_io::plugin::provenance::command_line;
use serde_json::{Map, Value, json};

use super::thinning::Film;
use crate::history::{History, KnownRows, histograms};
use crate::page::page;

pub(super) struct Replay {
    /// Each frame as a line of text.
    pub(super) film: Film<String>,
    program: String,
    model: AnyModel,
}

impl Replay {
    pub(super) fn new(film: Film<String>, program: &str, model: &AnyModel) -> Self {
        Self { film, program: program.to_owned(), model: model.clone() }
    }

    pub(super) fn record(
        &mut self,
        sim: &mut Simulation,
        history: &History,
        is_last: bool,
    ) -> Result<(), Error> {
        let Some(frame) = self.film.due_frame(sim, is_last)? else { return Ok(()) };
        let header = json!({ "step": sim.steps_done(), "values": history.last_values(), "histograms": histograms(sim)? });
        let line = compress_to_base64(&frame.encode(header, false));
        self.film.frames.push(sim.steps_done(), line.len(), line);
        Ok(())
    }

    pub(super) fn html(&self, title: &str, sim: &Simulation, history: &History) -> String {
        let mut so_far = self.model.clone();
        so_far.settings.steps = sim.steps_done();
        let params = so_far
            .settings
            .params
            .values()
            .map(|(param, value)| json!([param.name(), value.to_string()]));
        let changes = so_far.changes().iter().map(|change| {
            json!([format!("{} after step {}", change.name, change.step), change.value])
        });
        let header = json!({
            "title": title,
            "bounds": self.film.frame_builder.bounds(),
            "frames": self.film.frames.iter().count(),
            "params": Value::from_iter(params.chain(changes)),
            "command": command_line(&self.program, &so_far, &Map::new()),
            "planned_steps": (!sim.is_stopped()).then_some(self.model.settings.steps),
            "history": history.update(KnownRows::default()),
        });
        let mut lines = compress_to_base64(header.to_string().as_bytes()) + "\n";
        lines.extend(self.film.frames.iter().flat_map(|(_, frame)| [frame, "\n"]));
        page(&lines)
    }
}

/// Compresses with zlib and encodes in base 64, so that no text from a model can be read as HTML.
fn compress_to_base64(bytes: &[u8]) -> String {
    let mut out = ZlibEncoder::new(Vec::new(), flate2::Compression::new(3));
    STANDARD.encode(out.write_all(bytes).and(out.finish()).expect("writing to memory cannot fail"))
}
