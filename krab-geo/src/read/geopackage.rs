//! Reads a table of features from a GeoPackage, which is an SQLite database.

use geo_traits::to_geo::ToGeoGeometry;
use krab_core::Error;
use rusqlite::types::ValueRef;
use rusqlite::{Connection, OpenFlags};

use super::collector::{Collector, parser_message};
use crate::geometry::Shape;

/// Views are left out, as one could run without end.
const TABLES: &str = "
    SELECT table_name, column_name, organization, organization_coordsys_id, definition
    FROM gpkg_geometry_columns
    JOIN sqlite_master ON name = table_name COLLATE NOCASE AND type = 'table'
    LEFT JOIN gpkg_spatial_ref_sys USING (srs_id)
    ORDER BY table_name";

struct FeatureTable {
    name: String,
    geometry_column: String,
    crs: Option<String>,
}

/// Gives the coordinate system.
pub(super) fn read(collector: &mut Collector<'_>) -> Result<Option<String>, Error> {
    let (database, tables) =
        open(collector).map_err(|cause| collector.damaged("GeoPackage", cause))?;
    let table = &tables[collector
        .select(&Vec::from_iter(tables.iter().map(|table| &*table.name)), "table of features")?];
    let query = format!("SELECT * FROM \"{}\" ORDER BY rowid", table.name.replace('"', "\"\""));
    let mut statement =
        database.prepare(&query).map_err(|cause| collector.damaged("GeoPackage", cause))?;
    let is_attribute = |name: &&str| !name.eq_ignore_ascii_case(&table.geometry_column);
    let columns = Vec::from_iter(
        statement
            .column_names()
            .map(|name| Some(name).filter(is_attribute).map(|name| collector.column(name))),
    );
    let mut rows = statement.raw_query();
    for number in 0.. {
        let Some(row) = rows.next().map_err(|cause| collector.damaged("GeoPackage", cause))? else {
            break;
        };
        let (mut shape, mut attributes) = (Shape::EMPTY, Vec::new());
        for (index, &column) in columns.iter().enumerate() {
            match (column, row.get_ref_unwrap(index)) {
                (None, ValueRef::Blob(blob)) => {
                    shape = shape_of(blob).map_err(|cause| collector.set.refuse(number, cause))?
                }
                (Some(column), ValueRef::Integer(whole)) => {
                    attributes.push((column, whole.to_string()))
                }
                (Some(column), ValueRef::Real(real)) => attributes.push((column, real.to_string())),
                (Some(column), ValueRef::Text(text)) => {
                    attributes.push((column, String::from_utf8_lossy(text).into_owned()))
                }
                _ => {}
            }
        }
        collector.push(number, shape, attributes)?;
    }
    Ok(table.crs.clone())
}

fn open(collector: &Collector<'_>) -> rusqlite::Result<(Connection, Vec<FeatureTable>)> {
    let database =
        Connection::open_with_flags(&collector.file.path, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
    database.set_db_config(rusqlite::config::DbConfig::SQLITE_DBCONFIG_ENABLE_VIEW, false)?;
    let describe = |row: &rusqlite::Row<'_>| {
        let (authority, code, wkt): (Option<String>, Option<i64>, Option<String>) =
            (row.get(2)?, row.get(3)?, row.get(4)?);
        let code = code
            .filter(|_| authority.is_some_and(|name| name.eq_ignore_ascii_case("EPSG")))
            .map(|code| format!("EPSG:{code}"));
        // GDAL writes a local system for a table that has none.
        let wkt = wkt.filter(|wkt| {
            !["undefined", "LOCAL_CS", "ENGCRS"].iter().any(|none| wkt.starts_with(none))
        });
        Ok(FeatureTable { name: row.get(0)?, geometry_column: row.get(1)?, crs: code.or(wkt) })
    };
    let tables = database.prepare(TABLES)?.query_map([], describe)?.collect::<Result<_, _>>()?;
    Ok((database, tables))
}

/// A geometry is a header, with a bounding box whose size its flags give, and then well-known binary (WKB).
fn shape_of(blob: &[u8]) -> Result<Shape, String> {
    const IS_EMPTY: u8 = 0x10;
    let refuse = |cause: &str| {
        format!(
            "its shape cannot be read ({}); export it again, with curves as straight segments",
            parser_message(cause)
        )
    };
    let [b'G', b'P', _, flags, _, _, _, _, rest @ ..] = blob else {
        return Err(refuse("it has no header"));
    };
    if flags & IS_EMPTY != 0 {
        return Ok(Shape::EMPTY);
    }
    let binary = [0, 32, 48, 48, 64]
        .get(usize::from(flags >> 1 & 7))
        .and_then(|&box_bytes| rest.get(box_bytes..));
    let geometry = wkb::reader::read_wkb(binary.unwrap_or_default())
        .map_err(|cause| refuse(&cause.to_string()))?;
    Ok(geometry.try_to_geometry().map_or(Shape::EMPTY, Shape::from_geo))
}
