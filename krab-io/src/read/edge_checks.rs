//! Signs that a file is no plain edge list, or not the one that it seems. They never change how a
//! file is read: each gives an error or a warning that names the remedy.

use std::collections::BTreeSet;
use std::path::Path;

use krab_core::Error;

use super::lines::Lines;
use super::row::Row;
use super::text_rows::{DELIMITERS, TextRows, comment};
use crate::base::{excerpt, file_error, file_error_at};
use crate::layout::{is_number, whole_number};

const IF_AN_EDGE: &str = "give `--edge-columns from=1,to=2`";

const FROM_LGL: &str = "igraph.Graph.Read_Lgl(FILE).write_graphml(NEW)";

/// Refuses the formats of networks that krab does not read, each by its name.
pub(super) fn refuse_other_formats(lines: &Lines, delimiter: Option<char>) -> Result<(), Error> {
    let texts = || lines.head.iter().map(|line| line.text.trim()).filter(|text| !text.is_empty());
    let data = || texts().filter(|text| comment(text).is_none());
    let first = data().next().unwrap_or_default().to_lowercase();
    let is_gml_start = |(one, next): (&str, &str)| {
        one.strip_prefix("graph").is_some_and(|rest| [rest.trim(), next].concat().starts_with('['))
    };
    // LGL names each node in a line like a comment, and lists its neighbours below.
    let is_one_word =
        |text: &str| !text.contains(|c| DELIMITERS.contains(&c) || Some(c) == delimiter);
    let has_lgl_name = lines.path.to_string_lossy().trim_end_matches(".gz").ends_with(".lgl");
    let is_lgl = texts().next().and_then(|text| text.strip_prefix("# ")).is_some_and(is_one_word)
        && (has_lgl_name || data().next().is_some() && data().all(is_one_word));
    let (format, conversion) =
        if first.starts_with('<') && texts().any(|text| text.contains("<gexf")) {
            ("GEXF", "networkx.write_graphml(networkx.read_gexf(FILE), NEW)")
        } else if first.starts_with("*vertices") || first.starts_with("*network") {
            ("Pajek", "igraph.Graph.Read_Pajek(FILE).write_graphml(NEW)")
        } else if data().zip(data().skip(1).chain([""])).take(5).any(is_gml_start) {
            ("GML", "igraph.Graph.Read_GML(FILE).write_graphml(NEW)")
        } else if is_lgl {
            ("LGL", FROM_LGL)
        } else {
            return Ok(());
        };
    let cause = format!(
        "it is in the format {format}; convert it to GraphML, as in Python with `{conversion}`"
    );
    Err(file_error(&lines.path, cause))
}

/// A warning if comments name the nodes of other lines. That is LGL with weights, or edges in numbered sections.
pub(super) fn weighted_lgl_note(rows: &TextRows) -> Option<String> {
    let nodes = BTreeSet::from_iter(rows.ahead().map(|row| row.cell(0).to_owned()));
    let comments = rows.lines.head.iter().filter_map(|line| line.text.trim().strip_prefix("# "));
    let is_like_lgl = rows.ahead().all(|row| row.len() <= 2)
        && comments.filter(|name| nodes.contains(*name)).count() > 1;
    is_like_lgl.then(|| format!("its comments name nodes, as in the format LGL; if it is that, convert it with `{FROM_LGL}`"))
}

/// Refuses names such as `(0, 1)` that have been cut at their commas.
pub(super) fn refuse_cut_brackets(rows: &TextRows) -> Result<(), Error> {
    let is_cut = |row: &Row| row.cell(0).starts_with('(') && !row.cell(0).contains(')');
    match rows.ahead().next_back().filter(|row| rows.delimiter == ',' && is_cut(row)) {
        Some(row) if !rows.is_delimiter_stated => Err(rows.refuse(
            &row,
            &format!(
                "cutting it at commas gives the node `{}`; for names in brackets give `--edge-delimiter space`, and otherwise `--edge-delimiter comma`",
                excerpt(row.cell(0))
            ),
        )),
        _ => Ok(()),
    }
}

