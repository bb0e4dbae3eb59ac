//! Tells file readers and pictures where an agent with a `Cell` is.

use bevy_ecs::world::World;
use krab_core::plugin::space::{Coordinates, Misplaced, Place};

use super::{Cell, Grid};
use crate::base::MISPLACED_REMEDY;

#[doc(hidden)]
impl Place for Cell {
    const IS_CELL: bool = true;

    fn bounds(world: &World) -> Option<[Coordinates; 2]> {
        let grid = world.get_resource::<Grid>()?;
        Some([[0.0; 3], [grid.width().into(), grid.height().into(), 0.0]])
    }

    fn coordinates(&self, _: &World) -> Coordinates {
        [self.x.into(), self.y.into(), 0.0]
    }

    fn are_inside(cells: &[Self], world: &World) -> bool {
        world
            .get_resource::<Grid>()
            .is_none_or(|grid| cells.iter().all(|&cell| grid.contains(cell)))
    }

    fn check(&self, world: &World) -> Result<(), Misplaced> {
        let Some(grid) = world.get_resource::<Grid>().filter(|grid| !grid.contains(*self)) else {
            return Ok(());
        };
        let (width, height) = (grid.width(), grid.height());
        Err(Misplaced {
            column: usize::from(grid.contains(Cell::new(self.x, 0))),
            cause: format!(
                "{self} is outside the grid of {width} by {height}, which counts from 0; {MISPLACED_REMEDY}"
            ),
        })
    }
}
