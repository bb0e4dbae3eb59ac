//! Reads edge lists, and finds the agent that each node stands for.

use std::path::{Path, PathBuf};

use krab_core::Error;
use krab_core::plugin::state::{Block, Role, Shape, StateTable, pack};

use super::layer::each_value;
use super::loaded::LoadedInputs;
use super::names::{NameInterner, lookalikes, natural_order, number_in, numbers};
use crate::base::{excerpt, file_error_at};
use crate::layout::{Column, Layout, is_blank};
use crate::read::{FROM, Table};

const STEP: usize = 0;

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

pub(super) struct EdgeList {
    path: PathBuf,
    is_directed: bool,
    names: Vec<String>,
    /// The two ends of each edge, as indices into `names`.
    ends: Vec<[usize; 2]>,
    lines: Vec<u64>,
    data: Vec<u8>,
}

pub(super) fn read(
    path: &Path,
    network: &StateTable,
    warnings: &mut Vec<String>,
) -> Result<EdgeList, Error> {
    let end = |[name, aliases @ ..]: [&str; 11]| Column {
        aliases: aliases.map(str::to_owned).into(),
        ..Column::new(name, Shape::Text)
    };
    let parts = &network.parts[2..];
    let mut layout =
        Layout::new([Column::step()].into_iter().chain(ENDS.map(end)).collect(), parts);
    // Most edge lists call their only data column `weight`.
    if let [only] = &mut layout.columns[FROM + 2..] {
        only.aliases.extend((only.name == "value").then(|| "weight".to_owned()));
    }
    let mut table = Table::edges(path, &layout)?;
    let (end_columns, mut names) =
        ([table.require(FROM)?, table.require(FROM + 1)?], NameInterner::default());
    let mut content =
        table.read(parts, Some(STEP), |row| end_columns.map(|end| names.intern(row.cell(end))))?;
    if content.lines.is_empty() {
        table.warn("it has no edges");
    }
    warnings.append(&mut table.warnings);
    // Only the last step's rows are kept, so drop the names that only earlier steps had.
    let (all, mut names) = (names.into_list(), NameInterner::default());
    let mut renamed = vec![None; all.len()];
    for name in content.keys.as_flattened_mut() {
        *name = *renamed[*name].get_or_insert_with(|| names.intern(&all[*name]));
    }
    let list = EdgeList {
        path: path.to_owned(),
        is_directed: network.attributes["directed"] != 0,
        names: names.into_list(),
        ends: content.keys,
        lines: content.lines,
        data: content.block.parts.remove(0),
    };
    match list.names.iter().position(|name| is_blank(name)) {
        Some(name) => Err(list.refuse(name, "it is empty; give both ends of each edge")),
        None => Ok(list),
    }
}

/// Stores the edges in `loaded`. If there are no tables of agents, it gives the number of nodes.
pub(super) fn connect(
    lists: Vec<EdgeList>,
    loaded: &mut LoadedInputs,
) -> Result<Option<usize>, Error> {
    let stands_alone = !lists.is_empty() && loaded.of_role(Role::Agents).next().is_none();
    let ids = match stands_alone {
        true => number_the_nodes(&lists, loaded),
        false => lists.iter().map(|list| list.agents_in(loaded)).collect::<Result<_, _>>()?,
    };
    let blocks = lists.iter().zip(ids).map(|(list, ids)| list.block(&ids, &mut loaded.warnings));
    let blocks = blocks.collect::<Result<Vec<_>, _>>()?;
    loaded
        .of_role(Role::Network)
        .zip(blocks)
        .for_each(|(loaded_file, block)| loaded_file.blocks = vec![block]);
    Ok(stands_alone.then_some(loaded.nodes as usize))
}

