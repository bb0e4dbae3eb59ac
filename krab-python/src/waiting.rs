//! Runs work on a thread pool, while the calling thread looks for Ctrl-C and shows progress.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::time::Duration;

use krab_core::Error;
use krab_core::plugin::errors::catch;
use pyo3::prelude::*;

use crate::errors::exception;
use crate::pools::with_pool;

const POLL_INTERVAL: Duration = Duration::from_millis(20);

/// What the work and the waiting thread tell each other.
#[derive(Default)]
pub(super) struct Watch {
    done: AtomicU64,
    total: AtomicU64,
    is_cancelled: AtomicBool,
}

impl Watch {
    /// Says how far the work has got. `Break` asks it to end.
    pub(super) fn report(&self, done: u64, total: u64) -> ControlFlow<()> {
        self.done.store(done, Relaxed);
        self.total.store(total, Relaxed);
        if self.is_cancelled.load(Relaxed) {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    }
}

/// Runs `work` on so many `threads`, without the interpreter lock. From time to time, it runs Python's signal handlers
/// and calls `progress` with the last report. If either raises an exception, it cancels the work and then raises that.
pub(super) fn wait_for<T: Send>(
    py: Python<'_>,
    threads: usize,
    progress: Option<&Py<PyAny>>,
    work: impl FnOnce(&Arc<Watch>) -> Result<T, Error> + Send,
) -> PyResult<T> {
    let (watch, mut raised) = (Arc::new(Watch::default()), None);
    let attend = |py: Python<'_>| {
        py.check_signals()?;
        let report = (watch.done.load(Relaxed), watch.total.load(Relaxed));
        progress.map_or(Ok(()), |progress| progress.call1(py, report).map(drop))
    };
    let poll = || {
        if raised.is_none() {
            raised = Python::attach(attend).err();
            watch.is_cancelled.store(raised.is_some(), Relaxed);
        }
    };
    let outcome = with_pool(py, threads, |pool| {
        py.detach(|| pool.enter_polling(|| catch(|| work(&watch)), POLL_INTERVAL, poll))
    });
    raised.map_or_else(|| outcome.map_err(|error| exception(py, error)), Err)
}
