//! An outbreak in a region: people infect each other at home, at work and in the community.

mod testing;
mod vaccination;

use std::path::PathBuf;

use krab::prelude::*;
use krab::{Counter, Date};

use self::testing::Quarantine;

/// The illness, and what is done about it.
#[derive(Parameters, Clone)]
pub struct Params {
    /// How infectious the illness is. The daily chance to expose a housemate is five times this.
    #[param(default = 0.01, range = 0.0..=0.2)]
    pub beta: f64,
    /// The share of the people who are exposed at the start.
    #[param(default = 0.001, range = 0.0..=1.0)]
    pub first_cases: f64,
    /// Whether people are children, adults and seniors. Otherwise all are adults.
    #[param(default = false)]
    pub ages: bool,
    /// The chance that a child who is exposed is infected. Everyone else always is.
    #[param(default = 0.5, range = 0.0..=1.0)]
    pub child_susceptibility: f64,
    /// Whether to log who infected whom.
    #[param(default = false)]
    pub log_infections: bool,
    /// The date on which testing, remote work and vaccination begin. Without it, they do at once.
    #[param(default = None)]
    pub response: Option<Date>,
    /// The share of the contacts at work that remote work avoids.
    #[param(default = 0.0, range = 0.0..=1.0)]
    pub remote_work: f64,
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
    /// A table of `date` and `doses`. From each date on, its number takes the place of `doses`.
    #[param(default = None)]
    pub dose_schedule: Option<PathBuf>,
    /// The chance that a dose makes a susceptible person immune.
    #[param(default = 0.9, range = 0.0..=1.0)]
    pub efficacy: f64,
}

impl Params {
    fn is_responding(&self, clock: &Clock) -> bool {
        self.response.is_none_or(|date| clock.date() >= date)
    }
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

#[derive(Kind)]
struct Person(Health, Age, Quarantine);

#[derive(Data)]
struct Household;

#[derive(Data)]
struct Workplace;

/// Where one person exposes another. It is sent as mail.
#[derive(Data, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Setting {
    /// In their household.
    Home,
    /// At their workplace.
    Work,
    /// Anywhere else.
    Community,
}

/// What the counter `incidence` is split by.
#[derive(Data, PartialEq, Eq, PartialOrd, Ord)]
struct Case {
    age: Age,
    setting: Setting,
}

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

krab::python_module!(model());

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
    sim.counter::<Case>("incidence").log::<Infection>("infections");
    sim.setup("populate", populate).setup("move_in", move_in).setup("hire", hire);
    sim.phase("progress", progress).phase("expose", expose).phase("infect", infect);

    sim.metric("attack_rate", attack_rate);
    if params.testing > 0.0 {
        testing::declare(sim);
    }
    if params.doses > 0 || params.dose_schedule.is_some() {
        vaccination::declare(sim, params);
    }
}

fn populate(mut spawner: Spawner, size: Res<Size>, params: Res<Params>) {
    spawner.spawn_n(size.agents, |me| {
        let health = if me.rng().random_bool(params.first_cases) {
            Health::Exposed
        } else {
            Health::Susceptible
        };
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
    let on_site = if params.is_responding(&clock) { 1.0 - params.remote_work } else { 1.0 };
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
            if me.rng().random_bool(0.6 * beta * on_site) {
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
    incidence: Counter<Case>,
    (params, clock): (Res<Params>, Res<Clock>),
) {
    people.par_each_with_mail(&exposures, |me, (health, &age, quarantine), inbox| {
        let is_at_home = quarantine.covers(clock.step());
        let chance = if age == Age::Child { params.child_susceptibility } else { 1.0 };
        if *health == Health::Susceptible
            && me.rng().random_bool(chance)
            && let Some((by, &setting)) = inbox
                .filter(|(_, setting)| !is_at_home || **setting == Setting::Home)
                .random_one(me.rng())
        {
            *health = Health::Exposed;
            incidence.add(Case { age, setting });
            if params.log_infections {
                me.log(Infection { person: me.id(), by, setting });
            }
        }
    });
}

/// The share who have been infected.
fn attack_rate(people: Agents<Person, &Health>) -> f64 {
    let spared = people.count_in(Health::Susceptible) + people.count_in(Health::Immunised);
    (people.len() - spared) as f64 / people.len() as f64
}
