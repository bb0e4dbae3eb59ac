//! The map of one run, as the model declares it and as files and pictures see it.

mod declare;
mod draw;
mod loaded;
mod looks;
mod output;
mod sketch;

use std::any::TypeId;
use std::sync::{Arc, Mutex, MutexGuard};

use krab_core::Constant;
use krab_core::plugin::tasks::lock;

pub use self::declare::Maps;
use self::loaded::LoadedMap;
pub use self::looks::{MapLook, MapLooks};
pub use self::sketch::Sketch;
use crate::place::Placing;
use crate::roads::RoadNetwork;
use crate::shapes::ShapeIndex;

struct RunMap {
    loaded: Arc<LoadedMap>,
    placing: Arc<Placing>,
    /// Whether the model makes up a map if it gets no files.
    has_sketch: bool,
    /// In the order declared.
    tables: Mutex<Vec<MapTable>>,
}

/// Lets later declarations find the map.
#[derive(Constant)]
struct DeclaredRunMap(Arc<RunMap>);

/// The shapes or the roads that the model has declared under one name.
struct MapTable {
    name: String,
    /// The model's type for each row.
    data_type: TypeId,
    needs_polygons: bool,
    rows: Rows,
}

enum Rows {
    Shapes(Arc<ShapeIndex>),
    Roads(Arc<RoadNetwork>),
}

impl RunMap {
    fn tables(&self) -> MutexGuard<'_, Vec<MapTable>> {
        lock(&self.tables)
    }
}
