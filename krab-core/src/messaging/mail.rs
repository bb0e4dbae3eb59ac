//! Messages to an agent's id.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use bevy_ecs::system::{Res, ResMut, SystemParam};
use rayon::prelude::*;

use crate::access::{Me, Scene, SceneAccess, request};
use crate::base::{CHUNK, Data, Keyed, Reservation, Sorter, bits_for, each_task, short_name};
use crate::context::Context;
use crate::encoding::{Blocks, Hasher, Part, PartKind, Sink, pack, pack_rows};
use crate::lifecycle::{PhaseEffects, Request, RequestBody};
use crate::snapshot::{Attributes, Role, State};
use crate::storage::{AgentId, Lookup};

/// The messages of type `M` that were sent in earlier phases. A phase asks for it as a parameter,
/// once [`Builder::mail`](crate::Builder::mail) has declared it.
///
/// A message waits until it is read, or its addressee dies.
///
/// ```
/// # use krab::prelude::*;
/// #[derive(Component)]
/// struct Purse(u64);
///
/// #[derive(Kind)]
/// struct Citizen(Purse);
///
/// #[derive(Data, Clone)]
/// struct Tax(u64);
///
/// fn pay(mut citizens: Agents<Citizen>) {
///     citizens.par_each(|me, ()| me.send(AgentId::new(0), Tax(2)));
/// }
///
/// fn collect(mut citizens: Agents<Citizen, &mut Purse>, taxes: Mail<Tax>) {
///     citizens.par_each(|me, purse| purse.0 += taxes.read(me.id()).map(|(_, tax)| tax.0).sum::<u64>());
/// }
///
/// let mut sim = Model::new("taxes", |sim, _: &NoParams| {
///     sim.agents::<Citizen>("citizens").mail::<Tax>("taxes").phase("pay", pay).phase("collect", collect);
///     sim.setup("populate", |mut spawner: Spawner| spawner.spawn_n(10, |_| Citizen(Purse(0))));
/// })
/// .build()?;
/// sim.run(3)?;
/// assert_eq!(sim.inspect(|all: Agents<Citizen, &Purse>| all.get(AgentId::new(0)).unwrap().0)?, 60);
/// # Ok::<(), krab::Error>(())
/// ```
#[doc(alias = "message")]
#[derive(SystemParam)]
pub struct Mail<'w, M: Data + Clone> {
    mailbox: Res<'w, Mailbox<M>>,
}

impl<M: Data + Clone> Mail<'_, M> {
    /// The sender and content of each message to `agent`. These messages are removed when the phase
    /// ends.
    ///
    /// They come in the order (step, phase, pass, sender's id, call).
    #[inline]
    pub fn read(&self, agent: impl Lookup) -> impl ExactSizeIterator<Item = (AgentId, &M)> {
        self.mailbox.context.require_phase();
        self.mailbox.contents(self.mailbox.mark_read(agent.agent_id()))
    }

    /// Like [`read`](Self::read), but does not remove the messages.
    #[inline]
    pub fn peek(&self, agent: impl Lookup) -> impl ExactSizeIterator<Item = (AgentId, &M)> {
        self.mailbox.contents(self.mailbox.addressed_to(agent.agent_id()))
    }

    /// How many messages were waiting when the phase began.
    pub fn waiting(&self) -> usize {
        self.mailbox.messages.len()
    }
}

impl Me<'_> {
    /// Sends a message to an agent of any kind. The addressee can read it from the next phase on.
    #[inline]
    pub fn send<M: Data + Clone>(&mut self, to: impl Lookup, message: M) {
        request(self, SendRequest(to.agent_id(), message));
    }
}

impl<A: SceneAccess> Scene<'_, A> {
    /// Like [`Me::send`]: the message can be read from the next phase on, not at once.
    pub fn send<M: Data + Clone>(&mut self, from: impl Lookup, to: impl Lookup, message: M) {
        self.request(from, SendRequest(to.agent_id(), message));
    }
}

/// A request to send a message to this agent.
pub(crate) struct SendRequest<M>(AgentId, M);

impl<M: Data> RequestBody for SendRequest<M> {
    fn undeclared() -> String {
        let name = short_name::<M>();
        format!("an agent sends a `{name}`; declare it with `sim.mail::<{name}>(\"name\")`")
    }
}

