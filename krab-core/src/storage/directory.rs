//! Where each component of each agent lies, so that a scene finds it about as fast as by an index.

use std::any::TypeId;
use std::hash::{Hash, Hasher};

use bevy_ecs::storage::Tables;

use super::fetch::ColumnPtr;
use super::id::Member;
use crate::lifecycle::Population;

/// So many that two columns seldom want the same. One that loses its slot is searched for.
const SLOTS: usize = 1024;

/// One component of some consecutive rows.
#[derive(Clone, Copy)]
struct Stretch {
    type_id: TypeId,
    start: ColumnPtr<u8>,
    len: u32,
    /// Whether a space follows this component.
    is_followed: bool,
}

/// A kind's newborns: an array of tuples, whose rows follow those of the tables.
#[derive(Clone, Copy)]
pub(crate) struct Newborns {
    pub(crate) start: ColumnPtr<u8>,
    pub(crate) stride: usize,
    pub(crate) len: usize,
}

struct Listing {
    /// The kind's layout when this was made, and the room in its tables, which move only to grow.
    layout: Option<u64>,
    capacity: usize,
    /// Each with its first row.
    stretches: Vec<(u32, Stretch)>,
    newborns: Newborns,
    first_newborn: usize,
    /// The place of each component in a newborn, and whether a space follows it.
    fields: Vec<(TypeId, usize, bool)>,
}

pub(crate) struct Directory {
    /// The columns of the home tables.
    slots: [Stretch; SLOTS],
    /// One for each kind, in the order of the rosters.
    listings: Vec<Listing>,
}

/// A type of component. For a type that the compiler knows, all of this is constant.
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

/// One type has another slot for each kind, so the type in a slot also tells the kind.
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
        let vacant = Stretch { type_id, start, len: 0, is_followed: false };
        Box::new(Self { slots: [vacant; SLOTS], listings: Vec::new() })
    }

    /// Lists the tables as they are now.
    #[inline]
    pub(crate) fn update(&mut self, population: &Population, tables: &Tables) {
        for (kind, roster) in population.rosters.iter().enumerate() {
            roster.spans.iter().for_each(|span| span.check_against(tables));
            let capacity = roster.spans.iter().map(|span| tables[span.table].capacity()).sum();
            let listed = self.listings.get(kind).map(|listed| (listed.layout, listed.capacity));
            if listed != Some((Some(roster.layout), capacity)) {
                self.list(kind, population, tables);
                self.listings[kind].capacity = capacity;
            }
        }
    }

    fn list(&mut self, kind: usize, population: &Population, tables: &Tables) {
        let roster = &population.rosters[kind];
        let is_followed = |type_id| population.stage.follows(kind, type_id);
        if kind == self.listings.len() {
            let types = roster.columns.iter().map(|column| column.type_id);
            let fields = types.zip(roster.cradle.offsets());
            self.listings.push(Listing {
                layout: None,
                capacity: 0,
                stretches: Vec::new(),
                newborns: Newborns {
                    start: ColumnPtr::new(std::ptr::null_mut()),
                    stride: 0,
                    len: 0,
                },
                first_newborn: 0,
                fields: fields.map(|(type_id, at)| (type_id, at, is_followed(type_id))).collect(),
            });
        }
        let listing = &mut self.listings[kind];
        listing.first_newborn = roster.row_count();
        // Newborns move into the tables before anything else changes their rows.
        if listing.layout.replace(roster.layout) != Some(roster.layout) {
            listing.newborns.len = 0;
        }
        listing.stretches.clear();
        for span in &roster.spans {
            let optional = population.optional.iter().map(|optional| &optional.column);
            for column in roster.columns.iter().chain(optional) {
                let Some(start) = column.start_in(&tables[span.table]) else { continue };
                let (type_id, len) = (column.type_id, span.len as u32);
                let stretch = Stretch { type_id, start, len, is_followed: is_followed(type_id) };
                listing.stretches.push((span.start as u32, stretch));
                if span.table == roster.home().table && population.rosters.len() <= SLOTS {
                    self.slots[slot_of(type_id, roster.index)] = stretch;
                }
            }
        }
    }

    /// Notes where the newborns of `kind` now are.
    #[inline]
    pub(crate) fn note(&mut self, kind: usize, newborns: Newborns) {
        self.listings[kind].newborns = newborns;
    }

    /// Where the member's `C` is, and whether a space follows it.
    #[inline(always)]
    pub(crate) fn find<C: 'static>(&self, member: Member) -> Option<(*mut C, bool)> {
        if let Some((address, is_followed)) = self.in_slot(member, ComponentType::of::<C>()) {
            return Some((address.cast(), is_followed));
        }
        std::hint::cold_path();
        let (address, is_followed) = self.search_for::<C>(member.kind, member.row);
        (!address.is_null()).then_some((address.cast(), is_followed))
    }

    /// The same for a type that the compiler does not know.
    #[inline]
    pub(crate) fn address(&self, member: Member, shape: ComponentType) -> Option<*const u8> {
        let found = self.in_slot(member, shape);
        let (address, _) = found.unwrap_or_else(|| self.search(member.kind, member.row, shape));
        (!address.is_null()).then_some(address.cast_const())
    }

    #[inline(always)]
    fn in_slot(&self, member: Member, shape: ComponentType) -> Option<(*mut u8, bool)> {
        let slot = self.slots[slot_of(shape.type_id, member.kind)];
        let len = if slot.type_id == shape.type_id { slot.len } else { 0 };
        (member.row < len)
            .then(|| (slot.start.at(member.row as usize * shape.bytes), slot.is_followed))
    }

    /// Being generic, it is compiled with the model. The compiler then sees that it neither panics
    /// nor writes, and can lift the test of a slot out of a loop.
    #[inline(never)]
    fn search_for<C: 'static>(&self, kind: u32, row: u32) -> (*mut u8, bool) {
        self.search(kind, row, ComponentType::of::<C>())
    }

    /// Null stands for none, to keep the answer in registers.
    #[inline(always)]
    fn search(
        &self,
        kind: u32,
        row: u32,
        ComponentType { type_id, bytes }: ComponentType,
    ) -> (*mut u8, bool) {
        let none = (std::ptr::null_mut(), false);
        let Some(listing) = self.listings.get(kind as usize) else { return none };
        let (newborns, nth) =
            (listing.newborns, (row as usize).wrapping_sub(listing.first_newborn));
        if nth < newborns.len {
            let field = listing.fields.iter().find(|field| field.0 == type_id);
            return field.map_or(none, |&(_, offset, is_followed)| {
                (newborns.start.at(nth * newborns.stride + offset), is_followed)
            });
        }
        let has_it = |(first, stretch): &&(u32, Stretch)| {
            stretch.type_id == type_id && row.wrapping_sub(*first) < stretch.len
        };
        listing.stretches.iter().find(has_it).map_or(none, |(first, stretch)| {
            (stretch.start.at(row.wrapping_sub(*first) as usize * bytes), stretch.is_followed)
        })
    }
}
