//! Whole runs and experiments, from the command line's arguments.

use std::ffi::OsString;

use krab_cli::{Call, FinishedCall};
use krab_io::plugin::runs::empty_tables;
use pyo3::prelude::*;

use crate::columns::{InputTable, Tables, tables_of};
use crate::errors::{exception, warn};
use crate::package::model;
use crate::waiting::wait_for;

pub(super) fn parse(
    py: Python<'_>,
    arguments: Vec<OsString>,
    tables: Vec<InputTable>,
) -> PyResult<Call> {
    Call::parse(model(), arguments, tables.into_iter().map(Into::into).collect())
        .map_err(|error| exception(py, error))
}

/// Gives what `--json` would print, and the run's tables. If those went to a folder, it gives the model's
/// tables without rows, for their types.
#[pyfunction]
pub(super) fn run(
    py: Python<'_>,
    arguments: Vec<OsString>,
    tables: Vec<InputTable>,
    progress: Py<PyAny>,
) -> PyResult<(String, Tables)> {
    let call = parse(py, arguments, tables)?;
    let (json, tables, warnings) = wait_for(py, call.threads(), Some(&progress), |watch| {
        let FinishedCall { model, tables, json, warnings } =
            call.run(&|done, total| watch.report(done, total))?;
        let tables =
            if tables.is_empty() { tables_of(empty_tables(&model)?) } else { tables_of(tables) };
        Ok((json, tables, warnings))
    })?;
    warn(py, &warnings).map(|()| (json, tables))
}

/// Gives what `--json` would print, and the model's tables without rows.
#[pyfunction]
pub(super) fn experiment(
    py: Python<'_>,
    arguments: Vec<OsString>,
    tables: Vec<InputTable>,
    progress: Py<PyAny>,
) -> PyResult<(String, Tables)> {
    let call = parse(py, arguments, tables)?;
    let (json, tables, warnings) = wait_for(py, call.threads(), Some(&progress), |watch| {
        let (model, watch) = (call.model()?, watch.clone());
        let (json, warnings) =
            call.experiment(&model, move |done, total| watch.report(done, total))?;
        // The model may refuse the defaults of the parameters that were varied.
        Ok((json, tables_of(empty_tables(&model).unwrap_or_default()), warnings))
    })?;
    warn(py, &warnings).map(|()| (json, tables))
}

/// Runs the model's command line, and gives its exit code. The first argument is the program's name.
#[pyfunction]
pub(super) fn command_line(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
    // The command line reports panics in its own way.
    drop(std::panic::take_hook());
    py.detach(|| krab_cli::main(model(), &arguments))
}
