//! Finds the turns of a window that ask for an agent which an earlier turn has asked for.
//!
//! The agents are divided into parts, and one task goes through the requests for each part in the order of
//! the turns, with a bit for each agent. That needs no atomic instruction, and the bits fit the cache. The
//! number of parts follows the threads, and has no effect on who loses.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use crate::base::{WORD, each_task};
use crate::storage::AgentId;

const MAX_PARTS: usize = 32;

pub(super) struct Conflicts {
    /// Agents whose ids are the same in these bits count as one, which only makes a few more turns lose.
    id_mask: u64,
    /// For each part, a bit for each agent that has been asked for.
    is_taken: Vec<Vec<u64>>,
    /// For each turn of the window, whether it has lost.
    has_lost: Vec<AtomicBool>,
}

/// What the turns of one lane have asked for: for each part, an agent's bit and the turn's number.
#[derive(Default)]
pub(super) struct Requests(Vec<Vec<(u32, u32)>>);

impl Conflicts {
    pub(super) fn new(population: usize) -> Self {
        let (ids, parts) = (
            population.next_power_of_two(),
            rayon::current_num_threads().next_power_of_two().min(MAX_PARTS),
        );
        let is_taken = vec![vec![0; ids.div_ceil(parts * WORD)]; parts];
        Self { id_mask: ids as u64 - 1, is_taken, has_lost: Vec::new() }
    }

    pub(super) fn clear(&self, requests: &mut Requests) {
        requests.0.resize_with(self.is_taken.len(), Vec::new);
        requests.0.iter_mut().for_each(Vec::clear);
    }

    /// Asks for `agents`, which may repeat, on behalf of the turn with this number in the window.
    #[inline]
    pub(super) fn ask(&self, requests: &mut Requests, turn: usize, agents: &mut Vec<AgentId>) {
        let (parts, is_long) = (self.is_taken.len(), agents.len() > 8);
        // A turn that asked twice for one bit would lose to itself.
        agents.iter_mut().for_each(|agent| agent.0 &= self.id_mask);
        if is_long {
            agents.sort_unstable();
            agents.dedup();
        }
        for (nth, agent) in agents.iter().enumerate() {
            if is_long || !agents[..nth].iter().any(|earlier| earlier == agent) {
                let bits = agent.0 as usize;
                requests.0[bits & (parts - 1)]
                    .push(((bits >> parts.trailing_zeros()) as u32, turn as u32));
            }
        }
    }

    /// Decides which of this many `turns` lose. The `lanes` are in the order of their turns.
    pub(super) fn resolve(&mut self, turns: usize, lanes: &[&Requests]) {
        self.has_lost.clear();
        self.has_lost.resize_with(turns, AtomicBool::default);
        each_task("reserve", &mut self.is_taken, |part, is_taken| {
            let requests = || {
                lanes
                    .iter()
                    .flat_map(|lane| &lane.0[part])
                    .map(|&(bit, turn)| (bit as usize, turn as usize))
            };
            requests().for_each(|(bit, turn)| {
                let (word, flag) = (&mut is_taken[bit / WORD], 1 << (bit % WORD));
                if *word & flag != 0 {
                    self.has_lost[turn].store(true, Relaxed);
                }
                *word |= flag;
            });
            requests().for_each(|(bit, _)| is_taken[bit / WORD] = 0);
        });
    }

    #[inline]
    pub(super) fn has_lost(&self, turn: usize) -> bool {
        self.has_lost[turn].load(Relaxed)
    }
}
