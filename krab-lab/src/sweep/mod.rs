//! Parameter sweeps: runs a model at each point of a design, and summarises the replicates.

mod design;
mod ensembles;
mod heat_map;
mod plot;
mod summary;
mod table;

use krab_core::Error;
use serde_json::json;

pub use self::design::Design;
use self::design::Points;
use crate::axis::Axis;
use crate::experiment::{Experiment, Tally};
use crate::study::{Study, StudySpec};

impl Experiment {
    /// Runs each point of `design`, and writes `runs.csv`, `summary.csv` and `plot.svg`. With two varied
    /// parameters it adds `heat_map.svg`, and with a series `bands.csv` and `bands.svg`.
    ///
    /// A run that fails is no error here; it is counted in the tally.
    #[doc(alias = "batch_run", alias = "BehaviorSpace")]
    pub fn sweep(&self, design: &Design) -> Result<Tally, Error> {
        let (axes, mut warnings) = (Axis::all(&self.model, &self.varied)?, Vec::new());
        let points = Points::new(self, design, &axes, &mut warnings)?;
        let mut setup = points.setup(self)?;
        setup.warnings = warnings;
        if self.only_outputs {
            setup.record_only_outputs(&[])?;
        }
        let (method, file) = match design {
            Design::Product => (json!({ "design": "product" }), None),
            Design::Matched => (json!({ "design": "matched" }), None),
            Design::Latin(samples) => (json!({ "design": "latin", "samples": samples }), None),
            Design::Table(path) => (json!({ "design": "table" }), Some(("design", path.clone()))),
        };
        let files = file
            .into_iter()
            .chain(self.posterior.clone().map(|path| ("posterior", path)))
            .collect();
        let runs = points.count * self.replicates;
        let study_spec =
            StudySpec { command: "sweep", axes: &axes, method, files, extent: None, runs };
        let Some(mut study) = Study::open(setup, study_spec)? else { return Ok(Tally::default()) };
        // Replicate by replicate, so that more of them only add rows.
        let lookup =
            |run: u64| (run / points.count, points.run(run % points.count, run / points.count));
        if study.run_missing(0..runs, &lookup)?.is_break() {
            return study.break_off(runs, &lookup);
        }
        let summaries = summary::write(&mut study, &points)?;
        warn_if_all_alike(&mut study, &points)?;
        plot::draw(&mut study, &points, &summaries, matches!(design, Design::Latin(_)))?;
        heat_map::draw(&mut study, &points.factors, &summaries)?;
        if self.series_every.is_some() {
            let longest = study.longest_run(runs, &lookup)?;
            ensembles::write(&mut study, &points, longest)?;
        }
        study.finish(&lookup)
    }
}

/// Warns if all points end in the same state. In a branch from a checkpoint, that is the sign of a
/// parameter which only the set-up reads.
fn warn_if_all_alike(study: &mut Study<'_>, points: &Points<'_>) -> Result<(), Error> {
    let outcome = |point| study.outcome(&points.run(point, 0));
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
