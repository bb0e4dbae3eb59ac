//! Vaccination by age, with a daily limit of doses.

use krab::Date;
use krab::prelude::*;

use crate::{Age, Health, Params, Person};

/// Those who have had no dose. The last is the next.
#[derive(Resource)]
struct WaitingList(Vec<AgentId>);

/// A row of the file `dose_schedule`.
#[derive(Data)]
struct Delivery {
    date: Date,
    doses: usize,
}

#[derive(Constant)]
struct DoseSchedule(Vec<Delivery>);

pub(crate) fn declare(sim: &mut Builder, params: &Params) {
    let schedule = params.dose_schedule.as_ref().map(|file| sim.read_table(file));
    sim.constant(DoseSchedule(schedule.unwrap_or_default()));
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
    (params, schedule, clock): (Res<Params>, Res<DoseSchedule>, Res<Clock>),
    mut rng: ModelRng,
) {
    if !params.is_responding(&clock) {
        return;
    }
    let latest =
        schedule.0.iter().filter(|row| row.date <= clock.date()).max_by_key(|row| row.date);
    let first = waiting.0.len().saturating_sub(latest.map_or(params.doses, |row| row.doses));
    for id in waiting.0.drain(first..) {
        let protects = rng.random_bool(params.efficacy);
        if let Some(health @ Health::Susceptible) = people.get_mut(id)
            && protects
        {
            *health = Health::Immunised;
        }
    }
}
