//! A script: a random model as plain data, and what its agents decide. Both `engine` and `naive`
//! run it.

use krab::rand::rngs::Xoshiro256PlusPlus;
use krab::rand::{RngExt, SeedableRng};

/// Births stop where a cell holds this many, or a population could grow without bound.
const CROWDED: usize = 3;

#[derive(Clone, Debug)]
pub(crate) struct Script {
    pub(crate) agents: usize,
    pub(crate) side: i32,
    pub(crate) phases: Vec<Rule>,
}

/// One phase. The agents of kind `actor` act, and see the agents of kind `seen` in their cell.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Rule {
    pub(crate) actor: usize,
    pub(crate) seen: usize,
    pub(crate) is_scene: bool,
    pub(crate) passes: u64,
    pub(crate) reads_mail: bool,
    /// The chances, in percent, of moving, breeding, dying, killing, sending, sleeping and waking.
    chances: [u64; 7],
    side: i32,
}

/// The state of an agent, by which the two implementations are compared.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Agent {
    pub(crate) id: u64,
    pub(crate) kind: usize,
    pub(crate) place: (i32, i32),
    /// A digest of all that the agent has seen, in order.
    pub(crate) state_digest: u64,
    pub(crate) is_asleep: bool,
}

#[derive(Clone, Copy)]
pub(crate) enum Action {
    Move(i32, i32),
    Breed { kind: usize, state_digest: u64 },
    Die,
    Kill(u64),
    Send(u64, u64),
    Sleep,
    Wake(u64),
}

pub(crate) fn digest(state_digest: u64, seen: u64) -> u64 {
    let mix = |bits: u64| (bits ^ bits >> 32).wrapping_mul(0xD6E8_FEB8_6659_FD93);
    mix(mix(mix(state_digest) ^ !seen)).rotate_left(32)
}

impl Script {
    pub(crate) fn random(seed: u64) -> Self {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
        // The sizes give each kind less than one chunk or several, and bags that are crowded or
        // mostly empty.
        let agents = [300, 5000, 9000][rng.random_range(0..3)];
        let side = [5, 50, 100][rng.random_range(0..3)];
        let phases = (0..rng.random_range(2..6)).map(|_| {
            let actor = rng.random_range(0..2);
            Rule {
                actor,
                seen: rng.random_range(0..2),
                is_scene: side > 5 && rng.random_ratio(1, 4),
                passes: rng.random_range(1..3),
                reads_mail: rng.random(),
                chances: [100, 12, 4, 4, 60, 10, 60]
                    .map(|most| rng.random_range(0..=most) * u64::from(rng.random_ratio(4, 5))),
                side,
            }
        });
        Self { agents, side, phases: phases.collect() }
    }

    /// The agent with this id at the start. The lower half of the ids are of kind 0.
    pub(crate) fn initial_agent(&self, id: u64) -> Agent {
        let (state_digest, side) = (digest(id, id), self.side as u64);
        let place = ((state_digest % side) as i32, (state_digest / side % side) as i32);
        Agent {
            id,
            kind: usize::from(id >= self.agents as u64 / 2),
            place,
            state_digest,
            is_asleep: false,
        }
    }
}

impl Rule {
    /// One agent's turn. Adds to `state_digest` the count of the agents `here`, the first four of
    /// them and the `mail`, and returns the agent's actions.
    pub(crate) fn decide(
        &self,
        (step, id): (u64, u64),
        state_digest: &mut u64,
        here: impl ExactSizeIterator<Item = u64>,
        mail: impl Iterator<Item = (u64, u64)>,
    ) -> Vec<Action> {
        let (count, near) = (here.len(), Vec::from_iter(here.take(4)));
        let messages = mail.flat_map(|(sender, text)| [sender, text]);
        let seen = [step, count as u64].into_iter().chain(near.iter().copied()).chain(messages);
        *state_digest = seen.fold(*state_digest, digest);

        let mut actions = Vec::new();
        // Each chance is tried twice, so that one agent can die twice, or have twins.
        for (nth, &chance) in self.chances.iter().chain(&self.chances).enumerate() {
            let draw = digest(*state_digest, nth as u64);
            let (odds, rest, side) = (draw % 200, draw / 200, self.side as u64);
            // The target is an agent in this cell, or any agent at least as old, which may be long
            // dead.
            let other = near.get(rest as usize % 6).copied().unwrap_or(rest / 6 % (id + 1));
            if odds < chance {
                actions.push(match nth % self.chances.len() {
                    0 => Action::Move((rest % side) as i32, (rest / side % side) as i32),
                    1 if count < CROWDED => Action::Breed { kind: self.seen, state_digest: rest },
                    1 => continue,
                    2 => Action::Die,
                    3 => Action::Kill(other),
                    4 => Action::Send(other, rest),
                    5 => Action::Sleep,
                    _ => Action::Wake(other),
                });
            }
        }
        // Deaths go last, as in a scene they take effect at once, and a dead agent must not act.
        actions.sort_by_key(|action| matches!(action, Action::Die | Action::Kill(_)));
        actions
    }
}
