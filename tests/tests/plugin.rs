//! A space that the framework does not know, built on `krab_core::plugin` alone: agents on roads.

use std::fs;

use krab::bevy_ecs::world::World;
use krab::files::{Inputs, Outputs};
use krab::prelude::*;
use krab::view::Pictures;
use krab_core::plugin::space::{Coordinates, Misplaced, Place, Placement, declare_state};
use krab_core::plugin::state::{
    Attributes, Blocks, Hasher, Part, Role, Sink, State, pack, pack_rows,
};
use tempfile::TempDir;
use tiny_skia::Pixmap;

/// A straight road, from west to east.
#[derive(Data, Clone, Debug, PartialEq)]
struct Road {
    y: f64,
    length: f64,
}

/// The space. Its roads lie in a square of 10 by 10.
#[derive(Resource)]
struct Roads(Vec<Road>);

/// How the space is stored.
impl State for Roads {
    const ROLE: Role = Role::Space;

    fn parts() -> Vec<Part> {
        vec![Part::value::<Road>()]
    }

    fn hash(&self) -> u64 {
        Hasher::of(0, &self.0)
    }

    fn save(&self, sink: &mut Sink<'_>) {
        pack_rows(sink, self.0.iter(), |roads| vec![pack(roads)]);
    }

    fn load(&mut self, _: &Attributes, blocks: &mut Blocks<'_>) {
        self.0 = blocks.flat_map(|block| Vec::from_iter(block.unpack(0))).collect();
    }
}

/// A position in the space.
#[derive(Component)]
#[placement(Placement::of::<Self>())]
struct OnRoad {
    distance: f64,
    road: usize,
}

/// How its agents are placed and drawn.
impl Place for OnRoad {
    fn bounds(_: &World) -> Option<[Coordinates; 2]> {
        Some([[0.0; 3], [10.0, 10.0, 0.0]])
    }

    fn background(world: &World) -> Vec<[Coordinates; 2]> {
        let ends = |road: &Road| [[0.0, road.y, 0.0], [road.length, road.y, 0.0]];
        world.resource::<Roads>().0.iter().map(ends).collect()
    }

    fn coordinates(&self, world: &World) -> Coordinates {
        [self.distance, world.resource::<Roads>().0[self.road].y, 0.0]
    }

    fn check(&self, world: &World) -> Result<(), Misplaced> {
        let count = world.resource::<Roads>().0.len();
        let cause = format!("there are only {count} roads");
        if self.road < count { Ok(()) } else { Err(Misplaced { column: 1, cause }) }
    }
}

#[derive(Kind)]
struct Car(OnRoad);

/// One car drives along the upper of two roads, and the lower road grows.
fn traffic() -> Model {
    Model::new("traffic", |sim, _| {
        let roads = vec![Road { y: 2.0, length: 1.0 }, Road { y: 7.0, length: 10.0 }];
        declare_state(sim, "roads", Roads(roads));
        sim.agents::<Car>("cars");
        sim.setup("park", |mut cars: Spawner| cars.spawn(Car(OnRoad { distance: 1.0, road: 1 })));
        sim.phase("drive", |mut cars: Agents<Car, &mut OnRoad>| {
            cars.par_each(|_, place| place.distance += 1.0);
        });
        sim.phase("build", |mut roads: ResMut<Roads>| roads.0[0].length += 2.0);
    })
}

#[test]
fn it_is_written_as_a_table_and_saved() {
    let folder = TempDir::new().unwrap();
    let saved = folder.path().join("traffic.krab");
    let outputs = Outputs::new().folder(&folder).fields_every(2).checkpoint(&saved);
    let mut sim = outputs.start(&traffic().steps(2)).unwrap().run().unwrap();
    let table = fs::read_to_string(folder.path().join("roads.csv")).unwrap();
    assert_eq!(table, "step,y,length\n0,2.0,1.0\n0,7.0,10.0\n2,2.0,5.0\n2,7.0,10.0\n");

    let mut resumed = Inputs::new().resume(&saved).apply(traffic()).unwrap().build().unwrap();
    assert_eq!(resumed.inspect(|roads: Res<Roads>| roads.0[0].length).unwrap(), 5.0);
    assert_eq!(resumed.state_hash().unwrap(), sim.state_hash().unwrap());
}

#[test]
fn a_file_cannot_put_an_agent_outside_it() {
    let folder = TempDir::new().unwrap();
    let cars = folder.path().join("cars.csv");
    let start = |table: &str| {
        fs::write(&cars, table).unwrap();
        Inputs::new().init("cars", &cars).apply(traffic())
    };
    assert_eq!(start("road,distance\n0,1\n1,3\n").unwrap().settings().agents, 2);
    let error = start("road,distance\n0,1\n2,3\n").err().unwrap().to_string();
    assert!(
        error.contains("line 3") && error.contains("`road`: there are only 2 roads"),
        "{error}"
    );
}

#[test]
fn it_is_drawn_with_its_agents() {
    let folder = TempDir::new().unwrap();
    let (model, file) = (traffic(), folder.path().join("traffic.png"));
    let mut sim = model.build().unwrap();
    let filming = Pictures::new().png(&file).start(&model, &mut sim).unwrap();
    sim.run(2).unwrap();
    filming.finish(&mut sim).unwrap();

    let picture = Pixmap::load_png(file).unwrap();
    let colour_at = |x: u32, y: u32| {
        let pixel =
            picture.pixel(x * picture.width() / 10, (10 - y) * picture.height() / 10).unwrap();
        [pixel.red(), pixel.green(), pixel.blue()]
    };
    let (backdrop, first_kind) = (colour_at(5, 5), [0, 114, 178]);
    assert_eq!(colour_at(3, 7), first_kind);
    assert_ne!(colour_at(6, 7), backdrop);
    assert_eq!(colour_at(6, 2), backdrop);
}
