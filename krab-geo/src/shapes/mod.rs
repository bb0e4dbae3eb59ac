//! Regions, and other sets of shapes.

mod adjacency;
mod agents;
mod cells;
mod index;
mod lookup;
mod stored;

use std::fmt;
use std::ops::{Index, IndexMut};
use std::sync::{Arc, OnceLock};

use krab_core::plugin::errors::{fail, suggest};
use krab_core::{Component, Data, Error, ErrorKind};
use krab_fields::{Cell, Point};
use krab_io::plugin::errors::{excerpt, input_error};
use rand::Rng;

pub use self::agents::ByShape;
pub(crate) use self::agents::declare_by_shape;
pub(crate) use self::index::ShapeIndex;
use crate::geometry::Xy;
use crate::place::Placing;

/// The number of a shape in its [`Shapes`], from 0. As a component, it ties an agent to that shape.
#[doc(alias = "RegionId")]
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ShapeId(u32);

impl ShapeId {
    /// The shape with this number.
    pub fn new(index: usize) -> Self {
        Self(index.try_into().unwrap_or(u32::MAX))
    }

    /// Its number.
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl fmt::Display for ShapeId {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(out)
    }
}

/// The polygons, lines or points of a map, with a `T` for each. [`Maps::regions`](crate::Maps::regions) and
/// [`Maps::shapes`](crate::Maps::shapes) declare it, and phases read it as `Res<Shapes<T>>`.
///
/// A *region* is a shape of one or more polygons, which may have holes. Shapes never change, and are numbered in the order
/// of their file. Lengths are in metres. `shapes[id]` is a shape's `T`.
///
/// ```
/// # use krab::prelude::*;
/// #[derive(Data)]
/// struct Field {
///     crop: String,
/// }
///
/// let mut sim = Model::new("farm", |sim, _: &NoParams| {
///     sim.map_or_sketch(|farm| {
///         farm.polygon("fields", [[0.0, 0.0], [40.0, 0.0], [0.0, 30.0]], &[("crop", "rye")]);
///         farm.polygon("fields", [[40.0, 30.0], [40.0, 0.0], [0.0, 30.0]], &[("crop", "oats")]);
///     });
///     sim.regions::<Field>("fields");
/// })
/// .build()?;
/// let found = sim.inspect(|fields: Res<Shapes<Field>>| {
///     let field = fields.containing(Point::new(30.0, 20.0))?;
///     Some((fields[field].crop.clone(), fields.area(field), fields.neighbours(field).len()))
/// })?;
/// assert_eq!(found, Some(("oats".to_owned(), 600.0, 1)));
/// # Ok::<(), krab::Error>(())
/// ```
#[doc(alias("Regions", "polygons", "features", "GeoSpace", "zones"))]
#[derive(bevy_ecs::resource::Resource)]
pub struct Shapes<T: Data> {
    pub(crate) index: Arc<ShapeIndex>,
    placing: Arc<Placing>,
    /// The cells of each shape, once they have been needed.
    cells: Vec<OnceLock<Vec<Cell>>>,
    pub(crate) data: Vec<T>,
}

#[inline]
fn to_xy(point: Point) -> Xy {
    [point.x.into(), point.y.into()]
}

fn to_point([x, y]: Xy) -> Point {
    Point::new(x as f32, y as f32)
}

#[cold]
fn fail_unknown(shape: ShapeId, count: usize) -> ! {
    fail(Error::new(
        ErrorKind::Model,
        format!(
            "there is no shape {shape} among {count}; use each id with the shapes that gave it"
        ),
    ))
}

impl<T: Data> Shapes<T> {
    pub(crate) fn new(index: Arc<ShapeIndex>, placing: Arc<Placing>, data: Vec<T>) -> Self {
        Self { index, placing, cells: vec![OnceLock::new(); data.len()], data }
    }

    #[inline]
    fn checked(&self, shape: ShapeId) -> usize {
        if shape.index() < self.len() { shape.index() } else { fail_unknown(shape, self.len()) }
    }

    /// The number of shapes.
    pub fn len(&self) -> usize {
        self.data.len()
    }

    /// Whether there are no shapes.
    pub fn is_empty(&self) -> bool {
        self.data.is_empty()
    }

    /// All shapes, in order.
    pub fn ids(&self) -> impl ExactSizeIterator<Item = ShapeId> + Clone + use<T> {
        (0..self.len()).map(ShapeId::new)
    }

    /// The region that holds a point. A point on a border, or where regions overlap, is in the first of those regions only.
    #[doc(alias("locate", "point in polygon"))]
    #[inline]
    pub fn containing(&self, point: Point) -> Option<ShapeId> {
        self.index.containing(to_xy(point)).map(ShapeId::new)
    }

