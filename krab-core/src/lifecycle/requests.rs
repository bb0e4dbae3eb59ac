//! What agents request in a pass and get when the phase ends: mail, events, edges, components.
//!
//! Each task puts requests in buffers of its own. When the pass ends, the requests go to one queue
//! for each type.
#![expect(unsafe_code, reason = "tasks fill the unused end of a queue")]

use std::any::{Any, TypeId};
use std::sync::Mutex;

use rayon::slice::ParallelSliceMut;

use super::buffer::TaskBuffer;
use crate::base::{
    CHUNK, Error, declared_twice, each_task, fail, in_parallel, lock, reserve_prefaulted,
};
use crate::context::Context;
use crate::storage::AgentId;

/// A type of request that agents can make.
pub trait RequestBody: Send + Sync + 'static {
    /// The error for a model that has not declared this type of request.
    fn undeclared() -> String;
}

/// One thing that one agent has asked for.
pub struct Request<T> {
    /// How many passes of the phase had begun when it was queued.
    pub pass: u32,
    /// The agent that made the request.
    pub from: AgentId,
    /// What the agent asked for.
    pub body: T,
}

/// Puts requests in the order (pass, id, call), which does not depend on threads or rows.
pub fn sort_requests<T: Send>(requests: &mut [Request<T>]) {
    let order = |request: &Request<T>| (request.pass, request.from);
    if !requests.is_sorted_by_key(order) {
        in_parallel(requests.len(), || requests.par_sort_by_key(order));
    }
}

/// One task's requests of one type, each with its sender. Other tasks write to other cache lines.
#[repr(align(128))]
pub(super) struct Requests<T>(pub(super) Vec<(AgentId, T)>);

/// [`Requests`] with the type erased.
pub(crate) trait RequestBuffer: Send + Sync {
    /// [`flush_all`] for this type; `None` if there are no requests.
    fn flush_fn(&self) -> Option<Flush>;
}

pub(super) type Flush = fn(&mut [TaskBuffer], &RequestQueues, &Context);

impl<T: RequestBody> RequestBuffer for Requests<T> {
    fn flush_fn(&self) -> Option<Flush> {
        (!self.0.is_empty()).then_some(flush_all::<T>)
    }
}

/// Moves the requests of type `T` from `buffers` to their queue, in the order of the buffers.
fn flush_all<T: RequestBody>(
    buffers: &mut [TaskBuffer],
    queues: &RequestQueues,
    context: &Context,
) {
    /// How many requests are worth a task.
    const PER_TASK: usize = 4 * CHUNK;
    let pass = context.passes();
    let request = |(from, body)| Request { pass, from, body };
    let count: usize = buffers.iter_mut().map(|buffer| buffer.requests::<T>().len()).sum();
    let lists = buffers.iter_mut().map(TaskBuffer::requests::<T>);
    context.note_pending_work();
    if count <= PER_TASK || lists.len() == 1 {
        return queues
            .with(|queue| lists.for_each(|list| queue.extend(list.drain(..).map(request))));
    }

    // The queue is taken out, so that its lock is not held while this thread waits for tasks.
    let mut queue = queues.with(std::mem::take::<Vec<Request<T>>>);
    let len = queue.len() + count;
    if len > queue.capacity() {
        reserve_prefaulted(&mut queue, len);
    }
    let mut room = queue.spare_capacity_mut();
    let mut moves = Vec::from_iter(lists.map(|list| {
        let ours = room.split_off_mut(..list.len()).expect("they were counted");
        (list, ours)
    }));
    let per_task = (moves.len() * PER_TASK).div_ceil(count);
    each_task("settle", moves.par_chunks_mut(per_task), |_, moves| {
        for (list, room) in moves {
            room.iter_mut()
                .zip(list.drain(..))
                .for_each(|(slot, one)| _ = slot.write(request(one)));
        }
    });
    // SAFETY: the lists have `count` requests in all, and each has filled its part of the room.
    unsafe { queue.set_len(len) };
    queues.with(|added_meanwhile| {
        queue.append(added_meanwhile);
        *added_meanwhile = queue;
    });
}

/// The requests of the running phase: a `Vec<Request<T>>` for each declared `T`.
#[derive(Default)]
pub(crate) struct RequestQueues(Vec<(TypeId, Mutex<Box<dyn Any + Send>>)>);

impl RequestQueues {
    /// Adds a queue for `T`. If there is one already, the error names `Declared`: the type as the
    /// model wrote it.
    pub(crate) fn declare<T: RequestBody, Declared>(&mut self) {
        if self.0.iter().any(|&(type_id, _)| type_id == TypeId::of::<T>()) {
            declared_twice::<Declared>();
        }
        self.0.push((TypeId::of::<T>(), Mutex::new(Box::new(Vec::<Request<T>>::new()))));
    }

    /// Adds a request from outside a pass.
    pub(crate) fn push<T: RequestBody>(&self, context: &Context, from: AgentId, body: T) {
        context.note_pending_work();
        self.with(|queue| queue.push(Request { pass: context.passes(), from, body }));
    }

    /// Calls `work` with the queue of `T`. Fails if the model has not declared `T`.
    pub(crate) fn with<T: RequestBody, R>(
        &self,
        work: impl FnOnce(&mut Vec<Request<T>>) -> R,
    ) -> R {
        let found = self.0.iter().find(|&&(type_id, _)| type_id == TypeId::of::<T>());
        let (_, queue) = found.unwrap_or_else(|| fail(Error::model(T::undeclared())));
        work(lock(queue).downcast_mut().expect("it is filed by type"))
    }
}
