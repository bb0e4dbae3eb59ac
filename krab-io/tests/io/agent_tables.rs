//! Agents from a table, in place of those that the set-up makes.

use krab::Error;
use krab::files::Inputs;
use krab::prelude::*;

use crate::{Scratch, assert_refused, assert_warns};

#[derive(Component)]
struct Home(u32);

#[derive(Component)]
struct Body {
    age: u8,
    mass: f32,
}

impl Default for Body {
    fn default() -> Self {
        Self { age: 30, mass: 70.0 }
    }
}

#[derive(Kind)]
struct Person(Cell, Home, Body);

#[derive(Kind)]
struct Dog;

#[derive(Data)]
struct Household;

fn village() -> Model {
    let model = Model::new("village", |sim, _| {
        sim.grid(Edges::Bounded)
            .agents::<Person>("people")
            .agents::<Dog>("dogs")
            .occupancy::<Person>();
        sim.groups::<Household>("households");
        sim.setup("populate", |mut spawner: Spawner| {
            spawner
                .spawn_n(3, |me| Person(Cell::new(me.index() as i32, 0), Home(0), Body::default()));
            spawner.spawn(Dog);
        });
        sim.setup("latecomer", |mut scene: Scene| {
            _ = scene.spawn(Person(Cell::new(4, 4), Home(0), Body::default()))
        });
        sim.setup("move_in", |all: Agents<Person, &Home>, mut homes: ResMut<Groups<Household>>| {
            homes.create_by_key(all.iter().map(|(id, home)| (id, home.0)), |_| Household);
        });
        sim.phase("adopt", |mut all: Agents<Person>| all.par_each(|me, ()| me.spawn(Dog)));
    });
    model.dim(5)
}

fn started(people: &str) -> Result<Simulation, Error> {
    Inputs::new()
        .init("people", Scratch::new().write("people.csv", people))
        .apply(village())?
        .build()
}

fn ids<K: Kind>(sim: &mut Simulation) -> Vec<u64> {
    sim.inspect(|all: Agents<K>| all.ids().into_iter().map(AgentId::get).collect::<Vec<_>>())
        .unwrap()
}

fn bodies(sim: &mut Simulation) -> Vec<(u8, f32)> {
    sim.inspect(|all: Agents<Person, &Body>| {
        all.iter().map(|(_, body)| (body.age, body.mass)).collect::<Vec<_>>()
    })
    .unwrap()
}

#[test]
fn ids_are_kept_and_later_phases_see_the_rows() {
    const HIGH: u64 = 4_000_000_000_000_000;
    let mut sim =
        started(&format!("id,x,y,home,age\n{HIGH},0,0,8,1\n7,1,1,2,2\n30,2,2,8,3\n")).unwrap();
    assert_eq!(
        (ids::<Person>(&mut sim), ids::<Dog>(&mut sim)),
        (vec![7, 30, HIGH], vec![HIGH + 1])
    );
    assert_eq!(
        (bodies(&mut sim), sim.warnings()),
        (vec![(2, 70.0), (3, 70.0), (1, 70.0)], &[][..])
    );
    let homes = |all: Res<Groups<Household>>| {
        all.iter().map(|home| home.1.iter().map(|id| id.get()).collect()).collect::<Vec<Vec<_>>>()
    };
    assert_eq!(sim.inspect(homes).unwrap(), [vec![7], vec![30, HIGH]]);
    sim.step().unwrap();
    assert_eq!(ids::<Dog>(&mut sim), [1, 3, 4, 5].map(|more| HIGH + more));
}

#[test]
fn rows_without_numbers_are_numbered_in_order() {
    for table in ["x,y,home,age\n0,0,1,9\n1,0,1,8\n", "id,x,y,home,age\nzed,0,0,1,9\nann,1,0,1,8\n"]
    {
        let mut sim = started(table).unwrap();
        assert_eq!(
            (ids::<Person>(&mut sim), bodies(&mut sim)),
            (vec![0, 1], vec![(9, 70.0), (8, 70.0)])
        );
    }
}

#[test]
fn the_last_step_is_read_wherever_its_rows_are() {
    let mut sim =
        started("step,id,x,y,home\n0,1,0,0,0\n10,1,0,0,0\n9,2,1,1,0\n10,3,1,1,0\n").unwrap();
    assert_eq!(ids::<Person>(&mut sim), [1, 3]);
}

#[test]
fn tables_that_end_at_different_steps_get_a_warning() {
    let (scratch, both) = (Scratch::new(), Inputs::new());
    let both = both.init("people", scratch.write("a.csv", "step,x,y,home\n60,0,0,0\n"));
    let both = both.init("dogs", scratch.write("b.csv", "step,id\n10,7\n"));
    assert_warns(
        &both.apply(village()).unwrap().build().unwrap(),
        &["b.csv", "step 10", "step 60"],
    );
}

#[test]
fn a_misspelt_column_is_pointed_out() {
    assert_warns(
        &started("x,y,home,agee,mass\n0,0,0,5,1\n").unwrap(),
        &["left out: `agee`", "defaults: `age`"],
    );
}

#[test]
fn rows_that_make_no_world_are_refused() {
    for (table, words) in [
        ("id,x,y,home\n4,0,0,0\n5,1,0,0\n4.0,2,0,0\n", ["line 4, column `id`", "also on line 2"]),
        ("id,x,y,home\nal,0,0,0\nal,1,0,0\n", ["line 3, column `id`", "also on line 2"]),
        ("id,x,y,home\n-1,0,0,0\n", ["line 2, column `id`", "cannot be -1"]),
        ("id,x,y,home\n1,0,0,0\n,1,0,0\n", ["line 3, column `id`", "empty"]),
        ("x,Y,home\n0,0,0\n\n1,5,0\n", ["line 4, column `Y`", "outside the grid of 5 by 5"]),
        ("x,y,home\n1,1,0\n1,1,0\n", ["people.csv", "(1, 1)"]),
        ("home\n1\n", ["no column `x`", "`home`"]),
        ("x,y\n1,1\n", ["no column `home`", "default"]),
    ] {
        assert_refused(started(table), &words);
    }
    let (scratch, both) = (Scratch::new(), Inputs::new());
    let both = both
        .init("people", scratch.write("a.csv", "id,x,y,home\n1,0,0,0\n"))
        .init("dogs", scratch.write("b.csv", "id\n1\n"));
    assert_refused(both.apply(village()), &["b.csv, line 2", "line 2 of", "a.csv"]);
    assert_refused(
        Inputs::new().init("peeple", scratch.path("a.csv")).apply(village()),
        &["did you mean `people`"],
    );
}
