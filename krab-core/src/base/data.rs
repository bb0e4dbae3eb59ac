//! The bound on every value that is part of a simulation's state.

use serde::Serialize;
use serde::de::DeserializeOwned;

/// A value that can be part of a simulation's state. Derive it, or use serde's own derives.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be stored, so it cannot be part of a simulation's state",
    note = "add `#[derive(Data)]` to each type of your own in it"
)]
pub trait Data: Serialize + DeserializeOwned + Send + Sync + 'static {}

#[diagnostic::do_not_recommend]
impl<T: Serialize + DeserializeOwned + Send + Sync + 'static> Data for T {}

/// Requires `T: Data`. The derives call it for each field, so that a compile error names `Data` and
/// not only serde's traits.
pub const fn storable<T: Data>() {}
