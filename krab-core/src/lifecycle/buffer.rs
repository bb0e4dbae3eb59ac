//! The buffers that one task fills with births, deaths and requests, without synchronising with
//! other tasks.
#![expect(
    unsafe_code,
    reason = "a checked downcast costs a virtual call for every birth and request"
)]

use std::any::TypeId;
use std::sync::Arc;

use super::requests::{Flush, Request, RequestBody, RequestBuffer, RequestQueues, Requests};
use crate::base::{fail, short_name};
use crate::context::Context;
use crate::encoding::Hasher;
use crate::storage::{AgentId, Components, Kind};

/// What a birth costs besides the newborn: its parent's id, its offset among the new ids, and two
/// records for sorting.
const BYTES_PER_BIRTH: usize = 8 + 4 + 2 * 8;

const NEWBORNS: &str = "the newborns of this step";

/// How many buffers one task takes, where there is little work for each buffer.
pub(crate) const BUFFERS_PER_TASK: usize = 16;

/// Who filled a set of buffers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum BufferSource {
    /// A pass over this kind. Every newborn has a parent.
    Pass { kind: usize },
    /// A `Spawner`. No newborn has a parent.
    Spawner,
}

/// The buffers of one pass or spawner, which hold newborns until the step ends.
pub(super) struct FilledBuffers {
    pub(super) source: BufferSource,
    /// The kind of all the newborns, if that is known.
    pub(super) only_kind: Option<TypeId>,
    pub(super) buffers: Vec<TaskBuffer>,
}

/// One task's births, deaths and requests. It keeps its capacity from step to step.
#[repr(align(128))]
pub struct TaskBuffer {
    /// The parent of each birth, in the order of the calls, whatever the newborn's kind.
    pub(super) parents: Vec<AgentId>,
    spawn_buffers: Vec<(TypeId, Box<dyn AnySpawnBuffer>)>,
    /// Rows of agents that called `die`.
    pub(crate) deaths: Vec<u32>,
    /// Agents to kill when the phase ends.
    pub(crate) pending_kills: Vec<AgentId>,
    /// Rows of agents that called `sleep`.
    pub(crate) sleepers: Vec<u32>,
    /// Agents to wake when the phase ends.
    pub(crate) pending_wakes: Vec<AgentId>,
    request_buffers: Vec<(TypeId, Box<dyn RequestBuffer>)>,
    /// Where this buffer's births start among all of the step's.
    pub(super) first_birth: usize,
    /// Scratch space for a task that must sort some rows.
    pub scratch: Vec<(u64, u32)>,
    claimed_bytes: usize,
    context: Arc<Context>,
}

/// Newborns of one kind, each with its *spawn index*: its index in [`TaskBuffer::parents`] or, if
/// it has no parent, among the step's parentless newborns.
#[repr(align(128))]
struct SpawnBuffer<K>(Vec<(u32, K)>);

/// A [`SpawnBuffer`] without the kind's type.
pub(crate) trait AnySpawnBuffer: Send + Sync {
    fn kind_name(&self) -> String;
    fn len(&self) -> usize;
    /// The wrapping sum of the newborns' hashes. Each hash is seeded with `owner` of the newborn's
    /// spawn index.
    fn hash(&mut self, owner: &dyn Fn(u32) -> u64) -> u64;
}

impl<K: Kind> AnySpawnBuffer for SpawnBuffer<K> {
    fn kind_name(&self) -> String {
        short_name::<K>()
    }

    fn len(&self) -> usize {
        self.0.len()
    }

    fn hash(&mut self, owner: &dyn Fn(u32) -> u64) -> u64 {
        let mut sum = 0u64;
        let mut hash_one = |(spawn_index, newborn): (u32, K)| {
            let (mut hasher, components) =
                (Hasher::new(owner(spawn_index)), newborn.into_components());
            components.add_to(&mut hasher);
            sum = sum.wrapping_add(hasher.finish());
            (spawn_index, K::from_components(components))
        };
        // A loop, as collecting in place would compile to far more code.
        for newborn in std::mem::take(&mut self.0) {
            self.0.push(hash_one(newborn));
        }
        sum
    }
}

