//! What the spaces find around a cell, against a loop over `Grid::neighbours`.

use std::collections::BTreeMap;
use std::fmt::Debug;

use krab::prelude::*;

use crate::neighbourhoods::SHAPES;
use crate::{ALL_EDGES, Fox, Hare, Score, assert_uniform, run, with_rng};

#[derive(Data, Default, Debug, PartialEq)]
struct Number(i32);

/// Fails unless `query` gives the `expected`, in order, however its results are taken.
#[track_caller]
fn assert_gives<T: PartialEq + Debug + Copy, I: Iterator<Item = T>>(
    query: impl Fn() -> I,
    expected: &[T],
) {
    let (mut stepped, mut folded) = (query(), query());
    assert_eq!(Vec::from_iter(std::iter::from_fn(|| stepped.next())), expected);
    let mut all = Vec::from_iter(folded.next());
    folded.for_each(|item| all.push(item));
    assert_eq!(all, expected);
    assert_eq!(query().count(), expected.len());
    let (least, most) = query().size_hint();
    assert!(least <= expected.len() && most.is_none_or(|most| most >= expected.len()));
    for nth in [0, expected.len() / 3, expected.len().saturating_sub(1), expected.len()] {
        let mut rest = query();
        assert_eq!(
            (rest.nth(nth), rest.next()),
            (expected.get(nth).copied(), expected.get(nth + 1).copied())
        );
    }
}

/// Centres in the corners, near them and far from them, with radii on both sides of each limit of the bitmaps.
fn queries(grid: Grid) -> impl Iterator<Item = (Cell, Neighbourhood)> {
    let last = Cell::new(grid.width() as i32 - 1, grid.height() as i32 - 1);
    let centres = [
        (0, 0),
        (1, 9),
        (7, 7),
        (16, 15),
        (last.x - 7, last.y - 7),
        (last.x - 2, 12),
        (last.x, last.y),
    ];
    let shapes = SHAPES.into_iter().flat_map(|shape| [0, 1, 2, 3, 6, 7, 8, 14].map(shape));
    shapes
        .flat_map(move |shape| centres.map(|(x, y)| (Cell::new(x, y), shape)))
        .filter(move |&(cell, _)| grid.contains(cell))
}

/// The last grid is so large that its spaces are sparse.
fn grids() -> impl Iterator<Item = Grid> {
    let sizes = [(5, 4), (67, 32), (100_000, 100_000)];
    sizes
        .into_iter()
        .flat_map(|(width, height)| ALL_EDGES.map(|edges| Grid::new(width, height, edges)))
}

/// Hares and foxes on two thirds of the cells near the corners, one to a cell, and `more_hares` on the hares' cells.
fn settled(
    grid: Grid,
    more_hares: usize,
    declare: impl Fn(&mut Builder) + Send + Sync + 'static,
) -> Model {
    let populate = move |mut spawner: Spawner, mut rng: ModelRng| {
        let near_an_edge = |side: u32| {
            (0..side.min(34)).chain(side.saturating_sub(33).max(34)..side).map(|along| along as i32)
        };
        for cell in near_an_edge(grid.height())
            .flat_map(|y| near_an_edge(grid.width()).map(move |x| Cell::new(x, y)))
        {
            match rng.random_range(0..3) {
                0 => (0..=rng.random_range(0..=more_hares))
                    .for_each(|_| spawner.spawn(Hare(cell, Score(0)))),
                1 => spawner.spawn(Fox(cell, Score(0))),
                _ => {}
            }
        }
    };
    Model::new("around", move |sim, _| {
        sim.constant(grid)
            .agents::<Hare>("hares")
            .agents::<Fox>("foxes")
            .setup("populate", populate);
        declare(sim);
    })
}

fn check_occupants<Ks: krab::Kinds>(
    grid: Grid,
    town: &krab::spaces::Occupants<Ks>,
    cell_of: impl Fn(Member) -> Cell,
) {
    for (cell, shape) in queries(grid) {
        let (empty, taken): (Vec<_>, Vec<_>) =
            grid.neighbours(cell, shape).partition(|&cell| town.is_empty(cell));
        assert_gives(|| town.empty_neighbours(cell, shape), &empty);
        assert_gives(
            || town.neighbours(cell, shape),
            &Vec::from_iter(taken.iter().map(|&cell| town.occupant(cell).unwrap())),
        );
        assert!(town.neighbours(cell, shape).map(&cell_of).eq(taken));
    }
}

