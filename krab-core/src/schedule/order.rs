//! The order of phases: as written, except for those placed before or after another.

use std::ops::{Bound, RangeBounds};

use super::system::BoxedSystem;
use crate::base::{Error, suggest};

/// A phase as it was declared, before its system is initialised.
pub(crate) struct PhasePlan {
    pub(crate) name: String,
    pub(crate) system: BoxedSystem,
    pub(crate) steps: Steps,
    pub(crate) position: PhasePosition,
}

#[derive(PartialEq, Eq)]
pub(crate) enum PhasePosition {
    AsWritten,
    Before(String),
    After(String),
}

/// Sorts the phases into the order they run in. Phases placed on the same side of one phase keep
/// the order they were written in.
pub(crate) fn in_running_order(mut plans: Vec<PhasePlan>) -> Result<Vec<PhasePlan>, Error> {
    for plan in &plans {
        if let PhasePosition::Before(anchor) | PhasePosition::After(anchor) = &plan.position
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
    take_placed(&PhasePosition::AsWritten, &mut plans, &mut ordered);
    if plans.is_empty() {
        return Ok(ordered);
    }
    let names: Vec<_> = plans.iter().map(|plan| format!("`{}`", plan.name)).collect();
    Err(Error::model(format!(
        "the phases {} are placed only beside each other; leave one of them where it is written",
        names.join(", ")
    )))
}

fn take_placed(position: &PhasePosition, plans: &mut Vec<PhasePlan>, ordered: &mut Vec<PhasePlan>) {
    for plan in plans.extract_if(.., |plan| plan.position == *position).collect::<Vec<_>>() {
        let name = plan.name.clone();
        take_placed(&PhasePosition::Before(name.clone()), plans, ordered);
        ordered.push(plan);
        take_placed(&PhasePosition::After(name), plans, ordered);
    }
}

/// The steps at which a phase runs.
#[derive(Clone, Copy)]
pub(crate) struct Steps {
    pub(crate) every: u64,
    pub(crate) window: (Bound<u64>, Bound<u64>),
}

impl Steps {
    pub(crate) const ALL: Self = Self { every: 1, window: (Bound::Unbounded, Bound::Unbounded) };

    pub(crate) fn include(&self, step: u64) -> bool {
        step.is_multiple_of(self.every) && self.window.contains(&step)
    }

    /// Whether no step of any run is among them.
    pub(crate) fn is_empty(&self) -> bool {
        let start = match self.window.0 {
            Bound::Included(step) => Some(step.max(1)),
            Bound::Excluded(step) => step.checked_add(1),
            Bound::Unbounded => Some(1),
        };
        !start
            .and_then(|step| step.checked_next_multiple_of(self.every))
            .is_some_and(|first| self.include(first))
    }
}
