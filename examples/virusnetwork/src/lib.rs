//! Virus on a network: people fall ill and recover, in continuous time.

use krab::prelude::*;
use krab::rand_distr::Exp1;

/// The illness, and who meets whom.
#[derive(Parameters, Clone)]
pub struct Params {
    /// How many infectious contacts a person makes in an illness of mean length.
    #[param(default = 2.0, range = 0.0..=1e6)]
    pub r0: f64,
    /// The mean length of an illness, in steps.
    #[param(default = 5.0, range = 1e-6..=1e9)]
    pub illness: f64,
    /// How many are infected at the start.
    #[param(default = 10)]
    pub first_cases: usize,
    /// The shape of the network.
    #[param(default = Shape::SmallWorld)]
    pub shape: Shape,
    /// Half the mean number of neighbours, unless the network is complete.
    #[param(default = 5, range = 1..=1_000_000)]
    pub edges_each: usize,
    /// The chance that an edge of a small world leads far away.
    #[param(default = 0.2, range = 0.0..=1.0)]
    pub rewire: f64,
}

/// The shape of the network.
#[derive(Choice, Clone, Copy)]
pub enum Shape {
    /// Everyone meets everyone.
    Complete,
    /// Erdős–Rényi.
    Random,
    /// Watts–Strogatz.
    SmallWorld,
    /// Barabási–Albert.
    ScaleFree,
}

#[derive(Component, Clone, Copy, PartialEq)]
enum Health {
    Susceptible,
    Infected,
    Recovered,
}

#[derive(Kind)]
struct Person(Health);

#[derive(Data, Clone, Default)]
struct Contact;

#[derive(Data, Clone)]
struct Exposure {
    by: Option<AgentId>,
}

#[derive(Data, Clone)]
struct Recovery;

#[derive(Data)]
struct Infection {
    time: f64,
    person: AgentId,
    by: Option<AgentId>,
}

/// The model, with its default sizes.
pub fn model() -> Model<Params> {
    Model::new("virusnetwork", build).looks(looks).agents(10_000).steps(1000)
}

fn looks(looks: &mut Looks) {
    let people = looks.agents::<Person>().colour(Colour::SKY).label("susceptible");
    let is_infected = |health: &Health| *health == Health::Infected;
    people.colour_if("infected", Colour::RED, is_infected).highlight_if(is_infected);
    people.colour_if("recovered", Colour::rgb(120, 70, 170), |health: &Health| {
        *health == Health::Recovered
    });
    looks.chart("health", &["susceptible", "infected", "recovered"]);
}

fn build(sim: &mut Builder, _: &Params) {
    sim.agents::<Person>("people").network::<Contact>("contacts", Direction::Undirected);
    sim.setup("populate", populate).setup("connect", connect).setup("seed", seed);
    sim.event("expose", expose).event("recover", recover).log::<Infection>("infections");

    let count = |state| move |all: Agents<Person, &Health>| all.count(|&health| health == state);
    sim.metric("susceptible", count(Health::Susceptible));
    sim.metric("infected", count(Health::Infected)).metric("recovered", count(Health::Recovered));
    sim.stop_when(move |all: Agents<Person, &Health>, clock: Res<Clock>| {
        clock.step() > 0 && count(Health::Infected)(all) == 0
    });
}

fn populate(mut spawner: Spawner, size: Res<Size>) {
    spawner.spawn_n(size.agents, |_| Person(Health::Susceptible));
}

fn connect(
    people: Agents<Person>,
    mut contacts: ResMut<Network<Contact>>,
    params: Res<Params>,
    mut rng: ModelRng,
) {
    let (edges, degree) = (params.edges_each, 2 * params.edges_each);
    let chance = (degree as f64 / people.len() as f64).min(1.0);
    let topology = match params.shape {
        Shape::Complete => Topology::Complete,
        Shape::Random => Topology::ErdosRenyi { chance },
        Shape::SmallWorld => Topology::WattsStrogatz { degree, rewire: params.rewire },
        Shape::ScaleFree => Topology::BarabasiAlbert { edges },
    };
    contacts.generate(&people.ids(), topology, &mut rng);
}

fn seed(mut people: Agents<Person>, mut agenda: Agenda, params: Res<Params>) {
    for person in people.sample(params.first_cases) {
        agenda.schedule_for(person, When::at(0.0), Exposure { by: None });
    }
}

/// A susceptible person falls ill, and will expose each neighbour it meets before it recovers.
fn expose(
    event: Event<Exposure>,
    mut scene: Scene,
    contacts: Res<Network<Contact>>,
    (mut agenda, mut log, clock): (Agenda, Log<Infection>, Res<Clock>),
    params: Res<Params>,
    mut rng: ModelRng,
) {
    let me = event.agent();
    if *scene.read::<Health>(me) != Health::Susceptible {
        return;
    }
    *scene.write(me) = Health::Infected;
    log.push(Infection { time: clock.time(), person: me, by: event.by });
    let mut wait = |mean: f64| mean * rng.sample::<f64, _>(Exp1);
    let illness = wait(params.illness);
    agenda.schedule_for(me, When::after(illness), Recovery);
    for (other, _) in contacts.neighbours(me) {
        let meeting = wait(params.illness * contacts.degree(me) as f64 / params.r0);
        if meeting < illness {
            agenda.schedule_for(other, When::after(meeting), Exposure { by: Some(me) });
        }
    }
}

fn recover(event: Event<Recovery>, mut scene: Scene) {
    *scene.write(event.agent()) = Health::Recovered;
}
