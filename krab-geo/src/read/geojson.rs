//! Reads GeoJSON.

use geojson::feature::Id;
use geojson::{Feature, GeoJson, GeometryValue, JsonObject, Position};
use krab_core::Error;
use serde_json::Value;

use super::collector::Collector;
use crate::geometry::{Shape, Xy};

/// The parsed document takes up to so many times the memory of its text.
const PARSED_SIZE: usize = 8;

/// Gives the coordinate system. A table that stands in for the file has the document in its first cell.
pub(super) fn read(collector: &mut Collector<'_>) -> Result<Option<String>, Error> {
    let bytes = match &collector.file.given {
        Some(given) => given
            .columns
            .iter()
            .flat_map(|column| &column.texts)
            .flat_map(|text| text.bytes())
            .collect(),
        None => collector.read_whole(&collector.file.path, PARSED_SIZE)?,
    };
    let (text, _, is_misread) = encoding_rs::UTF_8.decode(&bytes);
    if is_misread {
        return Err(
            collector.refuse("it is not UTF-8, as GeoJSON must be; save it in that encoding")
        );
    }
    let (features, members) = match serde_json::from_str(&text)
        .map_err(|cause| collector.damaged("GeoJSON", cause))?
    {
        GeoJson::FeatureCollection(collection) => (collection.features, collection.foreign_members),
        GeoJson::Feature(feature) => (vec![feature.clone()], feature.foreign_members),
        GeoJson::Geometry(geometry) => (vec![geometry.clone().into()], geometry.foreign_members),
    };
    for (number, Feature { geometry, id, properties, .. }) in (0..).zip(features) {
        let mut properties = properties.unwrap_or_default();
        match id {
            Some(Id::String(id)) => _ = properties.entry("id").or_insert(id.into()),
            Some(Id::Number(id)) => _ = properties.entry("id").or_insert(id.into()),
            None => {}
        }
        let attributes = properties.into_iter().filter_map(|(name, value)| {
            match (collector.column(&name), value) {
                (_, Value::Null) => None,
                (column, Value::String(text)) => Some((column, text)),
                (column, other) => Some((column, other.to_string())),
            }
        });
        let attributes = attributes.collect();
        collector.push(
            number,
            geometry.map_or(Shape::EMPTY, |geometry| shape_of(&geometry.value)),
            attributes,
        )?;
    }
    let is_unknown =
        members.as_ref().is_some_and(|members| members.get("crs") == Some(&Value::Null));
    Ok((!is_unknown).then(|| stated_crs(members).unwrap_or_else(|| "EPSG:4326".to_owned())))
}

/// The standard allows only degrees, but GIS programs still write the member `crs` of its first version. There,
/// `null` says that the system is unknown.
fn stated_crs(members: Option<JsonObject>) -> Option<String> {
    let members = members?;
    let properties = members.get("crs")?.get("properties")?;
    let code =
        properties.get("code").map(|code| format!("EPSG:{}", code.to_string().trim_matches('"')));
    properties.get("name").and_then(Value::as_str).map(str::to_owned).or(code)
}

fn shape_of(geometry: &GeometryValue) -> Shape {
    let path = |positions: &[Position]| {
        Vec::<Xy>::from_iter(
            positions.iter().filter_map(|position| position.as_slice().first_chunk().copied()),
        )
    };
    let paths = |all: &Vec<Vec<Position>>| Vec::from_iter(all.iter().map(|one| path(one)));
    match geometry {
        GeometryValue::Point { coordinates } => {
            Shape::Points(path(std::slice::from_ref(coordinates)))
        }
        GeometryValue::MultiPoint { coordinates } => Shape::Points(path(coordinates)),
        GeometryValue::LineString { coordinates } => Shape::Lines(vec![path(coordinates)]),
        GeometryValue::MultiLineString { coordinates } => Shape::Lines(paths(coordinates)),
        GeometryValue::Polygon { coordinates } => Shape::Polygons(vec![paths(coordinates)]),
        GeometryValue::MultiPolygon { coordinates } => {
            Shape::Polygons(coordinates.iter().map(paths).collect())
        }
        GeometryValue::GeometryCollection { geometries } => {
            geometries.iter().map(|part| shape_of(&part.value)).fold(Shape::EMPTY, Shape::merged)
        }
    }
}
