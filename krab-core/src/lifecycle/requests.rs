//! What agents request in a pass and get when the phase ends: mail, events, edges, components.
//!
//! Each task puts requests in buffers of its own. When the pass ends, the requests go to one queue
//! for each type.

use std::any::{Any, TypeId};
use std::sync::Mutex;

use rayon::slice::ParallelSliceMut;

use crate::base::{Error, declared_twice, fail, lock};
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
    requests.par_sort_by_key(|request| (request.pass, request.from));
}

/// One task's requests of one type, with the type erased.
pub(crate) trait RequestBuffer: Any + Send + Sync {
    fn flush(&mut self, queues: &RequestQueues, pass: u32);
}

impl<T: RequestBody> RequestBuffer for Vec<(AgentId, T)> {
    fn flush(&mut self, queues: &RequestQueues, pass: u32) {
        if !self.is_empty() {
            let requests = self.drain(..).map(|(from, body)| Request { pass, from, body });
            queues.with(|queue| queue.extend(requests));
        }
    }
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
