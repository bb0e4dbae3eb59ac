//! Agents: how they are declared, stored, found and visited.

pub(crate) mod batch;
pub(crate) mod census;
pub(crate) mod column;
pub(crate) mod fetch;
pub(crate) mod id;
pub(crate) mod id_index;
pub(crate) mod joined;
pub(crate) mod kind;
pub(crate) mod kinds;
pub(crate) mod me;
pub(crate) mod optional;
pub(crate) mod param;
pub(crate) mod past;
pub(crate) mod population;
pub(crate) mod raw_changes;
pub(crate) mod roster;
pub(crate) mod row_set;
pub(crate) mod rows;
mod sample;
pub(crate) mod spawner;
mod verbs;
pub(crate) mod visitor;
