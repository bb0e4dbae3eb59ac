//! Worlds of cells. `geometry` says which cells there are. The other folders say what is in them:
//! any number of agents (`bags`), at most one agent (`occupancy`), or a value (`layer`).

mod bags;
mod geometry;
mod layer;
mod occupancy;

pub(crate) use self::bags::declare_bags;
pub use self::bags::{BagGrid, Candidates, LiveBags, Lot};
pub(crate) use self::geometry::cut_by_rows;
pub use self::geometry::{Cell, Grid, MAX_CELLS, Neighbourhood};
pub use self::layer::{Deposits, Layer, LayerView, Patch, SparseLayer, SparseLayerView};
pub(crate) use self::layer::{declare_layer, declare_sparse};
pub use self::occupancy::{Bids, Occupancy, Occupants, Winners};
pub(crate) use self::occupancy::{LiveOccupants, declare_occupancy};
