//! Testing, contact tracing and quarantine.

use krab::Counter;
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

#[derive(Data, PartialEq, Eq, PartialOrd, Ord)]
struct PositiveTest;

pub(crate) fn declare(sim: &mut Builder) {
    sim.mail::<Notice>("notices").counter::<PositiveTest>("positive_tests");
    sim.phase("test", test).phase("isolate", isolate);

    sim.metric("quarantined", |people: Agents<Person, &Quarantine>, clock: Res<Clock>| {
        people.count(|quarantine| quarantine.covers(clock.step() + 1))
    });
}

fn test(
    mut people: Agents<Person, (&Health, &Quarantine)>,
    (households, workplaces): (Res<Groups<Household>>, Res<Groups<Workplace>>),
    positives: Counter<PositiveTest>,
    (params, clock): (Res<Params>, Res<Clock>),
) {
    if !params.is_responding(&clock) {
        return;
    }
    people.par_each_in(Health::Infectious, |me, (_, quarantine)| {
        if !quarantine.covers(clock.step()) && me.rng().random_bool(params.testing) {
            positives.add(PositiveTest);
            me.send(me.id(), Notice);
            for contact in households.neighbours(me.id()).chain(workplaces.neighbours(me.id())) {
                if me.rng().random_bool(params.tracing) {
                    me.send(contact, Notice);
                }
            }
        }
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
