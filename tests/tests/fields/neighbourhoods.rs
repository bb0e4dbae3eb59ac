use std::collections::BTreeMap;

use krab::prelude::*;

use crate::{ALL_EDGES, assert_fails, assert_uniform, meadow, run, sorted, with_rng, wraps};

pub(crate) const SHAPES: [fn(u32) -> Neighbourhood; 3] = [Moore, VonNeumann, Hex];

/// Small, narrow and oblong grids, each with the shapes that fit it.
pub(crate) fn awkward_grids() -> impl Iterator<Item = (Grid, fn(u32) -> Neighbourhood)> {
    let sizes = [(1, 1), (2, 2), (1, 6), (7, 1), (3, 4), (4, 4), (5, 5), (10, 4), (9, 12)];
    let both = |(width, height)| ALL_EDGES.map(|e| Grid::new(width, height, e));
    let all = sizes.into_iter().flat_map(both).flat_map(|grid| SHAPES.map(|shape| (grid, shape)));
    all.filter(|(grid, shape)| {
        shape(1) != Hex(1) || !wraps(grid.edges(), "y") || grid.height() % 2 == 0
    })
}

/// The fewest single steps from `from` to each open cell, by a flood over listed directions.
fn flood(
    grid: Grid,
    from: &[Cell],
    unit: Neighbourhood,
    is_open: impl Fn(Cell) -> bool,
) -> BTreeMap<Cell, u32> {
    let mut steps: BTreeMap<_, _> = from.iter().map(|&cell| (cell, 0)).collect();
    let mut queue = std::collections::VecDeque::from(from.to_vec());
    while let Some(cell) = queue.pop_front() {
        let lean = if cell.y % 2 == 1 { 1 } else { -1 };
        let corners = match unit {
            Moore(_) => vec![(1, 1), (1, -1), (-1, 1), (-1, -1)],
            Hex(_) => vec![(lean, 1), (lean, -1)],
            _ => vec![],
        };
        for (dx, dy) in corners.into_iter().chain([(1, 0), (-1, 0), (0, 1), (0, -1)]) {
            let is_new = |next: &Cell| is_open(*next) && !steps.contains_key(next);
            if let Some(next) = grid.shift(cell, dx, dy).filter(is_new) {
                steps.insert(next, steps[&cell] + 1);
                queue.push_back(next);
            }
        }
    }
    steps
}

#[test]
fn known_neighbourhoods() {
    let count = |side, edges, at, shape| Grid::new(side, side, edges).neighbours(at, shape).count();
    let (corner, middle) = (Cell::new(0, 0), Cell::new(5, 5));
    assert_eq!(count(11, Edges::Bounded, middle, Moore(2)), 24);
    assert_eq!(count(11, Edges::Bounded, middle, VonNeumann(2)), 12);
    assert_eq!(count(2, Edges::Torus, corner, Moore(1)), 3);
    assert_eq!(count(4, Edges::Torus, corner, Moore(4)), 15);
    assert_eq!(
        sorted(Grid::new(10, 4, Edges::Torus).neighbours(corner, VonNeumann(1))),
        [(0, 1), (0, 3), (1, 0), (9, 0)].map(|(x, y)| Cell::new(x, y))
    );
    let hive = Grid::new(6, 6, Edges::Torus);
    for cell in hive.cells() {
        let mutual = |&other: &Cell| hive.neighbours(other, Hex(1)).any(|back| back == cell);
        let mutual = sorted(hive.neighbours(cell, Hex(1)).filter(mutual));
        assert!(mutual.len() == 6 && mutual.is_sorted_by(|a, b| a < b));
    }
}

#[test]
fn neighbours_come_row_by_row_however_they_are_taken() {
    for (grid, shape) in awkward_grids() {
        for (from, radius) in grid.cells().flat_map(|cell| [(cell, 1), (cell, 2)]) {
            let mut all = grid.neighbours(from, shape(radius));
            let one_by_one = Vec::from_iter(std::iter::from_fn(|| all.next()));
            let mut all = grid.neighbours(from, shape(radius));
            let mut folded = Vec::from_iter(all.next());
            all.for_each(|cell| folded.push(cell));
            assert_eq!(folded, one_by_one);
            if grid.edges() == Edges::Bounded {
                assert!(folded.is_sorted_by_key(|cell| (cell.y, cell.x)), "{from} in {grid:?}");
            }
        }
    }
}

