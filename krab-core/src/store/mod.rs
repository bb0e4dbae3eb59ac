//! State as rows of packed values, from which tables and checkpoints follow.

mod agents;
mod block;
mod packed;
mod piece;
mod probe;
mod shape;

pub(crate) use self::agents::{KindKeeper, Packing, block_of, listed};
pub use self::block::{BLOCK_ROWS, Block, Blocks, Sink, pack, pack_rows, unpack_one};
pub use self::packed::{DEEPEST, Packed, Token};
pub use self::piece::{Facts, Part, Piece, Purpose, Role, State, damaged};
pub(crate) use self::piece::{Keeper, ResourceKeeper, StateKeeper};
pub use self::shape::{Field, Shape};
