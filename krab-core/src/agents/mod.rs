//! Agents: how they are declared, stored, found and visited.

pub(crate) mod batch;
pub(crate) mod census;
pub(crate) mod column;
pub(crate) mod dead;
pub(crate) mod fetch;
pub(crate) mod id;
mod id_index;
pub(crate) mod kind;
pub(crate) mod me;
pub(crate) mod param;
pub(crate) mod past;
pub(crate) mod population;
pub(crate) mod roster;
pub(crate) mod rows;
mod sample;
pub(crate) mod spawner;
mod verbs;
pub(crate) mod visitor;
