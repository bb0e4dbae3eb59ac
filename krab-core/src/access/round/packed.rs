//! Positions of any type, packed into one word, so that a thread can read one while another thread
//! changes it, and test it against a box in a few instructions.
//!
//! Each axis is a field of bits with a spare bit above it, which takes its carry. A field wraps around
//! as a torus does. An axis that does not wrap uses only half of its field, so that the way around is
//! never the shorter one.

use crate::access::reach::ReachShape;
use crate::storage::Coordinates;

/// How the positions of one world are packed.
#[derive(Clone, Copy, Default)]
pub(super) struct Packing {
    axes: usize,
    /// The bits of one field.
    pub(super) bits: u32,
    min: Coordinates,
    /// The steps of each field in one unit of length.
    pub(super) scale: Coordinates,
    /// How many steps away an agent within reach can be, along each axis.
    pub(super) reach: [u64; 3],
    /// The area of a turn at position 0.
    origin_area: PackedArea,
}

/// A box of packed positions.
#[derive(Clone, Copy, Default)]
pub(super) struct PackedArea {
    spare_bits: u64,
    /// Adding this takes the box's first position to 0.
    to_origin: u64,
    /// Adding this as well carries into a spare bit, for a position beyond the box's last.
    to_overflow: u64,
}

impl Packing {
    pub(super) fn new(ReachShape { extent, distance, tolerance, .. }: ReachShape) -> Self {
        let (axes, bits) = (extent.axes, u64::BITS / extent.axes as u32 - 1);
        let scale = std::array::from_fn(|axis| {
            let steps = (1u64 << (bits - u32::from(!extent.wraps[axis]))) as f64;
            if axis < axes { steps / (extent.max[axis] - extent.min[axis]) } else { 0.0 }
        });
        // A query may end one tolerance beyond the distance, and find an agent another one further.
        let reach =
            scale.map(|scale| (((distance + 2.0 * tolerance) * scale) as u64).min(1 << bits) + 1);
        let packing =
            Self { axes, bits, min: extent.min, scale, reach, origin_area: PackedArea::default() };
        Self {
            origin_area: packing.area(|axis| (reach[axis].wrapping_neg(), 2 * reach[axis])),
            ..packing
        }
    }

    #[inline]
    pub(super) fn pack(&self, place: Coordinates) -> u64 {
        let steps = |axis: usize| {
            u64::from(((place[axis] - self.min[axis]) * self.scale[axis]) as u32).min(self.mask())
        };
        let flat = steps(0) | steps(1) << self.shift(1);
        if self.axes == 2 { flat } else { flat | steps(2) << self.shift(2) }
    }

    #[inline]
    pub(super) fn field(&self, position: u64, axis: usize) -> u64 {
        position >> self.shift(axis) & self.mask()
    }

    /// The box for which `along` gives the first step on each axis, and the distance to the last.
    pub(super) fn area(&self, along: impl Fn(usize) -> (u64, u64)) -> PackedArea {
        let mut area = PackedArea::default();
        for axis in 0..self.axes {
            let ((first, span), spare_bit) = (along(axis), self.mask() + 1);
            area.spare_bits |= spare_bit << self.shift(axis);
            area.to_origin |= (first.wrapping_neg() & self.mask()) << self.shift(axis);
            area.to_overflow |= self.mask().saturating_sub(span) << self.shift(axis);
        }
        area
    }

    /// The positions within reach of `centre`.
    #[inline]
    pub(super) fn area_around(&self, centre: u64) -> PackedArea {
        let area = self.origin_area;
        PackedArea {
            to_origin: ((area.to_origin | area.spare_bits) - centre) & !area.spare_bits,
            ..area
        }
    }

    #[inline]
    pub(super) fn mask(&self) -> u64 {
        (1 << self.bits) - 1
    }

    #[inline]
    fn shift(&self, axis: usize) -> u32 {
        axis as u32 * (self.bits + 1)
    }
}

impl PackedArea {
    #[inline(always)]
    pub(super) fn contains(self, position: u64) -> bool {
        let from_first = (position + self.to_origin) & !self.spare_bits;
        (from_first + self.to_overflow) & self.spare_bits == 0
    }
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::access::reach::Extent;
    use crate::base::Key;

    #[test]
    fn an_area_holds_exactly_the_cells_within_reach() {
        let mut rng = Key::new(0).stream(0);
        for _ in 0..20_000 {
            let axes = rng.random_range(2..=3);
            let longest =
                [3, 40, if axes == 2 { 250_000_000 } else { 100_000 }][rng.random_range(0..3)];
            let sides: [i64; 3] = std::array::from_fn(|_| rng.random_range(1..=longest));
            let (wraps, distance): ([bool; 3], i64) = (rng.random(), rng.random_range(0..8));
            let extent = Extent { axes, min: [0.0; 3], max: sides.map(|side| side as f64), wraps };
            let packing = Packing::new(ReachShape {
                extent,
                distance: distance as f64,
                tolerance: 0.0,
                min_gap: 0.0,
            });
            let centre = sides.map(|side| {
                (rng.random_range(-9..9) + side / 2 * rng.random_range(0..2i64)).rem_euclid(side)
            });
            let other: [i64; 3] = std::array::from_fn(|axis| {
                (centre[axis] + rng.random_range(-distance - 1..=distance + 1))
                    .rem_euclid(sides[axis])
            });
            let is_within = (0..axes).all(|axis| {
                let direct = (other[axis] - centre[axis]).abs();
                direct <= distance || (wraps[axis] && sides[axis] - direct <= distance)
            });
            let pack = |cell: [i64; 3]| packing.pack(cell.map(|along| along as f64));
            assert_eq!(
                packing.area_around(pack(centre)).contains(pack(other)),
                is_within,
                "{centre:?} {other:?} in {sides:?}"
            );
        }
    }
}
