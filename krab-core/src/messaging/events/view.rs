//! Scheduling events from the turns of a parallel round.
#![expect(unsafe_code, reason = "`view` is unsafe for other things that are shared")]

use super::queue::AnyEvent;
use super::when::When;
use super::{Agenda, EventId};
use crate::access::{Reach, Shareable, TurnLimits};
use crate::base::{Data, Seal};
use crate::storage::{AgentId, Lookup};

/// The [`Agenda`] as the turns of a parallel round share it. Events count as scheduled in the order of
/// the turns, and may be for any agent.
pub struct AgendaView<'t> {
    limits: &'t TurnLimits<'t>,
    last_id: Option<EventId>,
    calls: AgendaCalls,
}

/// What the turns of one task have asked of the agenda, in order.
pub struct AgendaCalls(Vec<(EventId, Call)>);

enum Call {
    Schedule(Option<AgentId>, When, Box<dyn AnyEvent>),
    Cancel,
}

impl AgendaView<'_> {
    /// See [`Agenda::schedule`].
    pub fn schedule<E: Data + Clone>(&mut self, when: When, event: E) -> EventId {
        self.add(Call::Schedule(None, when, Box::new(event)))
    }

    /// See [`Agenda::schedule_for`].
    pub fn schedule_for<E: Data + Clone>(
        &mut self,
        agent: impl Lookup,
        when: When,
        event: E,
    ) -> EventId {
        self.add(Call::Schedule(Some(agent.agent_id()), when, Box::new(event)))
    }

    /// See [`Agenda::cancel`].
    pub fn cancel(&mut self, event: EventId) {
        self.calls.0.push((event, Call::Cancel));
    }

    fn add(&mut self, call: Call) -> EventId {
        let (agent, round) = self.limits.turn();
        let id = EventId::next_in_turn(round, agent, self.last_id);
        self.last_id = Some(id);
        self.calls.0.push((id, call));
        id
    }
}

impl Shareable for Agenda<'_> {
    type View<'t> = AgendaView<'t>;
    const SEAL: Seal = Seal;
    type Source = ();
    type Changes = AgendaCalls;

    fn share(&mut self, _: Option<&Reach>) {}

    unsafe fn view<'t>((): &'t (), limits: &'t TurnLimits<'t>) -> AgendaView<'t> {
        AgendaView { limits, last_id: None, calls: AgendaCalls(Vec::new()) }
    }

    fn finish(view: AgendaView<'_>) -> AgendaCalls {
        view.calls
    }

    fn apply(&mut self, calls: AgendaCalls) {
        for (id, call) in calls.0 {
            match call {
                Call::Schedule(agent, when, event) => self.queue.add(id, agent, when, event),
                Call::Cancel => self.queue.cancel(id),
            }
        }
    }
}
