//! A simulation that Python steps, reads and changes.

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard};

use krab_core::plugin::dates::calendar_of;
use krab_core::plugin::state::Role;
use krab_core::{Error, Metric};
use krab_io::Outputs;
use krab_io::plugin::provenance::params_json;
use krab_io::plugin::runs::SteeredRun;
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use serde_json::json;

use crate::calls::parse;
use crate::columns::{Column, InputTable, Tables, columns_of, tables_of};
use crate::errors::{exception, warn};
use crate::package::model;
use crate::waiting::{Watch, wait_for};

/// `_native.pyi` describes its methods.
#[pyclass(frozen)]
pub(super) struct Simulation {
    #[pyo3(get)]
    threads: usize,
    state: Mutex<State>,
}

struct State {
    run: SteeredRun,
    /// The warnings that Python has been given.
    warned: Vec<String>,
}

impl State {
    fn new_warnings(&mut self) -> Vec<String> {
        let new = self.run.sim.warnings().iter().filter(|warning| !self.warned.contains(warning));
        let new = Vec::from_iter(new.cloned());
        self.warned.extend_from_slice(&new);
        new
    }
}

impl Simulation {
    fn start(
        py: Python<'_>,
        threads: usize,
        start: impl FnOnce() -> Result<SteeredRun, Error> + Send,
    ) -> PyResult<Self> {
        let mut state =
            State { run: wait_for(py, threads, None, |_| start())?, warned: Vec::new() };
        warn(py, &state.new_warnings()).map(|()| Self { threads, state: Mutex::new(state) })
    }

    /// Waiting for the lock could last for ever, as in a child that was forked during a step.
    fn state(&self) -> PyResult<MutexGuard<'_, State>> {
        self.state.try_lock().map_err(|_| {
            PyRuntimeError::new_err(
                "the simulation is busy with another call; use it from one thread at a time",
            )
        })
    }

    fn watched<T: Send>(
        &self,
        py: Python<'_>,
        progress: Option<&Py<PyAny>>,
        work: impl FnOnce(&mut SteeredRun, &Watch) -> Result<T, Error> + Send,
    ) -> PyResult<T> {
        let mut state = self.state()?;
        let run = &mut state.run;
        let outcome = wait_for(py, self.threads, progress, |watch| work(run, watch))?;
        let warnings = state.new_warnings();
        drop(state);
        warn(py, &warnings).map(|()| outcome)
    }

    fn with<T: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&mut SteeredRun) -> Result<T, Error> + Send,
    ) -> PyResult<T> {
        self.watched(py, None, |run, _| work(run))
    }

    fn rows(&self, py: Python<'_>, name: &str, role: Role, noun: &str) -> PyResult<Vec<Column>> {
        self.with(py, |run| run.rows_of(name, role, noun)).map(columns_of)
    }
}

fn number(py: Python<'_>, metric: Metric) -> PyResult<Py<PyAny>> {
    match metric {
        Metric::Integer(integer) => integer.into_py_any(py),
        other => other.to_f64().into_py_any(py),
    }
}

#[pymethods]
impl Simulation {
    #[new]
    fn new(py: Python<'_>, arguments: Vec<OsString>, tables: Vec<InputTable>) -> PyResult<Self> {
        let call = parse(py, arguments, tables)?;
        Self::start(py, call.threads(), || SteeredRun::start(call.model()?))
    }

    #[staticmethod]
    fn from_bytes(py: Python<'_>, checkpoint: PyBackedBytes, threads: usize) -> PyResult<Self> {
        let mut model = model();
        model.settings.threads = None;
        Self::start(py, threads, || SteeredRun::from_bytes(model, checkpoint.to_vec()))
    }

    fn to_bytes(&self, py: Python<'_>) -> PyResult<Vec<u8>> {
        self.with(py, SteeredRun::to_bytes)
    }

    fn save(&self, py: Python<'_>, path: PathBuf, overwrite: bool) -> PyResult<()> {
        self.with(py, |run| run.save(&path, overwrite))
    }

    fn step(&self, py: Python<'_>, steps: u64, progress: Py<PyAny>) -> PyResult<()> {
        self.watched(py, Some(&progress), |run, watch| {
            let first = run.sim.steps_done();
            run.sim.run_with(steps, |sim| Ok(watch.report(sim.steps_done() - first, steps)))
        })
    }

