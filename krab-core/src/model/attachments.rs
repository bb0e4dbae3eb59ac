//! Data of a model that only another crate understands, such as how it is drawn or where its maps lie.

use std::any::Any;
use std::sync::Arc;

use bevy_ecs::world::World;
use krab_macros::Constant;

/// At most one value of each type.
#[derive(Constant, Clone, Default)]
pub(super) struct Attachments(Vec<Arc<dyn Any + Send + Sync>>);

impl Attachments {
    pub(super) fn insert<T: Any + Send + Sync>(&mut self, value: T) {
        self.0.retain(|other| !other.is::<T>());
        self.0.push(Arc::new(value));
    }

    pub(super) fn get<T: Any + Send + Sync>(&self) -> Option<Arc<T>> {
        self.0.iter().find_map(|one| one.clone().downcast().ok())
    }
}

/// The `T` that was attached to the model whose `world` this is.
pub fn attachment_in<T: Any + Send + Sync>(world: &World) -> Option<Arc<T>> {
    world.get_resource::<Attachments>()?.get()
}
