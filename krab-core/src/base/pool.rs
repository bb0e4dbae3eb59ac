//! The threads a simulation runs on.

use std::num::NonZero;
use std::sync::Arc;
use std::sync::mpsc::{RecvTimeoutError, TryRecvError, sync_channel};
use std::time::{Duration, Instant};

use rayon::{ThreadPool, ThreadPoolBuilder};

use super::error::Error;

/// The most threads a simulation can be given.
pub const MAX_THREADS: usize = 1024;

/// The stack size of a worker. It matches a main thread's, because a model's rules run on the
/// workers.
const STACK_BYTES: usize = 8 << 20;

/// How long a caller waits for short work before it sleeps. Waking it again takes longer than a small step.
const SPIN: Duration = Duration::from_micros(200);

/// A thread pool: either the simulation's own, or the rayon pool that it is called from.
#[derive(Clone)]
pub struct Pool(Option<Arc<ThreadPool>>);

impl Pool {
    /// A pool of `threads` threads. `None` means the caller's pool, and 0 a thread for each core.
    pub fn new(threads: Option<usize>) -> Result<Self, Error> {
        let threads = match threads {
            None => return Ok(Self(None)),
            Some(0) => std::thread::available_parallelism().map_or(1, NonZero::get),
            Some(threads @ ..=MAX_THREADS) => threads,
            Some(threads) => {
                return Err(Error::input(format!(
                    "NUM_THREADS cannot be {threads}; give 1 to {MAX_THREADS}, or 0 for all cores"
                )));
            }
        };
        let builder = ThreadPoolBuilder::new().num_threads(threads).stack_size(STACK_BYTES);
        match builder.thread_name(|i| format!("krab worker {i}")).build() {
            Ok(pool) => Ok(Self(Some(Arc::new(pool)))),
            Err(cause) => {
                Err(Error::input(format!("cannot start {threads} threads ({cause}); use fewer")))
            }
        }
    }

    /// How many threads the pool has.
    pub fn threads(&self) -> usize {
        self.0.as_deref().map_or_else(rayon::current_num_threads, ThreadPool::current_num_threads)
    }

    /// Runs `work` on a thread of the pool. Entering the pool from outside takes over 10 µs and is
    /// free from inside, so a whole run enters only once.
    pub fn enter<T: Send>(&self, work: impl FnOnce() -> T + Send) -> T {
        let (mut work, mut outcome) = (Some(work), None);
        self.install(&mut || outcome = work.take().map(|work| work()));
        outcome.expect("the pool has run it")
    }

    /// Like [`enter`](Self::enter), for a caller outside the pool. While it waits, it calls `poll` after each `interval`.
    /// It does not sleep at first, and so is quicker for short work.
    pub fn enter_polling<T: Send>(
        &self,
        work: impl FnOnce() -> T + Send,
        interval: Duration,
        mut poll: impl FnMut(),
    ) -> T {
        let Some(pool) = &self.0 else { return self.enter(work) };
        let ((is_running, has_ended), mut outcome) = (sync_channel::<()>(0), None);
        pool.in_place_scope(|scope| {
            scope.spawn(|_| {
                let _dropped_at_the_end = is_running;
                outcome = Some(work());
            });
            let start = Instant::now();
            while has_ended.try_recv() == Err(TryRecvError::Empty) && start.elapsed() < SPIN {
                std::thread::yield_now();
            }
            while has_ended.recv_timeout(interval) == Err(RecvTimeoutError::Timeout) {
                poll();
            }
        });
        outcome.expect("the pool has run it")
    }

    /// Not generic, so that rayon's part is compiled once.
    fn install(&self, work: &mut (dyn FnMut() + Send)) {
        match &self.0 {
            Some(pool) => pool.install(work),
            None => rayon::scope(|_| work()),
        }
    }
}
