//! Cuts lines into cells.
//!
//! The csv crate would take an unclosed quote to the end of the file, and knows no runs of spaces.

use krab_core::Error;

use super::lines::{Line, Lines, MAX_LINE_BYTES};
use super::networkx;
use crate::base::file_error_at;
use crate::layout::{DecimalMarks, is_number};

/// In the order they are tried. The space stands for any run of spaces and tabs.
pub(super) const DELIMITERS: [char; 5] = ['\t', ';', ',', '|', ' '];

/// Cells that would make their row look like a comment.
const SPREADSHEET_ERRORS: [&str; 7] =
    ["#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!"];

/// The cells of one row.
#[derive(Clone, Default)]
pub(crate) struct Row {
    /// The line on which the row starts, from 1.
    pub(crate) line: u64,
    text: String,
    ends: Vec<usize>,
}

enum BadQuote {
    Unclosed,
    /// Text follows the closing quote.
    Stray,
}

impl Row {
    /// The cells of one line; `None` if its quotes do not fit this delimiter.
    pub(super) fn of(line: u64, text: &str, delimiter: char) -> Option<Self> {
        let mut row = Self { line, ..Self::default() };
        row.cut(text, delimiter).ok().map(|()| row)
    }

    pub(super) fn from_cells(line: u64, cells: impl Iterator<Item: AsRef<str>>) -> Self {
        let mut row = Self { line, ..Self::default() };
        cells.for_each(|cell| row.push(cell.as_ref()));
        row
    }

    /// The number of cells, counting empty ones at the end.
    pub(super) fn len(&self) -> usize {
        self.ends.len()
    }

    /// The number of cells, without the empty ones at the end.
    pub(super) fn filled_len(&self) -> usize {
        (0..self.len()).rfind(|&index| !self.cell(index).is_empty()).map_or(0, |last| last + 1)
    }

    pub(super) fn untrimmed(&self, index: usize) -> &str {
        let Some(&end) = self.ends.get(index) else { return "" };
        &self.text[index.checked_sub(1).map_or(0, |before| self.ends[before])..end]
    }

    pub(crate) fn cell(&self, index: usize) -> &str {
        self.untrimmed(index).trim()
    }

    pub(super) fn cells(&self) -> impl Iterator<Item = &str> + Clone {
        (0..self.filled_len()).map(|index| self.cell(index))
    }

    pub(super) fn clear(&mut self) {
        self.text.clear();
        self.ends.clear();
    }

    pub(super) fn push(&mut self, cell: &str) {
        self.text.push_str(cell);
        self.ends.push(self.text.len());
    }

    fn cut(&mut self, line: &str, delimiter: char) -> Result<(), BadQuote> {
        self.clear();
        let is_spaced = delimiter == ' ';
        let is_delimiter = |c: char| c == delimiter || (is_spaced && c == '\t');
        let is_padding = |c: char| matches!(c, ' ' | '\t') && !is_delimiter(c);
        let mut rest = line.trim_end_matches(['\r', '\n']);
        loop {
            if is_spaced {
                rest = rest.trim_start_matches(is_delimiter);
                if self.len() > 0 && rest.starts_with("# ") {
                    return Ok(());
                }
                if self.len() == networkx::DICTIONARY_INDEX && rest.starts_with('{') {
                    self.push(rest);
                    return Ok(());
                }
            }
            let quoted = rest.trim_start_matches(is_padding).strip_prefix('"');
            let after_quotes = quoted.map(|quoted| self.take_quoted(quoted)).transpose()?;
            rest = after_quotes.map_or(rest, |after| after.trim_start_matches(is_padding));
            let (cell, after) = rest.split_at(rest.find(is_delimiter).unwrap_or(rest.len()));
            if quoted.is_some() && !cell.is_empty() {
                return Err(BadQuote::Stray);
            }
            self.push(cell);
            match after.get(1..) {
                Some(more) if !(is_spaced && more.trim().is_empty()) => rest = more,
                _ => return Ok(()),
            }
        }
    }

    /// Takes the text up to the closing quote, and gives what follows that.
    fn take_quoted<'a>(&mut self, mut rest: &'a str) -> Result<&'a str, BadQuote> {
        loop {
            let (inside, after) = rest.split_once('"').ok_or(BadQuote::Unclosed)?;
            self.text.push_str(inside);
            let Some(after_doubled) = after.strip_prefix('"') else { return Ok(after) };
            self.text.push('"');
            rest = after_doubled;
        }
    }
}

