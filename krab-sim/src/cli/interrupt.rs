//! Ctrl-C and SIGTERM end a run after the current step, so that the run's files are complete.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag::{register, register_conditional_shutdown};

use super::INTERRUPTED;

#[derive(Default)]
pub(super) struct Interrupt(Arc<AtomicBool>);

impl Interrupt {
    /// Installs the signal handlers. A second Ctrl-C ends the program at once. A second SIGTERM
    /// does not, as clusters send several.
    pub(super) fn listen(&self) -> std::io::Result<()> {
        register_conditional_shutdown(SIGINT, INTERRUPTED.into(), self.0.clone())?;
        // With this handler, a write past `ulimit -f` fails with an error. Without it, the signal
        // would end the program.
        #[cfg(unix)]
        register(signal_hook::consts::SIGXFSZ, Arc::default())?;
        [SIGINT, SIGTERM]
            .into_iter()
            .try_for_each(|signal| register(signal, self.0.clone()).map(drop))
    }

    /// `Break` once a signal has arrived.
    pub(super) fn control_flow(&self) -> ControlFlow<()> {
        if self.0.load(Relaxed) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }
}