impl TaskBuffer {
    pub(crate) fn new(context: Arc<Context>) -> Self {
        Self {
            parents: Vec::new(),
            spawn_buffers: Vec::new(),
            deaths: Vec::new(),
            pending_kills: Vec::new(),
            sleepers: Vec::new(),
            pending_wakes: Vec::new(),
            request_buffers: Vec::new(),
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
        let spawn_index = self.parents.len() as u32;
        self.parents.push(parent);
        match self.parents_and_spawns().1 {
            spawns if spawns.len() < spawns.capacity() => spawns.push((spawn_index, newborn)),
            _ => self.spawns_with_room(1).push((spawn_index, newborn)),
        }
    }

    /// The newborns of kind `K`, with room for `count` more.
    #[inline(never)]
    pub(crate) fn spawns_with_room<K: Kind>(&mut self, count: usize) -> &mut Vec<(u32, K)> {
        let spawns = self.parents_and_spawns::<K>().1;
        let (len, capacity) = (spawns.len(), spawns.capacity());
        if capacity - len < count {
            let shortfall = len + count - capacity;
            let more = self.claim_growth(capacity, shortfall, size_of::<(u32, K)>(), NEWBORNS);
            self.parents_and_spawns::<K>().1.reserve_exact(capacity + more - len);
        }
        self.parents_and_spawns().1
    }

    /// Claims memory to grow a buffer of this `capacity` by at least `shortfall` items, and returns
    /// how many items to add. A pass that spawns without end thus fails with an error, and does not
    /// abort.
    #[cold]
    fn claim_growth(
        &mut self,
        capacity: usize,
        shortfall: usize,
        bytes_each: usize,
        what: &str,
    ) -> usize {
        let (more, what) = (capacity.max(shortfall), || what.to_owned());
        self.context.memory().claim(more, bytes_each, what).unwrap_or_else(|error| fail(error));
        self.claimed_bytes += more * bytes_each;
        more
    }

    pub(super) fn spawn_count(&self, kind: TypeId) -> usize {
        let found = self.spawn_buffers.iter().find(|&&(type_id, _)| type_id == kind);
        found.map_or(0, |(_, spawns)| spawns.len())
    }

    /// The parents, and the newborns of kind `K`.
    #[inline]
    pub(super) fn parents_and_spawns<K: Kind>(&mut self) -> (&[AgentId], &mut Vec<(u32, K)>) {
        let found = self.spawn_buffers.iter().position(|(kind, _)| *kind == TypeId::of::<K>());
        let index = found.unwrap_or_else(|| self.add_spawn_buffer::<K>());
        let spawns = std::ptr::from_mut(&mut *self.spawn_buffers[index].1).cast::<SpawnBuffer<K>>();
        // SAFETY: `add_spawn_buffer` alone adds spawn buffers, each under the type id of its kind.
        (&self.parents, unsafe { &mut (*spawns).0 })
    }

    #[cold]
    fn add_spawn_buffer<K: Kind>(&mut self) -> usize {
        self.spawn_buffers.push((TypeId::of::<K>(), Box::new(SpawnBuffer::<K>(Vec::new()))));
        self.spawn_buffers.len() - 1
    }

    #[inline]
    pub(crate) fn add_request<T: RequestBody>(&mut self, from: AgentId, body: T) {
        match self.requests::<T>() {
            requests if requests.len() < requests.capacity() => requests.push((from, body)),
            _ => self.requests_with_room().push((from, body)),
        }
    }

    #[cold]
    fn requests_with_room<T: RequestBody>(&mut self) -> &mut Vec<(AgentId, T)> {
        // A request is stored three times: here, in its queue, and at its destination.
        let (len, what) =
            (self.requests::<T>().len(), "the mail, events and other requests of this phase");
        let more = self.claim_growth(len, 4, 3 * size_of::<Request<T>>(), what);
        self.requests::<T>().reserve_exact(more);
        self.requests()
    }

    /// The requests of type `T`, in the order of the calls.
    #[inline]
    pub(crate) fn requests<T: RequestBody>(&mut self) -> &mut Vec<(AgentId, T)> {
        let found =
            self.request_buffers.iter().position(|(type_id, _)| *type_id == TypeId::of::<T>());
        let index = found.unwrap_or_else(|| self.add_request_buffer::<T>());
        let requests =
            std::ptr::from_mut(&mut *self.request_buffers[index].1).cast::<Requests<T>>();
        // SAFETY: `add_request_buffer` alone adds request buffers, each under the type id of its requests.
        unsafe { &mut (*requests).0 }
    }

    #[cold]
    fn add_request_buffer<T: RequestBody>(&mut self) -> usize {
        self.request_buffers.push((TypeId::of::<T>(), Box::new(Requests::<T>(Vec::new()))));
        self.request_buffers.len() - 1
    }

    pub(super) fn has_requests(&self) -> bool {
        self.next_flush().is_some()
    }

    fn next_flush(&self) -> Option<Flush> {
        self.request_buffers.iter().find_map(|(_, requests)| requests.flush_fn())
    }

    /// Moves all requests from `buffers` to their queues.
    pub(crate) fn flush_requests(buffers: &mut [Self], queues: &RequestQueues, context: &Context) {
        for first in 0..buffers.len() {
            while let Some(flush) = buffers[first].next_flush() {
                flush(&mut buffers[first..], queues, context);
            }
        }
    }

    /// The spawn buffers that are not empty.
    pub(super) fn spawn_buffers(&self) -> impl Iterator<Item = (TypeId, &dyn AnySpawnBuffer)> {
        let all = self.spawn_buffers.iter().map(|(kind, spawns)| (*kind, &**spawns));
        all.filter(|(_, spawns)| spawns.len() > 0)
    }

    /// A hash of the newborns and their parents that ignores their order.
    pub(super) fn hash(&mut self) -> u64 {
        let parents = &self.parents;
        let owner = |spawn_index: u32| {
            parents.get(spawn_index as usize).map_or(spawn_index.into(), |id| id.0)
        };
        self.spawn_buffers
            .iter_mut()
            .map(|(_, spawns)| spawns.hash(&owner))
            .fold(0, u64::wrapping_add)
    }
}

impl Drop for TaskBuffer {
    fn drop(&mut self) {
        self.context.memory().release(self.claimed_bytes);
    }
}