#[test]
fn neighbours_and_distances_equal_a_flood() {
    for (grid, shape) in awkward_grids() {
        for from in grid.cells() {
            let steps = flood(grid, &[from], shape(1), |_| true);
            for radius in [0, 1, 2, 3, 5, 20, u32::MAX] {
                let near = steps.keys().copied().filter(|to| (1..=radius).contains(&steps[to]));
                let what = format!("{:?} of {from} in {grid:?}", shape(radius));
                assert_eq!(sorted(grid.neighbours(from, shape(radius))), sorted(near), "{what}");
                for (&to, steps) in steps.iter().filter(|_| radius > 0) {
                    assert_eq!(
                        grid.distance(from, to, shape(radius)),
                        steps.div_ceil(radius),
                        "{what}"
                    );
                    let (dx, dy) = grid.offset(from, to);
                    assert_eq!(grid.shift(from, dx, dy), Some(to));
                }
            }
        }
    }
}

#[test]
fn a_random_neighbour_is_uniform_over_exactly_the_neighbours() {
    with_rng(|rng| {
        for (grid, shape) in awkward_grids().filter(|(grid, _)| grid.cell_count() < 50) {
            for (from, radius) in grid.cells().step_by(3).flat_map(|at| [0, 1, 3].map(|r| (at, r)))
            {
                let mut expected = sorted(grid.neighbours(from, shape(radius)));
                expected.extend(expected.is_empty().then_some(from));
                assert_uniform(&expected, || grid.random_neighbour(from, shape(radius), rng));
            }
        }
    });
}

#[test]
fn paths_are_open_connected_and_as_short_as_a_flood() {
    with_rng(|rng| {
        for (grid, shape) in awkward_grids().flat_map(|case| [case; 4]) {
            let walls = grid.random_cells(grid.cell_count() as usize * 3 / 10, rng);
            let (from, is_open) = (grid.random_cell(rng), |cell| !walls.contains(&cell));
            let steps = flood(grid, &[from], shape(1), is_open);
            for to in grid.cells() {
                let path = grid.shortest_path(from, to, shape(1), is_open);
                assert_eq!(path.as_ref().map(|path| path.len() as u32), steps.get(&to).copied());
                let walk = |at, next| {
                    assert!(is_open(next) && grid.neighbours(at, shape(1)).any(|one| one == next));
                    next
                };
                assert!(path.is_none_or(|path| path.into_iter().fold(from, walk) == to));
            }
        }
    });
}

#[test]
fn a_layer_of_distances_equals_a_flood() {
    #[derive(Data, Default)]
    struct Way(Option<u32>);

    for (grid, shape) in awkward_grids() {
        let find = move |mut ways: ResMut<Layer<Way>>, mut rng: ModelRng| {
            let walls = grid.random_cells(grid.cell_count() as usize / 3, &mut rng);
            let is_open = |cell| !walls.contains(&cell);
            let goals = [(); 2].map(|()| grid.random_cell(&mut rng));
            ways.fill_distances(|way| &mut way.0, goals, shape(1), |cell, _| is_open(cell));
            let open_goals: Vec<_> = goals.into_iter().filter(|&goal| is_open(goal)).collect();
            let steps = flood(grid, &open_goals, shape(1), is_open);
            assert!(grid.cells().all(|cell| ways[cell].0 == steps.get(&cell).copied()));
        };
        let model = Model::new("maze", move |sim, _| {
            sim.constant(grid).layer::<Way>("ways").phase("find", find);
        });
        assert_eq!(run(model, 3).steps_done(), 3);
    }
}

#[test]
fn an_odd_torus_of_hexagons_and_a_cell_outside_are_refused() {
    let looks = |grid: Grid, cell| {
        meadow(0, 0, move |sim| _ = sim.phase("look", move || _ = grid.neighbours(cell, Hex(1))))
    };
    assert_fails(looks(Grid::new(5, 5, Edges::Torus), Cell::new(0, 0)), &["even height"]);
    assert_fails(looks(Grid::new(9, 4, Edges::Bounded), Cell::new(0, 4)), &["(0, 4) is outside"]);
}
