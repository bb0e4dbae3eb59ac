//! Reads the table of groups that `--groups` names.

use krab_core::Error;
use krab_core::plugin::memory::Memory;
use krab_core::plugin::state::{Block, Part, StateTable, attributes, pack};

use super::argument::InputArgument;
use super::layer::each_value;
use super::loaded::{LoadedFile, LoadedInputs};
use crate::layout::{Column, Layout};
use crate::read::{FileBudget, ReadPlan};

const STEP: usize = 0;
const ID: usize = 1;
const MEMBERS: usize = 2;

/// Later groups need ids above the file's.
const ID_LIMIT: u64 = 1 << 52;

/// A member is packed in as little as one byte, and unpacked in eight.
const UNPACKED_BYTES: usize = 8;

pub(super) fn read(
    argument @ InputArgument { path, .. }: &InputArgument,
    groups: &StateTable,
    memory: &Memory,
    loaded: &mut LoadedInputs,
) -> Result<(), Error> {
    let mut parts = groups.parts.clone();
    // Without a column `id`, the rows are numbered below. Without `members`, the file is another table.
    parts[0] = Part { default: || Some(pack([0])), ..parts[0].clone() };
    parts[1] = Part { default: || None, ..parts[1].clone() };
    let layout = Layout::new(vec![Column::step()], &parts);
    let mut table = argument.open(&layout)?;
    table.require(MEMBERS)?;
    let content = table.read(ReadPlan::new(&parts, Some(STEP), memory))?;
    let (block, lines) = (&content.block, &content.lines);
    FileBudget::new(memory, path).cover(UNPACKED_BYTES * block.parts[1].len())?;

    let mut loaded_file = LoadedFile::new(groups, path);
    // Ids above those of the tables are for agents that the set-up makes.
    let last_loaded = loaded.ids.last().copied();
    for (members, &line) in block.unpack::<Vec<u64>>(1).zip(lines) {
        let is_unknown =
            |id: &&u64| Some(**id) < last_loaded && loaded.ids.binary_search(id).is_err();
        if let Some(id) = members.iter().find(is_unknown) {
            let cause =
                format!("no agent of --init has the id {id}; add it there, or drop it here");
            return Err(table.refuse(line, MEMBERS, cause));
        }
        let needed = members.iter().max().map_or(0, |last| last.saturating_add(1));
        loaded_file.agents_needed = loaded_file.agents_needed.max(needed);
    }

    let has_ids = table.file_column(ID).is_some();
    let ids = block.unpack::<u64>(0).zip(0..).map(|(id, row)| if has_ids { id } else { row });
    let values = each_value(&block.parts[1]).zip(each_value(&block.parts[2]));
    let mut rows: Vec<_> = ids.zip(lines).zip(values).collect();
    rows.sort_unstable_by_key(|row| row.0);
    if let Some([((id, first), _), ((_, line), _)]) =
        rows.array_windows().find(|[a, b]| a.0.0 == b.0.0)
    {
        let cause =
            format!("the id {id} is also on {}; give each group one row", table.line(**first));
        return Err(table.refuse(**line, ID, cause));
    }
    let next_id = match rows.last() {
        Some(&((id @ ID_LIMIT.., &line), _)) => {
            return Err(table.refuse(
                line,
                ID,
                format!("it cannot be {id}; give 0 to {}", ID_LIMIT - 1),
            ));
        }
        last => last.map_or(0, |row| row.0.0 + 1),
    };
    if rows.is_empty() {
        table.warn(format!("it has no rows, so there are no {}", groups.name));
    }
    if !loaded.named.is_empty() && !table.is_from_run {
        table.warn("its members are read as ids, and not as the names in the other files; names.csv of a run lists both");
    }
    let (members, data) =
        (rows.iter().flat_map(|row| row.1.0), rows.iter().flat_map(|row| row.1.1));
    let parts = vec![
        pack(rows.iter().map(|row| row.0.0)),
        members.copied().collect(),
        data.copied().collect(),
    ];
    loaded_file.blocks = vec![Block { rows: rows.len(), parts }];
    loaded_file.attributes = attributes(&[("next_id", next_id)]);
    loaded.warnings.append(&mut table.warnings);
    loaded.files.push(loaded_file);
    Ok(())
}
