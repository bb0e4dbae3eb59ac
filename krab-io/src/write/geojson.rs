//! The shapes or the roads of a map at one step, with their data, as GeoJSON.

use std::io::{self, Write};

use krab_core::plugin::state::Block;
use serde_json::Value;

use super::csv::format_cell;
use crate::layout::{Datum, Layout, RowUnpacker};
use crate::maps::WorldMap;

/// `block` has all rows of the `table`. Each feature takes one line.
pub(crate) fn write_geojson(
    out: &mut dyn Write,
    map: &dyn WorldMap,
    table: &str,
    layout: &Layout,
    block: &Block,
) -> io::Result<()> {
    let (names, mut rows) = (
        Vec::from_iter(layout.columns.iter().map(|column| Value::from(&*column.name).to_string())),
        RowUnpacker::new(layout, block),
    );
    write!(out, r#"{{"type":"FeatureCollection","features":["#)?;
    for row in 0..block.rows {
        let cells = rows.next_row().ok_or(io::ErrorKind::InvalidData)?;
        let properties = Vec::from_iter(
            names.iter().zip(cells).map(|(name, cell)| format!("{name}:{}", json_of(cell))),
        )
        .join(",");
        let (comma, geometry) = (if row == 0 { "" } else { "," }, map.geometry(table, row));
        write!(
            out,
            "{comma}\n{{\"type\":\"Feature\",\"properties\":{{{properties}}},\"geometry\":{geometry}}}"
        )?;
    }
    writeln!(out, "\n]}}")
}

fn json_of(cell: &Datum<'_>) -> String {
    let mut json = "null".to_owned();
    match *cell {
        Datum::Text(text) => json = Value::from(text).to_string(),
        Datum::Empty => {}
        Datum::F32(real) if !real.is_finite() => {}
        Datum::F64(real) if !real.is_finite() => {}
        _ => format_cell(cell, false, |text| text.clone_into(&mut json)),
    }
    json
}
