//! One window of a round with partners: its turns choose, and then those that have not lost act.
#![expect(unsafe_code, reason = "reservations are what keeps the tasks apart")]

use std::ops::Range;
use std::sync::Mutex;

use super::bursts::{SHORT_BURST, bursts};
use super::conflicts::{Conflicts, Requests};
use super::rules::TaskRules;
use super::runner::Round;
use super::shareable::PrefetchStage;
use super::turn::Turn;
use super::turn_list::Group;
use crate::base::{Key, Padded, grown_to, lock};
use crate::storage::{AgentId, Member};

pub(super) struct Window {
    tickets: Key,
    conflicts: Conflicts,
    lanes: Vec<Padded<Mutex<Lane>>>,
}

/// The turns of one task, from their choices to their acts.
#[derive(Default)]
struct Lane {
    /// The number of its first turn in the window.
    first_turn: usize,
    turns: Vec<Member>,
    /// For each turn, its range of `partners`. `None` if its agent is dead or asleep.
    choices: Vec<Option<Range<usize>>>,
    partners: Vec<AgentId>,
    /// The member for each of `partners`.
    members: Vec<Option<Member>>,
    requests: Requests,
    losers: Vec<Member>,
}

impl Window {
    pub(super) fn new(tickets: Key, population: usize) -> Self {
        Self { tickets, conflicts: Conflicts::new(population), lanes: Vec::new() }
    }

    /// Runs the lanes of `retries` and then those of `groups`. Gives the losers among each, in order.
    pub(super) fn run<'a>(
        &mut self,
        round: &mut Round<'_, '_>,
        retries: impl ExactSizeIterator<Item = &'a [Member]>,
        groups: &[Group<'_>],
    ) -> [Vec<Member>; 2] {
        let (retry_count, count, mut turns) = (retries.len(), retries.len() + groups.len(), 0);
        let lanes = &*grown_to(&mut self.lanes, count);
        let contents = retries
            .map(|listed| (listed, listed.len()))
            .chain(groups.iter().map(|group| (&[][..], group.len())));
        for (lane, (listed, len)) in lanes.iter().zip(contents) {
            let lane = &mut *lock(&lane.0);
            listed.clone_into(&mut lane.turns);
            lane.first_turn = turns;
            turns += len;
        }

        let choose = |task: usize, turn: &mut Turn<'_>, rules: &mut dyn TaskRules| {
            let lane = &mut *lock(&lanes[task].0);
            if let Some(group) = task.checked_sub(retry_count) {
                groups[group].list(turn.access.limits.batch.agents, self.tickets, &mut lane.turns);
            }
            lane.choose(&self.conflicts, turn, rules);
        };
        // SAFETY: the tasks only choose.
        unsafe { round.run_in_parallel(count, count, &choose) };

        let locked: Vec<_> = lanes.iter().map(|lane| lock(&lane.0)).collect();
        self.conflicts.resolve(turns, &Vec::from_iter(locked.iter().map(|lane| &lane.requests)));
        drop(locked);

        let act = |task: usize, turn: &mut Turn<'_>, rules: &mut dyn TaskRules| {
            turn.access.begin_lane(task);
            lock(&lanes[task].0).act(&self.conflicts, turn, rules);
        };
        // SAFETY: the tasks only act, and of the turns that have asked for one agent all but the first have lost.
        unsafe { round.run_in_parallel(count, count, &act) };

        let losers = |lanes: &[Padded<Mutex<Lane>>]| {
            lanes.iter().fold(Vec::new(), |mut all, lane| {
                all.append(&mut lock(&lane.0).losers);
                all
            })
        };
        [losers(&lanes[..retry_count]), losers(&lanes[retry_count..])]
    }
}

impl Lane {
    fn choose(&mut self, conflicts: &Conflicts, turn: &mut Turn<'_>, rules: &mut dyn TaskRules) {
        let (Self { first_turn, turns, choices, partners, requests, .. }, limits) =
            (self, turn.access.limits);
        choices.clear();
        partners.clear();
        conflicts.clear(requests);
        for [first, second, third] in bursts(turns.len(), SHORT_BURST) {
            // SAFETY: nothing changes while the tasks choose.
            unsafe {
                rules.prefetch(&turns[first], PrefetchStage::First);
                rules.prefetch(&turns[second.clone()], PrefetchStage::Second);
            }
            if limits.has_read_components.get() {
                turns[second].iter().for_each(|&me| limits.batch.agents.prefetch(me));
            }
            for place in third {
                let (me, start) = (turns[place], partners.len());
                let rng = turn.access.begin_turn(me);
                let has_chosen = rng.map(|rng| rules.choose(turn, me, rng, partners)).is_some();
                choices.push(has_chosen.then_some(start..partners.len()));
                // A sleeping agent asks for itself too, as an earlier turn may wake it.
                let mut wanted = limits.read.borrow_mut();
                partners[start..].iter().chain([&me.id]).for_each(|&id| wanted.push(id));
                conflicts.ask(requests, *first_turn + place, &mut wanted);
                wanted.clear();
            }
        }
    }

    fn act(&mut self, conflicts: &Conflicts, turn: &mut Turn<'_>, rules: &mut dyn TaskRules) {
        let (Self { first_turn, turns, choices, partners, members, losers, .. }, limits) =
            (self, turn.access.limits);
        let agents = limits.batch.agents;
        let partners_of = |turns: Range<usize>| {
            let mut ranges = choices[turns].iter().flatten();
            ranges.next().map_or(0..0, |first| first.start..ranges.next_back().unwrap_or(first).end)
        };
        members.clear();
        for [first, second, third] in bursts(turns.len(), SHORT_BURST) {
            agents.prefetch_ids(&partners[partners_of(first)]);
            let known = members.len();
            members.extend(partners[partners_of(second.clone())].iter().map(|&id| agents.find(id)));
            turns[second]
                .iter()
                .chain(members[known..].iter().flatten())
                .for_each(|&member| agents.prefetch(member));
            for place in third {
                match (conflicts.has_lost(*first_turn + place), choices[place].clone()) {
                    (false, Some(chosen)) => {
                        limits.begin_with_partners(
                            turns[place],
                            chosen.map(|nth| (partners[nth], members[nth])),
                        );
                        rules.act(turn, turns[place]);
                    }
                    (false, None) => {}
                    (true, chosen) => {
                        losers.push(turns[place]);
                        if chosen.is_some() {
                            rules.discard_choice();
                        }
                    }
                }
            }
        }
    }
}
