//! A cache of column addresses, so that a scene reaches any component of any agent about as fast as
//! an array element.

use std::any::TypeId;
use std::hash::{Hash, Hasher};

use bevy_ecs::storage::Tables;

use super::fetch::ColumnPtr;
use super::id::Member;
use super::store::AgentStore;
use crate::base::prefetch_at;

/// The size of the hash table of columns, large enough that collisions are rare. A column that
/// loses its slot is found by a linear search.
const SLOTS: usize = 1024;

/// One component of some consecutive rows.
#[derive(Clone, Copy)]
struct ColumnRun {
    type_id: TypeId,
    start: ColumnPtr<u8>,
    len: u32,
    /// Whether a spatial index depends on this component.
    is_indexed: bool,
}

/// A kind's staged newborns: an array of tuples, whose row numbers follow those of the tables.
#[derive(Clone, Copy)]
pub(super) struct StagedRows {
    pub(super) start: ColumnPtr<u8>,
    pub(super) stride: usize,
    pub(super) len: usize,
}

/// Where all the columns of one kind are.
struct KindEntry {
    /// The kind's layout version when this entry was made.
    layout_version: Option<u64>,
    /// The total capacity of the kind's tables. A table's columns move only when it grows.
    capacity: usize,
    /// Each column of each table, with the table's first row.
    runs: Vec<(u32, ColumnRun)>,
    /// The start of each column of the main table, and the size of its values.
    main_columns: Vec<(ColumnPtr<u8>, usize)>,
    newborns: StagedRows,
    first_newborn: usize,
    /// For each component of a staged newborn: its type, its offset in bytes, and whether a spatial
    /// index depends on it.
    fields: Vec<(TypeId, usize, bool)>,
}

/// The address of every column, as of the last [`update`](Self::update).
pub(crate) struct Directory {
    /// The columns of the main tables, hashed by [`slot_of`].
    slots: [ColumnRun; SLOTS],
    /// One for each kind, in the order declared.
    kinds: Vec<KindEntry>,
}

/// A type of component. For a type that the compiler knows, both fields are constants.
#[derive(Clone, Copy)]
pub(crate) struct ComponentType {
    pub(crate) type_id: TypeId,
    bytes: usize,
}

impl ComponentType {
    #[inline(always)]
    pub(crate) fn of<C: 'static>() -> Self {
        Self { type_id: TypeId::of::<C>(), bytes: size_of::<C>() }
    }
}

/// The slot of a component of one kind. A type has a different slot for each kind, so the type in a
/// slot also identifies the kind.
#[inline(always)]
fn slot_of(type_id: TypeId, kind: u32) -> usize {
    struct Bits(u64);
    impl Hasher for Bits {
        #[inline(always)]
        fn finish(&self) -> u64 {
            self.0
        }
        #[inline(always)]
        fn write(&mut self, bytes: &[u8]) {
            self.0 = bytes.first_chunk().map_or(0, |word| u64::from_ne_bytes(*word));
        }
    }
    let mut bits = Bits(0);
    type_id.hash(&mut bits);
    (bits.finish() as u32).wrapping_add(kind) as usize % SLOTS
}

impl Directory {
    #[cold]
    pub(crate) fn new() -> Box<Self> {
        let (type_id, start) = (TypeId::of::<Self>(), ColumnPtr::new(std::ptr::null_mut()));
        let vacant = ColumnRun { type_id, start, len: 0, is_indexed: false };
        Box::new(Self { slots: [vacant; SLOTS], kinds: Vec::new() })
    }

    /// Refreshes the entry of each kind whose rows or tables have changed.
    #[inline]
    pub(super) fn update(&mut self, store: &AgentStore, tables: &Tables) {
        for (kind, kind_table) in store.kinds.iter().enumerate() {
            kind_table.spans.iter().for_each(|span| span.check_against(tables));
            let capacity = kind_table.spans.iter().map(|span| tables[span.table].capacity()).sum();
            let listed =
                self.kinds.get(kind).map(|listed| (listed.layout_version, listed.capacity));
            if listed != Some((Some(kind_table.layout_version()), capacity)) {
                self.rebuild_entry(kind, store, tables);
                self.kinds[kind].capacity = capacity;
            }
        }
    }

