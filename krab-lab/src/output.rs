//! The numbers that are taken from each run.

use std::sync::Arc;

use krab_core::plugin::dates::{Calendar, Moment};
use krab_core::plugin::errors::suggest;
use krab_core::{Error, Simulation};
use krab_io::plugin::errors::{excerpt, input_error};
use krab_io::plugin::tables::whole_number;

use crate::finished_run::{FinishedRun, Statistic, find};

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

/// An output that is more than a metric's final value.
pub(super) struct Output {
    pub(super) name: String,
    /// The indices, among [`Measures::declared`], of the metrics that it needs at every step.
    pub(super) traced_metrics: Vec<usize>,
    pub(super) measure: Arc<Measure>,
}

/// What is measured in each run: the final value of each recorded metric, and then the other outputs.
pub(super) struct Measures {
    /// All of the model's metrics.
    pub(super) declared: Vec<String>,
    /// Those that have a column in the tables.
    pub(super) metrics: Vec<String>,
    pub(super) is_whole: Vec<bool>,
    pub(super) outputs: Vec<Output>,
    /// The first step of all runs, and the last step of the longest run.
    pub(super) steps: [u64; 2],
    /// The last step of the shortest run.
    pub(super) least_steps: u64,
    pub(super) calendar: Option<Calendar>,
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
                return self.add(Output {
                    name: name.clone(),
                    traced_metrics: Vec::new(),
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
            self.declared.iter().cloned().chain(BUILT_IN_OUTPUTS.map(|known| known.0.to_owned())),
        );
        let metric = find(if parts.len() == 1 { &hinted } else { &self.declared }, parts[0])?;
        let (statistic, window) = self
            .statistic(&parts[1..])
            .map_err(|cause| input_error(format!("`--metric {}`: {cause}", excerpt(text))))?;
        let measure = move |run: &mut FinishedRun<'_>| {
            Ok(run.statistic(metric, statistic, window).unwrap_or(f64::NAN))
        };
        self.add(Output { name: column, traced_metrics: vec![metric], measure: Arc::new(measure) })
    }

    /// The first step that reaches a date.
    fn step_on(&self, date: &str) -> Option<u64> {
        let time = self.calendar?.time_of(Moment::parse(date, None).ok()?);
        (time >= 0.0).then_some(time.ceil() as u64)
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
            Some(text) => {
                whole_number(text).map_or_else(|| self.step_on(text), |step| step.try_into().ok())
            }
        };
        match (end(0), end(1)) {
            (Some(from), Some(to))
                if ends.len() <= 2 && first <= from && from <= to && to <= last =>
            {
                Ok((statistic, [from, to]))
            }
            _ => {
                let dates = if self.calendar.is_some() { ", or their dates" } else { "" };
                Err(format!(
                    "give its window as FROM:TO, within the steps {first} to {last}{dates}"
                ))
            }
        }
    }
}
