use std::collections::BTreeMap;

use krab::Is;
use krab::bevy_ecs::prelude::{Commands, Entity, Query, With};
use krab::prelude::*;

use crate::{Fox, Hare, Score, assert_fails, assert_reproducible, assert_uniform, meadow, run};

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
    let model = meadow(100_000, 0, |sim| _ = sim.phase("look", |_: BagGrid<Hare>| {}));
    assert_fails(
        model.dim(5000).memory_limit(50 << 20),
        &["a bag grid for hares", "not enough memory"],
    );
    let no_grid = Model::new("none", |sim, _| _ = sim.agents::<Hare>("hares").bag_grid::<Hare>());
    assert_fails(no_grid, &["sim.grid("]);
}

/// Moves, breeds and kills one at a time, and compares the bags with brute force after each turn.
fn stir(mut scene: Scene, grid: Res<Grid>) {
    scene.each_shuffled::<(Hare, Fox)>(|scene, me, rng| {
        let from = *scene.read::<Cell>(me);
        let to = grid.random_nearby(from, 1, rng);
        match rng.random_range(0..6) {
            0 => _ = scene.spawn(Hare(to, Score(0))),
            1 => _ = scene.bag_grid::<Hare>().random_member(to, rng).map(|prey| scene.kill(prey)),
            _ => assert!(scene.move_to(me, to)),
        }
        for cell in [from, to] {
            let mut expected = scene.members::<Hare>();
            expected.retain(|&hare| *scene.read::<Cell>(hare) == cell);
            assert_eq!(scene.bag_grid::<Hare>().members(cell).collect::<Vec<_>>(), expected);
            assert_eq!(scene.bag_grid::<Hare>().count(cell), expected.len());
        }
    });
}

#[test]
fn a_scene_sees_its_bags_as_they_are_whatever_passes_do_between() {
    for side in [1, 3, 12, 1_000_000] {
        let model = meadow(60, 20, |sim| {
            sim.phase("stir", stir).phase("live", live).every(2).phase("again", stir);
            sim.phase("huddle", |mut hares: Agents<Hare, &mut Cell>| {
                hares.par_each(|_, cell| *cell = Cell::new(cell.x % 5, cell.y % 5));
            })
            .every(3);
        });
        assert_reproducible(model.dim(side), 8);
    }
    let model =
        meadow(200, 0, |sim| _ = sim.phase("stir", stir).phase("look", compare_with_brute_force));
    assert_eq!(run(model.dim(9), 5).steps_done(), 5);
}

#[test]
fn a_random_member_is_any_of_the_bag() {
    for count in [1, 2, 3, 11] {
        let (all, cell): (Vec<_>, _) = ((0..count).collect(), Cell::new(0, 0));
        let model = meadow(count as usize, 0, move |sim| {
            let (first, second) = (all.clone(), all.clone());
            sim.phase(
                "pass",
                move |hares: BagGrid<Hare>, foxes: BagGrid<Fox>, mut rng: ModelRng| {
                    assert_uniform(&first, || {
                        hares.random_member(cell, &mut rng).unwrap().id().get()
                    });
                    assert_eq!(foxes.random_member(cell, &mut rng), None);
                },
            );
            sim.phase("scene", move |scene: Scene, mut rng: ModelRng| {
                let hares = scene.bag_grid::<Hare>();
                assert_uniform(&second, || hares.random_member(cell, &mut rng).unwrap().id().get());
                assert_eq!(scene.bag_grid::<Fox>().random_member(cell, &mut rng), None);
            });
        });
        assert_eq!(run(model.dim(1), 1).steps_done(), 1);
    }
}
