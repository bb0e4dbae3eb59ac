//! Tests of one world, or one experiment, split over several ranks. Threads stand in for the
//! processes.

mod equivalence;
mod experiments;
mod models;
mod refusals;

use std::ops::ControlFlow;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex};

use krab::{Error, Model, Parameters};
use krab_core::plugin::front_end::AnyModel;
use krab_core::plugin::ranks::{Communicator, Transport, follow};

/// The sender's rank, and the bytes.
type Message = (usize, Vec<u8>);

/// A transport over channels, in place of MPI.
struct ChannelTransport {
    rank: usize,
    /// The channels for exchanges: one to each rank, and one from each rank.
    exchanges: Mutex<(Vec<Sender<Vec<u8>>>, Vec<Receiver<Vec<u8>>>)>,
    senders: Vec<Sender<Message>>,
    inbox: Mutex<Receiver<Message>>,
}

impl Transport for ChannelTransport {
    fn rank(&self) -> usize {
        self.rank
    }

    fn ranks(&self) -> usize {
        self.senders.len()
    }

    fn ranks_on_host(&self) -> usize {
        self.ranks()
    }

    fn exchange(&self, outgoing: Vec<Vec<u8>>) -> Vec<Vec<u8>> {
        let (to, from) = &*self.exchanges.try_lock().unwrap();
        to.iter().zip(outgoing).for_each(|(to, bytes)| to.send(bytes).unwrap());
        from.iter().map(|from| from.recv().unwrap()).collect()
    }

    fn send(&self, to: usize, message: Vec<u8>) {
        self.senders[to].send((self.rank, message)).unwrap();
    }

    fn receive(&self) -> Option<Message> {
        self.inbox.lock().unwrap().try_recv().ok()
    }
}

fn communicators(ranks: usize) -> Vec<Arc<Communicator>> {
    let (senders, inboxes): (Vec<_>, Vec<_>) = (0..ranks).map(|_| channel()).unzip();
    let mut ends: Vec<_> = (0..ranks).map(|_| (Vec::new(), Vec::new())).collect();
    for (from, to) in (0..ranks).flat_map(|from| (0..ranks).map(move |to| (from, to))) {
        let (sender, receiver) = channel();
        ends[from].0.push(sender);
        ends[to].1.push(receiver);
    }
    let transports =
        ends.into_iter().zip(inboxes).enumerate().map(|(rank, (ends, inbox))| ChannelTransport {
            rank,
            exchanges: ends.into(),
            senders: senders.clone(),
            inbox: inbox.into(),
        });
    transports.map(|transport| Communicator::new(transport).into()).collect()
}

/// Runs `work` on every rank, and returns rank 0's result, or the job's error.
fn job<T: Send>(
    ranks: usize,
    work: impl Fn(&Arc<Communicator>) -> Result<Option<T>, Error> + Sync,
) -> Result<T, Error> {
    let as_rank = |communicator: Arc<Communicator>| {
        let outcome = work(&communicator);
        communicator.conclude(outcome.as_ref().map(drop).map_err(Error::clone)).and(outcome)
    };
    std::thread::scope(|scope| {
        let threads: Vec<_> = communicators(ranks)
            .into_iter()
            .map(|communicator| scope.spawn(|| as_rank(communicator)))
            .collect();
        let mut outcomes = threads.into_iter().map(|thread| thread.join().unwrap());
        outcomes.next().unwrap().map(Option::unwrap)
    })
}

/// Splits `model`, and lets `lead` use it on rank 0.
fn split<P: Parameters, T: Send>(
    ranks: usize,
    model: &Model<P>,
    lead: impl Fn(&Model<P>) -> Result<T, Error> + Sync,
) -> Result<T, Error> {
    job(ranks, |communicator| {
        // Ranks get different numbers of threads, which must not affect the result.
        let mut model = AnyModel::new(&model.clone().threads(1 + communicator.rank() % 2));
        model.split_over(communicator.clone());
        match communicator.rank() {
            0 => lead(&model.into_typed()).map(Some),
            _ => follow(&mut model.build()?, communicator, || ControlFlow::Continue(()))
                .map(|()| None),
        }
    })
}
