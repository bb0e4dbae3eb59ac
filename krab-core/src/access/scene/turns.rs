//! The orders in which the agents of a scene take turns.

use std::cmp::Ordering;

use super::Scene;
use super::turn_order::Lineup;
use crate::base::{CHUNK, Error, Stream, Streams, fail};
use crate::storage::{IdColumns, Ids, Kinds, Member, WORD, set_bits};

impl Scene<'_> {
    /// A round: gives a turn to each waking agent of these kinds, in a fresh random order.
    ///
    /// `act` gets the scene, the agent and the agent's own random stream. Whoever dies or falls
    /// asleep before its turn is passed over. A round counts as a pass.
    #[inline]
    pub fn each_shuffled<Ks: Kinds>(&mut self, act: impl FnMut(&mut Self, Member, &mut Stream)) {
        let (mut lineup, streams) = self.line_up::<Ks>();
        lineup.shuffle(streams.key());
        self.take_turns(lineup, streams, act);
    }

    /// Like [`each_shuffled`](Self::each_shuffled), in order of id: the oldest first.
    #[inline]
    pub fn each_by_id<Ks: Kinds>(&mut self, act: impl FnMut(&mut Self, Member, &mut Stream)) {
        let (mut lineup, streams) = self.line_up::<Ks>();
        lineup.turns.clone_from(&lineup.by_id);
        self.take_turns(lineup, streams, act);
    }

    /// Like [`each_shuffled`](Self::each_shuffled), from the least `key` up. Keys are taken before
    /// the first turn, and equal ones go by lot.
    #[inline]
    pub fn each_by_key<Ks: Kinds, O: PartialOrd>(
        &mut self,
        key: impl Fn(&Self, Member) -> O,
        act: impl FnMut(&mut Self, Member, &mut Stream),
    ) {
        let (mut lineup, streams) = self.line_up::<Ks>();
        lineup.shuffle(streams.key());
        let keyed = |&member: &Member| {
            let key = key(self, member);
            if key.partial_cmp(&key).is_none() {
                let message =
                    format!("agent {} has a key such as NaN; give one that sorts", member.id);
                fail(Error::model(message));
            }
            (key, member)
        };
        let mut keyed: Vec<_> = lineup.turns.iter().map(keyed).collect();
        keyed.sort_by(|a, b| a.0.partial_cmp(&b.0).unwrap_or(Ordering::Equal));
        lineup.turns.clear();
        lineup.turns.extend(keyed.into_iter().map(|(_, member)| member));
        self.take_turns(lineup, streams, act);
    }

    fn line_up<Ks: Kinds>(&mut self) -> (Box<Lineup>, Streams) {
        let mut lineup = self.population.stage.spare_lineup.take().unwrap_or_default();
        lineup.gather(self, self.population.kinds::<Ks>());
        (lineup, self.population.context.next_pass())
    }

    #[inline]
    fn take_turns(
        &mut self,
        lineup: Box<Lineup>,
        streams: Streams,
        mut act: impl FnMut(&mut Self, Member, &mut Stream),
    ) {
        let outer = self.acting;
        for &member in &lineup.turns {
            if self.has_dropouts {
                let roster = &self.population.rosters[member.kind as usize];
                let row = member.row as usize;
                if roster.dead.contains(row)
                    || (roster.asleep.count() > 0 && roster.asleep.contains(row))
                {
                    continue;
                }
            }
            self.acting = Some(member.id);
            act(self, member, &mut streams.of(member.id.0));
        }
        self.acting = outer;
        self.population.stage.spare_lineup = Some(lineup);
    }

    /// Calls `visit` for the living of `kinds`, or only for the waking, in no order.
    #[inline(always)]
    pub(crate) fn each_member(&self, kinds: &[usize], waking: bool, mut visit: impl FnMut(Member)) {
        for roster in kinds.iter().map(|&kind| &self.population.rosters[kind]) {
            let left_out = [&roster.dead, if waking { &roster.asleep } else { &roster.dead }];
            let member = |id, row: usize| Member { id, kind: roster.index, row: row as u32 };
            for chunk in 0..roster.row_count().div_ceil(CHUNK) {
                let ids = Ids { roster, columns: IdColumns::new(self.tables) }.in_chunk(chunk);
                // Those left out are scattered, so this goes word by word and not run by run.
                for (ids, first) in ids.chunks(WORD).zip((chunk * CHUNK..).step_by(WORD)) {
                    let marks = left_out[0].word_at(first) | left_out[1].word_at(first);
                    for place in set_bits(!marks & u64::MAX >> (WORD - ids.len())) {
                        visit(member(ids[place], first + place));
                    }
                }
            }
            for (row, &id) in (roster.row_count()..).zip(&roster.newborn_ids) {
                if !left_out.iter().any(|set| set.contains(row)) {
                    visit(member(id, row));
                }
            }
        }
    }
}
