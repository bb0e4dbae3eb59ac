use krab::prelude::*;

use crate::with_rng;

fn plane(width: f32, height: f32, edges: Edges) -> Plane {
    Plane::new(Point::new(0.0, 0.0), Point::new(width, height), edges)
}

#[test]
fn moves_wrap_into_the_torus() {
    let origin = Point::new(0.0, 0.0);
    assert_eq!(
        plane(8.0, 6.0, Edges::Torus).shift(Point::new(7.0, 5.0), Vec2::new(1.0, 1.0)),
        origin
    );
    assert_eq!(
        plane(8.0, 6.0, Edges::Torus).shift(origin, Vec2::new(-17.0, 61.0)),
        Point::new(7.0, 1.0)
    );
    let wrapped = plane(1.0, 1.0, Edges::Torus).shift(origin, Vec2::new(-1e-9, -1e-17));
    assert!((0.0..1.0).contains(&wrapped.x) && (0.0..1.0).contains(&wrapped.y));
}

#[test]
fn moves_stop_just_inside_a_border() {
    let moved = plane(8.0, 6.0, Edges::Bounded).shift(Point::new(7.0, 5.0), Vec2::new(3.0, -9.0));
    assert_eq!(moved, Point::new(8f32.next_down(), 0.0));
}

#[test]
fn any_move_ends_on_the_plane() {
    with_rng(|rng| {
        for edges in [Edges::Torus, Edges::Bounded].repeat(20_000) {
            let mut number = || rng.random_range(-1.0..1.0) * 10f32.powi(rng.random_range(-9..5));
            let (min, by) = (Point::new(number(), number()), Vec2::new(number(), number()));
            let max =
                Point::new((min.x + number().abs()).next_up(), (min.y + number().abs()).next_up());
            let plane = Plane::new(min, max, edges);
            assert!(plane.contains(plane.shift(plane.random_point(rng), by)), "{plane:?}, {by:?}");
        }
    });
}

#[test]
fn offsets_take_the_short_way() {
    let (torus, bounded) = (plane(20.0, 20.0, Edges::Torus), plane(20.0, 20.0, Edges::Bounded));
    assert_eq!(torus.offset(Point::new(11.0, 11.0), Point::new(9.0, 9.0)), Vec2::new(-2.0, -2.0));
    assert_eq!(torus.offset(Point::new(19.0, 0.0), Point::new(1.0, 0.0)), Vec2::new(2.0, 0.0));
    assert_eq!(torus.offset(Point::new(0.0, 1.0), Point::new(0.0, 19.0)), Vec2::new(0.0, -2.0));
    assert_eq!(bounded.offset(Point::new(19.0, 0.0), Point::new(1.0, 0.0)), Vec2::new(-18.0, 0.0));
}

#[test]
fn unit_vectors_have_length_one_and_favour_no_direction() {
    with_rng(|rng| {
        let mut sectors = [0u32; 24];
        for _ in 0..240_000 {
            let unit = Vec2::<f32>::random_unit(rng);
            assert!((unit.length() - 1.0).abs() < 3e-7);
            sectors[(unit.y.atan2(unit.x).to_degrees() + 360.0) as usize / 15 % 24] += 1;
        }
        assert!(sectors.iter().all(|count| count.abs_diff(10_000) < 400), "{sectors:?}");
    });
}

#[test]
fn any_vector_but_zero_can_be_given_a_length() {
    for scale in [1e-30, 1.0, 1e30] {
        assert!(
            (Vec2::new(3.0 * scale, -4.0 * scale).with_length(10.0) - Vec2::new(6.0, -8.0))
                .length()
                < 1e-5
        );
    }
    assert_eq!(Vec2::ZERO.with_length(10.0), Vec2::ZERO);
}
