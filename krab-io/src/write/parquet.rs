//! A table as Parquet.
//!
//! Each row group is made in memory and appended, and the footer is kept apart. So a killed run's
//! file can be cut back and continued like a CSV file, which the parquet crate's own writer cannot
//! do.

use std::io::{self, Write};
use std::sync::Arc;

use krab_core::plugin::state::Shape;
use parquet::basic::{Compression, LogicalType, Repetition, TimeUnit, Type as Physical};
use parquet::column::writer::ColumnWriter;
use parquet::data_type::ByteArray;
use parquet::errors::{ParquetError, Result};
use parquet::file::metadata::{
    FileMetaData, ParquetMetaData, ParquetMetaDataReader, ParquetMetaDataWriter, RowGroupMetaData,
};
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::types::{ColumnPath, SchemaDescriptor, Type};

use super::TableWriter;
use crate::base::{AppendFile, SyncPoint};
use crate::layout::{Column, DateUnit, Datum};

const MAGIC: &[u8; 4] = b"PAR1";

/// A row group ends at about this many bytes of values.
const GROUP_BYTES: usize = 8 << 20;

enum PendingValues {
    Flags(Vec<bool>),
    I32(Vec<i32>),
    I64(Vec<i64>),
    F32(Vec<f32>),
    F64(Vec<f64>),
    Texts(Vec<ByteArray>),
}

/// One column of the row group that is being collected.
struct PendingColumn {
    column: Column,
    values: PendingValues,
    /// 1 for each row that has a value, and 0 for the others.
    levels: Vec<i16>,
}

pub(super) struct ParquetWriter {
    file: AppendFile,
    schema: Arc<Type>,
    properties: Arc<WriterProperties>,
    pending: Vec<PendingColumn>,
    pending_bytes: usize,
    groups: Vec<RowGroupMetaData>,
}

fn types(column: &Column) -> (Physical, Option<LogicalType>, PendingValues) {
    match column.shape {
        _ if column.date_unit == Some(DateUnit::Days) => {
            (Physical::INT32, Some(LogicalType::Date), PendingValues::I32(Vec::new()))
        }
        _ if column.date_unit == Some(DateUnit::Seconds) => (
            Physical::INT64,
            Some(LogicalType::timestamp(false, TimeUnit::MILLIS)),
            PendingValues::I64(Vec::new()),
        ),
        Shape::Flag => (Physical::BOOLEAN, None, PendingValues::Flags(Vec::new())),
        Shape::Integer { bits: bits @ ..=32, signed } => (
            Physical::INT32,
            Some(LogicalType::integer(bits as i8, signed)),
            PendingValues::I32(Vec::new()),
        ),
        Shape::Integer { bits: 64, signed } => (
            Physical::INT64,
            Some(LogicalType::integer(64, signed)),
            PendingValues::I64(Vec::new()),
        ),
        Shape::F32 => (Physical::FLOAT, None, PendingValues::F32(Vec::new())),
        Shape::F64 => (Physical::DOUBLE, None, PendingValues::F64(Vec::new())),
        _ => (Physical::BYTE_ARRAY, Some(LogicalType::String), PendingValues::Texts(Vec::new())),
    }
}

impl ParquetWriter {
    pub(super) fn new(
        mut file: AppendFile,
        sync_point: &SyncPoint,
        columns: &[Column],
    ) -> io::Result<Self> {
        let mut properties = WriterProperties::builder()
            .set_compression(Compression::SNAPPY)
            .set_dictionary_enabled(false)
            .set_statistics_enabled(EnabledStatistics::Chunk)
            .set_offset_index_disabled(true);
        let (mut fields, mut pending) = (Vec::new(), Vec::new());
        for column in columns {
            let (physical, logical, values) = types(column);
            let field = Type::primitive_type_builder(&column.name, physical);
            fields.push(Arc::new(
                field.with_repetition(Repetition::OPTIONAL).with_logical_type(logical).build()?,
            ));
            let repeats = matches!(values, PendingValues::Texts(_));
            properties =
                properties.set_column_dictionary_enabled(ColumnPath::from(&*column.name), repeats);
            pending.push(PendingColumn { column: column.clone(), values, levels: Vec::new() });
        }
        let groups = match sync_point.footer.split_last_chunk::<8>() {
            Some((footer, _)) => {
                ParquetMetaDataReader::decode_metadata(footer)?.row_groups().to_vec()
            }
            None => file.write_all(MAGIC).map(|()| Vec::new())?,
        };
        let schema = Type::group_type_builder("schema").with_fields(fields).build()?.into();
        Ok(Self {
            file,
            schema,
            properties: properties.build().into(),
            pending,
            pending_bytes: 0,
            groups,
        })
    }

