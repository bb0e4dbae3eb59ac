//! What readers and writers share.

mod errors;
mod file;
mod fingerprint;
mod stored_number;

pub use self::errors::{input, listed, refusal, shown, unreadable, unwritable};
pub(crate) use self::errors::{refusal_at, require_unambiguous};
pub(crate) use self::file::{Growing, Mark};
pub use self::file::{Replacement, is_same_file, occupy, remove, replace};
pub use self::fingerprint::Fingerprint;
pub use self::stored_number::StoredNumber;
pub(crate) use self::stored_number::plainly;
