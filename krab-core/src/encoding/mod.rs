//! Serialisation without the types: values are packed as MessagePack, described by their shape, and
//! hashed. Files, checkpoints, the state hash and messages between ranks all build on this layer.

mod block;
mod columns;
mod hash;
mod packed;
mod part;
mod probe;
mod shape;

pub(crate) use self::block::pack_range;
pub use self::block::{
    BLOCK_ROWS, Block, Blocks, PackRange, Sink, damaged, pack, pack_rows, unpack_one,
};
pub(crate) use self::columns::write_columns;
pub use self::columns::{Cells, NumberType, Slot};
pub use self::hash::{Hasher, StateHash};
pub use self::packed::{MAX_DEPTH, Packed, Token};
pub use self::part::{Part, PartKind};
pub use self::shape::{Field, Shape, note_skipped_field};
