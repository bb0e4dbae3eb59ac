//! Utilities that know nothing of agents: errors, keyed randomness, exact sums, parallel tasks,
//! sorting, memory and timing.

mod bits;
mod collections;
mod data;
mod error;
mod exact_sum;
mod free_memory;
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
mod timer;

pub(crate) use self::bits::WORD;
pub use self::bits::{bits_for, set_bits};
pub use self::collections::{FixedMap, grown_to, resize_in_parallel};
pub use self::data::{Data, storable};
pub(crate) use self::error::declared_twice;
pub use self::error::{Error, ErrorKind, catch, fail, short_name, suggest};
pub(crate) use self::exact_sum::ExactSum;
pub use self::free_memory::free_memory;
pub use self::memory::{Memory, Reservation};
pub use self::metric::Metric;
pub use self::number::{Extreme, Mean, Number};
pub use self::pages::{prefault, reserve_prefaulted};
pub(crate) use self::pages::{prepare_bytes, release};
pub use self::parallel::{CHUNK, Padded, each_task, lock, reduce_pieces, reduce_tasks};
pub use self::pool::{MAX_THREADS, Pool};
pub use self::prefetch::{LOOKAHEAD, in_stages, prefetch, prefetch_at};
pub use self::radix::{DIGIT_BITS, Keyed, Sorter};
pub use self::random::{Key, Stream, Streams, below, stream};
pub(crate) use self::random::{StreamUse, folded_product, mix};
pub use self::seal::Seal;
pub use self::sum::{Amount, Summable, sum_tasks};
pub(crate) use self::sum::{PartialSum, add_tasks};
pub(crate) use self::timer::{Stopwatch, timed};
pub use self::timer::{TimeSpent, in_parallel};
