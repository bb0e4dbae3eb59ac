//! The ranks of one job, and how they agree on its end.
//!
//! All that the ranks do together goes through one kind of exchange. A rank that fails sends its
//! error in the next exchange. The other ranks receive it there, and stop, so none is left waiting.

use std::sync::OnceLock;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::gather::{concatenate_rows, merge_rows};
use super::merge_keys::merge_keys;
use crate::base::{Error, ErrorKind, catch, fail};
use crate::context::{Distribution, RowKey, Topic, diverged};
use crate::encoding::{PackRange, Sink};

/// Carries bytes between processes. One thread uses it at a time.
pub trait Transport: Send + Sync {
    /// This process's number, from 0.
    fn rank(&self) -> usize;
    /// How many ranks there are.
    fn ranks(&self) -> usize;
    /// How many ranks share this rank's memory, itself included.
    fn ranks_on_host(&self) -> usize;
    /// How many of those run on the same cores. There are fewer if a launcher has bound each to its own.
    fn ranks_on_cores(&self) -> usize {
        self.ranks_on_host()
    }
    /// Sends `outgoing[r]` to rank `r`, and waits for the bytes that each rank sends to this one.
    /// All ranks must call it equally often.
    fn exchange(&self, outgoing: Vec<Vec<u8>>) -> Vec<Vec<u8>>;
    /// Sends a message to one rank, outside of the exchanges. Messages to one rank keep their
    /// order.
    fn send(&self, to: usize, one: Vec<u8>);
    /// The next message that has arrived, if any, with the rank that sent it.
    fn receive(&self) -> Option<(usize, Vec<u8>)>;
}

/// The kinds of error. A rank sends an error's kind as its index here.
const KINDS: [ErrorKind; 4] =
    [ErrorKind::Input, ErrorKind::Capacity, ErrorKind::Output, ErrorKind::Model];

/// This process's connection to the other ranks of a job.
pub struct Communicator {
    transport: Box<dyn Transport>,
    rank: usize,
    ranks: usize,
    conclusion: OnceLock<Result<(), Error>>,
    bytes_sent: AtomicU64,
}

impl Communicator {
    /// A communicator that uses `transport`.
    pub fn new(transport: impl Transport + 'static) -> Self {
        let (rank, ranks) = (transport.rank(), transport.ranks());
        Self {
            transport: Box::new(transport),
            rank,
            ranks,
            conclusion: OnceLock::new(),
            bytes_sent: AtomicU64::new(0),
        }
    }

    /// This process's number, from 0. Rank 0 leads, and alone writes and prints.
    #[inline]
    pub fn rank(&self) -> usize {
        self.rank
    }

    /// How many ranks there are.
    pub fn ranks(&self) -> usize {
        self.ranks
    }

    /// The transport that it uses.
    pub fn transport(&self) -> &dyn Transport {
        &*self.transport
    }

    /// How many bytes this rank has sent to the others in exchanges.
    pub fn bytes_sent(&self) -> u64 {
        self.bytes_sent.load(Relaxed)
    }

