use std::collections::BTreeMap;

use krab::prelude::*;

use crate::neighbourhoods::awkward_grids;
use crate::{assert_fails, assert_reproducible, meadow, run};

#[derive(Data, Default, Clone)]
struct Scent(f64);

fn strength(scent: &mut Scent) -> &mut f64 {
    &mut scent.0
}

#[test]
fn dense_and_sparse_diffusion_equal_handing_out_each_share() {
    let wide = [(Grid::new(150, 140, Edges::Torus), Hex as fn(u32) -> Neighbourhood)];
    for ((grid, shape), radius) in
        awkward_grids().chain(wide).flat_map(|case| [(case, 1), (case, 2)])
    {
        let shape = shape(radius);
        let in_the_open =
            Grid::new(9, 9, Edges::Bounded).neighbours(Cell::new(4, 4), shape).count();
        let spread = move |mut dense: ResMut<Layer<Scent>>,
                           mut sparse: ResMut<SparseLayer<Scent>>,
                           mut rng: ModelRng| {
            for cell in grid.random_cells(grid.cell_count().div_ceil(9) as usize, &mut rng) {
                dense[cell].0 += rng.random::<f64>();
                sparse[cell].0 = dense[cell].0;
            }
            let total = dense.sum(|scent| scent.0);
            let mut expected: BTreeMap<_, _> = grid.cells().map(|at| (at, dense[at].0)).collect();
            for from in grid.cells() {
                for to in grid.neighbours(from, shape) {
                    let gift = dense[from].0 * 0.6 / in_the_open as f64;
                    *expected.get_mut(&from).unwrap() -= gift;
                    *expected.get_mut(&to).unwrap() += gift;
                }
            }
            dense.diffuse(strength, 0.6, shape);
            sparse.diffuse(strength, 0.6, shape);
            assert!((dense.sum(|scent| scent.0) - total).abs() < 1e-12 * total);
            dense.decay(strength, 0.25);
            sparse.decay(strength, 0.25);
            for (cell, value) in expected {
                let errors = [dense[cell].0, sparse[cell].0].map(|got| (got - 0.75 * value).abs());
                assert!(errors.iter().all(|&error| error < 1e-12), "{cell}, {shape:?}, {grid:?}");
            }
        };
        let model = Model::new("scent", move |sim, _| {
            sim.constant(grid).layer::<Scent>("dense").sparse_layer::<Scent>("sparse");
            sim.phase("spread", spread);
        });
        assert_reproducible(model, 2);
    }
}

#[test]
fn a_drop_spreads_with_the_variance_of_a_random_walk() {
    let model = meadow(0, 0, |sim| {
        sim.layer::<Scent>("scent");
        sim.setup("drop", |mut scent: ResMut<Layer<Scent>>| scent[Cell::new(50, 50)].0 = 1.0);
        sim.phase("spread", |mut all: ResMut<Layer<Scent>>| {
            all.diffuse(strength, 0.4, VonNeumann(1))
        });
    });
    let variance = |scent: Res<Layer<Scent>>, grid: Res<Grid>| -> f64 {
        grid.cells().map(|cell| scent[cell].0 * f64::from(cell.x - 50).powi(2)).sum()
    };
    assert!((run(model.dim(101), 40).inspect(variance).unwrap() - 40.0 * 0.2).abs() < 1e-9);
}

#[test]
fn a_share_above_one_is_refused() {
    let fade = |mut scent: ResMut<Layer<Scent>>| scent.decay(strength, 1.5);
    let model = meadow(0, 0, move |sim| _ = sim.layer::<Scent>("scent").phase("fade", fade));
    assert_fails(model, &["share 1.5", "from 0 to 1"]);
}

#[derive(Data, Default)]
struct Effort(Option<f64>);

#[test]
fn least_costs_equal_relaxing_every_move_until_nothing_changes() {
    // Uphill differs from downhill, and some moves are free or barred.
    let cost = |from: Cell, to: Cell| {
        let level = (7 * from.x + 13 * from.y + 5 * to.x * to.y) % 9;
        (level < 6).then(|| f64::from(level) / 4.0)
    };
    for (edges, shape) in [(Edges::Bounded, VonNeumann(1)), (Edges::Torus, Moore(1))] {
        let (grid, goals) = (Grid::new(17, 12, edges), [Cell::new(0, 0), Cell::new(9, 4)]);
        let mut expected = BTreeMap::from_iter(goals.map(|goal| (goal, 0.0)));
        for from in grid.cells().flat_map(|_| grid.cells()) {
            let via = |to| Some(expected.get(&to)? + cost(from, to)?);
            let best = grid
                .neighbours(from, shape)
                .filter_map(via)
                .chain(expected.get(&from).copied())
                .reduce(f64::min);
            expected.extend(best.map(|best| (from, best)));
        }
        let survey = move |mut field: ResMut<Layer<Effort>>| {
            field.fill_costs(|effort| &mut effort.0, goals, shape, cost);
        };
        let model = Model::new("hills", move |sim, _| {
            sim.constant(grid).layer::<Effort>("effort").setup("survey", survey);
        });
        let reached = |field: Res<Layer<Effort>>| {
            BTreeMap::from_iter(field.iter().filter_map(|(cell, effort)| Some((cell, effort.0?))))
        };
        assert!(expected.len() > 100);
        assert_eq!(run(model, 0).inspect(reached).unwrap(), expected);
    }
    let downhill = |mut field: ResMut<Layer<Effort>>| {
        field.fill_costs(|effort| &mut effort.0, [Cell::new(0, 0)], Moore(1), |_, _| Some(-1.0));
    };
    let model =
        meadow(0, 0, move |sim| _ = sim.layer::<Effort>("effort").setup("survey", downhill));
    assert_fails(model, &["cannot cost -1", "0 or more"]);
}
