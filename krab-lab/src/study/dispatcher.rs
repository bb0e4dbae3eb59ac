//! Stands between an experiment's list of runs, its journal, and those who make the runs.

use std::collections::BTreeMap;
use std::ops::{ControlFlow, Range};

use krab_core::Error;

use super::Orders;
use super::journal::Journal;
use super::local_workers::Desk;
use super::remote_workers::{Crew, PACE};
use super::run::{Order, Outcome};
use super::setup::Setup;
use crate::experiment::Tally;

/// Hands out each missing run once, and files its outcome.
pub(super) struct Clerk<'a, 'communicator> {
    pub(super) setup: &'a Setup<'a>,
    pub(super) tally: &'a mut Tally,
    pub(super) journal: &'a mut Journal,
    pub(super) crew: Option<&'a mut Crew<'communicator>>,
    pub(super) runs: Range<u64>,
    pub(super) orders: Orders<'a>,
    /// How many runs wait for each order.
    pub(super) under_way: BTreeMap<[u64; 2], u64>,
}

impl Clerk<'_, '_> {
    /// Makes the runs, of which so many are `missing`, here and on the other ranks.
    pub(super) fn work(mut self, missing: u64) -> Result<ControlFlow<()>, Error> {
        let Setup { machine, protocol, .. } = self.setup;
        let mut flow = self.beat()?;
        if flow.is_continue() {
            flow = machine.work(protocol, missing, &mut self)?;
        }
        while flow.is_continue() && self.crew.as_ref().is_some_and(|crew| crew.is_busy()) {
            std::thread::sleep(PACE);
            flow = self.beat()?;
        }
        Ok(flow)
    }
}

impl Desk for Clerk<'_, '_> {
    fn next_order(&mut self) -> Option<Order> {
        let missing = self.runs.by_ref().map(|run| (self.orders)(run).1);
        missing.filter(|order| !self.journal.has(order)).find(|order| {
            let waiting = self.under_way.entry(order.key()).or_default();
            *waiting += 1;
            *waiting == 1
        })
    }

    fn take(&mut self, order: Order, outcome: Outcome) -> Result<(), Error> {
        self.tally.finished += self.under_way.remove(&order.key()).unwrap_or(0);
        self.tally.made += 1;
        self.journal.add(&order, &outcome)
    }

    fn beat(&mut self) -> Result<ControlFlow<()>, Error> {
        while let Some((order, outcome)) =
            self.crew.as_mut().map_or(Ok(None), |crew| crew.collect())?
        {
            self.take(order, outcome)?;
        }
        while let Some(rank) =
            self.crew.as_ref().and_then(|crew| crew.freest(self.runs.end - self.runs.start))
            && let Some((order, crew)) = self.next_order().zip(self.crew.as_mut())
        {
            crew.hand_out(rank, order);
        }
        if self.crew.as_ref().is_some_and(|crew| crew.has_lost_one()) {
            return Ok(ControlFlow::Break(()));
        }
        self.journal.sync_if_due()?;
        for warning in self.setup.protocol.warnings.get().into_iter().flatten() {
            if !self.tally.warnings.contains(warning) {
                self.tally.warnings.push(warning.clone());
            }
        }
        Ok((self.setup.experiment.watcher)(self.tally))
    }

    fn is_one_of_many(&self) -> bool {
        self.crew.is_some()
    }
}
