//! Connects an experiment's list of runs and its journal to the workers that make the runs.

use std::collections::BTreeMap;
use std::ops::{ControlFlow, Range};

use krab_core::Error;

use super::RunLookup;
use super::local_workers::RunQueue;
use super::records::Records;
use super::remote_workers::{RANK_POLL_INTERVAL, RemoteWorkers};
use super::run::{MadeRun, RunSpec};
use super::setup::Setup;
use crate::experiment::Tally;

/// The run queue of the process that keeps the folder. It hands out each missing run once, and
/// adds its outcome to the journal.
pub(super) struct Dispatcher<'a, 'communicator> {
    pub(super) setup: &'a Setup<'a>,
    pub(super) tally: &'a mut Tally,
    pub(super) records: &'a mut Records,
    pub(super) remote_workers: Option<&'a mut RemoteWorkers<'communicator>>,
    pub(super) runs: Range<u64>,
    pub(super) lookup: RunLookup<'a>,
    /// For the key of each run in flight, how many of the listed runs wait for its outcome.
    pub(super) in_flight: BTreeMap<[u64; 2], u64>,
}

impl Dispatcher<'_, '_> {
    /// Makes the `missing` runs, in this process and on the other ranks.
    pub(super) fn work(mut self, missing: u64) -> Result<ControlFlow<()>, Error> {
        let Setup { local_workers, runner, .. } = self.setup;
        let mut flow = self.poll()?;
        if flow.is_continue() {
            flow = local_workers.work(runner, missing, &mut self)?;
        }
        while flow.is_continue()
            && self.remote_workers.as_ref().is_some_and(|remote_workers| remote_workers.is_busy())
        {
            std::thread::sleep(RANK_POLL_INTERVAL);
            flow = self.poll()?;
        }
        self.collect_warnings();
        Ok(flow)
    }

    fn collect_warnings(&mut self) {
        let runner = &self.setup.runner;
        for warning in [&runner.warnings, &runner.later_warnings]
            .into_iter()
            .filter_map(|one| one.get())
            .flatten()
        {
            if !self.tally.warnings.contains(warning) {
                self.tally.warnings.push(warning.clone());
            }
        }
    }
}

impl RunQueue for Dispatcher<'_, '_> {
    fn next_run(&mut self) -> Option<RunSpec> {
        let missing = self.runs.by_ref().map(|run| (self.lookup)(run).1);
        missing.filter(|spec| !self.records.has(spec)).find(|spec| {
            let waiting = self.in_flight.entry(spec.key()).or_default();
            *waiting += 1;
            *waiting == 1
        })
    }

    fn submit(&mut self, spec: RunSpec, made: MadeRun) -> Result<(), Error> {
        self.tally.finished += self.in_flight.remove(&spec.key()).unwrap_or(0);
        self.tally.made += 1;
        self.setup.param_files.require_unchanged(&spec)?;
        self.records.add(&spec, &made)
    }

    fn poll(&mut self) -> Result<ControlFlow<()>, Error> {
        while let Some((spec, made)) = self
            .remote_workers
            .as_mut()
            .map_or(Ok(None), |remote_workers| remote_workers.collect())?
        {
            self.submit(spec, made)?;
        }
        while let Some(rank) = self
            .remote_workers
            .as_ref()
            .and_then(|remote_workers| remote_workers.least_busy(self.runs.end - self.runs.start))
            && let Some((spec, remote_workers)) = self.next_run().zip(self.remote_workers.as_mut())
        {
            remote_workers.assign(rank, spec);
        }
        if self
            .remote_workers
            .as_ref()
            .is_some_and(|remote_workers| remote_workers.has_lost_a_rank())
        {
            return Ok(ControlFlow::Break(()));
        }
        self.records.sync_if_due()?;
        self.collect_warnings();
        Ok((self.setup.experiment.watcher)(self.tally))
    }

    fn is_distributed(&self) -> bool {
        self.remote_workers.is_some()
    }
}
