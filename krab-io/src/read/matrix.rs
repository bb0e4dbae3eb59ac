//! Numbers in rows and columns: an ESRI ASCII raster, or a bare matrix.

use std::path::Path;

use krab_core::Error;
use krab_core::plugin::memory::Memory;
use krab_core::plugin::state::Part;
use krab_fields::MAX_CELLS;

use super::budget::FileBudget;
use super::lines::Lines;
use super::matrix_header::{MatrixHeader, bare_header, raster_header};
use super::row::Row;
use super::source::RowSource;
use super::text_rows::TextRows;
use crate::base::{excerpt, file_error, file_error_at};
use crate::layout::{DecimalMarks, Layout, RowPacker};
use crate::maps::Georeference;

/// The memory of a row apart from its values, as a list and then as a block.
const BYTES_PER_ROW: usize = 160;

/// The longest that a cell is printed, with its space.
const MAX_CELL_BYTES: u64 = 32;

pub(crate) struct Matrix {
    pub(crate) width: usize,
    /// The packed values of each row, in the order of the file.
    pub(crate) rows: Vec<Vec<u8>>,
    /// How many cells have no data, and hold the default.
    pub(crate) missing_cells: u64,
    pub(crate) georeference: Option<Georeference>,
    pub(crate) warnings: Vec<String>,
}

impl Matrix {
    /// Reads the file as values of `part`. Each number fills all columns of the part. A cell
    /// without data is an error unless the part has a default.
    pub(crate) fn read(path: &Path, part: &Part, memory: &Memory) -> Result<Self, Error> {
        let mut source = TextRows::new(Lines::open(path)?, None);
        let (mut budget, mut bytes) = (FileBudget::new(memory, path), 0);
        let mut matrix = Self {
            width: 0,
            rows: Vec::new(),
            missing_cells: 0,
            georeference: None,
            warnings: Vec::new(),
        };
        let header = match raster_header(&mut source)? {
            Some(header) => header,
            None => bare_header(&mut source, &mut matrix.warnings),
        };
        let (parts, default) = (std::slice::from_ref(part), (part.default)());
        let layout = Layout::new(Vec::new(), parts);
        let packer = RowPacker::new(&layout, parts, |_| true).expect("no column is missing");
        let (skipped, mut decimals) = (usize::from(header.is_labelled), source.decimals());
        let first_len =
            source.ahead().next().map_or(0, |row| row.filled_len().saturating_sub(skipped));
        let widest = source.ahead().map(|row| row.filled_len().saturating_sub(skipped)).max();
        let has_room =
            |widest: &usize| source.ahead().next().is_some_and(|row| row.len() >= widest + skipped);
        matrix.width =
            header.size.map_or(widest.filter(has_room).unwrap_or(first_len), |size| size.0);
        // A raster may break its lines anywhere.
        let keeps_rows = header.size.is_none() || first_len == matrix.width;
        let (mut row, mut count, mut first_ambiguous, mut has_warned) =
            (Row::default(), 0, None, false);
        while source.next(&mut row)? {
            if let Some(line) =
                source.first_empty_row.take().filter(|_| count > 0 && header.size.is_none())
            {
                let note = format!(
                    "line {line} has only empty cells, and is no row; for one without data, write NA"
                );
                matrix
                    .warnings
                    .extend((!has_warned).then(|| format!("{}: {note}", path.display())));
                has_warned = true;
            }
            let refuse = |index: usize, cause: String| {
                file_error_at(path, format!("line {}, column {}", row.line, index + 1), cause)
            };
            let end = if keeps_rows { skipped + matrix.width } else { row.filled_len() };
            if row.len() < end || row.filled_len() > end {
                let cause =
                    format!("the row does not have {} values; give all one length", matrix.width);
                return Err(refuse(row.len().min(end), cause));
            }
            // A raster that is mostly one value shrinks as much as an endless file does, but its header ends it.
            source.lines.allow(header.size.map_or(0, |_| end as u64 * MAX_CELL_BYTES));
            for index in skipped..end {
                if count == header.size.map_or(MAX_CELLS as usize, |(width, height)| width * height)
                {
                    return Err(refuse(
                        index,
                        format!("there are more than {count} values; mend `nrows`"),
                    ));
                }
                if count % matrix.width == 0 {
                    // Rows are about equally long, and this leaves none with twice the room it needs.
                    let last_len = matrix.rows.last().map_or(0, Vec::len);
                    bytes += last_len + last_len / 4 + BYTES_PER_ROW;
                    matrix.rows.push(Vec::with_capacity(last_len + last_len / 16));
                }
                let (text, out) = (row.cell(index), &mut matrix.rows[count / matrix.width]);
                if let Some(default) = default.as_ref().filter(|_| header.is_missing(text)) {
                    matrix.missing_cells += 1;
                    out.extend(default);
                } else if header.is_missing(text) {
                    return Err(refuse(index, "it has no data; give a number".to_owned()));
                } else {
                    let packed =
                        packer.pack_row(&|_| text, &mut decimals, std::slice::from_mut(out));
                    packed.map_err(|(_, cause)| refuse(index, cause))?;
                }
                budget.cover(bytes + 2 * out.len())?;
                if first_ambiguous.is_none() && decimals.is_ambiguous() {
                    first_ambiguous = Some(refuse(index, ambiguous_mark(text)));
                }
                count += 1;
            }
        }
        check_end(path, &header, count, first_ambiguous, &decimals)
            .map(|()| Self { georeference: header.georeference, ..matrix })
    }
}

pub(super) fn ambiguous_mark(text: &str) -> String {
    format!(
        "the mark in `{}` may set off decimals or thousands; leave it out, or add a digit to the decimals",
        excerpt(text)
    )
}

fn check_end(
    path: &Path,
    header: &MatrixHeader,
    count: usize,
    first_ambiguous: Option<Error>,
    decimals: &DecimalMarks,
) -> Result<(), Error> {
    match header.size {
        Some((width, height)) if count != width * height => Err(file_error(
            path,
            format!(
                "its header claims {width} by {height} values, and it has {count}; check that it is whole"
            ),
        )),
        _ if count == 0 => {
            Err(file_error(path, "it has no numbers; give an ESRI ASCII raster or a matrix"))
        }
        _ => first_ambiguous.filter(|_| decimals.is_ambiguous()).map_or(Ok(()), Err),
    }
}
