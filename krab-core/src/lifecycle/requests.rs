//! What agents ask for in a pass and get when the phase ends: mail, events, edges, components.
//!
//! A task puts requests in parcels of its own. When the pass ends they go to a tray for their type.

use std::any::{Any, TypeId};
use std::sync::Mutex;

use rayon::slice::ParallelSliceMut;

use crate::base::{Error, fail, lock};
use crate::model::declared_twice;
use crate::storage::AgentId;

/// Something that agents can ask for.
pub trait Requested: Send + Sync + 'static {
    /// The error for a model that has not declared it.
    fn undeclared() -> String;
}

/// One thing that one agent has asked for.
pub struct Request<T> {
    /// How many passes of the phase had begun when it was handed in.
    pub pass: u32,
    /// Who asked.
    pub from: AgentId,
    /// For what.
    pub body: T,
}

/// Puts requests in the order (pass, id, call), in which no thread or row has a say.
pub fn put_in_order<T: Send>(requests: &mut [Request<T>]) {
    requests.par_sort_by_key(|request| (request.pass, request.from));
}

pub(crate) trait AnyParcel: Any + Send + Sync {
    fn hand_in(&mut self, trays: &Trays, pass: u32);
}

impl<T: Requested> AnyParcel for Vec<(AgentId, T)> {
    fn hand_in(&mut self, trays: &Trays, pass: u32) {
        if !self.is_empty() {
            let requests = self.drain(..).map(|(from, body)| Request { pass, from, body });
            trays.with(|tray| tray.extend(requests));
        }
    }
}

/// The requests of the running phase: a `Vec<Request<T>>` for each declared `T`.
#[derive(Default)]
pub(crate) struct Trays(Vec<(TypeId, Mutex<Box<dyn Any + Send>>)>);

impl Trays {
    /// `Declared` is the type that the model named, to blame if it does so twice.
    pub(crate) fn declare<T: Requested, Declared>(&mut self) {
        if self.0.iter().any(|&(filed, _)| filed == TypeId::of::<T>()) {
            declared_twice::<Declared>();
        }
        self.0.push((TypeId::of::<T>(), Mutex::new(Box::new(Vec::<Request<T>>::new()))));
    }

    /// Lends out a tray. Fails if the model has none for `T`.
    pub(crate) fn with<T: Requested, R>(&self, work: impl FnOnce(&mut Vec<Request<T>>) -> R) -> R {
        let found = self.0.iter().find(|&&(filed, _)| filed == TypeId::of::<T>());
        let (_, tray) = found.unwrap_or_else(|| fail(Error::model(T::undeclared())));
        work(lock(tray).downcast_mut().expect("it is filed by type"))
    }
}
