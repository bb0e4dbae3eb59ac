//! Agents that change the cell they stand on.

use krab_core::{Agents, Data, Fetch, Kind, Me, Summable};

use super::Layer;
use crate::grid::bags::BagGrid;

impl<T: Data> Layer<T> {
    /// A pass in which each agent may change the value in its own cell.
    ///
    /// Agents that share a cell take turns in the order of the [`Lot`](crate::Lot) named `lot`,
    /// each seeing what the earlier ones left: the first sheep finds grass, the second none. Cells
    /// run in parallel. Gives the total of what `act` returns.
    ///
    /// ```
    /// # use krab::prelude::*;
    /// # #[derive(Component)] struct Energy(u32);
    /// # #[derive(Kind)] struct Sheep(Cell, Energy);
    /// # #[derive(Data, Default)] struct Grass(u32);
    /// fn graze(mut sheep: Agents<Sheep, &mut Energy>, flock: BagGrid<Sheep>, mut grass: ResMut<Layer<Grass>>) {
    ///     grass.claim(&flock, &mut sheep, "graze", |_, energy, grass| {
    ///         energy.0 += std::mem::take(&mut grass.0);
    ///     });
    /// }
    /// # let mut sim = Model::new("graze", |sim, _: &NoParams| {
    /// #     sim.grid(Edges::Torus).agents::<Sheep>("sheep").bag_grid::<Sheep>().layer::<Grass>("grass");
    /// #     sim.phase("graze", graze).setup("populate", |mut s: Spawner, mut grass: ResMut<Layer<Grass>>| {
    /// #         grass[Cell::new(1, 1)] = Grass(5);
    /// #         s.spawn_n(4, |_| Sheep(Cell::new(1, 1), Energy(0)));
    /// #     });
    /// # }).build()?;
    /// # sim.step()?;
    /// # assert_eq!(sim.inspect(|sheep: Agents<Sheep, &Energy>| sheep.count(|e| e.0 == 5))?, 1);
    /// # Ok::<(), krab::Error>(())
    /// ```
    #[inline]
    pub fn claim<K: Kind, D: Fetch, S: Summable>(
        &mut self,
        bags: &BagGrid<'_, K>,
        agents: &mut Agents<'_, K, D>,
        lot: &str,
        act: impl Fn(&mut Me<'_>, D::Item<'_>, &mut T) -> S + Sync,
    ) -> S::Total {
        assert!(bags.belongs_to(&self.context), "the layer is of another simulation");
        let total = bags.visit_cells(&mut self.values, &bags.indices_in_band(), agents, lot, act);
        self.refresh_halo();
        total
    }
}
