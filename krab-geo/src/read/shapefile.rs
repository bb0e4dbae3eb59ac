//! Reads a shapefile: shapes from the `.shp`, attributes from the `.dbf`, and the coordinate system from the `.prj`.

use std::io::Cursor;

use krab_core::Error;
use krab_io::plugin::errors::excerpt;
use shapefile::record::traits::HasXY;
use shapefile::{PolygonRing, ShapeReader};

use super::archive::ShapefileParts;
use super::collector::{Collector, parser_message};
use super::dbase::{DbaseTable, Record, encoding_named};
use crate::geometry::{Shape, Xy, nest};

/// Gives the coordinate system.
pub(super) fn read(collector: &mut Collector<'_>) -> Result<Option<String>, Error> {
    let mut parts = ShapefileParts::open(collector)?;
    let mut text_of = |ending| {
        parts.read(ending, collector).map(|bytes| {
            bytes
                .map(|bytes| encoding_rs::UTF_8.decode(&bytes).0.trim().to_owned())
                .filter(|text| !text.is_empty())
        })
    };
    let (crs, code_page) = (text_of("prj")?, text_of("cpg")?);
    let unknown = |name: &str| {
        collector.refuse(format!(
            "its `.cpg` names the encoding `{}`, which krab does not know; export it as UTF-8",
            excerpt(name)
        ))
    };
    let encoding =
        code_page.map(|name| encoding_named(&name).ok_or_else(|| unknown(&name))).transpose()?;
    let Some(attributes) = parts.read("dbf", collector)? else {
        return Err(collector.refuse("the `.dbf` file with its attributes is missing; put it beside the `.shp`, under the same name"));
    };
    let table = DbaseTable::parse(&attributes, encoding).ok_or_else(|| {
        collector.damaged("shapefile", "its `.dbf` does not hold what its header claims")
    })?;
    let columns = Vec::from_iter(table.fields.iter().map(|field| collector.column(&field.name)));

    let shapes = Cursor::new(parts.read("shp", collector)?.unwrap_or_default());
    let reader = match parts.read("shx", collector)? {
        Some(index) => ShapeReader::with_shx(shapes, &index[..]),
        None => ShapeReader::new(shapes),
    };
    let mut reader = reader.map_err(|cause| collector.damaged("shapefile", cause))?;
    let (mut shapes, mut deleted, mut misread) = (reader.iter_shapes(), Vec::new(), Vec::new());
    let unequal = |collector: &Collector<'_>, how| {
        collector.refuse(format!(
            "it has {how} shapes than the {} records of its `.dbf`; give the files of one export",
            table.len()
        ))
    };
    for (number, index) in (0..).zip(0..table.len()) {
        let shape = shapes.next().ok_or_else(|| unequal(collector, "fewer"))?;
        let damaged = |cause| {
            format!(
                "it cannot be read ({}); check that the file is whole, or export it again",
                parser_message(cause)
            )
        };
        let shape = shape
            .map_err(damaged)
            .and_then(shape_of)
            .map_err(|cause| collector.set.refuse(number, cause))?;
        let Some(Record(values, is_misread)) = table.record(index) else {
            deleted.push(number);
            continue;
        };
        misread.extend(is_misread.then_some(number));
        collector.push(
            number,
            shape,
            columns
                .iter()
                .zip(values)
                .filter_map(|(&column, value)| Some((column, value?)))
                .collect(),
        )?;
    }
    if shapes.next().is_some() {
        return Err(unequal(collector, "more"));
    }
    collector.warnings.extend(collector.set.warning(
        &deleted,
        "is marked as deleted",
        "is left out",
    ));
    let treatment = "has � for such letters, unless a `.cpg` file beside the `.shp` names the right encoding, such as `1252`";
    collector.warnings.extend(collector.set.warning(
        &misread,
        "has text in an unknown encoding",
        treatment,
    ));
    Ok(crs)
}

fn shape_of(shape: shapefile::Shape) -> Result<Shape, String> {
    use shapefile::Shape as Stored;

    fn path(points: &[impl HasXY]) -> Vec<Xy> {
        points.iter().map(|point| [point.x(), point.y()]).collect()
    }
    fn lines(parts: &[Vec<impl HasXY>]) -> Shape {
        Shape::Lines(parts.iter().map(|part| path(part)).collect())
    }
    // Many programs ignore the rule that the direction of a ring tells a hole.
    fn polygons(rings: &[PolygonRing<impl HasXY>]) -> Shape {
        nest(rings.iter().map(|ring| path(ring.points())).collect())
    }
    Ok(match shape {
        Stored::NullShape => Shape::EMPTY,
        Stored::Point(point) => Shape::Points(path(&[point])),
        Stored::PointM(point) => Shape::Points(path(&[point])),
        Stored::PointZ(point) => Shape::Points(path(&[point])),
        Stored::Multipoint(shape) => Shape::Points(path(shape.points())),
        Stored::MultipointM(shape) => Shape::Points(path(shape.points())),
        Stored::MultipointZ(shape) => Shape::Points(path(shape.points())),
        Stored::Polyline(shape) => lines(shape.parts()),
        Stored::PolylineM(shape) => lines(shape.parts()),
        Stored::PolylineZ(shape) => lines(shape.parts()),
        Stored::Polygon(shape) => polygons(shape.rings()),
        Stored::PolygonM(shape) => polygons(shape.rings()),
        Stored::PolygonZ(shape) => polygons(shape.rings()),
        Stored::Multipatch(_) => {
            return Err(
                "it is a surface in three dimensions; export its footprint as a polygon".to_owned()
            );
        }
    })
}