    /// Sends `outgoing[r]` to rank `r`, and returns what each rank has sent to this one. An error
    /// once the job has ended.
    fn try_exchange(
        &self,
        topic: Topic,
        mut outgoing: Vec<Vec<u8>>,
    ) -> Result<Vec<Vec<u8>>, Error> {
        let ended = |conclusion: &Result<(), Error>| {
            conclusion.clone().err().unwrap_or_else(|| Error::model("the job has ended"))
        };
        self.conclusion.get().map_or(Ok(()), |conclusion| Err(ended(conclusion)))?;
        let _zone = tracing::info_span!(target: "krab", "phase", zone = "exchange").entered();
        outgoing.iter_mut().for_each(|bytes| bytes.push(topic as u8));
        let sent = outgoing.iter().map(Vec::len).sum::<usize>() - outgoing[self.rank].len();
        self.bytes_sent.fetch_add(sent as u64, Relaxed);
        let mut incoming = self.transport.exchange(outgoing);
        let topics: Vec<_> =
            incoming.iter_mut().map(|bytes| bytes.pop().unwrap_or(u8::MAX)).collect();
        let is_about = |topic: Topic| move |&theirs: &u8| theirs == topic as u8;
        let conclusion = if let Some(rank) = topics.iter().position(is_about(Topic::Failure)) {
            let kind = incoming[rank].pop().and_then(|kind| KINDS.get(usize::from(kind)).copied());
            let error = Error::new(
                kind.unwrap_or(ErrorKind::Model),
                String::from_utf8_lossy(&incoming[rank]),
            );
            Err(if rank == 0 { error } else { error.within(format!("rank {rank}")) })
        } else if is_about(Topic::End)(&topics[0])
            && topics.iter().all(|one| is_about(Topic::End)(one) || is_about(Topic::Command)(one))
        {
            Ok(())
        } else if topics.iter().all(is_about(topic)) {
            return Ok(incoming);
        } else {
            Err(diverged())
        };
        Err(ended(self.conclusion.get_or_init(|| conclusion)))
    }

    /// Sends `value` to all ranks, and gives the value of each, in the order of the ranks.
    pub fn all_gather<T: Serialize + DeserializeOwned>(
        &self,
        topic: Topic,
        value: &T,
    ) -> Result<Vec<T>, Error> {
        catch(|| Ok((self as &dyn Distribution).all_gather(topic, value)))
    }

    /// Refuses to begin unless all ranks have the same `identity`, a hash of what they were given.
    pub fn require_same_job(&self, identity: u64) -> Result<(), Error> {
        match self
            .all_gather(Topic::Identity, &identity)?
            .iter()
            .position(|&theirs| theirs != identity)
        {
            Some(rank) => Err(Error::input(format!(
                "ranks {} and {rank} were given different jobs; start the same program with the same arguments and files on all",
                self.rank
            ))),
            None => Ok(()),
        }
    }

    /// Whether the job has ended, and how.
    pub fn conclusion(&self) -> Option<&Result<(), Error>> {
        self.conclusion.get()
    }

    /// Ends this rank's part of the job. Each rank must call it once. If any rank has failed, all
    /// get the error of the lowest such rank.
    pub fn conclude(&self, outcome: Result<(), Error>) -> Result<(), Error> {
        let (topic, bytes) = match outcome {
            Ok(()) => (Topic::End, Vec::new()),
            Err(error) => {
                let kind = KINDS.iter().position(|&kind| kind == error.kind()).unwrap_or(0);
                (Topic::Failure, [error.to_string().as_bytes(), &[kind as u8]].concat())
            }
        };
        _ = self.try_exchange(topic, vec![bytes; self.ranks]);
        self.conclusion.get().cloned().expect("such an exchange ends the job")
    }
}

impl Distribution for Communicator {
    fn rank(&self) -> usize {
        self.rank
    }

    fn ranks(&self) -> usize {
        self.ranks
    }

    fn exchange(&self, topic: Topic, outgoing: Vec<Vec<u8>>) -> Vec<Vec<u8>> {
        self.try_exchange(topic, outgoing).unwrap_or_else(|error| fail(error))
    }

    fn merge_keys(&self, keys: &[u64], take: &mut dyn FnMut(usize, u32)) -> usize {
        merge_keys(self, keys, take)
    }

    fn merge_rows(
        &self,
        sink: &mut Sink<'_>,
        count: usize,
        key: &RowKey<'_>,
        parts: &PackRange<'_>,
    ) {
        merge_rows(self, sink, count, key, parts);
    }

    fn concatenate_rows(&self, sink: &mut Sink<'_>, count: usize, parts: &PackRange<'_>) {
        concatenate_rows(self, sink, count, parts);
    }
}