#[test]
fn occupants_and_empty_cells_in_passes_and_after_moves_in_a_scene() {
    for grid in grids() {
        let in_a_pass = move |town: Occupancy<(Hare, Fox)>,
                              hares: Agents<Hare, &Cell>,
                              foxes: Agents<Fox, &Cell>| {
            check_occupants(grid, &town, |animal| {
                *hares.get(animal).or(foxes.get(animal)).unwrap()
            });
        };
        let in_a_scene = move |mut scene: Scene| {
            scene.each_shuffled::<Fox>(|scene, me, rng| {
                _ = scene.move_to(me, grid.random_nearby(*scene.read(me), 2, rng))
            });
            check_occupants(grid, scene.occupancy::<(Hare, Fox)>(), |animal| *scene.read(animal));
        };
        run(
            settled(grid, 0, move |sim| {
                _ = sim
                    .occupancy::<(Hare, Fox)>()
                    .phase("pass", in_a_pass)
                    .phase("scene", in_a_scene)
            }),
            1,
        );
    }
}

#[test]
fn the_occupants_of_one_kind_are_of_that_kind() {
    for grid in grids().step_by(4) {
        let check = move |scene: Scene| {
            check_occupants(grid, scene.occupancy::<Fox>(), |fox| *scene.read(fox))
        };
        run(settled(grid, 0, move |sim| _ = sim.occupancy::<Fox>().phase("check", check)), 1);
    }
}

#[test]
fn bags_in_passes_and_scenes() {
    macro_rules! check {
        ($grid:ident, $bags:expr) => {
            for (cell, shape) in queries($grid) {
                let around = || $grid.neighbours(cell, shape);
                let hares = Vec::from_iter(around().flat_map(|cell| $bags.members(cell)));
                assert_gives(|| $bags.neighbours(cell, shape), &hares);
                assert_eq!($bags.count_neighbours(cell, shape), hares.len());
                assert!(
                    $bags
                        .empty_neighbours(cell, shape)
                        .eq(around().filter(|&cell| $bags.count(cell) == 0))
                );
            }
        };
    }
    for grid in grids().step_by(3) {
        let (in_a_pass, in_a_scene) = (
            move |bags: BagGrid<Hare>| check!(grid, bags),
            move |scene: Scene| check!(grid, scene.bag_grid::<Hare>()),
        );
        run(
            settled(grid, 2, move |sim| {
                _ = sim.bag_grid::<Hare>().phase("pass", in_a_pass).phase("scene", in_a_scene)
            }),
            1,
        );
    }
}

#[test]
fn the_values_of_a_layer() {
    for grid in grids().take(8) {
        let check = move |mut numbers: ResMut<Layer<Number>>| {
            numbers.par_each(|patch, number| number.0 = 1000 * patch.cell().x + patch.cell().y);
            for (cell, shape) in queries(grid) {
                assert_gives(
                    || numbers.neighbours(cell, shape),
                    &Vec::from_iter(
                        grid.neighbours(cell, shape).map(|cell| (cell, &numbers[cell])),
                    ),
                );
            }
        };
        run(
            settled(grid, 0, move |sim| _ = sim.layer::<Number>("numbers").phase("check", check)),
            1,
        );
    }
}

#[test]
fn a_random_result_is_uniform_with_or_without_a_filter() {
    with_rng(|rng| {
        assert_uniform(&[0, 1, 2, 3, 4], || (0..5).random_one(rng).unwrap());
        let even: Vec<_> = (0..80).step_by(2).collect();
        assert_uniform(&even, || (0..80).filter(|number| number % 2 == 0).random_one(rng).unwrap());
        assert_eq!(
            ((0..0).random_one(rng), (0..5).filter(|_| false).random_one(rng)),
            (None, None)
        );
    });
}

#[test]
fn a_random_empty_cell_does_not_depend_on_how_the_grid_is_stored() {
    let draws = |side| {
        let populate = |mut spawner: Spawner| {
            spawner.spawn_n(100, |me| {
                Hare(Cell::new(me.index() as i32 % 20, me.index() as i32 / 5), Score(0))
            })
        };
        let draw = |mut hares: Agents<Hare, (&Cell, &mut Score)>, town: Occupancy<Hare>| {
            hares.par_each(|me, (&cell, score)| {
                let gap = town.empty_neighbours(cell, VonNeumann(4)).random_one(me.rng()).unwrap();
                score.0 = i64::from(1000 * gap.x + gap.y);
            });
        };
        let model = Model::new("gaps", move |sim, _| {
            sim.grid(Edges::Bounded)
                .agents::<Hare>("hares")
                .occupancy::<Hare>()
                .setup("populate", populate)
                .phase("draw", draw);
        });
        BTreeMap::from_iter(
            crate::animals::<Hare>(&mut run(model.dim(side), 1))
                .into_iter()
                .map(|(id, _, score)| (id, score)),
        )
    };
    assert_eq!(draws(40), draws(1_000_000));
}
