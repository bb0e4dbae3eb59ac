//! A table as typed columns in memory.

use krab_core::plugin::front_end::SimulationView;
use krab_core::plugin::memory::Memory;
use krab_core::plugin::state::{BLOCK_ROWS, Block};
use krab_core::plugin::tasks::reduce_tasks;
use krab_core::{Error, ErrorKind};

use super::column::{CellType, ColumnRows, MemoryColumn};
use crate::layout::{Datum, Layout};

/// One of a run's tables, as [`Outputs::run_in_memory`](crate::Outputs::run_in_memory) gives it.
/// It has the rows and columns of the table's file.
#[derive(Clone, Debug, PartialEq)]
#[doc(alias = "DataFrame")]
pub struct MemoryTable {
    columns: Vec<MemoryColumn>,
    rows: usize,
}

/// The values of one column, in the order of the rows. `None` is an empty cell.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum ColumnValues {
    /// `bool`.
    Flags(Vec<Option<bool>>),
    /// `step`, whole-number metrics, and each integer type that fits in an `i64`.
    Integers(Vec<Option<i64>>),
    /// Ids, `u64` and `usize`.
    Unsigned(Vec<Option<u64>>),
    /// `f32` and `f64`.
    Floats(Vec<Option<f64>>),
    /// Text and the names of variants. All else is here as JSON.
    Texts(Vec<Option<String>>),
}

impl MemoryTable {
    pub(crate) fn new(layout: &Layout) -> Self {
        Self { columns: layout.columns.iter().map(MemoryColumn::new).collect(), rows: 0 }
    }

    /// How many rows it has.
    pub fn row_count(&self) -> usize {
        self.rows
    }

    /// The names of its columns, in order.
    pub fn column_names(&self) -> impl ExactSizeIterator<Item = &str> {
        self.columns.iter().map(|column| column.name.as_str())
    }

    /// A copy of the values of the column with this name.
    pub fn column(&self, name: &str) -> Option<ColumnValues> {
        self.columns.iter().find(|column| column.name == name).map(ColumnValues::of)
    }

    /// Its columns as they are stored.
    #[doc(hidden)]
    pub fn into_columns(self) -> Vec<MemoryColumn> {
        self.columns
    }

    /// Adds the rows of `blocks`, on all threads. Each row begins with the cells `first`.
    pub(crate) fn append(
        &mut self,
        name: &str,
        layout: &Layout,
        first: &[Datum<'_>],
        blocks: &[Block],
        memory: &Memory,
    ) -> Result<(), Error> {
        // No text is longer than it is packed.
        let packed = blocks.iter().flat_map(|block| &block.parts).map(Vec::len).sum();
        memory.claim(packed, 1, || format!("the table `{name}`"))?;
        let sizes = Vec::from_iter(blocks.iter().map(|block| block.rows));
        self.grow(name, layout, &sizes, memory, &|nth, columns| {
            first_misfit(columns, layout, first, &blocks[nth])
        })
    }

    /// Adds the agents of the `kind` with this index, in order of id.
    pub(crate) fn append_agents(
        &mut self,
        name: &str,
        layout: &Layout,
        view: &SimulationView<'_>,
        kind: usize,
        memory: &Memory,
    ) -> Result<(), Error> {
        let rows = view.rows_by_id(kind);
        let tasks = Vec::from_iter(rows.chunks(BLOCK_ROWS));
        self.grow(
            name,
            layout,
            &Vec::from_iter(tasks.iter().map(|rows| rows.len())),
            memory,
            &|nth, columns| {
                let are_plain = (0..layout.part_count())
                    .filter(|&part| !layout.columns_of(part).is_empty())
                    .all(|part| {
                        let mut own = columns[layout.columns_of(part)].iter_mut();
                        let slots = layout.slots(part, &mut || own.next()?.as_slot());
                        slots.is_some_and(|mut slots| {
                            view.write_columns(kind, part, tasks[nth], &mut slots)
                        })
                    });
                if are_plain {
                    None
                } else {
                    first_misfit(columns, layout, &[], &view.pack(kind, tasks[nth]))
                }
            },
        )
    }

    /// Adds rows in tasks of these `sizes`. `fill` gets the index of a task and its cells, and gives any column that they do not fit.
    fn grow(
        &mut self,
        name: &str,
        layout: &Layout,
        sizes: &[usize],
        memory: &Memory,
        fill: &(dyn Fn(usize, &mut [ColumnRows<'_>]) -> Option<usize> + Sync),
    ) -> Result<(), Error> {
        let rows = sizes.iter().sum();
        memory.claim(rows, self.columns.iter().map(MemoryColumn::row_bytes).sum(), || {
            format!("the table `{name}`")
        })?;
        self.rows += rows;
        let mut added = Vec::from_iter(self.columns.iter_mut().map(|column| column.grow(rows)));
        let tasks = sizes
            .iter()
            .map(|&size| Vec::from_iter(added.iter_mut().map(|column| column.take(size))));
        let misfit = |nth: usize, mut columns: Vec<_>| fill(nth, &mut columns);
        if let Some(column) = reduce_tasks("unpack", Vec::from_iter(tasks), misfit, Option::or) {
            let message = format!(
                "a value of `{}` in `{name}` does not fit its column in memory; write CSV, or change the type",
                layout.columns[column].name
            );
            return Err(Error::new(ErrorKind::Output, message));
        }
        Ok(())
    }
}

/// Fills `columns` from `block`, up to the first cell that does not fit. Gives the column of that cell.
fn first_misfit(
    columns: &mut [ColumnRows<'_>],
    layout: &Layout,
    first: &[Datum<'_>],
    block: &Block,
) -> Option<usize> {
    for (column, datum) in first.iter().enumerate() {
        if !(0..block.rows).all(|row| columns[column].set(row, datum.clone()).is_some()) {
            return Some(column);
        }
    }
    let mut latest = 0;
    let filled = layout.unpack_block(
        block,
        #[inline(always)]
        |row, column, datum| {
            latest = column;
            columns[column].set(row, datum)
        },
    );
    filled.is_none().then_some(latest)
}

impl ColumnValues {
    fn of(column: &MemoryColumn) -> Self {
        let cells = (0..column.is_filled.len()).map(|row| column.cell(row));
        let integer = |cell| if let Datum::Integer(number) = cell { Some(number) } else { None };
        match column.cell_type {
            CellType::Flag => Self::Flags(
                cells
                    .map(|cell| if let Datum::Flag(flag) = cell { Some(flag) } else { None })
                    .collect(),
            ),
            CellType::Integer(8, false) => {
                Self::Unsigned(cells.map(|cell| Some(integer(cell)? as u64)).collect())
            }
            CellType::Integer(..) => {
                Self::Integers(cells.map(|cell| Some(integer(cell)? as i64)).collect())
            }
            CellType::F32 | CellType::F64 => {
                Self::Floats(Vec::from_iter(cells.map(|cell| match cell {
                    Datum::F32(real) => Some(real.into()),
                    Datum::F64(real) => Some(real),
                    _ => None,
                })))
            }
            _ => Self::Texts(Vec::from_iter(cells.map(|cell| match cell {
                Datum::Text(text) => Some(text.to_owned()),
                Datum::Json(json) => Some(serde_json::from_str(&json).unwrap_or(json)),
                _ => None,
            }))),
        }
    }
}
