use std::collections::{BTreeMap, BTreeSet};

use krab::prelude::*;

use crate::{Hare, Score, animals, assert_fails, meadow, run};

#[derive(Data, Default, Clone, Copy, Debug, PartialEq)]
struct Soil {
    count: i64,
    weight: f32,
}

fn soil(hares: usize, declare: impl Fn(&mut Builder) + Send + Sync + 'static) -> Model {
    meadow(hares, 0, move |sim| declare(sim.layer::<Soil>("soil")))
}

fn cells(sim: &mut Simulation) -> BTreeMap<Cell, Soil> {
    sim.inspect(|layer: Res<Layer<Soil>>| {
        layer.iter().map(|(cell, soil)| (cell, *soil)).collect::<BTreeMap<_, _>>()
    })
    .unwrap()
}

#[test]
fn a_pass_visits_each_cell_once_under_its_own_name() {
    for (width, height) in [(1, 1), (1, 40_000), (70_000, 1), (301, 299)] {
        let model = soil(0, |sim| {
            sim.phase("number", |mut layer: ResMut<Layer<Soil>>| {
                layer.par_each(|patch, soil| {
                    soil.count += i64::from(patch.cell().x) * 100_000 + i64::from(patch.cell().y)
                });
            });
        });
        let cells = cells(&mut run(model.dim(width).dim_y(height).threads(3), 1));
        assert_eq!(cells.len(), (width * height) as usize);
        assert!(
            cells
                .iter()
                .all(|(cell, soil)| soil.count == i64::from(cell.x) * 100_000 + i64::from(cell.y))
        );
    }
}

#[test]
fn cells_draw_their_own_numbers_and_are_part_of_the_hash() {
    let model = soil(0, |sim| {
        sim.phase("draw", |mut layer: ResMut<Layer<Soil>>| {
            layer.par_each(|patch, soil| soil.count = patch.rng().random())
        });
    })
    .dim(300);
    let mut sim = run(model.clone().threads(1), 1);
    assert_eq!(
        cells(&mut sim).values().map(|soil| soil.count).collect::<BTreeSet<_>>().len(),
        90_000
    );
    assert_eq!(sim.state_hash(), run(model.clone().threads(3), 1).state_hash());
    assert_ne!(sim.state_hash(), run(model.seed(1), 1).state_hash());
}

#[test]
fn a_cell_outside_is_refused_and_not_read_as_another() {
    let model = soil(0, |sim| {
        sim.phase("look", |layer: Res<Layer<Soil>>| {
            assert!(
                [Cell::new(0, 4), Cell::new(9, 0), Cell::new(-1, 1)]
                    .iter()
                    .all(|&cell| layer.get(cell).is_none())
            );
            _ = layer[Cell::new(0, 4)];
        });
    });
    assert_fails(model.clone().dim(9).dim_y(4), &["(0, 4) is outside the 9 by 4 grid"]);
    assert_fails(model.dim(5000).memory_limit(1 << 20), &["the layer `soil`", "not enough memory"]);
}

#[test]
fn claims_on_one_cell_take_turns_in_the_order_of_the_lot() {
    for (hares, dim) in [(0, 2), (9000, 2), (9000, 100), (300, 100)] {
        let model = soil(hares, |sim| {
            sim.phase("thin", |mut hares: Agents<Hare>| {
                hares.par_each(|me, ()| {
                    if me.rng().random_bool(0.2) {
                        me.die()
                    }
                })
            });
            sim.phase(
                "claim",
                |mut hares: Agents<Hare, &mut Score>,
                 bags: BagGrid<Hare>,
                 mut layer: ResMut<Layer<Soil>>| {
                    let lot = bags.lot("turn");
                    let turns = layer.claim(&bags, &mut hares, "turn", |me, score, soil| {
                        assert_eq!(soil.count, lot.place(me) as i64);
                        soil.count += 1;
                        score.0 += 1;
                        true
                    });
                    assert_eq!(turns, hares.len());
                },
            );
        });
        let mut sim = run(model.dim(dim).threads(4), 1);
        let mut counts = cells(&mut sim);
        for (_, cell, score) in animals::<Hare>(&mut sim) {
            assert_eq!(score, 0);
            counts.get_mut(&cell).unwrap().count -= 1;
        }
        assert!(counts.values().all(|soil| soil.count == 0));
    }
}

#[test]
fn deposits_are_exact_whatever_their_order() {
    // A running sum in f32 would lose the small amounts between the two large ones.
    let amounts = |id: u64| [1e30, (id % 7) as f32, -1e30];
    for (hares, dim) in [(0, 2), (9000, 1), (9000, 40), (20_000, 400)] {
        let model = soil(hares, move |sim| {
            sim.phase(
                "drop",
                move |mut hares: Agents<Hare, &Cell>, mut layer: ResMut<Layer<Soil>>| {
                    layer.deposit(
                        |soil| &mut soil.weight,
                        |soil| {
                            hares.par_each(|me, &cell| {
                                amounts(me.id().get())
                                    .into_iter()
                                    .for_each(|amount| soil.add(cell, amount))
                            })
                        },
                    );
                    layer.deposit(
                        |soil| &mut soil.count,
                        |soil| hares.par_each(|_, &cell| soil.add(Cell::new(cell.y, cell.x), 1)),
                    );
                },
            );
        });
        let mut sim = run(model.dim(dim).threads(4), 2);
        let mut expected: BTreeMap<_, _> =
            cells(&mut sim).into_keys().map(|cell| (cell, Soil::default())).collect();
        for (id, cell, _) in animals::<Hare>(&mut sim) {
            expected.get_mut(&cell).unwrap().weight += 2.0 * amounts(id as u64)[1];
            expected.get_mut(&Cell::new(cell.y, cell.x)).unwrap().count += 2;
        }
        assert_eq!(cells(&mut sim), expected);
    }
}

#[test]
fn deposits_that_overflow_name_the_cell() {
    let flood = |mut layer: ResMut<Layer<Soil>>| {
        layer.deposit(|soil| &mut soil.count, |soil| soil.add(Cell::new(2, 3), i64::MAX))
    };
    assert_fails(soil(0, move |sim| _ = sim.phase("flood", flood)), &["step 2", "(2, 3)", "`i64`"]);
}
