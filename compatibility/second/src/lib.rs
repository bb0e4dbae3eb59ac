//! Two models that use nothing but the public API.

pub mod cooperation;
pub mod culture;
