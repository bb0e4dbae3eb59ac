//! One column in memory, laid out as NumPy has it.

use krab_core::plugin::memory::reserve_prefaulted;
use krab_core::plugin::state::{Cells, NumberType, Shape, Slot};

use crate::layout::{Column, Datum};

/// What the cells of a [`MemoryColumn`] are.
#[derive(Clone, Debug, PartialEq)]
pub enum CellType {
    /// A byte that is 0 or 1.
    Flag,
    /// An integer of so many bytes, and whether it is signed.
    Integer(usize, bool),
    /// An `f32`.
    F32,
    /// An `f64`.
    F64,
    /// An index into these names of variants, as an `i16`.
    Variant(Vec<&'static str>),
    /// The seconds since 1970, as an `i64`. The text has the date as files do.
    Date,
    /// Any text.
    Text,
    /// Any other value, as JSON.
    Json,
}

/// The cells of one column.
#[derive(Clone, Debug, PartialEq)]
pub struct MemoryColumn {
    /// Its name.
    pub name: String,
    /// What its cells are.
    pub cell_type: CellType,
    /// Whether its type allows empty cells.
    pub is_optional: bool,
    /// Each cell with its lowest byte first, unless the cells are texts.
    pub bytes: Vec<u8>,
    /// Each cell, if they are texts.
    pub texts: Vec<String>,
    /// For each row, 1 if its cell has a value and otherwise 0.
    pub is_filled: Vec<u8>,
}

/// Some rows of a column, which one task fills.
pub(super) struct ColumnRows<'a> {
    cell_type: &'a CellType,
    bytes: &'a mut [u8],
    texts: &'a mut [String],
    is_filled: &'a mut [u8],
}

impl CellType {
    fn of(column: &Column) -> Self {
        match &column.shape {
            _ if column.date_unit.is_some() => Self::Date,
            Shape::Flag => Self::Flag,
            &Shape::Integer { bits: bits @ ..=64, signed } => {
                Self::Integer(usize::from(bits / 8), signed)
            }
            Shape::F32 => Self::F32,
            Shape::F64 => Self::F64,
            Shape::Text => Self::Text,
            Shape::Enum(variants)
                if variants.len() <= i16::MAX as usize
                    && variants.iter().all(|one| one.1.is_none()) =>
            {
                Self::Variant(variants.iter().map(|one| one.0).collect())
            }
            _ => Self::Json,
        }
    }

    /// The bytes and the texts that one cell takes.
    fn size(&self) -> (usize, usize) {
        match *self {
            Self::Flag => (1, 0),
            Self::Variant(_) => (2, 0),
            Self::Integer(bytes, _) => (bytes, 0),
            Self::F32 => (4, 0),
            Self::F64 => (8, 0),
            Self::Date => (8, 1),
            Self::Text | Self::Json => (0, 1),
        }
    }
}

impl MemoryColumn {
    pub(super) fn new(column: &Column) -> Self {
        Self {
            name: column.name.clone(),
            cell_type: CellType::of(column),
            is_optional: column.is_optional,
            bytes: Vec::new(),
            texts: Vec::new(),
            is_filled: Vec::new(),
        }
    }

    /// The memory of a row, without the content of texts.
    pub(super) fn row_bytes(&self) -> usize {
        let (bytes, texts) = self.cell_type.size();
        bytes + texts * size_of::<String>() + 1
    }

    /// Adds `rows` empty cells, and gives them.
    pub(super) fn grow(&mut self, rows: usize) -> ColumnRows<'_> {
        fn added<T: Clone + Default>(all: &mut Vec<T>, count: usize) -> &mut [T] {
            let before = all.len();
            reserve_prefaulted(all, before + count);
            all.resize(before + count, T::default());
            &mut all[before..]
        }
        let (bytes, texts) = self.cell_type.size();
        ColumnRows {
            cell_type: &self.cell_type,
            bytes: added(&mut self.bytes, rows * bytes),
            texts: added(&mut self.texts, rows * texts),
            is_filled: added(&mut self.is_filled, rows),
        }
    }

    /// The cell in this row.
    pub(crate) fn cell(&self, row: usize) -> Datum<'_> {
        let width = self.cell_type.size().0;
        let bits = self.bytes[row * width..][..width]
            .iter()
            .rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
        match &self.cell_type {
            _ if self.is_filled[row] == 0 => Datum::Empty,
            CellType::Flag => Datum::Flag(bits != 0),
            CellType::Integer(_, false) => Datum::Integer(bits.into()),
            CellType::Integer(_, true) => {
                let unused = 64 - 8 * width;
                Datum::Integer(((bits << unused) as i64 >> unused).into())
            }
            CellType::F32 => Datum::F32(f32::from_bits(bits as u32)),
            CellType::F64 => Datum::F64(f64::from_bits(bits)),
            CellType::Variant(names) => Datum::Text(names[bits as usize]),
            CellType::Date | CellType::Text => Datum::Text(&self.texts[row]),
            CellType::Json => Datum::Json(self.texts[row].clone()),
        }
    }
}

