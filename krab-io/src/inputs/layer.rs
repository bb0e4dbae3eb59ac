//! Reads a layer from a raster, a matrix or a table of cells.

use std::path::Path;

use krab_core::Error;
use krab_core::plugin::memory::Memory;
use krab_core::plugin::state::{Block, Packed, Part, PartKind, Role, StateTable, attributes, pack};
use krab_fields::Cell;

use super::argument::InputArgument;
use super::loaded::{LoadedFile, LoadedInputs};
use super::raster::{RasterReader, is_geotiff};
use crate::base::file_error;
use crate::layout::{Column, Layout};
use crate::maps::MapFile;
use crate::memory::GivenTable;
use crate::read::{Matrix, ReadPlan, Table};

const STEP: usize = 0;
const X: usize = 1;

type Size = (u32, u32);

/// Reads the layer into `loaded`. Gives the size of the world, if the file decides it.
pub(super) fn read(
    argument @ InputArgument { path, given, .. }: &InputArgument,
    file: MapFile,
    layer: &StateTable,
    rasters: &mut RasterReader<'_>,
    loaded: &mut LoadedInputs,
) -> Result<Option<Size>, Error> {
    let memory = rasters.memory;
    let mut loaded_file = LoadedFile::new(layer, path);
    let parts = table_parts(layer);
    let layout = Layout::new(vec![Column::step()], &parts);
    let table = match given {
        Some(GivenTable { width: Some(_), .. }) => None,
        Some(_) => Some(argument.open(&layout)?),
        None if is_geotiff(path) => None,
        None => Table::with_header(path, &layout, X..X + 2)?,
    };
    let size = match table {
        Some(table) => from_table(table, &parts, memory, &mut loaded_file, &mut loaded.warnings)?,
        None => {
            let (size, blocks) = match given {
                Some(given) => layer_from_array(given, layer, memory, &mut loaded.warnings)?,
                None => {
                    into_blocks(path, rasters.read(file, &parts[1])?, layer, &mut loaded.warnings)
                }
            };
            loaded_file.blocks = blocks;
            Some(size)
        }
    };
    if let Some((width, height)) = size {
        loaded_file.attributes = attributes(&[("width", width.into()), ("height", height.into())]);
        let differs = |other: &&LoadedFile| {
            other.lines.is_empty() && other.attributes != loaded_file.attributes
        };
        if let Some(other) = loaded.files.iter().filter(|one| !one.blocks.is_empty()).find(differs)
        {
            let cause = format!(
                "it has {width} by {height} cells, and {} has {} by {}; give all layers one size",
                other.path.display(),
                other.attributes["width"],
                other.attributes["height"]
            );
            return Err(file_error(path, cause));
        }
    }
    loaded.files.push(loaded_file);
    Ok(size)
}

/// The parts of a layer's table, dense or sparse: the cell and its value.
pub(crate) fn table_parts(layer: &StateTable) -> [Part; 2] {
    let value = layer.parts.last().expect("a layer has a value").clone();
    [Part::named::<Cell>("cell", PartKind::Key), value]
}

/// The size and the rows of a layer whose cells are `given`.
pub(crate) fn layer_from_array(
    given: &GivenTable,
    layer: &StateTable,
    memory: &Memory,
    warnings: &mut Vec<String>,
) -> Result<(Size, Vec<Block>), Error> {
    let [_, part] = table_parts(layer);
    Ok(into_blocks(&given.label, Matrix::from_array(given, &part, memory)?, layer, warnings))
}

/// The first row of `matrix` has y = 0.
fn into_blocks(
    path: &Path,
    matrix: Matrix,
    layer: &StateTable,
    warnings: &mut Vec<String>,
) -> (Size, Vec<Block>) {
    let Matrix { width, rows, missing_cells, warnings: notes, .. } = matrix;
    warnings.extend(notes);
    if missing_cells > 0 {
        warnings.push(format!(
            "{}: {missing_cells} cells have no data, and take the layer's default",
            path.display()
        ));
    }
    let (size, default) = ((width as u32, rows.len() as u32), (table_parts(layer)[1].default)());
    let blocks = rows.into_iter().zip(0..).map(|(values, y)| {
        if layer.role == Role::Layer {
            return Block { rows: width, parts: vec![values] };
        }
        let cells =
            each_value(&values).zip(0..).filter(|(value, _)| Some(*value) != default.as_deref());
        let (values, cells): (Vec<_>, Vec<_>) =
            cells.map(|(value, x)| (value, Cell::new(x, y))).unzip();
        Block { rows: cells.len(), parts: vec![pack(cells), values.concat()] }
    });
    (size, blocks.collect())
}

pub(crate) fn each_value(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut source = Packed(bytes);
    std::iter::from_fn(move || source.value())
}

fn from_table(
    mut table: Table<'_>,
    parts: &[Part; 2],
    memory: &Memory,
    loaded_file: &mut LoadedFile,
    warnings: &mut Vec<String>,
) -> Result<Option<Size>, Error> {
    let content = table.read(ReadPlan::new(parts, Some(STEP), memory))?;
    warnings.append(&mut table.warnings);
    let positions = content.block.unpack(0).map(|cell: Cell| (cell.y, cell.x));
    let mut cells: Vec<_> =
        positions.zip(&content.lines).zip(each_value(&content.block.parts[1])).collect();
    cells.sort_unstable();
    if let Some([((_, first), _), (((y, x), line), _)]) =
        cells.array_windows().find(|[a, b]| a.0.0 == b.0.0)
    {
        let cause = format!("the cell ({x}, {y}) is also on {}; keep one", table.line(**first));
        return Err(table.refuse(**line, X, cause));
    }
    if loaded_file.role == Role::SparseLayer {
        loaded_file.blocks.extend((content.block.rows > 0).then(|| content.block.clone()));
        (loaded_file.lines, loaded_file.row_noun) = (content.lines.clone(), table.row_noun());
        return Ok(None);
    }
    let width = cells.iter().map(|cell| i64::from(cell.0.0.1) + 1).max().unwrap_or(0).max(1);
    let cell_at = |index: usize| (index as i64 / width, index as i64 % width);
    let has = |index: usize| {
        cells.get(index).is_some_and(|&(((y, x), _), _)| (y.into(), x.into()) == cell_at(index))
    };
    if let Some((y, x)) = (0..cells.len().max(1).next_multiple_of(width as usize))
        .find(|&index| !has(index))
        .map(cell_at)
    {
        let cause =
            format!("the cell ({x}, {y}) is missing; list all cells of the world, from (0, 0)");
        return Err(file_error(&table.path, cause));
    }
    let values = cells.iter().flat_map(|cell| cell.1).copied().collect();
    loaded_file.blocks = vec![Block { rows: cells.len(), parts: vec![values] }];
    Ok(Some((width as u32, (cells.len() / width as usize) as u32)))
}
