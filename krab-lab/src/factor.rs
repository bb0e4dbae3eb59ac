//! What an experiment can vary: the parameters of a model, and its sizes.

use krab_core::Error;
use krab_core::plugin::agents::MAX_AGENTS;
use krab_core::plugin::front_end::{AnyModel, MAX_DIM, ParamShape, ParamValue};
use krab_io::plugin::errors::{excerpt, input_error};
use krab_io::plugin::provenance::{Recipe, Resumed, recipe_of};

/// The sizes that can be varied, each with its least and greatest value. A parameter of the same
/// name hides a size.
const SIZES: [(&str, i128, i128); 4] = [
    ("agents", 0, MAX_AGENTS as i128),
    ("dim", 1, MAX_DIM as i128),
    ("dim-y", 1, MAX_DIM as i128),
    ("steps", 0, u64::MAX as i128),
];

/// Something that an experiment can vary: a parameter, or one of the [`SIZES`].
#[derive(Clone)]
pub(super) struct Factor {
    pub(super) name: &'static str,
    pub(super) shape: ParamShape,
    pub(super) is_size: bool,
}

/// All that can be varied in `model`.
pub(super) fn factors_of(model: &AnyModel) -> Vec<Factor> {
    let declared = model.settings.params.declared();
    let params = declared.iter().map(|one| Factor {
        name: one.name(),
        shape: one.shape().clone(),
        is_size: false,
    });
    let sizes = SIZES.into_iter().filter(|size| declared.iter().all(|one| one.name() != size.0));
    let sizes = sizes.map(|(name, least, most)| Factor {
        name,
        shape: ParamShape::Integer(least, most),
        is_size: true,
    });
    params.chain(sizes).collect()
}

/// A copy of `model` with `factors` set to `values`, as `--set` takes them. It will run on the
/// thread pool that builds it.
pub(super) fn with_values(
    model: &AnyModel,
    factors: &[Factor],
    values: &[String],
) -> Result<AnyModel, Error> {
    let mut varied = model.clone();
    let settings = &mut varied.settings;
    settings.threads = None;
    for (factor, text) in factors.iter().zip(values) {
        if !factor.is_size {
            settings.params.set(factor.name, text)?;
            continue;
        }
        let size = size(factor, text, &recipe_of(model), model.initial_state())?;
        match factor.name {
            "agents" => settings.agents = size as usize,
            "dim" => settings.dim = size as u32,
            "dim-y" => settings.dim_y = Some(size as u32),
            _ => settings.steps = size,
        }
    }
    if factors.iter().any(|factor| factor.is_size && factor.name == "agents") {
        varied.expect_agents_to_be_read();
    }
    Ok(varied)
}

fn size(
    factor: &Factor,
    text: &str,
    recipe: &Recipe,
    resumed: Option<&Resumed>,
) -> Result<u64, Error> {
    let name = factor.name;
    let has = |option: &str| recipe.inputs.iter().any(|file| file.option == option);
    let fixed_by = match name {
        "steps" => None,
        _ if resumed.is_some() => Some("--resume"),
        "agents" => (has("network") && !has("init")).then_some("--network"),
        _ => has("layer").then_some("--layer"),
    };
    if let Some(option) = fixed_by {
        return Err(input_error(format!(
            "`{name}` cannot be varied, as {option} sets it; leave one out"
        )));
    }
    match (factor.shape.parse(text), SIZES.iter().find(|size| size.0 == name)) {
        (Some(ParamValue::Integer(size)), _) => Ok(size as u64),
        (_, limits) => {
            let (_, least, most) = limits.expect("it is a size");
            Err(input_error(format!(
                "`{name}` cannot be `{}`; give a whole number from {least} to {most}{}",
                excerpt(text),
                factor.shape.hidden_limit(text)
            )))
        }
    }
}