    /// The shapes that come within `distance` of a point, in order.
    pub fn within(&self, point: Point, distance: f64) -> Vec<ShapeId> {
        self.index.within(to_xy(point), distance).into_iter().map(ShapeId::new).collect()
    }

    /// The shape that is nearest to a point, or the first of those that are equally near. `None` if there are no shapes.
    pub fn nearest(&self, point: Point) -> Option<ShapeId> {
        self.index.nearest(to_xy(point)).map(ShapeId::new)
    }

    /// The distance from a point to the nearest part of a shape. It is 0 inside a region.
    pub fn distance(&self, shape: ShapeId, point: Point) -> f64 {
        self.index.distance(self.checked(shape), to_xy(point))
    }

    /// The other shapes that come within `distance` of this one, in order.
    pub fn neighbours_within(&self, shape: ShapeId, distance: f64) -> Vec<ShapeId> {
        self.index
            .neighbours_within(self.checked(shape), distance)
            .into_iter()
            .map(ShapeId::new)
            .collect()
    }

    /// The shapes whose borders touch or cross this one's, if only at a corner, in order.
    #[doc(alias("adjacent", "queen", "contiguity"))]
    pub fn neighbours(&self, shape: ShapeId) -> impl ExactSizeIterator<Item = ShapeId> {
        self.index.adjacent(self.checked(shape)).iter().map(|&(other, _)| ShapeId(other))
    }

    /// The length of the border that two shapes share. It is 0 if they meet only at corners.
    #[doc(alias = "rook")]
    pub fn shared_border(&self, shape: ShapeId, other: ShapeId) -> f64 {
        self.index
            .adjacent(self.checked(shape))
            .iter()
            .find(|one| one.0 == other.0)
            .map_or(0.0, |one| one.1)
    }

    /// A region's area without its holes, in square metres.
    pub fn area(&self, shape: ShapeId) -> f64 {
        self.index.measures[self.checked(shape)].0
    }

    /// The length of a line, or of all borders of a region.
    #[doc(alias = "perimeter")]
    pub fn length(&self, shape: ShapeId) -> f64 {
        self.index.shape(self.checked(shape)).length()
    }

    /// A shape's centre of mass. It can lie outside a region that is bent or has several parts.
    pub fn centroid(&self, shape: ShapeId) -> Point {
        to_point(self.index.measures[self.checked(shape)].1)
    }

    /// A point drawn uniformly inside a region, along a line, or among the points of a shape.
    pub fn random_point(&self, shape: ShapeId, rng: &mut impl Rng) -> Point {
        to_point(self.index.random_point(self.checked(shape), rng, |point| to_xy(to_point(point))))
    }

    /// A shape's row in its file from 0, or its id in OpenStreetMap. Unlike its [`ShapeId`], it counts the rows that were left out.
    pub fn feature_id(&self, shape: ShapeId) -> i64 {
        self.index.set.features[self.checked(shape)].number
    }

    /// Any attribute of the file as a number for each shape, for a model that takes its `name` from a parameter. It is an
    /// error if a shape has no number there.
    pub fn numeric_attribute(&self, name: &str) -> Result<Vec<f64>, Error> {
        self.index.numbers(name)
    }
}

impl ShapeIndex {
    fn numbers(&self, name: &str) -> Result<Vec<f64>, Error> {
        let set = &self.set;
        let Some(column) = set.column(name) else {
            let hint = suggest(name, set.columns.iter().map(String::as_str));
            return Err(input_error(format!(
                "{}: it has no attribute `{}`; {hint}",
                set.label,
                excerpt(name)
            )));
        };
        let numbers = set.features.iter().map(|feature| {
            let text = feature.attribute(Some(column)).unwrap_or_default();
            let number = text.trim().parse::<f64>().ok().filter(|number| number.is_finite());
            number.ok_or_else(|| {
                set.refuse(
                    feature.number,
                    format!("its `{}` is `{}`; give it a number", excerpt(name), excerpt(text)),
                )
            })
        });
        numbers.collect()
    }
}

impl<T: Data> Index<ShapeId> for Shapes<T> {
    type Output = T;

    fn index(&self, shape: ShapeId) -> &T {
        &self.data[self.checked(shape)]
    }
}

impl<T: Data> IndexMut<ShapeId> for Shapes<T> {
    fn index_mut(&mut self, shape: ShapeId) -> &mut T {
        let index = self.checked(shape);
        &mut self.data[index]
    }
}
