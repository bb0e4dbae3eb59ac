//! The messages that a page sends. `page/src/live.js` writes them.

use krab_core::AgentId;
use serde::Deserialize;

use super::controls::StartSetting;
use crate::frame::Viewport;
use crate::history::KnownRows;

/// A message with an `id` beside these fields is answered with that id: by `done`, or by a `refusal`.
#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub(super) enum ClientCommand {
    /// The page is ready for a frame. If it says which rows of the history it has, it gets all others.
    Look {
        viewport: Viewport,
        known: Option<KnownRows>,
    },
    Play,
    Pause,
    Step,
    /// Steps per second; `None` for full speed.
    Speed {
        rate: Option<f64>,
    },
    Reset {
        seed: Option<String>,
    },
    /// Sets a parameter, and starts the run again unless the change is for `mid_run`.
    Set {
        name: String,
        value: String,
        #[serde(default)]
        mid_run: bool,
    },
    Configure {
        name: StartSetting,
        value: String,
    },
    /// `agents` are those that the page has drawn at this place, the top one first. A click that comes `again` picks
    /// the next thing there.
    Pick {
        place: [f64; 2],
        reach: f64,
        agents: Option<Vec<AgentId>>,
        #[serde(default)]
        again: bool,
    },
    Unpick,
}
