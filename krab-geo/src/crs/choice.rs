//! Chooses the projection of the world. The rule decides users' results, and so is fixed.

use krab_core::Error;
use krab_io::plugin::errors::input_error;

use super::checks::Extent;
use super::system::Crs;
use crate::geometry::Xy;

/// The distortion up to which a file's own projection is kept, and that beyond which the user is warned.
const KEPT_DISTORTION: f64 = 0.004;
const WARNED_DISTORTION: f64 = 0.005;

/// The cosine of the angle from the centre up to which an azimuthal projection is used: about 80°.
const AZIMUTHAL_REACH: f64 = 0.17;

const EQUAL_EARTH: &str = "EPSG:8857";

fn on_sphere([lon, lat]: Xy) -> [f64; 3] {
    let ((sin_lon, cos_lon), (sin_lat, cos_lat)) =
        (libm::sincos(lon.to_radians()), libm::sincos(lat.to_radians()));
    [cos_lat * cos_lon, cos_lat * sin_lon, sin_lat]
}

/// The middle of the box around the places in space, to a hundredth of a degree. Unlike a mean of degrees, it is
/// right at the poles and across 180°.
fn centre_of(places: &[Xy]) -> Xy {
    let [x, y, z] = [0, 1, 2].map(|axis| {
        let along = places.iter().map(|&place| on_sphere(place)[axis]);
        along.clone().fold(1.0, f64::min) + along.fold(-1.0, f64::max)
    });
    [libm::atan2(y, x), libm::atan2(z, libm::hypot(x, y))]
        .map(|angle| (angle.to_degrees() * 100.0).round() / 100.0 + 0.0)
}

fn distortion(crs: &Crs, places: &[Xy]) -> f64 {
    let Ok(projection) = crs.on_own_datum() else { return f64::INFINITY };
    let errors = places.iter().map(|&place| projection.distortion(place, crs.metres_per_unit()));
    errors.map(|error| error.unwrap_or(f64::INFINITY)).fold(0.0, f64::max)
}

/// The world's coordinate system, and the degrees of its centre. It suits the `deciding` files, unless one is `stated`.
pub(crate) fn choose(
    stated: Option<&str>,
    deciding: &[&Extent<'_>],
    all: &[&Extent<'_>],
    warnings: &mut Vec<String>,
) -> Result<(Crs, Xy), Error> {
    let places = Vec::from_iter(deciding.iter().flat_map(|extent| &extent.degrees).copied());
    let centre @ [lon, lat] = centre_of(&places);
    let suits =
        |crs: &&Crs| crs.metres_per_unit() == 1.0 && distortion(crs, &places) <= KEPT_DISTORTION;
    let is_near = |&place: &Xy| {
        on_sphere(place).iter().zip(on_sphere(centre)).map(|(a, b)| a * b).sum::<f64>()
            > AZIMUTHAL_REACH
    };
    let text = match (stated, all.iter().map(|extent| &extent.crs).find(suits)) {
        (Some(stated), _) => stated.to_owned(),
        (None, Some(own)) => own.text.clone(),
        (None, None) if places.iter().all(is_near) => {
            format!("+proj=laea +lat_0={lat} +lon_0={lon} +datum=WGS84 +units=m")
        }
        (None, None) => EQUAL_EARTH.to_owned(),
    };
    let remedy = "give a projection such as `EPSG:32618`, or leave --crs out";
    let crs =
        Crs::parse(&text).map_err(|cause| input_error(format!("--crs: {cause}; {remedy}")))?;
    if crs.is_geographic() {
        return Err(input_error(format!(
            "--crs: {} is in degrees, and the world is in metres; {remedy}",
            crs.name()
        )));
    }
    let error = distortion(&crs, &places);
    let amount = if error < 1.0 {
        format!("by up to {:.1}%", 100.0 * error)
    } else {
        "by over 100% in places".to_owned()
    };
    warnings.extend((error > WARNED_DISTORTION).then(|| match stated {
        Some(_) => format!("--crs: in {}, lengths or areas are wrong {amount}; leave --crs out for a projection that suits the maps", crs.name()),
        None => format!("the maps are too wide to be flat, so areas are true but lengths are wrong {amount}; --crs can name another projection"),
    }));
    Ok((crs, centre))
}
