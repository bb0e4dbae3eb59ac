//! Cuts a line into cells.
//!
//! The csv crate knows no runs of spaces, no spaces around quotes, and no error for an unclosed quote.

use crate::layout::is_blank;

/// The index of the dictionary that ends a line which networkx has written.
pub(super) const DICTIONARY_INDEX: usize = 2;

/// The cells of one row.
#[derive(Clone, Default)]
pub(crate) struct Row {
    /// The line on which the row starts, from 1.
    pub(crate) line: u64,
    text: String,
    /// Where each cell ends in `text`.
    ends: Vec<u32>,
    /// The indices of the cells that hold the text `NA`, and so do not stand for a missing value.
    literal_na: Vec<usize>,
}

pub(super) enum BadQuote {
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
        &self.text
            [index.checked_sub(1).map_or(0, |before| self.ends[before] as usize)..end as usize]
    }

    pub(crate) fn cell(&self, index: usize) -> &str {
        self.untrimmed(index).trim()
    }

    /// Whether the cell is empty, or `NA` without quotes.
    pub(super) fn is_missing(&self, index: usize) -> bool {
        is_blank(self.cell(index)) && !self.literal_na.contains(&index)
    }

    pub(super) fn cells(&self) -> impl Iterator<Item = &str> + Clone {
        (0..self.filled_len()).map(|index| self.cell(index))
    }

    /// The row with its first two cells swapped, unless they are the same.
    pub(super) fn reversed_edge(&self) -> Option<Self> {
        let mut reversed = Self { line: self.line, ..Self::default() };
        [1, 0].into_iter().for_each(|end| reversed.push_text(self.untrimmed(end)));
        (2..self.len()).for_each(|index| reversed.push(self.untrimmed(index)));
        (self.cell(0) != self.cell(1)).then_some(reversed)
    }

    pub(super) fn clear(&mut self) {
        self.text.clear();
        self.ends.clear();
        self.literal_na.clear();
    }

    pub(super) fn push(&mut self, cell: &str) {
        self.text.push_str(cell);
        self.ends.push(self.text.len() as u32);
    }

    /// Adds a cell that is known to be a text, as if it were in quotes.
    pub(super) fn push_text(&mut self, cell: &str) {
        self.push(cell);
        let last = self.len() - 1;
        if self.untrimmed(last) == "NA" {
            self.literal_na.push(last);
        }
    }

    pub(super) fn cut(&mut self, line: &str, delimiter: char) -> Result<(), BadQuote> {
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
                if self.len() == DICTIONARY_INDEX && rest.starts_with('{') {
                    self.push(rest);
                    return Ok(());
                }
            }
            let quoted = rest.trim_start_matches(is_padding).strip_prefix('"');
            let after_quotes = quoted.map(|quoted| self.take_quoted(quoted)).transpose()?;
            rest = after_quotes.map_or(rest, |after| after.trim_start_matches(is_padding));
            // networkx writes the nodes of a grid as `(0, 1)`.
            let bracketed =
                if is_spaced && rest.starts_with('(') { bracketed_len(rest) } else { 0 };
            let len = rest.bytes().skip(bracketed).position(|byte| is_delimiter(byte.into()));
            let (cell, after) = rest.split_at(len.map_or(rest.len(), |len| bracketed + len));
            match quoted {
                Some(_) if !cell.is_empty() => return Err(BadQuote::Stray),
                Some(_) => self.push_text(""),
                None => self.push(cell),
            }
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

/// The length of a short name in round brackets at the start of `text`, or 0.
fn bracketed_len(text: &str) -> usize {
    text.bytes().take(100).position(|byte| byte == b')').unwrap_or(0)
}
