//! The buffers that one task fills with births, deaths and requests, without meeting any other task.
#![expect(unsafe_code, reason = "a checked downcast costs a virtual call for every birth")]

use std::any::{Any, TypeId};
use std::sync::Arc;

use super::requests::{AnyParcel, Request, Requested, Trays};
use crate::base::{Hasher, fail, short_name};
use crate::context::Context;
use crate::storage::{AgentId, Components, Kind};

/// What a birth costs besides the newborn: its parent's id, its rank, and two records for sorting.
const BYTES_PER_BIRTH: usize = 8 + 4 + 2 * 8;

const NEWBORNS: &str = "the newborns of this step";

/// For tasks that do only a little with each batch.
pub(crate) const BATCHES_PER_TASK: usize = 16;

/// Who filled a set of buffers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum BufferSource {
    /// A pass over this kind. Every newborn has a parent.
    Pass { kind: usize },
    /// The model itself.
    Spawner,
}

/// Buffers with newborns in them.
pub(crate) struct Pending {
    pub(crate) origin: BufferSource,
    /// The kind of all the newborns, if that is known.
    pub(crate) only_kind: Option<TypeId>,
    pub(crate) batches: Vec<Batch>,
}

/// One task's births, deaths and requests. It keeps its capacity from step to step.
#[repr(align(128))]
pub struct Batch {
    /// The parent of each birth, in the order of the calls, whatever the newborn's kind.
    pub(crate) parents: Vec<AgentId>,
    litters: Vec<(TypeId, Box<dyn AnyLitter>)>,
    /// Rows of agents that called `die`.
    pub(crate) deaths: Vec<u32>,
    pub(crate) doomed: Vec<AgentId>,
    /// Rows of agents that called `sleep`.
    pub(crate) sleepers: Vec<u32>,
    pub(crate) roused: Vec<AgentId>,
    parcels: Vec<(TypeId, Box<dyn AnyParcel>)>,
    /// Where this batch's births start among all of the step's.
    pub(crate) first_birth: usize,
    /// For a task that must put some rows in order.
    pub scratch: Vec<(u64, u32)>,
    claimed_bytes: usize,
    context: Arc<Context>,
}

/// Newborns of one kind. Each has a ticket: its place in [`Batch::parents`] or, if it has no
/// parent, among the step's parentless.
#[repr(align(128))]
pub(crate) struct Litter<K>(pub(crate) Vec<(u32, K)>);

pub(crate) trait AnyLitter: Send + Sync {
    fn kind_name(&self) -> String;
    fn len(&self) -> usize;
    /// The wrapping sum of each newborn's hash, begun with what `owner` makes of its ticket.
    fn hash(&mut self, owner: &dyn Fn(u32) -> u64) -> u64;
}

impl<K: Kind> AnyLitter for Litter<K> {
    fn kind_name(&self) -> String {
        short_name::<K>()
    }

    fn len(&self) -> usize {
        self.0.len()
    }

    fn hash(&mut self, owner: &dyn Fn(u32) -> u64) -> u64 {
        let mut sum = 0u64;
        let hash_one = |(ticket, newborn): (u32, K)| {
            let (mut hasher, components) = (Hasher::new(owner(ticket)), newborn.into_components());
            components.add_to(&mut hasher);
            sum = sum.wrapping_add(hasher.finish());
            (ticket, K::from_components(components))
        };
        self.0 = std::mem::take(&mut self.0).into_iter().map(hash_one).collect();
        sum
    }
}

impl Batch {
    pub(crate) fn new(context: Arc<Context>) -> Self {
        Self {
            parents: Vec::new(),
            litters: Vec::new(),
            deaths: Vec::new(),
            doomed: Vec::new(),
            sleepers: Vec::new(),
            roused: Vec::new(),
            parcels: Vec::new(),
            first_birth: 0,
            scratch: Vec::new(),
            claimed_bytes: 0,
            context,
        }
    }

    #[inline]
    pub(crate) fn add_birth<K: Kind>(&mut self, parent: AgentId, newborn: K) {
        if self.parents.len() == self.parents.capacity() {
            let more = self.claim_growth(self.parents.len(), 1, BYTES_PER_BIRTH, NEWBORNS);
            self.parents.reserve_exact(more);
        }
        let ticket = self.parents.len() as u32;
        self.parents.push(parent);
        match self.parents_and_litter().1 {
            litter if litter.len() < litter.capacity() => litter.push((ticket, newborn)),
            _ => self.litter_with_room(1).push((ticket, newborn)),
        }
    }

