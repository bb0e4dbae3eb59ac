//! Reads the bands of a GeoTIFF.

use geotiff_reader::{GeoTiffFile, GeoTiffOpenOptions};
use krab_core::Error;
use krab_core::plugin::memory::Memory;
use krab_fields::MAX_CELLS;
use krab_io::plugin::errors::{excerpt, file_error};
use krab_io::plugin::inputs::{FileBudget, GivenTable};
use krab_io::plugin::maps::{Georeference, MapFile};
use krab_io::plugin::tables::{CellType, MemoryColumn};

use super::collector::parser_message;
use super::geokeys::crs_of;

/// The bands that fill a layer with so many `fields`, as columns from the bottom row up, and where they lie. A cell is
/// empty if none of those bands has data.
pub(crate) fn read_geotiff(
    file: &MapFile,
    fields: usize,
    memory: &Memory,
) -> Result<(GivenTable, Option<Georeference>), Error> {
    let damaged = |cause: &dyn std::fmt::Display| {
        file_error(
            &file.path,
            format!(
                "it is no GeoTIFF that krab reads ({}); check that it is whole, or export it again",
                parser_message(cause)
            ),
        )
    };
    // The size is checked against the budget below.
    let options =
        GeoTiffOpenOptions { decode_output_bytes: usize::MAX, ..GeoTiffOpenOptions::default() };
    let tiff =
        GeoTiffFile::open_with_options(&file.path, options).map_err(|cause| damaged(&cause))?;
    let layout = tiff
        .tiff()
        .ifd(tiff.base_ifd_index())
        .and_then(|image| image.raster_layout())
        .map_err(|cause| damaged(&cause))?;
    let (width, height, cell_bytes) = (layout.width, layout.height, layout.bytes_per_sample);
    if !(1..=MAX_CELLS).contains(&(width as u64 * height as u64)) {
        return Err(file_error(
            &file.path,
            format!(
                "its header claims {width} by {height} cells, and the limit is {MAX_CELLS}; crop it to the area that you need"
            ),
        ));
    }
    let cell_type = match (layout.sample_format, cell_bytes) {
        (1 | 2, 1 | 2 | 4 | 8) => CellType::Integer(cell_bytes, layout.sample_format == 2),
        (3, 4) => CellType::F32,
        (3, 8) => CellType::F64,
        _ => return Err(damaged(&"its cells are neither integers nor floats of 32 or 64 bits")),
    };
    let bands = bands_to_read(file, layout.samples_per_pixel, fields)?;
    FileBudget::new(memory, &file.path)
        .cover((width * height).saturating_mul((bands.len() + 2) * (cell_bytes + 1)))?;
    let (georeference, is_top_first) = georeference_of(file, &tiff)?;
    let nodata = tiff.nodata().and_then(|text| text.trim_matches([' ', '\0']).parse::<f64>().ok());

    let (mut columns, mut has_data) = (Vec::new(), Vec::new());
    for band in bands {
        let mut bytes = tiff
            .tiff()
            .read_band_bytes(tiff.base_ifd_index(), band)
            .map_err(|cause| damaged(&cause))?;
        if is_top_first {
            bytes = Vec::from_iter(bytes.rchunks(width * cell_bytes)).concat();
        }
        if cfg!(target_endian = "big") {
            bytes.chunks_mut(cell_bytes).for_each(<[u8]>::reverse);
        }
        has_data.resize(width * height, 0);
        for (has_data, cell) in has_data.iter_mut().zip(bytes.chunks(cell_bytes)) {
            *has_data |= u8::from(!is_nodata(cell, &cell_type, nodata));
        }
        let (name, cell_type) = (format!("band {}", band + 1), cell_type.clone());
        columns.push(MemoryColumn {
            name,
            cell_type,
            is_optional: false,
            bytes,
            texts: Vec::new(),
            is_filled: Vec::new(),
        });
    }
    columns.iter_mut().for_each(|column| column.is_filled = has_data.clone());
    Ok((
        GivenTable { label: file.path.clone(), columns: columns.into(), width: Some(width) },
        georeference,
    ))
}

fn is_nodata(cell: &[u8], cell_type: &CellType, nodata: Option<f64>) -> bool {
    let (bits, unused) =
        (cell.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte)), 64 - 8 * cell.len());
    let (value, nodata) = match cell_type {
        // The text may have more or fewer digits than the type.
        CellType::F32 => (
            f32::from_bits(bits as u32).into(),
            nodata.map(|nodata| (nodata as f32).clamp(f32::MIN, f32::MAX).into()),
        ),
        CellType::F64 => (f64::from_bits(bits), nodata),
        CellType::Integer(_, true) => (((bits << unused) as i64 >> unused) as f64, nodata),
        _ => (bits as f64, nodata),
    };
    value.is_nan() || Some(value) == nodata
}

/// The indices of the bands, one for each field.
fn bands_to_read(file: &MapFile, count: usize, fields: usize) -> Result<Vec<usize>, Error> {
    let index = |number: &str| {
        number.trim().parse::<usize>().ok()?.checked_sub(1).filter(|&index| index < count)
    };
    let bands = file.select.as_ref().map_or_else(
        || Some((0..count).collect()),
        |numbers| numbers.split(',').map(index).collect::<Option<Vec<_>>>(),
    );
    let example =
        Vec::from_iter((0..fields).map(|field| (field % count.max(1) + 1).to_string())).join(",");
    bands.filter(|bands| bands.len() == fields).ok_or_else(|| {
        let given = file.select.as_ref().map(|numbers| format!(", so `{}` does not fit", excerpt(numbers))).unwrap_or_default();
        let cause = format!("the bands of the file are {count}, and the fields of the layer {fields}{given}; name a band for each field, as in `--map-select {}={example}`", file.name);
        file_error(&file.path, cause)
    })
}

/// Where the raster lies, and whether its first row is its northern one.
fn georeference_of(
    file: &MapFile,
    tiff: &GeoTiffFile,
) -> Result<(Option<Georeference>, bool), Error> {
    let Some(transform) = tiff.transform() else { return Ok((None, true)) };
    let (cell_size, [left, bottom, ..]) = (
        [transform.pixel_width, transform.pixel_height.abs()],
        transform.bounds(tiff.width(), tiff.height()),
    );
    let is_upright = transform.skew_x == 0.0
        && transform.skew_y == 0.0
        && cell_size.iter().all(|side| side.is_normal() && *side > 0.0);
    if !(is_upright && left.is_finite() && bottom.is_finite()) {
        return Err(file_error(
            &file.path,
            "its rows do not run from west to east; warp it so that north is up",
        ));
    }
    let crs = crs_of(tiff).and_then(|crs| crs.wkt().ok());
    Ok((
        Some(Georeference {
            corner: [left, bottom],
            cell_size,
            size: [tiff.width(), tiff.height()],
            crs,
        }),
        transform.pixel_height < 0.0,
    ))
}
