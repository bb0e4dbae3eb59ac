//! Reads the edges in a network's files, and merges them.

use std::path::PathBuf;

use krab_core::Error;
use krab_core::plugin::memory::Memory;
use krab_core::plugin::state::{Block, Shape, StateTable, pack};

use super::argument::InputArgument;
use super::layer::each_value;
use crate::base::{file_error, file_error_at};
use crate::layout::{Column, Layout};
use crate::read::{
    DeclaredNodes, DistinctNames, EdgeRequest, FROM, FileBudget, ReadPlan, open_edges,
};

const STEP: usize = 0;

/// A line of a few bytes can claim a billion nodes. Each takes this much before it has its name.
const BYTES_PER_MATRIX_ROW: usize = 32;

/// What headers call the two ends. Single letters are left out, as nodes have such names too.
const ENDS: [[&str; 11]; 2] = [
    [
        "from",
        "source",
        "src",
        "node1",
        "id1",
        "ego",
        "sender",
        "from_id",
        "source_id",
        "orig",
        "origin",
    ],
    [
        "to",
        "target",
        "dst",
        "node2",
        "id2",
        "alter",
        "receiver",
        "to_id",
        "target_id",
        "dest",
        "destination",
    ],
];

/// The edges in one file.
pub(super) struct EdgeList {
    pub(super) path: PathBuf,
    /// The nodes, in the order they first appear.
    pub(super) names: Vec<String>,
    pub(super) nodes: NodeListing,
    /// The two ends of each edge in turn, as indices into `names`.
    ends: Vec<u32>,
    lines: Vec<u64>,
    row_noun: &'static str,
    data: Vec<u8>,
}

/// How a file gives its nodes.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum NodeListing {
    /// Only as the ends of edges, so that it cannot hold a node without any.
    Ends,
    Names,
    /// As the rows of a matrix, numbered from 1.
    Rows,
}

pub(super) fn read(
    InputArgument { path, format, given, .. }: &InputArgument,
    network: &StateTable,
    memory: &Memory,
    warnings: &mut Vec<String>,
) -> Result<EdgeList, Error> {
    let (layout, is_directed) = (layout(network), is_directed(network));
    let (mut table, counts) = open_edges(
        path,
        &EdgeRequest { layout: &layout, is_directed, format, memory, given: given.as_ref() },
    )?;
    table.require(FROM).and(table.require(FROM + 1))?;
    let names = (&[FROM, FROM + 1][..], "give both ends of each edge");
    let mut content =
        table.read(ReadPlan { names, ..ReadPlan::new(&network.parts[2..], Some(STEP), memory) })?;
    let nodes = match table.take_nodes() {
        DeclaredNodes::None => NodeListing::Ends,
        DeclaredNodes::Named(names) => {
            names.iter().for_each(|name| content.names.push(name));
            NodeListing::Names
        }
        DeclaredNodes::Numbered(count) => {
            FileBudget::new(memory, path).cover(count * BYTES_PER_MATRIX_ROW)?;
            (1..=count).for_each(|node| content.names.push(itoa::Buffer::new().format(node)));
            NodeListing::Rows
        }
    };
    if content.lines.is_empty() {
        table.warn("it has no edges");
    }
    warnings.append(&mut table.warnings);
    let DistinctNames { names, indices: mut ends } =
        content.names.into_distinct(FileBudget::new(memory, path))?;
    ends.truncate(2 * content.lines.len());
    warnings.extend(counts.map_or(Ok(None), |counts| counts.check(path, &names, &ends))?);
    let data = content.block.parts.remove(0);
    let list = EdgeList {
        path: path.to_owned(),
        names,
        nodes,
        ends,
        lines: content.lines,
        row_noun: table.row_noun(),
        data,
    };
    warnings.extend(list.second_header_note());
    Ok(list)
}

fn is_directed(network: &StateTable) -> bool {
    network.attributes["directed"] != 0
}

