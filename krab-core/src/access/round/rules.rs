//! The model's closures and what they share, behind traits, so that the rest of a round is compiled
//! once and not for each model.
#![expect(unsafe_code, reason = "it makes the views of what is shared")]

use std::collections::VecDeque;
use std::sync::Mutex;

use super::choice::ReadAccess;
use super::limits::TurnLimits;
use super::partners::Partners;
use super::shareable::{PrefetchStage, Shareable};
use super::turn::Turn;
use crate::access::reach::Reach;
use crate::access::scene::Scene;
use crate::base::{Stream, lock};
use crate::storage::{AgentId, Member};

/// The rules of a round.
pub(super) trait Rules: Sync {
    fn begin_batch(&mut self, tasks: usize, reach: Option<&Reach>);
    /// Calls `work` with the rules for one task of the batch.
    ///
    /// # Safety
    /// The `limits` of the batch's tasks are as [`Shareable::view`] requires.
    unsafe fn in_task(
        &self,
        task: usize,
        limits: &TurnLimits<'_>,
        work: &mut dyn FnMut(&mut dyn TaskRules),
    );
    fn end_batch(&mut self);
}

/// The rules, for one task. Choices wait in a queue, which the task with the same number has again
/// in the next batch.
pub(super) trait TaskRules {
    /// Makes an agent's choice, queues it, and adds the ids of its partners to `partners`.
    fn choose(&mut self, turn: &Turn<'_>, me: Member, rng: Stream, partners: &mut Vec<AgentId>);
    /// Lets an agent act on the first choice in the queue.
    fn act(&mut self, turn: &mut Turn<'_>, me: Member);
    /// Drops the first choice in the queue.
    fn discard_choice(&mut self);
    /// # Safety
    /// As for [`Shareable::prefetch`].
    unsafe fn prefetch(&self, agents: &[Member], stage: PrefetchStage);
}

/// Chosen partners, each with the stream that their turn goes on with.
type Choices<P> = VecDeque<(P, Stream)>;

pub(super) struct ModelRules<S: Shareable, P, C, A> {
    shared: S,
    source: Option<S::Source>,
    tasks: Vec<Mutex<(Choices<P>, Option<S::Changes>)>>,
    choose: C,
    act: A,
}

impl<S: Shareable, P, C, A> ModelRules<S, P, C, A>
where
    C: Fn(&Scene<'_, ReadAccess<'_>>, Member, &mut Stream, &S::View<'_>) -> P,
    A: Fn(&mut Turn<'_>, Member, &mut Stream, &mut S::View<'_>, P),
{
    pub(super) fn new(shared: S, choose: C, act: A) -> Self {
        Self { shared, source: None, tasks: Vec::new(), choose, act }
    }
}

impl<S: Shareable, P: Partners, C, A> Rules for ModelRules<S, P, C, A>
where
    C: Fn(&Scene<'_, ReadAccess<'_>>, Member, &mut Stream, &S::View<'_>) -> P + Sync,
    A: Fn(&mut Turn<'_>, Member, &mut Stream, &mut S::View<'_>, P) + Sync,
{
    fn begin_batch(&mut self, tasks: usize, reach: Option<&Reach>) {
        self.tasks.resize_with(tasks, Default::default);
        self.source = Some(self.shared.share(reach));
    }

    unsafe fn in_task(
        &self,
        task: usize,
        limits: &TurnLimits<'_>,
        work: &mut dyn FnMut(&mut dyn TaskRules),
    ) {
        // SAFETY: only methods that borrow `self` mutably use `shared`. The caller vouches for the limits.
        let view = unsafe { S::view(self.source.as_ref().expect("a batch has begun"), limits) };
        let choices = std::mem::take(&mut lock(&self.tasks[task]).0);
        let mut rules = RulesInTask { rules: self, view, choices };
        work(&mut rules);
        *lock(&self.tasks[task]) = (rules.choices, Some(S::finish(rules.view)));
    }

    fn end_batch(&mut self) {
        self.source = None;
        for changes in self.tasks.iter().filter_map(|task| lock(task).1.take()) {
            self.shared.apply(changes);
        }
    }
}

struct RulesInTask<'t, S: Shareable, P, C, A> {
    rules: &'t ModelRules<S, P, C, A>,
    view: S::View<'t>,
    choices: Choices<P>,
}

impl<S: Shareable, P: Partners, C, A> TaskRules for RulesInTask<'_, S, P, C, A>
where
    C: Fn(&Scene<'_, ReadAccess<'_>>, Member, &mut Stream, &S::View<'_>) -> P,
    A: Fn(&mut Turn<'_>, Member, &mut Stream, &mut S::View<'_>, P),
{
    fn choose(
        &mut self,
        turn: &Turn<'_>,
        me: Member,
        mut rng: Stream,
        partners: &mut Vec<AgentId>,
    ) {
        let chosen =
            (self.rules.choose)(&Scene::new(ReadAccess(&turn.access)), me, &mut rng, &self.view);
        chosen.list(partners);
        self.choices.push_back((chosen, rng));
    }

    fn act(&mut self, turn: &mut Turn<'_>, me: Member) {
        let (chosen, mut rng) = self.choices.pop_front().expect("the agent has chosen");
        (self.rules.act)(turn, me, &mut rng, &mut self.view, chosen);
    }

    fn discard_choice(&mut self) {
        self.choices.pop_front();
    }

    unsafe fn prefetch(&self, agents: &[Member], stage: PrefetchStage) {
        // SAFETY: passed on to the caller.
        agents.iter().for_each(|agent| unsafe { S::prefetch(&self.view, agent.id, stage) });
    }
}
