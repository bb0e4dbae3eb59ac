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
    let mut recipe = Recipe {
        inputs: loaded_files(model),
        map: model.attachment().and_then(|geography: Arc<Geography>| MapRecipe::of(&geography)),
        ..Recipe::of_settings(model)
    };
    recipe.inputs.extend(param_files(&model.settings.params).flatten());
    if let Some(resumed) = model.initial_state::<Resumed>() {
        let Recipe { seed, params, mut inputs, earlier, edited, .. } =
            resumed.header.recipe.clone();
        (recipe.earlier, recipe.edited) = (earlier, edited);
        if resumed.has_other_settings_than(&recipe) {
            let until_step = resumed.header.progress.step;
            inputs.retain(InputFile::is_parameter);
            recipe.earlier.push(EarlierSettings { until_step, seed, params, inputs });
        }
    }
    let mut later = model.clone();
    while let Some(until_step) = later.changes().first().map(|change| change.step) {
        // A bad value is refused when the run reaches it, if not before.
        _ = later.apply_changes_up_to(until_step);
        let (new_params, files) =
            (params_json(&later.settings.params), param_files(&later.settings.params));
        if new_params != recipe.params {
            let (params, inputs) = recipe.replace_params(new_params, files.flatten().collect());
            recipe.earlier.push(EarlierSettings { until_step, seed: recipe.seed, params, inputs });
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

/// The command that repeats the run of `model`, quoted for a POSIX shell. Parameters at their `defaults` are left out.
pub fn command_line(program: &str, model: &AnyModel, defaults: &Map<String, Value>) -> String {
    let mut recipe = recipe_of(model);
    let arguments = match model.initial_state::<Resumed>() {
        None => recipe.into_arguments(0, defaults),
        Some(resumed) => {
            (recipe.inputs, recipe.map) = (Vec::new(), None);
            [
                recipe.into_arguments(resumed.step() + 1, &Map::new()),
                vec!["--resume".to_owned(), resumed.path.display().to_string()],
            ]
            .concat()
        }
    };
    let is_plain = |word: &str| word.chars().all(|c| c.is_alphanumeric() || "-_=./,+:".contains(c));
    let quoted = |word: String| {
        if is_plain(&word) { word } else { format!("'{}'", word.replace('\'', r"'\''")) }
    };
    Vec::from_iter([program.to_owned()].into_iter().chain(arguments).map(quoted)).join(" ")
}
