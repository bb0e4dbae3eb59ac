//! The list of the agents that take turns in a round, sorted by id and then shuffled.

use crate::base::{Key, WORD, below, grown_to, set_bits};
use crate::storage::{DirectAccess, KindList, Member, PLACEHOLDER};

/// Ids are sorted by giving each possible id a slot, if their range is at most `MAX_SLOTS` plus
/// `MAX_SLOTS_PER_AGENT` for each agent. A wider range takes a comparison sort.
const MAX_SLOTS: usize = 1 << 16;
const MAX_SLOTS_PER_AGENT: usize = 8;

/// The agents of one round. The buffers keep their capacity from round to round.
#[derive(Default)]
pub(super) struct TurnOrder {
    pub(super) turns: Vec<Member>,
    pub(super) by_id: Vec<Member>,
    /// The kinds in `by_id` and the sum of their layout versions, if `by_id` holds all their rows.
    /// While these stay the same, `by_id` is reused.
    cached_for: Option<(KindList, u64)>,
    /// For each id in a range, its index in `turns`. Valid only if the id's bit in `present` is
    /// set.
    places: Vec<u32>,
    present: Vec<u64>,
}

impl TurnOrder {
    /// Fills `by_id` with the waking agents of `kinds`.
    pub(super) fn gather(&mut self, agents: &DirectAccess<'_>, kinds: KindList) {
        let kind_tables = || kinds.iter().map(|&kind| &agents.store().kinds()[kind]);
        let includes_all_rows = kind_tables().all(|kind_table| {
            kind_table.dead().count() + kind_table.asleep().count() + kind_table.staged_count() == 0
        });
        let layout_versions = kind_tables().map(|kind_table| kind_table.layout_version()).sum();
        let cached_for = includes_all_rows.then(|| (kinds.clone(), layout_versions));
        if cached_for.is_none() || cached_for != self.cached_for {
            let count = kind_tables()
                .map(|kind_table| kind_table.living() - kind_table.asleep().count())
                .sum();
            self.turns.resize(count, PLACEHOLDER);
            let (turns, mut next) = (&mut self.turns[..], 0);
            let (mut first, mut last) = (u64::MAX, 0);
            agents.shared().each_member(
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
        self.cached_for = cached_for;
    }

    /// Sorts the first `count` of `turns`, whose ids lie in a `span` from `first` on, into `by_id`.
    fn sort(&mut self, count: usize, first: u64, span: usize) {
        let unsorted = &self.turns[..count];
        self.by_id.resize(count, PLACEHOLDER);
        if span > MAX_SLOTS + MAX_SLOTS_PER_AGENT * count || span > 256 * count {
            self.by_id.copy_from_slice(unsorted);
            return self.by_id.sort_unstable_by_key(|member| member.id);
        }
        let places = grown_to(&mut self.places, span);
        let present = grown_to(&mut self.present, span.div_ceil(WORD));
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
    pub(super) fn shuffle(&mut self, pass: Key) {
        let mut rng = pass.then_name("turns").stream(0);
        self.turns.resize(self.by_id.len(), PLACEHOLDER);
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
        let mut order = TurnOrder::default();
        for (count, gap) in [(0, 1), (1, 1), (500, 1), (500, 63), (70, 200), (500, 1 << 40)] {
            let member = |row| Member { id: AgentId(9 + u64::from(row) * gap), kind: 0, row };
            let expected: Vec<_> = (0..count).map(member).collect();
            order.by_id.clone_from(&expected);
            order.shuffle(Key::new(gap));
            order.sort(count as usize, 9, (u64::from(count) * gap) as usize);
            assert_eq!(order.by_id, expected);
        }
    }
}
