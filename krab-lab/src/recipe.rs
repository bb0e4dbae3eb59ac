//! All that decides a run's result, beside the model's code.

use krab_core::plugin::front_end::{AnyModel, AnyParams, ParamValue};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Number, Value, json};

use crate::checkpoint::Resumed;
use crate::figure::plainly;
use crate::inputs::Loaded;

/// `run.json` and checkpoints hold it.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Recipe {
    pub(crate) model: String,
    pub(crate) seed: u64,
    pub(crate) agents: usize,
    pub(crate) dim: u32,
    pub(crate) dim_y: u32,
    pub(crate) steps: u64,
    #[serde(serialize_with = "plainly")]
    pub(crate) params: Map<String, Value>,
    pub(crate) inputs: Vec<InputFile>,
    /// What held before each branch, the oldest first.
    pub(crate) earlier: Vec<Stretch>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct InputFile {
    /// `init`, `layer` or `network`.
    pub(crate) option: String,
    pub(crate) name: String,
    pub(crate) path: String,
    pub(crate) bytes: u64,
    pub(crate) crc32: u32,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Stretch {
    until_step: u64,
    seed: u64,
    #[serde(serialize_with = "plainly")]
    params: Map<String, Value>,
}

impl Recipe {
    pub(crate) fn of(model: &AnyModel) -> Self {
        let settings = &model.settings;
        let mut recipe = Self {
            model: model.name().to_owned(),
            seed: settings.seed,
            agents: settings.agents,
            dim: settings.dim,
            dim_y: settings.dim_y.unwrap_or(settings.dim),
            steps: settings.steps,
            params: params_json(&settings.params),
            inputs: model.initial_state::<Loaded>().map(Loaded::files).unwrap_or_default(),
            earlier: Vec::new(),
        };
        if let Some(resumed) = model.initial_state::<Resumed>() {
            let Self { seed, params, inputs, earlier, .. } = resumed.header.recipe.clone();
            (recipe.inputs, recipe.earlier) = (inputs, earlier);
            if resumed.is_branched_by(&recipe) {
                let until_step = resumed.header.progress.step;
                recipe.earlier.push(Stretch { until_step, seed, params });
            }
        }
        recipe
    }

    /// Whether the two differ at most in how far they go, and in where their input files lay.
    pub(crate) fn is_same_run(&self, other: &Self) -> bool {
        self.essence() == other.essence()
    }

    /// All but those two.
    pub(crate) fn essence(&self) -> Value {
        let inputs =
            self.inputs.iter().map(|file| InputFile { path: String::new(), ..file.clone() });
        json!(Self { steps: 0, inputs: inputs.collect(), ..self.clone() })
    }

    /// The arguments that give this run from its start, if it is no branch.
    pub(crate) fn arguments(&self) -> Vec<String> {
        let Self { seed, agents, dim, dim_y, steps, .. } = self;
        let sizes =
            format!("--agents {agents} --dim {dim} --dim-y {dim_y} --steps {steps} --seed {seed}");
        let params = self
            .params
            .iter()
            .map(|(name, value)| ["--set".to_owned(), format!("{name}={}", param_text(value))]);
        let inputs = self
            .inputs
            .iter()
            .map(|one| [format!("--{}", one.option), format!("{}={}", one.name, one.path)]);
        sizes.split(' ').map(str::to_owned).chain(params.chain(inputs).flatten()).collect()
    }
}

/// Each parameter's name and value.
pub fn params_json(params: &AnyParams) -> Map<String, Value> {
    params.values().map(|(param, value)| (param.name().to_owned(), param_json(&value))).collect()
}

fn param_json(value: &ParamValue) -> Value {
    match value {
        ParamValue::Flag(flag) => json!(flag),
        ParamValue::Integer(integer) => json!(Number::from_i128(*integer)),
        ParamValue::Real(real) => json!(real),
        ParamValue::List(items) => items.iter().map(param_json).collect(),
        other => json!(other.to_string()),
    }
}

/// As `--set` takes it.
pub(crate) fn param_text(value: &Value) -> String {
    value.to_string().replace('"', "")
}
