//! A map as checkpoints hold it. A run from files starts from these bytes too, and so has just what a resumed run has.

use krab_core::plugin::state::{pack, unpack_one};
use serde::{Deserialize, Serialize};

use crate::crs::StoredFrame;
use crate::features::FeatureSet;

const VERSION: u32 = 1;

/// Field names are part of the format.
#[derive(Serialize, Deserialize)]
pub(crate) struct StoredMap {
    version: u32,
    pub(crate) frame: StoredFrame,
    /// In the world's coordinates.
    pub(crate) sets: Vec<FeatureSet>,
}

impl StoredMap {
    pub(super) fn new(frame: StoredFrame, sets: Vec<FeatureSet>) -> Self {
        Self { version: VERSION, frame, sets }
    }

    pub(super) fn pack(&self) -> Vec<u8> {
        pack([self])
    }

    pub(crate) fn unpack(bytes: &[u8]) -> Result<Self, String> {
        let map = unpack_one::<Self>(bytes).ok().filter(|map| map.version == VERSION);
        map.ok_or_else(|| {
            "the saved map is of a later release of krab; resume it with that one".to_owned()
        })
    }
}
