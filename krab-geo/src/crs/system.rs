//! One coordinate system, and the way between it and longitude and latitude. Coordinates always have x or the longitude first.

use krab_io::plugin::errors::excerpt;
use proj_core::{
    AreaOfInterest, AxisOrder, Coord, CrsDef, Datum, DatumToWgs84, GeographicCrsDef,
    ProjectedCrsDef, ProjectionMethod, SelectionOptions, Transform, ellipsoid,
};

use crate::geometry::Xy;

const WGS_84: &str = "EPSG:4326";

/// What ESRI's `.prj` files call some projections, and the names that `proj-wkt` knows.
const ESRI_NAMES: [[&str; 2]; 2] = [
    [r#"PROJECTION["Gauss_Kruger"]"#, r#"PROJECTION["Transverse_Mercator"]"#],
    [
        r#"PROJECTION["Hotine_Oblique_Mercator_Azimuth_Center"]"#,
        r#"PROJECTION["Hotine_Oblique_Mercator_Variant_B"]"#,
    ],
];

/// The prime meridians that the names of old systems have. `proj-core` would take each for Greenwich.
const MERIDIANS: [&str; 13] = [
    "Athens",
    "Bern",
    "Bogota",
    "Brussels",
    "Ferro",
    "Jakarta",
    "Lisbon",
    "Madrid",
    "Oslo",
    "Paris",
    "Rome",
    "Stockholm",
    "Paris RGS",
];

/// No datum is further from WGS 84, in metres. `proj-core` misreads the rotations of a few shifts, which then go far beyond it.
const MAX_DATUM_SHIFT: f64 = 2500.0;

/// The length of a degree of latitude, roughly.
const METRES_PER_DEGREE: f64 = 111_000.0;

#[derive(Clone)]
pub(crate) struct Crs {
    /// As it was given: a code, WKT or a PROJ string.
    pub(crate) text: String,
    definition: CrsDef,
    /// Whether the definition puts north first.
    is_north_first: bool,
}

/// The way between a coordinate system and degrees.
pub(crate) struct Projection {
    /// `None` if the coordinates are those degrees already.
    transforms: Option<[Transform; 2]>,
    is_north_first: bool,
    is_geographic: bool,
}

impl Crs {
    pub(crate) fn parse(text: &str) -> Result<Self, String> {
        let unknown = |cause: &str| {
            format!(
                "`{}` is no coordinate system that krab knows ({})",
                excerpt(text.trim()),
                cause
            )
        };
        let text = &ESRI_NAMES
            .iter()
            .fold(text.to_owned(), |text, [esri, usual]| text.replace(esri, usual));
        let parsed = proj_wkt::parse_crs(text.trim()).map_err(|cause| {
            unknown(&excerpt(cause.to_string().trim_start_matches("failed to parse CRS string: ")))
        })?;
        let definition = parsed
            .horizontal_crs()
            .filter(|crs| !crs.is_geocentric())
            .ok_or_else(|| unknown("it is not flat"))?;
        if MERIDIANS.iter().any(|meridian| definition.name().contains(&format!("({meridian})"))) {
            return Err(unknown(
                "it does not count longitudes from Greenwich, so export the file in another",
            ));
        }
        let is_north_first = definition.axis_order() == Some(AxisOrder::NorthEast);
        Ok(Self {
            text: text.trim().to_owned(),
            definition: definition.with_axis_order(AxisOrder::EastNorth),
            is_north_first,
        })
    }

    /// What messages and `run.json` call it.
    pub(crate) fn name(&self) -> String {
        match (self.definition.epsg(), self.definition.name()) {
            (0, "") => self.text.clone(),
            (0, _) if self.text.starts_with('+') => self.text.clone(),
            (0, name) => excerpt(name),
            (code, _) => format!("EPSG:{code}"),
        }
    }

    pub(crate) fn wkt(&self) -> Result<String, String> {
        proj_wkt::to_wkt(&self.definition)
            .map_err(|cause| format!("{} cannot be written as WKT ({cause})", self.name()))
    }

    pub(crate) fn is_geographic(&self) -> bool {
        self.definition.is_geographic()
    }

    pub(crate) fn is_same_as(&self, other: &Self) -> bool {
        self.text == other.text || self.definition.semantically_equivalent(&other.definition)
    }

    pub(super) fn is_transverse_mercator(&self) -> bool {
        self.definition
            .as_projected()
            .is_some_and(|crs| matches!(crs.method(), ProjectionMethod::TransverseMercator { .. }))
    }

    /// For degrees it is only rough.
    pub(crate) fn metres_per_unit(&self) -> f64 {
        self.definition
            .as_projected()
            .map_or(METRES_PER_DEGREE, ProjectedCrsDef::linear_unit_to_meter)
    }

    /// The way to the degrees of its own datum, which may be some hundred metres from those of WGS 84.
    pub(super) fn on_own_datum(&self) -> Result<Projection, String> {
        let transforms = self.definition.as_projected().map(|crs| {
            let datum = Datum::new(crs.datum().ellipsoid(), DatumToWgs84::Identity)?;
            let plane = CrsDef::Projected(ProjectedCrsDef::new(
                0,
                datum.clone(),
                crs.method(),
                crs.linear_unit(),
                "",
            ));
            both_ways(Transform::from_crs_defs(
                &plane,
                &CrsDef::Geographic(GeographicCrsDef::new(0, datum, "")),
            )?)
        });
        let transforms = transforms
            .transpose()
            .map_err(|cause| format!("{} cannot be used ({cause})", self.name()))?;
        Ok(Projection { transforms, is_north_first: false, is_geographic: self.is_geographic() })
    }

    pub(crate) fn rough_degrees(&self, point: Xy) -> Option<Xy> {
        self.on_own_datum().ok()?.to_degrees(point)
    }

    /// The way to WGS 84 that is best `near` these degrees. `None` if no way from its datum is known.
    fn on_wgs_84(&self, near @ [lon, lat]: Xy) -> Option<Projection> {
        let options = SelectionOptions::new()
            .with_area_of_interest(AreaOfInterest::geographic_point(Coord::new(lon, lat)));
        let (point, wgs_84) =
            (self.on_own_datum().ok()?.project(near), proj_core::lookup_epsg(4326)?);
        let with = |options: SelectionOptions| {
            let transform = proj_wkt::transform_from_crs_strings_horizontal_with_selection_options(
                &self.text, WGS_84, options,
            );
            let projection = Projection {
                transforms: Some(both_ways(transform.ok()?).ok()?),
                is_north_first: self.is_north_first,
                is_geographic: self.is_geographic(),
            };
            let shift = |[east, north]: Xy| {
                libm::hypot(
                    (east - lon + 540.0) % 360.0 - 180.0,
                    (north - lat) / libm::cos(lat.to_radians()),
                ) * libm::cos(lat.to_radians())
            };
            let is_sound = point.is_none_or(|point| {
                projection
                    .to_degrees(point)
                    .is_some_and(|degrees| shift(degrees) * METRES_PER_DEGREE < MAX_DATUM_SHIFT)
            });
            is_sound.then_some(projection)
        };
        with(options.clone()).or_else(|| {
            let others = proj_core::registry::operation_candidates_between_with_selection_options(
                &self.definition,
                &wgs_84,
                &options,
            )
            .ok()?;
            others.into_iter().find_map(|other| with(options.clone().with_operation(other.id?)))
        })
    }

    /// [`on_wgs_84`](Self::on_wgs_84) if there is such a way, and otherwise [`on_own_datum`](Self::on_own_datum).
    pub(super) fn projection(&self, near: Xy) -> Result<Projection, String> {
        self.on_wgs_84(near).map_or_else(|| self.on_own_datum(), Ok)
    }

    /// Whether its datum may be far from WGS 84, and no shift between the two is known.
    pub(crate) fn lacks_datum_shift(&self, near: Xy) -> bool {
        let is_modern = self.definition.datum().ellipsoid().semi_major_axis()
            == ellipsoid::WGS84.semi_major_axis();
        !is_modern && self.on_wgs_84(near).is_none()
    }
}

fn both_ways(transform: Transform) -> proj_core::Result<[Transform; 2]> {
    transform.inverse().map(|inverse| [transform, inverse])
}

/// Files often pass the edge of the globe by a rounding error, which would take them to the opposite edge.
fn clamped([lon, lat]: Xy) -> Xy {
    let within = |degrees: f64, limit: f64| {
        if (degrees.abs() - limit).abs() < 1e-6 { limit.copysign(degrees) } else { degrees }
    };
    let lon = within(lon, 180.0);
    [if lon.abs() > 180.0 { lon - 360.0_f64.copysign(lon) } else { lon }, within(lat, 90.0)]
}

impl Projection {
    fn convert(&self, direction: usize, [x, y]: Xy) -> Option<Xy> {
        let Some(transforms) = &self.transforms else { return Some([x, y]) };
        transforms[direction]
            .convert((x, y))
            .ok()
            .filter(|(x, y)| x.is_finite() && y.is_finite())
            .map(Xy::from)
    }

    fn in_own_order(&self, [x, y]: Xy) -> Xy {
        if self.is_north_first { [y, x] } else { [x, y] }
    }

    pub(super) fn to_degrees(&self, point: Xy) -> Option<Xy> {
        self.convert(0, self.in_own_order(if self.is_geographic { clamped(point) } else { point }))
    }

    pub(super) fn project(&self, degrees: Xy) -> Option<Xy> {
        self.convert(1, clamped(degrees)).map(|point| self.in_own_order(point))
    }

    /// The largest relative error of a length or an area at these `degrees`.
    pub(super) fn distortion(&self, degrees: Xy, metres_per_unit: f64) -> Option<f64> {
        let [lon, lat] = clamped(degrees);
        let lat = lat.clamp(-89.9, 89.9);
        // Towards the middle of the map, so that the step crosses no edge.
        let step = -(1e-4_f64.copysign(lon));
        let [here, east, north] =
            [[lon, lat], [lon + step, lat], [lon, lat + step]].map(|place| self.project(place));
        let (here, phi, earth) = (here?, lat.to_radians(), ellipsoid::WGS84);
        let slope = |there: Xy, radius: f64| {
            [0, 1].map(|axis| {
                (there[axis] - here[axis]) * metres_per_unit / (radius * step.to_radians())
            })
        };
        let ([a, c], [b, d]) = (
            slope(east?, earth.n_radius(phi) * libm::cos(phi)),
            slope(north?, earth.m_radius(phi)),
        );
        // The singular values of that matrix are the greatest and the least scale.
        let (sum, difference) = (libm::hypot(a + d, c - b) / 2.0, libm::hypot(a - d, c + b) / 2.0);
        let (most, least) = (sum + difference, (sum - difference).abs());
        [most, least, most * least].into_iter().map(|scale| (scale - 1.0).abs()).reduce(f64::max)
    }
}
