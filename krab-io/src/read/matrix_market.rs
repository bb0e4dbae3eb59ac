//! A sparse matrix in the format Matrix Market, as rows of edges.

use krab_core::Error;
use krab_core::plugin::agents::MAX_AGENTS;

use super::lines::Lines;
use super::row::Row;
use super::source::{DeclaredNodes, RowSource};
use super::text_rows::TextRows;
use crate::base::{excerpt, file_error, file_error_at};
use crate::layout::Column;

pub(super) struct MatrixMarketRows {
    rows: TextRows,
    nodes: usize,
    entries: usize,
    entries_read: usize,
    /// Whether each entry stands for two edges, as in a symmetric matrix for a directed network.
    is_mirrored: bool,
    mirror_image: Option<Row>,
}

/// The words after `%%MatrixMarket`. Many published files have only one `%`.
fn banner(lines: &Lines) -> Option<String> {
    let first = lines
        .head
        .iter()
        .map(|line| line.text.trim())
        .find(|text| !text.is_empty())?
        .to_lowercase();
    Some(
        first
            .strip_prefix('%')?
            .trim_start_matches(['%', ' '])
            .strip_prefix("matrixmarket")?
            .to_owned(),
    )
}

pub(super) fn is_matrix_market(lines: &Lines) -> bool {
    banner(lines).is_some()
}

impl MatrixMarketRows {
    /// Reads the banner and the sizes, and gives a header too. `fields` are the edge's own columns.
    pub(super) fn open(
        lines: Lines,
        is_directed: bool,
        fields: &[Column],
    ) -> Result<(Self, Row), Error> {
        let banner = banner(&lines).unwrap_or_default();
        let words: Vec<_> = banner.split_whitespace().collect();
        let [
            "matrix",
            "coordinate",
            values @ ("real" | "double" | "integer" | "unsigned-integer" | "pattern"),
            symmetry @ ("general" | "symmetric"),
        ] = words[..]
        else {
            let cause = format!(
                "a Matrix Market file of `{}` is not read; save a sparse matrix of real numbers, which is `matrix coordinate real general`",
                excerpt(banner.trim())
            );
            return Err(file_error_at(&lines.path, "line 1", cause));
        };
        let (mut rows, mut sizes) = (TextRows::new(lines, Some(' ')), Row::default());
        if !rows.next(&mut sizes)? {
            return Err(file_error(
                &rows.lines.path,
                "it ends before its sizes; check that it is whole",
            ));
        }
        let numbers: Result<Vec<usize>, _> = sizes.cells().map(str::parse).collect();
        let (nodes, entries) = match numbers.as_deref() {
            Ok(&[height, width, entries]) if height == width && height <= MAX_AGENTS => {
                (height, entries)
            }
            _ => {
                let cause = format!(
                    "give the rows, columns and entries of a square matrix, with at most {MAX_AGENTS} rows"
                );
                return Err(rows.refuse(&sizes, &cause));
            }
        };
        let value = if let [only] = fields { &only.name } else { "weight" };
        let header = Row::from_cells(
            0,
            ["from", "to"].into_iter().chain((values != "pattern").then_some(value)),
        );
        let is_mirrored = is_directed && symmetry == "symmetric";
        Ok((
            Self { rows, nodes, entries, entries_read: 0, is_mirrored, mirror_image: None },
            header,
        ))
    }
}

impl RowSource for MatrixMarketRows {
    fn next(&mut self, row: &mut Row) -> Result<bool, Error> {
        if let Some(image) = self.mirror_image.take() {
            *row = image;
            return Ok(true);
        }
        let is_there = self.rows.next(row)?;
        self.entries_read += usize::from(is_there);
        if self.entries_read > self.entries || (!is_there && self.entries_read < self.entries) {
            let (claimed, found) = (self.entries, if is_there { "more" } else { "fewer" });
            let cause = format!(
                "its sizes claim {claimed} entries, and it has {found}; check that it is whole"
            );
            return Err(file_error(&self.rows.lines.path, cause));
        }
        let is_node =
            |end| row.cell(end).parse().is_ok_and(|node| (1..=self.nodes).contains(&node));
        if is_there && !(is_node(0) && is_node(1)) {
            return Err(self
                .rows
                .refuse(row, &format!("give a row and a column from 1 to {}", self.nodes)));
        }
        if is_there && self.is_mirrored {
            self.mirror_image = row.reversed_edge();
        }
        Ok(is_there)
    }

    fn take_nodes(&mut self) -> DeclaredNodes {
        DeclaredNodes::Numbered(self.nodes)
    }
}
