//! How a model declares its spaces.

use bevy_ecs::resource::Resource;
use krab_core::plugin::errors::short_name;
use krab_core::plugin::space::{Seal, declared};
use krab_core::{Builder, Carried, Data, Kind, Kinds, Size};

use crate::base::{Edges, Float, misuse};
use crate::continuous::{Point, Position, Region, declare_space};
use crate::graph::{Direction, declare_groups, declare_network};
use crate::grid::{
    Grid, cut_by_rows, declare_bags, declare_layer, declare_occupancy, declare_sparse,
};

/// The [`Builder`]'s methods for spaces. Declare the grid or the plane first, then the agents and
/// layers on it.
///
/// A model may hold any number of spaces, and a kind may be in several.
pub trait Fields {
    #[doc(hidden)]
    const SEAL: Seal;

    /// Declares a [`Grid`] of the run's size. For another size, pass your own `Grid` to `constant`.
    fn grid(&mut self, edges: Edges) -> &mut Self;

    /// Places the kind `K` on the grid by its [`Cell`](crate::Cell), and lets phases read its
    /// [`BagGrid`](crate::BagGrid). A bag is the set of agents in one cell. A bag grid that no
    /// phase reads costs nothing.
    ///
    /// The storage is dense, or sparse if there are few agents for the number of cells. No result
    /// depends on which.
    fn bag_grid<K: Kind>(&mut self) -> &mut Self;

    /// Like [`bag_grid`](Self::bag_grid) for an [`Occupancy`](crate::Occupancy): no two agents of
    /// the kinds `Ks` share a cell.
    fn occupancy<Ks: Kinds>(&mut self) -> &mut Self;

    /// Declares a [`Layer`](crate::Layer) on the grid, with the default `T` in every cell.
    fn layer<T: Data + Default>(&mut self, name: &str) -> &mut Self;

    /// Declares a [`SparseLayer`](crate::SparseLayer) on the grid, with no cell stored.
    fn sparse_layer<T: Data + Default>(&mut self, name: &str) -> &mut Self;

    /// Declares a [`Plane`](crate::Plane) from (0, 0) to the run's size. For another extent, pass
    /// your own `Plane` to `constant`.
    fn plane(&mut self, edges: Edges) -> &mut Self {
        self.region::<Point>(edges)
    }

    /// Like [`plane`](Self::plane) for any position `P`. In three dimensions the region is as deep
    /// as it is wide.
    fn region<P: Position>(&mut self, edges: Edges) -> &mut Self;

    /// Places the kinds `Ks` on the plane by their [`Point`], and lets phases read their
    /// [`Space`](crate::Space), in which an agent's neighbours are the agents within `radius`.
    /// Queries also give a copy of each neighbour's components `C`.
    fn space<Ks: Kinds, C: Carried>(&mut self, radius: f32) -> &mut Self {
        self.space_in::<Ks, C, Point>(radius)
    }

    /// Like [`space`](Self::space), in the region of the position `P`.
    fn space_in<Ks: Kinds, C: Carried, P: Position>(&mut self, radius: P::Real) -> &mut Self;

    /// Declares a [`Network`](crate::Network) without edges.
    fn network<E: Data + Clone>(&mut self, name: &str, direction: Direction) -> &mut Self;

    /// Declares [`Groups`](crate::Groups), with none yet.
    fn groups<G: Data>(&mut self, name: &str) -> &mut Self;
}

impl Fields for Builder {
    const SEAL: Seal = Seal;

    fn grid(&mut self, edges: Edges) -> &mut Self {
        let size = run_size(self);
        self.constant(Grid::new(size.width, size.height, edges))
    }

    fn bag_grid<K: Kind>(&mut self) -> &mut Self {
        let grid = geometry(self, "grid");
        cut_by_rows(self, grid);
        declare_bags::<K>(self, grid);
        self
    }

    fn occupancy<Ks: Kinds>(&mut self) -> &mut Self {
        let grid = geometry(self, "grid");
        declare_occupancy::<Ks>(self, grid);
        self
    }

    fn layer<T: Data + Default>(&mut self, name: &str) -> &mut Self {
        let grid = geometry(self, "grid");
        cut_by_rows(self, grid);
        declare_layer::<T>(self, name, grid);
        self
    }

    fn sparse_layer<T: Data + Default>(&mut self, name: &str) -> &mut Self {
        let grid = geometry(self, "grid");
        declare_sparse::<T>(self, name, grid);
        self
    }

    fn region<P: Position>(&mut self, edges: Edges) -> &mut Self {
        let size = run_size(self);
        let corner = P::from_fn(|axis| Float::from_f64([size.width, size.height][axis % 2].into()));
        self.constant(Region::new(P::from_fn(|_| Float::ZERO), corner, edges))
    }

    fn space_in<Ks: Kinds, C: Carried, P: Position>(&mut self, radius: P::Real) -> &mut Self {
        let region = match short_name::<P>().as_str() {
            "Point<f32>" | "Point" => geometry(self, "plane"),
            position => geometry(self, &format!("region::<{position}>")),
        };
        declare_space::<Ks, C, P>(self, region, radius);
        self
    }

    fn network<E: Data + Clone>(&mut self, name: &str, direction: Direction) -> &mut Self {
        declare_network::<E>(self, name, direction);
        self
    }

    fn groups<G: Data>(&mut self, name: &str) -> &mut Self {
        declare_groups::<G>(self, name);
        self
    }
}

/// The grid or region that the model has declared. If there is none, the error names `method`.
fn geometry<G: Resource + Copy>(builder: &Builder, method: &str) -> G {
    declared(builder).copied().unwrap_or_else(|| {
        misuse(format!(
            "the model has no `{}` yet; call `sim.{method}(Edges::Torus)` or \
             `sim.{method}(Edges::Bounded)` before declaring what lies on it",
            short_name::<G>()
        ))
    })
}

/// Not [`Builder::size`], which counts as the model reading NUM_AGENTS.
fn run_size(builder: &Builder) -> Size {
    *declared(builder).expect("every model has one")
}
