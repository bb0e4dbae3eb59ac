//! Those who will take turns in a round, in order of id and then shuffled.

use super::Scene;
use crate::base::{Key, below, first_of};
use crate::storage::{FILLER, KindList, Member, WORD, set_bits};

/// Ids are sorted by giving each a slot, if they span no more than this and so much for each agent.
const MOST_SLOTS: usize = 1 << 16;
const MOST_SLOTS_PER_AGENT: usize = 8;

/// It keeps its capacity from round to round.
#[derive(Default)]
pub(crate) struct Lineup {
    pub(crate) turns: Vec<Member>,
    pub(crate) by_id: Vec<Member>,
    /// The kinds in `by_id` and the sum of their layouts, if it holds all their rows.
    whole: Option<(KindList, u64)>,
    /// For each id in a range, its place in `turns`, if its bit is set.
    places: Vec<u32>,
    present: Vec<u64>,
}

impl Lineup {
    /// Fills `by_id` with the waking agents of `kinds`.
    pub(crate) fn gather(&mut self, scene: &Scene<'_>, kinds: KindList) {
        let rosters = || kinds.iter().map(|&kind| &scene.population.rosters[kind]);
        let is_whole = rosters().all(|roster| {
            roster.dead.count() + roster.asleep.count() + roster.newborn_ids.len() == 0
        });
        let layouts = rosters().map(|roster| roster.layout).sum();
        let whole = is_whole.then(|| (kinds.clone(), layouts));
        if whole.is_none() || whole != self.whole {
            let count = rosters().map(|roster| roster.living() - roster.asleep.count()).sum();
            self.turns.resize(count, FILLER);
            let (turns, mut next) = (&mut self.turns[..], 0);
            let (mut first, mut last) = (u64::MAX, 0);
            scene.each_member(
                &kinds,
                true,
                #[inline(always)]
                |member| {
                    (first, last) = (first.min(member.id.0), last.max(member.id.0));
                    turns[next] = member;
                    next += 1;
                },
            );
            self.sort(count, first, (last + 1).saturating_sub(first) as usize);
        }
        self.whole = whole;
    }

    /// Sorts the first `count` of `turns`, whose ids lie in a `span` from `first` on, into `by_id`.
    fn sort(&mut self, count: usize, first: u64, span: usize) {
        let unsorted = &self.turns[..count];
        self.by_id.resize(count, FILLER);
        if span > MOST_SLOTS + MOST_SLOTS_PER_AGENT * count || span > 256 * count {
            self.by_id.copy_from_slice(unsorted);
            return self.by_id.sort_unstable_by_key(|member| member.id);
        }
        let places = first_of(&mut self.places, span);
        let present = first_of(&mut self.present, span.div_ceil(WORD));
        for (place, member) in (0..).zip(unsorted) {
            let slot = (member.id.0 - first) as usize;
            places[slot] = place;
            present[slot / WORD] |= 1 << (slot % WORD);
        }
        let mut sorted = self.by_id.iter_mut();
        for (word, places) in present.iter_mut().zip(places.chunks(WORD)) {
            for (bit, next) in set_bits(std::mem::take(word)).zip(&mut sorted) {
                *next = unsorted[places[bit] as usize];
            }
        }
    }

    /// Fills `turns` with a Fisher–Yates shuffle of `by_id`, in which rows play no part.
    pub(crate) fn shuffle(&mut self, pass: Key) {
        let mut rng = pass.then_name("turns").stream(0);
        self.turns.resize(self.by_id.len(), FILLER);
        let turns = &mut self.turns[..];
        for (last, &member) in self.by_id.iter().enumerate() {
            let place = below(&mut rng, last + 1);
            turns[last] = turns[place];
            turns[place] = member;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::storage::AgentId;

    #[test]
    fn ids_are_sorted_however_far_apart() {
        let mut lineup = Lineup::default();
        for (count, gap) in [(0, 1), (1, 1), (500, 1), (500, 63), (70, 200), (500, 1 << 40)] {
            let member = |row| Member { id: AgentId(9 + u64::from(row) * gap), kind: 0, row };
            let expected: Vec<_> = (0..count).map(member).collect();
            lineup.by_id.clone_from(&expected);
            lineup.shuffle(Key::new(gap));
            lineup.sort(count as usize, 9, (u64::from(count) * gap) as usize);
            assert_eq!(lineup.by_id, expected);
        }
    }
}
