//! How a model declares its spaces.

use bevy_ecs::resource::Resource;
use krab_core::extend::{declared, fail, short_name};
use krab_core::{Builder, Carried, Data, Error, ErrorKind, Kind};

use crate::{Edges, Grid, Plane, Point, bags, continuous, layer};

/// The [`Builder`]'s methods for spaces. Declare the grid or the plane first, then what lies on it.
pub trait Fields: sealed::Sealed {
    /// Declares a [`Grid`] of the run's size. For another size, pass one to `constant`.
    fn grid(&mut self, edges: Edges) -> &mut Self;

    /// Places the kind `K` on the grid by its [`Cell`](crate::Cell), and lets phases read its
    /// [`BagGrid`](crate::BagGrid). Bags that nothing reads cost nothing.
    fn bag_grid<K: Kind>(&mut self) -> &mut Self;

    /// Declares a [`Layer`](crate::Layer) on the grid, with the default `T` in every cell.
    fn layer<T: Data + Default>(&mut self, name: &str) -> &mut Self;

    /// Declares a [`Plane`] from (0, 0) to the run's size. For another, pass one to `constant`.
    fn plane(&mut self, edges: Edges) -> &mut Self;

    /// Places the kind `K` on the plane by its [`Point`], and lets phases read its
    /// [`Space`](crate::Space), in which neighbours lie within `radius` and show their `C`.
    fn space<K: Kind, C: Carried>(&mut self, radius: f32) -> &mut Self;
}

mod sealed {
    pub trait Sealed {}
    impl Sealed for krab_core::Builder {}
}

impl Fields for Builder {
    fn grid(&mut self, edges: Edges) -> &mut Self {
        let size = self.size();
        self.constant(Grid::new(size.width, size.height, edges))
    }

    fn bag_grid<K: Kind>(&mut self) -> &mut Self {
        let grid = geometry(self, "grid");
        bags::declare::<K>(self, grid);
        self
    }

    fn layer<T: Data + Default>(&mut self, name: &str) -> &mut Self {
        let grid = geometry(self, "grid");
        layer::declare::<T>(self, name, grid);
        self
    }

    fn plane(&mut self, edges: Edges) -> &mut Self {
        let size = self.size();
        let corner = Point::new(size.width as f32, size.height as f32);
        self.constant(Plane::new(Point::new(0.0, 0.0), corner, edges))
    }

    fn space<K: Kind, C: Carried>(&mut self, radius: f32) -> &mut Self {
        let plane = geometry(self, "plane");
        continuous::declare::<K, C>(self, plane, radius);
        self
    }
}

fn geometry<G: Resource + Copy>(builder: &Builder, method: &str) -> G {
    declared(builder).copied().unwrap_or_else(|| {
        misuse(format!(
            "the model has no `{}` yet; call `sim.{method}(Edges::Torus)` or \
             `sim.{method}(Edges::Bounded)` before declaring what lies on it",
            short_name::<G>()
        ))
    })
}

/// Ends the running phase, or the build, because of a fault in the model.
#[cold]
pub(crate) fn misuse(message: String) -> ! {
    fail(Error::new(ErrorKind::Model, message))
}
