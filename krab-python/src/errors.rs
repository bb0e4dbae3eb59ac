//! Errors, panics and warnings, as Python has them.

use std::panic;
use std::sync::Mutex;

use krab_core::plugin::tasks::lock;
use krab_core::{Error, ErrorKind};
use pyo3::exceptions::{PyMemoryError, PyOSError, PyValueError};
use pyo3::prelude::*;

use crate::package::import;

/// The file and line of the latest panic.
static PANIC_LOCATION: Mutex<String> = Mutex::new(String::new());

/// A panic becomes an exception, and so need not be printed too. This affects no other library.
pub(super) fn silence_panics() {
    let previous_hook = panic::take_hook();
    panic::set_hook(Box::new(move |info| {
        *lock(&PANIC_LOCATION) = info.location().map(ToString::to_string).unwrap_or_default();
        if std::env::var_os("RUST_BACKTRACE").is_some_and(|value| value != "0") {
            previous_hook(info);
        }
    }));
}

pub(super) fn exception(py: Python<'_>, error: Error) -> PyErr {
    let mut message = error.to_string();
    match error.kind() {
        ErrorKind::Input => PyValueError::new_err(message),
        ErrorKind::Capacity => PyMemoryError::new_err(message),
        ErrorKind::Output => PyOSError::new_err(message),
        _ => {
            if message.contains("panicked") {
                message += &format!("\n  at {}", lock(&PANIC_LOCATION));
            }
            let made =
                import(py, "_errors").and_then(|file| file.call_method1("ModelError", (message,)));
            made.map_or_else(|failure| failure, PyErr::from_value)
        }
    }
}

pub(super) fn warn(py: Python<'_>, warnings: &[String]) -> PyResult<()> {
    warnings
        .iter()
        .try_for_each(|warning| import(py, "_errors")?.call_method1("warn", (warning,)).map(drop))
}
