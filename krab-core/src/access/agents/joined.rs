//! The rows of several kinds, numbered consecutively, for a space that holds them all.
#![expect(unsafe_code, reason = "bevy's `SystemParam` is an unsafe trait")]

use std::marker::PhantomData;

use bevy_ecs::change_detection::Tick;
use bevy_ecs::system::{SystemAccess, SystemMeta, SystemParam, SystemParamValidationError};
use bevy_ecs::world::World;
use bevy_ecs::world::unsafe_world_cell::UnsafeWorldCell;
use smallvec::SmallVec;

use super::AgentsState;
use crate::base::{CHUNK, Error, ErrorKind, fail, short_name};
use crate::lifecycle::Population;
use crate::storage::{AgentId, Fetch, Kinds, MAX_AGENTS, Member, Rows};

/// Reads the components `D` of the kinds `Ks`. Each kind's rows start a new chunk.
pub struct JoinedRows<'w, Ks: Kinds, D: Fetch> {
    parts: SmallVec<[Rows<'w, D>; 1]>,
    numbering: RowNumbering<Ks>,
}

/// Which of the rows of a [`JoinedRows`] belong to which kind.
pub struct RowNumbering<Ks> {
    /// The index of each kind among the model's, and its first row.
    starts: SmallVec<[(u32, u32); 4]>,
    row_count: usize,
    marker: PhantomData<fn() -> Ks>,
}

impl<Ks> Default for RowNumbering<Ks> {
    fn default() -> Self {
        Self { starts: SmallVec::new(), row_count: 0, marker: PhantomData }
    }
}

impl<Ks: Kinds> RowNumbering<Ks> {
    /// The index in `Ks` of the kind that has `row`.
    #[inline(always)]
    fn part(&self, row: usize) -> usize {
        match Ks::COUNT {
            1 => 0,
            _ => self.starts[1..].iter().filter(|&&(_, start)| start as usize <= row).count(),
        }
    }

    /// The handle of the agent `id`, which is in `row`.
    #[inline(always)]
    pub fn member(&self, id: AgentId, row: u32) -> Member {
        let (kind, start) = self.starts.get(self.part(row as usize)).copied().unwrap_or_default();
        Member { id, kind, row: row - start }
    }

    /// The first joined row of the kind that `rows` reads; `None` if that kind is not among `Ks`.
    pub fn start_of<D: Fetch>(&self, rows: &Rows<'_, D>) -> Option<usize> {
        self.start_of_kind(rows.kind_table().index())
    }

    /// The row of `member`; `None` if its kind is not among `Ks`.
    #[inline]
    pub fn row_of(&self, member: Member) -> Option<usize> {
        Some(self.start_of_kind(member.kind)? + member.row as usize)
    }

    #[inline]
    fn start_of_kind(&self, kind: u32) -> Option<usize> {
        self.starts.iter().find(|&&(ours, _)| ours == kind).map(|&(_, start)| start as usize)
    }

    /// One past the last row.
    pub fn row_count(&self) -> usize {
        self.row_count
    }
}

impl<'w, Ks: Kinds, D: Fetch> JoinedRows<'w, Ks, D> {
    /// A copy of the numbering, to keep beside an index that is built from these rows.
    pub fn numbering(&self) -> RowNumbering<Ks> {
        RowNumbering { starts: self.numbering.starts.clone(), ..self.numbering }
    }

    /// One past the last row. Some rows below it may be dead or unused.
    pub fn row_count(&self) -> usize {
        self.numbering.row_count
    }

    /// The kind that has `row`, and the row's number there.
    #[inline(always)]
    pub fn locate(&self, row: usize) -> (&Rows<'w, D>, usize) {
        match self.numbering.part(row) {
            0 => (&self.parts[0], row),
            part => (&self.parts[part], row - self.numbering.starts[part].1 as usize),
        }
    }

    /// The kind that has `chunk`, and the chunk's number there.
    #[inline(always)]
    pub fn locate_chunk(&self, chunk: usize) -> (&Rows<'w, D>, usize) {
        let (rows, first) = self.locate(chunk * CHUNK);
        (rows, first / CHUNK)
    }
}

// SAFETY: each state registers the access of the rows that it hands out.
unsafe impl<Ks: Kinds, D: Fetch + 'static> SystemParam for JoinedRows<'_, Ks, D> {
    type State = Vec<AgentsState>;
    type Item<'w, 's> = JoinedRows<'w, Ks, D>;

    fn init_state(world: &mut World) -> Self::State {
        let kinds = Population::of(world).store.indices_of::<Ks>();
        kinds.into_iter().map(|kind| AgentsState::new(world, kind, D::uses)).collect()
    }

    fn init_access(
        states: &Self::State,
        _: &mut SystemMeta,
        access: &mut SystemAccess,
        world: &mut World,
    ) {
        states.iter().for_each(|state| state.register(short_name::<Self>, access, world));
    }

    unsafe fn get_param<'w, 's>(
        states: &'s mut Self::State,
        meta: &SystemMeta,
        world: UnsafeWorldCell<'w>,
        tick: Tick,
    ) -> Result<Self::Item<'w, 's>, SystemParamValidationError> {
        let (mut parts, mut numbering) = (SmallVec::new(), RowNumbering::default());
        for state in states {
            // SAFETY: the state was made for `D` in this world, and its access is registered.
            let (_, rows) = unsafe { state.rows::<D>(meta, world, tick) }?;
            let start = numbering.row_count.next_multiple_of(CHUNK);
            numbering.starts.push((rows.kind_table().index(), start as u32));
            numbering.row_count = start + rows.row_count();
            parts.push(rows);
        }
        if numbering.row_count > 2 * MAX_AGENTS {
            let (kinds, most) = (short_name::<Ks>(), 2 * MAX_AGENTS);
            let message = format!("`{kinds}` are over the limit of {most} to a space; use fewer");
            fail(Error::new(ErrorKind::Capacity, message));
        }
        Ok(JoinedRows { parts, numbering })
    }
}
