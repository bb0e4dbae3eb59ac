//! Numbers in rows and columns: an ESRI ASCII raster, or a bare matrix.

use std::path::Path;

use krab_core::extend::Part;
use krab_core::{Error, MAX_DIM};
use krab_fields::MAX_CELLS;

use super::lines::Lines;
use super::rows::{Row, TextRows};
use super::table::is_index;
use super::{refusal, refusal_at, shown};
use crate::layout::guard::is_blank;
use crate::layout::{Decimals, Joiner, Layout, is_number, whole_number};

/// What ESRI's format takes for NODATA unless the header says.
const USUAL_NODATA: f64 = -9999.0;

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

pub(crate) struct Matrix {
    pub(crate) width: usize,
    /// The packed values of each row, in the order of the file.
    pub(crate) rows: Vec<Vec<u8>>,
    /// How many cells have no data, and hold the default.
    pub(crate) gaps: u64,
    pub(crate) warnings: Vec<String>,
}

/// What stands above the numbers.
#[derive(Default)]
struct Heading {
    /// The columns and rows of a raster.
    size: Option<(usize, usize)>,
    nodata: Option<f64>,
    /// Whether each row starts with a label.
    is_labelled: bool,
}

impl Matrix {
    /// Each number fills all columns of one `part`. Without a default, a gap is an error.
    pub(crate) fn read(path: &Path, part: &Part) -> Result<Self, Error> {
        let mut source = TextRows::new(Lines::open(path)?);
        let mut matrix = Self { width: 0, rows: Vec::new(), gaps: 0, warnings: Vec::new() };
        let heading = match raster_heading(&mut source)? {
            Some(heading) => heading,
            None => matrix.bare_heading(&mut source),
        };
        let (parts, default) = (std::slice::from_ref(part), (part.default)());
        let layout = Layout::new(Vec::new(), parts);
        let joiner = Joiner::new(&layout, parts, |_| true).expect("no column is missing");
        let (skipped, mut decimals) = (usize::from(heading.is_labelled), source.decimals());
        let first_len =
            source.ahead().next().map_or(0, |row| row.filled_len().saturating_sub(skipped));
        let widest = source.ahead().map(|row| row.filled_len().saturating_sub(skipped)).max();
        let has_room =
            |widest: &usize| source.ahead().next().is_some_and(|row| row.len() >= widest + skipped);
        matrix.width =
            heading.size.map_or(widest.filter(has_room).unwrap_or(first_len), |size| size.0);
        // A raster may break its lines anywhere.
        let keeps_rows = heading.size.is_none() || first_len == matrix.width;
        let (mut row, mut count, mut first_doubt) = (Row::default(), 0, None);
        while source.next(&mut row)? {
            let refuse = |place: usize, cause: String| {
                refusal_at(path, format!("line {}, column {}", row.line, place + 1), cause)
            };
            let end = if keeps_rows { skipped + matrix.width } else { row.filled_len() };
            if row.len() < end || row.filled_len() > end {
                let cause =
                    format!("the row does not have {} values; give all one length", matrix.width);
                return Err(refuse(row.len().min(end), cause));
            }
            for place in skipped..end {
                if count
                    == heading.size.map_or(MAX_CELLS as usize, |(width, height)| width * height)
                {
                    return Err(refuse(
                        place,
                        format!("there are more than {count} values; mend `nrows`"),
                    ));
                }
                if count % matrix.width == 0 {
                    matrix.rows.push(Vec::new());
                }
                let (text, out) = (row.cell(place), &mut matrix.rows[count / matrix.width]);
                if let Some(default) = default.as_ref().filter(|_| heading.is_gap(text)) {
                    matrix.gaps += 1;
                    out.extend(default);
                } else if heading.is_gap(text) {
                    return Err(refuse(place, "it has no data; give a number".to_owned()));
                } else {
                    let joined = joiner.join(&|_| text, &mut decimals, std::slice::from_mut(out));
                    joined.map_err(|(_, cause)| refuse(place, cause))?;
                }
                if first_doubt.is_none() && decimals.is_in_doubt() {
                    first_doubt = Some(refuse(place, in_doubt(text)));
                }
                count += 1;
            }
        }
        check_end(path, &heading, count, first_doubt, &decimals).map(|()| matrix)
    }

