//! An outbreak in a region: people infect each other at home, at work and in the community.

mod testing;
mod vaccination;

use krab::prelude::*;

use self::testing::Quarantine;

/// The illness, and what is done about it.
#[derive(Parameters, Clone)]
pub struct Params {
    /// How infectious the illness is. The daily chance to expose a housemate is five times this.
    #[param(default = 0.01, range = 0.0..=0.2)]
    pub beta: f64,
    /// Whether people are children, adults and seniors. Otherwise all are adults.
    #[param(default = false)]
    pub ages: bool,
    /// The chance that a child who is exposed is infected. Everyone else always is.
    #[param(default = 0.5, range = 0.0..=1.0)]
    pub child_susceptibility: f64,
    /// Whether to log who infected whom.
    #[param(default = false)]
    pub log_infections: bool,
    /// The daily chance that an infectious person is tested, and so goes into quarantine.
    #[param(default = 0.0, range = 0.0..=1.0)]
    pub testing: f64,
    /// The chance that each housemate and colleague of that person is traced, and goes too.
    #[param(default = 0.0, range = 0.0..=1.0)]
    pub tracing: f64,
    /// The days that a quarantine lasts.
    #[param(default = 10, range = 1..=365)]
    pub quarantine_days: u32,
    /// How many people are vaccinated each day, the oldest first.
    #[param(default = 0)]
    pub doses: usize,
    /// The chance that a dose makes a susceptible person immune.
    #[param(default = 0.9, range = 0.0..=1.0)]
    pub efficacy: f64,
}

#[derive(Component, Clone, Copy, PartialEq)]
enum Health {
    Susceptible,
    Exposed,
    Infectious,
    Recovered,
    Immunised,
}

#[derive(Component, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Age {
    Child,
    Adult,
    Senior,
}

const AGES: [Age; 3] = [Age::Child, Age::Adult, Age::Senior];

#[derive(Kind)]
struct Person(Health, Age, Quarantine);

#[derive(Data)]
struct Household;

#[derive(Data)]
struct Workplace;

/// Where one person exposes another. It is sent as mail.
#[derive(Data, Clone, Copy, PartialEq)]
pub enum Setting {
    /// In their household.
    Home,
    /// At their workplace.
    Work,
    /// Anywhere else.
    Community,
}

/// The day's new infections in each age band.
#[derive(Resource)]
struct Incidence([usize; 3]);

/// A row of the log `infections`.
#[derive(Data)]
pub struct Infection {
    /// Who was infected.
    pub person: AgentId,
    /// By whom. Of several who exposed the person on that day, one is drawn.
    pub by: AgentId,
    /// Where they met.
    pub setting: Setting,
}

/// The model, with its default sizes.
pub fn model() -> Model<Params> {
    Model::new("outbreak", build).looks(looks).agents(100_000).steps(180)
}

fn looks(looks: &mut Looks) {
    let is = |state| move |health: &Health| *health == state;
    let people =
        looks.agents::<Person>().glyph(Glyph::Square).colour(Colour::SKY).label("susceptible");
    people.colour_if("exposed", Colour::ORANGE, is(Health::Exposed));
    people.colour_if("infectious", Colour::RED, is(Health::Infectious));
    people.colour_if("recovered", Colour::GREY, is(Health::Recovered));
    people.colour_if("immunised", Colour::GREEN, is(Health::Immunised));
}

fn build(sim: &mut Builder, params: &Params) {
    sim.agents::<Person>("people").mail::<Setting>("exposures");
    sim.groups::<Household>("households").groups::<Workplace>("workplaces");
    sim.resource("incidence", Incidence([0; 3])).log::<Infection>("infections");
    sim.setup("populate", populate).setup("move_in", move_in).setup("hire", hire);
    sim.phase("progress", progress).phase("expose", expose).phase("infect", infect);

    sim.metric("incidence", |new: Res<Incidence>| new.0.iter().sum::<usize>());
    sim.metric("attack_rate", attack_rate);
    if params.ages {
        for (band, name) in
            ["incidence_children", "incidence_adults", "incidence_seniors"].into_iter().enumerate()
        {
            sim.metric(name, move |new: Res<Incidence>| new.0[band]);
        }
    }
    if params.testing > 0.0 {
        testing::declare(sim);
    }
    if params.doses > 0 {
        vaccination::declare(sim);
    }
}

