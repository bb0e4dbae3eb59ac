//! What a model's spaces declare for the case that its world is split.

use std::any::TypeId;

use bevy_ecs::component::ComponentId;
use bevy_ecs::world::World;

use crate::base::short_name;
use crate::context::Bands;
use crate::storage::{Component, KindTable};

/// A function that writes the line of each agent of a kind from a given row on. It also gets the
/// number of lines in the world.
type Locate = Box<dyn Fn(&World, &KindTable, usize, u32, &mut [u32]) + Send + Sync>;

/// A component that is a position, and so decides which rank holds an agent.
pub(super) struct Locator {
    pub(super) id: ComponentId,
    pub(super) type_id: TypeId,
    pub(super) type_name: String,
    pub(super) locate: Locate,
}

/// A resource with cells on each line, such as a layer. Each rank holds the cells of its own band.
pub(super) struct BandedResource {
    pub(super) id: ComponentId,
    pub(super) cells_per_line: u32,
    /// Hands cells over after the bands have moved, given the earlier bands.
    pub(super) fit: fn(&mut World, &Bands),
}

/// The positions, layers and halos that a model's spaces have declared.
#[derive(Default)]
pub(crate) struct SplitPlan {
    pub(super) locators: Vec<Locator>,
    pub(super) layers: Vec<BandedResource>,
    /// How many lines each space must see beyond a band, given how many lines there are.
    pub(super) halos: Vec<Box<dyn Fn(u32) -> u32 + Send + Sync>>,
}

impl SplitPlan {
    pub(crate) fn add_position<C: Component>(
        &mut self,
        world: &mut World,
        line: impl Fn(&C, u32) -> u32 + Send + Sync + 'static,
        halo: impl Fn(u32) -> u32 + Send + Sync + 'static,
    ) {
        self.halos.push(Box::new(halo));
        let id = world.register_component::<C>();
        if self.locators.iter().all(|known| known.id != id) {
            let locate: Locate = Box::new(move |world, kind_table, first, lines, out| {
                let places = kind_table.values_from::<C>(world, first);
                out.iter_mut().zip(places).for_each(|(slot, place)| *slot = line(place, lines));
            });
            self.locators.push(Locator {
                id,
                type_id: TypeId::of::<C>(),
                type_name: short_name::<C>(),
                locate,
            });
        }
    }

    pub(crate) fn add_layer(
        &mut self,
        id: ComponentId,
        cells_per_line: u32,
        fit: fn(&mut World, &Bands),
    ) {
        self.layers.push(BandedResource { id, cells_per_line, fit });
    }
}