    /// Moves on past titles and the names of columns.
    fn bare_heading(&mut self, source: &mut TextRows) -> Heading {
        let is_value =
            |cell: &str| is_number(cell) || is_blank(cell) || cell.eq_ignore_ascii_case("nan");
        let has_label = |row: Row| row.len() > 1 && !is_value(row.cell(0));
        let mut is_labelled = source.ahead().rev().take(2).all(has_label);
        // A row with a slip in it must be an error, and not a title.
        let is_data = |row: &Row| {
            let values = row.cells().skip(usize::from(is_labelled));
            let (numbers, words) = (
                values.clone().filter(|cell| is_number(cell)).count(),
                values.filter(|cell| !is_value(cell)).count(),
            );
            (words == 0 && row.len() > usize::from(is_labelled) && !(is_labelled && numbers == 0))
                || numbers > words.max(1)
        };
        let mut above: Vec<_> = source.ahead().take_while(|row| !is_data(row)).collect();
        let mut data = source.ahead().skip(above.len());
        let Some(mut first) = data.next() else { return Heading::default() };
        let counts_up = |row: &Row, from: usize| {
            (0..)
                .zip(row.cells().skip(from))
                .all(|(number, cell)| whole_number(cell) == Some(number))
        };
        let second = data.next();
        drop(data);
        let is_wide =
            |row: &Row| row.filled_len() + 1 >= first.filled_len() && row.filled_len() > 1;
        let names =
            above.pop_if(|row| is_wide(row) && (is_labelled || !row.cells().any(is_number)));
        let mut note =
            |text: String| self.warnings.push(format!("{}: {text}", source.lines.path.display()));
        match (names, second) {
            (Some(names), _) => {
                is_labelled |= is_index(names.cell(0)) || names.len() + 1 == first.len()
            }
            // pandas numbers the columns, and leaves the corner empty.
            (None, Some(second))
                if is_index(first.cell(0)) && (is_labelled || counts_up(&first, 1)) =>
            {
                (is_labelled, first) = (true, second);
            }
            (None, Some(_)) if first.len() > 2 && counts_up(&first, 0) => note(format!(
                "line {} is read as values; delete it if it only numbers the columns",
                first.line
            )),
            _ => {}
        }
        if let Some(title) = above.iter().rfind(|row| row.cells().any(is_number)) {
            note(format!("all down to line {} is taken for a title, and left out", title.line));
        }
        source.skip_to(first.line);
        Heading { is_labelled, ..Heading::default() }
    }
}

impl Heading {
    fn is_gap(&self, text: &str) -> bool {
        let Some(nodata) = self.nodata.filter(|nodata| !nodata.is_nan()) else {
            return is_blank(text) || text.eq_ignore_ascii_case("nan");
        };
        // Programs print the least `f32` with more or fewer digits.
        let is_alike = |real: f64| {
            real == nodata || (nodata.abs() > 1e38 && (real / nodata - 1.0).abs() < 1e-5)
        };
        is_blank(text) || real(text).is_some_and(is_alike)
    }
}

fn real(text: &str) -> Option<f64> {
    text.parse().ok().or_else(|| text.replace(',', ".").parse().ok())
}

pub(super) fn in_doubt(text: &str) -> String {
    format!(
        "the mark in `{}` may set off decimals or thousands; leave it out, or add a digit to the decimals",
        shown(text)
    )
}

fn check_end(
    path: &Path,
    heading: &Heading,
    count: usize,
    first_doubt: Option<Error>,
    decimals: &Decimals,
) -> Result<(), Error> {
    match heading.size {
        Some((width, height)) if count != width * height => Err(refusal(
            path,
            format!(
                "its header claims {width} by {height} values, and it has {count}; check that it is whole"
            ),
        )),
        _ if count == 0 => {
            Err(refusal(path, "it has no numbers; give an ESRI ASCII raster or a matrix"))
        }
        _ => first_doubt.filter(|_| decimals.is_in_doubt()).map_or(Ok(()), Err),
    }
}

/// Moves on past the header of an ESRI raster, if there is one.
fn raster_heading(source: &mut TextRows) -> Result<Option<Heading>, Error> {
    let path = &source.lines.path;
    let (mut sides, mut nodata, mut end) = ([None; 2], USUAL_NODATA, None);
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
            let cause = format!("`{}` cannot be `{}`; give {wanted}", KEYWORDS[key], shown(value));
            refusal_at(path, format!("line {}", line.number), cause)
        };
        if let Some(side) = sides.get_mut(key) {
            let number = whole_number(value).filter(|side| (1..=MAX_DIM.into()).contains(side));
            *side =
                Some(number.ok_or_else(|| refuse(&format!("a whole number from 1 to {MAX_DIM}")))?
                    as usize);
        } else if key == sides.len() {
            nodata = real(value).ok_or_else(|| refuse("a number"))?;
        }
        end = Some(line.number);
    }
    let Some(end) = end else { return Ok(None) };
    let [Some(width), Some(height)] = sides else {
        return Err(refusal(path, "its header lacks `ncols` or `nrows`; add that line"));
    };
    if width as u64 * height as u64 > MAX_CELLS {
        let cause = format!(
            "its header claims {width} by {height} cells, over the limit of {MAX_CELLS}; mend `ncols` and `nrows`"
        );
        return Err(refusal(path, cause));
    }
    source.skip_to(end + 1);
    Ok(Some(Heading { size: Some((width, height)), nodata: Some(nodata), is_labelled: false }))
}
