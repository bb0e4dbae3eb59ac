use krab::prelude::*;

use crate::{assert_fails, assert_uniform, meadow, sorted, with_rng};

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

#[test]
fn random_cells_are_uniform_over_exactly_the_right_ones() {
    with_rng(|rng| {
        for (width, height, edges) in [(1, 1), (2, 2), (4, 4), (7, 5)]
            .into_iter()
            .flat_map(|(w, h)| crate::ALL_EDGES.map(|edges| (w, h, edges)))
        {
            let grid = Grid::new(width as u32, height as u32, edges);
            let all: Vec<_> =
                (0..width).flat_map(|x| (0..height).map(move |y| Cell::new(x, y))).collect();
            assert_uniform(&all, || grid.random_cell(rng));
            let apart = |a: i32, b: i32, side: i32, axis| match crate::wraps(edges, axis) {
                true => (a - b).abs().min(side - (a - b).abs()),
                false => (a - b).abs(),
            };
            for (&from, radius) in
                all.iter().flat_map(|from| [0, 1, 4].map(|radius| (from, radius)))
            {
                let near = |to: &Cell| {
                    apart(from.x, to.x, width, "x").max(apart(from.y, to.y, height, "y")) <= radius
                };
                let nearby: Vec<_> = all.iter().copied().filter(near).collect();
                assert_uniform(&nearby, || grid.random_nearby(from, radius as u16, rng));
            }
        }
    });
}

#[test]
fn a_list_of_random_cells_has_none_twice_and_favours_none() {
    with_rng(|rng| {
        let grid = Grid::new(6, 4, Edges::Bounded);
        let all: Vec<_> = grid.cells().collect();
        for count in [1, 3, 4, 24] {
            assert_uniform(&all, || {
                let cells = grid.random_cells(count, rng);
                assert!(sorted(&cells).is_sorted_by(|a, b| a < b) && cells.len() == count);
                cells[count - 1]
            });
        }
    });
    let crowd = |grid: Res<Grid>, mut rng: ModelRng| _ = grid.random_cells(10, &mut rng);
    let model = meadow(0, 0, move |sim| _ = sim.setup("crowd", crowd));
    assert_fails(model.dim(3), &["10 agents do not fit 3 by 3", "larger world"]);
}

#[test]
fn a_cylinder_wraps_along_one_axis_only() {
    let (across, down) = (Grid::new(10, 4, Edges::WrapX), Grid::new(10, 4, Edges::WrapY));
    let (first, last) = (Cell::new(0, 0), Cell::new(9, 3));
    assert_eq!(
        [(-1, 0), (0, -1), (-1, -1)].map(|(dx, dy)| across.shift(first, dx, dy)),
        [Some(Cell::new(9, 0)), None, None]
    );
    assert_eq!(
        [(-1, 0), (0, -1), (-1, -1)].map(|(dx, dy)| down.shift(first, dx, dy)),
        [None, Some(Cell::new(0, 3)), None]
    );
    assert_eq!([across.offset(first, last), down.offset(first, last)], [(-1, 3), (9, -1)]);

    let plane = |edges| Plane::new(Point::new(0.0, 0.0), Point::new(10.0, 4.0), edges);
    let shifted = |edges| plane(edges).shift(Point::new(0.5, 0.5), Vec2::new(-1.0, -1.0));
    assert_eq!(
        [Edges::WrapX, Edges::WrapY].map(shifted),
        [Point::new(9.5, 0.0), Point::new(0.0, 3.5)]
    );
}
