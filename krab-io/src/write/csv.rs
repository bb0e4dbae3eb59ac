//! A table as CSV.

use std::io;

use super::TableWriter;
use crate::base::{AppendFile, SyncPoint};
use crate::layout::{Column, Datum, escaped};

pub(super) struct CsvWriter {
    out: csv::Writer<AppendFile>,
    is_optional: Vec<bool>,
    record: csv::ByteRecord,
}

impl CsvWriter {
    pub(super) fn new(
        file: AppendFile,
        sync_point: &SyncPoint,
        columns: &[Column],
    ) -> io::Result<Self> {
        let mut out = csv::WriterBuilder::new().buffer_capacity(1 << 16).from_writer(file);
        if sync_point.bytes == 0 {
            let names = columns.iter().map(|column| escaped(&column.name, false).into_owned());
            out.write_record(names).map_err(cause_of)?;
            out.flush()?;
        }
        let is_optional = columns.iter().map(|column| column.is_optional).collect();
        Ok(Self { out, is_optional, record: csv::ByteRecord::new() })
    }
}

fn cause_of(error: csv::Error) -> io::Error {
    match error.into_kind() {
        csv::ErrorKind::Io(cause) => cause,
        other => io::Error::other(format!("{other:?}")),
    }
}

/// Gives `put` the cell's text. A float gets the fewest digits that read back exactly.
#[inline]
pub(crate) fn format_cell(datum: &Datum<'_>, is_optional: bool, put: impl FnOnce(&str)) {
    match datum {
        Datum::Empty => put(""),
        Datum::Flag(flag) => put(if *flag { "true" } else { "false" }),
        Datum::Integer(number) => match i64::try_from(*number) {
            Ok(narrow) => put(itoa::Buffer::new().format(narrow)),
            Err(_) => put(itoa::Buffer::new().format(*number)),
        },
        Datum::F32(real) => put(ryu::Buffer::new().format(*real)),
        Datum::F64(real) => put(ryu::Buffer::new().format(*real)),
        Datum::Text(text) => put(&escaped(text, is_optional)),
        Datum::Date(date) => put(&date.text),
        Datum::Json(json) => put(json),
    }
}

impl TableWriter for CsvWriter {
    fn push(&mut self, row: &[Datum<'_>]) -> io::Result<()> {
        self.record.clear();
        for (datum, &is_optional) in row.iter().zip(&self.is_optional) {
            format_cell(datum, is_optional, |text| self.record.push_field(text.as_bytes()));
        }
        self.out.write_byte_record(&self.record).map_err(cause_of)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }

    fn sync(&mut self) -> io::Result<SyncPoint> {
        self.out.flush()?;
        self.out.get_ref().sync()
    }

    fn close(&mut self) -> io::Result<()> {
        self.sync().map(drop)
    }
}
