//! Reads a Parquet file as rows of text, so that its values go through the same checks as a text
//! file's.

use std::fs::File;
use std::path::{Path, PathBuf};

use krab_core::Error;
use krab_core::plugin::errors::catch;
use parquet::data_type::Decimal;
use parquet::file::metadata::FileMetaData;
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::record::Field;
use parquet::record::reader::RowIter;

use super::packed_rows::MAX_ROWS;
use super::row::Row;
use super::source::RowSource;
use super::table::too_many_rows;
use crate::base::{excerpt, file_error, read_error};
use crate::layout::{Column, escaped};

pub(super) struct ParquetRows {
    path: PathBuf,
    rows: RowIter<'static>,
    /// For each of the file's columns, whether an empty text must be told from none.
    is_optional: Vec<bool>,
    /// The start and step of an index that pandas has kept out of the columns. It is added as the
    /// last column.
    range: Option<(i128, i128)>,
    count: u64,
}

/// Runs `work`, and turns a panic into an error too, as the parquet crate panics on some damaged
/// files.
fn attempt<T>(path: &Path, work: impl FnOnce() -> parquet::errors::Result<T>) -> Result<T, Error> {
    catch(|| work().map_err(|cause| file_error(path, cause))).map_err(|error| {
        let message = error.to_string();
        let cause = excerpt(message.rsplit(": ").next().unwrap_or_default());
        file_error(
            path,
            format!(
                "cannot read it as Parquet ({cause}); save it whole, compressed by Snappy, ZSTD, gzip or LZ4"
            ),
        )
    })
}

impl ParquetRows {
    /// Opens the file, and gives its header too.
    pub(super) fn open(path: &Path, columns: &[Column]) -> Result<(Self, Row), Error> {
        let file = File::open(path).map_err(|cause| read_error(path, &cause))?;
        let reader = attempt(path, || SerializedFileReader::new(file))?;
        if reader.metadata().file_metadata().num_rows() > MAX_ROWS as i64 {
            return Err(too_many_rows(path, MAX_ROWS));
        }
        let mut header = Row::default();
        let fields = reader.metadata().file_metadata().schema().get_fields();
        fields.iter().for_each(|field| header.push(field.name()));
        let is_optional = |name| columns.iter().any(|one| one.is_optional && one.is_called(name));
        let is_optional = fields.iter().map(|field| is_optional(field.name())).collect();
        let index = pandas_index(reader.metadata().file_metadata());
        let range = index.map(|RangeIndex { name, start, step }| {
            header.push(&name);
            (start.into(), step.into())
        });
        let rows = attempt(path, || Ok(RowIter::from_file_into(Box::new(reader))))?;
        Ok((Self { path: path.to_owned(), rows, is_optional, range, count: 0 }, header))
    }
}

impl RowSource for ParquetRows {
    fn row_noun(&self) -> &'static str {
        "row"
    }

    fn next(&mut self, row: &mut Row) -> Result<bool, Error> {
        let Some(record) = attempt(&self.path, || self.rows.next().transpose())? else {
            return Ok(false);
        };
        self.count += 1;
        row.line = self.count;
        row.clear();
        // Printing a date or a time that is out of range panics too.
        attempt(&self.path, || {
            for ((_, field), &is_optional) in record.get_column_iter().zip(&self.is_optional) {
                match field {
                    Field::Null => row.push(""),
                    Field::Str(text) => row.push_text(&escaped(text, is_optional)),
                    other => row.push(&plain(other)),
                }
            }
            Ok(())
        })?;
        if let Some((start, step)) = self.range {
            row.push(&(start + step * i128::from(self.count - 1)).to_string());
        }
        Ok(true)
    }
}

#[derive(serde::Deserialize)]
struct RangeIndex {
    name: String,
    start: i64,
    step: i64,
}

/// pandas stores an index of evenly spaced numbers, such as ids, only as this note.
fn pandas_index(metadata: &FileMetaData) -> Option<RangeIndex> {
    let note = metadata.key_value_metadata()?.iter().find(|note| note.key == "pandas")?;
    let note: serde_json::Value = serde_json::from_str(note.value.as_ref()?).ok()?;
    serde_json::from_value(note.pointer("/index_columns/0")?.clone()).ok()
}

/// A number in full, and a list as JSON.
fn plain(field: &Field) -> String {
    match field {
        Field::Float(real) => real.to_string(),
        Field::Double(real) => real.to_string(),
        Field::Str(text) => serde_json::Value::from(&**text).to_string(),
        Field::Decimal(decimal) if decimal.data().len() <= size_of::<i128>() => {
            decimal_text(decimal)
        }
        Field::ListInternal(list) => {
            format!("[{}]", list.elements().iter().map(plain).collect::<Vec<_>>().join(","))
        }
        other => other.to_string(),
    }
}

/// The parquet crate's own printing panics if all digits are decimals.
fn decimal_text(decimal: &Decimal) -> String {
    let sign = decimal.data().first().map_or(0, |&first| i128::from(first as i8) >> 8);
    let number = decimal.data().iter().fold(sign, |number, &byte| number << 8 | i128::from(byte));
    let scale = decimal.scale().clamp(0, 100) as usize;
    let digits = format!("{:0>1$}", number.unsigned_abs(), scale + 1);
    let (whole, fraction) = digits.split_at(digits.len() - scale);
    let text = format!("{}{whole}.{fraction}", if number < 0 { "-" } else { "" });
    text.trim_end_matches('0').trim_end_matches('.').to_owned()
}