    fn rebuild_entry(&mut self, kind: usize, store: &AgentStore, tables: &Tables) {
        let kind_table = &store.kinds[kind];
        let is_indexed = |type_id| kind_table.indexed.contains(&type_id);
        if kind == self.kinds.len() {
            let types = kind_table.columns.iter().map(|column| column.type_id);
            let fields = types.zip(kind_table.staged.offsets());
            self.kinds.push(KindEntry {
                layout_version: None,
                capacity: 0,
                runs: Vec::new(),
                main_columns: Vec::new(),
                newborns: StagedRows {
                    start: ColumnPtr::new(std::ptr::null_mut()),
                    stride: 0,
                    len: 0,
                },
                first_newborn: 0,
                fields: fields.map(|(type_id, at)| (type_id, at, is_indexed(type_id))).collect(),
            });
        }
        let entry = &mut self.kinds[kind];
        entry.first_newborn = kind_table.row_count();
        // A new layout version means that no newborn is staged, as they move into the tables before
        // anything else changes the rows.
        if entry.layout_version.replace(kind_table.layout_version())
            != Some(kind_table.layout_version())
        {
            entry.newborns.len = 0;
        }
        entry.runs.clear();
        entry.main_columns.clear();
        for span in &kind_table.spans {
            for column in kind_table.columns.iter().chain(store.optional_columns()) {
                let Some(start) = column.start_in(&tables[span.table]) else { continue };
                let (type_id, len) = (column.type_id, span.len as u32);
                let run = ColumnRun { type_id, start, len, is_indexed: is_indexed(type_id) };
                entry.runs.push((span.start as u32, run));
                if span.table == kind_table.main().table && store.kinds.len() <= SLOTS {
                    self.slots[slot_of(type_id, kind_table.index)] = run;
                    entry.main_columns.push((start, column.bytes));
                }
            }
        }
    }

    /// Records where the staged newborns of `kind` now are.
    #[inline]
    pub(super) fn set_staged_rows(&mut self, kind: usize, newborns: StagedRows) {
        self.kinds[kind].newborns = newborns;
    }

    /// The address of the member's `C`, and whether a spatial index depends on it.
    #[inline(always)]
    pub(super) fn find<C: 'static>(&self, member: Member) -> Option<(*mut C, bool)> {
        if let Some((address, is_indexed)) = self.in_slot(member, ComponentType::of::<C>()) {
            return Some((address.cast(), is_indexed));
        }
        std::hint::cold_path();
        let (address, is_indexed) = self.search_for::<C>(member.kind, member.row);
        (!address.is_null()).then_some((address.cast(), is_indexed))
    }

    /// Like [`find`](Self::find), for a type that is known only at run time.
    #[inline(always)]
    pub(super) fn find_erased(
        &self,
        member: Member,
        component: ComponentType,
    ) -> Option<(*mut u8, bool)> {
        let found = self
            .in_slot(member, component)
            .unwrap_or_else(|| self.search(member.kind, member.row, component));
        (!found.0.is_null()).then_some(found)
    }

    /// Where a component lies in a newborn of `kind`, in bytes, and whether a spatial index depends on it.
    #[inline]
    pub(super) fn offset_in_newborn(&self, kind: u32, component: TypeId) -> Option<(usize, bool)> {
        let field = self.kinds.get(kind as usize)?.fields.iter().find(|field| field.0 == component);
        field.map(|&(_, offset, is_indexed)| (offset, is_indexed))
    }

    /// Asks for the member's components to be brought into the cache, if it is in the main table.
    #[inline]
    pub(super) fn prefetch(&self, member: Member) {
        for &(start, bytes) in &self.kinds[member.kind as usize].main_columns {
            prefetch_at(start.at(member.row as usize * bytes));
        }
    }

    #[inline(always)]
    pub(super) fn in_slot(
        &self,
        member: Member,
        component: ComponentType,
    ) -> Option<(*mut u8, bool)> {
        let slot = self.slots[slot_of(component.type_id, member.kind)];
        let len = if slot.type_id == component.type_id { slot.len } else { 0 };
        (member.row < len)
            .then(|| (slot.start.at(member.row as usize * component.bytes), slot.is_indexed))
    }

    /// The slow path of [`find`](Self::find). It is generic so that it is compiled with the model.
    /// The compiler then sees that it neither panics nor writes, and can lift the test of a slot
    /// out of a loop.
    #[inline(never)]
    fn search_for<C: 'static>(&self, kind: u32, row: u32) -> (*mut u8, bool) {
        self.search(kind, row, ComponentType::of::<C>())
    }

    /// Searches the kind's entry. A null address stands for `None`, to keep the result in
    /// registers.
    #[inline(always)]
    fn search(
        &self,
        kind: u32,
        row: u32,
        ComponentType { type_id, bytes }: ComponentType,
    ) -> (*mut u8, bool) {
        let none = (std::ptr::null_mut(), false);
        let Some(entry) = self.kinds.get(kind as usize) else { return none };
        let (newborns, nth) = (entry.newborns, (row as usize).wrapping_sub(entry.first_newborn));
        if nth < newborns.len {
            let field = entry.fields.iter().find(|field| field.0 == type_id);
            return field.map_or(none, |&(_, offset, is_indexed)| {
                (newborns.start.at(nth * newborns.stride + offset), is_indexed)
            });
        }
        let holds_row = |(first, run): &&(u32, ColumnRun)| {
            run.type_id == type_id && row.wrapping_sub(*first) < run.len
        };
        entry.runs.iter().find(holds_row).map_or(none, |(first, run)| {
            (run.start.at(row.wrapping_sub(*first) as usize * bytes), run.is_indexed)
        })
    }
}
