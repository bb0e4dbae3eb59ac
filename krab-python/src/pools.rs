//! Thread pools that are kept from one call to the next, as starting threads takes longer than a small step.
//!
//! A simulation has no pool of its own, and rayon's global pool is never used. So a forked child, which has none
//! of its parent's threads, only needs to forget the pools here.

use std::sync::Mutex;

use krab_core::Error;
use krab_core::plugin::tasks::{Pool, lock};
use pyo3::Python;

struct IdlePools {
    process: u32,
    /// Each with the thread count that was asked for.
    pools: Vec<(usize, Pool)>,
}

/// It is locked only while the interpreter is, and so never during a fork.
static IDLE: Mutex<IdlePools> = Mutex::new(IdlePools { process: 0, pools: Vec::new() });

/// Lends `work` a pool that nothing else uses. 0 `threads` means all cores.
pub(super) fn with_pool<T>(
    _interpreter_lock: Python<'_>,
    threads: usize,
    work: impl FnOnce(&Pool) -> Result<T, Error>,
) -> Result<T, Error> {
    let pool = take_idle(threads).map_or_else(|| Pool::new(Some(threads)), Ok)?;
    let outcome = work(&pool);
    lock(&IDLE).pools.push((threads, pool));
    outcome
}

fn take_idle(threads: usize) -> Option<Pool> {
    let (mut idle, process) = (lock(&IDLE), std::process::id());
    if std::mem::replace(&mut idle.process, process) != process {
        // Dropping them would take locks that the parent's threads may have held.
        std::mem::forget(std::mem::take(&mut idle.pools));
    }
    let index = idle.pools.iter().rposition(|one| one.0 == threads)?;
    Some(idle.pools.remove(index).1)
}
