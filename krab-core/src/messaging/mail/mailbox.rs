//! The messages that wait, sorted by addressee.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use bevy_ecs::system::ResMut;
use rayon::prelude::*;

use super::SendRequest;
use super::delivery::{Buckets, Envelope, MailSorter};
use crate::base::{
    CHUNK, Data, LOOKAHEAD, Reservation, each_task, grown_to, in_parallel, prefetch,
};
use crate::context::Context;
use crate::encoding::{Blocks, Hasher, Part, PartKind, Sink, pack, pack_rows};
use crate::lifecycle::{PhaseEffects, Request};
use crate::snapshot::{Attributes, Role, State};
use crate::storage::AgentId;

pub(super) struct Message<M> {
    pub(super) to: AgentId,
    pub(super) from: AgentId,
    pub(super) body: M,
}

/// All waiting messages of type `M`.
#[derive(bevy_ecs::resource::Resource)]
pub(crate) struct Mailbox<M: Data> {
    pub(super) context: Arc<Context>,
    /// Sorted by addressee, and then in the order of reading, unless `is_unsorted`.
    messages: Vec<Message<M>>,
    /// Whether the messages have just been loaded. The request handler sorts them before any phase runs.
    is_unsorted: bool,
    buckets: Buckets,
    /// A flag for each addressee, at the index that [`Buckets::flag_of`] gives.
    is_read: Vec<AtomicBool>,
    any_read: AtomicBool,
    sorter: MailSorter,
    spare: Vec<Message<M>>,
    reservation: Reservation,
}

impl<M: Data + Clone> Mailbox<M> {
    pub(crate) fn new(context: Arc<Context>) -> Self {
        let (messages, buckets, is_read, any_read, sorter, spare, reservation) = Default::default();
        Self {
            context,
            messages,
            is_unsorted: false,
            buckets,
            is_read,
            any_read,
            sorter,
            spare,
            reservation,
        }
    }

    /// The request handler: drops the mail of the dead, and delivers what a phase has sent.
    pub(crate) fn handle_requests(mut mailbox: ResMut<Self>, phase: PhaseEffects) {
        phase.deaths().iter().for_each(|&id| _ = mailbox.read(id));
        phase.requests(|sent| {
            if std::mem::take(mailbox.any_read.get_mut()) || mailbox.is_unsorted || !sent.is_empty()
            {
                mailbox.deliver(sent, &phase);
                sent.clear();
            }
        });
    }

    pub(super) fn sorted(&self) -> &[Message<M>] {
        assert!(!self.is_unsorted, "loaded mail is sorted before a phase runs");
        &self.messages
    }

    #[inline]
    fn addressed_to(&self, id: AgentId) -> Range<usize> {
        self.buckets.addressed_to(id, &self.messages, |message| message.to)
    }

    #[inline]
    pub(super) fn peek(&self, id: AgentId) -> &[Message<M>] {
        &self.messages[self.addressed_to(id)]
    }

    /// The messages to `id`, which are removed when the phase ends.
    #[inline]
    pub(super) fn read(&self, id: AgentId) -> &[Message<M>] {
        let own = self.addressed_to(id);
        self.mark_read(id, own.clone());
        &self.messages[own]
    }

    /// Marks the messages to `id` for removal. `own` is their range.
    #[inline]
    pub(super) fn mark_read(&self, id: AgentId, own: Range<usize>) {
        if !self.any_read.load(Relaxed) {
            if own.is_empty() {
                return;
            }
            self.any_read.store(true, Relaxed);
            self.context.note_pending_work();
        }
        if let Some(flag) = self.is_read.get(self.buckets.flag_of(id, || own)) {
            flag.store(true, Relaxed);
        }
    }

    /// Removes the messages that have been read, and adds those `sent` to living agents.
    fn deliver(&mut self, sent: &[Request<SendRequest<M>>], phase: &PhaseEffects<'_>) {
        self.make_room(sent.len());
        let (mut sorter, old) = (std::mem::take(&mut self.sorter), &self.messages[..]);
        let is_read = |to| {
            let flag = self.is_read.get(self.buckets.flag_of(to, || self.addressed_to(to)));
            flag.is_some_and(|flag| flag.load(Relaxed))
        };
        let envelope = |nth: usize| match old.get(nth) {
            Some(&Message { to, .. }) => (!is_read(to)).then_some(Envelope { to, sent: None }),
            None => {
                let Request { pass, from, body } = &sent[nth - old.len()];
                Some(Envelope { to: body.0, sent: Some((*pass, *from)) })
            }
        };
        let (order, buckets) = sorter.sort(old.len() + sent.len(), envelope, phase);

        let message = |&nth: &u32| match old.get(nth as usize) {
            Some(Message { to, from, body }) => {
                Message { to: *to, from: *from, body: body.clone() }
            }
            None => {
                let Request { from, body, .. } = &sent[nth as usize - old.len()];
                Message { to: body.0, from: *from, body: body.1.clone() }
            }
        };
        let sorted = order.par_iter().enumerate().with_min_len(CHUNK).map(|(place, nth)| {
            order
                .get(place + LOOKAHEAD)
                .inspect(|&&soon| prefetch(sent, (soon as usize).wrapping_sub(old.len())));
            message(nth)
        });
        in_parallel(order.len(), || sorted.collect_into_vec(&mut self.spare));
        std::mem::swap(&mut self.messages, &mut self.spare);
        self.spare.clear();

        sorter.reuse(std::mem::replace(&mut self.buckets, buckets));
        let flag_count = self.buckets.flag_count();
        self.is_read.truncate(flag_count);
        let flags = grown_to(&mut self.is_read, flag_count).par_chunks_mut(64 * CHUNK);
        each_task("mail", flags, |_, flags| flags.fill_with(AtomicBool::default));
        (self.sorter, self.is_unsorted) = (sorter, false);
    }

    fn make_room(&mut self, more: usize) {
        let (count, what) = (self.messages.len() + more, "messages that nobody has read");
        let bytes_each = 2 * size_of::<Message<M>>() + MailSorter::BYTES_PER_MESSAGE;
        self.reservation.cover(self.context.memory(), count, bytes_each, what);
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
            vec![pack(to), pack(from), pack(all.iter().map(|message| &message.body))]
        });
    }

    fn load(&mut self, _: &Attributes, blocks: &mut Blocks<'_>) {
        self.is_unsorted = true;
        for block in blocks {
            self.make_room(block.rows);
            let rows = block.unpack(0).zip(block.unpack(1)).zip(block.unpack(2));
            self.messages.extend(rows.map(|((to, from), body)| Message { to, from, body }));
        }
    }

    fn hash(&self) -> u64 {
        let hash_inbox = |inbox: &[Message<M>]| {
            let mut hasher = Hasher::new(inbox[0].to.0);
            inbox.iter().for_each(|message| hasher.add(&(message.from, &message.body)));
            hasher.finish()
        };
        self.messages.chunk_by(|a, b| a.to == b.to).map(hash_inbox).fold(0, u64::wrapping_add)
    }
}