    fn end_group(&mut self) -> io::Result<()> {
        if std::mem::take(&mut self.pending_bytes) == 0 {
            return Ok(());
        }
        let ordinal = i16::try_from(self.groups.len()).map_err(|_| {
            io::Error::other(
                "it has 32,768 row groups, the most; resume with a new --out, and save less often",
            )
        })?;
        let mut writer =
            SerializedFileWriter::new(Vec::new(), self.schema.clone(), self.properties.clone())?;
        let mut group = writer.next_row_group()?;
        for pending in &mut self.pending {
            let mut column = group.next_column()?.expect("the schema has each column");
            pending.write_to(column.untyped())?;
            column.close()?;
        }
        let group = Arc::unwrap_or_clone(group.close()?);
        writer.flush()?;
        let start = self.file.len() as i64;
        self.file.write_all(&writer.inner()[MAGIC.len()..])?;
        let mut group = group.into_builder().set_ordinal(ordinal).set_file_offset(start);
        let moved = |offset: i64| offset - MAGIC.len() as i64 + start;
        let columns = group.take_columns().into_iter().map(|column| {
            let (data, dictionary) = (column.data_page_offset(), column.dictionary_page_offset());
            let column = column.into_builder().set_data_page_offset(moved(data));
            column.set_dictionary_page_offset(dictionary.map(moved)).build()
        });
        self.groups.push(group.set_column_metadata(columns.collect::<Result<_>>()?).build()?);
        Ok(())
    }

    fn footer(&self) -> Result<Vec<u8>> {
        let rows = self.groups.iter().map(RowGroupMetaData::num_rows).sum();
        let schema = SchemaDescriptor::new(self.schema.clone()).into();
        let metadata = FileMetaData::new(
            1,
            rows,
            Some(self.properties.created_by().to_owned()),
            None,
            schema,
            None,
        );
        let mut footer = Vec::new();
        ParquetMetaDataWriter::new(
            &mut footer,
            &ParquetMetaData::new(metadata, self.groups.clone()),
        )
        .finish()?;
        Ok(footer)
    }
}

impl PendingColumn {
    /// Adds `datum`, and gives its rough size in bytes; `None` if it does not fit the column.
    #[inline]
    fn push(&mut self, datum: &Datum<'_>) -> Option<usize> {
        self.levels.push(i16::from(!matches!(datum, Datum::Empty)));
        let is_signed = matches!(self.column.shape, Shape::Integer { signed: true, .. });
        let push_text = |all: &mut Vec<ByteArray>, text: &str| {
            all.push(text.into());
            Some(text.len() + size_of::<ByteArray>())
        };
        match (datum, &mut self.values) {
            (Datum::Empty, _) => {}
            (Datum::Flag(flag), PendingValues::Flags(all)) => all.push(*flag),
            (Datum::Integer(number), PendingValues::I32(all)) => all.push(*number as i32),
            (Datum::Integer(number), PendingValues::I64(all)) if is_signed => {
                all.push((*number).try_into().ok()?)
            }
            (Datum::Integer(number), PendingValues::I64(all)) => all.push(*number as i64),
            (Datum::Date(date), PendingValues::I32(all)) => all.push(date.moment.days() as i32),
            (Datum::Date(date), PendingValues::I64(all)) => all.push(1000 * date.moment.seconds()),
            (Datum::F32(real), PendingValues::F32(all)) => all.push(*real),
            (Datum::F64(real), PendingValues::F64(all)) => all.push(*real),
            (Datum::Text(text), PendingValues::Texts(all)) => return push_text(all, text),
            (Datum::Json(text), PendingValues::Texts(all)) => return push_text(all, text),
            _ => return None,
        }
        Some(8)
    }

    fn write_to(&mut self, writer: &mut ColumnWriter<'_>) -> Result<()> {
        let values = std::mem::replace(&mut self.values, types(&self.column).2);
        let levels = Some(&self.levels[..]);
        match (writer, values) {
            (ColumnWriter::BoolColumnWriter(out), PendingValues::Flags(all)) => {
                out.write_batch(&all, levels, None)
            }
            (ColumnWriter::Int32ColumnWriter(out), PendingValues::I32(all)) => {
                out.write_batch(&all, levels, None)
            }
            (ColumnWriter::Int64ColumnWriter(out), PendingValues::I64(all)) => {
                out.write_batch(&all, levels, None)
            }
            (ColumnWriter::FloatColumnWriter(out), PendingValues::F32(all)) => {
                out.write_batch(&all, levels, None)
            }
            (ColumnWriter::DoubleColumnWriter(out), PendingValues::F64(all)) => {
                out.write_batch(&all, levels, None)
            }
            (ColumnWriter::ByteArrayColumnWriter(out), PendingValues::Texts(all)) => {
                out.write_batch(&all, levels, None)
            }
            _ => Err(ParquetError::General("a column has another type than its values".to_owned())),
        }?;
        self.levels.clear();
        Ok(())
    }
}

impl TableWriter for ParquetWriter {
    fn push(&mut self, row: &[Datum<'_>]) -> io::Result<()> {
        for (datum, pending) in row.iter().zip(&mut self.pending) {
            self.pending_bytes += pending.push(datum).ok_or_else(|| {
                let cause = format!("a value does not fit the column `{}`", pending.column.name);
                io::Error::new(io::ErrorKind::InvalidData, cause)
            })?;
        }
        if self.pending_bytes < GROUP_BYTES { Ok(()) } else { self.end_group() }
    }

    /// Nobody can read the file before it has its footer.
    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }

    fn sync(&mut self) -> io::Result<SyncPoint> {
        self.end_group()?;
        let mut sync_point = self.file.sync()?;
        sync_point.footer = self.footer()?;
        Ok(sync_point)
    }

    fn close(&mut self) -> io::Result<()> {
        self.end_group()?;
        self.file.write_all(&self.footer()?)?;
        self.file.sync().map(drop)
    }
}
