//! What the page needs to show a control for each parameter, the seed and the sizes.

use std::ops::Bound;

use krab_core::Error;
use krab_core::plugin::agents::MAX_AGENTS;
use krab_core::plugin::front_end::{AnyModel, AnyParams, MAX_DIM, Param, ParamShape, ParamValue};
use krab_io::plugin::errors::input_error;
use krab_io::plugin::provenance::{Resumed, loaded_files};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

pub(super) fn controls(params: &AnyParams) -> Vec<Value> {
    params.values().map(|(param, value)| control(param, &value)).collect()
}

fn control(param: &Param, value: &ParamValue) -> Value {
    let (sort, choices): (_, &[&str]) = match param.shape() {
        ParamShape::Flag => ("flag", &[]),
        ParamShape::Integer(..) => ("integer", &[]),
        ParamShape::Real => ("real", &[]),
        ParamShape::Choice(names) => ("choice", names),
        _ => ("text", &[]),
    };
    let end = |bound| match bound {
        Bound::Included(end) | Bound::Excluded(end) => Some(end),
        Bound::Unbounded => None,
    };
    json!({
        "name": param.name(),
        "help": format!("{} Takes {}.", param.help(), param.accepted()).trim_start(),
        "value": value.to_string(),
        "sort": sort,
        "choices": choices,
        "least": end(param.range().0),
        "most": end(param.range().1),
    })
}

/// A setting that only the start of a run can have.
#[derive(Clone, Copy, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum StartSetting {
    Seed,
    Population,
    Width,
    Height,
}

impl StartSetting {
    /// The controls of those that the page can set. Input files decide the others.
    pub(super) fn controls(model: &AnyModel, reads_size: bool, has_space: bool) -> Vec<Value> {
        let sides = [Self::Width, Self::Height].into_iter().filter(|_| has_space);
        let free = [Self::Seed]
            .into_iter()
            .chain(reads_size.then_some(Self::Population))
            .chain(sides)
            .filter(|setting| setting.is_free(model));
        free.map(|setting| json!({ "name": setting, "help": setting.help(), "value": setting.get(model).to_string(), "sort": "integer", "choices": [], "least": null, "most": null })).collect()
    }

    fn is_free(self, model: &AnyModel) -> bool {
        let deciding: &[&str] = match self {
            Self::Seed => return true,
            Self::Population => &["init", "network", "groups"],
            Self::Width | Self::Height => &["layer", "map"],
        };
        model.initial_state::<Resumed>().is_none()
            && !loaded_files(model).iter().any(|file| deciding.contains(&&*file.option))
    }

    fn help(self) -> &'static str {
        match self {
            Self::Seed => "Seeds all random draws.",
            Self::Population => "NUM_AGENTS: the agents at the start.",
            Self::Width => {
                "DIM_X: the width of the world. Until the height is set, it sets that too."
            }
            Self::Height => "The height of the world.",
        }
    }

    pub(super) fn get(self, AnyModel { settings, .. }: &AnyModel) -> u64 {
        match self {
            Self::Seed => settings.seed,
            Self::Population => settings.agents as u64,
            Self::Width => settings.dim.into(),
            Self::Height => settings.dim_y.unwrap_or(settings.dim).into(),
        }
    }

    pub(super) fn set(self, model: &mut AnyModel, text: &str) -> Result<(), Error> {
        let (name, least, most) = match self {
            Self::Seed => ("seed", 0, u64::MAX.into()),
            Self::Population => ("population", 0, MAX_AGENTS as i128),
            Self::Width => ("width", 1, MAX_DIM.into()),
            Self::Height => ("height", 1, MAX_DIM.into()),
        };
        if !self.is_free(model) {
            return Err(input_error(format!(
                "the input files decide the {name}; start the program with others"
            )));
        }
        let Some(ParamValue::Integer(number)) = ParamShape::Integer(least, most).parse(text) else {
            return Err(input_error(format!(
                "the {name} cannot be `{text}`; give a whole number from {least} to {most}"
            )));
        };
        match self {
            Self::Seed => model.settings.seed = number as u64,
            Self::Population => model.settings.agents = number as usize,
            Self::Width => model.settings.dim = number as u32,
            Self::Height => model.settings.dim_y = Some(number as u32),
        }
        Ok(())
    }
}
