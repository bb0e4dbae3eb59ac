//! Vaccination by age, with a daily limit of doses.

use krab::prelude::*;

use crate::{Age, Health, Params, Person};

/// Those who have had no dose. The last is the next.
#[derive(Resource)]
struct WaitingList(Vec<AgentId>);

pub(crate) fn declare(sim: &mut Builder) {
    sim.resource("waiting_list", WaitingList(Vec::new()));
    sim.setup("enrol", enrol).phase("vaccinate", vaccinate);
    sim.metric("vaccinated", |people: Census<Person>, waiting: Res<WaitingList>| {
        people.population() - waiting.0.len()
    });
    sim.metric("immunised", |people: Agents<Person, &Health>| people.count_in(Health::Immunised));
}

/// The oldest band comes first, and each band in random order.
fn enrol(people: Agents<Person, &Age>, mut waiting: ResMut<WaitingList>, mut rng: ModelRng) {
    let mut all = people.collect(|id, &age| [(age, id)]);
    all.shuffle(&mut rng);
    all.sort_by_key(|&(age, _)| age);
    waiting.0 = all.into_iter().map(|(_, id)| id).collect();
}

/// A dose is wasted on someone who has been infected.
fn vaccinate(
    mut people: Agents<Person, &mut Health>,
    mut waiting: ResMut<WaitingList>,
    params: Res<Params>,
    mut rng: ModelRng,
) {
    let first = waiting.0.len().saturating_sub(params.doses);
    for id in waiting.0.drain(first..) {
        let protects = rng.random_bool(params.efficacy);
        if let Some(health @ Health::Susceptible) = people.get_mut(id)
            && protects
        {
            *health = Health::Immunised;
        }
    }
}
