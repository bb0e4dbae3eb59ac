//! Values with their types erased: packed as MessagePack, described by their shape, and hashed.

mod block;
mod packed;
mod probe;
mod shape;

pub use self::block::{BLOCK_ROWS, Block, Blocks, Sink, pack, pack_rows, unpack_one};
pub use self::packed::{DEEPEST, Packed, Token};
pub use self::shape::{Field, Shape};
