//! Tables of agents, and their ids.

use std::path::{Path, PathBuf};

use bevy_ecs::world::World;
use krab_core::Error;
use krab_core::plugin::state::{Block, Part, PartKind, Role, Shape, StateTable, pack};

use super::loaded::Loaded;
use super::names::{Names, numbers};
use crate::base::{refusal_at, shown};
use crate::layout::{Column, Layout, is_blank};
use crate::read::Table;

/// R and spreadsheets lose whole numbers from 2^53 up, and newborns need ids above the file's.
const ID_LIMIT: i128 = 1 << 52;

const STEP: usize = 0;
const ID: usize = 1;

pub(super) struct Population {
    path: PathBuf,
    /// Its ids are not there yet.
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
    piece: &StateTable,
    world: &World,
    warnings: &mut Vec<String>,
) -> Result<Population, Error> {
    let is_position = |index| piece.placements.iter().any(|position| position.0 == index);
    let parts: Vec<_> = piece
        .parts
        .iter()
        .enumerate()
        .map(|(index, part)| as_read(part, is_position(index)))
        .collect();
    let layout = Layout::new(vec![Column::step(), Column::new("id", Shape::Text)], &parts);
    let mut table = Table::open(path, &layout)?;
    let id = table.place(ID);
    let content = table.read(&parts, Some(STEP), |row| id.map(|id| row.cell(id).to_owned()))?;
    for (part, placement) in
        piece.placements.iter().filter(|one| parts[one.0].kind == PartKind::Value)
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
        table.warn(format!("it has no rows, so there are no {}", piece.name));
    }
    warnings.append(&mut table.warnings);
    Ok(Population {
        path: path.to_owned(),
        block: content.block,
        lines: content.lines,
        ids,
        step: content.step,
    })
}

/// Ids are read apart, all start awake, and nobody is put at (0, 0) for want of a column.
fn as_read(part: &Part, is_position: bool) -> Part {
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
            let mut names = Names::default();
            let twice = (0..cells.len()).map(|row| (row, names.place_of(&cells[row])));
            if let Some((row, first)) = twice.into_iter().find(|(row, first)| row != first) {
                return Err(refuse(row, taken(&cells[row], &table.line(lines[first]))));
            }
            if is_mixed {
                let (id, line) = (shown(&cells[row]), table.line(lines[row]));
                table.warn(format!(
                    "the id `{id}` on {line} is no whole number, so all are taken for names"
                ));
            }
            Ok(Ids::Words(names.into_list()))
        }
    }
}

fn taken(id: &str, place: &str) -> String {
    format!("the id `{}` is also on {place}; give each agent its own", shown(id))
}

/// Keeps the tables' numbers as ids, numbers all other rows above them, and hands in the rows.
pub(super) fn number(tables: Vec<Population>, loaded: &mut Loaded) -> Result<(), Error> {
    let last_step = tables.iter().filter_map(|table| table.step).max();
    for table in &tables {
        if let Some((step, last)) = table.step.zip(last_step).filter(|(step, last)| step < last) {
            let path = table.path.display();
            loaded.warnings.push(format!(
                "{path}: it is read at step {step}, and another table at step {last}"
            ));
        }
    }
    let mut given: Vec<(u64, usize, u64)> = Vec::new();
    for (place, table) in tables.iter().enumerate() {
        if let Ids::Numbers(ids) = &table.ids {
            given.extend(ids.iter().zip(&table.lines).map(|(&id, &line)| (id, place, line)));
        }
    }
    given.sort_unstable();
    let refuse = |table: &Population, line, cause| {
        refusal_at(&table.path, format!("line {line}, column `id`"), cause)
    };
    if let Some(&[(id, first, first_line), (_, second, line)]) =
        given.array_windows().find(|[a, b]| a.0 == b.0)
    {
        let place = format!("line {first_line} of {}", tables[first].path.display());
        return Err(refuse(&tables[second], line, taken(&id.to_string(), &place)));
    }
    loaded.ids = given.into_iter().map(|(id, ..)| id).collect();
    let mut blocks = Vec::new();
    for mut table in tables {
        let next = loaded.ids.last().map_or(0, |last| last + 1);
        let fresh = next..next + table.block.rows as u64;
        if let Ids::Words(words) = &table.ids {
            for ((word, id), &line) in words.iter().zip(fresh.clone()).zip(&table.lines) {
                if loaded.named.insert(word.clone(), id).is_some() {
                    return Err(refuse(&table, line, taken(word, "a line of another table")));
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
        .for_each(|(supply, block)| supply.blocks = vec![block]);
    Ok(())
}
