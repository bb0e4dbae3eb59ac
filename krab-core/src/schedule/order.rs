//! The order of phases: as written, except for those placed before or after another.

use bevy_ecs::system::BoxedSystem;

use crate::base::{Error, suggest};
use crate::model::Steps;

pub(crate) struct PhasePlan {
    pub(crate) name: String,
    pub(crate) system: BoxedSystem,
    pub(crate) steps: Steps,
    pub(crate) placement: Placement,
}

#[derive(PartialEq, Eq)]
pub(crate) enum Placement {
    AsWritten,
    Before(String),
    After(String),
}

/// Phases placed on the same side of one anchor keep the order they were written in.
pub(crate) fn in_running_order(mut plans: Vec<PhasePlan>) -> Result<Vec<PhasePlan>, Error> {
    for plan in &plans {
        if let Placement::Before(anchor) | Placement::After(anchor) = &plan.placement
            && plans.iter().all(|other| other.name != *anchor)
        {
            let hint = suggest(anchor, plans.iter().map(|other| other.name.as_str()));
            let name = &plan.name;
            return Err(Error::model(format!(
                "phase `{name}` is placed beside `{anchor}`, which is no phase; {hint}"
            )));
        }
    }
    let mut ordered = Vec::new();
    take_placed(&Placement::AsWritten, &mut plans, &mut ordered);
    if plans.is_empty() {
        return Ok(ordered);
    }
    let names: Vec<_> = plans.iter().map(|plan| format!("`{}`", plan.name)).collect();
    Err(Error::model(format!(
        "the phases {} are placed only beside each other; leave one of them where it is written",
        names.join(", ")
    )))
}

fn take_placed(placement: &Placement, plans: &mut Vec<PhasePlan>, ordered: &mut Vec<PhasePlan>) {
    for plan in plans.extract_if(.., |plan| plan.placement == *placement).collect::<Vec<_>>() {
        let name = plan.name.clone();
        take_placed(&Placement::Before(name.clone()), plans, ordered);
        ordered.push(plan);
        take_placed(&Placement::After(name), plans, ordered);
    }
}
