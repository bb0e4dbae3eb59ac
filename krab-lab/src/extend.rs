//! What the framework's other crates build on. It may change in any version.

use std::path::PathBuf;
use std::sync::Arc;

use krab_core::Error;
use krab_core::plugin::front_end::AnyModel;
use krab_core::plugin::ranks::Communicator;
use krab_core::plugin::state::{Block, Hasher, Part};
use serde_json::{Map, Value, json};

use crate::checkpoint::Resumed;
use crate::experiment::Experiment;
use crate::fingerprint::Fingerprint;
use crate::layout::{Datum, Layout, Splitter};
pub use crate::plot::{Curve, Panel, Point, svg};
pub use crate::read::read_any_params;
use crate::recipe::Recipe;
pub use crate::recipe::params_json;
use crate::write::spell;
pub use crate::write::{Replacement, replace, unwritable};

/// Shares the runs of `experiment` among the ranks of `communicator`. Each conducts it, and only rank 0 gets results.
pub fn share_among(mut experiment: Experiment, communicator: Arc<Communicator>) -> Experiment {
    experiment.communicator = (communicator.ranks() > 1).then_some(communicator);
    experiment
}

/// Keeps `experiment` from overwriting a `file` that its settings came from.
pub fn protect(mut experiment: Experiment, file: PathBuf) -> Experiment {
    experiment.settings_files.push(file);
    experiment
}

/// A hash of all that decides a run: the program, the settings and the content of its files.
pub fn job_identity(model: &AnyModel) -> Result<u64, Error> {
    let checkpoint = model.initial_state::<Resumed>().map(Resumed::fingerprint).transpose()?;
    Ok(Hasher::of(
        model.settings.steps,
        &json!([Recipe::of(model).essence(), checkpoint, Fingerprint::of_build(model.build_id())])
            .to_string(),
    ))
}

/// The name and the text of each column in the first row of `block`.
pub fn cells(parts: &[Part], block: &Block) -> Vec<(String, String)> {
    let layout = Layout::new(Vec::new(), parts);
    let text = |datum: &Datum<'_>| {
        let mut cell = String::new();
        match datum {
            Datum::Text(text) => cell.push_str(text),
            other => spell(other, false, |text| cell.push_str(text)),
        }
        cell
    };
    let texts: Vec<_> = Splitter::new(&layout, block)
        .next_row()
        .into_iter()
        .flatten()
        .map(|datum| text(datum))
        .collect();
    layout.columns.into_iter().map(|column| column.name).zip(texts).collect()
}

/// Reads the first number or flag in each value of a part.
pub struct FirstNumbers(Layout);

impl FirstNumbers {
    /// For this part.
    pub fn new(part: &Part) -> Self {
        Self(Layout::new(Vec::new(), std::slice::from_ref(part)))
    }

    /// NaN for a value without one. `block` has just that part.
    pub fn of(&self, block: &Block) -> Vec<f64> {
        let number = |datum: &Datum<'_>| match *datum {
            Datum::Flag(flag) => Some(flag.into()),
            Datum::Integer(number) => Some(number as f64),
            Datum::F32(real) => Some(real.into()),
            Datum::F64(real) => Some(real),
            _ => None,
        };
        let mut rows = Splitter::new(&self.0, block);
        (0..block.rows)
            .map(|_| {
                rows.next_row().and_then(|row| row.iter().find_map(number)).unwrap_or(f64::NAN)
            })
            .collect()
    }
}

/// The arguments that give the run of `model`, without the parameters that have their `defaults`.
pub fn arguments(model: &AnyModel, defaults: &Map<String, Value>) -> Vec<String> {
    let mut recipe = Recipe::of(model);
    let Some(resumed) = model.initial_state::<Resumed>() else {
        recipe.params.retain(|name, value| defaults.get(name) != Some(value));
        return recipe.arguments();
    };
    recipe.inputs.clear();
    [recipe.arguments(), vec!["--resume".to_owned(), resumed.path.display().to_string()]].concat()
}
