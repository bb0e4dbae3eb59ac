//! Parameter sweeps: runs a model at each point of a design, and summarises the replicates.

mod design;
mod plot;

use krab_core::Error;
use krab_io::plugin::tables::Datum;
use serde_json::json;

pub use self::design::Design;
use self::design::Points;
use self::plot::{MAX_POINTS, PointSummary};
use crate::axis::Axis;
use crate::experiment::{Experiment, Tally};
use crate::statistics::{interval_of_mean, mean, standard_deviation};
use crate::study::{RunSpec, Setup, Study, StudySpec, derived_seed, real, value_cells};

const SUMMARY: [&str; 6] = ["metric", "n", "mean", "sd", "low", "high"];

impl Experiment {
    /// Runs each point of `design`, and writes `runs.csv`, `summary.csv` and `plot.svg`.
    ///
    /// A run that fails is no error here; it is counted in the tally.
    #[doc(alias = "batch_run", alias = "BehaviorSpace")]
    pub fn sweep(&self, design: &Design) -> Result<Tally, Error> {
        let (axes, mut warnings) = (Axis::all(&self.model, &self.varied)?, Vec::new());
        let points = Points::new(self, design, &axes, &mut warnings)?;
        let mut setup =
            Setup::new(self, points.factors.clone(), points.probes(), points.extremes())?;
        setup.warnings = warnings;
        let (method, file) = match design {
            Design::Product => (json!({ "design": "product" }), None),
            Design::Matched => (json!({ "design": "matched" }), None),
            Design::Latin(samples) => (json!({ "design": "latin", "samples": samples }), None),
            Design::Table(path) => (json!({ "design": "table" }), Some(("design", path.clone()))),
        };
        let runs = points.count * self.replicates;
        let Some(mut study) = Study::open(
            setup,
            StudySpec { command: "sweep", axes: &axes, method, file, extent: None, runs },
        )?
        else {
            return Ok(Tally::default());
        };
        let seed = study.seed;
        // Replicate by replicate, so that more of them only add rows.
        let lookup = |run: u64| {
            let replicate = run / points.count;
            (
                replicate,
                RunSpec {
                    seed: derived_seed(seed, replicate),
                    values: points.values(run % points.count),
                },
            )
        };
        if study.run_missing(0..runs, &lookup)?.is_break() {
            return study.break_off(runs, &lookup);
        }
        let plotted = summarise(&mut study, &points)?;
        warn_if_all_alike(&mut study, &points)?;
        plot::draw(&mut study, &plotted, matches!(design, Design::Latin(_)))?;
        study.finish(&lookup)
    }
}

/// Warns if all points end in the same state. In a branch from a checkpoint, that is the sign of a
/// parameter which only the set-up reads.
fn warn_if_all_alike(study: &mut Study<'_>, points: &Points<'_>) -> Result<(), Error> {
    let seed = derived_seed(study.seed, 0);
    let outcome = |point| study.outcome(&RunSpec { seed, values: points.values(point) });
    let first = outcome(0)?;
    for point in 1..points.count {
        if outcome(point)? != first {
            return Ok(());
        }
    }
    if points.count > 1 && first.error.is_none() {
        let warning = "every point ends in the same state; check that the steps read what is \
                       varied, as a branch from a checkpoint skips the set-up";
        study.tally.warnings.push(warning.to_owned());
    }
    Ok(())
}

/// Writes `summary.csv`, and gives some of its points to plot.
fn summarise(study: &mut Study<'_>, points: &Points<'_>) -> Result<Vec<PointSummary>, Error> {
    let columns = study.factor_columns(&SUMMARY);
    let mut table =
        study.table("summary.csv", columns.iter().map(String::as_str).chain(SUMMARY))?;
    let (names, studied) =
        (Vec::from_iter(study.setup.runner.measures.names()), study.setup.studied());
    let mut plotted = Vec::new();
    for point in 0..points.count {
        let mut spec = RunSpec { seed: 0, values: points.values(point) };
        let mut samples = vec![Vec::new(); names.len()];
        for replicate in 0..study.setup.experiment.replicates {
            spec.seed = derived_seed(study.seed, replicate);
            let outcome = study.outcome(&spec)?;
            samples
                .iter_mut()
                .enumerate()
                .for_each(|(index, all)| all.extend(outcome.value(index)));
        }
        let estimates: Vec<_> =
            samples.iter().map(|all| (mean(all), interval_of_mean(all))).collect();
        for ((name, all), (mean, interval)) in names.iter().zip(&samples).zip(&estimates) {
            let [low, high] = [0, 1].map(|end| interval.map(|ends| ends[end]));
            let numbers = [*mean, standard_deviation(all), low, high].map(real);
            let row = value_cells(&points.factors, &spec.values)
                .chain([Datum::Text(name), Datum::Integer(all.len() as i128)]);
            table.push(&Vec::from_iter(row.chain(numbers)))?;
        }
        // Thins the points by the golden ratio, as taking every nth point of a product would miss
        // whole values.
        let chance = MAX_POINTS as f64 / points.count as f64;
        if (point as f64 * 0.618_033_988_749_895).fract() < chance {
            let estimates = studied.iter().map(|&(index, _)| estimates[index]).collect();
            plotted.push(PointSummary { values: spec.values, estimates });
        }
    }
    table.finish().map(|()| plotted)
}
