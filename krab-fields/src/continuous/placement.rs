//! Tells file readers and pictures where an agent with a `Point` or a `Point3` is.

use std::any::TypeId;

use bevy_ecs::world::World;
use krab_core::plugin::space::{Coordinates, Misplaced, Place, Placement};

use super::point::{Point, Point3, Position};
use super::region::Region;
use crate::base::{MISPLACED_REMEDY, Real};

/// The placement of a point with `f32` or `f64` coordinates. Points of other types are not
/// positions.
pub(super) fn point_placement(point: TypeId) -> Option<Placement> {
    fn of<P: Place>() -> (TypeId, Placement) {
        (TypeId::of::<P>(), Placement::of::<P>())
    }
    let all = [of::<Point>(), of::<Point<f64>>(), of::<Point3>(), of::<Point3<f64>>()];
    all.into_iter().find(|known| known.0 == point).map(|known| known.1)
}

macro_rules! place {
    ($($point:ident)*) => {$(
        #[doc(hidden)]
        impl<T: Real> Place for $point<T> {
            fn bounds(world: &World) -> Option<[Coordinates; 2]> {
                world.get_resource::<Region<Self>>().map(|all| [all.min(), all.max()].map(coordinates))
            }

            fn background(world: &World) -> Vec<[Coordinates; 2]> {
                Self::bounds(world).filter(|_| Self::AXES == 3).map(edges_of_box).unwrap_or_default()
            }

            fn coordinates(&self, _: &World) -> Coordinates {
                coordinates(*self)
            }

            fn are_inside(points: &[Self], world: &World) -> bool {
                let region = world.get_resource::<Region<Self>>();
                region.is_none_or(|region| points.iter().all(|&point| region.contains(point)))
            }

            fn check(&self, world: &World) -> Result<(), Misplaced> {
                world.get_resource().map_or(Ok(()), |region| check(region, *self))
            }
        }
    )*};
}
place!(Point Point3);

fn coordinates<P: Position>(point: P) -> Coordinates {
    [0, 1, 2].map(|axis| if axis < P::AXES { point.along(axis).into() } else { 0.0 })
}

fn edges_of_box(corners: [Coordinates; 2]) -> Vec<[Coordinates; 2]> {
    // The three bits of a corner's number say along which axes it is the upper one.
    let corner = |bits: usize| [0, 1, 2].map(|axis| corners[bits >> axis & 1][axis]);
    let pairs = (0..8).flat_map(|bits| [1, 2, 4].map(|bit| [bits, bits | bit]));
    pairs.filter(|[a, b]| a != b).map(|ends| ends.map(corner)).collect()
}

fn check<P: Position>(region: &Region<P>, point: P) -> Result<(), Misplaced> {
    let (min, max) = (region.min(), region.max());
    let is_outside =
        |&axis: &usize| !(min.along(axis)..max.along(axis)).contains(&point.along(axis));
    (0..P::AXES).find(is_outside).map_or(Ok(()), |column| {
        let cause =
            format!("{point} is outside the world, from {min} to below {max}; {MISPLACED_REMEDY}");
        Err(Misplaced { column, cause })
    })
}
