//! A budget that turns running out of memory into an error, where the allocator would abort.

use std::sync::OnceLock;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System};

use super::error::{Error, ErrorKind, fail};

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
    /// Without a `limit`, the budget is the machine's free memory when it is first needed, divided
    /// by `processes_on_host`.
    pub(crate) fn new(limit: Option<u64>, processes_on_host: u64) -> Self {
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
        *self.limit.get_or_init(|| free_memory().unwrap_or(u64::MAX) / self.processes_on_host)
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

/// The bytes that a run may use: 15/16 of the least that the machine, the control group (a
/// container, a Slurm job) and `ulimit` allow.
pub fn free_memory() -> Option<u64> {
    let mut system = System::new().ok()?;
    system.refresh_memory();
    let pid = sysinfo::get_current_pid().ok()?;
    let memory_only = ProcessRefreshKind::nothing().with_memory().without_tasks();
    let _ = system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, memory_only);
    let process = system.process(pid);
    let machine = Some(system.available_memory()).filter(|&bytes| bytes > 0);
    let group = process.and_then(|process| process.cgroup_limits());
    let group = group.map(|group| group.total_memory.saturating_sub(group.rss));
    let addresses = free_address_space(process.map_or(0, |process| process.virtual_memory()));
    let least = [machine, group, addresses].into_iter().flatten().min()?;
    Some(least - least / 16)
}

#[cfg(target_os = "linux")]
fn free_address_space(in_use: u64) -> Option<u64> {
    let limit = |resource: rlimit::Resource| resource.get_soft().ok();
    let least = limit(rlimit::Resource::AS)?.min(limit(rlimit::Resource::DATA)?);
    // glibc reserves 64 MiB for each thread, and a table that doubles reserves twice what it fills.
    let arenas = rayon::current_num_threads() as u64 * 64 * MIB;
    Some(least.saturating_sub(in_use + arenas) / 2)
}

#[cfg(not(target_os = "linux"))]
fn free_address_space(_in_use: u64) -> Option<u64> {
    None
}

fn format_bytes(bytes: u64) -> String {
    let mebibytes = bytes as f64 / MIB as f64;
    if mebibytes < 1024.0 {
        format!("{mebibytes:.1} MiB")
    } else {
        format!("{:.1} GiB", mebibytes / 1024.0)
    }
}
