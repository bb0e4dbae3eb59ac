//! One feature's shape, and its measures. All arithmetic is exactly rounded, and so the same on every machine.

use geo::{Geometry, LineString, MultiLineString, MultiPolygon, Polygon};
use serde::{Deserialize, Serialize};

pub(crate) type Xy = [f64; 2];

/// A shape of one or more parts.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Shape {
    Points(Vec<Xy>),
    Lines(Vec<Vec<Xy>>),
    /// Each polygon is its outer ring and then its holes. A ring ends on its first vertex.
    Polygons(Vec<Vec<Vec<Xy>>>),
}

/// A box along the axes.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Bounds {
    pub(crate) min: Xy,
    pub(crate) max: Xy,
}

impl Bounds {
    pub(crate) fn of(points: impl IntoIterator<Item = Xy>) -> Option<Self> {
        points.into_iter().map(|point| Self { min: point, max: point }).reduce(Self::union)
    }

    pub(crate) fn union(self, other: Self) -> Self {
        Self {
            min: [0, 1].map(|axis| self.min[axis].min(other.min[axis])),
            max: [0, 1].map(|axis| self.max[axis].max(other.max[axis])),
        }
    }

    pub(crate) fn sides(self) -> Xy {
        [0, 1].map(|axis| self.max[axis] - self.min[axis])
    }

    pub(crate) fn longer_side(self) -> f64 {
        self.sides()[0].max(self.sides()[1])
    }

    pub(crate) fn grown(self, margin: f64) -> Self {
        Self { min: self.min.map(|end| end - margin), max: self.max.map(|end| end + margin) }
    }

    pub(crate) fn intersects(self, other: Self) -> bool {
        (0..2).all(|axis| self.min[axis] <= other.max[axis] && other.min[axis] <= self.max[axis])
    }

    /// Points in 17 rows and columns, from edge to edge.
    pub(crate) fn lattice(self) -> impl Iterator<Item = Xy> {
        let along = move |axis: usize, nth: u32| {
            self.min[axis] + self.sides()[axis] * f64::from(nth) / 16.0
        };
        (0..=16).flat_map(move |row| (0..=16).map(move |column| [along(0, column), along(1, row)]))
    }
}

/// A key that is equal for equal points.
pub(crate) fn bits_of(point: Xy) -> [u64; 2] {
    // Adding 0 turns −0 into 0.
    point.map(|along| (along + 0.0).to_bits())
}

#[inline]
pub(crate) fn distance([x, y]: Xy, [other_x, other_y]: Xy) -> f64 {
    ((x - other_x) * (x - other_x) + (y - other_y) * (y - other_y)).sqrt()
}

/// The point that lies this `share` of the way along a segment.
#[inline]
pub(crate) fn on_segment([from, to]: [Xy; 2], share: f64) -> Xy {
    if share >= 1.0 { to } else { [0, 1].map(|axis| from[axis] + share * (to[axis] - from[axis])) }
}

/// The share of the way along a segment at which it is nearest to `point`, and the distance there.
#[inline]
pub(crate) fn nearest_on(segment @ [from, to]: [Xy; 2], point: Xy) -> (f64, f64) {
    let [dx, dy] = [to[0] - from[0], to[1] - from[1]];
    let along = (point[0] - from[0]) * dx + (point[1] - from[1]) * dy;
    let share = if along <= 0.0 { 0.0 } else { (along / (dx * dx + dy * dy)).min(1.0) };
    (share, distance(on_segment(segment, share), point))
}

/// A ring's area, which is positive if it runs anticlockwise, and that area times its centroid. Both are about `origin`.
pub(super) fn moments(ring: &[Xy], origin: Xy) -> [f64; 3] {
    let terms = ring.array_windows().map(|ends: &[Xy; 2]| {
        let [[x, y], [next_x, next_y]] = ends.map(|end| [end[0] - origin[0], end[1] - origin[1]]);
        let area = (x * next_y - next_x * y) / 2.0;
        [area, area * (x + next_x) / 3.0, area * (y + next_y) / 3.0]
    });
    terms.fold([0.0; 3], add)
}

fn add(sum: [f64; 3], term: [f64; 3]) -> [f64; 3] {
    [0, 1, 2].map(|index| sum[index] + term[index])
}

impl Shape {
    pub(crate) const EMPTY: Self = Self::Points(Vec::new());

