//! A run that has ended, and the statistics of its metrics over time.

use std::sync::OnceLock;

use krab_core::plugin::errors::suggest;
use krab_core::{Error, Simulation};
use krab_io::plugin::errors::{excerpt, input_error};

#[derive(Clone, Copy)]
pub(super) enum Statistic {
    /// Over the steps that were made.
    Sum,
    Mean,
    Min,
    Peak,
    TimeOfPeak,
    /// The share of the steps at which the metric is above 0.
    Present,
}

/// One metric over a whole run.
#[derive(Default)]
pub(super) struct Trace {
    /// Its value at each step that was reached.
    pub(super) values: Vec<Option<f64>>,
    /// Its value after the model has stopped, if that is not its last, as for a counter.
    pub(super) after_stop: Option<Option<f64>>,
}

/// Makes a run again, to trace the metric with this index.
pub(super) type Retrace<'a> = dyn Fn(usize) -> Result<Trace, Error> + Sync + 'a;

/// A run that has ended, for [`Experiment::custom_output`](crate::Experiment::custom_output).
pub struct FinishedRun<'a> {
    pub(super) sim: &'a mut Simulation,
    /// All that the model declares.
    pub(super) metrics: &'a [String],
    /// One for each metric. It is set if an output is known to need it.
    pub(super) traces: Vec<OnceLock<Trace>>,
    pub(super) retrace: &'a Retrace<'a>,
    pub(super) first_step: u64,
    /// STEPS, which the model may have stopped short of.
    pub(super) steps: u64,
}

impl FinishedRun<'_> {
    /// A metric at each step that was reached, from [`first_step`](Self::first_step) on.
    ///
    /// Only the metrics that are asked for here are computed at each step. So the first run that asks
    /// for one is made a second time.
    pub fn series(&self, metric: &str) -> Result<&[Option<f64>], Error> {
        let metric = find(self.metrics, metric)?;
        if self.traces[metric].get().is_none() {
            _ = self.traces[metric].set((self.retrace)(metric)?);
        }
        Ok(&self.trace(metric).values)
    }

    /// 0, or the step of the checkpoint that the run has branched from.
    pub fn first_step(&self) -> u64 {
        self.first_step
    }

    /// The simulation at its last step, to look at.
    pub fn simulation(&mut self) -> &mut Simulation {
        self.sim
    }

    fn trace(&self, metric: usize) -> &Trace {
        self.traces[metric].get().expect("an output lists the metrics that it needs")
    }

    /// A metric's value at `step`. A run that has stopped keeps its last values, with its counters at 0.
    pub(super) fn value_at(&self, metric: usize, step: u64) -> Option<f64> {
        let Trace { values, after_stop } = self.trace(metric);
        let made = usize::try_from(step - self.first_step).ok().and_then(|index| values.get(index));
        *made.or(after_stop.as_ref()).or(values.last())?
    }

    pub(super) fn statistic(
        &self,
        metric: usize,
        statistic: Statistic,
        [from, to]: [u64; 2],
    ) -> Option<f64> {
        let to = Some(to.min(self.steps)).filter(|&to| to >= from)?;
        // The last step stands for all that a stopped run has not made.
        let last = (self.sim.steps_done() + u64::from(self.trace(metric).after_stop.is_some()))
            .clamp(from, to);
        let weight = |step| if step == last { (to - last) as f64 + 1.0 } else { 1.0 };
        let values = (from..=last).filter_map(|step| Some((step, self.value_at(metric, step)?)));
        let mean = |of: fn(f64) -> f64| {
            let sum: f64 = values.clone().map(|(step, value)| weight(step) * of(value)).sum();
            sum / values.clone().map(|(step, _)| weight(step)).sum::<f64>()
        };
        let peak = || values.clone().reduce(|best, next| if next.1 > best.1 { next } else { best });
        match statistic {
            Statistic::Sum => {
                let made = values
                    .clone()
                    .filter(|&(step, _)| step > self.first_step && step <= self.sim.steps_done());
                Some(made.fold(0.0, |sum, (_, value)| sum + value))
            }
            Statistic::Mean => Some(mean(|value| value)),
            Statistic::Present => Some(mean(|value| (value > 0.0).into())),
            Statistic::Min => values.clone().map(|(_, value)| value).reduce(f64::min),
            Statistic::Peak => peak().map(|(_, value)| value),
            Statistic::TimeOfPeak => peak().map(|(step, _)| step as f64),
        }
    }
}

pub(super) fn find(metrics: &[String], name: &str) -> Result<usize, Error> {
    metrics.iter().position(|known| known == name).ok_or_else(|| {
        let hint = suggest(name, metrics.iter().map(String::as_str));
        input_error(format!("there is no metric `{}`; {hint}", excerpt(name)))
    })
}
