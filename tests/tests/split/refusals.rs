//! What cannot be split is refused, and a failure on any rank ends all ranks.

use krab::bevy_ecs::prelude::Query;
use krab::bevy_ecs::system::Commands;
use krab::prelude::*;

use crate::split;

#[track_caller]
fn assert_refused<P: Parameters>(ranks: usize, model: Model<P>, steps: u64, words: &[&str]) {
    let error = split(ranks, &model, |model| model.build()?.run(steps)).unwrap_err().to_string();
    assert!(words.iter().all(|word| error.contains(word)), "{words:?} are not in: {error}");
}

#[derive(Component, Clone)]
struct Age(u8);

#[derive(Kind)]
struct Ant(Cell, Age);

#[derive(Kind)]
struct Fly(Point);

fn with(more: impl Fn(&mut Builder) + Send + Sync + 'static) -> Model {
    let model = Model::new("test", move |sim, _: &NoParams| {
        sim.grid(Edges::Torus).plane(Edges::Torus).agents::<Ant>("ants").agents::<Fly>("flies");
        sim.bag_grid::<Ant>().layer::<u8>("soil").space::<Fly, ()>(2.0);
        sim.setup("stock", |mut spawner: Spawner, grid: Res<Grid>, plane: Res<Plane>| {
            spawner.spawn_n(300, |me| Ant(grid.random_cell(me.rng()), Age(0)));
            spawner.spawn_n(300, |me| Fly(plane.random_point(me.rng())));
        });
        more(sim);
    });
    model.dim(20)
}

fn phase<M>(system: impl krab::Rule<M, Output = ()> + Copy) -> Model {
    with(move |sim| _ = sim.phase("act", system))
}

#[test]
fn declarations_are_refused_before_the_first_step() {
    assert_refused(2, schelling::model(), 0, &["cannot be split", "`Occupancy`", "one process"]);
    assert_refused(2, boltzmann::model(), 0, &["mail `coins`"]);
    assert_refused(2, virusnetwork::model(), 0, &["network `contacts`"]);
    assert_refused(2, phase(|_: Scene| {}), 0, &["phase `act`", "one at a time"]);
    assert_refused(2, opinions::model(), 0, &["cannot be split", "network `ties`"]);
    assert_refused(2, civilviolence::model(), 0, &["cannot be split", "`Occupancy`"]);
    assert_refused(2, phase(|_: Query<&Age>| {}), 0, &["raw `Query`"]);
    assert_refused(2, phase(|_: Commands| {}), 0, &["`Commands`"]);
    assert_refused(
        2,
        with(|sim| _ = sim.sparse_layer::<u16>("stones")),
        0,
        &["sparse layer `stones`"],
    );
    assert_refused(2, with(|sim| _ = sim.double_buffer::<Ant, Age>()), 0, &["double buffer"]);
    assert_refused(
        2,
        with(|sim| _ = sim.metric("g", |all: Agents<Ant, &Age>| all.gini(|age| age.0))),
        0,
        &["metric `g`", "`gini`"],
    );
    assert_refused(3, wolfsheepgrass::model().dim(2), 0, &["too small for 3 ranks", "at most 2"]);
    assert_refused(5, flockers::model().dim(40), 0, &["too small for 5 ranks", "at most 3"]);
}

#[test]
fn values_that_would_not_travel_whole_are_refused() {
    #[derive(Data, Default)]
    struct Mind {
        mood: u8,
        #[serde(skip)]
        _memory: u8,
    }
    #[derive(Component)]
    struct Head(Vec<Option<Mind>>);
    assert_refused(
        2,
        with(|sim| _ = sim.layer::<Mind>("minds")),
        0,
        &["the `Mind` of its `minds`"],
    );
    assert_refused(2, with(|sim| _ = sim.optional::<Head>("head")), 0, &["`head`", "serde(skip)"]);
    assert_refused(
        2,
        with(|sim| _ = sim.layer::<Option<Option<u8>>>("maybe")),
        0,
        &["travel whole"],
    );
}

