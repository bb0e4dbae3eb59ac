//! Finds the header of a table, below titles and comments.

use std::cmp::Reverse;
use std::ops::Range;

use super::lines::Line;
use super::row::Row;
use super::text_rows::{DELIMITERS, TextRows, comment};
use crate::layout::{Column, is_number};

/// Skips past the header and gives it, if there is one that names all the columns `needed`.
pub(super) fn skip_past(
    rows: &mut TextRows,
    columns: &[Column],
    needed: Range<usize>,
    notes: &mut Vec<String>,
) -> Option<Row> {
    let has_needed = |header: &Row| {
        columns[needed].iter().all(|one| header.cells().any(|name| one.is_called(name)))
    };
    let (header, delimiter) = by_names(rows, columns)?;
    if !has_needed(&header) {
        return None;
    }
    rows.delimiter = delimiter;
    // Skipping a title loses nothing, but skipping a line of numbers deserves a warning.
    let above = rows.ahead().take_while(|row| row.line < header.line);
    let above = above.filter(|row| row.cells().filter(|cell| is_number(cell)).count() > 1);
    notes.extend(above.last().as_ref().map(title_note));
    rows.skip_to(header.line + 1);
    rows.header = Some(header.clone());
    Some(with_row_names(header, rows))
}

/// The line that names most of `columns`, and the delimiter of the rows below it.
fn by_names(rows: &TextRows, columns: &[Column]) -> Option<(Row, char)> {
    let is_plain = |line: &&Line| comment(&line.text).is_none();
    let plain =
        rows.lines.head.iter().filter(is_plain).flat_map(|line| readings(rows, line, &line.text));
    // A sentence that mentions columns is no header.
    let is_prose = |(row, delimiter): &(Row, char)| {
        *delimiter == ' ' && rows.delimiter != ' ' && row.len() > known(row, columns)
    };
    best(plain.filter(|reading| !is_prose(reading)), columns).or_else(|| {
        // numpy writes its header as a comment.
        let first = rows.ahead().next()?;
        let above = rows.lines.head.iter().take_while(|line| line.number < first.line);
        let comments =
            above.flat_map(|line| readings(rows, line, comment(&line.text).unwrap_or("")));
        let fitting =
            comments.filter(|(row, _)| (first.filled_len()..=first.len()).contains(&row.len()));
        best(fitting, columns).map(|(row, _)| (row, rows.delimiter))
    })
}

fn readings(rows: &TextRows, line: &Line, text: &str) -> impl Iterator<Item = (Row, char)> {
    let stated = rows.is_delimiter_stated.then_some(rows.delimiter);
    let usual = DELIMITERS
        .into_iter()
        .filter(move |&one| stated.is_none() && (one == ',' || text.contains(one)));
    usual
        .chain(stated)
        .filter_map(|delimiter| Some((Row::of(line.number, text, delimiter)?, delimiter)))
}

fn known(row: &Row, columns: &[Column]) -> usize {
    let names: Vec<_> = row.cells().filter(|cell| !is_number(cell)).take(1000).collect();
    columns.iter().filter(|column| names.iter().any(|name| column.is_called(name))).count()
}

fn best(all: impl Iterator<Item = (Row, char)>, columns: &[Column]) -> Option<(Row, char)> {
    let ranked = all.map(|reading| (known(&reading.0, columns), reading)).filter(|one| one.0 > 0);
    ranked.min_by_key(|(known, (row, _))| (Reverse(*known), row.filled_len())).map(|one| one.1)
}

/// R's `write.table` has no header cell for its quoted row names. This adds one.
pub(super) fn with_row_names(header: Row, rows: &TextRows) -> Row {
    let mut below = rows.lines.head.iter().filter(|line| line.number > header.line).peekable();
    let is_named = |line: &Line| {
        let is_longer = |row: Row| row.len() == header.len() + 1;
        line.text.starts_with('"') && Row::of(0, &line.text, rows.delimiter).is_some_and(is_longer)
    };
    if below.peek().is_some() && below.all(|line| is_named(line) || line.text.trim().is_empty()) {
        return Row::from_cells(header.line, std::iter::once("").chain(header.cells()));
    }
    header
}

/// Whether `name` is what pandas or R calls the column of row numbers that it adds.
pub(super) fn is_index(name: &str) -> bool {
    name.is_empty() || name.starts_with("Unnamed: ") || name.starts_with("__index_level_")
}

/// The warning for a title that could have been data.
pub(super) fn title_note(title: &Row) -> String {
    format!("all down to line {} is taken for a title, and left out", title.line)
}