#[derive(Clone)]
struct Message<M> {
    to: AgentId,
    /// When the message was sent: the number of its delivery, and then its pass.
    sent: (u64, u32),
    from: AgentId,
    message: M,
}

/// All waiting messages of type `M`.
#[derive(bevy_ecs::resource::Resource)]
pub(crate) struct Mailbox<M: Data> {
    context: Arc<Context>,
    /// Sorted by addressee, and then in the order of reading.
    messages: Vec<Message<M>>,
    /// One flag for each message. It is set on an addressee's first message once that addressee's
    /// mail has been read.
    is_read: Vec<AtomicBool>,
    any_read: AtomicBool,
    deliveries: u64,
    buckets: Buckets,
    /// Where each bucket starts among the messages, and where the last ends.
    starts: Vec<u32>,
    sorter: Sorter<u32>,
    spare: Vec<Message<M>>,
    reservation: Reservation,
}

/// Divides a range of ids into equal buckets, at most about twice as many as there are messages.
#[derive(Clone, Copy, Default)]
struct Buckets {
    first: u64,
    shift: u32,
}

impl Buckets {
    #[inline]
    fn of(self, id: AgentId) -> usize {
        (id.0.wrapping_sub(self.first) >> self.shift) as usize
    }
}

impl<M: Data + Clone> Mailbox<M> {
    pub(crate) fn new(context: Arc<Context>) -> Self {
        Self {
            context,
            messages: Vec::new(),
            is_read: Vec::new(),
            any_read: AtomicBool::new(false),
            deliveries: 0,
            buckets: Buckets::default(),
            starts: Vec::new(),
            sorter: Sorter::default(),
            spare: Vec::new(),
            reservation: Reservation::default(),
        }
    }

    /// The request handler: drops the mail of the dead, and delivers what a phase has sent.
    pub(crate) fn handle_requests(mut mailbox: ResMut<Self>, phase: PhaseEffects) {
        phase.deaths().iter().for_each(|&id| _ = mailbox.mark_read(id));
        phase.requests(|sent| mailbox.deliver(sent, &phase));
    }

    #[inline]
    fn addressed_to(&self, id: AgentId) -> Range<usize> {
        let bounds = self.starts.get(self.buckets.of(id)..).and_then(|rest| rest.first_chunk());
        let [start, end] = bounds.map_or([0; 2], |bounds| bounds.map(|bound| bound as usize));
        if self.buckets.shift == 0 {
            return start..end;
        }
        let bucket = &self.messages[start..end];
        start + bucket.partition_point(|message| message.to < id)
            ..start + bucket.partition_point(|message| message.to <= id)
    }

    /// Marks the messages to `id` for removal when the phase ends, and returns their range.
    #[inline]
    fn mark_read(&self, id: AgentId) -> Range<usize> {
        let messages = self.addressed_to(id);
        if !messages.is_empty() {
            self.is_read[messages.start].store(true, Relaxed);
            if !self.any_read.load(Relaxed) {
                self.any_read.store(true, Relaxed);
            }
        }
        messages
    }

    #[inline]
    fn contents(&self, messages: Range<usize>) -> impl ExactSizeIterator<Item = (AgentId, &M)> {
        self.messages[messages].iter().map(|message| (message.from, &message.message))
    }

    /// Removes the messages that have been read, and adds those `sent` to living agents.
    fn deliver(&mut self, sent: &mut Vec<Request<SendRequest<M>>>, phase: &PhaseEffects<'_>) {
        if std::mem::take(self.any_read.get_mut()) {
            let (mut flags, mut last_reader) = (self.is_read.iter_mut(), None);
            self.messages.retain(|message| {
                let is_read = flags.next().is_some_and(|mark| *mark.get_mut());
                last_reader = if is_read { Some(message.to) } else { last_reader };
                last_reader != Some(message.to)
            });
        } else if sent.is_empty() && self.is_read.len() == self.messages.len() {
            return;
        }
        self.make_room(sent.len());
        self.deliveries += 1;
        let delivery = self.deliveries;
        self.messages.extend(sent.drain(..).map(|Request { pass, from, body }| Message {
            to: body.0,
            sent: (delivery, pass),
            from,
            message: body.1,
        }));
        self.sort(phase);
        self.is_read.clear();
        self.is_read.resize_with(self.messages.len(), AtomicBool::default);
    }

