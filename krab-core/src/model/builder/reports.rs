//! How a model declares its counters, histograms and quantiles.

use super::{Builder, check_name};
use crate::base::{Data, Histogram, Quantiles, declared_twice};
use crate::messaging::{Counter, Counts};
use crate::model::distribution::{Distribution, DistributionKind};
use crate::schedule::{BoxedSystem, Rule, boxed, boxed_with};

impl Builder {
    /// Declares a [`Counter`] with the key `T`, and a metric of the same name that gives its total in
    /// each step. If `T` has fields, a recorded run also writes a table with a row for each step and key.
    pub fn counter<T: Data + Ord>(&mut self, name: &str) -> &mut Self {
        if self.world.contains_resource::<Counts<T>>() {
            declared_twice::<T>();
        }
        self.request_handlers.push(boxed(Counts::<T>::merge));
        self.state(name, Counts::<T>::new(self.context.clone()));
        self.metric(name, |counter: Counter<T>| counter.total())
    }

    /// Adds a histogram: a function that only reads, like a metric. A recorded run writes it as a table
    /// with a row for each step and bin.
    ///
    /// ```
    /// # use krab::prelude::*;
    /// use krab::Bins;
    /// # #[derive(Component)] struct Wealth(usize);
    /// # #[derive(Kind)] struct Person(Wealth);
    /// let mut sim = Model::new("town", |sim, _: &NoParams| {
    ///     sim.agents::<Person>("people");
    ///     sim.setup("populate", |mut spawner: Spawner| spawner.spawn_n(5, |me| Person(Wealth(me.index()))));
    ///     sim.histogram("wealth", |people: Agents<Person, &Wealth>| {
    ///         people.histogram(&Bins::even(0.0..6.0, 3), |wealth| wealth.0)
    ///     });
    /// })
    /// .build()?;
    /// assert_eq!(sim.histogram("wealth")?.counts(), [2, 2, 1]);
    /// # Ok::<(), krab::Error>(())
    /// ```
    pub fn histogram<M>(
        &mut self,
        name: &str,
        rule: impl Rule<M, Output = Histogram>,
    ) -> &mut Self {
        self.add_distribution(
            name,
            DistributionKind::Histogram,
            boxed_with(rule.system(), Distribution::Histogram),
        )
    }

    /// Like [`histogram`](Self::histogram), for [`Quantiles`].
    pub fn quantiles<M>(
        &mut self,
        name: &str,
        rule: impl Rule<M, Output = Quantiles>,
    ) -> &mut Self {
        self.add_distribution(
            name,
            DistributionKind::Quantiles,
            boxed_with(rule.system(), Distribution::Quantiles),
        )
    }

    fn add_distribution(
        &mut self,
        name: &str,
        kind: DistributionKind,
        system: BoxedSystem<Distribution>,
    ) -> &mut Self {
        check_name(
            "histogram or set of quantiles",
            name,
            &mut self.distributions.iter().map(|(name, ..)| name),
        );
        self.distributions.push((name.to_owned(), kind, system));
        self
    }
}