    /// The newborns of kind `K`, with room for `count` more.
    #[inline(never)]
    pub(crate) fn litter_with_room<K: Kind>(&mut self, count: usize) -> &mut Vec<(u32, K)> {
        let litter = self.parents_and_litter::<K>().1;
        let (len, capacity) = (litter.len(), litter.capacity());
        if capacity - len < count {
            let lacking = len + count - capacity;
            let more = self.claim_growth(capacity, lacking, size_of::<(u32, K)>(), NEWBORNS);
            self.parents_and_litter::<K>().1.reserve_exact(capacity + more - len);
        }
        self.parents_and_litter().1
    }

    /// Growth goes through the budget, so that a pass that breeds without end fails in good order.
    #[cold]
    fn claim_growth(
        &mut self,
        capacity: usize,
        lacking: usize,
        bytes_each: usize,
        what: &str,
    ) -> usize {
        let (more, what) = (capacity.max(lacking), || what.to_owned());
        self.context.memory.claim(more, bytes_each, what).unwrap_or_else(|error| fail(error));
        self.claimed_bytes += more * bytes_each;
        more
    }

    pub(crate) fn litter_len(&self, kind: TypeId) -> usize {
        let found = self.litters.iter().find(|&&(filed, _)| filed == kind);
        found.map_or(0, |(_, litter)| litter.len())
    }

    /// The parents, and the newborns of kind `K`.
    #[inline]
    pub(crate) fn parents_and_litter<K: Kind>(&mut self) -> (&[AgentId], &mut Vec<(u32, K)>) {
        let found = self.litters.iter().position(|(kind, _)| *kind == TypeId::of::<K>());
        let place = found.unwrap_or_else(|| self.add_litter::<K>());
        let litter = std::ptr::from_mut(&mut *self.litters[place].1).cast::<Litter<K>>();
        // SAFETY: `add_litter` alone files litters, each under the type id of its kind.
        (&self.parents, unsafe { &mut (*litter).0 })
    }

    #[cold]
    fn add_litter<K: Kind>(&mut self) -> usize {
        self.litters.push((TypeId::of::<K>(), Box::new(Litter::<K>(Vec::new()))));
        self.litters.len() - 1
    }

    #[inline]
    pub(crate) fn add_request<T: Requested>(&mut self, from: AgentId, body: T) {
        let parcel = self.parcel::<T>();
        let len = parcel.len();
        if len < parcel.capacity() {
            return parcel.push((from, body));
        }
        // It takes room here, in its tray, and where it ends up.
        let what = "the mail, events and other requests of this phase";
        let more = self.claim_growth(len, 4, 3 * size_of::<Request<T>>(), what);
        self.parcel::<T>().reserve_exact(more);
        self.parcel().push((from, body));
    }

    /// The requests of type `T`, in the order of the calls.
    #[inline]
    pub(crate) fn parcel<T: Requested>(&mut self) -> &mut Vec<(AgentId, T)> {
        let found = self.parcels.iter().position(|(filed, _)| *filed == TypeId::of::<T>());
        let place = found.unwrap_or_else(|| {
            self.parcels.push((TypeId::of::<T>(), Box::new(Vec::<(AgentId, T)>::new())));
            self.parcels.len() - 1
        });
        let parcel: &mut dyn Any = &mut *self.parcels[place].1;
        parcel.downcast_mut().expect("it is filed by type")
    }

    pub(crate) fn has_parcels(&self) -> bool {
        !self.parcels.is_empty()
    }

    pub(crate) fn hand_in_parcels(&mut self, trays: &Trays, pass: u32) {
        self.parcels.iter_mut().for_each(|(_, parcel)| parcel.hand_in(trays, pass));
    }

    /// The litters that hold someone.
    pub(crate) fn litters(&self) -> impl Iterator<Item = (TypeId, &dyn AnyLitter)> {
        let all = self.litters.iter().map(|(kind, litter)| (*kind, &**litter));
        all.filter(|(_, litter)| litter.len() > 0)
    }

    /// A hash of the newborns and their parents that ignores their order.
    pub(crate) fn hash(&mut self) -> u64 {
        let parents = &self.parents;
        let owner = |ticket: u32| parents.get(ticket as usize).map_or(ticket.into(), |id| id.0);
        self.litters.iter_mut().map(|(_, litter)| litter.hash(&owner)).fold(0, u64::wrapping_add)
    }
}

impl Drop for Batch {
    fn drop(&mut self) {
        self.context.memory.release(self.claimed_bytes);
    }
}
