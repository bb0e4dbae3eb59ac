//! Finds the rows of a table whose places are outside the world.

use std::any::TypeId;

use bevy_ecs::world::World;
use krab_core::extend::{Block, Part};
use krab_fields::{Cell, Grid, Point, Point3, Position, Region};

/// A row, the axis along which it is outside, and the cause.
pub(super) type Stray = (usize, usize, String);

type Check = fn(&Block, usize, &World) -> Option<Stray>;

/// How to check a part, if it is a place.
pub(super) fn check_for(part: &Part) -> Option<Check> {
    let checks: [(_, Check); 5] = [
        (TypeId::of::<Cell>(), |block, part, world| off_the_grid(block.unpack(part), world)),
        (TypeId::of::<Point>(), outside::<Point>),
        (TypeId::of::<Point<f64>>(), outside::<Point<f64>>),
        (TypeId::of::<Point3>(), outside::<Point3>),
        (TypeId::of::<Point3<f64>>(), outside::<Point3<f64>>),
    ];
    checks.into_iter().find(|check| check.0 == part.type_id).map(|check| check.1)
}

const REMEDY: &str = "mend the row, or give a larger DIM_X";

pub(super) fn off_the_grid(cells: impl Iterator<Item = Cell>, world: &World) -> Option<Stray> {
    let grid = world.get_resource::<Grid>()?;
    let (row, cell) = cells.enumerate().find(|&(_, cell)| !grid.contains(cell))?;
    let (width, height) = (grid.width(), grid.height());
    let cause =
        format!("{cell} is outside the grid of {width} by {height}, which counts from 0; {REMEDY}");
    Some((row, usize::from(grid.contains(Cell::new(cell.x, 0))), cause))
}

fn outside<P: Position>(block: &Block, part: usize, world: &World) -> Option<Stray> {
    let region = world.get_resource::<Region<P>>()?;
    let (min, max) = (region.min(), region.max());
    let (row, point) =
        block.unpack(part).enumerate().find(|&(_, point)| !region.contains(point))?;
    let is_outside =
        |&axis: &usize| !(min.along(axis)..max.along(axis)).contains(&point.along(axis));
    let cause = format!("{point} is outside the world, from {min} to below {max}; {REMEDY}");
    Some((row, (0..P::AXES).find(is_outside).unwrap_or(0), cause))
}
