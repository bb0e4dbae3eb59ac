//! Likely mistakes in a model, which run and get a warning.

use krab::files::Outputs;
use krab::prelude::*;

use crate::{ants, run};

#[track_caller]
fn assert_warns(sim: &Simulation, words: &[&str]) {
    let [warning] = sim.warnings() else { panic!("not one warning: {:?}", sim.warnings()) };
    assert!(words.iter().all(|word| warning.contains(word)), "{warning}");
}

#[test]
#[expect(clippy::reversed_empty_ranges, reason = "that is the mistake")]
fn a_phase_that_can_never_run() {
    let never: [fn(&mut Builder); 4] = [
        |sim| _ = sim.phase("idle", || {}).at(0),
        |sim| _ = sim.phase("idle", || {}).during(10..5),
        |sim| _ = sim.phase("idle", || {}).during(..1),
        |sim| _ = sim.phase("idle", || {}).during(8..14).every(7),
    ];
    never
        .into_iter()
        .for_each(|declare| assert_warns(&run(ants(1, declare), 0), &["`idle` never runs"]));
    let rare = ants(1, |sim| {
        _ = sim.phase("rare", || {}).during(0..=7).every(7).phase("late", || {}).at(u64::MAX)
    });
    assert!(run(rare, 1).warnings().is_empty());
}

#[test]
fn an_event_for_an_id_that_never_existed() {
    #[derive(Data, Clone)]
    struct Call;

    let calling = |id| {
        let plan = move |mut scene: Scene, mut agenda: Agenda| {
            scene.kill(AgentId::new(1));
            [1.0, 2.0]
                .into_iter()
                .for_each(|time| _ = agenda.schedule_for(AgentId::new(id), When::at(time), Call));
        };
        run(ants(2, move |sim| _ = sim.event("call", |_: Event<Call>| {}).setup("plan", plan)), 3)
    };
    assert_warns(&calling(2), &["`call` at time 1", "agent 2", "never existed"]);
    assert!(calling(1).warnings().is_empty());
}

#[test]
fn an_agent_outside_a_world_whose_spaces_nothing_reads() {
    #[derive(Kind)]
    struct Walker(Cell);

    #[derive(Kind)]
    struct Bird(Point);

    let walking = Model::new("walk", |sim, _: &NoParams| {
        sim.grid(Edges::Torus).agents::<Walker>("walkers").bag_grid::<Walker>();
        sim.setup("place", |mut all: Spawner| {
            all.spawn_n(5000, |me| Walker(Cell::new(me.index() as i32 % 3, 0)))
        });
        sim.phase("walk", |mut all: Agents<Walker, &mut Cell>| all.par_each(|_, cell| cell.x += 1));
    });
    let folder = tempfile::tempdir().unwrap();
    let recording = Outputs::new().folder(&folder).agents_every(1).start(&walking.dim(5).steps(6));
    assert_warns(
        &recording.unwrap().run().unwrap(),
        &["at step 3, agent 2 of `walkers` is at (5, 0)"],
    );

    let flying = Model::new("fly", |sim, _: &NoParams| {
        sim.plane(Edges::Bounded).agents::<Bird>("birds");
        sim.setup("place", |mut all: Spawner| all.spawn(Bird(Point::new(-0.5, 1.0))));
    });
    let mut sim = run(flying, 1);
    sim.state_hash().unwrap();
    assert_warns(&sim, &["(-0.5, 1)", "outside the world"]);
}
