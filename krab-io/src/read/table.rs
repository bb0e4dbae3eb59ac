//! Reads a file's rows into the columns of a layout.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use krab_core::Error;
use krab_core::plugin::state::Shape;

use super::given_rows::GivenRows;
use super::lines::Lines;
use super::row::Row;
use super::source::{DeclaredNodes, RowSource, is_parquet};
use super::table_header::{self, is_index};
use super::text_rows::TextRows;
use crate::base::{PreviousRun, excerpt, file_error, file_error_at, name_list, require_plain_file};
use crate::layout::{Column, DATE_COLUMNS, DecimalMarks, Layout, is_number, unescaped};
use crate::memory::GivenTable;

/// A table whose header has been read.
pub struct Table<'a> {
    pub(crate) path: PathBuf,
    pub(super) layout: &'a Layout,
    source: Box<dyn RowSource + 'a>,
    header: Row,
    /// For each column of the layout, its index in the file.
    pub(super) file_columns: Vec<Option<usize>>,
    pub(super) decimals: DecimalMarks,
    /// Whether the `run.json` beside it lists it.
    pub(crate) is_from_run: bool,
    /// The names in the header that are no column of the layout.
    pub unknown: Vec<String>,
    /// What was left out. Show it to the user.
    pub warnings: Vec<String>,
}

/// Opens a Parquet file, and gives its header too.
#[cfg(feature = "parquet")]
pub(super) fn open_parquet(
    path: &Path,
    layout: &Layout,
) -> Result<(Box<dyn RowSource>, Row), Error> {
    let (rows, header) = super::parquet::ParquetRows::open(path, &layout.columns)?;
    Ok((Box::new(rows), header))
}

#[cfg(not(feature = "parquet"))]
pub(super) fn open_parquet(path: &Path, _: &Layout) -> Result<(Box<dyn RowSource>, Row), Error> {
    Err(file_error(path, "it is a Parquet file; build the model with `--features parquet`"))
}

impl<'a> Table<'a> {
    /// Opens a table whose header names some of the columns of `layout`.
    pub fn open(path: &Path, layout: &'a Layout) -> Result<Self, Error> {
        Self::with_header(path, layout, 0..0)?.ok_or_else(|| {
            let names = name_list(layout.columns.iter().map(|column| &*column.name));
            file_error(
                path,
                format!("it has no header; start it with a line of the columns {names}"),
            )
        })
    }

    /// Opens the table that is `given` in place of the file, if there is one.
    pub fn open_or_given(
        path: &Path,
        given: Option<&GivenTable>,
        layout: &'a Layout,
    ) -> Result<Self, Error> {
        match given.map(|given| GivenRows::open(given, &layout.columns)) {
            Some((source, header)) => Self::by_names(path, layout, source, header, Vec::new()),
            None => Self::open(path, layout),
        }
    }

    /// Counts the rows of a table without keeping them, and refuses it as soon as they are over `limit`.
    pub fn count_rows(
        path: &Path,
        given: Option<&GivenTable>,
        layout: &'a Layout,
        limit: usize,
    ) -> Result<usize, Error> {
        given.map_or_else(|| require_plain_file(path), |_| Ok(()))?;
        let (mut source, mut row, mut count) =
            (Self::open_or_given(path, given, layout)?.source, Row::default(), 0);
        while source.next(&mut row)? {
            count += 1;
            if count > limit {
                return Err(too_many_rows(path, limit));
            }
        }
        Ok(count)
    }

    /// Opens a table. `None` unless it has a header that names all the columns `needed`.
    pub(crate) fn with_header(
        path: &Path,
        layout: &'a Layout,
        needed: std::ops::Range<usize>,
    ) -> Result<Option<Self>, Error> {
        if is_parquet(path) {
            let (source, header) = open_parquet(path, layout)?;
            return Self::by_names(path, layout, source, header, Vec::new()).map(Some);
        }
        let (mut rows, mut notes) = (TextRows::new(Lines::open(path)?, None), Vec::new());
        let header = table_header::skip_past(&mut rows, &layout.columns, needed, &mut notes);
        header
            .map(|header| {
                Self::by_names(path, layout, rows.into_source(header.len()), header, notes)
            })
            .transpose()
    }

    /// Finds the layout's columns by the names in `header`.
    pub(super) fn by_names(
        path: &Path,
        layout: &'a Layout,
        source: Box<dyn RowSource + 'a>,
        header: Row,
        notes: Vec<String>,
    ) -> Result<Self, Error> {
        let (mut file_columns, mut unknown) = (vec![None; layout.columns.len()], Vec::new());
        for (index, name) in header.cells().enumerate() {
            let columns = || layout.columns.iter();
            let exact = columns().position(|column| column.name == name);
            match exact.or_else(|| columns().position(|column| column.is_called(name))) {
                None if is_index(name) && (index == 0 || !name.is_empty()) => {}
                None if DATE_COLUMNS.contains(&name)
                    && index > 0
                    && header.cell(index - 1) == "step" => {}
                None => unknown.push(name.to_owned()),
                Some(column) if file_columns[column].replace(index).is_none() => {}
                Some(column) => {
                    let name = &layout.columns[column].name;
                    let cause = format!("two columns stand for `{name}`; keep one");
                    return Err(match source.row_noun() {
                        "line" => file_error_at(path, source.position(header.line), cause),
                        _ => file_error(path, cause),
                    });
                }
            }
        }
        let left_out = (!unknown.is_empty()).then(|| {
            format!(
                "unknown columns are left out: {}",
                name_list(unknown.iter().map(String::as_str))
            )
        });
        let notes = left_out.into_iter().chain(notes).collect();
        Ok(Self { unknown, ..Self::new(path, layout, source, header, file_columns, notes) })
    }

