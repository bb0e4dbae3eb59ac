//! What an experiment can vary: the parameters of a model, and its sizes.

use krab_core::plugin::agents::MAX_AGENTS;
use krab_core::plugin::dates::Moment;
use krab_core::plugin::errors::suggest;
use krab_core::plugin::front_end::{AnyModel, MAX_DIM, ParamShape, ParamValue};
use krab_core::{Date, Error};
use krab_io::plugin::errors::{excerpt, input_error};
use krab_io::plugin::provenance::{Resumed, loaded_files};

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

impl Factor {
    pub(super) fn named(model: &AnyModel, name: &str) -> Result<Self, Error> {
        let factors = factors_of(model);
        factors.iter().find(|factor| factor.name == name).cloned().ok_or_else(|| {
            let hint = suggest(name, factors.iter().map(|factor| factor.name));
            input_error(format!("there is no parameter `{}`; {hint}", excerpt(name)))
        })
    }

    pub(super) fn is_number(&self) -> bool {
        matches!(self.shape, ParamShape::Integer(..) | ParamShape::Real)
    }

    pub(super) fn is_date(&self) -> bool {
        *self.shape.without_option() == ParamShape::Date
    }

    /// Whether its values are texts or paths, in which a comma or a colon means nothing.
    pub(super) fn is_text(&self) -> bool {
        matches!(self.shape.without_option(), ParamShape::Text | ParamShape::File)
    }

    pub(super) fn names_files(&self) -> bool {
        let item = if let ParamShape::List(item) = &self.shape { item } else { &self.shape };
        *item.without_option() == ParamShape::File
    }

    /// A value as a number, if it is one or is a date. A date counts its days since 1970.
    pub(super) fn number(&self, text: &str) -> Option<f64> {
        match self.shape.without_option() {
            ParamShape::Date => Some(Moment::from(text.parse::<Date>().ok()?).days()),
            _ => text.parse().ok().filter(|_| self.is_number()),
        }
    }

    /// Checks that the model accepts `text`, and gives it as tables show it. A plain decimal stays
    /// as typed.
    pub(super) fn accept(&self, model: &AnyModel, text: &str) -> Result<String, Error> {
        let text = if self.shape == ParamShape::Text { text } else { text.trim() }.to_owned();
        with_values(model, std::slice::from_ref(self), std::slice::from_ref(&text))?;
        let is_plain = text.parse::<f64>().is_ok() && !text.starts_with('+');
        Ok(match self.shape.parse(&text) {
            Some(value) if !(is_plain && self.shape == ParamShape::Real) => value.to_string(),
            _ => text,
        })
    }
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
        let size = size(factor, text, model)?;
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

fn size(factor: &Factor, text: &str, model: &AnyModel) -> Result<u64, Error> {
    let (name, files) = (factor.name, loaded_files(model));
    let has = |option: &str| files.iter().any(|file| file.option == option);
    let fixed_by = match name {
        "steps" => None,
        _ if model.initial_state::<Resumed>().is_some() => Some("--resume"),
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
