//! Reads the header and the row labels of a raster or a matrix.

use krab_core::Error;
use krab_core::plugin::front_end::MAX_DIM;
use krab_fields::MAX_CELLS;

use super::row::Row;
use super::table_header::{is_index, title_note};
use super::text_rows::TextRows;
use crate::base::{excerpt, file_error, file_error_at};
use crate::layout::{is_blank, is_number, whole_number};
use crate::maps::Georeference;

/// What ESRI's format takes for NODATA unless the header says.
const USUAL_NODATA: f64 = -9999.0;

/// What programs write for NODATA in place of a number.
const NODATA_WORDS: [&str; 4] = ["null", "none", "na", "*"];

const KEYWORDS: [&str; 10] = [
    "ncols",
    "nrows",
    "nodata_value",
    "xllcorner",
    "yllcorner",
    "xllcenter",
    "yllcenter",
    "cellsize",
    "dx",
    "dy",
];

/// What a file's header says about the numbers below it.
#[derive(Default)]
pub(super) struct MatrixHeader {
    /// The columns and rows of a raster.
    pub(super) size: Option<(usize, usize)>,
    pub(super) nodata: Option<f64>,
    /// Where a raster lies, if its header has all that this takes.
    pub(super) georeference: Option<Georeference>,
    /// Whether each row starts with a label.
    pub(super) is_labelled: bool,
}

impl MatrixHeader {
    pub(super) fn is_missing(&self, text: &str) -> bool {
        let Some(value) = real(text) else {
            return is_blank(text)
                || (self.nodata.is_some_and(f64::is_nan) && is_nodata_word(text));
        };
        value.is_nan() || self.nodata.is_some_and(|nodata| is_nodata(value, nodata))
    }
}

/// A raster of `f32` holds NODATA rounded to that type, and programs print it with more or fewer digits.
fn is_nodata(value: f64, nodata: f64) -> bool {
    let may_be_rounded = nodata.fract() != 0.0 || (1e10..1e38).contains(&nodata.abs());
    value == nodata
        || (may_be_rounded && value as f32 == nodata as f32 && value != 0.0)
        || (nodata.abs() > 1e38 && (value / nodata - 1.0).abs() < 1e-5)
}

fn is_nodata_word(text: &str) -> bool {
    NODATA_WORDS.iter().any(|word| word.eq_ignore_ascii_case(text))
}

fn real(text: &str) -> Option<f64> {
    text.parse().ok().or_else(|| text.replace(',', ".").parse().ok())
}

/// Reads and skips the header of an ESRI raster, if there is one.
pub(super) fn raster_header(source: &mut TextRows) -> Result<Option<MatrixHeader>, Error> {
    let path = &source.lines.path;
    let (mut sides, mut nodata, mut end) = ([None; 2], USUAL_NODATA, None);
    let mut numbers = [None; KEYWORDS.len()];
    for line in &source.lines.head {
        let is_filler = |c: char| c.is_whitespace() || matches!(c, '"' | ',' | ';' | '=' | ':');
        let Some((key, value)) = line.text.trim_matches(is_filler).split_once(is_filler) else {
            continue;
        };
        let Some(key) = KEYWORDS.iter().position(|known| known.eq_ignore_ascii_case(key)) else {
            continue;
        };
        let value = value.trim_matches(is_filler);
        let refuse = |wanted: &str| {
            let cause =
                format!("`{}` cannot be `{}`; give {wanted}", KEYWORDS[key], excerpt(value));
            file_error_at(path, format!("line {}", line.number), cause)
        };
        if let Some(side) = sides.get_mut(key) {
            let number = whole_number(value).filter(|side| (1..=MAX_DIM.into()).contains(side));
            *side =
                Some(number.ok_or_else(|| refuse(&format!("a whole number from 1 to {MAX_DIM}")))?
                    as usize);
        } else if key == sides.len() {
            nodata = real(value)
                .or(is_nodata_word(value).then_some(f64::NAN))
                .ok_or_else(|| refuse("a number"))?;
        }
        numbers[key] = real(value).filter(|number| number.is_finite());
        end = Some(line.number);
    }
    let Some(end) = end else { return Ok(None) };
    let [Some(width), Some(height)] = sides else {
        return Err(file_error(path, "its header lacks `ncols` or `nrows`; add that line"));
    };
    if width as u64 * height as u64 > MAX_CELLS {
        let cause = format!(
            "its header claims {width} by {height} cells, over the limit of {MAX_CELLS}; mend `ncols` and `nrows`"
        );
        return Err(file_error(path, cause));
    }
    source.skip_to(end + 1);
    let georeference = georeference(numbers, [width as u32, height as u32]);
    Ok(Some(MatrixHeader {
        size: Some((width, height)),
        nodata: Some(nodata),
        georeference,
        is_labelled: false,
    }))
}

