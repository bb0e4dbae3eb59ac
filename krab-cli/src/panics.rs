//! A model's panic reaches the user once, as an error with its phase and step, however many threads hit it.

use std::panic;
use std::sync::{Arc, OnceLock};

/// A panic hook that records where the first panic on a worker thread happened, in place of
/// printing it.
pub(super) struct PanicRecorder(Arc<OnceLock<String>>);

impl PanicRecorder {
    pub(super) fn start() -> Self {
        let first_location = Arc::new(OnceLock::new());
        let (first, previous_hook) = (first_location.clone(), panic::take_hook());
        let wants_backtrace = std::env::var_os("RUST_BACKTRACE").is_some_and(|value| value != "0");
        let main = std::thread::current().id();
        panic::set_hook(Box::new(move |info| {
            if let Some(location) = info.location() {
                first.get_or_init(|| location.to_string());
            }
            // Nothing catches a panic on the main thread, or any panic with `panic = "abort"`, so
            // print those.
            if wants_backtrace || cfg!(panic = "abort") || std::thread::current().id() == main {
                previous_hook(info);
            }
        }));
        Self(first_location)
    }

    /// What to add to the error message.
    pub(super) fn note(&self) -> String {
        let note = |location| format!("\n  at {location} (RUST_BACKTRACE=1 shows the calls)");
        self.0.get().map(note).unwrap_or_default()
    }
}
