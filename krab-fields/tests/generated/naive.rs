//! Runs a script as `docs/concepts.md` describes, without using the framework.

use std::collections::BTreeSet;

use crate::script::{Action, Agent, Rule, Script};

#[derive(Default)]
pub(crate) struct World {
    /// Indexed by id, as are the inboxes. A dead agent is `None`.
    agents: Vec<Option<Agent>>,
    inboxes: Vec<Vec<(u64, u64)>>,
    side: i32,
    initial_count: usize,
    messages_read: usize,
    woken: usize,
}

/// The effects that wait for the end of a phase.
#[derive(Default)]
struct Pending {
    kills: Vec<u64>,
    wakes: Vec<u64>,
    readers: Vec<u64>,
    messages: Vec<(u64, (u64, u64))>,
}

impl World {
    pub(crate) fn new(script: &Script) -> Self {
        let mut world = Self { side: script.side, initial_count: script.agents, ..Self::default() };
        (0..script.agents as u64).for_each(|id| _ = world.add_agent(script.initial_agent(id)));
        world
    }

    pub(crate) fn snapshot(&self) -> Vec<Agent> {
        self.agents.iter().flatten().copied().collect()
    }

    /// The counts of births, deaths, messages read and wakings so far.
    pub(crate) fn event_counts(&self) -> [usize; 4] {
        let deaths = self.agents.iter().filter(|agent| agent.is_none()).count();
        [self.agents.len() - self.initial_count, deaths, self.messages_read, self.woken]
    }

    pub(crate) fn step(&mut self, script: &Script, step: u64) {
        let mut pending_births = Vec::new();
        for rule in &script.phases {
            let (mut pending, mut bags) = (Pending::default(), self.bags(rule.seen));
            for _ in 0..rule.passes {
                self.pass(rule, step, &mut bags, &mut pending, &mut pending_births);
            }
            pending.kills.iter().for_each(|&id| self.agents[id as usize] = None);
            pending.wakes.iter().for_each(|&id| self.wake(id));
            pending.readers.iter().for_each(|&id| self.inboxes[id as usize].clear());
            for (to, message) in pending.messages {
                self.inboxes[to as usize].push(message);
            }
        }
        // Until it is added, a newborn holds its parent's id. The sort is stable, so siblings stay
        // in birth order.
        pending_births.sort_by_key(|newborn: &Agent| newborn.id);
        pending_births.into_iter().for_each(|newborn| _ = self.add_agent(newborn));
    }

    fn pass(
        &mut self,
        rule: &Rule,
        step: u64,
        bags: &mut [BTreeSet<u64>],
        pending: &mut Pending,
        pending_births: &mut Vec<Agent>,
    ) {
        let acts = |agent: &Agent| agent.kind == rule.actor && !agent.is_asleep;
        for Agent { id, .. } in self.snapshot().into_iter().filter(acts) {
            let Some(mut me) = self.agents[id as usize] else { continue };
            let mail = if rule.reads_mail { &self.inboxes[id as usize][..] } else { &[] };
            self.messages_read += mail.len();
            pending.readers.extend(rule.reads_mail.then_some(id));
            let here = bags[self.cell(&me)].iter().copied();
            let actions = rule.decide((step, id), &mut me.state_digest, here, mail.iter().copied());
            self.agents[id as usize] = Some(me);
            for action in actions {
                match action {
                    Action::Move(x, y) => {
                        let from = self.cell(&me);
                        me.place = (x, y);
                        self.agents[id as usize].as_mut().unwrap().place = me.place;
                        if rule.is_scene && bags[from].remove(&id) {
                            bags[self.cell(&me)].insert(id);
                        }
                    }
                    Action::Breed { kind, state_digest } => {
                        let newborn = Agent { kind, state_digest, ..me };
                        if rule.is_scene {
                            bags[self.cell(&me)].insert(self.add_agent(newborn));
                        } else {
                            pending_births.push(newborn);
                        }
                    }
                    Action::Die | Action::Kill(_) if rule.is_scene => {
                        let victim = if let Action::Kill(other) = action { other } else { id };
                        if let Some(dead) = self.agents[victim as usize].take() {
                            bags[self.cell(&dead)].remove(&victim);
                        }
                    }
                    Action::Die => self.agents[id as usize] = None,
                    Action::Kill(other) => pending.kills.push(other),
                    Action::Send(to, text) => pending.messages.push((to, (id, text))),
                    Action::Sleep => self.agents[id as usize].as_mut().unwrap().is_asleep = true,
                    Action::Wake(other) if rule.is_scene => self.wake(other),
                    Action::Wake(other) => pending.wakes.push(other),
                }
            }
        }
    }

    fn add_agent(&mut self, newborn: Agent) -> u64 {
        let id = self.agents.len() as u64;
        self.agents.push(Some(Agent { id, ..newborn }));
        self.inboxes.push(Vec::new());
        id
    }

    fn wake(&mut self, id: u64) {
        if let Some(agent) = &mut self.agents[id as usize] {
            self.woken += usize::from(std::mem::take(&mut agent.is_asleep));
        }
    }

    fn cell(&self, agent: &Agent) -> usize {
        (agent.place.1 * self.side + agent.place.0) as usize
    }

    fn bags(&self, kind: usize) -> Vec<BTreeSet<u64>> {
        let mut bags = vec![BTreeSet::new(); (self.side * self.side) as usize];
        for agent in self.agents.iter().flatten().filter(|agent| agent.kind == kind) {
            bags[self.cell(agent)].insert(agent.id);
        }
        bags
    }
}