/// Refuses a square of numbers that are all 0 or 1, or 0 along the diagonal, with or without labels.
pub(super) fn refuse_matrix(rows: &TextRows) -> Result<(), Error> {
    let all: Vec<_> = rows.ahead().collect();
    let is_matrix = |(labels_above, labels_left): (usize, usize)| {
        let body = all.get(labels_above..).unwrap_or_default();
        let side = body.last().map_or(0, |row| row.filled_len() - labels_left);
        let cells = || body.iter().flat_map(|row| row.cells().skip(labels_left));
        let is_square = body.len() == side || (body.len() < side && !rows.lines.head_is_whole_file);
        let has_empty_diagonal = || {
            (labels_left..).zip(body).all(|(column, row)| whole_number(row.cell(column)) == Some(0))
        };
        let cell = |row: usize, column| body[row].cell(labels_left + column);
        let is_symmetric = || {
            (0..body.len()).all(|row| (0..row).all(|column| cell(row, column) == cell(column, row)))
        };
        side >= 3
            && is_square
            && cells().all(is_number)
            && (has_empty_diagonal() && (side > 3 || is_symmetric())
                || cells().all(|cell| matches!(whole_number(cell), Some(0 | 1))))
    };
    if ![(0, 0), (1, 0), (0, 1), (1, 1)].into_iter().any(is_matrix) {
        return Ok(());
    }
    let cause = format!(
        "it looks like an adjacency matrix; save it as Matrix Market, as in Python with \
         `scipy.io.mmwrite(NEW, scipy.sparse.coo_array(matrix))`, or if its rows are edges, {IF_AN_EDGE}"
    );
    Err(file_error(&rows.lines.path, cause))
}

/// Refuses a first line of another length than most, which is most often a line of counts.
pub(super) fn require_usual_length(rows: &TextRows, first: &Row, usual: &Row) -> Result<(), Error> {
    let (len, usual_len) = (first.filled_len(), usual.filled_len());
    if first.len() >= usual_len && len <= usual.len() || rows.ahead().count() < 3 {
        return Ok(());
    }
    let cause = format!(
        "it has {len} cells, and most lines have {usual_len}; if it counts the nodes or edges, start it with `#`"
    );
    Err(rows.refuse(first, &cause))
}

/// A warning if the second and third columns share their values, and the first has others, as where
/// each line starts with a time.
pub(super) fn misplaced_ends_note(edges: &[Row]) -> Option<String> {
    let [first, second, third] =
        [0, 1, 2].map(|column| BTreeSet::from_iter(edges.iter().map(|row| row.cell(column))));
    let are_ends = edges.iter().all(|row| !row.cell(2).is_empty() && row.cell(1) != row.cell(2))
        && third.len() > 1
        && 3 * third.intersection(&second).count() >= third.len()
        && 10 * first.intersection(&second).count() < first.len();
    let note = "columns 1 and 2 are taken for the ends, but columns 2 and 3 look more alike; if those are the ends, give `--edge-columns from=2,to=3`";
    are_ends.then(|| note.to_owned())
}

/// A first line of whole numbers, which may count the nodes and the edges below it.
pub(crate) struct PossibleCounts {
    line: u64,
    nodes: i128,
    edges: i128,
}

impl PossibleCounts {
    pub(super) fn of(row: &Row) -> Option<Self> {
        let (nodes, edges) = (whole_number(row.cell(0))?, whole_number(row.cells().last()?)?);
        Some(Self { line: row.line, nodes, edges })
    }

    /// Compares the counts with the ends of all lines, the first included, which are indices into
    /// `names`. If they fit, that is an error, or a warning if the line may well be an edge too.
    pub(crate) fn check(
        &self,
        path: &Path,
        names: &[String],
        ends: &[u32],
    ) -> Result<Option<String>, Error> {
        let Some(rest) =
            ends.get(2..).filter(|rest| rest.len() as i128 / 2 == self.edges && self.edges > 0)
        else {
            return Ok(None);
        };
        let are_known = [ends[0], ends[1]].map(|end| rest.contains(&end));
        let only_here = BTreeSet::from_iter(
            [0, 1].into_iter().filter(|&end| !are_known[end]).map(|end| ends[end]),
        );
        if self.nodes < (names.len() - only_here.len()) as i128 {
            return Ok(None);
        }
        let cause = format!(
            "it may count {} nodes and the {} edges below; if so, start it with `#`, and if it is an edge, {IF_AN_EDGE}",
            self.nodes, self.edges
        );
        let error = file_error_at(path, format!("line {}", self.line), cause);
        if are_known.contains(&true) || self.edges < 3 {
            Ok(Some(error.to_string()))
        } else {
            Err(error)
        }
    }
}