/// The text after the `#`, `%` or `//`, if the line is a comment.
pub(super) fn comment(line: &str) -> Option<&str> {
    let line = line.trim_start();
    let rest = line.strip_prefix(['#', '%']).or_else(|| line.strip_prefix("//"))?;
    (!SPREADSHEET_ERRORS.iter().any(|error| line.starts_with(error))).then_some(rest)
}

/// A text file as rows.
pub(super) struct TextRows {
    pub(super) lines: Lines,
    pub(super) delimiter: char,
    /// The number of cells in a row, if rows start with a text and so could look like comments.
    pub(super) comment_like: Option<usize>,
    /// The keys of the dictionary that ends each line, if one does.
    pub(super) attributes: Option<Vec<String>>,
    /// The number of the first skipped line that held nothing but delimiters.
    pub(super) first_empty_row: Option<u64>,
}

impl TextRows {
    /// The delimiter is guessed from the last line read ahead, which is no title.
    pub(super) fn new(lines: Lines) -> Self {
        let is_data = |line: &&Line| {
            comment(&line.text).is_none() && line.text.contains(char::is_alphanumeric)
        };
        let last = lines.head.iter().rfind(is_data).map_or("", |line| &line.text);
        // A sign of the wrong delimiter, as when `1,5 2,5` is cut at commas.
        let has_two_numbers =
            |cell: &str| cell.contains([' ', '\t']) && cell.split_whitespace().all(is_number);
        let fits = |row: Row| row.len() > 1 && !row.cells().any(has_two_numbers);
        let cuts = |text: &str, one: char| Row::of(0, text, one).is_some_and(fits);
        let is_networkx = last
            .split_whitespace()
            .nth(networkx::DICTIONARY_INDEX)
            .is_some_and(|cell| cell.starts_with("{'"));
        let found = DELIMITERS.into_iter().find(|&one| !is_networkx && cuts(last.trim(), one));
        let delimiter = found.unwrap_or(if cuts(last, '\t') { '\t' } else { ' ' });
        Self { delimiter, lines, comment_like: None, attributes: None, first_empty_row: None }
    }

    pub(super) fn decimals(&self) -> DecimalMarks {
        DecimalMarks::new(if self.delimiter == ';' { ',' } else { '.' })
    }

    /// The rows read ahead that hold anything and are no comments.
    pub(super) fn ahead(&self) -> impl DoubleEndedIterator<Item = Row> {
        let lines = self.lines.head.iter().filter(|line| comment(&line.text).is_none());
        let rows = lines.filter_map(|line| Row::of(line.number, &line.text, self.delimiter));
        rows.filter(|row| row.filled_len() > 0)
    }

    /// Drops the lines before this one.
    pub(super) fn skip_to(&mut self, line: u64) {
        self.lines.head.retain(|one| one.number >= line);
    }

    /// Reads the next row that holds anything and is no comment, and says whether there was one.
    pub(super) fn next(&mut self, row: &mut Row) -> Result<bool, Error> {
        while let Some(Line { number, mut text }) = self.lines.next()? {
            row.line = number;
            let mut outcome = row.cut(&text, self.delimiter);
            if let Some(rest) = comment(&text) {
                if !rest.starts_with(' ') && outcome.is_ok() && self.comment_like == Some(row.len())
                {
                    return Err(self.refuse(row, "it may be a comment or a row; put a space after a comment's mark, or put a row's first cell in quotes"));
                }
                continue;
            }
            while matches!(outcome, Err(BadQuote::Unclosed)) && text.len() < MAX_LINE_BYTES {
                let Some(more) = self.lines.next()? else { break };
                text.push_str(&more.text);
                if more.text.replace("\"\"", "").contains('"') {
                    outcome = row.cut(&text, self.delimiter);
                }
            }
            if outcome.is_err() {
                let cause = format!(
                    "the quotes of column {} do not enclose it; close them at the cell's end, and write a quote within as \"\"",
                    row.len() + 1
                );
                return Err(self.refuse(row, &cause));
            }
            if row.filled_len() == 0 {
                self.first_empty_row = self.first_empty_row.or((row.len() > 1).then_some(number));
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

    fn refuse(&self, row: &Row, cause: &str) -> Error {
        file_error_at(&self.lines.path, format!("line {}", row.line), cause)
    }
}