impl ColumnRows<'_> {
    /// Splits off the first `rows`.
    pub(super) fn take(&mut self, rows: usize) -> Self {
        const HAS_ROOM: &str = "the column has grown by the rows of all tasks";
        let (bytes, texts) = self.cell_type.size();
        Self {
            cell_type: self.cell_type,
            bytes: self.bytes.split_off_mut(..rows * bytes).expect(HAS_ROOM),
            texts: self.texts.split_off_mut(..rows * texts).expect(HAS_ROOM),
            is_filled: self.is_filled.split_off_mut(..rows).expect(HAS_ROOM),
        }
    }

    /// `None` for a column of texts or dates.
    pub(super) fn as_slot(&mut self) -> Option<Slot<'_>> {
        let cells = Cells { bytes: self.bytes, is_filled: self.is_filled };
        let number_type = match *self.cell_type {
            CellType::Flag => NumberType::Flag,
            CellType::Integer(bytes, is_signed) => NumberType::Integer(bytes, is_signed),
            CellType::F32 => NumberType::Float(4),
            CellType::F64 => NumberType::Float(8),
            CellType::Variant(ref names) => return Some(Slot::Variant(names, cells)),
            CellType::Date | CellType::Text | CellType::Json => return None,
        };
        Some(Slot::Number(number_type, cells))
    }

    /// `None` if the column cannot hold `datum`.
    #[inline(always)]
    pub(super) fn set(&mut self, row: usize, datum: Datum<'_>) -> Option<()> {
        match (datum, self.cell_type) {
            (Datum::Empty, _) => return Some(()),
            (Datum::Flag(flag), CellType::Flag) => self.bytes[row] = flag.into(),
            (Datum::Integer(number), CellType::Integer(1, _)) => self.bytes[row] = number as u8,
            (Datum::Integer(number), CellType::Integer(2, _)) => {
                self.put(row, (number as u16).to_le_bytes())
            }
            (Datum::Integer(number), CellType::Integer(4, _)) => {
                self.put(row, (number as u32).to_le_bytes())
            }
            // A whole-number metric may be too large for its column.
            (Datum::Integer(number), CellType::Integer(8, true)) => {
                self.put(row, i64::try_from(number).ok()?.to_le_bytes())
            }
            (Datum::Integer(number), CellType::Integer(8, false)) => {
                self.put(row, (number as u64).to_le_bytes())
            }
            (Datum::F32(real), CellType::F32) => self.put(row, real.to_le_bytes()),
            (Datum::F64(real), CellType::F64) => self.put(row, real.to_le_bytes()),
            (Datum::Text(text), CellType::Variant(names)) => {
                self.put(row, (names.iter().position(|&name| name == text)? as i16).to_le_bytes());
            }
            (other, _) => self.set_text(row, other)?,
        }
        self.is_filled[row] = 1;
        Some(())
    }

    #[inline(always)]
    fn put<const N: usize>(&mut self, row: usize, bytes: [u8; N]) {
        self.bytes.as_chunks_mut().0[row] = bytes;
    }

    #[inline(never)]
    fn set_text(&mut self, row: usize, datum: Datum<'_>) -> Option<()> {
        self.texts[row] = match (datum, self.cell_type) {
            (Datum::Date(date), CellType::Date) => {
                self.put(row, date.moment.seconds().to_le_bytes());
                date.text.clone()
            }
            (Datum::Text(text), CellType::Text) => text.to_owned(),
            (Datum::Text(variant), CellType::Json) => serde_json::Value::from(variant).to_string(),
            (Datum::Json(json), CellType::Json | CellType::Text) => json,
            _ => return None,
        };
        Some(())
    }
}
