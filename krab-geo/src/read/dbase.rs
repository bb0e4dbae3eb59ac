//! Reads the attributes of a shapefile, which are a dBase table.
//!
//! The dbase crate rounds float fields to `f32`, and skips deleted records without saying which, so that later
//! shapes would get the wrong attributes.

use encoding_rs::{Encoding, UTF_8, WINDOWS_1252};

const HEADER_BYTES: usize = 32;
const FIELD_BYTES: usize = 32;
const END_OF_FIELDS: u8 = 0x0d;
const DELETED: u8 = b'*';

pub(super) struct DbaseTable<'a> {
    pub(super) fields: Vec<Field>,
    records: Vec<&'a [u8]>,
    encoding: &'static Encoding,
}

pub(super) struct Field {
    pub(super) name: String,
    type_letter: u8,
    len: usize,
}

/// The value of each field, and whether any text was not in the table's encoding.
pub(super) struct Record(pub(super) Vec<Option<String>>, pub(super) bool);

/// The encoding that a `.cpg` file names, by its label or by the number of its code page.
pub(super) fn encoding_named(name: &str) -> Option<&'static Encoding> {
    let label = match name.trim().trim_start_matches("ANSI ").trim_start_matches("CP") {
        "65001" => "utf-8".to_owned(),
        "932" => "shift_jis".to_owned(),
        "936" => "gbk".to_owned(),
        "949" => "euc-kr".to_owned(),
        "950" => "big5".to_owned(),
        iso if let Some(part) = iso.strip_prefix("8859") => {
            format!("iso-8859-{}", part.trim_start_matches('-'))
        }
        page if page.starts_with("125") || page == "874" => format!("windows-{page}"),
        other => other.to_owned(),
    };
    Encoding::for_label(label.as_bytes())
}

impl<'a> DbaseTable<'a> {
    /// `None` if the bytes do not hold what their header claims.
    pub(super) fn parse(bytes: &'a [u8], stated: Option<&'static Encoding>) -> Option<Self> {
        let header: &[u8; HEADER_BYTES] = bytes.first_chunk()?;
        let number = |start: usize, len: usize| {
            header[start..][..len].iter().rfold(0, |number, &byte| number << 8 | usize::from(byte))
        };
        let (count, start, record_len) = (number(4, 4), number(8, 2), number(10, 2));
        // These two language drivers stand for the Western code page of Windows.
        let encoding =
            stated.unwrap_or(if matches!(header[29], 0x03 | 0x57) { WINDOWS_1252 } else { UTF_8 });
        let descriptions = bytes.get(HEADER_BYTES..start)?.as_chunks::<FIELD_BYTES>().0;
        let fields = Vec::from_iter(
            descriptions.iter().take_while(|field| field[0] != END_OF_FIELDS).map(|field| {
                let name = field[..11].split(|&byte| byte == 0).next().unwrap_or_default();
                Field {
                    name: encoding.decode_without_bom_handling(name).0.trim().to_owned(),
                    type_letter: field[11],
                    len: field[16].into(),
                }
            }),
        );
        (fields.iter().map(|field| field.len).sum::<usize>() < record_len).then_some(())?;
        let records =
            bytes[start..].get(..count.checked_mul(record_len)?)?.chunks(record_len).collect();
        Some(Self { fields, records, encoding })
    }

    pub(super) fn len(&self) -> usize {
        self.records.len()
    }

    /// `None` if the record is marked as deleted.
    pub(super) fn record(&self, index: usize) -> Option<Record> {
        let (mut rest, mut is_misread) =
            (self.records[index].split_first().filter(|first| *first.0 != DELETED)?.1, false);
        let values = self.fields.iter().map(|field| {
            let (text, had_errors) =
                self.encoding.decode_without_bom_handling(rest.split_off(..field.len)?);
            is_misread |= had_errors;
            match (field.type_letter, text.trim_matches([' ', '\0'])) {
                (_, "") | (b'L', "?") | (b'D', "00000000") => None,
                (b'N' | b'F', number) if number.starts_with('*') => None,
                (b'L', flag) => Some(flag.starts_with(['T', 't', 'Y', 'y', '1']).to_string()),
                (b'D', date) if date.len() == 8 && date.is_ascii() => {
                    Some(format!("{}-{}-{}", &date[..4], &date[4..6], &date[6..]))
                }
                (_, text) => Some(text.to_owned()),
            }
        });
        Some(Record(values.collect(), is_misread))
    }
}
