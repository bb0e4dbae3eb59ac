//! Reads a file's rows into the columns of a layout.

use std::fmt::Display;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use krab_core::Error;
use krab_core::plugin::state::{Block, Part, Shape};

use super::edge_header::FROM;
use super::lines::Lines;
use super::rows::{Row, TextRows};
use super::table_header::is_index;
use super::{edge_header, table_header};
use crate::base::{excerpt, file_error, file_error_at, name_list};
use crate::layout::{Column, DecimalMarks, Layout, RowPacker, is_number, unescaped, whole_number};

enum RowSource {
    Text(TextRows),
    #[cfg(feature = "parquet")]
    Parquet(super::parquet::ParquetRows),
}

impl RowSource {
    fn text(mut rows: TextRows, header: &Row) -> Self {
        let starts_with_words = !rows.ahead().all(|row| is_number(row.cell(0)));
        rows.comment_like = starts_with_words.then_some(header.len());
        Self::Text(rows)
    }

    /// Opens a Parquet file, and gives its header too.
    #[cfg(feature = "parquet")]
    fn parquet(path: &Path, layout: &Layout) -> Result<(Self, Row), Error> {
        let (rows, header) = super::parquet::ParquetRows::open(path, &layout.columns)?;
        Ok((Self::Parquet(rows), header))
    }

    #[cfg(not(feature = "parquet"))]
    fn parquet(path: &Path, _: &Layout) -> Result<(Self, Row), Error> {
        Err(file_error(path, "it is a Parquet file; build the model with `--features parquet`"))
    }
}

/// A table whose header has been read.
pub struct Table<'a> {
    pub(crate) path: PathBuf,
    layout: &'a Layout,
    source: RowSource,
    header: Row,
    /// For each column of the layout, its index in the file.
    file_columns: Vec<Option<usize>>,
    decimals: DecimalMarks,
    /// The names in the header that are no column of the layout.
    pub unknown: Vec<String>,
    /// What was left out. Show it to the user.
    pub warnings: Vec<String>,
}

/// The rows of a table's last step.
pub(crate) struct PackedRows<K> {
    pub(crate) block: Block,
    /// What the caller's `key` function gave for each row.
    pub(crate) keys: Vec<K>,
    pub(crate) lines: Vec<u64>,
    /// The step of these rows, if the table has a column `step`.
    pub(crate) step: Option<i128>,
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

    /// Opens a table. `None` unless it has a header that names all the columns `needed`.
    pub(crate) fn with_header(
        path: &Path,
        layout: &'a Layout,
        mut needed: std::ops::Range<usize>,
    ) -> Result<Option<Self>, Error> {
        if is_parquet(path) {
            let (source, header) = RowSource::parquet(path, layout)?;
            return Self::new(path, layout, source, header, Vec::new()).map(Some);
        }
        let mut rows = TextRows::new(Lines::open(path)?);
        let Some((header, delimiter)) = table_header::by_names(&rows, &layout.columns) else {
            return Ok(None);
        };
        if !needed.all(|column| header.cells().any(|name| layout.columns[column].is_called(name))) {
            return Ok(None);
        }
        rows.delimiter = delimiter;
        // Skipping a title loses nothing, but skipping a line of numbers deserves a warning.
        let above = rows.ahead().take_while(|row| row.line < header.line);
        let above = above.filter(|row| row.cells().filter(|cell| is_number(cell)).count() > 1);
        let notes = above.last().iter().map(table_header::title_note).collect();
        rows.skip_to(header.line + 1);
        let header = table_header::with_row_names(header, &rows);
        Self::new(path, layout, RowSource::text(rows, &header), header, notes).map(Some)
    }

    /// An edge list, which may have no header.
    pub(crate) fn edges(path: &Path, layout: &'a Layout) -> Result<Self, Error> {
        let mut notes = Vec::new();
        let (source, header) = if is_parquet(path) {
            let (source, file_header) = RowSource::parquet(path, layout)?;
            (source, edge_header::name_the_ends(path, &file_header, &layout.columns, &mut notes)?)
        } else if let Some(table) = Self::with_header(path, layout, FROM..FROM + 2)? {
            return Ok(table);
        } else {
            let mut rows = TextRows::new(Lines::open(path)?);
            let header = edge_header::find(&mut rows, &layout.columns, &mut notes)?;
            (RowSource::text(rows, &header), header)
        };
        Self::new(path, layout, source, header, notes)
    }

