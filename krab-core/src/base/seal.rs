//! Keeps models from implementing a trait, so that it may change.

/// Models cannot name this type, and so cannot implement a trait that has a constant of it.
pub struct Seal;
