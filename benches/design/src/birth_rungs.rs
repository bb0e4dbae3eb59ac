//! Replays the births and deaths of a run in a plain bevy world, which does not recycle rows.

use std::time::{Duration, Instant};

use krab::bevy_ecs::prelude::{Entity, With, World};
use krab::prelude::*;
use krab::{Error, bevy_ecs};
use wolfsheepgrass::{Energy, Heading, Sheep, Wolf};

use crate::rungs::{Outcome, Sizes};

#[derive(bevy_ecs::component::Component)]
pub(crate) struct Id(#[expect(dead_code, reason = "it only takes up the room of an id")] usize);

type Row = (Id, Cell, Heading, Energy);

/// Despawns these entities and spawns these rows.
type Settle = fn(&mut World, &[Entity], Vec<Row>);

pub(crate) fn through_commands(world: &mut World, dead: &[Entity], newborns: Vec<Row>) {
    let mut commands = world.commands();
    dead.iter().for_each(|&entity| commands.entity(entity).despawn());
    newborns.into_iter().for_each(|row| _ = commands.spawn(row));
    world.flush();
}

pub(crate) fn in_batches(world: &mut World, dead: &[Entity], newborns: Vec<Row>) {
    dead.iter().for_each(|&entity| _ = world.despawn(entity));
    world.spawn_batch(newborns);
}

fn rows(count: usize) -> Vec<Row> {
    (0..count).map(|id| (Id(id), Cell::default(), Heading(None), Energy(1.0))).collect()
}

/// Runs the model, and times `settle` on as many births and deaths in a world for each kind.
pub(crate) fn replay(sizes: Sizes, settle: Settle) -> Result<Outcome, Error> {
    let mut sim = sizes.build(wolfsheepgrass::model())?;
    let mut worlds = [sim.population::<Sheep>(), sim.population::<Wolf>()].map(|count| {
        let mut world = World::new();
        world.spawn_batch(rows(count));
        world
    });
    let turnover = |sheep: Census<Sheep>, wolves: Census<Wolf>| {
        [(sheep.births(), sheep.deaths()), (wolves.births(), wolves.deaths())]
    };
    let mut spent = Duration::ZERO;
    sim.run_with(sizes.steps, |sim| {
        for (world, (births, deaths)) in worlds.iter_mut().zip(sim.inspect(turnover)?) {
            // In the order of rows and spread over all of them, as a pass would list them.
            let all: Vec<Entity> = world.query_filtered::<Entity, With<Id>>().iter(world).collect();
            let dead: Vec<Entity> = (0..deaths).map(|nth| all[nth * all.len() / deaths]).collect();
            let (newborns, start) = (rows(births), Instant::now());
            settle(world, &dead, newborns);
            world.clear_trackers();
            spent += start.elapsed();
        }
        Ok(std::ops::ControlFlow::Continue(()))
    })?;
    let populations = worlds.map(|mut world| world.query::<&Id>().iter(&world).count());
    assert_eq!(populations, [sim.population::<Sheep>(), sim.population::<Wolf>()]);
    Outcome::of(&mut sim, [("replay", spent)])
}
