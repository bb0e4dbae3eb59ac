//! A simulation's histograms, quantiles and counters.

use super::Simulation;
use super::ranks::Command;
use super::stored::tables;
use crate::base::{Error, Histogram, Quantiles, suggest};
use crate::encoding::{Block, Part};
use crate::model::distribution::{Distribution, DistributionKind};
use crate::schedule::describe_step;
use crate::snapshot::Role;

impl Simulation {
    /// Computes the histogram of this name.
    pub fn histogram(&mut self, name: &str) -> Result<Histogram, Error> {
        match self.distribution(name, DistributionKind::Histogram)? {
            Distribution::Histogram(histogram) => Ok(histogram),
            Distribution::Quantiles(_) => unreachable!("it was found by its kind"),
        }
    }

    /// Computes the quantiles of this name.
    pub fn quantiles(&mut self, name: &str) -> Result<Quantiles, Error> {
        match self.distribution(name, DistributionKind::Quantiles)? {
            Distribution::Quantiles(quantiles) => Ok(quantiles),
            Distribution::Histogram(_) => unreachable!("it was found by its kind"),
        }
    }

    fn distribution(&mut self, name: &str, kind: DistributionKind) -> Result<Distribution, Error> {
        let Some(index) =
            self.distributions.iter().position(|one| (&*one.0, one.1) == (name, kind))
        else {
            let hint = suggest(
                name,
                self.distributions.iter().filter(|one| one.1 == kind).map(|one| &*one.0),
            );
            return Err(Error::input(format!("there is no {} `{name}`; {hint}", kind.noun())));
        };
        self.distribution_on_all_ranks(index)
    }

    fn distribution_on_all_ranks(&mut self, index: usize) -> Result<Distribution, Error> {
        self.in_pool(|sim| {
            sim.broadcast(|| Command::Distribution(index))?;
            sim.distribution_at(index)
        })
    }

    pub(super) fn distribution_at(&mut self, index: usize) -> Result<Distribution, Error> {
        self.migrate_for(|sim| &sim.distributions[index].2.runner.access)?;
        let (name, kind, rule) = &mut self.distributions[index];
        let value = rule.run(&mut self.world, &mut self.maintenance.indexes);
        let value =
            value.and_then(|value| value.ok_or_else(|| Error::model("a parameter skipped it")));
        value.map_err(|error| {
            error.within(format!("{} `{name}` {}", kind.noun(), describe_step(&self.context)))
        })
    }
}

/// The name and the parts of each histogram and each set of quantiles, in the order declared.
pub fn distribution_tables(sim: &Simulation) -> Vec<(String, Vec<Part>)> {
    sim.distributions.iter().map(|(name, kind, _)| (name.clone(), kind.parts())).collect()
}

/// The names of the histograms, and those of the sets of quantiles.
pub fn distribution_names(sim: &Simulation) -> [Vec<String>; 2] {
    [DistributionKind::Histogram, DistributionKind::Quantiles].map(|kind| {
        sim.distributions.iter().filter(|one| one.1 == kind).map(|one| one.0.clone()).collect()
    })
}

/// Computes the rows of the table with this index among [`distribution_tables`].
pub fn distribution_rows(sim: &mut Simulation, index: usize) -> Result<Block, Error> {
    sim.distribution_on_all_ranks(index).map(|distribution| distribution.rows())
}

/// Whether the model declares a counter.
pub fn has_counters(sim: &Simulation) -> bool {
    tables(sim).iter().any(|table| table.role == Role::Counter)
}

/// Calls `look` while all counters read 0, as they would in the steps after the model has stopped.
pub fn with_counters_at_zero<T>(
    sim: &mut Simulation,
    look: impl FnOnce(&mut Simulation) -> T,
) -> T {
    sim.context.hide_counts(true);
    let seen = look(sim);
    sim.context.hide_counts(false);
    seen
}