fn populate(mut spawner: Spawner, size: Res<Size>, params: Res<Params>) {
    spawner.spawn_n(size.agents, |me| {
        let health =
            if me.rng().random_bool(0.001) { Health::Exposed } else { Health::Susceptible };
        let age = match me.rng().random_range(0..5) {
            0 if params.ages => Age::Child,
            1 if params.ages => Age::Senior,
            _ => Age::Adult,
        };
        Person(health, age, Quarantine::NONE)
    });
}

/// Households have 1 to 5 people.
fn move_in(people: Agents<Person>, mut households: ResMut<Groups<Household>>, mut rng: ModelRng) {
    let ids = people.ids();
    let mut rest = &ids[..];
    households.create_all(std::iter::from_fn(|| {
        let family = rest.split_off(..rng.random_range(1..=5).min(rest.len()))?;
        (!family.is_empty()).then_some((family, Household))
    }));
}

/// Everyone works with 19 others, drawn at random.
fn hire(people: Agents<Person>, mut workplaces: ResMut<Groups<Workplace>>, mut rng: ModelRng) {
    let mut ids = people.ids();
    ids.shuffle(&mut rng);
    workplaces.create_all(ids.chunks(20).map(|staff| (staff, Workplace)));
}

/// Recovery comes first, so that nobody recovers on the day they become infectious.
fn progress(mut people: Agents<Person, &mut Health>) {
    for (from, to, chance) in [
        (Health::Infectious, Health::Recovered, 0.125),
        (Health::Exposed, Health::Infectious, 0.25),
    ] {
        people.par_each_in(from, |me, health| {
            if me.rng().random_bool(chance) {
                *health = to;
            }
        });
    }
}

fn expose(
    mut people: Agents<Person, (&Health, &Quarantine)>,
    (households, workplaces): (Res<Groups<Household>>, Res<Groups<Workplace>>),
    everyone: Census<Person>,
    (params, clock): (Res<Params>, Res<Clock>),
) {
    let (beta, today) = (params.beta, clock.step());
    people.par_each_in(Health::Infectious, |me, (_, quarantine)| {
        for housemate in households.neighbours(me.id()) {
            if me.rng().random_bool(5.0 * beta) {
                me.send(housemate, Setting::Home);
            }
        }
        if quarantine.covers(today) {
            return;
        }
        for colleague in workplaces.neighbours(me.id()) {
            if me.rng().random_bool(0.6 * beta) {
                me.send(colleague, Setting::Work);
            }
        }
        for _ in 0..20 {
            if me.rng().random_bool(0.3 * beta)
                && let Some(stranger) = everyone.random_agent(me.rng())
            {
                me.send(stranger, Setting::Community);
            }
        }
    });
}

fn infect(
    mut people: Agents<Person, (&mut Health, &Age, &Quarantine)>,
    exposures: Mail<Setting>,
    mut incidence: ResMut<Incidence>,
    (params, clock): (Res<Params>, Res<Clock>),
) {
    incidence.0 = people.par_each_with_mail(&exposures, |me, (health, &age, quarantine), inbox| {
        let is_at_home = quarantine.covers(clock.step());
        let chance = if age == Age::Child { params.child_susceptibility } else { 1.0 };
        if *health == Health::Susceptible
            && me.rng().random_bool(chance)
            && let Some((by, &setting)) = inbox
                .filter(|(_, setting)| !is_at_home || **setting == Setting::Home)
                .random_one(me.rng())
        {
            *health = Health::Exposed;
            if params.log_infections {
                me.log(Infection { person: me.id(), by, setting });
            }
            return AGES.map(|band| band == age);
        }
        [false; 3]
    });
}

/// The share who have been infected.
fn attack_rate(people: Agents<Person, &Health>) -> f64 {
    let spared = people.count_in(Health::Susceptible) + people.count_in(Health::Immunised);
    (people.len() - spared) as f64 / people.len() as f64
}
