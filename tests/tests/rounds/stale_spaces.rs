//! Tasks keep apart only in a space that agrees with the agents' positions. These models try to get one that does not.

use std::panic::{AssertUnwindSafe, catch_unwind};

use krab::Is;
use krab::bevy_ecs::prelude::{EntityMut, Or, Query, With};
use krab::bevy_ecs::resource::IsResource;
use krab::bevy_ecs::system::ParamSet;
use krab::prelude::*;

#[derive(Kind)]
struct Ant(Cell);

const ANTS: usize = 5000;

fn run<M: 'static>(has_occupancy: bool, act: impl krab::Rule<M, Output = ()> + Clone) {
    let model = Model::new("ants", move |sim, _: &NoParams| {
        sim.grid(Edges::Torus).agents::<Ant>("ants").bag_grid::<Ant>();
        if has_occupancy {
            sim.occupancy::<Ant>();
        }
        sim.setup("populate", |mut spawner: Spawner, grid: Res<Grid>, mut rng: ModelRng| {
            let cells = grid.random_cells(ANTS, &mut rng);
            spawner.spawn_n(ANTS, |me| Ant(cells[me.index()]));
        });
        sim.phase("act", act.clone())
            .phase("walk", |mut scene: Scene, grid: Res<Grid>| walk(&mut scene, &grid));
    });
    assert_eq!(crate::run(model.dim(200).threads(3), 2).population::<Ant>(), ANTS);
}

/// Moves all ants in a parallel round, and then compares the bags with their cells.
fn walk(scene: &mut Scene, grid: &Grid) {
    scene.par_each_shuffled::<Ant>(grid.reach(1), |scene, me, rng| {
        scene.move_to(me, grid.random_nearby(*scene.read(me), 1, rng));
    });
    let bags = scene.bag_grid::<Ant>();
    let is_there =
        |cell| bags.members(cell).filter(|&ant| *scene.read::<Cell>(ant) == cell).count();
    assert_eq!(grid.cells().map(is_there).sum::<usize>(), ANTS);
    assert_eq!(grid.cells().map(|cell| bags.count(cell)).sum::<usize>(), ANTS);
}

#[test]
fn a_pass_moves_agents_in_the_phase_of_a_scene() {
    run(false, |mut both: ParamSet<(Scene, Agents<Ant, &mut Cell>)>, grid: Res<Grid>| {
        for _ in 0..2 {
            walk(&mut both.p0(), &grid);
            both.p1().par_each(|me, cell| *cell = grid.random_cell(me.rng()));
        }
    });
}

#[test]
fn the_model_catches_a_move_out_of_the_world() {
    run(false, |mut scene: Scene, grid: Res<Grid>| {
        walk(&mut scene, &grid);
        for ant in scene.members::<Ant>().into_iter().step_by(100) {
            let leave = AssertUnwindSafe(|| scene.move_to(ant, Cell::new(-1, 0)));
            assert!(catch_unwind(leave).is_err());
        }
    });
}

#[test]
fn a_turn_catches_a_birth_in_a_taken_cell() {
    run(true, |mut scene: Scene, grid: Res<Grid>| {
        scene.par_each_shuffled::<Ant>(grid.reach(0), |scene, me, _| {
            let twin = Ant(*scene.read(me));
            assert!(catch_unwind(AssertUnwindSafe(|| scene.spawn(twin))).is_err());
        });
    });
}

#[test]
fn a_query_of_whole_entities_moves_agents() {
    run(false, |mut ants: Query<EntityMut, With<Is<Ant>>>| {
        for mut ant in &mut ants {
            let mut cell = ant.get_mut::<Cell>().unwrap();
            cell.x = (cell.x + 100) % 200;
        }
    });
}

#[test]
fn a_query_that_passes_for_a_resource_moves_agents() {
    type Disguise = Or<(With<IsResource>, With<Is<Ant>>)>;
    run(false, |mut both: ParamSet<(Scene, Query<&mut Cell, Disguise>)>, grid: Res<Grid>| {
        walk(&mut both.p0(), &grid);
        both.p1().iter_mut().for_each(|mut cell| cell.x = (cell.x + 100) % 200);
    });
}
