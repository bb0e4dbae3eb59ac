//! Where the world's plane lies on Earth.

use krab_io::plugin::maps::Georeference;
use serde::{Deserialize, Serialize};

use super::system::{Crs, Projection};
use crate::geometry::{Bounds, Xy};

/// A [`Frame`] as checkpoints hold it.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct StoredFrame {
    /// `None` if the map is in plain metres, and nowhere on Earth.
    pub(crate) crs: Option<String>,
    /// The degrees at which shifts between datums are chosen.
    pub(crate) centre: Xy,
    /// Where the world's (0, 0) lies in the coordinate system, in metres. World coordinates are small, so that `f32` holds them.
    pub(crate) origin: Xy,
    /// The extent of the world, in its own coordinates.
    pub(crate) bounds: Bounds,
}

pub(crate) struct Frame {
    pub(crate) stored: StoredFrame,
    earth: Option<(Crs, Projection)>,
}

/// Converts between the world and the coordinates of one file.
pub(crate) struct Converter {
    /// `None` if the file has the world's coordinate system.
    projection: Option<Projection>,
    is_geographic: bool,
}

impl Frame {
    pub(crate) fn new(stored: StoredFrame) -> Result<Self, String> {
        let crs = stored.crs.as_deref().map(Crs::parse).transpose()?;
        let earth = crs
            .map(|crs| crs.projection(stored.centre).map(|projection| (crs, projection)))
            .transpose()?;
        Ok(Self { stored, earth })
    }

    /// A frame whose coordinates are those of the world.
    pub(crate) fn plain(bounds: Bounds) -> Self {
        Self {
            stored: StoredFrame { crs: None, centre: [0.0; 2], origin: [0.0; 2], bounds },
            earth: None,
        }
    }

    pub(crate) fn crs(&self) -> Option<&Crs> {
        self.earth.as_ref().map(|(crs, _)| crs)
    }

    pub(crate) fn metres_per_unit(&self) -> f64 {
        self.crs().map_or(1.0, Crs::metres_per_unit)
    }

    /// The coordinates of a place of the world in its coordinate system.
    pub(crate) fn projected(&self, place: Xy) -> Xy {
        [0, 1].map(|axis| (place[axis] + self.stored.origin[axis]) / self.metres_per_unit())
    }

    fn unprojected(&self, point: Xy) -> Xy {
        [0, 1].map(|axis| point[axis] * self.metres_per_unit() - self.stored.origin[axis])
    }

    pub(crate) fn degrees_at(&self, place: Xy) -> Option<Xy> {
        self.earth.as_ref()?.1.to_degrees(self.projected(place))
    }

    pub(crate) fn place_at(&self, degrees: Xy) -> Option<Xy> {
        self.earth.as_ref()?.1.project(degrees).map(|point| self.unprojected(point))
    }

    /// Without a `crs`, the file is taken to have the world's.
    pub(crate) fn converter(&self, crs: Option<&Crs>) -> Result<Converter, String> {
        let other = crs.filter(|crs| self.crs().is_some_and(|ours| !ours.is_same_as(crs)));
        Ok(Converter {
            projection: other.map(|crs| crs.projection(self.stored.centre)).transpose()?,
            is_geographic: crs.is_some_and(Crs::is_geographic),
        })
    }
}

impl Converter {
    /// Whether straight lines stay straight.
    pub(crate) fn is_linear(&self) -> bool {
        self.projection.is_none()
    }

    pub(crate) fn to_world(&self, frame: &Frame, point: Xy) -> Option<Xy> {
        match &self.projection {
            Some(projection) => frame.place_at(projection.to_degrees(point)?),
            None => Some(frame.unprojected(point)),
        }
    }

    /// A place of the world, in columns and rows from the corner of the file's `grid`.
    pub(crate) fn to_grid(&self, frame: &Frame, grid: &Georeference, place: Xy) -> Option<Xy> {
        let [mut x, y] = match &self.projection {
            Some(projection) => projection.project(frame.degrees_at(place)?)?,
            None => frame.projected(place),
        };
        // Some rasters count longitudes from 0 to 360.
        if self.is_geographic
            && x < grid.corner[0]
            && x + 360.0 < grid.point_at(grid.size.map(f64::from))[0]
        {
            x += 360.0;
        }
        Some([(x - grid.corner[0]) / grid.cell_size[0], (y - grid.corner[1]) / grid.cell_size[1]])
    }
}
