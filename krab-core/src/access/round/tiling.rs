//! How a round cuts the world into tiles. This decides users' results, so it must not change.

use super::packed::{PackedArea, Packing};
use crate::access::reach::ReachShape;
use crate::base::{Key, below};
use crate::storage::Coordinates;

/// Enough for a thousand tasks in a batch.
const MAX_TILES_PER_AXIS: u64 = 64;
/// With fewer, no two tiles along the axis could run at once.
const MIN_TILES_PER_AXIS: u64 = 4;

/// The tiles of one round: a grid over the last two axes of the world, shifted at random.
///
/// The tiles are coloured in a pattern of 2 by 2, so a whole tile lies between any two of one colour. An
/// agent takes its turn with its tile while it is at most one reach outside, and the turn reaches one
/// more. So a tile is four reaches wide, plus a gap.
pub(super) struct Tiling {
    packing: Packing,
    cuts: [Cut; 2],
}

/// The tiles along one axis.
#[derive(Clone, Copy)]
struct Cut {
    axis: usize,
    /// The tiles in the whole range of the packed field: an even number, or 1.
    count: u64,
    offset: u64,
    /// The most tiles of one colour that lie in the world.
    per_colour: u32,
}

impl Tiling {
    /// `None` if the world is too small for any two tiles to run at once.
    pub(super) fn new(shape: ReachShape, packing: Packing, key: Key) -> Option<Self> {
        let (extent, mut rng) = (shape.extent, key.stream(0));
        let narrowest = 4.0 * (shape.distance + 2.0 * shape.tolerance) + shape.min_gap;
        let cuts = [extent.axes - 2, extent.axes - 1].map(|axis| {
            let tiles = (((extent.max[axis] - extent.min[axis]) / narrowest) as u64)
                .min(MAX_TILES_PER_AXIS)
                & !1;
            if tiles < MIN_TILES_PER_AXIS {
                return Cut { axis, count: 1, offset: 0, per_colour: 1 };
            }
            let count = if extent.wraps[axis] { tiles } else { 2 * tiles };
            let offset = below(&mut rng, ((packing.mask() + 1) / count) as usize) as u64;
            Cut { axis, count, offset, per_colour: tiles as u32 / 2 + 1 }
        });
        cuts.iter().any(|cut| cut.count > 1).then_some(Self { packing, cuts })
    }

    /// Tiles are numbered by colour, then by row, then by column. This many numbers go to each colour.
    pub(super) fn tiles_per_colour(&self) -> u32 {
        self.cuts[0].per_colour * self.cuts[1].per_colour
    }

    /// The number of the tile at a packed position in the world.
    #[inline]
    pub(super) fn tile_at(&self, position: u64) -> u32 {
        let [column, row] = self.cuts.map(|Cut { axis, count, offset, .. }| {
            let shifted = (self.packing.field(position, axis) + offset) & self.packing.mask();
            ((shifted * count) >> self.packing.bits) as u32
        });
        (column % 2 + row % 2 * 2) * self.tiles_per_colour()
            + row / 2 * self.cuts[0].per_colour
            + column / 2
    }

    pub(super) fn column_and_row(&self, tile: u32) -> [u32; 2] {
        let (colour, nth) = (tile / self.tiles_per_colour(), tile % self.tiles_per_colour());
        [
            nth % self.cuts[0].per_colour * 2 + colour % 2,
            nth / self.cuts[0].per_colour * 2 + colour / 2,
        ]
    }

    /// Where an agent may be to take its turn with this tile.
    pub(super) fn home(&self, tile: u32) -> PackedArea {
        let place = self.column_and_row(tile);
        self.packing.area(|axis| {
            let Some((cut, nth)) = self.cuts.iter().zip(place).find(|(cut, _)| cut.axis == axis)
            else {
                return (0, u64::MAX);
            };
            let [start, end] =
                [nth, nth + 1].map(|nth| (u64::from(nth) << self.packing.bits).div_ceil(cut.count));
            let margin = self.packing.reach[axis];
            (start.wrapping_sub(cut.offset + margin), end - 1 - start + 2 * margin)
        })
    }

    /// Whether the turns of different columns of one colour keep this `clearance`, and whether those of
    /// different rows do.
    pub(super) fn keeps(&self, clearance: Coordinates) -> [bool; 2] {
        self.cuts.map(|Cut { axis, count, .. }| {
            // The two steps cover rounding in packing.
            let gap = ((self.packing.mask() + 1) / count)
                .saturating_sub(4 * self.packing.reach[axis] + 2);
            count == 1 || (gap > 0 && gap as f64 / self.packing.scale[axis] >= clearance[axis])
        })
    }
}
