//! Reads the tables of agents that `--init` names, and gives the agents their ids.

use std::path::PathBuf;

use bevy_ecs::world::World;
use krab_core::Error;
use krab_core::plugin::memory::Memory;
use krab_core::plugin::state::{Block, Part, PartKind, Role, Shape, StateTable, pack};

use super::argument::InputArgument;
use super::loaded::LoadedInputs;
use super::names::numbers;
use crate::base::{excerpt, file_error, file_error_at};
use crate::layout::{Column, Layout};
use crate::maps::DegreeColumns;
use crate::read::{DistinctNames, FileBudget, NameList, ReadPlan, Table};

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
    row_noun: &'static str,
    ids: Ids,
    step: Option<i128>,
}

enum Ids {
    Numbers(Vec<u64>),
    Words(Vec<String>),
    None,
}

pub(super) fn read(
    argument: &InputArgument,
    kind_table: &StateTable,
    world: &World,
    memory: &Memory,
    warnings: &mut Vec<String>,
) -> Result<AgentFile, Error> {
    let is_position = |index| kind_table.placements.iter().any(|position| position.0 == index);
    let mut parts: Vec<_> = kind_table
        .parts
        .iter()
        .enumerate()
        .map(|(index, part)| part_to_read(part, is_position(index)))
        .collect();
    let mut layout = layout_of(&parts);
    let degrees = DegreeColumns::of(kind_table, world)
        .map(|degrees| read_degrees_too(argument, degrees, &mut parts, &mut layout));
    let degrees = degrees.transpose()?.flatten();
    let mut table = argument.open(&layout)?;
    let names = (&[ID][..], "give every row an id, or drop the column");
    let mut content =
        table.read(ReadPlan { names, ..ReadPlan::new(&parts, Some(STEP), memory) })?;
    if let Some((degrees, has_position)) = degrees {
        let taken = degrees.take_from(&mut content.block, has_position);
        taken.map_err(|(row, cause)| {
            file_error_at(&argument.path, table.line(content.lines[row]), cause)
        })?;
    }
    for (part, placement) in
        kind_table.placements.iter().filter(|one| parts[one.0].kind == PartKind::Value)
    {
        if let Some((row, misplaced)) = (placement.first_misplaced)(&content.block, *part, world) {
            let column = layout.columns_of(*part).start + misplaced.column;
            return Err(table.refuse(content.lines[row], column, misplaced.cause));
        }
    }
    let ids = match table.file_column(ID) {
        Some(_) => read_ids(&mut table, content.names, &content.lines, memory)?,
        None => Ids::None,
    };
    if content.lines.is_empty() {
        table.warn(format!("it has no rows, so there are no {}", kind_table.name));
    }
    warnings.append(&mut table.warnings);
    Ok(AgentFile {
        path: argument.path.clone(),
        block: content.block,
        lines: content.lines,
        row_noun: table.row_noun(),
        ids,
        step: content.step,
    })
}

fn layout_of(parts: &[Part]) -> Layout {
    Layout::new(vec![Column::step(), Column::new("id", Shape::Text)], parts)
}

/// If the file has longitudes and latitudes, adds them to `parts` and `layout`, and says whether it has x and y too.
fn read_degrees_too(
    argument: &InputArgument,
    degrees: DegreeColumns,
    parts: &mut Vec<Part>,
    layout: &mut Layout,
) -> Result<Option<(DegreeColumns, bool)>, Error> {
    let wider_parts = degrees.parts_to_read(parts);
    let mut wider_layout = layout_of(&wider_parts);
    let columns = DegreeColumns::name_columns(&mut wider_layout);
    let table = argument.open(&wider_layout)?;
    let has = |column| table.file_column(column).is_some();
    let (has_degrees, has_position) =
        (columns.into_iter().all(has), wider_layout.columns_of(degrees.part).all(has));
    drop(table);
    match (has_degrees, degrees.map.is_on_earth()) {
        (true, true) => (*parts, *layout) = (wider_parts, wider_layout),
        (true, false) if !has_position => {
            return Err(file_error(
                &argument.path,
                "it has longitudes and latitudes, and the run's map has no place on Earth; give map files with --map, or the columns `x` and `y`",
            ));
        }
        _ => return Ok(None),
    }
    Ok(Some((degrees, has_position)))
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

fn read_ids(
    table: &mut Table<'_>,
    cells: NameList,
    lines: &[u64],
    memory: &Memory,
) -> Result<Ids, Error> {
    if let Some(ids) = cells.as_numbers() {
        return checked_ids(table, ids.iter().map(|&id| id.into()), lines);
    }
    let DistinctNames { names, indices } =
        cells.into_distinct(FileBudget::new(memory, &table.path))?;
    let (word, is_mixed) = match numbers(&names) {
        Ok(ids) => {
            return checked_ids(table, indices.iter().map(|&index| ids[index as usize]), lines);
        }
        Err(words) => words,
    };
    // Until a name comes again, each row has the name with its own index.
    let mut rows = indices.iter().map(|&index| index as usize).enumerate();
    if let Some((row, first)) = rows.find(|(row, first)| row != first) {
        return Err(table.refuse(
            lines[row],
            ID,
            duplicate_id(&names[first], &table.line(lines[first])),
        ));
    }
    if is_mixed {
        let (id, line) = (excerpt(&names[word]), table.line(lines[word]));
        table.warn(format!(
            "the id `{id}` on {line} is no whole number, so all are taken for names"
        ));
    }
    Ok(Ids::Words(names))
}

fn checked_ids(
    table: &Table<'_>,
    ids: impl Iterator<Item = i128>,
    lines: &[u64],
) -> Result<Ids, Error> {
    let check = |(id, &line)| match id {
        0..ID_LIMIT => Ok(id as u64),
        _ => Err(table.refuse(
            line,
            ID,
            format!("it cannot be {id}; give 0 to {}, or a word", ID_LIMIT - 1),
        )),
    };
    ids.zip(lines).map(check).collect::<Result<_, _>>().map(Ids::Numbers)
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
        file_error_at(&table.path, format!("{} {line}, column `id`", table.row_noun), cause)
    };
    if let Some(&[(id, first, first_line), (_, second, line)]) =
        explicit_ids.array_windows().find(|[a, b]| a.0 == b.0)
    {
        let location =
            format!("{} {first_line} of {}", tables[first].row_noun, tables[first].path.display());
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
