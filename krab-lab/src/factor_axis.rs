//! The axis of a plot that shows the values of one factor.

use std::collections::BTreeSet;

use krab_io::plugin::plots::{PlotAxis, Ticks};

use crate::factor::Factor;

pub(super) struct FactorAxis<'a> {
    factor: &'a Factor,
    pub(super) axis: PlotAxis,
}

impl<'a> FactorAxis<'a> {
    /// It shows names unless all `values` are numbers or dates.
    pub(super) fn new<'b>(
        factor: &'a Factor,
        values: impl Iterator<Item = &'b String> + Clone,
    ) -> Self {
        let ticks = match values.clone().all(|text| factor.number(text).is_some()) {
            true if factor.is_date() => Ticks::Dates,
            true => Ticks::Numbers,
            false => Ticks::Names(distinct(values.cloned())),
        };
        Self { factor, axis: PlotAxis::new(factor.name, ticks) }
    }

    pub(super) fn has_names(&self) -> bool {
        matches!(self.axis.ticks, Ticks::Names(_))
    }

    /// Where one of its values lies.
    pub(super) fn position(&self, text: &str) -> f64 {
        let position = match &self.axis.ticks {
            Ticks::Names(names) => {
                names.iter().position(|name| name == text).map(|index| index as f64)
            }
            _ => self.factor.number(text),
        };
        position.unwrap_or(0.0)
    }
}

/// The distinct texts, in the order they first appear.
pub(super) fn distinct(all: impl Iterator<Item = String>) -> Vec<String> {
    let mut seen = BTreeSet::new();
    all.filter(|one| seen.insert(one.clone())).collect()
}

/// The values of `factors` in words, such as `testing = 0.1, doses = 500`.
pub(super) fn describe<'a>(values: impl Iterator<Item = (&'a Factor, &'a String)>) -> String {
    Vec::from_iter(values.map(|(factor, value)| format!("{} = {value}", factor.name))).join(", ")
}
