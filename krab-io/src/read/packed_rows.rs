//! Reads a table's rows into packed values of the model's types, within the memory budget.

use krab_core::Error;
use krab_core::plugin::memory::Memory;
use krab_core::plugin::state::{Block, Part};

use super::budget::FileBudget;
use super::name_list::NameList;
use super::row::Row;
use super::table::{Table, too_many_rows};
use crate::base::{excerpt, name_list};
use crate::layout::{RowPacker, whole_number};

/// With two names in each row, the names can still be counted in 32 bits.
pub(super) const MAX_ROWS: usize = 2_000_000_000;

/// The memory of a row apart from its values: its line, and its place in the sorting that follows.
const BYTES_PER_ROW: usize = 56;

/// What to read from a table.
pub(crate) struct ReadPlan<'a> {
    pub(crate) parts: &'a [Part],
    /// The layout's column `step`. If the file has it, only the rows of the last step are kept.
    pub(crate) step: Option<usize>,
    /// The layout's columns that name agents, and the remedy for a cell of them that is empty.
    pub(crate) names: (&'a [usize], &'a str),
    pub(crate) memory: &'a Memory,
}

/// The rows of a table's last step.
pub(crate) struct PackedRows {
    pub(crate) block: Block,
    /// The cells that name agents, row by row.
    pub(crate) names: NameList,
    pub(crate) lines: Vec<u64>,
    /// The step of these rows, if the table has a column `step`.
    pub(crate) step: Option<i128>,
}

impl<'a> ReadPlan<'a> {
    pub(crate) fn new(parts: &'a [Part], step: Option<usize>, memory: &'a Memory) -> Self {
        Self { parts, step, names: (&[], ""), memory }
    }
}

impl PackedRows {
    fn new(parts: usize, step: Option<i128>) -> Self {
        let block = Block { rows: 0, parts: vec![Vec::new(); parts] };
        Self { block, names: NameList::default(), lines: Vec::new(), step }
    }

    /// The values grow by doubling, and are copied when they are loaded.
    fn bytes(&self) -> usize {
        let values: usize = self.block.parts.iter().map(Vec::len).sum();
        3 * values + self.lines.len() * BYTES_PER_ROW + self.names.bytes()
    }
}

impl<'a> Table<'a> {
    pub(crate) fn read(&mut self, plan: ReadPlan<'_>) -> Result<PackedRows, Error> {
        let (packer, mut budget) =
            (self.packer(plan.parts)?, FileBudget::new(plan.memory, &self.path));
        let (mut content, mut all_rows) = (PackedRows::new(plan.parts.len(), None), 0);
        self.each_row(|table, row| {
            all_rows += 1;
            if all_rows > MAX_ROWS {
                return Err(too_many_rows(&table.path, MAX_ROWS));
            }
            let step = plan.step.map_or(Ok(None), |column| table.step_of(row, column))?;
            if step < content.step {
                return Ok(());
            } else if step > content.step {
                content = PackedRows::new(plan.parts.len(), step);
            }
            table.push_names(row, plan.names, &mut content.names)?;
            table.pack_row(&packer, row, &mut content.block.parts)?;
            content.lines.push(row.line);
            budget.cover(content.bytes())
        })?;
        content.block.rows = content.lines.len();
        let earlier = all_rows - content.block.rows;
        if let Some(step) = content.step.filter(|_| earlier > 0 && !self.is_from_run) {
            self.warn(format!(
                "only step {step} is read, and {earlier} of its {all_rows} rows are left out; to read all, rename the column `step`"
            ));
        }
        Ok(content)
    }

    /// Appends the row's value to each of `parts`.
    pub(super) fn pack_row(
        &mut self,
        packer: &RowPacker<'_>,
        row: &Row,
        parts: &mut [Vec<u8>],
    ) -> Result<(), Error> {
        let cell =
            |column: usize| self.file_columns[column].map_or("", |index| row.untrimmed(index));
        let packed = packer.pack_row(&cell, &mut self.decimals, parts);
        packed.map_err(|(column, cause)| self.refuse(row.line, column, cause))
    }

    fn push_names(
        &self,
        row: &Row,
        (columns, remedy): (&[usize], &str),
        names: &mut NameList,
    ) -> Result<(), Error> {
        for &column in columns {
            let Some(index) = self.file_column(column) else { continue };
            if row.is_missing(index) {
                let cause = match row.cell(index) {
                    "" => format!("it is empty; {remedy}"),
                    _ => format!(
                        "`NA` stands for an empty cell; if it is a name, put it in quotes, or else {remedy}"
                    ),
                };
                return Err(self.refuse(row.line, column, cause));
            }
            names.push(row.cell(index));
        }
        Ok(())
    }

    pub(super) fn packer<'p>(&mut self, parts: &'p [Part]) -> Result<RowPacker<'p>, Error>
    where
        'a: 'p,
    {
        let packer =
            RowPacker::new(self.layout, parts, |column| self.file_columns[column].is_some());
        let packer = packer
            .map_err(|column| self.missing_column(column, ", or give its field a default"))?;
        let of_parts = (0..parts.len()).flat_map(|part| self.layout.columns_of(part));
        let missing = of_parts.filter(|&column| self.file_columns[column].is_none());
        let names = name_list(missing.map(|column| &*self.layout.columns[column].name));
        // If there is also an unknown column, a missing one may be a typo.
        if let Some(warning) =
            self.warnings.first_mut().filter(|_| !names.is_empty() && !self.unknown.is_empty())
        {
            warning.push_str(&format!("; these are missing, and take their defaults: {names}"));
        }
        Ok(packer)
    }

    fn step_of(&self, row: &Row, column: usize) -> Result<Option<i128>, Error> {
        let Some(text) = self.file_column(column).map(|index| row.cell(index)) else {
            return Ok(None);
        };
        whole_number(text).or_else(|| whole_number(&text.replace(',', "."))).map(Some).ok_or_else(
            || {
                self.refuse(
                    row.line,
                    column,
                    format!("it cannot be `{}`; give a whole number", excerpt(text)),
                )
            },
        )
    }
}