    /// Its lines or rings. All its points count as one path.
    pub(crate) fn paths(&self) -> Box<dyn Iterator<Item = &Vec<Xy>> + '_> {
        match self {
            Self::Points(points) => Box::new([points].into_iter()),
            Self::Lines(lines) => Box::new(lines.iter()),
            Self::Polygons(polygons) => Box::new(polygons.iter().flatten()),
        }
    }

    pub(crate) fn paths_mut(&mut self) -> Box<dyn Iterator<Item = &mut Vec<Xy>> + '_> {
        match self {
            Self::Points(points) => Box::new([points].into_iter()),
            Self::Lines(lines) => Box::new(lines.iter_mut()),
            Self::Polygons(polygons) => Box::new(polygons.iter_mut().flatten()),
        }
    }

    pub(crate) fn vertices(&self) -> impl Iterator<Item = Xy> {
        self.paths().flatten().copied()
    }

    /// A point is a segment without length.
    pub(crate) fn segments(&self) -> Box<dyn Iterator<Item = [Xy; 2]> + '_> {
        match self {
            Self::Points(points) => Box::new(points.iter().map(|&point| [point; 2])),
            _ => Box::new(self.paths().flat_map(|path| path.array_windows().copied())),
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.vertices().next().is_none()
    }

    pub(crate) fn dimension(&self) -> usize {
        match self {
            Self::Points(_) => 0,
            Self::Lines(_) => 1,
            Self::Polygons(_) => 2,
        }
    }

    /// The parts of both, or only of the one with the higher dimension.
    pub(crate) fn merged(self, other: Self) -> Self {
        fn joined<T>(mut first: Vec<T>, second: Vec<T>) -> Vec<T> {
            first.extend(second);
            first
        }
        match (self, other) {
            (Self::Points(first), Self::Points(second)) => Self::Points(joined(first, second)),
            (Self::Lines(first), Self::Lines(second)) => Self::Lines(joined(first, second)),
            (Self::Polygons(first), Self::Polygons(second)) => {
                Self::Polygons(joined(first, second))
            }
            (first, second) => {
                std::cmp::max_by_key(first, second, |shape| (!shape.is_empty(), shape.dimension()))
            }
        }
    }

    /// Closes rings, and drops repeated vertices and the parts that have too few. Outer rings then run
    /// anticlockwise, and holes clockwise.
    pub(crate) fn normalise(&mut self) {
        match self {
            Self::Points(_) => {}
            Self::Lines(lines) => {
                lines.iter_mut().for_each(Vec::dedup);
                lines.retain(|line| line.len() > 1);
            }
            Self::Polygons(polygons) => polygons.retain_mut(|rings| {
                for (nth, ring) in rings.iter_mut().enumerate() {
                    let Some(&first) = ring.first() else { continue };
                    ring.push(first);
                    ring.dedup();
                    if (moments(ring, first)[0] < 0.0) == (nth == 0) {
                        ring.reverse();
                    }
                }
                let has_outer_ring = rings.first().is_some_and(|ring| ring.len() > 3);
                rings.retain(|ring| ring.len() > 3);
                has_outer_ring
            }),
        }
    }

    pub(crate) fn length(&self) -> f64 {
        self.segments().map(|[from, to]| distance(from, to)).sum()
    }

    /// The area and the centroid of a shape that is normalised and not empty.
    pub(crate) fn area_and_centroid(&self) -> (f64, Xy) {
        let origin = self.vertices().next().unwrap_or_default();
        let middle = |segment @ [from, to]: [Xy; 2]| {
            let (weight, [x, y]) =
                (if from == to { 1.0 } else { distance(from, to) }, on_segment(segment, 0.5));
            [weight, weight * (x - origin[0]), weight * (y - origin[1])]
        };
        let rings = self.paths().filter(|_| self.dimension() == 2);
        let inside @ [area, ..] = rings.map(|ring| moments(ring, origin)).fold([0.0; 3], add);
        let [weight, x, y] =
            if area > 0.0 { inside } else { self.segments().map(middle).fold([0.0; 3], add) };
        (area.max(0.0), [origin[0] + x / weight, origin[1] + y / weight])
    }

    pub(crate) fn from_geo(geometry: Geometry) -> Self {
        let path = |line: &LineString| line.coords().map(|point| [point.x, point.y]).collect();
        let rings = |polygon: &Polygon| {
            [polygon.exterior()].into_iter().chain(polygon.interiors()).map(path).collect()
        };
        match geometry {
            Geometry::Point(point) => Self::Points(vec![point.into()]),
            Geometry::MultiPoint(points) => {
                Self::Points(points.into_iter().map(Xy::from).collect())
            }
            Geometry::LineString(line) => Self::Lines(vec![path(&line)]),
            Geometry::MultiLineString(lines) => Self::Lines(lines.iter().map(path).collect()),
            Geometry::Polygon(polygon) => Self::Polygons(vec![rings(&polygon)]),
            Geometry::MultiPolygon(polygons) => {
                Self::Polygons(polygons.iter().map(rings).collect())
            }
            Geometry::GeometryCollection(parts) => {
                parts.into_iter().map(Self::from_geo).fold(Self::EMPTY, Self::merged)
            }
            // No file format has these.
            Geometry::Line(_) | Geometry::Rect(_) | Geometry::Triangle(_) => Self::EMPTY,
        }
    }

    pub(crate) fn to_geo(&self) -> Geometry {
        let line = |path: &Vec<Xy>| LineString::from(path.clone());
        let polygon = |rings: &Vec<Vec<Xy>>| {
            Polygon::new(line(&rings[0]), rings[1..].iter().map(line).collect())
        };
        match self {
            Self::Points(points) => Geometry::MultiPoint(points.clone().into()),
            Self::Lines(lines) => MultiLineString(lines.iter().map(line).collect()).into(),
            Self::Polygons(polygons) => MultiPolygon(polygons.iter().map(polygon).collect()).into(),
        }
    }
}