#[test]
fn the_nearest_are_found_as_far_as_the_halo_reaches() {
    let look = |mut all: Agents<Fly, &Point>, air: Space<Fly>| {
        all.par_each(|me, &at| assert_eq!(air.nearest_neighbours(me, at, 12).len(), 12));
    };
    split(2, &with(move |sim| _ = sim.halo(3.9).phase("look", look)), |model| {
        model.build()?.step()
    })
    .unwrap();
    assert_refused(2, phase(look), 1, &["a space beyond"]);
}

#[test]
fn calls_are_refused_when_they_are_made() {
    let cases = [
        (phase(|all: Agents<Ant>| _ = all.get(AgentId::new(0))), "an id"),
        (phase(|all: Agents<Ant>| _ = all.iter()), "`iter`"),
        (phase(|all: Agents<Ant>| _ = all.ids()), "`ids`"),
        (phase(|mut all: Agents<Ant>| _ = all.sample(1)), "`sample`"),
        (phase(|mut all: Agents<Ant>| _ = all.kill(AgentId::new(0))), "`kill`"),
        (
            phase(|all: Census<Ant>, mut rng: ModelRng| _ = all.random_agent(&mut rng)),
            "`random_agent`",
        ),
        (phase(|soil: Res<Layer<u8>>| _ = soil.iter()), "all cells"),
        (
            phase(|mut all: Agents<Ant>, soil: Res<Layer<u8>>| {
                _ = all.par_each(|_, ()| soil.sum(|&one| one))
            }),
            "inside a pass",
        ),
        (
            phase(|mut all: Agents<Ant>, soil: Res<Layer<u8>>| {
                _ = all.par_each(|_, ()| soil[Cell::new(0, 5)])
            }),
            "`sim.halo(width)`",
        ),
        (
            phase(|mut all: Agents<Ant>, bags: BagGrid<Ant>| {
                _ = all.par_each(|_, ()| bags.count(Cell::new(0, 5)))
            }),
            "a bag beyond",
        ),
        (
            phase(|mut all: Agents<Fly, &Point>, air: Space<Fly>| {
                _ = all.par_each(|_, &at| air.within(at, 5.0).count())
            }),
            "a space beyond",
        ),
        (
            phase(|mut all: Agents<Fly, &Point>, others: Agents<Fly>, air: Space<Fly>| {
                all.par_each(|me, &at| {
                    air.neighbours(me, at).all(|one| others.get(one.member).is_some())
                });
            }),
            "neighbour on another rank",
        ),
    ];
    cases
        .into_iter()
        .for_each(|(model, words)| assert_refused(2, model, 1, &["cannot be split", words]));
}

#[test]
fn a_panic_on_one_rank_is_the_error_of_all() {
    let trip = |mut all: Agents<Ant, &Cell>, clock: Res<Clock>| {
        all.par_each(|_, cell| assert!(clock.step() < 3 || cell.y < 19, "tripped"))
    };
    assert_refused(3, phase(trip), 9, &["rank 2: phase `act` at step 3: panicked: tripped"]);
}

#[test]
fn ranks_that_differ_get_no_result() {
    #[derive(Resource)]
    struct Threads(usize);
    let count = || krab_core::plugin::tasks::Pool::new(None).unwrap().threads();
    let differing = [
        with(move |sim| _ = sim.resource("threads", Threads(count()))),
        with(move |sim| _ = sim.metric("threads", count)),
        with(move |sim| _ = sim.stop_when(move || count() == 1)),
        phase(move |soil: Res<Layer<u8>>| _ = soil[Cell::new(0, count() as i32)]),
    ];
    for model in differing {
        let folder = tempfile::tempdir().unwrap();
        let outputs = krab::files::Outputs::new().checkpoint(folder.path().join("saved"));
        let error =
            split(2, &model.steps(1), |model| outputs.start(model)?.run().map(drop)).unwrap_err();
        assert!(
            error.to_string().contains("separate ways") && !folder.path().join("saved").exists(),
            "{error}"
        );
    }
}
