//! What knows nothing of agents: errors, keyed randomness, exact sums, parallel tasks, sorting,
//! memory and time.

mod data;
mod error;
mod exact_sum;
mod memory;
mod metric;
mod number;
mod pages;
mod parallel;
mod pool;
mod prefetch;
mod radix;
mod random;
mod seal;
mod sum;

pub use self::data::{
    Component, Data, Fallback, FixedMap, Hasher, NoFallback, StateHash, storable,
};
pub use self::error::{Error, ErrorKind, catch, fail, short_name, suggest};
pub use self::memory::{Memory, Reservation, free_memory};
pub use self::metric::Metric;
pub use self::number::{Extreme, Mean, Number};
pub use self::pages::{make_room, prepare};
pub(crate) use self::pages::{prepare_bytes, release};
pub use self::parallel::{CHUNK, Padded, each_task, first_of, lock, reduce_pieces, reduce_tasks};
pub use self::pool::{MAX_THREADS, Pool};
pub(crate) use self::prefetch::prefetch_at;
pub use self::prefetch::{LOOKAHEAD, in_stages, prefetch};
pub use self::radix::{DIGIT_BITS, Keyed, Sorter, bits_for};
pub use self::random::{Key, Stream, Streams, below};
pub(crate) use self::random::{StreamUse, mix};
pub use self::seal::Seal;
pub use self::sum::{Amount, Summable, sum_over_ranks, sum_tasks};
