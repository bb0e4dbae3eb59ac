//! The columns of an edge list that has no header, or names of its own for the two ends.

use std::path::Path;

use krab_core::Error;

use super::row::Row;
use super::table_header::{is_index, title_note, with_row_names};
use super::text_rows::TextRows;
use super::{edge_checks, networkx};
use crate::base::{excerpt, file_error, file_error_at};
use crate::layout::{Column, is_number};

/// The index of the column `from`. In an edge list's layout, `step` comes first, then `from` and
/// `to`, and then the edge's fields.
pub(crate) const FROM: usize = 1;
const FIELDS: usize = FROM + 2;

/// Single-letter names for the two ends. Nodes have such names too, so these count only in a line
/// that is certainly a header.
const LETTER_PAIRS: [[&str; 2]; 2] = [["u", "v"], ["i", "j"]];

/// Skips to the first edge, and gives a header in which the ends are called `from` and `to`.
pub(super) fn find(
    rows: &mut TextRows,
    columns: &[Column],
    notes: &mut Vec<String>,
) -> Result<Row, Error> {
    let path = rows.lines.path.clone();
    let lengths: Vec<_> = rows.ahead().map(|row| row.filled_len()).collect();
    let how_usual = |row: &Row| lengths.iter().filter(|&&len| len == row.filled_len()).count();
    let usual = rows.ahead().max_by_key(how_usual);
    let usual =
        usual.ok_or_else(|| file_error(&path, "it has no edges; give lines such as `3,7`"))?;
    let is_numbered = is_number(usual.cell(0)) && is_number(usual.cell(1));
    let is_edge = |row: &Row| match is_numbered {
        true => is_number(row.cell(0)),
        false => row.filled_len() == usual.filled_len(),
    };
    let mut above: Vec<_> = rows.ahead().take_while(|row| !is_edge(row)).collect();
    let first = rows.ahead().find(is_edge).unwrap_or_default();
    if !is_numbered {
        require_no_header(rows, &first)?;
    }
    let file_header = above.last().map(|row| with_row_names(row.clone(), rows));
    let written_header = above.last().cloned();
    rows.skip_to(file_header.as_ref().map_or(0, |row| row.line + 1));
    let file_header = file_header.filter(|row| row.filled_len() == first.filled_len());
    above.truncate(above.len() - usize::from(file_header.is_some()));
    notes.extend(above.last().map(title_note));
    if let Some(file_header) = file_header {
        rows.header = written_header;
        return name_the_ends(&path, &file_header, columns, notes);
    }
    let edges: Vec<_> = rows.ahead().collect();
    let keys = networkx::keys(&edges, rows.delimiter);
    if keys.is_none() {
        edge_checks::require_usual_length(rows, &first, &usual)?;
        notes.extend(edge_checks::misplaced_ends_note(&edges));
    }
    rows.attributes.clone_from(&keys);
    let name = |index: usize| match columns.get(FROM + index) {
        Some(column) => column.name.clone(),
        None => format!("column {}", index + 1),
    };
    let width = if keys.is_some() { 2 } else { first.filled_len().max(usual.filled_len()).max(2) };
    Ok(Row::from_cells(0, (0..width).map(name).chain(keys.into_iter().flatten())))
}

/// Where nodes are words, the first row may be a header. It is taken for an edge if one of its ends
/// appears again, and is refused otherwise.
fn require_no_header(rows: &TextRows, first: &Row) -> Result<(), Error> {
    let ends = [first.cell(0), first.cell(1)];
    let mut others = rows.ahead().filter(|row| row.line > first.line).peekable();
    if others.peek().is_none() || others.any(|row| (0..2).any(|end| ends.contains(&row.cell(end))))
    {
        return Ok(());
    }
    let [a, b] = ends.map(excerpt);
    let cause = format!(
        "`{a}` and `{b}` may be an edge or a header; give the file the header `from`, `to`, or give --edge-columns"
    );
    Err(file_error_at(&rows.lines.path, format!("line {}", first.line), cause))
}

/// `header`, with the columns that stand for the two ends renamed to `from` and `to`.
pub(super) fn name_the_ends(
    path: &Path,
    header: &Row,
    columns: &[Column],
    notes: &mut Vec<String>,
) -> Result<Row, Error> {
    let (ends, names) = (&columns[FROM..FIELDS], header.cells().collect::<Vec<_>>());
    let is_other = |name: &str| {
        columns[..FROM].iter().chain(&columns[FIELDS..]).any(|one| one.is_called(name))
    };
    let free: Vec<_> = (0..names.len())
        .filter(|&index| !is_index(names[index]) && !is_other(names[index]))
        .collect();
    let find = |test: &dyn Fn(&str) -> bool| free.iter().copied().find(|&index| test(names[index]));
    let lettered =
        LETTER_PAIRS.map(|pair| pair.map(|letter| find(&|name| name.eq_ignore_ascii_case(letter))));
    let known = [0, 1].map(|end| find(&|name| ends[end].is_called(name)));
    let named = [known].into_iter().chain(lettered).find_map(|[from, to]| Some([from?, to?]));
    let indices = match (named, &free[..], known) {
        (Some(indices), ..) => indices,
        (None, &[from, to], _) if known[0] != Some(to) && known[1] != Some(from) => [from, to],
        (None, &[from, to, ..], [None, None]) => {
            notes.push(format!(
                "`{}` and `{}` are taken for the ends; for others, give --edge-columns",
                excerpt(names[from]),
                excerpt(names[to])
            ));
            [from, to]
        }
        _ => {
            return Err(file_error(
                path,
                "its header does not say which columns are the ends; call them `from` and `to`, or give --edge-columns",
            ));
        }
    };
    let name = |(index, &name)| {
        indices.iter().position(|&end| end == index).map_or(name, |end| &*ends[end].name)
    };
    Ok(Row::from_cells(header.line, names.iter().enumerate().map(name)))
}
