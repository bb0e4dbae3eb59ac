//! A text file as rows: its delimiter, its comments, and rows that span several lines.

use krab_core::Error;

use super::lines::{Line, Lines, MAX_LINE_BYTES};
use super::networkx;
use super::row::{BadQuote, DICTIONARY_INDEX, Row};
use super::source::RowSource;
use crate::base::file_error_at;
use crate::layout::{DecimalMarks, is_number};

/// In the order they are tried. The space stands for any run of spaces and tabs.
pub(super) const DELIMITERS: [char; 5] = ['\t', ';', ',', '|', ' '];

/// Cells that would make their row look like a comment.
const SPREADSHEET_ERRORS: [&str; 7] =
    ["#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!"];

/// The text after the `#`, `%` or `//`, if the line is a comment.
pub(super) fn comment(line: &str) -> Option<&str> {
    let line = line.trim_start();
    let rest = line.strip_prefix(['#', '%']).or_else(|| line.strip_prefix("//"))?;
    (!SPREADSHEET_ERRORS.iter().any(|error| line.starts_with(error))).then_some(rest)
}

/// A sign of the wrong delimiter, as when `1,5 2,5` is cut at commas.
fn has_two_numbers(cell: &str) -> bool {
    cell.contains([' ', '\t']) && cell.split_whitespace().all(is_number)
}

pub(super) struct TextRows {
    pub(super) lines: Lines,
    pub(super) delimiter: char,
    /// Whether the user gave the delimiter, so that no other is tried.
    pub(super) is_delimiter_stated: bool,
    /// The number of cells in a row, if rows start with a text and so could look like comments.
    comment_like: Option<usize>,
    /// The keys of the dictionary that ends each line, if one does.
    pub(super) attributes: Option<Vec<String>>,
    /// In an edge list with tabs, the number of cells in a row. A shorter row of numbers is also cut at
    /// spaces.
    pub(super) tabbed_len: usize,
    /// The file's header, which comes again where files have been joined.
    pub(super) header: Option<Row>,
    first_repeated_header: Option<u64>,
    /// The number of the first skipped line that held nothing but delimiters.
    pub(super) first_empty_row: Option<u64>,
    /// The line that is being cut. It is kept for its memory.
    line: Line,
}

impl TextRows {
    pub(super) fn new(lines: Lines, stated_delimiter: Option<char>) -> Self {
        Self {
            delimiter: stated_delimiter.unwrap_or_else(|| detect_delimiter(&lines)),
            is_delimiter_stated: stated_delimiter.is_some(),
            lines,
            comment_like: None,
            attributes: None,
            tabbed_len: 0,
            header: None,
            first_repeated_header: None,
            first_empty_row: None,
            line: Line::default(),
        }
    }

    /// Makes it the source of a table with so many columns.
    pub(super) fn into_source<'a>(mut self, columns: usize) -> Box<dyn RowSource + 'a> {
        let starts_with_words = !self.ahead().all(|row| is_number(row.cell(0)));
        self.comment_like = starts_with_words.then_some(columns);
        Box::new(self)
    }

    /// The rows read ahead that hold anything and are no comments.
    pub(super) fn ahead(&self) -> impl DoubleEndedIterator<Item = Row> {
        let lines = self.lines.head.iter().filter(|line| comment(&line.text).is_none());
        let rows = lines.filter_map(|line| {
            let mut row = Row::default();
            self.cut(line, &mut row).ok().map(|()| row)
        });
        rows.filter(|row| row.filled_len() > 0)
    }

    /// Drops the lines before this one.
    pub(super) fn skip_to(&mut self, line: u64) {
        self.lines.head.retain(|one| one.number >= line);
    }

    fn cut(&self, line: &Line, row: &mut Row) -> Result<(), BadQuote> {
        row.line = line.number;
        row.cut(&line.text, self.delimiter)?;
        let has_space_for_tab =
            row.len() < self.tabbed_len && row.cells().take(2).any(has_two_numbers);
        if has_space_for_tab { row.cut(&line.text, ' ') } else { Ok(()) }
    }

