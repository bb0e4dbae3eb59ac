//! Converts between places of the world, degrees and cells.

use std::sync::{Arc, OnceLock};

use krab_core::plugin::errors::fail;
use krab_core::{Constant, Data, Error, ErrorKind};
use krab_fields::{Cell, Layer, Point};
use krab_io::plugin::errors::input_error;
use krab_io::plugin::maps::Georeference;

use crate::crs::{Converter, Crs, Frame};
use crate::geometry::{Bounds, Xy};

/// Where one run's world and its grid lie.
pub(crate) struct Placing {
    pub(crate) frame: Arc<Frame>,
    grid: OnceLock<(Georeference, Converter)>,
}

impl Placing {
    pub(crate) fn new(frame: Arc<Frame>, grid: Option<Georeference>) -> Result<Self, Error> {
        let placing = Self { frame, grid: OnceLock::new() };
        grid.map_or(Ok(()), |grid| placing.set_grid(grid)).map(|()| placing)
    }

    /// Does nothing if there is a grid already.
    pub(crate) fn set_grid(&self, grid: Georeference) -> Result<(), Error> {
        let converter = grid
            .crs
            .as_deref()
            .map(Crs::parse)
            .transpose()
            .and_then(|crs| self.frame.converter(crs.as_ref()));
        converter.map(|converter| _ = self.grid.set((grid, converter))).map_err(input_error)
    }

    pub(crate) fn grid(&self) -> Option<&Georeference> {
        self.grid.get().map(|grid| &grid.0)
    }

    pub(crate) fn require_grid(&self) -> &Georeference {
        self.grid().unwrap_or_else(|| fail(Error::new(ErrorKind::Model, "the model's cells have no place on its map; declare them with `sim.map_grid(cell_size)`")))
    }

    /// A place of the world, in columns and rows from the grid's lower left corner.
    pub(crate) fn to_grid(&self, place: Xy) -> Option<Xy> {
        let (grid, converter) = self.grid.get()?;
        converter.to_grid(&self.frame, grid, place)
    }

    pub(crate) fn to_world(&self, on_grid: Xy) -> Option<Xy> {
        let (grid, converter) = self.grid.get()?;
        converter.to_world(&self.frame, grid.point_at(on_grid))
    }

    pub(crate) fn centre_of(&self, Cell { x, y }: Cell) -> Option<Xy> {
        self.to_world([x, y].map(|along| f64::from(along) + 0.5))
    }

    /// `None` outside the world. The point is rounded as vertices are, so that it is the same on every system.
    pub(crate) fn point(&self, place: Xy) -> Option<Point> {
        let (Bounds { min, max }, [x, y]) =
            (self.frame.stored.bounds, crate::load::rounded(place).map(|along| along as f32));
        ((min[0] as f32..max[0] as f32).contains(&x) && (min[1] as f32..max[1] as f32).contains(&y))
            .then_some(Point::new(x, y))
    }
}

/// Ties the world's points to the Earth and to the cells of layers. [`Maps::map`](crate::Maps::map) declares it, and phases
/// read it as `Res<Map>`.
///
/// A [`Point`] is in metres east and north of the lower left corner of the map. Degrees are those of WGS 84.
#[doc(alias("crs", "projection", "georeference"))]
#[derive(Constant)]
pub struct Map(pub(crate) Arc<Placing>);

impl Map {
    /// The longitude and the latitude of a point; `None` if the map is in plain metres.
    pub fn lon_lat(&self, point: Point) -> Option<(f64, f64)> {
        self.0
            .frame
            .degrees_at([point.x.into(), point.y.into()])
            .map(|degrees| rounded_degrees(degrees).into())
    }

    /// The point at these degrees; `None` if it is outside the world, or if the map is in plain metres.
    pub fn point_at(&self, longitude: f64, latitude: f64) -> Option<Point> {
        self.0.point(self.0.frame.place_at([longitude, latitude])?)
    }

    /// The cell that holds a point; `None` off the grid.
    pub fn cell_at(&self, point: Point) -> Option<Cell> {
        self.0.require_grid().cell_at(self.0.to_grid([point.x.into(), point.y.into()])?)
    }

    /// The centre of a cell; `None` if it is outside the world, as parts of a very large raster are.
    pub fn centre_of(&self, cell: Cell) -> Option<Point> {
        self.0.require_grid();
        self.0.point(self.0.centre_of(cell)?)
    }

    /// The value of the cell that holds a point; `None` off the grid.
    #[doc(alias = "sample")]
    pub fn value_at<'a, T: Data>(&self, layer: &'a Layer<T>, point: Point) -> Option<&'a T> {
        layer.get(self.cell_at(point)?)
    }
}

/// To about a millimetre, which also drops the bits that differ between systems.
pub(crate) fn rounded_degrees(degrees: Xy) -> Xy {
    degrees.map(|angle| (angle * 1e8).round() / 1e8)
}