    fn make_room(&mut self, more: usize) {
        let (count, what) = (self.messages.len() + more, "messages that nobody has read");
        self.reservation.cover(
            self.context.memory(),
            count,
            2 * size_of::<Message<M>>() + 25,
            what,
        );
    }

    fn sort(&mut self, phase: &PhaseEffects<'_>) {
        let Self { messages, starts, sorter, spare, .. } = self;
        let addressees = messages.iter().map(|message| message.to).filter(|&id| phase.was_born(id));
        let (first, last) = addressees.fold((u64::MAX, 0), |(a, b), id| (a.min(id.0), b.max(id.0)));
        let (first, span) = (first.min(last), last.saturating_sub(first));
        let buckets = Buckets { first, shift: bits_for(span / (2 * messages.len() as u64 + 1)) };
        let discard_bucket = buckets.of(AgentId(last)) + 1;

        let chunks =
            (messages.par_chunks(CHUNK), sorter.records(messages.len()).par_chunks_mut(CHUNK));
        each_task("mail", chunks, |chunk, (messages, records)| {
            for (place, (message, record)) in (chunk * CHUNK..).zip(messages.iter().zip(records)) {
                let key = if phase.is_alive(message.to) {
                    buckets.of(message.to)
                } else {
                    discard_bucket
                };
                *record = Keyed { key: key as u32, value: place as u32 };
            }
        });
        let sorted = &*sorter.sort("mail", 0, bits_for(discard_bucket as u64));
        let sorted =
            &sorted[..sorted.partition_point(|record| (record.key as usize) < discard_bucket)];
        let moved =
            sorted.par_iter().with_min_len(CHUNK).map(|at| messages[at.value as usize].clone());
        moved.collect_into_vec(spare);
        std::mem::swap(messages, spare);
        spare.clear();

        // Stable, as the messages of one sender and pass are in the order of its calls.
        let order = |message: &Message<M>| (message.to, message.sent, message.from);
        let same_bucket = |a: &Message<M>, b: &Message<M>| buckets.of(a.to) == buckets.of(b.to);
        if messages.len() > CHUNK {
            messages.par_chunk_by_mut(same_bucket).for_each(|bucket| bucket.sort_by_key(order));
        } else {
            messages.chunk_by_mut(same_bucket).for_each(|bucket| bucket.sort_by_key(order));
        }
        starts.clear();
        starts.resize(discard_bucket + 1, 0);
        sorted.iter().for_each(|record| starts[record.key as usize] += 1);
        starts.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
        self.buckets = buckets;
    }
}

impl<M: Data + Clone> State for Mailbox<M> {
    const ROLE: Role = Role::Mail;

    fn parts() -> Vec<Part> {
        let id = |name| Part::named::<AgentId>(name, PartKind::Key);
        vec![id("to"), id("from"), Part::value::<M>()]
    }

    fn save(&self, sink: &mut Sink<'_>) {
        pack_rows(sink, self.messages.iter(), |all| {
            let (to, from) =
                (all.iter().map(|message| message.to), all.iter().map(|message| message.from));
            vec![pack(to), pack(from), pack(all.iter().map(|message| &message.message))]
        });
    }

    /// The messages have no flags in `is_read` yet. That tells the request handler to sort them.
    fn load(&mut self, _: &Attributes, blocks: &mut Blocks<'_>) {
        for block in blocks {
            self.make_room(block.rows);
            for ((to, from), message) in block.unpack(0).zip(block.unpack(1)).zip(block.unpack(2)) {
                let sent = (0, self.messages.len() as u32);
                self.messages.push(Message { to, sent, from, message });
            }
        }
    }

    fn hash(&self) -> u64 {
        let hash_inbox = |inbox: &[Message<M>]| {
            let mut hasher = Hasher::new(inbox[0].to.0);
            inbox.iter().for_each(|message| hasher.add(&(message.from, &message.message)));
            hasher.finish()
        };
        self.messages.chunk_by(|a, b| a.to == b.to).map(hash_inbox).fold(0, u64::wrapping_add)
    }
}
