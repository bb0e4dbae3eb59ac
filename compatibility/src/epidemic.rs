//! An SEIR epidemic in households and workplaces, some of which close. A step is a day.

use krab::prelude::*;
use krab::rand_distr::Gamma;

const HOUSEHOLD_SIZE: usize = 4;
const WORKPLACE_SIZE: usize = 20;
const EMPLOYMENT: f64 = 0.7;
const MEETINGS: u32 = 4;

#[derive(Parameters, Clone)]
pub struct Params {
    /// The share that is infectious on the first day.
    #[param(default = 0.002, range = 0.0..=1.0)]
    pub first_share: f64,
    /// The daily chance of catching it from each infectious housemate.
    #[param(default = 0.08, range = 0.0..=1.0)]
    pub home_risk: f64,
    /// The chance of catching it in a meeting with an infectious colleague.
    #[param(default = 0.08, range = 0.0..=1.0)]
    pub work_risk: f64,
    /// The mean days from infection to being infectious.
    #[param(default = 3.0, range = 0.1..=100.0)]
    pub latent_days: f64,
    /// The mean days of being infectious.
    #[param(default = 6.0, range = 0.1..=100.0)]
    pub infectious_days: f64,
    /// The first day on which workplaces are closed.
    #[param(default = 30, range = 1..=10_000)]
    pub closure_day: u64,
    /// The share of workplaces that closes.
    #[param(default = 0.5, range = 0.0..=1.0)]
    pub closure_share: f64,
}

#[derive(Component, Clone, Copy, PartialEq, Debug)]
pub enum Health {
    Susceptible,
    Exposed,
    Infectious,
    Recovered,
}

#[derive(Kind)]
pub struct Person(Health);

#[derive(Data)]
pub struct Household;

#[derive(Data)]
pub struct Workplace {
    pub open: bool,
}

/// A person's illness reaches this stage.
#[derive(Data, Clone)]
struct Becomes(Health);

#[derive(Data, Clone, Copy, PartialEq, Debug)]
pub enum Setting {
    Home,
    Work,
}

/// A row of the log of who infected whom. The first cases have none.
#[derive(Data)]
pub struct Infection {
    pub source: AgentId,
    pub target: AgentId,
    pub setting: Setting,
}

pub fn model() -> Model<Params> {
    Model::new("epidemic", build).looks(looks).agents(10_000).steps(200)
}

fn build(sim: &mut Builder, params: &Params) {
    sim.agents::<Person>("people").double_buffer::<Person, Health>();
    sim.groups::<Household>("households").groups::<Workplace>("workplaces");
    sim.setup("populate", populate).setup("group", group).setup("begin", begin);
    sim.event("progress", progress).log::<Infection>("infections");
    sim.phase("close", close).at(params.closure_day).phase("catch", catch);

    let count = |state| move |all: Agents<Person, &Health>| all.count(|&health| health == state);
    sim.metric("susceptible", count(Health::Susceptible)).metric("exposed", count(Health::Exposed));
    sim.metric("infectious", count(Health::Infectious));
    sim.metric("recovered", count(Health::Recovered));
    sim.metric("attack_rate", |all: Agents<Person, &Health>| {
        all.mean(|&health| health != Health::Susceptible)
    });
    sim.metric("at_work", |workplaces: Res<Groups<Workplace>>| {
        workplaces.sum(|staff, workplace| if workplace.open { staff.len() } else { 0 })
    });
    sim.stop_when(|all: Agents<Person, &Health>| {
        all.count(|health| matches!(health, Health::Exposed | Health::Infectious)) == 0
    });
}

fn looks(looks: &mut Looks) {
    let is = |state| move |health: &Health| *health == state;
    let people = looks.agents::<Person>().colour(Colour::SKY).label("susceptible");
    people.colour_if("exposed", Colour::ORANGE, is(Health::Exposed));
    people.colour_if("infectious", Colour::RED, is(Health::Infectious));
    people.colour_if("recovered", Colour::GREY, is(Health::Recovered));
}

fn populate(mut spawner: Spawner, size: Res<Size>) {
    spawner.spawn_n(size.agents, |_| Person(Health::Susceptible));
}

fn group(
    mut people: Agents<Person>,
    mut households: ResMut<Groups<Household>>,
    mut workplaces: ResMut<Groups<Workplace>>,
) {
    for family in people.ids().chunks(HOUSEHOLD_SIZE) {
        households.create(family, Household);
    }
    // A sample comes in random order, so workplaces link unrelated households.
    let workers = people.sample((EMPLOYMENT * people.len() as f64).round() as usize);
    for staff in workers.chunks(WORKPLACE_SIZE) {
        workplaces.create(staff, Workplace { open: true });
    }
}

fn begin(mut people: Agents<Person, &mut Health>, mut agenda: Agenda, params: Res<Params>) {
    for person in people.sample((params.first_share * people.len() as f64).ceil() as usize) {
        *people.get_mut(person).expect("nobody dies") = Health::Exposed;
        agenda.schedule_for(person, When::at(0.0), Becomes(Health::Infectious));
    }
}

/// The end of a stage. Real ones cluster around their mean, unlike exponential waits.
fn stage(mean_days: f64, rng: &mut impl Rng) -> When {
    When::after(rng.sample(Gamma::new(4.0, mean_days / 4.0).expect("the mean is positive")))
}

/// All meet at once, so each sees the others as they were in the morning.
fn catch(
    mut people: Agents<Person, &mut Health>,
    morning: Past<Person, Health>,
    households: Res<Groups<Household>>,
    workplaces: Res<Groups<Workplace>>,
    params: Res<Params>,
) {
    people.par_each(|me, health| {
        if *health != Health::Susceptible {
            return;
        }
        let mut sources = Vec::new();
        let infectious = |other| morning.get(other) == Some(&Health::Infectious);
        for other in households.neighbours(me.id()) {
            if infectious(other) && me.rng().random_bool(params.home_risk) {
                sources.push((other, Setting::Home));
            }
        }
        for &place in workplaces.groups_of(me.id()) {
            if !workplaces[place].open {
                continue;
            }
            for _ in 0..MEETINGS {
                let Some(other) = workplaces.random_neighbour(me.id(), me.rng()) else { break };
                if infectious(other) && me.rng().random_bool(params.work_risk) {
                    sources.push((other, Setting::Work));
                }
            }
        }
        // Any of the day's sources is as likely to have been the first.
        if let Some(&(source, setting)) = sources.choose(me.rng()) {
            *health = Health::Exposed;
            me.log(Infection { source, target: me.id(), setting });
            let onset = stage(params.latent_days, me.rng());
            me.schedule(onset, Becomes(Health::Infectious));
        }
    });
}

fn progress(
    event: Event<Becomes>,
    mut scene: Scene,
    mut agenda: Agenda,
    mut rng: ModelRng,
    params: Res<Params>,
) {
    *scene.write(event.agent()) = event.0;
    if event.0 == Health::Infectious {
        let end = stage(params.infectious_days, &mut rng);
        agenda.schedule_for(event.agent(), end, Becomes(Health::Recovered));
    }
}

fn close(mut workplaces: ResMut<Groups<Workplace>>, mut rng: ModelRng, params: Res<Params>) {
    let all = workplaces.ids();
    let closing = (params.closure_share * all.len() as f64).round() as usize;
    for &place in all.sample(&mut rng, closing) {
        workplaces[place].open = false;
    }
}
