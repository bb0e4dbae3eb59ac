//! The rules of the example `outbreak` with full passes, and with only the calls of the first release. It shows what
//! passes over a state are worth.

use krab::prelude::*;

const BETA: f64 = 0.01;

#[derive(Component, Clone, Copy, PartialEq)]
enum Health {
    Susceptible,
    Exposed,
    Infectious,
    Recovered,
}

#[derive(Kind)]
struct Person(Health);

#[derive(Data)]
struct Household;

#[derive(Data)]
struct Workplace;

#[derive(Data, Clone)]
struct Exposure;

#[derive(Resource)]
struct Incidence(usize);

fn main() -> std::process::ExitCode {
    krab::run(Model::new("plain_outbreak", build).agents(100_000).steps(180))
}

fn build(sim: &mut Builder, _: &NoParams) {
    sim.agents::<Person>("people")
        .mail::<Exposure>("exposures")
        .resource("incidence", Incidence(0));
    sim.groups::<Household>("households").groups::<Workplace>("workplaces");
    sim.setup("populate", populate).setup("group", group);
    sim.phase("expose", expose).phase("infect", infect);
    sim.metric("incidence", |new: Res<Incidence>| new.0);
    sim.metric("attack_rate", |people: Agents<Person, &Health>| {
        people.mean(|&health| health != Health::Susceptible)
    });
}

fn populate(mut spawner: Spawner, size: Res<Size>) {
    spawner.spawn_n(size.agents, |me| {
        Person(if me.rng().random_bool(0.001) { Health::Exposed } else { Health::Susceptible })
    });
}

fn group(
    people: Agents<Person>,
    mut households: ResMut<Groups<Household>>,
    mut workplaces: ResMut<Groups<Workplace>>,
    mut rng: ModelRng,
) {
    let mut ids = people.ids();
    let mut rest = &ids[..];
    while !rest.is_empty() {
        let (family, others) = rest.split_at(rng.random_range(1..=5).min(rest.len()));
        households.create(family, Household);
        rest = others;
    }
    ids.shuffle(&mut rng);
    ids.chunks(20).for_each(|staff| _ = workplaces.create(staff, Workplace));
}

fn expose(
    mut people: Agents<Person, &mut Health>,
    households: Res<Groups<Household>>,
    workplaces: Res<Groups<Workplace>>,
    everyone: Census<Person>,
) {
    people.par_each(|me, health| {
        match *health {
            Health::Exposed if me.rng().random_bool(0.25) => *health = Health::Infectious,
            Health::Infectious if me.rng().random_bool(0.125) => *health = Health::Recovered,
            _ => {}
        }
        if *health != Health::Infectious {
            return;
        }
        let meet = |me: &mut Me, other, chance| {
            if me.rng().random_bool(chance) {
                me.send(other, Exposure);
            }
        };
        households.neighbours(me.id()).for_each(|other| meet(me, other, 5.0 * BETA));
        workplaces.neighbours(me.id()).for_each(|other| meet(me, other, 0.6 * BETA));
        for _ in 0..20 {
            let other = everyone.random_agent(me.rng()).expect("this agent is there");
            meet(me, other, 0.3 * BETA);
        }
    });
}

fn infect(
    mut people: Agents<Person, &mut Health>,
    exposures: Mail<Exposure>,
    mut incidence: ResMut<Incidence>,
) {
    incidence.0 = people.par_each(|me, health| {
        let is_infected = exposures.read(me.id()).len() > 0 && *health == Health::Susceptible;
        if is_infected {
            *health = Health::Exposed;
        }
        is_infected
    });
}