    fn record(
        &self,
        py: Python<'_>,
        steps: u64,
        intervals: [Option<u64>; 3],
        progress: Py<PyAny>,
    ) -> PyResult<Tables> {
        let setters = [Outputs::every, Outputs::agents_every, Outputs::fields_every];
        let outputs =
            intervals.into_iter().zip(setters).fold(Outputs::new(), |outputs, (interval, set)| {
                interval.into_iter().fold(outputs, set)
            });
        let tables = self.watched(py, Some(&progress), |run, watch| {
            let first = run.sim.steps_done();
            run.record(steps, &outputs, &|sim| watch.report(sim.steps_done() - first, steps))
        });
        tables.map(tables_of)
    }

    fn steps_done(&self) -> PyResult<u64> {
        Ok(self.state()?.run.sim.steps_done())
    }

    fn is_stopped(&self) -> PyResult<bool> {
        Ok(self.state()?.run.sim.is_stopped())
    }

    fn status(&self, py: Python<'_>) -> PyResult<String> {
        let run = &self.state()?.run;
        let (settings, sim) =
            (run.model().map_err(|error| exception(py, error))?.settings, &run.sim);
        let date = calendar_of(sim)
            .and_then(|calendar| Some(calendar.label(calendar.moment_of(sim.steps_done())?)));
        let status = json!({
            "agents": sim.agent_count(),
            "dim": settings.dim,
            "dim_y": settings.dim_y.unwrap_or(settings.dim),
            "seed": settings.seed,
            "date": date,
            "params": params_json(&settings.params),
        });
        Ok(status.to_string())
    }

    fn state_hash(&self, py: Python<'_>) -> PyResult<String> {
        self.with(py, |run| run.sim.state_hash()).map(|hash| hash.to_string())
    }

    fn metric(&self, py: Python<'_>, name: &str) -> PyResult<Py<PyAny>> {
        number(py, self.with(py, |run| run.sim.metric(name))?)
    }

    fn metrics(&self, py: Python<'_>) -> PyResult<Vec<(String, Py<PyAny>)>> {
        let metrics = self.with(py, |run| run.sim.metrics())?;
        metrics.into_iter().map(|(name, metric)| Ok((name, number(py, metric)?))).collect()
    }

    fn agents(&self, py: Python<'_>, kind: &str) -> PyResult<Vec<Column>> {
        self.rows(py, kind, Role::Agents, "kind")
    }

    fn network(&self, py: Python<'_>, name: &str) -> PyResult<Vec<Column>> {
        self.rows(py, name, Role::Network, "network")
    }

    fn groups(&self, py: Python<'_>, name: &str) -> PyResult<Vec<Column>> {
        self.rows(py, name, Role::Hypergraph, "set of groups")
    }

    fn geojson(&self, py: Python<'_>, name: &str) -> PyResult<String> {
        self.with(py, |run| run.geojson(name))
    }

    fn layer(&self, py: Python<'_>, name: &str) -> PyResult<(u32, Vec<Column>)> {
        self.with(py, |run| run.layer(name)).map(|(width, cells)| (width, columns_of(cells)))
    }

    fn table(&self, py: Python<'_>, name: &str) -> PyResult<Vec<Column>> {
        self.with(py, |run| run.table(name)).map(columns_of)
    }

    fn png(&self, py: Python<'_>, pixels: u32) -> PyResult<Vec<u8>> {
        self.with(py, |run| krab_view::png_of(&run.model()?, &mut run.sim, pixels))
    }

    fn set_params(&self, py: Python<'_>, values: Vec<(String, String)>) -> PyResult<()> {
        self.with(py, |run| {
            let mut params = run.model()?.settings.params;
            values.iter().try_for_each(|(name, text)| params.set(name, text))?;
            run.set_params(params)
        })
    }

    fn set_agents(&self, py: Python<'_>, kind: &str, table: InputTable) -> PyResult<()> {
        self.with(py, |run| run.write_agents(kind, &table.into()))
    }

    fn set_layer(&self, py: Python<'_>, name: &str, table: InputTable) -> PyResult<()> {
        self.with(py, |run| run.write_layer(name, &table.into()))
    }
}
