//! Reads the tables of agents that `--init` names, and gives the agents their ids.

use std::path::{Path, PathBuf};

use bevy_ecs::world::World;
use krab_core::Error;
use krab_core::plugin::state::{Block, Part, PartKind, Role, Shape, StateTable, pack};

use super::loaded::LoadedInputs;
use super::names::{NameInterner, numbers};
use crate::base::{excerpt, file_error_at};
use crate::layout::{Column, Layout, is_blank};
use crate::read::Table;

/// R and spreadsheets lose whole numbers from 2^53 up, and newborns need ids above the file's.
const ID_LIMIT: i128 = 1 << 52;

const STEP: usize = 0;
const ID: usize = 1;

/// The agents that one file holds.
pub(super) struct AgentFile {
    path: PathBuf,
    /// The rows. [`assign_ids`] fills in the part that holds their ids.
    block: Block,
    lines: Vec<u64>,
    ids: Ids,
    step: Option<i128>,
}

enum Ids {
    Numbers(Vec<u64>),
    Words(Vec<String>),
    None,
}

pub(super) fn read(
    path: &Path,
    kind_table: &StateTable,
    world: &World,
    warnings: &mut Vec<String>,
) -> Result<AgentFile, Error> {
    let is_position = |index| kind_table.placements.iter().any(|position| position.0 == index);
    let parts: Vec<_> = kind_table
        .parts
        .iter()
        .enumerate()
        .map(|(index, part)| part_to_read(part, is_position(index)))
        .collect();
    let layout = Layout::new(vec![Column::step(), Column::new("id", Shape::Text)], &parts);
    let mut table = Table::open(path, &layout)?;
    let id = table.file_column(ID);
    let content = table.read(&parts, Some(STEP), |row| id.map(|id| row.cell(id).to_owned()))?;
    for (part, placement) in
        kind_table.placements.iter().filter(|one| parts[one.0].kind == PartKind::Value)
    {
        if let Some((row, misplaced)) = (placement.first_misplaced)(&content.block, *part, world) {
            let column = layout.columns_of(*part).start + misplaced.column;
            return Err(table.refuse(content.lines[row], column, misplaced.cause));
        }
    }
    let ids = match content.keys.into_iter().collect::<Option<Vec<_>>>() {
        Some(cells) => read_ids(&mut table, cells, &content.lines)?,
        None => Ids::None,
    };
    if content.lines.is_empty() {
        table.warn(format!("it has no rows, so there are no {}", kind_table.name));
    }
    warnings.append(&mut table.warnings);
    Ok(AgentFile {
        path: path.to_owned(),
        block: content.block,
        lines: content.lines,
        ids,
        step: content.step,
    })
}

/// Adapts a part for reading. Ids are read separately, and all agents start awake. A position has
/// no default, so that a missing column does not put everyone at (0, 0).
fn part_to_read(part: &Part, is_position: bool) -> Part {
    match part.kind {
        PartKind::Key | PartKind::Bookkeeping => {
            Part { kind: PartKind::Bookkeeping, default: || Some(pack([false])), ..part.clone() }
        }
        _ if is_position => Part { default: || None, ..part.clone() },
        _ => part.clone(),
    }
}

fn read_ids(table: &mut Table<'_>, cells: Vec<String>, lines: &[u64]) -> Result<Ids, Error> {
    let refuse = |row: usize, cause: String| table.refuse(lines[row], ID, cause);
    if let Some(row) = cells.iter().position(|cell| is_blank(cell)) {
        return Err(refuse(
            row,
            "it is empty; give every row an id, or drop the column".to_owned(),
        ));
    }
    match numbers(&cells) {
        Ok(ids) => match ids.iter().position(|id| !(0..ID_LIMIT).contains(id)) {
            Some(row) => {
                let cause =
                    format!("it cannot be {}; give 0 to {}, or a word", ids[row], ID_LIMIT - 1);
                Err(refuse(row, cause))
            }
            None => Ok(Ids::Numbers(ids.into_iter().map(|id| id as u64).collect())),
        },
        Err((row, is_mixed)) => {
            let mut names = NameInterner::default();
            let twice = (0..cells.len()).map(|row| (row, names.intern(&cells[row])));
            if let Some((row, first)) = twice.into_iter().find(|(row, first)| row != first) {
                return Err(refuse(row, duplicate_id(&cells[row], &table.line(lines[first]))));
            }
            if is_mixed {
                let (id, line) = (excerpt(&cells[row]), table.line(lines[row]));
                table.warn(format!(
                    "the id `{id}` on {line} is no whole number, so all are taken for names"
                ));
            }
            Ok(Ids::Words(names.into_list()))
        }
    }
}

fn duplicate_id(id: &str, location: &str) -> String {
    format!("the id `{}` is also on {location}; give each agent its own", excerpt(id))
}

/// Keeps the files' numbers as ids, gives all other rows higher ids, and stores the rows in
/// `loaded`.
pub(super) fn assign_ids(tables: Vec<AgentFile>, loaded: &mut LoadedInputs) -> Result<(), Error> {
    let last_step = tables.iter().filter_map(|table| table.step).max();
    for table in &tables {
        if let Some((step, last)) = table.step.zip(last_step).filter(|(step, last)| step < last) {
            let path = table.path.display();
            loaded.warnings.push(format!(
                "{path}: it is read at step {step}, and another table at step {last}"
            ));
        }
    }
    let mut explicit_ids: Vec<(u64, usize, u64)> = Vec::new();
    for (index, table) in tables.iter().enumerate() {
        if let Ids::Numbers(ids) = &table.ids {
            explicit_ids.extend(ids.iter().zip(&table.lines).map(|(&id, &line)| (id, index, line)));
        }
    }
    explicit_ids.sort_unstable();
    let refuse = |table: &AgentFile, line, cause| {
        file_error_at(&table.path, format!("line {line}, column `id`"), cause)
    };
    if let Some(&[(id, first, first_line), (_, second, line)]) =
        explicit_ids.array_windows().find(|[a, b]| a.0 == b.0)
    {
        let location = format!("line {first_line} of {}", tables[first].path.display());
        return Err(refuse(&tables[second], line, duplicate_id(&id.to_string(), &location)));
    }
    loaded.ids = explicit_ids.into_iter().map(|(id, ..)| id).collect();
    let mut blocks = Vec::new();
    for mut table in tables {
        let next = loaded.ids.last().map_or(0, |last| last + 1);
        let fresh = next..next + table.block.rows as u64;
        if let Ids::Words(words) = &table.ids {
            for ((word, id), &line) in words.iter().zip(fresh.clone()).zip(&table.lines) {
                if loaded.named.insert(word.clone(), id).is_some() {
                    return Err(refuse(
                        &table,
                        line,
                        duplicate_id(word, "a line of another table"),
                    ));
                }
            }
        }
        table.block.parts[0] = match table.ids {
            Ids::Numbers(ids) => pack(ids),
            _ => {
                loaded.ids.extend(fresh.clone());
                pack(fresh)
            }
        };
        blocks.push(table.block);
    }
    loaded
        .of_role(Role::Agents)
        .zip(blocks)
        .for_each(|(loaded_file, block)| loaded_file.blocks = vec![block]);
    Ok(())
}
