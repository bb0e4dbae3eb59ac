//! Makes runs in parallel, in this process.
//!
//! A worker makes one run at a time, on a thread pool of its own. In a shared pool, a run that
//! waits for its tasks would start another run, and there would be no bound on memory.

use std::ops::ControlFlow;
use std::sync::Mutex;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::channel;
use std::time::Duration;

use krab_core::Error;
use krab_core::plugin::memory::free_memory;
use krab_core::plugin::tasks::{Pool, lock};

use super::remote_workers::RANK_POLL_INTERVAL;
use super::run::{MadeRun, RunSpec};
use super::runner::Runner;

/// A run gets a thread for each so many agents, or eight times as many cells.
const AGENTS_PER_THREAD: u64 = 100_000;

/// How many runs are queued for each worker, so that none idles while outcomes are written.
const QUEUED_PER_WORKER: usize = 8;
const LOCAL_POLL_INTERVAL: Duration = Duration::from_millis(100);

/// Where the workers get their runs and submit their outcomes.
pub(super) trait RunQueue {
    fn next_run(&mut self) -> Option<RunSpec>;

    fn submit(&mut self, spec: RunSpec, made: MadeRun) -> Result<(), Error>;

    /// Called often, for messages and progress. `Break` cancels the runs in flight.
    fn poll(&mut self) -> Result<ControlFlow<()>, Error>;

    /// Whether other ranks work too. Then messages need quick answers, and runs should not be
    /// queued ahead in this process.
    fn is_distributed(&self) -> bool;
}

/// This process's threads and memory, which its workers share.
#[derive(Clone, Copy)]
pub(super) struct LocalWorkers {
    threads: usize,
    memory: u64,
    threads_per_run: usize,
}

impl LocalWorkers {
    /// For runs of up to so many `agents` and `cells`. The memory is divided among the
    /// `ranks_on_host`.
    pub(super) fn new(pool: &Pool, ranks_on_host: usize, agents: u64, cells: u64) -> Self {
        let threads = pool.threads();
        let threads_per_run =
            (agents.max(cells / 8) / AGENTS_PER_THREAD).clamp(1, threads as u64) as usize;
        Self { threads, memory: pool.enter(|| free_memory(ranks_on_host as u64)), threads_per_run }
    }

    pub(super) fn max_workers(self) -> usize {
        self.threads / self.threads_per_run
    }

    /// Makes one run, on the caller's pool.
    pub(super) fn run_one(self, runner: &Runner, spec: &RunSpec) -> Option<MadeRun> {
        runner.execute(spec, self.memory, &AtomicBool::new(false))
    }

    /// Makes the runs in `queue`, of which there are about `count`.
    pub(super) fn work(
        self,
        runner: &Runner,
        count: u64,
        queue: &mut dyn RunQueue,
    ) -> Result<ControlFlow<()>, Error> {
        let workers = count.clamp(1, self.max_workers() as u64) as usize;
        let mut out_of_memory = Vec::new();
        let mut flow =
            self.run_on_workers(runner, workers, queue, &mut Vec::new(), &mut out_of_memory)?;
        // Runs that ran out of memory are retried one at a time with all of it, so that whether a
        // run fits does not depend on the thread count.
        if flow.is_continue() && !out_of_memory.is_empty() {
            flow = self.run_on_workers(runner, 1, queue, &mut out_of_memory, &mut Vec::new())?;
        }
        Ok(flow)
    }

    fn run_on_workers(
        self,
        runner: &Runner,
        workers: usize,
        queue: &mut dyn RunQueue,
        retries: &mut Vec<RunSpec>,
        out_of_memory: &mut Vec<RunSpec>,
    ) -> Result<ControlFlow<()>, Error> {
        let pools = (0..workers).map(|worker| Pool::new(Some((self.threads + worker) / workers)));
        let pools = pools.collect::<Result<Vec<_>, _>>()?;
        let ((sender, receiver), (outbox, outcomes)) = (channel::<RunSpec>(), channel());
        let (receiver, cancelled) = (&Mutex::new(receiver), &AtomicBool::new(false));
        std::thread::scope(move |scope| {
            for pool in pools {
                let outbox = outbox.clone();
                let next = move || lock(receiver).recv().ok().filter(|_| !cancelled.load(Relaxed));
                let worker = move || {
                    while let Some(spec) = next() {
                        let made = runner.execute(&spec, self.memory / workers as u64, cancelled);
                        if let Some(made) = made {
                            _ = outbox.send((spec, made));
                        }
                    }
                };
                scope.spawn(move || pool.enter(worker));
            }
            let _cancel_on_exit = CancelOnDrop(cancelled);
            let (depth, poll_interval) = if queue.is_distributed() {
                (1, RANK_POLL_INTERVAL)
            } else {
                (QUEUED_PER_WORKER, LOCAL_POLL_INTERVAL)
            };
            let mut in_flight = 0;
            loop {
                let more = std::iter::from_fn(|| retries.pop().or_else(|| queue.next_run()));
                for spec in more.take(depth * workers - in_flight) {
                    in_flight += usize::from(sender.send(spec).is_ok());
                }
                if in_flight == 0 {
                    return Ok(ControlFlow::Continue(()));
                }
                if let Ok((spec, made)) = outcomes.recv_timeout(poll_interval) {
                    in_flight -= 1;
                    match workers > 1 && made.outcome.is_too_large() {
                        true => out_of_memory.push(spec),
                        false => queue.submit(spec, made)?,
                    }
                }
                if queue.poll()?.is_break() {
                    return Ok(ControlFlow::Break(()));
                }
            }
        })
    }
}

struct CancelOnDrop<'a>(&'a AtomicBool);

impl Drop for CancelOnDrop<'_> {
    fn drop(&mut self) {
        self.0.store(true, Relaxed);
    }
}
