use std::collections::BTreeMap;

use krab::bevy_ecs::prelude::{Commands, Entity};
use krab::prelude::*;

use crate::{Fox, Hare, Score, assert_fails, meadow, run};

fn compare_with_brute_force(hares: Agents<Hare, &Cell>, bags: BagGrid<Hare>, grid: Res<Grid>) {
    let mut expected = BTreeMap::<_, Vec<_>>::new();
    hares.iter().for_each(|(id, &cell)| expected.entry(cell).or_default().push(id));
    for cell in (0..grid.width() as i32)
        .flat_map(|x| (0..grid.height() as i32).map(move |y| Cell::new(x, y)))
    {
        let ids = expected.remove(&cell).unwrap_or_default();
        assert_eq!(bags.members(cell).map(|hare| hare.id()).collect::<Vec<_>>(), ids);
        assert_eq!(bags.count(cell), ids.len());
        assert!(bags.members(cell).all(|hare| hares.get(hare) == Some(&cell)));
    }
}

fn live(mut hares: Agents<Hare, &Cell>) {
    hares.par_each(|me, cell| match me.rng().random_range(0..8) {
        0 => me.die(),
        1 => me.spawn(Hare(*cell, Score(0))),
        _ => {}
    });
}

#[test]
fn bags_equal_brute_force_after_moves_deaths_and_births() {
    #[derive(Component)]
    struct Tag;

    let sizes = [(0, 3, 3), (1, 1, 1), (300, 1, 40), (9000, 2, 2), (9000, 150, 70), (5000, 60, 60)];
    for (seed, (hares, width, height)) in (0..).zip(sizes) {
        let model = meadow(hares, 0, |sim| {
            sim.phase("walk", |mut hares: Agents<Hare, &mut Cell>, grid: Res<Grid>| {
                hares.par_each(|me, cell| *cell = grid.random_nearby(*cell, 2, me.rng()));
            })
            .every(2);
            sim.phase("moved", compare_with_brute_force).phase("live", live);
            sim.phase("died", compare_with_brute_force).phase("live_again", live);
            // Spreads the kind over two tables.
            let tag = |all: Query<Entity, With<Is<Hare>>>, mut commands: Commands| {
                all.iter().step_by(3).for_each(|hare| _ = commands.entity(hare).insert(Tag));
            };
            sim.optional::<Tag>("tag")
                .phase("tag", tag)
                .every(9)
                .phase("tagged", compare_with_brute_force);
        });
        assert_eq!(run(model.dim(width).dim_y(height).seed(seed).threads(4), 14).steps_done(), 14);
    }
}

#[test]
fn bags_show_the_start_of_the_phase() {
    let model = meadow(50, 0, |sim| {
        sim.phase("leave", |mut hares: Agents<Hare, &mut Cell>, bags: BagGrid<Hare>| {
            hares.par_each(|_, cell| *cell = Cell::new(9, 9));
            assert_eq!(bags.count(Cell::new(0, 0)), 50);
        });
    });
    assert_eq!(run(model.dim(1), 1).steps_done(), 1);
}

#[test]
fn bags_are_built_only_for_those_who_read_them() {
    let sim = run(meadow(5, 5, |sim| _ = sim.phase("look", |_: BagGrid<Fox>| {})), 2);
    let rows: Vec<_> = sim.profile().into_iter().map(|(name, _)| name).collect();
    assert_eq!(rows, ["look", "rebuild foxes bags", "settle"]);
}

#[test]
fn a_cell_outside_the_grid_is_refused() {
    let stray = meadow(3, 0, |sim| {
        sim.phase("stray", |mut hares: Agents<Hare, &mut Cell>| {
            *hares.get_mut(AgentId::new(1)).unwrap() = Cell::new(0, 4)
        });
        sim.phase("look", |_: BagGrid<Hare>| {});
    });
    assert_fails(stray.dim(9).dim_y(4), &["agent 1", "(0, 4)", "9 by 4", "`stray`", "step 1"]);
    let query = meadow(3, 0, |sim| {
        _ = sim.phase("look", |bags: BagGrid<Hare>| _ = bags.count(Cell::new(9, 0)))
    });
    assert_fails(query.dim(9), &["(9, 0) is outside"]);
}

#[test]
fn a_grid_that_cannot_be_stored_is_refused() {
    let model = meadow(1, 0, |sim| _ = sim.phase("look", |_: BagGrid<Hare>| {}));
    assert_fails(model.clone().dim(1_000_000), &["1000000 by 1000000", "limit"]);
    assert_fails(
        model.dim(5000).memory_limit(1 << 20),
        &["a bag grid for hares", "not enough memory"],
    );
    let no_grid = Model::new("none", |sim, _| _ = sim.agents::<Hare>("hares").bag_grid::<Hare>());
    assert_fails(no_grid, &["sim.grid("]);
}
