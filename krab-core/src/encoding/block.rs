//! Rows of state with their types erased: each value as MessagePack, with the names of its fields.

use std::ops::Range;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_bytes::{ByteBuf, Bytes};

use crate::base::{Error, each_task, fail, short_name};

/// The most rows in a [`Block`].
pub const BLOCK_ROWS: usize = 1 << 14;

/// Some rows of a table, packed by column. Each column is a [`Part`](super::Part).
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Block {
    /// The number of rows.
    pub rows: usize,
    /// For each part, a value per row, one after another.
    #[serde(serialize_with = "write_parts", deserialize_with = "read_parts")]
    pub parts: Vec<Vec<u8>>,
}

/// Writes each part as a byte string, where serde would write a list of numbers.
fn write_parts<S: Serializer>(parts: &[Vec<u8>], out: S) -> Result<S::Ok, S::Error> {
    out.collect_seq(parts.iter().map(|part| Bytes::new(part)))
}

fn read_parts<'a, D: Deserializer<'a>>(source: D) -> Result<Vec<Vec<u8>>, D::Error> {
    Ok(Vec::<ByteBuf>::deserialize(source)?.into_iter().map(ByteBuf::into_vec).collect())
}

/// A consumer of blocks, called as each is made. It may [`fail`].
pub type Sink<'a> = dyn FnMut(Block) + Send + 'a;

/// A source of blocks, read as each is needed. It may [`fail`].
pub type Blocks<'a> = dyn Iterator<Item = Block> + Send + 'a;

impl Block {
    /// The values of one part. Fails if they are not `T`s.
    pub fn unpack<T: DeserializeOwned>(&self, part: usize) -> impl Iterator<Item = T> {
        let mut source = rmp_serde::Deserializer::from_read_ref(&self.parts[part][..]);
        (0..self.rows).map(move |_| {
            T::deserialize(&mut source)
                .unwrap_or_else(|cause| fail_to_unpack(short_name::<T>(), cause))
        })
    }
}

#[cold]
fn fail_to_unpack(type_name: String, cause: rmp_serde::decode::Error) -> ! {
    fail(Error::input(format!(
        "a saved `{type_name}` does not fit the model's ({cause}); give a new field \
         `#[serde(default)]`, and a renamed field or variant `#[serde(alias = \"old name\")]`"
    )))
}

/// The one value in `bytes`, or why it is not a `T`.
pub fn unpack_one<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, String> {
    let mut source = rmp_serde::Deserializer::from_read_ref(bytes);
    T::deserialize(&mut source).map_err(|cause| cause.to_string())
}

/// Packs `values` as one part of a block. Fails if a value's `Serialize` does.
pub fn pack<T: Serialize>(values: impl IntoIterator<Item = T>) -> Vec<u8> {
    let mut out = rmp_serde::Serializer::new(Vec::new()).with_struct_map();
    for value in values {
        if let Err(cause) = value.serialize(&mut out) {
            fail_to_pack(short_name::<T>(), cause);
        }
    }
    out.into_inner()
}

#[cold]
fn fail_to_pack(type_name: String, cause: rmp_serde::encode::Error) -> ! {
    fail(Error::model(format!("a `{type_name}` cannot be stored ({cause}); mend its `Serialize`")))
}

/// A function that packs the parts of a range of rows.
pub type PackRange<'a> = dyn Fn(Range<usize>) -> Vec<Vec<u8>> + Sync + 'a;

/// How many rows are packed at a time: enough for every thread, and few enough to keep memory flat.
fn rows_at_once() -> usize {
    2 * rayon::current_num_threads() * BLOCK_ROWS
}

/// Packs `count` rows on all threads, and gives the blocks to `sink` in order.
pub(crate) fn pack_range(sink: &mut Sink<'_>, count: usize, parts: &PackRange<'_>) {
    for first in (0..count).step_by(rows_at_once()) {
        let end = count.min(first + rows_at_once());
        let mut blocks = vec![Block::default(); (end - first).div_ceil(BLOCK_ROWS)];
        each_task("save", &mut blocks, |nth, block| {
            let rows = first + nth * BLOCK_ROWS..end.min(first + (nth + 1) * BLOCK_ROWS);
            *block = Block { rows: rows.len(), parts: parts(rows) };
        });
        blocks.into_iter().for_each(&mut *sink);
    }
}

/// Packs the items of `rows` on all threads, and gives the blocks to `sink` in order.
pub fn pack_rows<T: Sync>(
    sink: &mut Sink<'_>,
    mut rows: impl Iterator<Item = T>,
    parts: impl Fn(&[T]) -> Vec<Vec<u8>> + Sync,
) {
    let mut next = Vec::new();
    loop {
        next.extend(rows.by_ref().take(rows_at_once()));
        if next.is_empty() {
            return;
        }
        pack_range(sink, next.len(), &|range| parts(&next[range]));
        next.clear();
    }
}

/// Fails a load, because the file holds rows that no run could have saved.
#[cold]
pub fn damaged(what: &str) -> ! {
    fail(Error::input(format!("it is damaged: {what}")))
}
