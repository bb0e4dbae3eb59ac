//! Deals the turns of a round into groups, and orders a group by the agents' random tickets.

use rayon::prelude::*;

use crate::base::{CHUNK, Key, Keyed, Sorter, bits_for, each_task, in_stages};
use crate::storage::{Member, SharedAccess};

/// An agent's kind and row, under the number of its group.
type Record = Keyed<(u32, u32)>;

#[derive(Default)]
pub(super) struct TurnSorter(Sorter<(u32, u32)>);

/// Some turns, in an order that must not affect results.
#[derive(Clone, Copy)]
pub(super) struct Group<'a> {
    pub(super) number: u32,
    records: &'a [Record],
}

impl TurnSorter {
    /// Puts each waking agent of `kinds` in the group that `group_of` gives, which is below `group_count`.
    /// Gives the groups that are not empty, ascending.
    pub(super) fn deal(
        &mut self,
        agents: SharedAccess<'_>,
        kinds: &[usize],
        group_count: u32,
        group_of: impl Fn(Member) -> u32 + Sync,
    ) -> Vec<Group<'_>> {
        let kind_tables = || kinds.iter().map(|&kind| &agents.store().kinds()[kind]);
        let mut rest = self.0.records(kind_tables().map(|kind_table| kind_table.row_end()).sum());
        for kind_table in kind_tables() {
            let records = rest.split_off_mut(..kind_table.row_end()).expect("they were counted");
            each_task("order turns", records.par_chunks_mut(CHUNK), |chunk, records| {
                let acts = |member: &Member| {
                    [kind_table.dead(), kind_table.asleep()]
                        .iter()
                        .all(|set| !set.contains(member.row as usize))
                };
                for (record, member) in records.iter_mut().zip(agents.in_chunk(kind_table, chunk)) {
                    *record = match member.filter(acts) {
                        Some(member) => {
                            Keyed { key: group_of(member), value: (member.kind, member.row) }
                        }
                        None => Keyed { key: group_count, ..Keyed::default() },
                    };
                }
            });
        }
        let mut rest = &*self.0.sort("order turns", 0, bits_for(group_count.into()));
        let mut groups = Vec::new();
        while let Some(number) =
            rest.first().map(|record| record.key).filter(|&key| key < group_count)
        {
            // Doubling first keeps the search within the group's own part of memory.
            let bound = (4..)
                .map(|power| 1 << power)
                .find(|&bound| rest.get(bound).is_none_or(|record: &Record| record.key > number));
            let near = &rest[..bound.map_or(rest.len(), |bound: usize| bound.min(rest.len()))];
            let records = rest.split_off(..near.partition_point(|record| record.key == number));
            groups.push(Group { number, records: records.expect("they lie within the rest") });
        }
        groups
    }
}

impl Group<'_> {
    pub(super) fn len(&self) -> usize {
        self.records.len()
    }

    /// Adds its agents to `turns`, from the lowest ticket up.
    pub(super) fn list(&self, agents: SharedAccess<'_>, tickets: Key, turns: &mut Vec<Member>) {
        let members = agents.members_at(self.records.iter().map(|record| record.value));
        let tickets: Vec<_> = members.iter().map(|member| tickets.ticket(member.id.0)).collect();
        turns.extend(
            ascending_order(&tickets).into_iter().map(|(_, place)| members[place as usize]),
        );
    }
}

/// The `tickets` in ascending order, each with its place among them.
///
/// Tickets are spread evenly over their range. So after they are dealt into a few buckets for each ticket,
/// an insertion sort has little left to do.
fn ascending_order(tickets: &[u64]) -> Vec<(u64, u32)> {
    let (least, most) = tickets
        .iter()
        .fold((u64::MAX, 0), |(least, most), &ticket| (least.min(ticket), most.max(ticket)));
    let span = most.saturating_sub(least);
    let shift = bits_for(span).saturating_sub(bits_for(tickets.len() as u64) + 2);
    let bucket = |ticket: u64| ((ticket - least) >> shift) as usize;
    let mut starts = vec![0u32; (span >> shift) as usize + 1];
    in_stages(tickets, |&ticket| bucket(ticket), |bucket| starts[bucket] += 1, drop);
    starts.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
    let (mut order, mut places) = (vec![(0, 0); tickets.len()], 0..);
    let advance = |(bucket, ticket): (usize, u64)| {
        starts[bucket] += 1;
        (starts[bucket] as usize - 1, ticket)
    };
    in_stages(
        tickets,
        |&ticket| (bucket(ticket), ticket),
        advance,
        |(slot, ticket)| order[slot] = (ticket, places.next().unwrap_or(0)),
    );
    for mut place in 1..order.len() {
        while place > 0 && order[place - 1].0 > order[place].0 {
            order.swap(place - 1, place);
            place -= 1;
        }
    }
    order
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tickets_come_in_the_order_of_a_general_sort() {
        for (count, shift) in [(0, 0), (1, 0), (2, 0), (7, 30), (300, 0), (300, 12), (5000, 2)] {
            let tickets: Vec<_> =
                (0..count).map(|id| Key::new(count).ticket(id) >> shift).collect();
            let mut expected: Vec<_> = tickets.iter().copied().zip(0..).collect();
            expected.sort_unstable();
            assert_eq!(ascending_order(&tickets), expected);
        }
    }
}
