//! What readers and writers share: errors that name a file, the ownership of outputs, checksums,
//! and the stored form of numbers.

mod append_file;
mod claim;
mod errors;
mod fingerprint;
mod owned_file;
mod param_text;
mod run_file;
mod stored_number;

pub(crate) use self::append_file::{AppendFile, SyncPoint};
pub use self::claim::Claim;
pub(crate) use self::claim::Replacement;
pub(crate) use self::errors::{displaced, file_error_at, require_unambiguous};
pub use self::errors::{excerpt, file_error, input_error, name_list, read_error, write_error};
pub use self::fingerprint::Fingerprint;
pub(crate) use self::fingerprint::require_plain_file;
pub(crate) use self::owned_file::sync_folder;
pub use self::owned_file::{OwnedFile, is_same_file};
pub(crate) use self::param_text::param_text;
pub(crate) use self::run_file::{PreviousRun, RUN_FILE};
pub use self::stored_number::StoredNumber;
pub(crate) use self::stored_number::serialize_params;
