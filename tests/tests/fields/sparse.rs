//! A model in one corner of a vast grid must run as it does on a grid the size of that corner.

use krab::prelude::*;

use crate::{Fox, Hare, Score, animals, assert_fails, assert_reproducible, meadow, run};

#[derive(Data, Default, Clone, Debug, PartialEq)]
struct Clover(i64);

const CORNER: u32 = 70;

fn walk<K: Kind>(mut all: Agents<K, (&mut Cell, &Score)>) {
    let corner = Grid::new(CORNER, CORNER, Edges::Torus);
    all.par_each(|me, (cell, _)| *cell = corner.random_nearby(*cell, 1, me.rng()));
}

fn hunt(mut foxes: Agents<Fox, (&Cell, &mut Score)>, mut hares: Agents<Hare>, bags: BagGrid<Hare>) {
    bags.pair(&mut foxes, &mut hares, "hunt", |_, (_, meals), hares| {
        let (mut hare, ()) = hares.take_first().unwrap();
        meals.0 += hare.id().get() as i64;
        hare.die();
    });
}

fn mate(mut hares: Agents<Hare, (&Cell, &mut Score)>, bags: BagGrid<Hare>) {
    let lot = bags.lot("rank");
    hares.par_each(|me, (&cell, score)| score.0 += (lot.place(me) + 10 * bags.count(cell)) as i64);
    bags.pair_within(&mut hares, "mate", |me, (&cell, _), others| {
        others.take_first().into_iter().for_each(|(_, (_, own))| me.spawn(Hare(cell, *own)));
    });
}

macro_rules! corner_model {
    ($declare:ident, $layer:ident) => {
        Model::new("corner", |sim, _| {
            sim.grid(Edges::Bounded).agents::<Hare>("hares").agents::<Fox>("foxes");
            sim.bag_grid::<Hare>().$declare::<Clover>("clover");
            sim.setup("populate", |mut spawner: Spawner| {
                let corner = Grid::new(CORNER, CORNER, Edges::Torus);
                spawner.spawn_n(6000, |me| Hare(corner.random_cell(me.rng()), Score(0)));
                spawner.spawn_n(2500, |me| Fox(corner.random_cell(me.rng()), Score(0)));
            });
            sim.phase("hop", walk::<Hare>).phase("prowl", walk::<Fox>);
            sim.phase("hunt", hunt).phase("mate", mate);
            sim.phase(
                "manure",
                |mut foxes: Agents<Fox, &Cell>, mut all: ResMut<$layer<Clover>>| {
                    all.deposit(
                        |clover| &mut clover.0,
                        |all| foxes.par_each(|_, &at| all.add(at, 3)),
                    );
                },
            );
            sim.phase(
                "graze",
                |mut hares: Agents<Hare, &mut Score>,
                 bags: BagGrid<Hare>,
                 mut all: ResMut<$layer<Clover>>| {
                    all.claim(&bags, &mut hares, "graze", |_, score, clover| {
                        score.0 += clover.0;
                        clover.0 /= 2;
                    });
                    all.par_each(|patch, clover| clover.0 *= 1 + i64::from(patch.cell().x % 2));
                },
            );
            sim.metric("clover", |all: Res<$layer<Clover>>| all.sum(|clover| clover.0));
        })
    };
}

#[test]
fn sparse_bags_and_layers_give_what_dense_ones_do() {
    let mut dense = run(corner_model!(layer, Layer).dim(CORNER), 8);
    assert!(dense.population::<Hare>() > 1000);
    for side in [CORNER, 1_000_000] {
        let model: Model =
            corner_model!(sparse_layer, SparseLayer).dim(side).memory_limit(64 << 20);
        let mut sparse = run(model.clone().threads(3), 8);
        assert_eq!(animals::<Hare>(&mut sparse), animals::<Hare>(&mut dense));
        assert_eq!(animals::<Fox>(&mut sparse), animals::<Fox>(&mut dense));
        assert_eq!(sparse.metrics(), dense.metrics());
        assert_reproducible(model, 3);
    }
}

#[test]
fn a_sparse_layer_stores_only_what_is_written_and_kept() {
    let tend = |mut all: ResMut<SparseLayer<Clover>>| {
        let cells = [(5, 999_999), (7, 0), (2, 3), (1, 3)].map(|(x, y)| Cell::new(x, y));
        cells.iter().zip(1..).for_each(|(&cell, amount)| all[cell].0 = amount);
        assert_eq!(all.iter().map(|(_, clover)| clover.0).collect::<Vec<_>>(), [2, 4, 3, 1]);
        assert_eq!((all.remove(cells[0]), all.remove(cells[0])), (Some(Clover(1)), None));
        all.retain(|_, clover| clover.0 != 3);
        assert_eq!((cells.map(|cell| all[cell].0), all.len()), ([0, 2, 0, 4], 2));
        assert_eq!(all.get(Cell::new(0, 1_000_000)), None);
    };
    let model =
        meadow(0, 0, move |sim| _ = sim.sparse_layer::<Clover>("clover").phase("tend", tend));
    assert_eq!(run(model.dim(1_000_000), 1).steps_done(), 1);
}

#[test]
fn a_dense_layer_of_a_vast_grid_is_refused() {
    let model = meadow(0, 0, |sim| _ = sim.layer::<Clover>("clover"));
    assert_fails(model.dim(1_000_000), &["1000000 by 1000000", "limit", "sparse layer"]);
}
