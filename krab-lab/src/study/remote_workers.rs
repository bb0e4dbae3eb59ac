//! Shares runs among the ranks of an MPI job. Rank 0 keeps the folder, and sends runs to the other
//! ranks as their workers fall free.

use std::collections::VecDeque;
use std::ops::ControlFlow;
use std::time::Duration;

use krab_core::plugin::ranks::{Communicator, Topic};
use krab_core::plugin::state::{pack, unpack_one};
use krab_core::{Error, ErrorKind};
use serde::{Deserialize, Serialize};

use super::local_workers::RunQueue;
use super::run::{MadeRun, RunSpec};
use super::setup::Setup;

/// How long a rank waits before it looks for messages again.
pub(super) const RANK_POLL_INTERVAL: Duration = Duration::from_millis(1);

#[derive(Serialize, Deserialize)]
enum Message {
    /// From rank 0: make this run.
    Order(RunSpec),
    /// From rank 0: there are no more runs.
    Dismissal,
    /// To rank 0: a run has ended.
    Made(RunSpec, MadeRun),
    /// To rank 0: a rank's last message, with its error if it has failed.
    Farewell(Option<String>),
}

fn send(communicator: &Communicator, to: usize, message: &Message) {
    communicator.transport().send(to, pack([message]));
}

fn receive(communicator: &Communicator) -> Option<(usize, Message)> {
    let (from, bytes) = communicator.transport().receive()?;
    Some((from, unpack_one(&bytes).expect("all ranks are the same program")))
}

/// Waits until every rank is ready, and gives the number of workers on each.
fn handshake(
    communicator: &Communicator,
    setup: &Setup<'_>,
    identity: u64,
) -> Result<Vec<usize>, Error> {
    communicator.require_same_job(identity)?;
    communicator.all_gather(Topic::Experiment, &setup.local_workers.max_workers())
}

/// Rank 0's view of the other ranks. Dropping it tells them to stop, and waits until they have.
pub(super) struct RemoteWorkers<'a> {
    communicator: &'a Communicator,
    /// The number of workers on each rank. It is 0 for rank 0, and for a rank that has left.
    workers: Vec<usize>,
    in_flight: Vec<usize>,
}

impl<'a> RemoteWorkers<'a> {
    pub(super) fn new(
        communicator: &'a Communicator,
        setup: &Setup<'_>,
        identity: u64,
    ) -> Result<Self, Error> {
        let mut workers = handshake(communicator, setup, identity)?;
        workers[0] = 0;
        Ok(Self { communicator, in_flight: vec![0; workers.len()], workers })
    }

    /// The rank that should get the next run, with this many runs `left`; `None` if all ranks are
    /// full.
    pub(super) fn least_busy(&self, left: u64) -> Option<usize> {
        // While plenty are left, each worker has a second run queued, so that none idles waiting
        // for a message.
        let depth = if left > 4 * self.workers.iter().sum::<usize>() as u64 { 2 } else { 1 };
        let free = (0..self.workers.len())
            .filter(|&rank| self.in_flight[rank] < depth * self.workers[rank]);
        free.min_by_key(|&rank| self.in_flight[rank])
    }

    pub(super) fn assign(&mut self, rank: usize, spec: RunSpec) {
        self.in_flight[rank] += 1;
        send(self.communicator, rank, &Message::Order(spec));
    }

    pub(super) fn is_busy(&self) -> bool {
        self.in_flight.iter().any(|&runs| runs > 0)
    }

    /// The next outcome that has arrived, if any.
    pub(super) fn collect(&mut self) -> Result<Option<(RunSpec, MadeRun)>, Error> {
        match receive(self.communicator) {
            Some((rank, Message::Made(spec, made))) => {
                self.in_flight[rank] -= 1;
                Ok(Some((spec, made)))
            }
            Some((rank, Message::Farewell(error))) => {
                self.workers[rank] = 0;
                error.map_or(Ok(None), |error| {
                    Err(Error::new(ErrorKind::Model, format!("rank {rank}: {error}")))
                })
            }
            _ => Ok(None),
        }
    }

    /// Whether a rank has left early, because its watcher ended the experiment.
    pub(super) fn has_lost_a_rank(&self) -> bool {
        self.workers[1..].contains(&0)
    }
}

impl Drop for RemoteWorkers<'_> {
    fn drop(&mut self) {
        (1..self.workers.len()).for_each(|rank| send(self.communicator, rank, &Message::Dismissal));
        while self.workers.iter().any(|&workers| workers > 0) {
            if matches!(self.collect(), Ok(None)) {
                std::thread::sleep(RANK_POLL_INTERVAL);
            }
        }
    }
}

/// The loop of every rank but 0. It makes the runs that rank 0 sends, until there are no more.
pub(super) fn serve(
    communicator: &Communicator,
    setup: &Setup<'_>,
    identity: u64,
) -> Result<(), Error> {
    handshake(communicator, setup, identity)?;
    let mut queue =
        RemoteQueue { communicator, setup, pending: VecDeque::new(), is_dismissed: false };
    let mut work = || -> Result<(), Error> {
        while queue.poll()?.is_continue() {
            if queue.pending.is_empty() {
                std::thread::sleep(RANK_POLL_INTERVAL);
            } else if setup.local_workers.work(&setup.runner, u64::MAX, &mut queue)?.is_break() {
                break;
            }
        }
        Ok(())
    };
    let error = work().err().map(|error| error.to_string());
    send(communicator, 0, &Message::Farewell(error));
    // No message may be in transit when the job ends.
    while !queue.is_dismissed {
        _ = queue.poll();
        std::thread::sleep(RANK_POLL_INTERVAL);
    }
    Ok(())
}

/// The run queue of a rank other than 0, which rank 0 fills by messages.
struct RemoteQueue<'a> {
    communicator: &'a Communicator,
    setup: &'a Setup<'a>,
    pending: VecDeque<RunSpec>,
    is_dismissed: bool,
}

impl RunQueue for RemoteQueue<'_> {
    fn next_run(&mut self) -> Option<RunSpec> {
        self.pending.pop_front()
    }

    fn submit(&mut self, spec: RunSpec, made: MadeRun) -> Result<(), Error> {
        send(self.communicator, 0, &Message::Made(spec, made));
        Ok(())
    }

    fn poll(&mut self) -> Result<ControlFlow<()>, Error> {
        while let Some((_, message)) = receive(self.communicator) {
            match message {
                Message::Order(spec) => self.pending.push_back(spec),
                _ => self.is_dismissed = true,
            }
        }
        Ok(if self.is_dismissed {
            ControlFlow::Break(())
        } else {
            (self.setup.experiment.watcher)(&Default::default())
        })
    }

    fn is_distributed(&self) -> bool {
        true
    }
}
