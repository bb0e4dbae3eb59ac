//! The numbers that are taken from each run.

use std::sync::Arc;

use krab_core::plugin::errors::suggest;
use krab_core::{Error, Simulation};
use krab_io::plugin::errors::{excerpt, input_error};
use krab_io::plugin::tables::whole_number;

pub(super) type Measure = dyn Fn(&mut FinishedRun<'_>) -> Result<f64, Error> + Send + Sync;

/// The outputs that every model has.
const BUILT_IN_OUTPUTS: [(&str, fn(&Simulation) -> f64); 2] =
    [("step", |sim| sim.steps_done() as f64), ("stopped", |sim| sim.is_stopped().into())];

const STATISTICS: [(&str, Statistic); 6] = [
    ("sum", Statistic::Sum),
    ("mean", Statistic::Mean),
    ("min", Statistic::Min),
    ("peak", Statistic::Peak),
    ("time_of_peak", Statistic::TimeOfPeak),
    ("present", Statistic::Present),
];

/// An output as it was asked for.
#[derive(Clone)]
pub(super) enum OutputRequest {
    Named(String),
    Custom(String, Arc<Measure>),
}

#[derive(Clone, Copy)]
enum Statistic {
    /// Over the steps that were made.
    Sum,
    Mean,
    Min,
    Peak,
    TimeOfPeak,
    /// The share of the steps at which the metric is above 0.
    Present,
}

/// An output that is more than a metric's final value.
pub(super) struct Output {
    pub(super) name: String,
    /// The indices of the metrics that it needs at every step.
    pub(super) traced_metrics: Vec<usize>,
    pub(super) measure: Arc<Measure>,
}

/// A run that has ended, for [`Experiment::custom_output`](super::Experiment::custom_output).
pub struct FinishedRun<'a> {
    pub(super) sim: &'a mut Simulation,
    pub(super) metrics: &'a [String],
    /// For each metric that an output traces, its value at each step.
    pub(super) traces: Vec<Vec<Option<f64>>>,
    pub(super) first_step: u64,
    /// STEPS, which the model may have stopped short of.
    pub(super) steps: u64,
}

impl FinishedRun<'_> {
    /// A metric at each step that was reached, from [`first_step`](Self::first_step) on.
    pub fn series(&self, metric: &str) -> Result<&[Option<f64>], Error> {
        find(self.metrics, metric).map(|metric| &*self.traces[metric])
    }

    /// 0, or the step of the checkpoint that the run has branched from.
    pub fn first_step(&self) -> u64 {
        self.first_step
    }

    /// The simulation at its last step, to look at.
    pub fn simulation(&mut self) -> &mut Simulation {
        self.sim
    }

    /// A metric's value at `step`. A run that has stopped keeps its last values.
    pub(super) fn value_at(&self, metric: usize, step: u64) -> Option<f64> {
        let trace = &self.traces[metric];
        trace[(step - self.first_step).min(trace.len() as u64 - 1) as usize]
    }

    fn statistic(&self, metric: usize, statistic: Statistic, [from, to]: [u64; 2]) -> Option<f64> {
        let to = Some(to.min(self.steps)).filter(|&to| to >= from)?;
        // The last step stands for all that a stopped run has not made.
        let last = self.sim.steps_done().clamp(from, to);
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

/// What is measured in each run: the final value of each metric, and then the other outputs.
pub(super) struct Measures {
    pub(super) metrics: Vec<String>,
    pub(super) is_whole: Vec<bool>,
    pub(super) outputs: Vec<Output>,
    /// The first step of all runs, and the last step of the longest run.
    pub(super) steps: [u64; 2],
    /// The last step of the shortest run.
    pub(super) least_steps: u64,
}

impl Measures {
    pub(super) fn names(&self) -> impl Iterator<Item = &str> + Clone {
        self.metrics.iter().chain(self.outputs.iter().map(|one| &one.name)).map(String::as_str)
    }

    /// Adds `output`, and gives its index among the [`names`](Self::names).
    pub(super) fn add(&mut self, output: Output) -> Result<usize, Error> {
        if self.names().any(|name| name == output.name) {
            let name = excerpt(&output.name);
            return Err(input_error(format!(
                "two outputs are called `{name}`; rename one, or ask for it once"
            )));
        }
        self.outputs.push(output);
        Ok(self.names().count() - 1)
    }

    /// Like [`add`](Self::add), for an output that the user asked for. A metric's final value has
    /// an index already.
    pub(super) fn request(&mut self, request: &OutputRequest) -> Result<usize, Error> {
        let text = match request {
            OutputRequest::Named(text) => text.trim(),
            OutputRequest::Custom(name, measure) => {
                let traced_metrics = (0..self.metrics.len()).collect();
                return self.add(Output {
                    name: name.clone(),
                    traced_metrics,
                    measure: measure.clone(),
                });
            }
        };
        let column = text.replace(':', "_");
        let parts: Vec<_> = text.split(':').collect();
        let is_metric = self.metrics.contains(&column);
        if let Some(index) =
            self.names().position(|name| name == column && (parts.len() == 1 || !is_metric))
        {
            return Ok(index);
        }
        if let Some(&(_, of)) = BUILT_IN_OUTPUTS.iter().find(|known| known.0 == text) {
            let measure = Arc::new(move |run: &mut FinishedRun<'_>| Ok(of(run.sim)));
            return self.add(Output { name: column, traced_metrics: Vec::new(), measure });
        }
        let hinted = Vec::from_iter(
            self.metrics.iter().cloned().chain(BUILT_IN_OUTPUTS.map(|known| known.0.to_owned())),
        );
        let metric = find(if parts.len() == 1 { &hinted } else { &self.metrics }, parts[0])?;
        let (statistic, window) = self
            .statistic(&parts[1..])
            .map_err(|cause| input_error(format!("`--metric {}`: {cause}", excerpt(text))))?;
        let measure = move |run: &mut FinishedRun<'_>| {
            Ok(run.statistic(metric, statistic, window).unwrap_or(f64::NAN))
        };
        self.add(Output { name: column, traced_metrics: vec![metric], measure: Arc::new(measure) })
    }

    fn statistic(&self, parts: &[&str]) -> Result<(Statistic, [u64; 2]), String> {
        let (name, ends) = (parts[0], &parts[1..]);
        let Some(&(_, statistic)) = STATISTICS.iter().find(|known| known.0 == name) else {
            let hint = suggest(name, STATISTICS.iter().map(|known| known.0));
            return Err(format!("there is no statistic `{}`; {hint}", excerpt(name)));
        };
        let [first, last] = self.steps;
        let end = |index: usize| match ends.get(index) {
            None | Some(&"") => Some(self.steps[index]),
            Some(text) => u64::try_from(whole_number(text)?).ok(),
        };
        match (end(0), end(1)) {
            (Some(from), Some(to))
                if ends.len() <= 2 && first <= from && from <= to && to <= last =>
            {
                Ok((statistic, [from, to]))
            }
            _ => Err(format!("give its window as FROM:TO, within the steps {first} to {last}")),
        }
    }
}
