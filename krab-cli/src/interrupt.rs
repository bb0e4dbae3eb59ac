//! Ctrl-C, SIGTERM and SIGUSR1 end a run after the current step, so that its files are complete.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag::{register, register_conditional_shutdown};

use super::output::INTERRUPTED;

/// The signals that end a run. Open MPI kills its ranks soon after the first two, and passes the third on.
#[cfg(unix)]
const SIGNALS: [i32; 3] = [SIGINT, SIGTERM, signal_hook::consts::SIGUSR1];
#[cfg(not(unix))]
const SIGNALS: [i32; 2] = [SIGINT, SIGTERM];

#[derive(Default)]
pub(super) struct Interrupt {
    has_arrived: Arc<AtomicBool>,
    /// While this is set, a signal ends the program at once.
    is_starting: Arc<AtomicBool>,
}

impl Interrupt {
    /// Installs the signal handlers. A second Ctrl-C ends the program at once. A second SIGTERM
    /// does not, as clusters send several.
    pub(super) fn listen(&self) -> std::io::Result<()> {
        register_conditional_shutdown(SIGINT, INTERRUPTED.into(), self.has_arrived.clone())?;
        // With this handler, a write past `ulimit -f` fails with an error. Without it, the signal
        // would end the program.
        #[cfg(unix)]
        register(signal_hook::consts::SIGXFSZ, Arc::default())?;
        SIGNALS.into_iter().try_for_each(|signal| {
            register_conditional_shutdown(signal, INTERRUPTED.into(), self.is_starting.clone())?;
            register(signal, self.has_arrived.clone()).map(drop)
        })
    }

    /// Like [`listen`](Self::listen), for work that first reads files. Until the first call of
    /// [`control_flow`](Self::control_flow) there is nothing to save, and a signal ends the program.
    pub(super) fn listen_once_polled(&self) -> std::io::Result<()> {
        self.is_starting.store(true, Relaxed);
        self.listen()
    }

    /// `Break` once a signal has arrived.
    pub(super) fn control_flow(&self) -> ControlFlow<()> {
        self.is_starting.store(false, Relaxed);
        if self.has_arrived.load(Relaxed) {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    }
}
