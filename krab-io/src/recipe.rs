//! The settings and files that decide a run's result.

use krab_core::plugin::front_end::{AnyParams, ParamValue};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Number, Value, json};

use crate::base::{Fingerprint, serialize_params};
use crate::read::EdgeFormat;

/// Everything that decides a run's result, apart from the model's code. `run.json` and checkpoints
/// hold it.
#[derive(Clone, Serialize, Deserialize)]
pub struct Recipe {
    /// The model's name.
    pub model: String,
    /// The run's seed.
    pub seed: u64,
    /// NUM_AGENTS.
    pub agents: usize,
    /// The world's width.
    pub dim: u32,
    /// The world's height.
    pub dim_y: u32,
    /// STEPS.
    pub steps: u64,
    /// Each parameter's value, by name.
    #[serde(serialize_with = "serialize_params")]
    pub params: Map<String, Value>,
    /// The files that the run starts from.
    pub inputs: Vec<InputFile>,
    /// The settings before each branch from a checkpoint, the oldest first.
    pub(crate) earlier: Vec<EarlierSettings>,
}

/// A file that a run starts from.
#[derive(Clone, Serialize, Deserialize)]
pub struct InputFile {
    /// The option that names it: `init`, `layer`, `network` or `groups`.
    pub option: String,
    /// The kind, layer, network or groups that it fills.
    pub name: String,
    /// Its path, as it was given.
    pub path: String,
    pub(crate) bytes: u64,
    pub(crate) crc32: u32,
    /// What was stated about an edge list.
    #[serde(default, skip_serializing_if = "EdgeFormat::is_default")]
    pub format: EdgeFormat,
}

#[derive(Clone, Serialize, Deserialize)]
/// The seed and the parameters of a run up to a step at which it was branched.
pub(crate) struct EarlierSettings {
    pub(crate) until_step: u64,
    pub(crate) seed: u64,
    #[serde(serialize_with = "serialize_params")]
    pub(crate) params: Map<String, Value>,
}

impl InputFile {
    /// Its length and checksum when it was read.
    pub fn fingerprint(&self) -> Fingerprint {
        Fingerprint { bytes: self.bytes, crc32: self.crc32 }
    }
}

impl Recipe {
    /// Whether the two differ at most in their number of steps and in the paths of their input
    /// files.
    pub(crate) fn is_same_run(&self, other: &Self) -> bool {
        self.identity() == other.identity()
    }

    /// The recipe without its number of steps and the paths of its input files.
    pub(crate) fn identity(&self) -> Value {
        let inputs =
            self.inputs.iter().map(|file| InputFile { path: String::new(), ..file.clone() });
        json!(Self { steps: 0, inputs: inputs.collect(), ..self.clone() })
    }

    /// The command-line arguments that repeat this run from its start, unless it is a branch.
    pub(crate) fn arguments(&self) -> Vec<String> {
        let Self { seed, agents, dim, dim_y, steps, .. } = self;
        let sizes =
            format!("--agents {agents} --dim {dim} --dim-y {dim_y} --steps {steps} --seed {seed}");
        let params = self
            .params
            .iter()
            .map(|(name, value)| ["--set".to_owned(), format!("{name}={}", param_text(value))]);
        let inputs = self.inputs.iter().flat_map(|one| {
            let EdgeFormat { delimiter, columns } = one.format.clone();
            let stated = [("delimiter", delimiter.map(String::from)), ("columns", columns)];
            let stated = stated
                .into_iter()
                .filter_map(|(name, value)| Some([format!("--edge-{name}"), value?]));
            [[format!("--{}", one.option), format!("{}={}", one.name, one.path)]]
                .into_iter()
                .chain(stated)
        });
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

/// A parameter's value as `--set` takes it.
pub(crate) fn param_text(value: &Value) -> String {
    value.to_string().replace('"', "")
}
