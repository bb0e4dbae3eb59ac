//! Describes a run by everything that decides its result: its settings, and the files that it
//! starts from.

use std::sync::Arc;

use krab_core::Error;
use krab_core::plugin::front_end::AnyModel;
use krab_core::plugin::state::Hasher;
use serde_json::{Map, Value, json};

use super::loaded::LoadedInputs;
use crate::base::Fingerprint;
use crate::checkpoint::Resumed;
use crate::maps::Geography;
use crate::param_files::param_files;
use crate::recipe::{EarlierSettings, InputFile, MapRecipe, Recipe, params_json};

/// The recipe of the run that `model` would make. It reads the files that parameters name, and leaves
/// out any that it cannot.
pub fn recipe_of(model: &AnyModel) -> Recipe {
    let settings = &model.settings;
    let mut recipe = Recipe {
        model: model.name().to_owned(),
        seed: settings.seed,
        agents: settings.agents,
        dim: settings.dim,
        dim_y: settings.dim_y.unwrap_or(settings.dim),
        steps: settings.steps,
        calendar: settings.calendar().ok().flatten().map(Into::into),
        params: params_json(&settings.params),
        inputs: loaded_files(model),
        map: model.attachment().and_then(|geography: Arc<Geography>| MapRecipe::of(&geography)),
        earlier: Vec::new(),
        edited: None,
    };
    recipe.inputs.extend(param_files(&settings.params).flatten());
    if let Some(resumed) = model.initial_state::<Resumed>() {
        let Recipe { seed, params, mut inputs, earlier, edited, .. } =
            resumed.header.recipe.clone();
        (recipe.earlier, recipe.edited) = (earlier, edited);
        if resumed.is_branched_by(&recipe) {
            let until_step = resumed.header.progress.step;
            inputs.retain(InputFile::is_parameter);
            recipe.earlier.push(EarlierSettings { until_step, seed, params, inputs });
        }
    }
    recipe
}

/// The files that the run's first state comes from or, if it is resumed, came from.
pub fn loaded_files(model: &AnyModel) -> Vec<InputFile> {
    match model.initial_state::<Resumed>() {
        Some(resumed) => resumed
            .header
            .recipe
            .inputs
            .iter()
            .filter(|file| !file.is_parameter())
            .cloned()
            .collect(),
        None => {
            model.initial_state::<LoadedInputs>().map(LoadedInputs::input_files).unwrap_or_default()
        }
    }
}

/// The id and the name of each agent that the run's input files call something other than its id.
pub(crate) fn agent_names(model: &AnyModel) -> Vec<(u64, String)> {
    match model.initial_state::<Resumed>() {
        Some(resumed) => resumed.header.names.clone(),
        None => model.initial_state::<LoadedInputs>().map(LoadedInputs::names).unwrap_or_default(),
    }
}

/// A hash of everything that decides a run: the program, the settings and the content of its files.
pub fn job_identity(model: &AnyModel) -> Result<u64, Error> {
    let checkpoint = model.initial_state::<Resumed>().map(Resumed::fingerprint).transpose()?;
    Ok(Hasher::of(
        model.settings.steps,
        &json!([recipe_of(model).identity(), checkpoint, Fingerprint::of_build(model.build_id())])
            .to_string(),
    ))
}

/// The command-line arguments that repeat the run of `model`. Parameters at their `defaults` are
/// left out.
pub fn arguments(model: &AnyModel, defaults: &Map<String, Value>) -> Vec<String> {
    let mut recipe = recipe_of(model);
    let Some(resumed) = model.initial_state::<Resumed>() else {
        recipe.params.retain(|name, value| defaults.get(name) != Some(value));
        return recipe.arguments();
    };
    (recipe.inputs, recipe.map) = (Vec::new(), None);
    [recipe.arguments(), vec!["--resume".to_owned(), resumed.path.display().to_string()]].concat()
}
