//! The other ranks of a job. Rank 0 keeps the folder, and hands them runs as they fall free.

use std::collections::VecDeque;
use std::ops::ControlFlow;
use std::time::Duration;

use krab_core::plugin::ranks::{Communicator, Topic};
use krab_core::plugin::state::{pack, unpack_one};
use krab_core::{Error, ErrorKind};
use serde::{Deserialize, Serialize};

use super::local_workers::Desk;
use super::run::{Order, Outcome};
use super::setup::Setup;

/// How long a rank waits before it looks for letters again.
pub(super) const PACE: Duration = Duration::from_millis(1);

#[derive(Serialize, Deserialize)]
enum Letter {
    Order(Order),
    Dismissal,
    Outcome(Order, Outcome),
    /// The last from a rank, with its error if it has failed.
    Farewell(Option<String>),
}

fn send(communicator: &Communicator, to: usize, letter: &Letter) {
    communicator.transport().send(to, pack([letter]));
}

fn receive(communicator: &Communicator) -> Option<(usize, Letter)> {
    let (from, bytes) = communicator.transport().receive()?;
    Some((from, unpack_one(&bytes).expect("all ranks are the same program")))
}

/// Waits until every rank is ready, and gives the lanes of each.
fn muster(
    communicator: &Communicator,
    setup: &Setup<'_>,
    identity: u64,
) -> Result<Vec<usize>, Error> {
    communicator.require_alike(identity)?;
    communicator.share(Topic::Experiment, &setup.machine.most_lanes())
}

/// Rank 0's view of the others. Dropping it dismisses them.
pub(super) struct Crew<'a> {
    communicator: &'a Communicator,
    /// For each rank. It is 0 for rank 0, and for any that has left.
    lanes: Vec<usize>,
    under_way: Vec<usize>,
}

impl<'a> Crew<'a> {
    pub(super) fn new(
        communicator: &'a Communicator,
        setup: &Setup<'_>,
        identity: u64,
    ) -> Result<Self, Error> {
        let mut lanes = muster(communicator, setup, identity)?;
        lanes[0] = 0;
        Ok(Self { communicator, under_way: vec![0; lanes.len()], lanes })
    }

    /// The rank that should get the next of so many runs as are `left`, if any should yet.
    pub(super) fn freest(&self, left: u64) -> Option<usize> {
        // While there are plenty, one more waits for each lane, so that none idles for a letter.
        let depth = if left > 4 * self.lanes.iter().sum::<usize>() as u64 { 2 } else { 1 };
        let free =
            (0..self.lanes.len()).filter(|&rank| self.under_way[rank] < depth * self.lanes[rank]);
        free.min_by_key(|&rank| self.under_way[rank])
    }

    pub(super) fn hand_out(&mut self, rank: usize, order: Order) {
        self.under_way[rank] += 1;
        send(self.communicator, rank, &Letter::Order(order));
    }

    pub(super) fn is_busy(&self) -> bool {
        self.under_way.iter().any(|&runs| runs > 0)
    }

    /// An outcome that has come.
    pub(super) fn collect(&mut self) -> Result<Option<(Order, Outcome)>, Error> {
        match receive(self.communicator) {
            Some((rank, Letter::Outcome(order, outcome))) => {
                self.under_way[rank] -= 1;
                Ok(Some((order, outcome)))
            }
            Some((rank, Letter::Farewell(error))) => {
                self.lanes[rank] = 0;
                error.map_or(Ok(None), |error| {
                    Err(Error::new(ErrorKind::Model, format!("rank {rank}: {error}")))
                })
            }
            _ => Ok(None),
        }
    }

    /// Whether a rank has left of its own accord, as its watcher has broken off.
    pub(super) fn has_lost_one(&self) -> bool {
        self.lanes[1..].contains(&0)
    }
}

impl Drop for Crew<'_> {
    fn drop(&mut self) {
        (1..self.lanes.len()).for_each(|rank| send(self.communicator, rank, &Letter::Dismissal));
        while self.lanes.iter().any(|&lanes| lanes > 0) {
            if matches!(self.collect(), Ok(None)) {
                std::thread::sleep(PACE);
            }
        }
    }
}

/// Makes the runs that rank 0 orders, until it has no more.
pub(super) fn serve(
    communicator: &Communicator,
    setup: &Setup<'_>,
    identity: u64,
) -> Result<(), Error> {
    muster(communicator, setup, identity)?;
    let mut hand = Hand { communicator, setup, orders: VecDeque::new(), is_dismissed: false };
    let mut work = || -> Result<(), Error> {
        while hand.beat()?.is_continue() {
            if hand.orders.is_empty() {
                std::thread::sleep(PACE);
            } else if setup.machine.work(&setup.protocol, u64::MAX, &mut hand)?.is_break() {
                break;
            }
        }
        Ok(())
    };
    let error = work().err().map(|error| error.to_string());
    send(communicator, 0, &Letter::Farewell(error));
    // No letter may be on its way when the job ends.
    while !hand.is_dismissed {
        _ = hand.beat();
        std::thread::sleep(PACE);
    }
    Ok(())
}

struct Hand<'a> {
    communicator: &'a Communicator,
    setup: &'a Setup<'a>,
    orders: VecDeque<Order>,
    is_dismissed: bool,
}

impl Desk for Hand<'_> {
    fn next_order(&mut self) -> Option<Order> {
        self.orders.pop_front()
    }

    fn take(&mut self, order: Order, outcome: Outcome) -> Result<(), Error> {
        send(self.communicator, 0, &Letter::Outcome(order, outcome));
        Ok(())
    }

    fn beat(&mut self) -> Result<ControlFlow<()>, Error> {
        while let Some((_, letter)) = receive(self.communicator) {
            match letter {
                Letter::Order(order) => self.orders.push_back(order),
                _ => self.is_dismissed = true,
            }
        }
        Ok(if self.is_dismissed {
            ControlFlow::Break(())
        } else {
            (self.setup.experiment.watcher)(&Default::default())
        })
    }

    fn is_one_of_many(&self) -> bool {
        true
    }
}