fn layout(network: &StateTable) -> Layout {
    let end = |[name, aliases @ ..]: [&str; 11]| Column {
        aliases: aliases.map(str::to_owned).into(),
        ..Column::new(name, Shape::Text)
    };
    let mut layout = Layout::new(
        [Column::step()].into_iter().chain(ENDS.map(end)).collect(),
        &network.parts[2..],
    );
    // Most edge lists call their only data column `weight`.
    if let [only] = &mut layout.columns[FROM + 2..] {
        only.aliases.extend((only.name == "value").then(|| "weight".to_owned()));
    }
    layout
}

impl EdgeList {
    /// Files that have been joined may call their ends differently, or have them in another order.
    fn second_header_note(&self) -> Option<String> {
        let is_end =
            |name: &String| ENDS.as_flattened().iter().any(|end| end.eq_ignore_ascii_case(name));
        let suspects =
            Vec::from_iter((0..).zip(&self.names).filter(|one| is_end(one.1)).map(|one| one.0));
        let mut edges = self
            .ends
            .as_chunks::<2>()
            .0
            .iter()
            .filter(|_| suspects.len() > 1 && self.nodes == NodeListing::Ends);
        let edge = edges.position(|ends| ends.iter().all(|end| suspects.contains(end)))?;
        let cause = "it is read as an edge; if it is the header of another file, give each file its own --network";
        Some(file_error_at(&self.path, self.position(edge), cause).to_string())
    }

    /// What messages call the row of this edge.
    fn position(&self, edge: usize) -> String {
        format!("{} {}", self.row_noun, self.lines[edge])
    }

    /// The error for the name at this index, which points to the first edge that has the name.
    pub(super) fn refuse(&self, name: usize, cause: &str) -> Error {
        let Some(index) = self.ends.iter().position(|&end| end as usize == name) else {
            return file_error(&self.path, cause);
        };
        let (line, column) = (self.position(index / 2), ENDS[index % 2][0]);
        file_error_at(&self.path, format!("{line}, column `{column}`"), cause)
    }
}

/// The edges of a network's files as rows, without duplicates. Each list comes with the id of each of
/// its names.
pub(super) fn merge(
    network: &StateTable,
    lists: &[(&EdgeList, &[u64])],
    warnings: &mut Vec<String>,
) -> Result<Block, Error> {
    let (is_directed, row_count) =
        (is_directed(network), lists.iter().map(|(list, _)| list.lines.len()).sum());
    let mut edges = Vec::with_capacity(row_count);
    for (file, (list, ids)) in (0u32..).zip(lists) {
        let ends =
            list.ends.as_chunks().0.iter().map(|ends| match ends.map(|name| ids[name as usize]) {
                [from, to] if to < from && !is_directed => (to, from),
                [from, to] => (from, to),
            });
        edges.extend(ends.zip((0u32..).map(|row| (file, row))).zip(each_value(&list.data)));
    }
    edges.sort_unstable_by_key(|edge| edge.0);
    if let Some([((_, first), _), ((_, second), _)]) =
        edges.array_windows().find(|[a, b]| a.0.0 == b.0.0 && a.1 != b.1)
    {
        let [(first_path, first_line), (path, line)] = [first, second].map(|&(file, row)| {
            let list = lists[file as usize].0;
            (&list.path, list.position(row as usize))
        });
        let other_file = if first.0 == second.0 {
            String::new()
        } else {
            format!(" of {}", first_path.display())
        };
        let cause =
            format!("the edge is also on {first_line}{other_file}, with other data; merge the two");
        return Err(file_error_at(path, line, cause));
    }
    edges.dedup_by_key(|edge| edge.0.0);
    if edges.len() < row_count {
        let paths = Vec::from_iter(lists.iter().map(|(list, _)| list.path.display().to_string()))
            .join(" and ");
        warnings.push(format!(
            "{paths}: the {row_count} rows are {} edges, as some come again",
            edges.len()
        ));
    }
    let (from, to) = (edges.iter().map(|edge| edge.0.0.0), edges.iter().map(|edge| edge.0.0.1));
    let data = edges.iter().flat_map(|edge| edge.1).copied().collect();
    Ok(Block { rows: edges.len(), parts: vec![pack(from), pack(to), data] })
}
