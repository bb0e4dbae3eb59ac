//! Exchanges and letters over MPI.
//!
//! It never calls a function that blocks. Those spin, and so starve ranks that share a core.

use std::collections::VecDeque;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use krab_core::plugin::ranks::Transport;
use krab_core::plugin::tasks::lock;
use mpi::Tag;
use mpi::point_to_point::MatchedReceiveVec;
use mpi::request::{Request, Scope, scope};
use mpi::topology::SimpleCommunicator;
use mpi::traits::{Communicator, CommunicatorCollectives, Destination, Source};

/// Every rank sends every other a head: the length of its message and, if that fits, the message.
const HEAD_BYTES: usize = 64;
const LENGTH_BYTES: usize = 8;
const SHORT: usize = HEAD_BYTES - LENGTH_BYTES;

/// MPI counts in 31 bits.
const PIECE_BYTES: usize = 1 << 30;

const BODY: Tag = 1;
const LETTER: Tag = 2;

/// A rank that has waited this long sleeps between tries, and leaves its core to others.
const PATIENCE: Duration = Duration::from_millis(20);
const NAP: Duration = Duration::from_micros(200);

pub(crate) struct MpiLink {
    ranks_on_host: usize,
    /// Letters that came while one was being sent. Whoever calls MPI holds this lock.
    inbox: Mutex<VecDeque<(usize, Vec<u8>)>>,
}

/// Not stored, as a communicator cannot be sent between threads.
fn world() -> SimpleCommunicator {
    SimpleCommunicator::world()
}

fn wait<'a, D: ?Sized, S: Scope<'a>>(mut request: Request<'a, D, S>, mut meanwhile: impl FnMut()) {
    let start = Instant::now();
    while let Err(unfinished) = request.test() {
        request = unfinished;
        meanwhile();
        if start.elapsed() < PATIENCE { std::thread::yield_now() } else { std::thread::sleep(NAP) }
    }
}

fn next_letter() -> Option<(usize, Vec<u8>)> {
    let (letter, status) =
        world().any_process().immediate_matched_probe_with_tag(LETTER)?.matched_receive_vec();
    Some((status.source_rank() as usize, letter))
}

impl MpiLink {
    pub(crate) fn new() -> Self {
        Self { ranks_on_host: world().split_shared(0).size() as usize, inbox: Mutex::default() }
    }
}

impl Transport for MpiLink {
    fn rank(&self) -> usize {
        world().rank() as usize
    }

    fn ranks(&self) -> usize {
        world().size() as usize
    }

    fn ranks_on_host(&self) -> usize {
        self.ranks_on_host
    }

    fn exchange(&self, mut outgoing: Vec<Vec<u8>>) -> Vec<Vec<u8>> {
        let (_turn, world) = (lock(&self.inbox), world());
        let own = std::mem::take(&mut outgoing[self.rank()]);
        let [mut ours, mut theirs] = [(); 2].map(|()| vec![0; HEAD_BYTES * outgoing.len()]);
        for (head, message) in ours.chunks_mut(HEAD_BYTES).zip(&outgoing) {
            head[..LENGTH_BYTES].copy_from_slice(&(message.len() as u64).to_le_bytes());
            if message.len() <= SHORT {
                head[LENGTH_BYTES..][..message.len()].copy_from_slice(message);
            }
        }
        scope(|scope| {
            wait(world.immediate_all_to_all_into(scope, &ours[..], &mut theirs[..]), || ())
        });
        let heads = theirs.chunks(HEAD_BYTES).filter_map(<[u8]>::split_first_chunk::<LENGTH_BYTES>);
        let message =
            |(length, rest): (&[u8; LENGTH_BYTES], &[u8])| match u64::from_le_bytes(*length)
                as usize
            {
                length @ ..=SHORT => rest[..length].to_vec(),
                length => vec![0; length],
            };
        let mut incoming: Vec<_> = heads.map(message).collect();
        scope(|scope| {
            let mut requests = Vec::new();
            for (rank, body) in (0..).zip(&mut incoming).filter(|one| one.1.len() > SHORT) {
                let from = world.process_at_rank(rank);
                requests.extend(
                    body.chunks_mut(PIECE_BYTES)
                        .map(|piece| from.immediate_receive_into_with_tag(scope, piece, BODY)),
                );
            }
            for (rank, body) in (0..).zip(&outgoing).filter(|one| one.1.len() > SHORT) {
                let to = world.process_at_rank(rank);
                requests.extend(
                    body.chunks(PIECE_BYTES)
                        .map(|piece| to.immediate_send_with_tag(scope, piece, BODY)),
                );
            }
            requests.into_iter().for_each(|request| wait(request, || ()));
        });
        incoming[self.rank()] = own;
        incoming
    }

    fn send(&self, to: usize, letter: Vec<u8>) {
        let (mut inbox, world) = (lock(&self.inbox), world());
        // Two ranks that write to each other at once would otherwise wait for ever.
        scope(|scope| {
            let request = world.process_at_rank(to as i32).immediate_send_with_tag(
                scope,
                &letter[..],
                LETTER,
            );
            wait(request, || inbox.extend(next_letter()));
        });
    }

    fn receive(&self) -> Option<(usize, Vec<u8>)> {
        lock(&self.inbox).pop_front().or_else(next_letter)
    }
}
