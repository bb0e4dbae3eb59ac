//! What tells one experiment from another.

use std::path::PathBuf;

use krab_core::Error;
use krab_io::plugin::errors::excerpt;
use krab_io::plugin::provenance::{Fingerprint, Resumed, recipe_of};
use krab_io::plugin::runs::KeepOptions;
use serde_json::{Map, Value, json};

use super::StudySpec;
use super::setup::Setup;
use crate::axis::Axis;

/// Everything that decides the runs, as JSON, and the paths of the files that the experiment reads.
pub(super) fn identity(
    setup: &Setup<'_>,
    study_spec: &StudySpec<'_>,
) -> Result<(Map<String, Value>, Vec<PathBuf>), Error> {
    let (experiment, mut recipe) = (setup.experiment, recipe_of(&setup.experiment.model));
    let (mut files, mut paths) = (Map::new(), experiment.settings_files.clone());
    let loaded = recipe.inputs.iter().filter(|file| !file.is_parameter()).map(|file| (file, false));
    for (file, is_varied) in
        loaded.chain(setup.param_files.0.iter().map(|one| (&one.file, one.varied.is_some())))
    {
        let option = match is_varied {
            true => format!("--vary {}={}", file.name, file.path),
            false => format!("--{} {}", file.option, file.name),
        };
        let mut content = json!(file.fingerprint());
        if file.is_parameter() {
            // A file counts by its content, so it may be moved.
            recipe.params.shift_remove(&file.name);
        }
        if !file.format.is_default() {
            content["format"] = json!(file.format);
        }
        // A network may have several files.
        let mut keys =
            [option.clone()].into_iter().chain((2..).map(|nth| format!("{option} ({nth})")));
        files.insert(keys.find(|key| !files.contains_key(key)).unwrap_or_default(), content);
        paths.push(PathBuf::from(&file.path));
    }
    if let Some(resumed) = experiment.model.initial_state::<Resumed>() {
        files.insert("--resume".to_owned(), json!(resumed.fingerprint()?));
        paths.push(resumed.path.clone());
    }
    for (option, path) in &study_spec.files {
        let given = experiment.table_for(path).map(|table| Ok(table.fingerprint()));
        files.insert(
            format!("--{option}"),
            json!(given.unwrap_or_else(|| Fingerprint::of_file(path))?),
        );
        paths.push(path.clone());
    }
    let factors = &setup.runner.factors;
    recipe.params.retain(|name, _| factors.iter().all(|factor| factor.name != name));
    let is_fixed = |size: &str| !factors.iter().any(|factor| factor.is_size && factor.name == size);
    let has_height =
        is_fixed("dim-y") && (is_fixed("dim") || experiment.model.settings.dim_y.is_some());
    let identity = json!({
        "command": study_spec.command,
        "model": recipe.model,
        "seed": recipe.seed,
        "agents": is_fixed("agents").then_some(recipe.agents),
        "dim": is_fixed("dim").then_some(recipe.dim),
        "dim_y": has_height.then_some(recipe.dim_y),
        "steps": is_fixed("steps").then_some(recipe.steps),
        "params": recipe.params,
        "vary": Value::from_iter(study_spec.axes.iter().map(Axis::json)),
        "method": study_spec.method,
        "files": files,
        "outputs": Value::from_iter(setup.runner.measures.names()),
        "series_every": experiment.series_every,
        "agent_limit": experiment.agent_limit,
    });
    let mut identity = identity.as_object().cloned().unwrap_or_default();
    identity.extend(recipe.calendar.map(|calendar| ("calendar".to_owned(), json!(calendar))));
    identity.extend(recipe.map.map(|map| ("map".to_owned(), json!(map))));
    identity.extend(
        (experiment.keep != KeepOptions::default())
            .then(|| ("keep".to_owned(), json!(experiment.keep))),
    );
    Ok((identity, paths))
}

/// The first entry that differs, in words.
pub(super) fn difference(theirs: &Map<String, Value>, ours: &Map<String, Value>) -> Option<String> {
    let (name, was, is) = ours.keys().chain(theirs.keys()).find_map(|name| {
        let [was, is] = [theirs, ours].map(|all| all.get(name).unwrap_or(&Value::Null));
        (was != is).then_some((name, was, is))
    })?;
    Some(match (was, is) {
        _ if was.get("crc32").and(is.get("crc32")).is_some()
            && was.get("format") == is.get("format") =>
        {
            format!("the file of `{name}` has changed")
        }
        (Value::Object(was), Value::Object(is)) => difference(was, is)?,
        _ => {
            let lists = was.as_array().zip(is.as_array());
            let index =
                lists.map(|(was, is)| was.iter().zip(is).take_while(|(a, b)| a == b).count());
            let [was, is] =
                [was, is].map(|value| index.map_or(value, |index| &value[index])).map(|value| {
                    match value {
                        Value::Null => "none".to_owned(),
                        other => excerpt(&other.to_string()),
                    }
                });
            format!("`{}` was {was}, and is now {is}", excerpt(name))
        }
    })
}
