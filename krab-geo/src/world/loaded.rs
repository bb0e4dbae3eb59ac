//! A map in memory. All runs from the same files share it, with the indexes that any of them has needed.

use std::sync::{Arc, OnceLock};

use krab_core::Error;
use krab_io::plugin::errors::input_error;
use krab_io::plugin::maps::Geography;

use crate::crs::Frame;
use crate::features::FeatureSet;
use crate::load::StoredMap;
use crate::roads::{RoadNetwork, Travel};
use crate::shapes::ShapeIndex;

pub(super) struct LoadedMap {
    pub(super) frame: Arc<Frame>,
    pub(super) sets: Vec<LoadedSet>,
}

pub(super) struct LoadedSet {
    pub(super) set: Arc<FeatureSet>,
    index: OnceLock<Arc<ShapeIndex>>,
    /// By [`Travel`].
    networks: [OnceLock<Arc<RoadNetwork>>; 3],
}

impl LoadedMap {
    pub(super) fn new(frame: Frame, sets: Vec<FeatureSet>) -> Self {
        Self { frame: Arc::new(frame), sets: sets.into_iter().map(LoadedSet::new).collect() }
    }

    /// `None` if the run has no map files.
    pub(super) fn of(geography: &Geography) -> Result<Option<Arc<Self>>, Error> {
        let Some(packed) = &geography.map else { return Ok(None) };
        let unpack = || {
            StoredMap::unpack(&packed.bytes)
                .and_then(|stored| Ok(Arc::new(Self::new(Frame::new(stored.frame)?, stored.sets))))
        };
        let unpacked = geography.unpacked.get_or_init(|| Box::new(unpack()));
        unpacked
            .downcast_ref::<Result<Arc<Self>, String>>()
            .expect("only this function sets it")
            .clone()
            .map(Some)
            .map_err(input_error)
    }
}

impl LoadedSet {
    pub(super) fn new(set: FeatureSet) -> Self {
        Self { set: Arc::new(set), index: OnceLock::new(), networks: Default::default() }
    }

    pub(super) fn index(&self) -> Arc<ShapeIndex> {
        self.index.get_or_init(|| Arc::new(ShapeIndex::new(self.set.clone()))).clone()
    }

    pub(super) fn network(&self, travel: Travel) -> Arc<RoadNetwork> {
        self.networks[travel as usize]
            .get_or_init(|| Arc::new(RoadNetwork::new(self.set.clone(), travel)))
            .clone()
    }
}
