//! Reads an array in memory as the cells of a layer.

use krab_core::Error;
use krab_core::plugin::memory::Memory;
use krab_core::plugin::state::Part;

use super::budget::FileBudget;
use super::matrix::Matrix;
use super::table::Table;
use crate::base::file_error;
use crate::layout::Layout;
use crate::memory::{GivenTable, MemoryColumn};

impl Matrix {
    /// An empty cell has no data, and takes the default of `part` if there is one.
    pub(crate) fn from_array(
        given: &GivenTable,
        part: &Part,
        memory: &Memory,
    ) -> Result<Self, Error> {
        let (parts, default) = (std::slice::from_ref(part), (part.default)());
        let (mut layout, path) = (Layout::new(Vec::new(), parts), &given.label);
        // A plain array has no name for its values.
        if let ([only], [MemoryColumn { name, .. }]) = (&mut layout.columns[..], &*given.columns) {
            only.aliases.push(name.clone());
        }
        let width = given.width.filter(|_| given.rows() > 0).ok_or_else(|| {
            file_error(path, "it has no cells; give an array of the world's size")
        })?;
        let mut table = Table::open_or_given(path, Some(given), &layout)?;
        (0..layout.columns.len()).try_for_each(|column| table.require(column).map(drop))?;
        let (packer, mut budget) = (table.packer(parts)?, FileBudget::new(memory, path));
        let (mut rows, mut missing_cells, mut bytes) =
            (vec![Vec::new(); given.rows() / width], 0, 0);
        let is_optional = layout.columns.iter().any(|column| column.is_optional);
        table.each_row(|table, row| {
            let out = &mut rows[row.line as usize / width];
            let before = out.len();
            match &default {
                Some(default) if row.filled_len() == 0 && !is_optional => {
                    missing_cells += 1;
                    out.extend(default);
                }
                _ => table.pack_row(&packer, row, std::slice::from_mut(out))?,
            }
            bytes += out.len() - before;
            budget.cover(3 * bytes)
        })?;
        Ok(Self { width, rows, missing_cells, georeference: None, warnings: table.warnings })
    }
}
