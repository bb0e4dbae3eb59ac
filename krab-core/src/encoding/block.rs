//! Rows of state with their types erased: each value as MessagePack, with the names of its fields.

use rayon::prelude::*;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_bytes::{ByteBuf, Bytes};

use crate::base::{Error, each_task, fail, short_name};

/// The most rows in a [`Block`].
pub const BLOCK_ROWS: usize = 1 << 14;

/// Some rows of a [`Piece`](super::Piece).
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Block {
    /// How many.
    pub rows: usize,
    /// For each part, a value per row, one after another.
    #[serde(serialize_with = "write_parts", deserialize_with = "read_parts")]
    pub parts: Vec<Vec<u8>>,
}

/// As bytes, and not as lists of numbers.
fn write_parts<S: Serializer>(parts: &[Vec<u8>], out: S) -> Result<S::Ok, S::Error> {
    out.collect_seq(parts.iter().map(|part| Bytes::new(part)))
}

fn read_parts<'a, D: Deserializer<'a>>(source: D) -> Result<Vec<Vec<u8>>, D::Error> {
    Ok(Vec::<ByteBuf>::deserialize(source)?.into_iter().map(ByteBuf::into_vec).collect())
}

/// Takes blocks as they are made, and may [`fail`].
pub type Sink<'a> = dyn FnMut(Block) + Send + 'a;

/// Gives blocks as they are needed, and may [`fail`].
pub type Blocks<'a> = dyn Iterator<Item = Block> + Send + 'a;

impl Block {
    /// The values of one part. Fails if they are not `T`s.
    pub fn unpack<T: DeserializeOwned>(&self, part: usize) -> impl Iterator<Item = T> {
        let mut source = rmp_serde::Deserializer::from_read_ref(&self.parts[part][..]);
        (0..self.rows).map(move |_| {
            T::deserialize(&mut source).unwrap_or_else(|cause| unreadable(short_name::<T>(), cause))
        })
    }
}

#[cold]
fn unreadable(type_name: String, cause: rmp_serde::decode::Error) -> ! {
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

/// One part of a block. Fails if a value's `Serialize` does.
pub fn pack<T: Serialize>(values: impl IntoIterator<Item = T>) -> Vec<u8> {
    let mut out = rmp_serde::Serializer::new(Vec::new()).with_struct_map();
    for value in values {
        if let Err(cause) = value.serialize(&mut out) {
            unwritable(short_name::<T>(), cause);
        }
    }
    out.into_inner()
}

#[cold]
fn unwritable(type_name: String, cause: rmp_serde::encode::Error) -> ! {
    fail(Error::model(format!("a `{type_name}` cannot be stored ({cause}); mend its `Serialize`")))
}

/// Packs `rows` on all threads, a few blocks at a time, and gives the blocks to `sink` in order.
pub fn pack_rows<T: Sync>(
    sink: &mut Sink<'_>,
    mut rows: impl Iterator<Item = T>,
    parts: impl Fn(&[T]) -> Vec<Vec<u8>> + Sync,
) {
    let mut wave = Vec::new();
    loop {
        wave.extend(rows.by_ref().take(2 * rayon::current_num_threads() * BLOCK_ROWS));
        if wave.is_empty() {
            return;
        }
        let mut blocks = vec![Block::default(); wave.len().div_ceil(BLOCK_ROWS)];
        each_task("save", (wave.par_chunks(BLOCK_ROWS), &mut blocks), |_, (rows, block)| {
            *block = Block { rows: rows.len(), parts: parts(rows) };
        });
        blocks.into_iter().for_each(&mut *sink);
        wave.clear();
    }
}
