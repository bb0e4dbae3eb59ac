//! The one trait through which a simulation reaches the other processes of a split world.

use std::fmt::Display;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::base::{Error, fail};
use crate::encoding::{PackRange, Sink};

/// The collective operations of a split world's processes, which are called ranks. The
/// `distributed` layer implements this trait, and everything else calls it through
/// [`Ranks`](super::Ranks).
///
/// All ranks must call the same methods in the same order. A method [`fail`]s if any rank has failed.
pub(crate) trait Distribution: Send + Sync {
    /// This process's number, from 0.
    fn rank(&self) -> usize;

    /// How many ranks there are.
    fn ranks(&self) -> usize;

    /// Sends `outgoing[r]` to rank `r`, and gives what each rank has sent to this one.
    fn exchange(&self, topic: Topic, outgoing: Vec<Vec<u8>>) -> Vec<Vec<u8>>;

    /// Calls `take` for each of the ascending `keys`, with its index in `keys` and its index among
    /// the sorted keys of all ranks. No two ranks have the same key. Returns the number of keys on
    /// all ranks.
    fn merge_keys(&self, keys: &[u64], take: &mut dyn FnMut(usize, u32)) -> usize;

    /// Gives rank 0's `sink` the rows of all ranks, by ascending `key`. This rank has `count` rows,
    /// which ascend already.
    fn merge_rows(
        &self,
        sink: &mut Sink<'_>,
        count: usize,
        key: &RowKey<'_>,
        parts: &PackRange<'_>,
    );

    /// Gives rank 0's `sink` the rows of rank 0, then those of rank 1, and so on.
    fn concatenate_rows(&self, sink: &mut Sink<'_>, count: usize, parts: &PackRange<'_>);
}

/// A function from a row's index to its sort key.
pub(crate) type RowKey<'a> = dyn Fn(usize) -> (u64, u64) + 'a;

/// These send the framework's own types, as postcard: it compiles to far less code for each type
/// than MessagePack, which only a model's types need.
impl dyn Distribution + '_ {
    /// Like [`exchange`](Distribution::exchange), with a value for each rank.
    pub(crate) fn all_to_all<T: Serialize, U: DeserializeOwned>(
        &self,
        topic: Topic,
        outgoing: impl IntoIterator<Item = T>,
    ) -> Vec<U> {
        let outgoing = outgoing.into_iter().map(|value| encode(&value)).collect();
        self.exchange(topic, outgoing).iter().map(|bytes| decode(bytes)).collect()
    }

    /// Sends `value` to all ranks, and gives the value of each, in the order of the ranks.
    pub(crate) fn all_gather<T: Serialize + DeserializeOwned>(
        &self,
        topic: Topic,
        value: &T,
    ) -> Vec<T> {
        let incoming = self.exchange(topic, vec![encode(value); self.ranks()]);
        incoming.iter().map(|bytes| decode(bytes)).collect()
    }
}

/// What an exchange is about. If ranks name different topics, they are no longer in step.
#[derive(Clone, Copy)]
#[expect(missing_docs, reason = "they only tell exchanges apart")]
pub enum Topic {
    End,
    Failure,
    Identity,
    Command,
    Vote,
    Counts,
    Sum,
    Hash,
    Births,
    Migrants,
    Balance,
    Halo,
    Cells,
    Rows,
    Experiment,
}

fn encode(value: &impl Serialize) -> Vec<u8> {
    postcard::to_extend(value, Vec::new()).expect("the framework's types can be encoded")
}

fn decode<T: DeserializeOwned>(bytes: &[u8]) -> T {
    postcard::from_bytes(bytes).unwrap_or_else(|cause| fail_to_decode(&cause))
}

#[cold]
pub(super) fn fail_to_decode(cause: &dyn Display) -> ! {
    fail(Error::model(format!(
        "another rank has sent what this one cannot read ({cause}); start the same program on all"
    )))
}

/// The error for ranks that no longer make the same calls or hold the same values.
pub fn diverged() -> Error {
    Error::model(
        "the ranks have gone separate ways; take totals from what passes and sums return, and keep \
         atomics, locks, hash maps, the time of day and other generators out of the model",
    )
}

/// Fails a split run because of `what` the model does. `remedy` may be empty.
#[cold]
pub fn fail_unsplittable(what: &str, remedy: &str) -> ! {
    let remedy = if remedy.is_empty() { String::new() } else { format!("{remedy}, or ") };
    fail(Error::input(format!(
        "the model cannot be split over ranks, as {what}; {remedy}run it in one process"
    )))
}

/// Ends a split run that cannot tell where one packed value ends.
pub(crate) fn nests_too_deeply() -> ! {
    fail_unsplittable("one of its values nests too deeply", "keep it in a list")
}
