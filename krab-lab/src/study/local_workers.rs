//! Makes runs side by side.
//!
//! Each lane has a pool of its own. In a shared one, a run that waits for its tasks would start
//! another run, and there would be no bound on memory.

use std::ops::ControlFlow;
use std::sync::Mutex;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::channel;
use std::time::Duration;

use krab_core::Error;
use krab_core::plugin::memory::free_memory;
use krab_core::plugin::tasks::{Pool, lock};

use super::remote_workers::PACE;
use super::run::{Order, Outcome, Protocol};

/// A run gets a thread for each so many agents, or eight times as many cells.
const AGENTS_PER_THREAD: u64 = 100_000;

/// Orders that wait for each lane, so that none idles while outcomes are written.
const QUEUED: usize = 8;
const HEARTBEAT: Duration = Duration::from_millis(100);

/// Where the lanes get their orders and leave their outcomes.
pub(super) trait Desk {
    fn next_order(&mut self) -> Option<Order>;

    fn take(&mut self, order: Order, outcome: Outcome) -> Result<(), Error>;

    /// Called often. It may give up the runs that are under way.
    fn beat(&mut self) -> Result<ControlFlow<()>, Error>;

    /// Whether other ranks work too. Then letters need quick answers, and no order should wait here.
    fn is_one_of_many(&self) -> bool;
}

/// This process's threads and memory.
#[derive(Clone, Copy)]
pub(super) struct Machine {
    threads: usize,
    memory: u64,
    threads_per_run: usize,
}

impl Machine {
    /// For runs of up to so many `agents` and `cells`, on a machine that so many `sharers` use.
    pub(super) fn new(pool: &Pool, sharers: usize, agents: u64, cells: u64) -> Self {
        let threads = pool.threads();
        let threads_per_run =
            (agents.max(cells / 8) / AGENTS_PER_THREAD).clamp(1, threads as u64) as usize;
        Self {
            threads,
            memory: pool.enter(free_memory).unwrap_or(u64::MAX) / sharers as u64,
            threads_per_run,
        }
    }

    pub(super) fn most_lanes(self) -> usize {
        self.threads / self.threads_per_run
    }

    /// Makes one run, on the caller's pool.
    pub(super) fn alone(self, protocol: &Protocol, order: &Order) -> Option<Outcome> {
        protocol.perform(order, self.memory, &AtomicBool::new(false))
    }

    /// Makes the runs that `desk` orders, which are about `count`.
    pub(super) fn work(
        self,
        protocol: &Protocol,
        count: u64,
        desk: &mut dyn Desk,
    ) -> Result<ControlFlow<()>, Error> {
        let lanes = count.clamp(1, self.most_lanes() as u64) as usize;
        let mut crowded_out = Vec::new();
        let mut flow = self.in_lanes(protocol, lanes, desk, &mut Vec::new(), &mut crowded_out)?;
        // With all the memory, so that whether a run fits does not depend on the thread count.
        if flow.is_continue() && !crowded_out.is_empty() {
            flow = self.in_lanes(protocol, 1, desk, &mut crowded_out, &mut Vec::new())?;
        }
        Ok(flow)
    }

    fn in_lanes(
        self,
        protocol: &Protocol,
        lanes: usize,
        desk: &mut dyn Desk,
        first_orders: &mut Vec<Order>,
        crowded_out: &mut Vec<Order>,
    ) -> Result<ControlFlow<()>, Error> {
        let pools = (0..lanes).map(|lane| Pool::new(Some((self.threads + lane) / lanes)));
        let pools = pools.collect::<Result<Vec<_>, _>>()?;
        let ((orders, queue), (outbox, outcomes)) = (channel::<Order>(), channel());
        let (queue, given_up) = (&Mutex::new(queue), &AtomicBool::new(false));
        std::thread::scope(move |scope| {
            for pool in pools {
                let outbox = outbox.clone();
                let next = move || lock(queue).recv().ok().filter(|_| !given_up.load(Relaxed));
                let lane = move || {
                    while let Some(order) = next() {
                        let outcome =
                            protocol.perform(&order, self.memory / lanes as u64, given_up);
                        if let Some(outcome) = outcome {
                            _ = outbox.send((order, outcome));
                        }
                    }
                };
                scope.spawn(move || pool.enter(lane));
            }
            let _ends_the_lanes = GiveUp(given_up);
            let (depth, pace) = if desk.is_one_of_many() { (1, PACE) } else { (QUEUED, HEARTBEAT) };
            let mut under_way = 0;
            loop {
                let more = std::iter::from_fn(|| first_orders.pop().or_else(|| desk.next_order()));
                for order in more.take(depth * lanes - under_way) {
                    under_way += usize::from(orders.send(order).is_ok());
                }
                if under_way == 0 {
                    return Ok(ControlFlow::Continue(()));
                }
                if let Ok((order, outcome)) = outcomes.recv_timeout(pace) {
                    under_way -= 1;
                    match lanes > 1 && outcome.is_too_large() {
                        true => crowded_out.push(order),
                        false => desk.take(order, outcome)?,
                    }
                }
                if desk.beat()?.is_break() {
                    return Ok(ControlFlow::Break(()));
                }
            }
        })
    }
}

struct GiveUp<'a>(&'a AtomicBool);

impl Drop for GiveUp<'_> {
    fn drop(&mut self) {
        self.0.store(true, Relaxed);
    }
}
