//! Opens a network's file, in whichever format, as a table with a row for each edge.

use std::path::Path;

use krab_core::Error;
use krab_core::plugin::memory::Memory;

use super::edge_checks::{self, PossibleCounts};
use super::edge_format::{EdgeFormat, StatedColumns};
use super::edge_header::{self, FROM};
use super::given_rows::GivenRows;
use super::graphml::{GraphmlRows, is_graphml};
use super::lines::Lines;
use super::matrix_market::{MatrixMarketRows, is_matrix_market};
use super::row::Row;
use super::source::{RowSource, is_parquet};
use super::table::{Table, open_parquet};
use super::table_header::{self, title_note};
use super::text_rows::TextRows;
use crate::base::{file_error, name_list};
use crate::layout::{Column, Layout, is_number};
use crate::memory::GivenTable;

/// The network that a file is for, and what the user has stated about the file.
pub(crate) struct EdgeRequest<'a> {
    pub(crate) layout: &'a Layout,
    pub(crate) is_directed: bool,
    pub(crate) format: &'a EdgeFormat,
    pub(crate) memory: &'a Memory,
    /// The table that stands in for the file.
    pub(crate) given: Option<&'a GivenTable>,
}

/// Gives the table and, if it has no header, a first line that must yet be checked.
pub(crate) fn open_edges<'a>(
    path: &Path,
    request: &EdgeRequest<'a>,
) -> Result<(Table<'a>, Option<PossibleCounts>), Error> {
    let &EdgeRequest { layout, is_directed, format, memory, given } = request;
    let (columns, mut notes) = (&layout.columns[..], Vec::new());
    let stated =
        format.columns.as_deref().map(|text| StatedColumns::parse(text, columns)).transpose()?;
    let delimiter = format.checked_delimiter()?;
    let (source, header): (Box<dyn RowSource>, _) = if given.is_some() || is_parquet(path) {
        let (source, header) = given.map_or_else(
            || open_parquet(path, layout),
            |given| Ok(GivenRows::open(given, columns)),
        )?;
        match stated {
            Some(_) => (source, header),
            None => (source, edge_header::name_the_ends(path, &header, columns, &mut notes)?),
        }
    } else {
        let lines = Lines::open(path)?;
        edge_checks::refuse_other_formats(&lines, delimiter)?;
        if is_graphml(&lines) {
            let (rows, header) =
                GraphmlRows::open(lines, is_directed, &columns[..FROM + 2], memory)?;
            (Box::new(rows), header)
        } else if is_matrix_market(&lines) {
            let (rows, header) = MatrixMarketRows::open(lines, is_directed, &columns[FROM + 2..])?;
            (Box::new(rows), header)
        } else if let Some(stated) = &stated {
            let mut rows = TextRows::new(lines, delimiter);
            let header = stated_header(&mut rows, stated, columns, &mut notes)?;
            (into_source(rows, &header), header)
        } else {
            return open_unstated(TextRows::new(lines, delimiter), layout);
        }
    };
    let table = match stated {
        Some(stated) => {
            let indices =
                stated.locate(&header, columns.len()).map_err(|cause| file_error(path, cause))?;
            Table::new(path, layout, source, header, indices, notes)
        }
        None => Table::by_names(path, layout, source, header, notes)?,
    };
    Ok((table, None))
}

