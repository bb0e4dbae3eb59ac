//! Opinions: neighbours who nearly agree meet halfway, and those who do not may part.

use krab::Bins;
use krab::prelude::*;
use krab::spaces::NetworkView;

/// How people deal with disagreement.
#[derive(Parameters, Clone)]
pub struct Params {
    /// Opinions that differ by less than this can be reconciled.
    #[param(default = 0.15, range = 0.0..=1.0)]
    pub tolerance: f64,
    /// The chance of leaving a neighbour whose opinion is too far off, for someone at random.
    #[param(default = 0.5, range = 0.0..=1.0)]
    pub rewire: f64,
    /// How the turns are run.
    #[param(default = Schedule::Parallel)]
    pub schedule: Schedule,
}

/// Two ways to let agents act one at a time in random order.
#[derive(Choice, Clone, Copy)]
pub enum Schedule {
    /// On every core.
    Parallel,
    /// On one core.
    Shuffled,
}

#[derive(Component)]
struct Opinion(f64);

#[derive(Kind)]
struct Person(Opinion);

#[derive(Data, Clone, Default)]
struct Tie;

/// The neighbour to talk to, and the stranger to turn to if they cannot agree.
type Picks = Option<(AgentId, Option<AgentId>)>;

/// The model, with its default sizes.
pub fn model() -> Model<Params> {
    Model::new("opinions", build).looks(looks).agents(1000).steps(100)
}

fn looks(looks: &mut Looks) {
    let people = looks.agents::<Person>().label("below a half");
    people.colour_if("above a half", Colour::ORANGE, |opinion: &Opinion| opinion.0 > 0.5);
}

fn build(sim: &mut Builder, _: &Params) {
    sim.agents::<Person>("people").network::<Tie>("ties", Direction::Undirected);
    sim.setup("populate", populate).setup("connect", connect).phase("talk", talk);
    sim.metric("mean_opinion", |people: Agents<Person, &Opinion>| people.mean(|own| own.0));
    sim.metric("edges", |ties: Res<Network<Tie>>| ties.edge_count());
    sim.metric("discordant", discordant);
    let bins = Bins::even(0.0..=1.0, 20);
    sim.histogram("opinions", move |all: Agents<Person, &Opinion>| all.histogram(&bins, |x| x.0));
}

fn populate(mut spawner: Spawner, size: Res<Size>) {
    spawner.spawn_n(size.agents, |me| Person(Opinion(me.rng().random())));
}

/// Gives each person ten neighbours, on average.
fn connect(people: Agents<Person>, mut ties: ResMut<Network<Tie>>, mut rng: ModelRng) {
    let chance = 10.0 / (people.len() as f64 - 1.0).max(10.0);
    ties.generate(&people.ids(), Topology::ErdosRenyi { chance }, &mut rng);
}

fn talk(mut scene: Scene, mut ties: ResMut<Network<Tie>>, params: Res<Params>) {
    match params.schedule {
        Schedule::Parallel => scene.par_each_with_partners::<Person, _, _>(
            &mut ties,
            |scene, me, rng, ties| choose(scene, me, rng, ties, &params),
            |scene, me, _, ties, picks| meet(scene, me, ties, picks, &params),
        ),
        Schedule::Shuffled => scene.each_shuffled::<Person>(|scene, me, rng| {
            let picks = choose(scene, me, rng, &NetworkView::from(&mut *ties), &params);
            meet(scene, me, &mut NetworkView::from(&mut *ties), picks, &params);
        }),
    }
}

fn choose(
    scene: &Scene<impl SceneAccess>,
    me: Member,
    rng: &mut Stream,
    ties: &NetworkView<Tie>,
    params: &Params,
) -> Picks {
    let (neighbour, _) = ties.random_neighbour(me, rng)?;
    let may_leave = rng.random_bool(params.rewire);
    Some((neighbour, may_leave.then(|| scene.random_agent::<Person>(rng)).flatten()))
}

fn meet(
    scene: &mut Scene<impl SceneAccess>,
    me: Member,
    ties: &mut NetworkView<Tie>,
    picks: Picks,
    params: &Params,
) {
    let Some((neighbour, stranger)) = picks else { return };
    let (mine, theirs) = scene.write_pair::<Opinion>(me, neighbour);
    if (mine.0 - theirs.0).abs() < params.tolerance {
        mine.0 = (mine.0 + theirs.0) / 2.0;
        theirs.0 = mine.0;
    } else if let Some(stranger) = stranger {
        ties.rewire(me, neighbour, stranger);
    }
}

/// The share of the edges whose ends are too far apart to be reconciled.
fn discordant(all: Agents<Person, &Opinion>, ties: Res<Network<Tie>>, params: Res<Params>) -> f64 {
    let opinion = |id| all.get(id).map_or(f64::NAN, |opinion| opinion.0);
    let apart = ties.sum(|one, other, _| (opinion(one) - opinion(other)).abs() >= params.tolerance);
    apart as f64 / ties.edge_count() as f64
}
