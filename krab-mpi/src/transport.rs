//! The `Transport` over MPI: exchanges among all ranks, and messages from one rank to another.
//!
//! Waiting is done by polling, never in a blocking MPI call. Blocking calls spin, and so starve
//! ranks that share a core.

use std::collections::VecDeque;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use krab_core::plugin::ranks::Transport;
use krab_core::plugin::state::Hasher;
use krab_core::plugin::tasks::lock;
use mpi::Tag;
use mpi::point_to_point::MatchedReceiveVec;
use mpi::request::{Request, Scope, scope};
use mpi::topology::SimpleCommunicator;
use mpi::traits::{Communicator, CommunicatorCollectives, Destination, Source};

/// In an exchange, every rank first sends every other a header of this size. It holds the message's
/// length and, if it fits, the message. A longer message follows as a body.
const HEADER_BYTES: usize = 64;
const LENGTH_BYTES: usize = 8;
const MAX_INLINE_BYTES: usize = HEADER_BYTES - LENGTH_BYTES;

/// MPI's counts have 31 bits, so a long body is sent in chunks.
const MAX_CHUNK_BYTES: usize = 1 << 30;

const BODY_TAG: Tag = 1;
const MESSAGE_TAG: Tag = 2;

/// A rank that has waited this long sleeps between tries, and leaves its core to others.
const SPIN_TIME: Duration = Duration::from_millis(20);
const SLEEP_TIME: Duration = Duration::from_micros(200);

pub(crate) struct MpiTransport {
    ranks_on_host: usize,
    ranks_on_cores: usize,
    /// Messages that arrived while this rank was sending, each with its sender. A thread holds this
    /// lock while it calls MPI.
    inbox: Mutex<VecDeque<(usize, Vec<u8>)>>,
}

/// MPI's world communicator. It is not stored, as it cannot be sent between threads.
fn world() -> SimpleCommunicator {
    SimpleCommunicator::world()
}

fn wait<'a, D: ?Sized, S: Scope<'a>>(mut request: Request<'a, D, S>, mut meanwhile: impl FnMut()) {
    let start = Instant::now();
    while let Err(unfinished) = request.test() {
        request = unfinished;
        meanwhile();
        if start.elapsed() < SPIN_TIME {
            std::thread::yield_now()
        } else {
            std::thread::sleep(SLEEP_TIME)
        }
    }
}

fn next_message() -> Option<(usize, Vec<u8>)> {
    let (message, status) =
        world().any_process().immediate_matched_probe_with_tag(MESSAGE_TAG)?.matched_receive_vec();
    Some((status.source_rank() as usize, message))
}

/// The cores that this process is bound to, where the system tells.
fn allowed_cores() -> Option<String> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    status.lines().find(|line| line.starts_with("Cpus_allowed_list")).map(str::to_owned)
}

impl MpiTransport {
    pub(crate) fn new() -> Self {
        let (host, own_cores) = (world().split_shared(0), Hasher::of(0, &allowed_cores()));
        let mut all_cores = vec![0; host.size() as usize];
        host.all_gather_into(&own_cores, &mut all_cores[..]);
        let ranks_on_cores = all_cores.iter().filter(|&&cores| cores == own_cores).count();
        Self { ranks_on_host: all_cores.len(), ranks_on_cores, inbox: Mutex::default() }
    }
}

impl Transport for MpiTransport {
    fn rank(&self) -> usize {
        world().rank() as usize
    }

    fn ranks(&self) -> usize {
        world().size() as usize
    }

    fn ranks_on_host(&self) -> usize {
        self.ranks_on_host
    }

    fn ranks_on_cores(&self) -> usize {
        self.ranks_on_cores
    }

    fn exchange(&self, mut outgoing: Vec<Vec<u8>>) -> Vec<Vec<u8>> {
        let (_mpi_lock, world) = (lock(&self.inbox), world());
        let own = std::mem::take(&mut outgoing[self.rank()]);
        let [mut sent_headers, mut received_headers] =
            [(); 2].map(|()| vec![0; HEADER_BYTES * outgoing.len()]);
        for (header, message) in sent_headers.chunks_mut(HEADER_BYTES).zip(&outgoing) {
            header[..LENGTH_BYTES].copy_from_slice(&(message.len() as u64).to_le_bytes());
            if message.len() <= MAX_INLINE_BYTES {
                header[LENGTH_BYTES..][..message.len()].copy_from_slice(message);
            }
        }
        scope(|scope| {
            wait(
                world.immediate_all_to_all_into(
                    scope,
                    &sent_headers[..],
                    &mut received_headers[..],
                ),
                || (),
            )
        });
        let headers = received_headers
            .chunks(HEADER_BYTES)
            .filter_map(<[u8]>::split_first_chunk::<LENGTH_BYTES>);
        let message =
            |(length, rest): (&[u8; LENGTH_BYTES], &[u8])| match u64::from_le_bytes(*length)
                as usize
            {
                length @ ..=MAX_INLINE_BYTES => rest[..length].to_vec(),
                length => vec![0; length],
            };
        let mut incoming: Vec<_> = headers.map(message).collect();
        scope(|scope| {
            let mut requests = Vec::new();
            for (rank, body) in
                (0..).zip(&mut incoming).filter(|(_, body)| body.len() > MAX_INLINE_BYTES)
            {
                let from = world.process_at_rank(rank);
                requests.extend(
                    body.chunks_mut(MAX_CHUNK_BYTES)
                        .map(|chunk| from.immediate_receive_into_with_tag(scope, chunk, BODY_TAG)),
                );
            }
            for (rank, body) in
                (0..).zip(&outgoing).filter(|(_, body)| body.len() > MAX_INLINE_BYTES)
            {
                let to = world.process_at_rank(rank);
                requests.extend(
                    body.chunks(MAX_CHUNK_BYTES)
                        .map(|chunk| to.immediate_send_with_tag(scope, chunk, BODY_TAG)),
                );
            }
            requests.into_iter().for_each(|request| wait(request, || ()));
        });
        incoming[self.rank()] = own;
        incoming
    }

    fn send(&self, to: usize, message: Vec<u8>) {
        let (mut inbox, world) = (lock(&self.inbox), world());
        // Receive while waiting, or two ranks that send to each other at once would wait for ever.
        scope(|scope| {
            let request = world.process_at_rank(to as i32).immediate_send_with_tag(
                scope,
                &message[..],
                MESSAGE_TAG,
            );
            wait(request, || inbox.extend(next_message()));
        });
    }

    fn receive(&self) -> Option<(usize, Vec<u8>)> {
        lock(&self.inbox).pop_front().or_else(next_message)
    }
}
