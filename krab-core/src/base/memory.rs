//! A budget that turns running out of memory into an error, where the allocator would abort.

use std::sync::OnceLock;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use super::error::{Error, ErrorKind, fail};
use super::free_memory::free_memory;

const MIB: u64 = 1 << 20;

/// Up to this total, claims succeed without asking the operating system for its free memory. Asking
/// takes longer than such a small simulation does.
const UNCHECKED_BYTES: u64 = 16 * MIB;

/// The memory budget of one simulation. Large allocations are claimed here before they are made.
pub struct Memory {
    limit: OnceLock<u64>,
    claimed: AtomicU64,
    /// How many processes of the job share the machine.
    processes_on_host: u64,
}

impl Memory {
    /// Without a `limit`, the budget is the [`free_memory`] when it is first needed.
    pub fn new(limit: Option<u64>, processes_on_host: u64) -> Self {
        Self {
            limit: limit.map_or_else(OnceLock::new, OnceLock::from),
            claimed: AtomicU64::new(0),
            processes_on_host,
        }
    }

    /// Claims room for `count` things of `bytes_each`. `what` names them if they do not fit.
    pub fn claim(
        &self,
        count: usize,
        bytes_each: usize,
        what: impl FnOnce() -> String,
    ) -> Result<(), Error> {
        let bytes = (count as u64).saturating_mul(bytes_each as u64);
        let fits = |total: &u64| match self.limit.get() {
            None if *total <= UNCHECKED_BYTES => true,
            _ => *total <= self.limit(),
        };
        let claim = |claimed: u64| claimed.checked_add(bytes).filter(fits);
        self.claimed.fetch_update(Relaxed, Relaxed, claim).map(drop).map_err(|claimed| {
            let message = format!(
                "not enough memory for {}: the run would need about {} and has {}; \
                 use fewer agents or a smaller world, or a machine with more memory",
                what(),
                format_bytes(claimed.saturating_add(bytes)),
                format_bytes(self.limit()),
            );
            Error::new(ErrorKind::Capacity, message)
        })
    }

    /// Returns `bytes` that were claimed to the budget.
    pub fn release(&self, bytes: usize) {
        self.claimed.fetch_sub(bytes as u64, Relaxed);
    }

    fn limit(&self) -> u64 {
        *self.limit.get_or_init(|| free_memory(self.processes_on_host))
    }
}

/// The share of the budget that one growing collection has claimed.
#[derive(Default)]
pub struct Reservation {
    count: usize,
}

impl Reservation {
    /// Grows the reservation to `count` items of `bytes_each`. If they do not fit, it fails the
    /// running phase with an error that calls them `what`.
    #[inline]
    pub fn cover(&mut self, memory: &Memory, count: usize, bytes_each: usize, what: &str) {
        if count > self.count {
            self.grow(memory, count, bytes_each, what);
        }
    }

    /// Returns all that it has claimed, for items of `bytes_each`.
    pub(crate) fn release(&mut self, memory: &Memory, bytes_each: usize) {
        if self.count > 0 {
            memory.release(std::mem::take(&mut self.count) * bytes_each);
        }
    }

    #[cold]
    fn grow(&mut self, memory: &Memory, count: usize, bytes_each: usize, what: &str) {
        let with_headroom = count.saturating_add(count / 16);
        let claim =
            memory.claim(with_headroom - self.count, bytes_each, || format!("{count} {what}"));
        claim.unwrap_or_else(|error| fail(error));
        self.count = with_headroom;
    }
}

fn format_bytes(bytes: u64) -> String {
    let mebibytes = bytes as f64 / MIB as f64;
    if mebibytes < 1024.0 {
        format!("{mebibytes:.1} MiB")
    } else {
        format!("{:.1} GiB", mebibytes / 1024.0)
    }
}