    fn new(
        path: &Path,
        layout: &'a Layout,
        source: RowSource,
        header: Row,
        notes: Vec<String>,
    ) -> Result<Self, Error> {
        let (mut file_columns, mut unknown) = (vec![None; layout.columns.len()], Vec::new());
        for (index, name) in header.cells().enumerate() {
            let columns = || layout.columns.iter();
            let exact = columns().position(|column| column.name == name);
            match exact.or_else(|| columns().position(|column| column.is_called(name))) {
                None if is_index(name) && (index == 0 || !name.is_empty()) => {}
                None => unknown.push(name.to_owned()),
                Some(column) if file_columns[column].replace(index).is_none() => {}
                Some(column) => {
                    let name = &layout.columns[column].name;
                    let cause = format!("two columns stand for `{name}`; keep one");
                    return Err(file_error_at(path, format!("line {}", header.line), cause));
                }
            }
        }
        let left_out = (!unknown.is_empty()).then(|| {
            format!(
                "unknown columns are left out: {}",
                name_list(unknown.iter().map(String::as_str))
            )
        });
        let decimals = match &source {
            RowSource::Text(rows) => rows.decimals(),
            #[cfg(feature = "parquet")]
            RowSource::Parquet(_) => DecimalMarks::new('.'),
        };
        let (path, warnings) = (path.to_owned(), Vec::new());
        let mut table =
            Self { path, layout, source, header, file_columns, decimals, unknown, warnings };
        left_out.into_iter().chain(notes).for_each(|note| table.warn(note));
        Ok(table)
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

    fn missing_column(&self, column: usize, otherwise: &str) -> Error {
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

    /// What to call a line in a message.
    pub(crate) fn line(&self, line: u64) -> String {
        format!("{} {line}", if matches!(self.source, RowSource::Text(_)) { "line" } else { "row" })
    }

    /// Packs the rows as `parts`. If a column `step` is given, only the rows of the last step are
    /// kept.
    pub(crate) fn read<K>(
        &mut self,
        parts: &[Part],
        step: Option<usize>,
        mut key: impl FnMut(&Row) -> K,
    ) -> Result<PackedRows<K>, Error> {
        let packer = self.packer(parts)?;
        let block = Block { rows: 0, parts: vec![Vec::new(); parts.len()] };
        let mut content = PackedRows { block, keys: Vec::new(), lines: Vec::new(), step: None };
        let mut last_step = i128::MIN;
        self.each_row(|table, row| {
            let step = step.map_or(Ok(0), |column| table.step_of(row, column))?;
            if step > last_step {
                last_step = step;
                content.block.parts.iter_mut().for_each(Vec::clear);
                content.keys.clear();
                content.lines.clear();
            }
            if step == last_step {
                let cell = |column: usize| {
                    table.file_columns[column].map_or("", |index| row.untrimmed(index))
                };
                let packed = packer.pack_row(&cell, &mut table.decimals, &mut content.block.parts);
                packed.map_err(|(column, cause)| table.refuse(row.line, column, cause))?;
                content.keys.push(key(row));
                content.lines.push(row.line);
            }
            Ok(())
        })?;
        content.block.rows = content.lines.len();
        content.step = step.and_then(|column| self.file_column(column)).map(|_| last_step);
        content.step.take_if(|_| content.lines.is_empty());
        Ok(content)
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

    fn each_row(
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
        first_ambiguous
            .filter(|_| self.decimals.is_ambiguous())
            .map_or(Ok(()), |row| Err(self.ambiguity_error(&row)))
    }

    fn packer<'p>(&mut self, parts: &'p [Part]) -> Result<RowPacker<'p>, Error>
    where
        'a: 'p,
    {
        let packer =
            RowPacker::new(self.layout, parts, |column| self.file_columns[column].is_some());
        let packer = packer
            .map_err(|column| self.missing_column(column, ", or give its field a default"))?;
        let of_parts = (0..parts.len()).flat_map(|part| self.layout.columns_of(part));
        let missing = of_parts.filter(|&column| self.file_columns[column].is_none());
        let names = name_list(missing.map(|column| &*self.layout.columns[column].name));
        // If there is also an unknown column, a missing one may be a typo.
        if let Some(warning) = self.warnings.first_mut().filter(|_| !names.is_empty()) {
            warning.push_str(&format!("; these are missing, and take their defaults: {names}"));
        }
        Ok(packer)
    }

    fn step_of(&self, row: &Row, column: usize) -> Result<i128, Error> {
        let Some(text) = self.file_column(column).map(|index| row.cell(index)) else {
            return Ok(0);
        };
        whole_number(&text.replace(',', ".")).ok_or_else(|| {
            self.refuse(
                row.line,
                column,
                format!("it cannot be `{}`; give a whole number", excerpt(text)),
            )
        })
    }

    fn ambiguity_error(&self, row: &Row) -> Error {
        let cell = |column: usize| self.file_column(column).map_or("", |index| row.cell(index));
        let is_marked =
            |&column: &usize| is_number(cell(column)) && cell(column).contains(['.', ',']);
        let column = (0..self.file_columns.len()).find(is_marked).unwrap_or(0);
        self.refuse(row.line, column, super::matrix::ambiguous_mark(cell(column)))
    }

    fn next(&mut self, row: &mut Row) -> Result<bool, Error> {
        let is_there = match &mut self.source {
            RowSource::Text(rows) => rows.next(row)?,
            #[cfg(feature = "parquet")]
            RowSource::Parquet(rows) => rows.next(row)?,
        };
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

impl Column {
    /// The column `step`. Of a table with several steps, only the last step is read.
    pub(crate) fn step() -> Self {
        Self::new("step", Shape::Integer { bits: 64, signed: true })
    }
}

fn is_parquet(path: &Path) -> bool {
    let mut start = [0; 4];
    // Reading the start of a pipe would use it up.
    path.is_file()
        && File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && start == *b"PAR1"
}
