//! Testing, contact tracing and quarantine.

use krab::prelude::*;

use crate::{Health, Household, Params, Person, Workplace};

/// The last day on which a person meets only their housemates.
#[derive(Component)]
pub(crate) struct Quarantine(u32);

impl Quarantine {
    pub(crate) const NONE: Self = Self(0);

    #[inline]
    pub(crate) fn covers(&self, day: u64) -> bool {
        day <= self.0.into()
    }
}

/// An order to stay at home from tomorrow.
#[derive(Data, Clone)]
struct Notice;

/// The day's positive tests.
#[derive(Resource)]
struct Positives(usize);

pub(crate) fn declare(sim: &mut Builder) {
    sim.mail::<Notice>("notices").resource("positives", Positives(0));
    sim.phase("test", test).phase("isolate", isolate);
    sim.metric("positive_tests", |positives: Res<Positives>| positives.0);
    sim.metric("quarantined", |people: Agents<Person, &Quarantine>, clock: Res<Clock>| {
        people.count(|quarantine| quarantine.covers(clock.step() + 1))
    });
}

fn test(
    mut people: Agents<Person, (&Health, &Quarantine)>,
    (households, workplaces): (Res<Groups<Household>>, Res<Groups<Workplace>>),
    mut positives: ResMut<Positives>,
    (params, clock): (Res<Params>, Res<Clock>),
) {
    positives.0 = people.par_each_in(Health::Infectious, |me, (_, quarantine)| {
        let is_found = !quarantine.covers(clock.step()) && me.rng().random_bool(params.testing);
        if is_found {
            me.send(me.id(), Notice);
            for contact in households.neighbours(me.id()).chain(workplaces.neighbours(me.id())) {
                if me.rng().random_bool(params.tracing) {
                    me.send(contact, Notice);
                }
            }
        }
        is_found
    });
}

fn isolate(
    mut people: Agents<Person, &mut Quarantine>,
    notices: Mail<Notice>,
    (params, clock): (Res<Params>, Res<Clock>),
) {
    let last_day = clock.step() as u32 + params.quarantine_days;
    people.par_each_with_mail(&notices, |_, quarantine, _| quarantine.0 = last_day);
}
