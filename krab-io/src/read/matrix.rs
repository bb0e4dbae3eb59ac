//! Numbers in rows and columns: an ESRI ASCII raster, or a bare matrix.

use std::path::Path;

use krab_core::Error;
use krab_core::plugin::state::Part;
use krab_fields::MAX_CELLS;

use super::lines::Lines;
use super::matrix_header::{Heading, bare_heading, raster_heading};
use super::rows::{Row, TextRows};
use crate::base::{refusal, refusal_at, shown};
use crate::layout::{Decimals, Joiner, Layout};

pub(crate) struct Matrix {
    pub(crate) width: usize,
    /// The packed values of each row, in the order of the file.
    pub(crate) rows: Vec<Vec<u8>>,
    /// How many cells have no data, and hold the default.
    pub(crate) gaps: u64,
    pub(crate) warnings: Vec<String>,
}

impl Matrix {
    /// Each number fills all columns of one `part`. Without a default, a gap is an error.
    pub(crate) fn read(path: &Path, part: &Part) -> Result<Self, Error> {
        let mut source = TextRows::new(Lines::open(path)?);
        let mut matrix = Self { width: 0, rows: Vec::new(), gaps: 0, warnings: Vec::new() };
        let heading = match raster_heading(&mut source)? {
            Some(heading) => heading,
            None => bare_heading(&mut source, &mut matrix.warnings),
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
        let (mut row, mut count, mut first_doubt, mut has_void) = (Row::default(), 0, None, false);
        while source.next(&mut row)? {
            if let Some(line) =
                source.first_void.take().filter(|_| count > 0 && heading.size.is_none())
            {
                let note = format!(
                    "line {line} has only empty cells, and is no row; for one without data, write NA"
                );
                matrix.warnings.extend((!has_void).then(|| format!("{}: {note}", path.display())));
                has_void = true;
            }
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
