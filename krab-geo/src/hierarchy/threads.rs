//! Parallel work on behalf of a pass.

use krab_core::plugin::tasks::Pool;

/// Smaller parts of a network are not worth a task.
pub(super) const MIN_NODES_PER_TASK: usize = 4000;

/// Runs `work` on a network of so many `nodes`, in a pool of its own if it is large enough to make tasks.
///
/// The first turn that needs a route prepares the network, while the other threads of its pass wait for that. If it
/// waited for tasks in their pool, it would take up another turn, and so wait for itself.
pub(super) fn in_own_pool<T: Send>(nodes: usize, work: impl FnOnce() -> T + Send) -> T {
    if nodes < MIN_NODES_PER_TASK {
        return work();
    }
    let pool = Pool::new(Some(rayon::current_num_threads()))
        .unwrap_or_else(|error| krab_core::plugin::errors::fail(error));
    std::thread::scope(|scope| scope.spawn(|| pool.enter(work)).join())
        .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

/// Runs both, side by side if they are parts of so many `nodes`.
pub(super) fn both<A: Send, B: Send>(
    nodes: usize,
    first: impl FnOnce() -> A + Send,
    second: impl FnOnce() -> B + Send,
) -> (A, B) {
    if nodes < MIN_NODES_PER_TASK { (first(), second()) } else { rayon::join(first, second) }
}
