//! Reads the numbers that a model reports in a step: its metrics, its quantiles, and its counters by key.

use std::collections::BTreeMap;
use std::time::Duration;

use krab_core::plugin::front_end::{distribution_names, metric_columns, save, tables};
use krab_core::plugin::state::{Block, Packed, Part, Role};
use krab_core::{Error, Simulation};
use krab_io::plugin::tables::first_row_as_text;
use serde_json::{Value, json};

/// A counter's further keys are added up, and further quantiles are left out.
const MAX_SERIES: usize = 24;

/// One metric, set of quantiles or counter.
pub(super) struct Report {
    pub(super) name: String,
    source: Source,
    /// How long it took when it was last read.
    pub(super) cost: Duration,
}

enum Source {
    Metric,
    Quantiles,
    /// Its index among the state tables, its parts, and the label of each packed key so far.
    Counter(usize, Vec<Part>, BTreeMap<Vec<u8>, String>),
}

impl Report {
    /// The metrics, and with `has_parts` also the reports that have several numbers.
    pub(super) fn all(sim: &Simulation, has_parts: bool) -> Vec<Self> {
        let [_, quantiles] = distribution_names(sim);
        let counters =
            tables(sim).into_iter().enumerate().filter(|(_, table)| table.role == Role::Counter);
        let counters = counters.map(|(index, table)| {
            (table.name, Source::Counter(index, table.parts, BTreeMap::new()))
        });
        let others = quantiles
            .into_iter()
            .map(|name| (name, Source::Quantiles))
            .chain(counters)
            .filter(|_| has_parts);
        let metrics = metric_columns(sim).into_iter().map(|(name, _)| (name, Source::Metric));
        metrics
            .chain(others)
            .map(|(name, source)| Self { name, source, cost: Duration::ZERO })
            .collect()
    }

    pub(super) fn is_counter(&self) -> bool {
        matches!(self.source, Source::Counter(..))
    }

    /// Gives `put` each number with the label of its part, which is empty for a metric. NaN stands for undefined.
    pub(super) fn read(
        &mut self,
        sim: &mut Simulation,
        put: &mut (dyn FnMut(&str, f64) + Send),
    ) -> Result<(), Error> {
        match &mut self.source {
            Source::Metric => put("", sim.metric(&self.name)?.to_f64().unwrap_or(f64::NAN)),
            Source::Quantiles => {
                let quantiles = sim.quantiles(&self.name)?;
                for (share, value) in
                    quantiles.shares().iter().zip(quantiles.iter()).take(MAX_SERIES)
                {
                    put(&format!("quantile {share}"), value.unwrap_or(f64::NAN));
                }
            }
            Source::Counter(table, parts, labels) => {
                let mut others = 0.0;
                save(sim, *table, &mut |block| {
                    let mut keys = Packed(&block.parts[0]);
                    for (key, count) in
                        std::iter::from_fn(|| keys.value()).zip(block.unpack::<u64>(1))
                    {
                        if count > 0 && labels.len() < MAX_SERIES && !labels.contains_key(key) {
                            labels.insert(key.to_vec(), key_label(&parts[..1], key));
                        }
                        match labels.get(key) {
                            // A key without fields would only repeat the counter's metric.
                            Some(label) if label.is_empty() => {}
                            Some(label) => put(label, count as f64),
                            None => others += count as f64,
                        }
                    }
                })?;
                if labels.len() == MAX_SERIES {
                    put("other keys", others);
                }
            }
        }
        Ok(())
    }
}

/// Such as `Child, Home`. A flag or a number alone would say nothing, and so has its field's name.
fn key_label(parts: &[Part], key: &[u8]) -> String {
    let fields = first_row_as_text(parts, &Block { rows: 1, parts: vec![key.to_vec()] });
    let is_name = |value: &str| value.starts_with(char::is_uppercase);
    Vec::from_iter(
        fields.into_iter().map(
            |(field, value)| if is_name(&value) { value } else { format!("{field} = {value}") },
        ),
    )
    .join(", ")
}

/// The histograms of the present step, as JSON.
pub(crate) fn histograms(sim: &mut Simulation) -> Result<Value, Error> {
    let [names, _] = distribution_names(sim);
    let json = |name: String| {
        let all = sim.histogram(&name)?;
        Ok(
            json!({ "name": name, "edges": all.edges(), "counts": all.counts(), "outside": all.below() + all.above() }),
        )
    };
    names.into_iter().map(json).collect()
}
