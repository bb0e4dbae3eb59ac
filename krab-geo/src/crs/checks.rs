//! Finds files whose coordinates are not what their coordinate system says.

use krab_core::Error;
use krab_io::plugin::errors::file_error;
use krab_io::plugin::maps::MapFile;

use super::system::{Crs, Projection};
use crate::geometry::{Bounds, Xy, distance};

/// A transverse Mercator projection is so distorted only some 2,000 km from the strip that it is made for.
const ABSURD_DISTORTION: f64 = 0.1;

const SWAPPED: &str = "save it with x or the longitude first";

/// Where on Earth a file lies.
pub(crate) struct Extent<'a> {
    pub(crate) file: &'a MapFile,
    pub(crate) crs: Crs,
    /// Some of its points, in its own coordinates.
    points: Vec<Xy>,
    /// The same in degrees.
    pub(super) degrees: Vec<Xy>,
    projection: Projection,
}

fn are_degrees([lon, lat]: Xy, slack: f64) -> bool {
    (-180.0 - slack..=360.0 + slack).contains(&lon) && lat.abs() <= 90.0 + slack
}

fn swapped([x, y]: Xy) -> Xy {
    [y, x]
}

impl<'a> Extent<'a> {
    /// `samples` are points of the file, with the extreme ones, and `locate` says where in the file each is. If it
    /// `is_raster`, its corners may lie off the Earth.
    pub(crate) fn new(
        file: &'a MapFile,
        crs: Crs,
        samples: Vec<Xy>,
        is_raster: bool,
        locate: impl Fn(usize) -> String,
    ) -> Result<Self, Error> {
        let restate =
            format!("state the right coordinate system with `--map-crs {}=EPSG:CODE`", file.name);
        let projection = crs
            .on_own_datum()
            .map_err(|cause| file_error(&file.path, format!("{cause}; {restate}")))?;
        let mut extent = Self { file, crs, points: samples, degrees: Vec::new(), projection };
        let implausible = Vec::from_iter(
            (0..extent.points.len()).filter(|&nth| extent.to_degrees(extent.points[nth]).is_none()),
        );
        let allowed = if is_raster { extent.points.len() / 3 } else { 0 };
        if let Some(&nth) = implausible.first().filter(|_| implausible.len() > allowed) {
            let ([x, y], name) = (extent.points[nth], extent.crs.name());
            let cause = if extent.swapped_degrees().is_some() {
                format!(
                    "({x}, {y}) is no place in {name}, but ({y}, {x}) is, so its axes seem swapped; {SWAPPED}"
                )
            } else if extent.crs.is_geographic() {
                format!(
                    "its coordinate system, {name}, is in degrees, but ({x}, {y}) must be in metres or feet; {restate}"
                )
            } else {
                format!("({x}, {y}) lies far outside its coordinate system, {name}; {restate}")
            };
            return Err(Error::new(
                krab_core::ErrorKind::Input,
                format!("{}{}: {cause}", file.path.display(), locate(nth)),
            ));
        }
        extent.degrees =
            extent.points.iter().filter_map(|&point| extent.to_degrees(point)).collect();
        if file.crs.is_none() && extent.seems_in_degrees() {
            let cause = format!(
                "its coordinate system, {}, is in metres or feet, but all its coordinates look like degrees; {restate}",
                extent.crs.name()
            );
            return Err(file_error(&file.path, cause));
        }
        Ok(extent)
    }

    /// `None` unless `point` is a place that the coordinate system could hold.
    fn to_degrees(&self, point: Xy) -> Option<Xy> {
        if self.crs.is_geographic() {
            return are_degrees(point, 1e-6).then(|| self.projection.to_degrees(point))?;
        }
        let (degrees, unit) = (self.projection.to_degrees(point)?, self.crs.metres_per_unit());
        let is_far = self.crs.is_transverse_mercator()
            && self.projection.distortion(degrees, unit)? > ABSURD_DISTORTION;
        let back = self.projection.project(degrees)?;
        // The left and the right edge of a world map are one meridian.
        let is_on_seam = degrees[0].abs() > 179.99;
        (!is_far && (is_on_seam || distance(back, point) * unit < 100.0)).then_some(degrees)
    }

    fn swapped_degrees(&self) -> Option<Vec<Xy>> {
        self.points.iter().map(|&point| self.to_degrees(swapped(point))).collect()
    }

    /// A made-up map of a few metres has whole numbers.
    fn seems_in_degrees(&self) -> bool {
        let is_fine = |along: &f64| (along * 100.0 - (along * 100.0).round()).abs() > 1e-6;
        !self.crs.is_geographic()
            && self.points.iter().all(|&[x, y]| x.abs() <= 180.0 && y.abs() <= 90.0)
            && self.points.as_flattened().iter().any(is_fine)
    }

    fn place(&self) -> String {
        let Bounds { min, max } =
            Bounds::of(self.degrees.iter().copied()).expect("an extent has points");
        format!(
            "longitude {:.3} to {:.3} and latitude {:.3} to {:.3}",
            min[0], max[0], min[1], max[1]
        )
    }
}

fn overlap(first: &[Xy], second: &[Xy]) -> bool {
    let bounds = Bounds::of(first.iter().copied()).zip(Bounds::of(second.iter().copied()));
    // Files that lie side by side belong together too.
    bounds.is_some_and(|(first, second)| {
        first.grown(0.01 + 0.1 * first.longer_side().max(second.longer_side())).intersects(second)
    })
}

/// Refuses files that fall into groups which lie apart.
pub(crate) fn require_overlap(extents: &[&Extent<'_>]) -> Result<(), Error> {
    let Some((&first, others)) = extents.split_first() else { return Ok(()) };
    let (mut joined, mut apart) = (vec![first], others.to_vec());
    while let Some(next) = apart
        .iter()
        .position(|one| joined.iter().any(|other| overlap(&one.degrees, &other.degrees)))
    {
        joined.push(apart.remove(next));
    }
    let Some(&stray) = apart.first() else { return Ok(()) };
    let fits_swapped = |(one, other): &(&Extent<'_>, &Extent<'_>)| {
        one.swapped_degrees().is_some_and(|degrees| overlap(&degrees, &other.degrees))
    };
    let remedy = match [(stray, first), (first, stray)].into_iter().any(|pair| fits_swapped(&pair)) {
        true => format!("they would if one had its axes swapped, so find that one and {SWAPPED}"),
        false => "give files of one area, or mend a wrong coordinate system with `--map-crs NAME=EPSG:CODE`".to_owned(),
    };
    let cause = format!(
        "it lies at {}, and {} at {}, so they do not overlap; {remedy}",
        stray.place(),
        first.file.path.display(),
        first.place()
    );
    Err(file_error(&stray.file.path, cause))
}
