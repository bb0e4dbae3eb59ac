//! Random numbers for an event that do not depend on other events.

use std::convert::Infallible;

use bevy_ecs::system::{Res, ResMut, SystemParam};
use rand::TryRng;

use crate::base::{Error, FixedMap, Key, Stream, fail};
use crate::context::{Clock, Context};
use crate::storage::AgentId;

/// A random number generator for the event that is being handled. A handler asks for it as a parameter.
///
/// Its stream follows from the seed, the step, the handler's name and the event's agent. So two scenarios
/// with one seed give an agent the same draws, whatever happens to the others. With
/// [`ModelRng`](crate::ModelRng), one more event anywhere changes the draws of all events that are scheduled after it.
///
/// If an agent has several events of one type in a step, each that draws gets the next of that agent's streams.
///
/// ```
/// # use krab::prelude::*;
/// # #[derive(Kind)] struct Atom;
/// #[derive(Data, Clone)]
/// struct Hit;
///
/// fn hit(event: Event<Hit>, mut scene: Scene, mut rng: EventRng) {
///     if rng.random_bool(0.5) {
///         scene.kill(event.agent());
///     }
/// }
/// # let mut sim = Model::new("decay", |sim, _: &NoParams| {
/// #     sim.agents::<Atom>("atoms").event("hit", hit);
/// #     sim.setup("create", |mut spawner: Spawner| spawner.spawn_n(1000, |_| Atom));
/// #     sim.setup("aim", |mut atoms: Agents<Atom>| atoms.par_each(|me, ()| _ = me.schedule(When::at(1.0), Hit)));
/// # }).build()?;
/// # sim.step()?;
/// # assert!((450..550).contains(&sim.population::<Atom>()));
/// # Ok::<(), krab::Error>(())
/// ```
#[doc(alias = "common random numbers")]
#[derive(SystemParam)]
pub struct EventRng<'w> {
    clock: Res<'w, Clock>,
    streams: ResMut<'w, EventStreams>,
}

/// The key of a handler's name, and the id of an event's agent or `u64::MAX`.
type Subject = (u64, u64);

/// The streams of the events of one step.
#[derive(bevy_ecs::resource::Resource, Default)]
pub(crate) struct EventStreams {
    /// `None` unless an event is being handled.
    subject: Option<Subject>,
    /// That event's stream, from its first draw on.
    stream: Option<Stream>,
    /// How many streams each subject has started in this step.
    started: FixedMap<Subject, u64>,
}

impl EventStreams {
    #[inline]
    pub(super) fn begin_event(&mut self, handler: Key, agent: Option<AgentId>) {
        (self.subject, self.stream) =
            (Some((handler.0, agent.map_or(u64::MAX, AgentId::get))), None);
    }

    pub(super) fn end_step(&mut self) {
        (self.subject, self.stream) = (None, None);
        self.started.clear();
    }

    #[inline(never)]
    fn start(&mut self, context: &Context) -> Stream {
        let Some(subject @ (handler, agent)) = self.subject else {
            fail(Error::model(
                "it draws from `EventRng`, which only an event's handler has; use `ModelRng`",
            ))
        };
        let started = self.started.entry(subject).or_default();
        *started += 1;
        context.event_key(Key(handler)).then(*started).stream(agent)
    }
}

impl EventRng<'_> {
    #[inline]
    fn stream(&mut self) -> &mut Stream {
        let streams = &mut *self.streams;
        let stream = streams.stream.take().unwrap_or_else(|| streams.start(&self.clock.0));
        streams.stream.insert(stream)
    }
}

impl TryRng for EventRng<'_> {
    type Error = Infallible;

    #[inline]
    fn try_next_u32(&mut self) -> Result<u32, Infallible> {
        self.stream().try_next_u32()
    }

    #[inline]
    fn try_next_u64(&mut self) -> Result<u64, Infallible> {
        self.stream().try_next_u64()
    }

    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), Infallible> {
        self.stream().try_fill_bytes(bytes)
    }
}