    pub(super) fn new(
        path: &Path,
        layout: &'a Layout,
        source: Box<dyn RowSource + 'a>,
        header: Row,
        file_columns: Vec<Option<usize>>,
        mut notes: Vec<String>,
    ) -> Self {
        let run = PreviousRun::of_table(path);
        if run.as_ref().is_some_and(|run| run.last_step.is_none()) {
            let note = "its run has not ended, so its last step may lack rows; finish that run, or delete the rows of the last step";
            notes.push(note.to_owned());
        }
        Self {
            path: path.to_owned(),
            layout,
            decimals: source.decimals(),
            source,
            header,
            file_columns,
            is_from_run: run.is_some(),
            unknown: Vec::new(),
            warnings: notes.iter().map(|note| format!("{}: {note}", path.display())).collect(),
        }
    }

    pub(crate) fn take_nodes(&mut self) -> DeclaredNodes {
        self.source.take_nodes()
    }

    pub(crate) fn warn(&mut self, warning: impl Display) {
        self.warnings.push(format!("{}: {warning}", self.path.display()));
    }

    /// The index in the file of this column of the layout, if the file has it.
    pub fn file_column(&self, column: usize) -> Option<usize> {
        self.file_columns[column]
    }

    /// [`file_column`](Self::file_column) for a column that the file must have.
    pub fn require(&self, column: usize) -> Result<usize, Error> {
        self.file_column(column).ok_or_else(|| self.missing_column(column, ""))
    }

    pub(super) fn missing_column(&self, column: usize, otherwise: &str) -> Error {
        let (name, found) = (&self.layout.columns[column].name, name_list(self.header.cells()));
        file_error(
            &self.path,
            format!("it has no column `{name}` among {found}; add one{otherwise}"),
        )
    }

    /// The error for a fault in a cell.
    pub(crate) fn refuse(&self, line: u64, column: usize, cause: impl Display) -> Error {
        let name = self
            .file_column(column)
            .map_or(&*self.layout.columns[column].name, |index| self.header.cell(index));
        file_error_at(&self.path, format!("{}, column `{}`", self.line(line), excerpt(name)), cause)
    }

    /// What messages call its rows.
    pub(crate) fn row_noun(&self) -> &'static str {
        self.source.row_noun()
    }

    /// What to call a line in a message.
    pub(crate) fn line(&self, line: u64) -> String {
        self.source.position(line)
    }

    /// Calls `take` for each row, with a cell for each column of the layout and a point as the
    /// decimal mark. To refuse a cell, `take` returns its column and the cause.
    pub fn each_row_as_text(
        &mut self,
        mut take: impl FnMut(Vec<String>) -> Result<(), (usize, String)>,
    ) -> Result<(), Error> {
        self.each_row(|table, row| {
            let cells =
                table.layout.columns.iter().enumerate().map(|(column, Column { shape, .. })| {
                    let text = table.file_columns[column]
                        .map_or("", |index| unescaped(row.untrimmed(index), false));
                    match shape {
                        Shape::F64 => table
                            .decimals
                            .with_point(text)
                            .map(String::from)
                            .map_err(|cause| (column, cause)),
                        _ => Ok(text.to_owned()),
                    }
                });
            let taken = cells.collect::<Result<_, _>>().and_then(&mut take);
            taken.map_err(|(column, cause)| table.refuse(row.line, column, cause))
        })
    }

    pub(super) fn each_row(
        &mut self,
        mut take: impl FnMut(&mut Self, &Row) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let (mut row, mut first_ambiguous) = (Row::default(), None);
        while self.next(&mut row)? {
            take(self, &row)?;
            if first_ambiguous.is_none() && self.decimals.is_ambiguous() {
                first_ambiguous = Some(row.clone());
            }
        }
        self.source.note().into_iter().for_each(|note| self.warn(note));
        first_ambiguous
            .filter(|_| self.decimals.is_ambiguous())
            .map_or(Ok(()), |row| Err(self.ambiguity_error(&row)))
    }

    fn ambiguity_error(&self, row: &Row) -> Error {
        let cell = |column: usize| self.file_column(column).map_or("", |index| row.cell(index));
        let is_marked =
            |&column: &usize| is_number(cell(column)) && cell(column).contains(['.', ',']);
        let column = (0..self.file_columns.len()).find(is_marked).unwrap_or(0);
        self.refuse(row.line, column, super::matrix::ambiguous_mark(cell(column)))
    }

    fn next(&mut self, row: &mut Row) -> Result<bool, Error> {
        let is_there = self.source.next(row)?;
        let width = self.header.filled_len();
        if is_there && (row.len() < width || row.filled_len() > width) {
            let (cells, remedy) = match row.len() < width {
                true => {
                    (row.len(), format!("add column `{}`", excerpt(self.header.cell(row.len()))))
                }
                false => {
                    (row.filled_len(), "put a cell that holds the delimiter in quotes".to_owned())
                }
            };
            let cause = format!("it has {cells} of {width} columns; {remedy}");
            return Err(file_error_at(&self.path, self.line(row.line), cause));
        }
        Ok(is_there)
    }
}

pub(super) fn too_many_rows(path: &Path, limit: usize) -> Error {
    file_error(
        path,
        format!("it has over {limit} rows, which is the limit; check the path, or give fewer"),
    )
}

impl Column {
    /// The column `step`. Of a table with several steps, only the last step is read.
    pub(crate) fn step() -> Self {
        Self::new("step", Shape::Integer { bits: 64, signed: true })
    }
}