/// A text file whose columns must be found from its content.
fn open_unstated(
    mut rows: TextRows,
    layout: &Layout,
) -> Result<(Table<'_>, Option<PossibleCounts>), Error> {
    let (path, mut notes) = (rows.lines.path.clone(), Vec::new());
    let header =
        match table_header::skip_past(&mut rows, &layout.columns, FROM..FROM + 2, &mut notes) {
            Some(header) => header,
            None => {
                edge_checks::refuse_cut_brackets(&rows)?;
                edge_checks::refuse_matrix(&rows)?;
                notes.extend(edge_checks::weighted_lgl_note(&rows));
                allow_spaces_for_tabs(&mut rows, None);
                edge_header::find(&mut rows, &layout.columns, &mut notes)?
            }
        };
    let has_header = rows.header.is_some();
    let counts = rows.ahead().next().filter(|_| !has_header).as_ref().and_then(PossibleCounts::of);
    let is_unnamed = !has_header && rows.attributes.is_none();
    let mut table = Table::by_names(&path, layout, into_source(rows, &header), header, notes)?;
    if is_unnamed && !table.unknown.is_empty() {
        table.warnings[0].push_str(
            "; the ends are taken from columns 1 and 2, and --edge-columns chooses others",
        );
    }
    Ok((table, counts))
}

fn into_source<'a>(mut rows: TextRows, header: &Row) -> Box<dyn RowSource + 'a> {
    allow_spaces_for_tabs(&mut rows, Some(header.len()));
    rows.into_source(header.len())
}

/// Edge lists of numbers are often edited by hand, and get a space where the others have a tab.
fn allow_spaces_for_tabs(rows: &mut TextRows, columns: Option<usize>) {
    if rows.delimiter == '\t' && rows.attributes.is_none() {
        rows.tabbed_len = columns.or_else(|| Some(rows.ahead().next_back()?.len())).unwrap_or(0);
    }
}

/// Skips to the first edge of a file whose columns the user has stated.
fn stated_header(
    rows: &mut TextRows,
    stated: &StatedColumns<'_>,
    columns: &[Column],
    notes: &mut Vec<String>,
) -> Result<Row, Error> {
    let (path, names) = (rows.lines.path.clone(), stated.names());
    if !names.is_empty() {
        return table_header::skip_past(rows, &names, 0..names.len(), notes).ok_or_else(|| {
            let names = name_list(names.iter().map(|column| &*column.name));
            file_error(&path, format!("it has no header with all of {names}; mend --edge-columns"))
        });
    }
    let last = rows.ahead().next_back();
    let last =
        last.ok_or_else(|| file_error(&path, "it has no edges; give lines such as `3,7`"))?;
    let width =
        rows.ahead().filter(|row| row.len() == last.len()).map(|row| row.filled_len()).max();
    let header =
        Row::from_cells(0, (1..=width.unwrap_or(0)).map(|number| format!("column {number}")));
    let indices =
        stated.locate(&header, columns.len()).map_err(|cause| file_error(&path, cause))?;
    let ends =
        |row: &Row| [FROM, FROM + 1].map(|end| row.cell(indices[end].unwrap_or(0)).to_owned());
    // Above nodes that are numbers, words are a title or a header.
    let numbers = Vec::from_iter(
        rows.ahead().map(|row| ends(&row).iter().filter(|end| is_number(end)).count()),
    );
    let is_numbered = numbers.last() == Some(&2)
        && numbers.iter().skip_while(|&&count| count == 0).all(|&count| count == 2);
    let is_edge = |row: &Row| match ends(row) {
        ends if is_numbered => ends.iter().any(|end| is_number(end)),
        [from, to] => !(columns[FROM].is_called(&from) && columns[FROM + 1].is_called(&to)),
    };
    let above: Vec<_> = rows.ahead().take_while(|row| !is_edge(row)).collect();
    notes.extend(above.iter().nth_back(1).map(title_note));
    rows.skip_to(above.last().map_or(0, |row| row.line + 1));
    rows.header = above.last().cloned();
    if !is_numbered
        && rows.header.is_none()
        && let Some(first) = rows.ahead().next()
    {
        let first_ends = ends(&first);
        if !rows.ahead().skip(1).flat_map(|row| ends(&row)).any(|end| first_ends.contains(&end)) {
            notes.push(format!(
                "line {} is read as an edge; if it is a header, give --edge-columns its names",
                first.line
            ));
        }
    }
    Ok(header)
}
