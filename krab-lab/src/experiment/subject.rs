//! The model under study, without the type of its parameters, so that little is compiled for each.

use krab_core::extend::{
    MAX_AGENTS, MAX_DIM, ParamShape, ParamValue, declared_metrics, in_callers_pool,
};
use krab_core::{Error, Model, Parameters, Simulation};

use crate::checkpoint::Resumed;
use crate::read::{input, shown};
use crate::recipe::{Recipe, origin_of};

/// What can be varied beside the parameters, unless one of those has its name.
const SIZES: [(&str, i128, i128); 4] = [
    ("agents", 0, MAX_AGENTS as i128),
    ("dim", 1, MAX_DIM as i128),
    ("dim-y", 1, MAX_DIM as i128),
    ("steps", 0, u64::MAX as i128),
];

/// Something that can be varied.
#[derive(Clone)]
pub(super) struct Knob {
    pub(super) name: &'static str,
    pub(super) shape: ParamShape,
    pub(super) is_size: bool,
}

pub(super) trait Subject: Send + Sync {
    fn knobs(&self) -> Vec<Knob>;

    /// The same model with these values, as `--set` takes them.
    fn with(&self, knobs: &[Knob], values: &[String]) -> Result<Box<dyn Subject>, Error>;

    fn recipe(&self) -> Recipe;

    fn steps(&self) -> u64;

    /// Whether its height has been set, and so does not follow its width.
    fn is_oblong(&self) -> bool;

    fn resumed(&self) -> Option<&Resumed>;

    fn threads(&self) -> Option<usize>;

    /// Each with whether its values are whole numbers.
    fn metrics(&self) -> Result<Vec<(String, bool)>, Error>;

    /// Sets it up on the caller's pool, with `memory` bytes unless it has a limit of its own.
    fn start(&self, seed: u64, memory: u64) -> Result<Simulation, Error>;
}

impl<P: Parameters> Subject for Model<P> {
    fn knobs(&self) -> Vec<Knob> {
        let declared = P::declared();
        let params = declared.iter().map(|one| Knob {
            name: one.name(),
            shape: one.shape().clone(),
            is_size: false,
        });
        let sizes =
            SIZES.into_iter().filter(|size| declared.iter().all(|one| one.name() != size.0));
        let sizes = sizes.map(|(name, least, most)| Knob {
            name,
            shape: ParamShape::Integer(least, most),
            is_size: true,
        });
        params.chain(sizes).collect()
    }

    fn with(&self, knobs: &[Knob], values: &[String]) -> Result<Box<dyn Subject>, Error> {
        let (mut model, mut params) =
            (in_callers_pool(self.clone()), self.settings().params.clone());
        for (knob, text) in knobs.iter().zip(values) {
            if !knob.is_size {
                params.set(knob.name, text)?;
                continue;
            }
            let size = size(knob, text, &self.recipe(), self.resumed())?;
            model = match knob.name {
                "agents" => model.agents(size as usize),
                "dim" => model.dim(size as u32),
                "dim-y" => model.dim_y(size as u32),
                _ => model.steps(size),
            };
        }
        Ok(Box::new(model.params(params)))
    }

    fn recipe(&self) -> Recipe {
        Recipe::of(self)
    }

    fn steps(&self) -> u64 {
        self.settings().steps
    }

    fn is_oblong(&self) -> bool {
        self.settings().dim_y.is_some()
    }

    fn resumed(&self) -> Option<&Resumed> {
        origin_of(self)
    }

    fn threads(&self) -> Option<usize> {
        self.settings().threads
    }

    fn metrics(&self) -> Result<Vec<(String, bool)>, Error> {
        declared_metrics(self)
    }

    fn start(&self, seed: u64, memory: u64) -> Result<Simulation, Error> {
        self.clone().seed(seed).memory_limit(self.settings().memory_limit.unwrap_or(memory)).build()
    }
}

fn size(knob: &Knob, text: &str, recipe: &Recipe, resumed: Option<&Resumed>) -> Result<u64, Error> {
    let name = knob.name;
    let has = |option: &str| recipe.inputs.iter().any(|file| file.option == option);
    let fixed_by = match name {
        "steps" => None,
        _ if resumed.is_some() => Some("--resume"),
        "agents" => (has("network") && !has("init")).then_some("--network"),
        _ => has("layer").then_some("--layer"),
    };
    if let Some(option) = fixed_by {
        return Err(input(format!(
            "`{name}` cannot be varied, as {option} sets it; leave one out"
        )));
    }
    match (knob.shape.parse(text), SIZES.iter().find(|size| size.0 == name)) {
        (Some(ParamValue::Integer(size)), _) => Ok(size as u64),
        (_, limits) => {
            let (_, least, most) = limits.expect("it is a size");
            Err(input(format!(
                "`{name}` cannot be `{}`; give a whole number from {least} to {most}",
                shown(text)
            )))
        }
    }
}