/// `numbers` has the value of each of the [`KEYWORDS`].
fn georeference(numbers: [Option<f64>; KEYWORDS.len()], size: [u32; 2]) -> Option<Georeference> {
    let [_, _, _, left, bottom, centre_x, centre_y, side, dx, dy] = numbers;
    let cell_size @ [dx, dy] =
        [dx.or(side).filter(|&dx| dx > 0.0)?, dy.or(side).filter(|&dy| dy > 0.0)?];
    let corner =
        [left.or(centre_x.map(|x| x - dx / 2.0))?, bottom.or(centre_y.map(|y| y - dy / 2.0))?];
    Some(Georeference { corner, cell_size, size, crs: None })
}

/// Whether `cell` is a number or stands for a missing one, and so must not pass for a label.
fn is_value(cell: &str) -> bool {
    let missing = ["nan", "n/a", "#n/a", "null", "-", "inf", "-inf"];
    is_number(cell) || is_blank(cell) || missing.iter().any(|word| cell.eq_ignore_ascii_case(word))
}

fn counts_up<'a>(cells: impl Iterator<Item = &'a str>, from: i128) -> bool {
    (from..).zip(cells).all(|(number, cell)| whole_number(cell) == Some(number))
}

/// Skips the titles and the column names above a bare matrix.
pub(super) fn bare_header(source: &mut TextRows, warnings: &mut Vec<String>) -> MatrixHeader {
    let Some(last) = source.ahead().next_back() else { return MatrixHeader::default() };
    let mut is_labelled = last.len() > 1
        && !is_value(last.cell(0))
        && !source.ahead().any(|row| row.len() > 1 && is_number(row.cell(0)));
    // A row with a typo in it must be an error, and not a title.
    let is_data = |row: &Row| {
        let values = row.cells().skip(usize::from(is_labelled));
        let numbers = values.clone().filter(|cell| is_number(cell)).count();
        let words = values.filter(|cell| !is_value(cell)).count();
        let is_clean =
            words == 0 && (row.len() > 1 || last.len() == 1) && (numbers > 0 || !is_labelled);
        is_clean || numbers > words.max(1)
    };
    let (mut above, mut data) = (Vec::new(), Vec::new());
    for row in source.ahead() {
        if data.is_empty() && !is_data(&row) { above.push(row) } else { data.push(row) }
    }
    let Some(mut first) = data.first() else { return MatrixHeader::default() };
    let is_wide = |row: &Row| row.filled_len() + 1 >= first.filled_len() && row.filled_len() > 1;
    let names = above.pop_if(|row| is_wide(row) && (is_labelled || !row.cells().any(is_number)));
    let mut notes =
        Vec::from_iter(above.iter().rfind(|row| row.cells().any(is_number)).map(title_note));
    match (names, data.get(1)) {
        (Some(names), second) => {
            is_labelled |= is_index(names.cell(0)) || names.len() + 1 == first.len();
            let is_numbered = |from| counts_up(data.iter().map(|row| row.cell(0)), from);
            if !is_labelled && second.is_some() && (is_numbered(0) || is_numbered(1)) {
                notes.push(
                    "the first column is read as values; delete it if it only numbers the rows"
                        .to_owned(),
                );
            }
        }
        // pandas numbers the columns, and leaves the corner empty.
        (None, Some(second))
            if is_index(first.cell(0)) && (is_labelled || counts_up(first.cells().skip(1), 0)) =>
        {
            (is_labelled, first) = (true, second);
        }
        (None, Some(_)) if first.len() > 1 && counts_up(first.cells(), 0) => {
            notes.push(format!(
                "line {} is read as values; delete it if it only numbers the columns",
                first.line
            ));
        }
        _ => {}
    }
    warnings.extend(notes.iter().map(|note| format!("{}: {note}", source.lines.path.display())));
    source.skip_to(first.line);
    MatrixHeader { is_labelled, ..MatrixHeader::default() }
}