    /// Adds lines to the row until its quotes are closed.
    fn join_lines(&mut self, row: &mut Row) -> Result<(), Error> {
        // Each try cuts the row from its start, so their total is limited and not only the row's length.
        let (mut more, mut bytes_cut) = (Line::default(), 0);
        while self.line.text.len().max(bytes_cut / 4) < MAX_LINE_BYTES
            && self.lines.next(&mut more)?
        {
            self.line.text.push_str(&more.text);
            if more.text.replace("\"\"", "").contains('"') {
                bytes_cut += self.line.text.len();
                match row.cut(&self.line.text, self.delimiter) {
                    Ok(()) => return Ok(()),
                    Err(BadQuote::Stray) => break,
                    Err(BadQuote::Unclosed) => {}
                }
            }
        }
        Err(self.quote_error(row))
    }

    fn is_header(&self, row: &Row) -> bool {
        let unmarked = |cell| str::trim_start_matches(cell, '\u{feff}');
        self.header.as_ref().is_some_and(|header| {
            let is_same =
                |index| header.cell(index).eq_ignore_ascii_case(unmarked(row.cell(index)));
            (0..header.len().max(row.len())).all(is_same)
        })
    }

    fn quote_error(&self, row: &Row) -> Error {
        let cause = format!(
            "the quotes of column {} do not enclose it; close them at the cell's end, and write a quote within as \"\"",
            row.len() + 1
        );
        self.refuse(row, &cause)
    }

    pub(super) fn refuse(&self, row: &Row, cause: &str) -> Error {
        file_error_at(&self.lines.path, format!("line {}", row.line), cause)
    }
}

impl RowSource for TextRows {
    /// Skips comments and empty rows.
    fn next(&mut self, row: &mut Row) -> Result<bool, Error> {
        while self.lines.next(&mut self.line)? {
            if matches!(self.line.text.as_bytes(), b"\n" | b"\r\n" | b"\r") {
                continue;
            }
            let outcome = self.cut(&self.line, row);
            if let Some(rest) = comment(&self.line.text) {
                if !rest.starts_with(' ') && outcome.is_ok() && self.comment_like == Some(row.len())
                {
                    return Err(self.refuse(row, "it may be a comment or a row; put a space after a comment's mark, or put a row's first cell in quotes"));
                }
                continue;
            }
            match outcome {
                Ok(()) => {}
                Err(BadQuote::Unclosed) => self.join_lines(row)?,
                Err(BadQuote::Stray) => return Err(self.quote_error(row)),
            }
            if row.filled_len() == 0 {
                self.first_empty_row = self.first_empty_row.or((row.len() > 1).then_some(row.line));
                continue;
            }
            if self.is_header(row) {
                self.first_repeated_header.get_or_insert(row.line);
                continue;
            }
            if let Some(keys) = &self.attributes {
                let cause =
                    "its dictionary is not like the first; write the list with `data=['name', …]`";
                *row = networkx::spread(row, keys).ok_or_else(|| self.refuse(row, cause))?;
            }
            return Ok(true);
        }
        Ok(false)
    }

    fn decimals(&self) -> DecimalMarks {
        DecimalMarks::new(if self.delimiter == ';' { ',' } else { '.' })
    }

    fn note(&self) -> Option<String> {
        let line = self.first_repeated_header?;
        Some(format!("line {line} repeats the header; such lines are left out"))
    }
}

/// The delimiter of the last line read ahead, which is no title.
fn detect_delimiter(lines: &Lines) -> char {
    let is_data =
        |line: &&Line| comment(&line.text).is_none() && line.text.contains(char::is_alphanumeric);
    let last = lines.head.iter().rfind(is_data).map_or("", |line| &line.text);
    let fits = |row: Row| row.len() > 1 && !row.cells().any(has_two_numbers);
    let cuts = |text: &str, one: char| Row::of(0, text, one).is_some_and(fits);
    let is_networkx =
        last.split_whitespace().nth(DICTIONARY_INDEX).is_some_and(|cell| cell.starts_with("{'"));
    let found = DELIMITERS.into_iter().find(|&one| !is_networkx && cuts(last.trim(), one));
    found.unwrap_or(if cuts(last, '\t') { '\t' } else { ' ' })
}