/// The id of each name in each list. An id is the name's rank in sorted order, so that the order of
/// the lines plays no part.
fn number_the_nodes(lists: &[EdgeList], loaded: &mut LoadedInputs) -> Vec<Vec<u64>> {
    let mut all: Vec<_> = lists.iter().flat_map(|list| &list.names).cloned().collect();
    let mut order: Vec<_> = (0..all.len()).collect();
    match numbers(&all) {
        Ok(numbers) => {
            order.sort_unstable_by_key(|&index| numbers[index]);
            let is_padded = |index: usize| {
                all[index].len() > 1
                    && all[index].starts_with("0")
                    && !all[index].contains(['.', ','])
            };
            let merges = |&&[a, b]: &&[usize; 2]| {
                numbers[a] == numbers[b] && all[a] != all[b] && (is_padded(a) || is_padded(b))
            };
            if let Some(&[a, b]) = order.array_windows().find(merges) {
                let (path, a, b) = (lists[0].path.display(), excerpt(&all[a]), excerpt(&all[b]));
                loaded.warnings.push(format!("{path}: `{a}` and `{b}` are taken for one node"));
            }
            all = numbers.iter().map(i128::to_string).collect();
        }
        Err((word, is_mixed)) => {
            if let Some([a, b]) = lookalikes(&all) {
                let (path, a, b) = (lists[0].path.display(), excerpt(a), excerpt(b));
                loaded.warnings.push(format!("{path}: `{a}` and `{b}` are taken for two nodes"));
            }
            order.sort_unstable_by(|&a, &b| natural_order(&all[a], &all[b]));
            let note = format!(
                "the node `{}` is no whole number, so all are taken for names",
                excerpt(&all[word])
            );
            loaded
                .warnings
                .extend(is_mixed.then(|| format!("{}: {note}", lists[0].path.display())));
        }
    }
    let mut ids = vec![0; all.len()];
    for (id, alike) in (0..).zip(order.chunk_by(|&a, &b| all[a] == all[b])) {
        alike.iter().for_each(|&index| ids[index] = id);
        loaded.nodes = id + 1;
    }
    if all.iter().zip(&ids).any(|(name, id)| *name != id.to_string()) {
        loaded.named = all.into_iter().zip(ids.iter().copied()).collect();
    }
    let mut ids = ids.into_iter();
    lists.iter().map(|list| ids.by_ref().take(list.names.len()).collect()).collect()
}

impl EdgeList {
    /// The error for the name at this index, which points to the line where the name first appears.
    fn refuse(&self, name: usize, cause: &str) -> Error {
        let index = self.ends.as_flattened().iter().position(|&end| end == name).unwrap_or(0);
        let (line, column) = (self.lines[index / 2], ENDS[index % 2][0]);
        file_error_at(&self.path, format!("line {line}, column `{column}`"), cause)
    }

    /// For each name, the id of that agent in the tables of agents.
    fn agents_in(&self, loaded: &LoadedInputs) -> Result<Vec<u64>, Error> {
        let find = |(index, name): (usize, &String)| {
            let number = || {
                number_in(name)?.try_into().ok().filter(|id| loaded.ids.binary_search(id).is_ok())
            };
            // If all agents have names, a number must be one of those names, and is not taken for
            // an id.
            let id = loaded
                .named
                .get(name)
                .copied()
                .or_else(|| number().filter(|_| loaded.named.len() < loaded.ids.len()));
            id.ok_or_else(|| {
                let cause = format!(
                    "no agent of --init has the id `{}`; add it there, or drop the edge",
                    excerpt(name)
                );
                self.refuse(index, &cause)
            })
        };
        self.names.iter().enumerate().map(find).collect()
    }

    /// The edges as rows, without duplicates.
    fn block(&self, ids: &[u64], warnings: &mut Vec<String>) -> Result<Block, Error> {
        let ends = self.ends.iter().map(|ends| match ends.map(|name| ids[name]) {
            [from, to] if to < from && !self.is_directed => [to, from],
            ends => ends,
        });
        let mut edges: Vec<_> = ends.zip(&self.lines).zip(each_value(&self.data)).collect();
        edges.sort_unstable_by_key(|edge| edge.0);
        let conflict = edges.array_windows().find(|[a, b]| a.0.0 == b.0.0 && a.1 != b.1);
        if let Some([((_, first), _), ((_, line), _)]) = conflict {
            let cause = format!("the edge is also on line {first}, with other data; merge the two");
            return Err(file_error_at(&self.path, format!("line {line}"), cause));
        }
        edges.dedup_by_key(|edge| edge.0.0);
        if edges.len() < self.ends.len() {
            let (path, rows, count) = (self.path.display(), self.ends.len(), edges.len());
            warnings.push(format!("{path}: its {rows} rows are {count} edges, as some come again"));
        }
        let end = |end: usize| pack(edges.iter().map(|edge| edge.0.0[end]));
        let data = edges.iter().flat_map(|edge| edge.1).copied().collect();
        Ok(Block { rows: edges.len(), parts: vec![end(0), end(1), data] })
    }
}
