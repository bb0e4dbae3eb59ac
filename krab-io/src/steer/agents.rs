//! Writes some columns of some agents.

use krab_core::Error;
use krab_core::plugin::errors::suggest;
use krab_core::plugin::front_end::SimulationView;
use krab_core::plugin::state::{Block, PartKind, StateTable};

use crate::base::{excerpt, file_error};
use crate::inputs::each_value;
use crate::layout::{DecimalMarks, Layout, RowPacker, RowUnpacker, whole_number};
use crate::maps::DegreeColumns;
use crate::memory::GivenTable;
use crate::read::Table;
use crate::write::format_cell;

const ID: usize = 0;

/// The rows of the kind with this `index` among the tables, with the cells of `given` in place of their own.
pub(super) fn edited(
    view: &SimulationView<'_>,
    index: usize,
    kind: &StateTable,
    given: &GivenTable,
) -> Result<Vec<Block>, Error> {
    let layout = Layout::new(Vec::new(), &kind.parts);
    let table = Table::open_or_given(&given.label, Some(given), &layout)?;
    // The degrees of a table that was read follow from its x and y.
    let has_position = DegreeColumns::to_write(kind, view.world()).is_some_and(|degrees| {
        layout.columns_of(degrees.part).all(|column| table.file_column(column).is_some())
    });
    if let Some(name) =
        table.unknown.iter().find(|name| !(has_position && DegreeColumns::is_one(name)))
    {
        let hint = suggest(name, layout.columns.iter().map(|column| &*column.name));
        return Err(file_error(
            &given.label,
            format!("`{}` have no column `{}`; {hint}", kind.name, excerpt(name)),
        ));
    }
    let mut editor =
        Editor { rows: rows_by_id(&table, given)?, table, given, kind, layout: &layout };
    let mut blocks = Vec::new();
    view.save(index, &mut |block| blocks.push(block));
    blocks.iter_mut().try_for_each(|block| editor.edit(block, view))?;
    match editor.rows.last() {
        Some(&(id, row)) => Err(editor.table.refuse(
            row as u64,
            ID,
            format!("none of `{}` has the id {id}; drop the row", kind.name),
        )),
        None => Ok(blocks),
    }
}

/// The id and the index of each given row, with the least id last.
fn rows_by_id(table: &Table<'_>, given: &GivenTable) -> Result<Vec<(i128, usize)>, Error> {
    let (ids, mut rows) = (&given.columns[table.require(ID)?], Vec::new());
    for row in 0..given.rows() {
        let mut id = None;
        format_cell(&ids.cell(row), false, |text| id = whole_number(text));
        rows.push((
            id.ok_or_else(|| table.refuse(row as u64, ID, "give the id of an agent"))?,
            row,
        ));
    }
    rows.sort_unstable_by(|a, b| b.cmp(a));
    match rows.array_windows().find(|[a, b]| a.0 == b.0) {
        Some(&[(id, row), (_, first)]) => Err(table.refuse(
            row as u64,
            ID,
            format!("the id {id} is also in row {first}; keep one"),
        )),
        None => Ok(rows),
    }
}

struct Editor<'a> {
    table: Table<'a>,
    given: &'a GivenTable,
    kind: &'a StateTable,
    layout: &'a Layout,
    /// The given rows that no agent has taken yet, with the least id last.
    rows: Vec<(i128, usize)>,
}

impl Editor<'_> {
    /// Blocks must come in order of id.
    fn edit(&mut self, block: &mut Block, view: &SimulationView<'_>) -> Result<(), Error> {
        let given_rows = block
            .unpack::<u64>(ID)
            .map(|id| Some(self.rows.pop_if(|next| next.0 == i128::from(id))?.1));
        let given_rows = Vec::from_iter(given_rows);
        for part in ID + 1..block.parts.len() {
            if self.layout.columns_of(part).any(|column| self.table.file_column(column).is_some()) {
                block.parts[part] = self.edited_part(block, part, &given_rows)?;
                let placement = self
                    .kind
                    .placements
                    .iter()
                    .find(|one| one.0 == part && self.kind.parts[part].kind == PartKind::Value);
                let misplaced = placement.and_then(|(_, placement)| {
                    (placement.first_misplaced)(block, part, view.world())
                });
                if let Some((given_row, misplaced)) =
                    misplaced.and_then(|(row, why)| Some((given_rows[row]?, why)))
                {
                    let column = self.layout.columns_of(part).start + misplaced.column;
                    return Err(self.table.refuse(given_row as u64, column, misplaced.cause));
                }
            }
        }
        Ok(())
    }

    /// Packs one part anew for each row that has a given row. Its columns that are not given keep their cells.
    fn edited_part(
        &self,
        block: &Block,
        part: usize,
        given_rows: &[Option<usize>],
    ) -> Result<Vec<u8>, Error> {
        let (parts, first) = (&self.kind.parts[part..=part], self.layout.columns_of(part).start);
        let (layout, old) = (
            Layout::new(Vec::new(), parts),
            Block { rows: block.rows, parts: vec![block.parts[part].clone()] },
        );
        let packer = RowPacker::new(&layout, parts, |_| true).expect("no column is missing");
        let (mut old_rows, mut decimals) =
            (RowUnpacker::new(&layout, &old), DecimalMarks::new('.'));
        let (mut cells, mut out) = (vec![String::new(); layout.columns.len()], [Vec::new()]);
        for (given_row, old_value) in given_rows.iter().zip(each_value(&old.parts[0])) {
            let old_cells = old_rows.next_row().unwrap_or_default();
            let &Some(row) = given_row else {
                out[0].extend(old_value);
                continue;
            };
            for (column, (cell, old)) in cells.iter_mut().zip(old_cells).enumerate() {
                let new = self
                    .table
                    .file_column(first + column)
                    .map(|index| self.given.columns[index].cell(row));
                format_cell(
                    new.as_ref().unwrap_or(old),
                    layout.columns[column].is_optional,
                    |text| text.clone_into(cell),
                );
            }
            let packed = packer.pack_row(&|column| &cells[column], &mut decimals, &mut out);
            packed
                .map_err(|(column, cause)| self.table.refuse(row as u64, first + column, cause))?;
        }
        let [out] = out;
        Ok(out)
    }
}
