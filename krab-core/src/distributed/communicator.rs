//! The ranks of one job, and how they agree on its end.
//!
//! All that they do together is one kind of exchange. A rank that fails makes one more, with its
//! error, and so meets the others at whichever they have come to. Nobody is left waiting.

use std::sync::OnceLock;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::base::{Error, ErrorKind, catch, fail};
use crate::encoding::{pack, unpack_one};

/// Carries bytes between processes. One thread uses it at a time.
pub trait Link: Send + Sync {
    /// This process's number, from 0.
    fn rank(&self) -> usize;
    /// How many there are.
    fn ranks(&self) -> usize;
    /// How many of them share this one's cores and memory, itself included.
    fn ranks_on_host(&self) -> usize;
    /// Gives each rank its bytes, and waits for those of each. All ranks call it equally often.
    fn exchange(&self, outgoing: Vec<Vec<u8>>) -> Vec<Vec<u8>>;
    /// Sends a letter, apart from those exchanges. Letters to one rank keep their order.
    fn send(&self, to: usize, letter: Vec<u8>);
    /// A letter that has come, and who sent it.
    fn receive(&self) -> Option<(usize, Vec<u8>)>;
}

/// What an exchange is about. Ranks that disagree have gone separate ways.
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

const KINDS: [ErrorKind; 4] =
    [ErrorKind::Input, ErrorKind::Capacity, ErrorKind::Output, ErrorKind::Model];

/// This process among the ranks of a job.
pub struct Team {
    link: Box<dyn Link>,
    rank: usize,
    ranks: usize,
    verdict: OnceLock<Result<(), Error>>,
    bytes_sent: AtomicU64,
}

pub(crate) fn encode<T: Serialize>(value: &T) -> Vec<u8> {
    pack([value])
}

pub(crate) fn decode<T: DeserializeOwned>(bytes: &[u8]) -> T {
    unpack_one(bytes).unwrap_or_else(|cause| {
        let message = format!("another rank has sent what this one cannot read ({cause}); start the same program on all");
        fail(Error::model(message))
    })
}

impl Team {
    /// Over this link.
    pub fn new(link: impl Link + 'static) -> Self {
        let (rank, ranks) = (link.rank(), link.ranks());
        Self {
            link: Box::new(link),
            rank,
            ranks,
            verdict: OnceLock::new(),
            bytes_sent: AtomicU64::new(0),
        }
    }

    /// This process's number, from 0. Rank 0 leads, and alone writes and prints.
    #[inline]
    pub fn rank(&self) -> usize {
        self.rank
    }

    /// How many there are.
    pub fn ranks(&self) -> usize {
        self.ranks
    }

    /// What it talks through.
    pub fn link(&self) -> &dyn Link {
        &*self.link
    }

    /// What this rank has sent to the others in exchanges.
    pub fn bytes_sent(&self) -> u64 {
        self.bytes_sent.load(Relaxed)
    }

    /// Gives each rank its bytes, and gets those of each. An error once the job has ended.
    pub(crate) fn exchange(
        &self,
        topic: Topic,
        mut outgoing: Vec<Vec<u8>>,
    ) -> Result<Vec<Vec<u8>>, Error> {
        let ended = |verdict: &Result<(), Error>| {
            verdict.clone().err().unwrap_or_else(|| Error::model("the job has ended"))
        };
        self.verdict.get().map_or(Ok(()), |verdict| Err(ended(verdict)))?;
        let _zone = tracing::info_span!(target: "krab", "phase", zone = "exchange").entered();
        outgoing.iter_mut().for_each(|bytes| bytes.push(topic as u8));
        let sent = outgoing.iter().map(Vec::len).sum::<usize>() - outgoing[self.rank].len();
        self.bytes_sent.fetch_add(sent as u64, Relaxed);
        let mut incoming = self.link.exchange(outgoing);
        let topics: Vec<_> =
            incoming.iter_mut().map(|bytes| bytes.pop().unwrap_or(u8::MAX)).collect();
        let is_about = |topic: Topic| move |&theirs: &u8| theirs == topic as u8;
        let verdict = if let Some(rank) = topics.iter().position(is_about(Topic::Failure)) {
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
        Err(ended(self.verdict.get_or_init(|| verdict)))
    }

    /// Every rank's `value`.
    pub fn share<T: Serialize + DeserializeOwned>(
        &self,
        topic: Topic,
        value: &T,
    ) -> Result<Vec<T>, Error> {
        let incoming = self.exchange(topic, vec![encode(value); self.ranks])?;
        catch(|| Ok(incoming.iter().map(|bytes| decode(bytes)).collect()))
    }

    /// Refuses to begin unless all ranks have the same `identity`, a hash of what they were given.
    pub fn require_alike(&self, identity: u64) -> Result<(), Error> {
        match self.share(Topic::Identity, &identity)?.iter().position(|&theirs| theirs != identity)
        {
            Some(rank) => Err(Error::input(format!(
                "ranks {} and {rank} were given different jobs; start the same program with the same arguments and files on all",
                self.rank
            ))),
            None => Ok(()),
        }
    }

    /// Whether the job has ended, and how.
    pub fn verdict(&self) -> Option<&Result<(), Error>> {
        self.verdict.get()
    }

    /// Ends this rank's part, which each must do once. All get the error of the lowest that failed.
    pub fn conclude(&self, outcome: Result<(), Error>) -> Result<(), Error> {
        let (topic, bytes) = match outcome {
            Ok(()) => (Topic::End, Vec::new()),
            Err(error) => {
                let kind = KINDS.iter().position(|&kind| kind == error.kind()).unwrap_or(0);
                (Topic::Failure, [error.to_string().as_bytes(), &[kind as u8]].concat())
            }
        };
        _ = self.exchange(topic, vec![bytes; self.ranks]);
        self.verdict.get().cloned().expect("such an exchange ends the job")
    }
}

/// The error for ranks that no longer do the same.
pub fn diverged() -> Error {
    Error::model(
        "the ranks have gone separate ways; take totals from what passes and sums return, and keep \
         atomics, locks, hash maps, the time of day and other generators out of the model",
    )
}
