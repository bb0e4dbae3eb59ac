//! The coordinate system of a GeoTIFF, from its keys. The GeoTIFF standard gives their numbers.

use geotiff_reader::GeoTiffFile;
use geotiff_reader::geokeys::GeoKeyDirectory;

use crate::crs::Crs;

const USER_DEFINED: u16 = 32767;
const PROJECTED_MODEL: u16 = 1;

/// Each parameter of a PROJ string, and the keys that may hold it.
const PARAMETERS: [(&str, &[u16]); 7] = [
    ("lat_1", &[3078]),
    ("lat_2", &[3079]),
    ("lon_0", &[3080, 3084, 3088]),
    ("lat_0", &[3081, 3085, 3089]),
    ("k_0", &[3092, 3093]),
    ("x_0", &[3082, 3086, 3090]),
    ("y_0", &[3083, 3087, 3091]),
];

/// `None` if the file states no coordinate system, or one that cannot be read.
pub(super) fn crs_of(file: &GeoTiffFile) -> Option<Crs> {
    let (keys, info) = (file.geokeys(), file.crs());
    let code = if info.model_type == PROJECTED_MODEL {
        info.projected_epsg()
    } else {
        info.projected_epsg().or(info.geodetic_epsg())
    };
    let code = code.filter(|&code| code != USER_DEFINED).map(|code| format!("EPSG:{code}"));
    let citations = [1026, 3073]
        .into_iter()
        .filter_map(|key| keys.get_ascii(key)?.split_once("ESRI PE String = "));
    let wkt = citations.map(|(_, wkt)| wkt.trim_end_matches('|').to_owned());
    code.into_iter().chain(wkt).chain(proj_string(keys)).find_map(|text| Crs::parse(&text).ok())
}

/// The projections that files most often spell out, in metres.
fn proj_string(keys: &GeoKeyDirectory) -> Option<String> {
    let method = match keys.get_short(3075)? {
        1 => "tmerc",
        8 => "lcc",
        10 => "laea",
        11 => "aea",
        12 => "aeqd",
        _ => return None,
    };
    let datum = match (keys.get_short(2048), keys.get_short(2050)) {
        (Some(4326), _) | (_, Some(6326)) => "+datum=WGS84",
        (Some(4269), _) | (_, Some(6269)) => "+datum=NAD83",
        (Some(4258), _) | (_, Some(6258)) => "+ellps=GRS80",
        _ => return None,
    };
    let parameters = PARAMETERS.iter().filter_map(|(name, holders)| {
        holders
            .iter()
            .find_map(|&key| keys.get_double(key)?.first())
            .map(|value| format!(" +{name}={value}"))
    });
    let is_in_metres = matches!(keys.get_short(3076), None | Some(9001));
    is_in_metres
        .then(|| format!("+proj={method}{} {datum} +units=m", String::from_iter(parameters)))
}
