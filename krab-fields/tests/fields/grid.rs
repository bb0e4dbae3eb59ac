use std::collections::BTreeMap;

use krab::prelude::*;

use crate::with_rng;

#[test]
fn shifts_wrap_on_a_torus_and_stop_at_a_border() {
    let (torus, bounded) = (Grid::new(10, 4, Edges::Torus), Grid::new(10, 4, Edges::Bounded));
    let corner = Cell::new(0, 0);
    for ((dx, dy), (x, y)) in
        [((1, 0), (1, 0)), ((-1, 0), (9, 0)), ((0, -1), (0, 3)), ((-31, 9), (9, 1))]
    {
        assert_eq!(torus.shift(corner, dx, dy), Some(Cell::new(x, y)));
        assert_eq!(bounded.shift(corner, dx, dy), ((dx, dy) == (x, y)).then_some(Cell::new(x, y)));
    }
    assert_eq!(torus.shift(Cell::new(9, 3), i32::MAX, i32::MIN), Some(Cell::new(6, 3)));
    assert_eq!(bounded.shift(Cell::new(9, 3), i32::MAX, 0), None);
    assert!(!bounded.contains(Cell::new(0, 4)) && !bounded.contains(Cell::new(10, 0)));
}

fn assert_uniform(expected: &[Cell], mut draw: impl FnMut() -> Cell) {
    let mut counts = BTreeMap::new();
    (0..400 * expected.len()).for_each(|_| *counts.entry(draw()).or_insert(0u32) += 1);
    assert_eq!(counts.keys().copied().collect::<Vec<_>>(), expected);
    assert!(counts.values().all(|count| count.abs_diff(400) < 100), "{counts:?}");
}

#[test]
fn random_cells_are_uniform_over_exactly_the_right_ones() {
    with_rng(|rng| {
        for (width, height, edges) in [(1, 1), (2, 2), (4, 4), (7, 5)]
            .into_iter()
            .flat_map(|(w, h)| [(w, h, Edges::Torus), (w, h, Edges::Bounded)])
        {
            let grid = Grid::new(width as u32, height as u32, edges);
            let all: Vec<_> =
                (0..width).flat_map(|x| (0..height).map(move |y| Cell::new(x, y))).collect();
            assert_uniform(&all, || grid.random_cell(rng));
            let apart = |a: i32, b: i32, side: i32| match edges {
                Edges::Torus => (a - b).abs().min(side - (a - b).abs()),
                _ => (a - b).abs(),
            };
            for (&from, radius) in
                all.iter().flat_map(|from| [0, 1, 4].map(|radius| (from, radius)))
            {
                let near = |to: &Cell| {
                    apart(from.x, to.x, width).max(apart(from.y, to.y, height)) <= radius
                };
                let nearby: Vec<_> = all.iter().copied().filter(near).collect();
                assert_uniform(&nearby, || grid.random_nearby(from, radius as u16, rng));
            }
        }
    });
}
