//! What readers and writers share: errors that name a file, crash-safe files, checksums, and the
//! stored form of numbers.

mod errors;
mod file;
mod fingerprint;
mod stored_number;

pub use self::errors::{excerpt, file_error, input_error, name_list, read_error, write_error};
pub(crate) use self::errors::{file_error_at, require_unambiguous};
pub(crate) use self::file::{AppendFile, SyncPoint};
pub use self::file::{Replacement, is_same_file, lock_folder, remove, replace};
pub use self::fingerprint::Fingerprint;
pub use self::stored_number::StoredNumber;
pub(crate) use self::stored_number::serialize_params;
