//! Finds the header of a table, below titles and comments.

use std::cmp::Reverse;

use krab_core::Error;

use super::rows::{DELIMITERS, Row, TextRows, comment};
use super::{refusal_at, shown};
use crate::layout::{Column, is_number};

/// The line that names most of `columns`, and its delimiter.
pub(super) fn by_names(rows: &TextRows, columns: &[Column]) -> Option<(Row, char)> {
    let mut best = None;
    for line in &rows.lines.head {
        let in_comment = comment(&line.text);
        let text = in_comment.unwrap_or(&line.text);
        for delimiter in DELIMITERS.into_iter().filter(|&one| one == ',' || text.contains(one)) {
            let Some(row) = Row::of(line.number, text, delimiter) else { continue };
            let names: Vec<_> = row.cells().filter(|cell| !is_number(cell)).take(1000).collect();
            let is_named = |column: &&Column| names.iter().any(|name| column.is_called(name));
            let known = columns.iter().filter(is_named).count();
            // A sentence that mentions columns is no header.
            let is_prose = delimiter == ' ' && rows.delimiter != ' ' && row.len() > known;
            let rank = (known, in_comment.is_none(), Reverse(row.filled_len()));
            if known > 0 && !is_prose && best.as_ref().is_none_or(|(other, _)| rank > *other) {
                best = Some((rank, (row, delimiter)));
            }
        }
        if best
            .as_ref()
            .is_some_and(|((known, is_plain, _), _)| *known == columns.len() && *is_plain)
        {
            break;
        }
    }
    best.map(|(_, header)| header)
}

/// Moves on to the first edge of a list whose header, if it has one, has names of its own for the
/// ends. Gives that header, and the lines above it.
pub(super) fn of_edges(rows: &mut TextRows) -> Result<(Option<Row>, Vec<Row>), Error> {
    let foreign = rows.lines.head.front().map(|line| line.text.to_lowercase());
    if foreign
        .is_some_and(|text| text.starts_with("%%matrixmarket") || text.starts_with("*vertices"))
    {
        let cause = "it is a Matrix Market or Pajek file; keep only the lines of its edges";
        return Err(refusal_at(&rows.lines.path, "line 1", cause));
    }
    let lengths: Vec<_> = rows.ahead().map(|row| row.filled_len()).collect();
    let how_usual = |row: &Row| lengths.iter().filter(|&&len| len == row.filled_len()).count();
    let Some(usual) = rows.ahead().max_by_key(how_usual) else { return Ok((None, Vec::new())) };
    let is_numbered = |row: &Row| is_number(row.cell(0)) && is_number(row.cell(1));
    let is_edge = |row: &Row| match is_numbered(&usual) {
        true => is_number(row.cell(0)),
        false => row.filled_len() == usual.filled_len(),
    };
    let mut above: Vec<_> = rows.ahead().take_while(|row| !is_edge(row)).collect();
    let first = rows.ahead().find(is_edge).unwrap_or_default();
    let is_header = |row: &mut Row| row.filled_len() == first.filled_len();
    let header = above.pop_if(is_header);
    let is_known =
        |row: Row| (0..2).any(|end| [first.cell(0), first.cell(1)].contains(&row.cell(end)));
    let mut others = rows.ahead().filter(|row| row.line > first.line).peekable();
    if !is_numbered(&usual) && others.peek().is_some() && !others.any(is_known) {
        let cause = format!(
            "`{}` and `{}` may be an edge or a header; give the file the header `from`, `to`",
            shown(first.cell(0)),
            shown(first.cell(1))
        );
        return Err(refusal_at(&rows.lines.path, format!("line {}", first.line), cause));
    }
    drop(others);
    rows.skip_to(first.line);
    Ok((header, above))
}
