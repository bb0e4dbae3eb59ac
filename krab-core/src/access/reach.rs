//! How far a turn of a parallel round reaches, and the area that one turn may touch.
#![expect(unsafe_code, reason = "the type of the position is erased")]

use std::fmt::Display;

use crate::base::{Error, fail, short_name};
use crate::storage::{AgentId, Component, ComponentType, Coordinates};

/// How far a turn of a parallel round may read and change the world: a distance along each axis,
/// from where the agent stands when its turn begins. `Grid::reach` and `Region::reach` make one.
///
/// See [`Scene::par_each_shuffled`](crate::Scene::par_each_shuffled).
#[derive(Clone, Copy)]
#[must_use]
pub struct Reach {
    pub(super) shape: ReachShape,
    pub(super) position: ComponentType,
    pub(super) position_name: fn() -> String,
    coordinates: unsafe fn(*const u8) -> Coordinates,
}

/// The box that a world fills, which includes `min` and not `max`.
#[derive(Clone, Copy, PartialEq)]
pub struct Extent {
    /// How many axes it has: 2 or 3.
    pub axes: usize,
    /// Its lower corner.
    pub min: Coordinates,
    /// Its upper corner.
    pub max: Coordinates,
    /// Whether each axis wraps around.
    pub wraps: [bool; 3],
}

/// The measures of a [`Reach`]. They decide the tiles of a round, and so users' results.
#[derive(Clone, Copy)]
pub struct ReachShape {
    /// The world.
    pub extent: Extent,
    /// The distance that the model has declared.
    pub distance: f64,
    /// How far rounding may carry a place beyond that distance.
    pub tolerance: f64,
    /// The least distance between the places that two threads use at one time.
    pub min_gap: f64,
}

/// A reach among the positions `P`.
///
/// # Safety
/// `coordinates` gives a position the place that the spaces of `P` give it.
pub unsafe fn reach_of<P: Component + Copy>(
    shape: ReachShape,
    coordinates: fn(&P) -> Coordinates,
) -> Reach {
    // SAFETY: a reference and a pointer to a sized type are passed in the same way.
    let coordinates = unsafe {
        std::mem::transmute::<fn(&P) -> Coordinates, unsafe fn(*const u8) -> Coordinates>(
            coordinates,
        )
    };
    Reach { shape, position: ComponentType::of::<P>(), position_name: short_name::<P>, coordinates }
}

/// Fails unless `reach` was made from the world of the space or layer `what`, whose positions are `P`.
pub fn require_same_world<P: 'static>(reach: &Reach, extent: Extent, what: impl Display) {
    if reach.position.type_id != ComponentType::of::<P>().type_id || reach.shape.extent != extent {
        fail(Error::model(format!(
            "the round's reach is not from the world that {what} lies in; make it from the model's own `Res<Grid>`, `Res<Plane>` or `Res<Region<P>>`"
        )));
    }
}

impl Extent {
    #[inline]
    pub(super) fn contains(&self, place: Coordinates) -> bool {
        (0..self.axes).all(|axis| (self.min[axis]..self.max[axis]).contains(&place[axis]))
    }

    /// A place in words, for errors.
    pub(super) fn describe(&self, place: Coordinates) -> String {
        let numbers: Vec<_> =
            place[..self.axes].iter().map(|&along| format_length(along)).collect();
        format!("({})", numbers.join(", "))
    }
}

impl Reach {
    /// # Safety
    /// `position` points to a position of this reach's type, which nothing writes meanwhile.
    #[inline]
    pub(super) unsafe fn coordinates(&self, position: *const u8) -> Coordinates {
        // SAFETY: passed on to the caller.
        unsafe { (self.coordinates)(position) }
    }

    /// The area of a turn, until [`TurnArea::centre_on`] gives it an agent.
    pub(super) fn area(&self) -> TurnArea {
        let ReachShape { extent, distance, tolerance, .. } = self.shape;
        let period = |axis: usize| {
            if extent.wraps[axis] { extent.max[axis] - extent.min[axis] } else { f64::INFINITY }
        };
        TurnArea {
            agent: AgentId::default(),
            centre: [0.0; 3],
            period: std::array::from_fn(period),
            distance,
            limit: distance + tolerance,
        }
    }
}

/// The places that the current turn may touch. Spaces and layers check each query against it.
#[derive(Clone, Copy, Default)]
pub struct TurnArea {
    agent: AgentId,
    centre: Coordinates,
    period: Coordinates,
    distance: f64,
    limit: f64,
}

impl TurnArea {
    /// Makes it the area of the turn of `agent`, who stands at `x`, `y` and `z`.
    // Separate numbers stay in registers. Copying an array that was just written would stall the processor.
    #[inline]
    pub fn centre_on(&mut self, agent: AgentId, x: f64, y: f64, z: f64) {
        (self.agent, self.centre) = (agent, [x, y, z]);
    }

    /// Whether everything within `radius` of `place` is within reach.
    #[inline(always)]
    pub fn allows(&self, [x, y, z]: Coordinates, radius: f64) -> bool {
        let room = self.limit - radius;
        // One axis at a time, because loading two of the numbers just stored would stall the processor.
        let is_near = |along: f64, axis: usize| (along - self.centre[axis]).abs() <= room;
        (is_near(x, 0) && is_near(y, 1) && is_near(z, 2))
            || self.allows_across_a_seam(x, y, z, radius)
    }

    #[cold]
    #[inline]
    fn allows_across_a_seam(&self, x: f64, y: f64, z: f64, radius: f64) -> bool {
        self.room_around([x, y, z]) >= radius
    }

    /// The greatest radius around `place` that is within reach. Negative if the place itself is not.
    #[inline]
    pub fn room_around(&self, place: Coordinates) -> f64 {
        let mut farthest = 0.0;
        for (axis, along) in place.into_iter().enumerate() {
            let direct = (along - self.centre[axis]).abs();
            let around = (self.period[axis] - direct).abs();
            let shortest = if around < direct { around } else { direct };
            farthest = if shortest > farthest { shortest } else { farthest };
        }
        self.limit - farthest
    }

    /// Ends the run because the turn's agent does `what`, such as "reads the cell (3, 4)".
    #[cold]
    pub fn refuse(&self, what: std::fmt::Arguments<'_>) -> ! {
        let (agent, distance) = (self.agent, format_length(self.distance));
        fail(Error::model(format!(
            "agent {agent} {what}, beyond the reach of {distance} from where its turn began; declare a longer reach, or use `each_shuffled`"
        )))
    }
}

/// A length that came from an `f32` is shown as one, without the digits that widening added.
fn format_length(length: f64) -> String {
    if f64::from(length as f32) == length {
        (length as f32).to_string()
    } else {
        length.to_string()
    }
}
