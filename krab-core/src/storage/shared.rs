//! The view of all agents that the tasks of a parallel round share.

use super::column::IdColumns;
use super::column_cache::{ComponentType, Directory};
use super::id::{AgentId, Member};
use super::id_index::Ids;
use super::kind_table::KindTable;
use super::provisional::BoxedNewborn;
use super::store::AgentStore;
use crate::base::{CHUNK, WORD, set_bits};

/// A borrowed [`DirectAccess`](super::DirectAccess), during which no row is added or moved.
///
/// It gives the addresses of components, and whether a spatial index depends on each. Whoever follows
/// an address must prove that no other thread uses that agent.
#[derive(Clone, Copy)]
pub(crate) struct SharedAccess<'a> {
    pub(super) store: &'a AgentStore,
    pub(super) directory: &'a Directory,
    pub(super) id_columns: IdColumns<'a>,
}

impl<'a> SharedAccess<'a> {
    #[inline(always)]
    pub(crate) fn store(self) -> &'a AgentStore {
        self.store
    }

    #[inline(always)]
    pub(crate) fn kind_table(self, member: Member) -> &'a KindTable {
        &self.store.kinds[member.kind as usize]
    }

    #[inline(always)]
    pub(crate) fn ids(self, kind_table: &'a KindTable) -> Ids<'a> {
        Ids { kind_table, columns: self.id_columns }
    }

    /// The agent in a row, dead or alive.
    #[inline]
    pub(crate) fn member_at(self, kind: u32, row: u32) -> Option<Member> {
        Some(Member { id: self.ids(&self.store.kinds[kind as usize]).at(row as usize)?, kind, row })
    }

    /// The agent in each of these kinds and rows, which must have one.
    pub(crate) fn members_at(self, rows: impl Iterator<Item = (u32, u32)>) -> Vec<Member> {
        let main_ids = |kind_table: &'a KindTable| {
            (
                self.id_columns.of(kind_table, kind_table.main()),
                self.ids(kind_table).first_in_order(),
            )
        };
        let main_ids: Vec<_> = self.store.kinds.iter().map(main_ids).collect();
        let member = |(kind, row): (u32, u32)| {
            let (ids, first_in_order) = main_ids[kind as usize];
            match ids.get(row as usize) {
                Some(id) => Member {
                    id: first_in_order.map_or_else(|| *id, |first| AgentId(first + u64::from(row))),
                    kind,
                    row,
                },
                None => self.member_at(kind, row).expect("the row has an agent"),
            }
        };
        rows.map(member).collect()
    }

    /// The agent with this id, dead or alive.
    #[inline]
    pub(crate) fn find(self, id: AgentId) -> Option<Member> {
        self.store.find(self.id_columns, id)
    }

    /// The quick way to most addresses. `None` does not mean that the member has no `C`.
    #[inline(always)]
    pub(crate) fn address_in_main_table<C: 'static>(
        self,
        member: Member,
    ) -> Option<(*mut C, bool)> {
        self.directory
            .in_slot(member, ComponentType::of::<C>())
            .map(|(address, is_indexed)| (address.cast(), is_indexed))
    }

    #[inline(always)]
    pub(crate) fn erased_address(
        self,
        member: Member,
        component: ComponentType,
    ) -> Option<(*mut u8, bool)> {
        self.directory.find_erased(member, component)
    }

    #[inline]
    pub(crate) fn address_in_newborn(
        self,
        newborn: &BoxedNewborn,
        component: ComponentType,
    ) -> Option<(*mut u8, bool)> {
        let (offset, is_indexed) =
            self.directory.offset_in_newborn(newborn.member().kind, component.type_id)?;
        Some((newborn.start().wrapping_add(offset), is_indexed))
    }

    /// Asks for the member's components to be brought into the cache.
    #[inline]
    pub(crate) fn prefetch(self, member: Member) {
        self.directory.prefetch(member);
    }

    /// Asks for what [`find`](Self::find) reads first to be brought into the cache.
    #[inline]
    pub(crate) fn prefetch_ids(self, ids: &[AgentId]) {
        self.store.kinds.iter().for_each(|kind_table| self.ids(kind_table).prefetch(ids));
    }

    /// The agent, dead or alive, in each row of a chunk. The chunks go on through the staged newborns.
    #[inline]
    pub(crate) fn in_chunk(
        self,
        kind_table: &'a KindTable,
        chunk: usize,
    ) -> impl Iterator<Item = Option<Member>> {
        let (ids, first) = (self.ids(kind_table), chunk * CHUNK);
        let in_table = ids.in_chunk(chunk);
        (first..first + CHUNK).map(move |row| {
            let id = in_table.get(row - first).copied().or_else(|| ids.at(row))?;
            Some(Member { id, kind: kind_table.index, row: row as u32 })
        })
    }

    /// Calls `visit` for each living agent of `kinds`, or only for those that are awake, in no
    /// fixed order.
    #[inline(always)]
    pub(crate) fn each_member(
        self,
        kinds: &[usize],
        only_awake: bool,
        mut visit: impl FnMut(Member),
    ) {
        for kind_table in kinds.iter().map(|&kind| &self.store.kinds[kind]) {
            let excluded =
                [&kind_table.dead, if only_awake { &kind_table.asleep } else { &kind_table.dead }];
            let member = |id, row: usize| Member { id, kind: kind_table.index, row: row as u32 };
            for chunk in 0..kind_table.chunk_count() {
                let ids = Ids { kind_table, columns: self.id_columns }.in_chunk(chunk);
                // Excluded rows are scattered, so this goes by words of the bit sets, and not by
                // runs of rows.
                for (ids, first) in ids.chunks(WORD).zip((chunk * CHUNK..).step_by(WORD)) {
                    let flags = excluded[0].word_at(first) | excluded[1].word_at(first);
                    for offset in set_bits(!flags & u64::MAX >> (WORD - ids.len())) {
                        visit(member(ids[offset], first + offset));
                    }
                }
            }
            for (row, &id) in (kind_table.row_count()..).zip(&kind_table.staged_ids) {
                if !excluded.iter().any(|set| set.contains(row)) {
                    visit(member(id, row));
                }
            }
        }
    }
}
