//! The orders in which the agents of a scene take turns.

use std::cmp::Ordering;

use super::Scene;
use crate::agents::column::IdColumns;
use crate::agents::id::Member;
use crate::agents::id_index::Ids;
use crate::agents::kinds::Kinds;
use crate::agents::row_set::RowSet;
use crate::error::{Error, fail};
use crate::parallel::CHUNK;
use crate::random::{Key, Stream, Streams};

/// Those who will take turns. It keeps its capacity from round to round.
#[derive(Default)]
pub(super) struct Lineup {
    members: Vec<Member>,
    /// In the order of turns: a place in `members`, below the leading half of a ticket if shuffled.
    order: Vec<u64>,
    tickets: Vec<u64>,
    cursors: Vec<u32>,
}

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
        lineup.members.sort_unstable_by_key(|member| member.id);
        lineup.order.extend(0..lineup.members.len() as u64);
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
        let keyed = |&turn: &u64| {
            let (member, key) = (lineup.member(turn), key(self, lineup.member(turn)));
            if key.partial_cmp(&key).is_none() {
                let message =
                    format!("agent {} has a key such as NaN; give one that sorts", member.id);
                fail(Error::model(message));
            }
            (key, turn)
        };
        let mut keyed: Vec<_> = lineup.order.iter().map(keyed).collect();
        keyed.sort_by(|a, b| a.0.partial_cmp(&b.0).unwrap_or(Ordering::Equal));
        lineup.order.clear();
        lineup.order.extend(keyed.into_iter().map(|(_, turn)| turn));
        self.take_turns(lineup, streams, act);
    }

    fn line_up<Ks: Kinds>(&mut self) -> (Lineup, Streams) {
        let mut lineup = std::mem::take(&mut self.population.stage.spare_lineup);
        lineup.members.clear();
        lineup.order.clear();
        let kinds = self.population.kinds::<Ks>();
        self.each_member(&kinds, true, |member| lineup.members.push(member));
        (lineup, self.population.context.next_pass())
    }

    #[inline]
    fn take_turns(
        &mut self,
        lineup: Lineup,
        streams: Streams,
        mut act: impl FnMut(&mut Self, Member, &mut Stream),
    ) {
        let outer = self.acting;
        for &turn in &lineup.order {
            let member = lineup.member(turn);
            let (roster, row) =
                (&self.population.rosters[member.kind as usize], member.row as usize);
            if !(roster.dead.contains(row) | roster.asleep.contains(row)) {
                self.acting = Some(member.id);
                act(self, member, &mut streams.of(member.id.0));
            }
        }
        self.acting = outer;
        self.population.stage.spare_lineup = lineup;
    }

    /// Calls `visit` for the living of `kinds`, or only for the waking, in no order.
    #[inline(always)]
    pub(super) fn each_member(&self, kinds: &[usize], waking: bool, mut visit: impl FnMut(Member)) {
        for roster in kinds.iter().map(|&kind| &self.population.rosters[kind]) {
            let left_out = [&roster.dead, if waking { &roster.asleep } else { &roster.dead }];
            let member = |id, row: usize| Member { id, kind: roster.index, row: row as u32 };
            for chunk in 0..roster.row_count().div_ceil(CHUNK) {
                let ids = Ids { roster, columns: IdColumns::new(self.tables) }.in_chunk(chunk);
                RowSet::each_unmarked(left_out, chunk, ids.len(), |place| {
                    visit(member(ids[place], chunk * CHUNK + place));
                });
            }
            for (row, &id) in (roster.row_count()..).zip(&roster.newborn_ids) {
                if !left_out.iter().any(|set| set.contains(row)) {
                    visit(member(id, row));
                }
            }
        }
    }
}

impl Lineup {
    #[inline(always)]
    fn member(&self, turn: u64) -> Member {
        self.members[turn as u32 as usize]
    }

    /// Orders by each id's ticket, so that rows play no part. As tickets are uniform, counting
    /// their leading bits leaves next to nothing to sort.
    fn shuffle(&mut self, pass: Key) {
        let Self { members, order, tickets, cursors } = self;
        let (lot, bits) = (pass.then_name("turns"), (2 * members.len() + 2).ilog2() + 1);
        let bucket = |ticket: u64| (ticket >> (u64::BITS - bits.min(u32::BITS))) as usize;
        cursors.clear();
        cursors.resize(bucket(u64::MAX) + 1, 0);
        tickets.clear();
        tickets.extend((0..).zip(&*members).map(|(place, member): (u32, _)| {
            lot.ticket(member.id.0) >> u32::BITS << u32::BITS | u64::from(place)
        }));
        tickets.iter().for_each(|&ticket| cursors[bucket(ticket)] += 1);
        cursors.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
        order.resize(members.len(), 0);
        for &ticket in &*tickets {
            let cursor = &mut cursors[bucket(ticket)];
            order[*cursor as usize] = ticket;
            *cursor += 1;
        }

        let whole = |turn: u64| lot.ticket(members[turn as u32 as usize].id.0);
        let precedes = |a: u64, b: u64| match (a ^ b) >> u32::BITS {
            0 => whole(a) < whole(b),
            _ => a < b,
        };
        for unsorted in 1..order.len() {
            let mut place = unsorted;
            while place > 0 && precedes(order[place], order[place - 1]) {
                order.swap(place, place - 1);
                place -= 1;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::agents::id::AgentId;

    #[test]
    fn a_shuffle_is_the_order_of_whole_tickets() {
        // Among 300,000, some ten pairs share the leading half.
        for len in [0, 1, 2, 100, 300_000] {
            let member = |row| Member { id: AgentId(u64::from(row) * 7), kind: 0, row };
            let mut lineup =
                Lineup { members: (0..len).map(member).collect(), ..Lineup::default() };
            lineup.shuffle(Key::new(1));
            let mut expected = lineup.members.clone();
            expected.sort_by_key(|member| Key::new(1).then_name("turns").ticket(member.id.0));
            assert!(lineup.order.iter().map(|&turn| lineup.member(turn)).eq(expected));
        }
    }
}
