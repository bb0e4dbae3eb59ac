//! Tables on their way to and from Python, as columns that NumPy can use in place.

use std::collections::BTreeMap;
use std::path::PathBuf;

use krab_io::MemoryTable;
use krab_io::plugin::inputs::GivenTable;
use krab_io::plugin::tables::{self, CellType, MemoryColumn};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::{IntoPyDict, PyDict};

/// The cell types that NumPy has too, by their names there.
const NUMBERS: [(&str, CellType); 11] = [
    ("bool", CellType::Flag),
    ("int8", CellType::Integer(1, true)),
    ("int16", CellType::Integer(2, true)),
    ("int32", CellType::Integer(4, true)),
    ("int64", CellType::Integer(8, true)),
    ("uint8", CellType::Integer(1, false)),
    ("uint16", CellType::Integer(2, false)),
    ("uint32", CellType::Integer(4, false)),
    ("uint64", CellType::Integer(8, false)),
    ("float32", CellType::F32),
    ("float64", CellType::F64),
];

/// Bytes that an array owns from now on. Rust only frees them.
#[pyclass(frozen)]
struct Buffer {
    bytes: Vec<u8>,
    address: usize,
}

impl Buffer {
    fn new(mut bytes: Vec<u8>) -> Self {
        Self { address: bytes.as_mut_ptr().expose_provenance(), bytes }
    }
}

#[pymethods]
impl Buffer {
    #[getter]
    fn __array_interface__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let (interface, is_read_only) = ([("typestr", "|u1")].into_py_dict(py)?, false);
        interface.set_item("version", 3)?;
        interface.set_item("shape", (self.bytes.len(),))?;
        interface.set_item("data", (self.address, is_read_only))?;
        Ok(interface)
    }
}

/// `Column` in `_native.pyi`.
#[derive(IntoPyObject)]
pub(super) struct Column {
    name: String,
    cell_type: &'static str,
    categories: Vec<&'static str>,
    is_optional: bool,
    values: Buffer,
    texts: Vec<String>,
    is_filled: Buffer,
}

pub(super) type Tables = BTreeMap<String, Vec<Column>>;

pub(super) fn columns_of(table: MemoryTable) -> Vec<Column> {
    table.into_columns().into_iter().map(Column::new).collect()
}

pub(super) fn tables_of(tables: impl IntoIterator<Item = (String, MemoryTable)>) -> Tables {
    tables.into_iter().map(|(name, table)| (name, columns_of(table))).collect()
}

impl Column {
    fn new(column: MemoryColumn) -> Self {
        let MemoryColumn { name, cell_type, is_optional, bytes, texts, is_filled } = column;
        let (cell_type, categories, texts) = match cell_type {
            CellType::Variant(names) => ("category", names, Vec::new()),
            CellType::Date => ("date", Vec::new(), Vec::new()),
            CellType::Text => ("text", Vec::new(), texts),
            other => (
                NUMBERS.iter().find(|one| one.1 == other).map_or("json", |one| one.0),
                Vec::new(),
                texts,
            ),
        };
        let (values, is_filled) = (Buffer::new(bytes), Buffer::new(is_filled));
        Self { name, cell_type, categories, is_optional, values, texts, is_filled }
    }
}

/// `InputColumn` in `_inputs.py`.
#[derive(FromPyObject)]
struct InputColumn {
    name: String,
    cell_type: String,
    values: PyBackedBytes,
    texts: Vec<String>,
    is_filled: PyBackedBytes,
}

/// `InputTable` in `_inputs.py`.
#[derive(FromPyObject)]
pub(super) struct InputTable {
    label: PathBuf,
    columns: Vec<InputColumn>,
    width: Option<usize>,
}

impl From<InputTable> for GivenTable {
    fn from(InputTable { label, columns, width }: InputTable) -> Self {
        let convert = |InputColumn { name, cell_type, values, texts, is_filled }| MemoryColumn {
            name,
            cell_type: NUMBERS
                .into_iter()
                .find(|one| one.0 == cell_type)
                .map_or(CellType::Text, |one| one.1),
            is_optional: true,
            bytes: values.to_vec(),
            texts,
            is_filled: is_filled.to_vec(),
        };
        Self { label, columns: columns.into_iter().map(convert).collect(), width }
    }
}

/// The text that a cell of a CSV file stands for.
#[pyfunction]
pub(super) fn unescaped(cell: &str, is_optional: bool) -> &str {
    tables::unescaped(cell, is_optional)
}
