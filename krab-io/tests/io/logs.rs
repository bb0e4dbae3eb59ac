//! A model's own tables.

use krab::files::Outputs;
use krab::prelude::*;

use crate::{Scratch, assert_refused, run};

#[derive(Kind)]
struct Walker(Cell);

#[derive(Data)]
struct Note {
    by: String,
    number: u64,
}

#[derive(Data, Clone)]
struct Noon;

fn note(by: &str, number: u64) -> Note {
    Note { by: by.to_owned(), number }
}

const WALKERS: u64 = 5000;

fn build(sim: &mut Builder, _: &NoParams) {
    // On a grid, so that rows are not in order of id.
    sim.grid(Edges::Torus).agents::<Walker>("walkers").bag_grid::<Walker>().log::<Note>("notes");
    sim.setup(
        "populate",
        |mut all: Spawner, grid: Res<Grid>, mut agenda: Agenda, mut log: Log<Note>| {
            all.spawn_n(WALKERS as usize, |me| Walker(grid.random_cell(me.rng())));
            agenda.schedule(When::at(0.5).every(1.0), Noon);
            log.push(note("setup", 0));
        },
    );
    sim.event("noon", |_: Event<Noon>, _: Scene, mut log: Log<Note>| log.push(note("event", 0)));
    sim.phase("talk", |mut all: Agents<Walker>, mut log: Log<Note>| {
        log.push(note("before", 0));
        all.par_each(|me, ()| {
            ["b", "a"].into_iter().for_each(|by| me.log(note(by, me.id().get())))
        });
        log.push(note("after", 0));
    });
}

#[test]
fn rows_come_by_step_phase_pass_id_and_call() {
    let mut expected = "step,by,number\n0,setup,0\n".to_owned();
    for step in 1..=3 {
        expected += &format!("{step},event,0\n{step},before,0\n");
        expected.extend((0..WALKERS).map(|id| format!("{step},b,{id}\n{step},a,{id}\n")));
        expected += &format!("{step},after,0\n");
    }
    for threads in [1, 3] {
        let scratch = Scratch::new();
        run(
            &Outputs::new().folder(scratch.path("out")).every(2),
            &Model::new("talk", build).steps(3).threads(threads),
        );
        assert!(scratch.read("out/notes.csv") == expected);
    }
}

#[test]
fn an_undeclared_log_names_the_remedy() {
    let model = Model::new("talk", |sim, _: &NoParams| _ = sim.setup("talk", |_: Log<Note>| {}));
    assert_refused(model.build(), &["sim.log::<Note>(\"name\")"]);
}
