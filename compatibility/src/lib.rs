//! Three models that use nothing but the public API.

pub mod crowd;
pub mod epidemic;
pub mod market;
