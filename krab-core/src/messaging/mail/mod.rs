//! Messages to an agent's id.
#![expect(unsafe_code, reason = "a pass over the addressees relies on the order of the messages")]

mod delivery;
mod mailbox;

use bevy_ecs::system::{Res, SystemParam};

pub(crate) use self::mailbox::Mailbox;
use self::mailbox::Message;
use crate::access::{Agents, Me, Scene, SceneAccess, request};
use crate::base::{Data, Summable, short_name};
use crate::lifecycle::RequestBody;
use crate::storage::{AgentId, Fetch, Kind, Lookup};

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
    /// If few agents have mail, [`par_each_with_mail`](crate::Agents::par_each_with_mail) is quicker than a full pass.
    ///
    /// They come in the order (step, phase, pass, sender's id, call).
    #[inline]
    pub fn read(&self, agent: impl Lookup) -> impl ExactSizeIterator<Item = (AgentId, &M)> {
        self.mailbox.context.require_phase();
        Inbox(self.mailbox.read(agent.agent_id()).iter())
    }

    /// Like [`read`](Self::read), but does not remove the messages.
    #[inline]
    pub fn peek(&self, agent: impl Lookup) -> impl ExactSizeIterator<Item = (AgentId, &M)> {
        Inbox(self.mailbox.peek(agent.agent_id()).iter())
    }

    /// How many messages were waiting when the phase began.
    pub fn waiting(&self) -> usize {
        self.mailbox.sorted().len()
    }
}

/// The sender and content of each message to one agent, in the order of [`Mail::read`].
pub struct Inbox<'a, M>(std::slice::Iter<'a, Message<M>>);

impl<'a, M> Iterator for Inbox<'a, M> {
    type Item = (AgentId, &'a M);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        self.0.next().map(|message| (message.from, &message.body))
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        self.0.size_hint()
    }
}

impl<M> ExactSizeIterator for Inbox<'_, M> {}

impl<K: Kind, D: Fetch> Agents<'_, K, D> {
    /// A pass over only the agents that have `mail`, whose cost follows the number of messages. Each
    /// agent gets its messages, which count as [read](Mail::read). Sleeping agents keep theirs.
    ///
    /// ```
    /// # use krab::prelude::*;
    /// # #[derive(Component)] struct Purse(u64);
    /// # #[derive(Kind)] struct Citizen(Purse);
    /// # #[derive(Data, Clone)] struct Tax(u64);
    /// fn collect(mut citizens: Agents<Citizen, &mut Purse>, taxes: Mail<Tax>) {
    ///     citizens.par_each_with_mail(&taxes, |_, purse, inbox| {
    ///         purse.0 += inbox.map(|(_, tax)| tax.0).sum::<u64>();
    ///     });
    /// }
    /// # let pay = |mut all: Agents<Citizen>| all.par_each(|me, ()| me.send(AgentId::new(0), Tax(2)));
    /// # let mut sim = Model::new("taxes", move |sim, _: &NoParams| {
    /// #     sim.agents::<Citizen>("citizens").mail::<Tax>("taxes").phase("pay", pay).phase("collect", collect);
    /// #     sim.setup("populate", |mut spawner: Spawner| spawner.spawn_n(10, |_| Citizen(Purse(0))));
    /// # }).build()?;
    /// # sim.run(3)?;
    /// # assert_eq!(sim.inspect(|all: Agents<Citizen, &Purse>| all.sum(|purse| purse.0))?, 60);
    /// # Ok::<(), krab::Error>(())
    /// ```
    #[inline]
    pub fn par_each_with_mail<M: Data + Clone, T: Summable>(
        &mut self,
        mail: &Mail<'_, M>,
        act: impl Fn(&mut Me<'_>, D::Item<'_>, Inbox<'_, M>) -> T + Sync,
    ) -> T::Total {
        let (mailbox, messages) = (&*mail.mailbox, mail.mailbox.sorted());
        // SAFETY: the messages are sorted by addressee.
        unsafe {
            self.par_each_owner(
                messages,
                |message| message.to,
                |me, item, own| {
                    mailbox.mark_read(me.id(), own.clone());
                    act(me, item, Inbox(messages[own].iter()))
                },
            )
        }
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
