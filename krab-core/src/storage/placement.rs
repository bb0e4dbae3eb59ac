//! How a space tells file readers and the viewer where its agents are.

use bevy_ecs::world::World;

use super::component::Component;
use super::id::AgentId;
use super::kind_table::KindTable;
use crate::encoding::Block;

/// A point as x, y and z. In a flat world z is 0.
pub type Coordinates = [f64; 3];

/// A component that says where an agent is. Register it on the derive:
/// `#[derive(Component)] #[placement(Placement::of::<Self>())]`.
///
/// Each method gets the world so that it can read the space's own resource, which a model may not
/// have declared.
pub trait Place: Component {
    /// Whether its coordinates are the column and the row of a grid.
    const IS_CELL: bool = false;

    /// The lower and the upper corner of the space.
    fn bounds(world: &World) -> Option<[Coordinates; 2]>;

    /// Line segments to draw beneath the agents, such as the edges of a box or the roads of a map.
    /// Like the bounds, they are read once for each run.
    fn background(_world: &World) -> Vec<[Coordinates; 2]> {
        Vec::new()
    }

    /// Where to draw an agent at this position.
    fn coordinates(&self, world: &World) -> Coordinates;

    /// Checks the position of an agent that is loaded from a file.
    fn check(&self, world: &World) -> Result<(), Misplaced>;

    /// Whether all `places` pass [`check`](Self::check). Override it to look the space up only once.
    fn are_inside(places: &[Self], world: &World) -> bool {
        places.iter().all(|place| place.check(world).is_ok())
    }
}

/// Why a position is not in its space.
pub struct Misplaced {
    /// Which of the position's columns is wrong, from 0.
    pub column: usize,
    /// The cause and the remedy.
    pub cause: String,
}

/// A [`Place`] with its type erased.
#[derive(Clone, Copy)]
pub struct Placement {
    /// See [`Place::IS_CELL`].
    pub is_cell: bool,
    /// See [`Place::bounds`].
    pub bounds: fn(&World) -> Option<[Coordinates; 2]>,
    /// See [`Place::background`].
    pub background: fn(&World) -> Vec<[Coordinates; 2]>,
    /// Given a block and the index of its position part, finds the first row that fails
    /// [`Place::check`].
    pub first_misplaced: fn(&Block, usize, &World) -> Option<(usize, Misplaced)>,
    /// The coordinates of each agent in a chunk of a kind's rows.
    pub(crate) coordinates: fn(&World, &KindTable, usize) -> Vec<Coordinates>,
    /// The least id in a chunk whose position fails [`Place::check`], and that position as text.
    pub(crate) oldest_outside: fn(&World, &KindTable, usize) -> Option<(AgentId, String)>,
}

impl Placement {
    /// The placement of `P`.
    pub fn of<P: Place>() -> Self {
        Self {
            is_cell: P::IS_CELL,
            bounds: P::bounds,
            background: P::background,
            first_misplaced: |block, part, world| {
                let mut places = block.unpack::<P>(part).enumerate();
                places.find_map(|(row, place)| Some((row, place.check(world).err()?)))
            },
            coordinates: |world, kind_table, chunk| {
                let places = kind_table.chunk_of::<P>(world, chunk);
                places.iter().map(|place| place.coordinates(world)).collect()
            },
            oldest_outside: |world, kind_table, chunk| {
                let places = kind_table.chunk_of::<P>(world, chunk);
                if P::are_inside(places, world) {
                    return None;
                }
                let agents = kind_table.ids(world).in_chunk(chunk).iter().zip(places);
                let (&id, place) =
                    agents.filter(|one| one.1.check(world).is_err()).min_by_key(|one| one.0)?;
                let [x, y, z] = place.coordinates(world);
                Some((
                    id,
                    if z == 0.0 { format!("({x}, {y})") } else { format!("({x}, {y}, {z})") },
                ))
            },
        }
    }
}
