//! The settings and files that decide a run's result.

use krab_core::Date;
use krab_core::plugin::dates::Calendar;
use krab_core::plugin::front_end::{AnyParams, ParamValue};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Number, Value, json};

use crate::base::{Fingerprint, param_text, serialize_params};
use crate::maps::{Geography, Georeference, MapSummary};
use crate::read::EdgeFormat;

/// The [`InputFile::option`] of a file that a parameter names.
pub(crate) const SET: &str = "set";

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
    /// The calendar, if the run has one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub calendar: Option<StoredCalendar>,
    /// Each parameter's value, by name.
    #[serde(serialize_with = "serialize_params")]
    pub params: Map<String, Value>,
    /// The files that the run starts from.
    pub inputs: Vec<InputFile>,
    /// Where the world lies, if the run has map files or options for them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub map: Option<MapRecipe>,
    /// The settings before each branch from a checkpoint, the oldest first.
    pub(crate) earlier: Vec<EarlierSettings>,
    /// What has been written into the state between steps, if anything has.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) edited: Option<Edits>,
}

/// All that decides a run's map, beside the content of its files.
#[derive(Clone, Serialize, Deserialize)]
pub struct MapRecipe {
    world: Option<MapSummary>,
    grid: Option<Georeference>,
    pub(crate) options: Vec<String>,
}

impl MapRecipe {
    /// `None` if the place of the layers only shows in the outputs.
    pub(crate) fn of(Geography { grid, map, options, .. }: &Geography) -> Option<Self> {
        let world = map.as_ref().map(|map| map.summary.clone());
        (world.is_some() || !options.is_empty()).then(|| Self {
            world,
            grid: grid.clone(),
            options: options.clone(),
        })
    }
}

/// Tells runs apart whose agents or layers a front end has written to.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Edits {
    pub(crate) last_step: u64,
    /// A checksum of all that was written, and when.
    pub(crate) checksum: u32,
}

/// A calendar, as the options of these names give it.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct StoredCalendar {
    pub(crate) start_date: Date,
    pub(crate) step_length: String,
}

impl From<Calendar> for StoredCalendar {
    fn from(calendar: Calendar) -> Self {
        Self { start_date: calendar.start(), step_length: calendar.step_length() }
    }
}

/// A file that a run starts from.
#[derive(Clone, Serialize, Deserialize)]
pub struct InputFile {
    /// The option that names it: `init`, `layer`, `map`, `network`, `groups` or, for a parameter, `set`.
    pub option: String,
    /// The kind, layer, map, network or groups that it fills, or the parameter.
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
    /// The files that those parameters named.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) inputs: Vec<InputFile>,
}

impl InputFile {
    /// Its length and checksum when it was read.
    pub fn fingerprint(&self) -> Fingerprint {
        Fingerprint { bytes: self.bytes, crc32: self.crc32 }
    }

    /// Whether a parameter names it.
    pub fn is_parameter(&self) -> bool {
        self.option == SET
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
        let mut params = self.params.clone();
        params.retain(|name, _| self.files_of(name).is_empty());
        json!(Self { steps: 0, params, inputs: inputs.collect(), ..self.clone() })
    }

    /// The content of each file that the parameter of this name names.
    pub(crate) fn files_of(&self, name: &str) -> Vec<Fingerprint> {
        let own = self.inputs.iter().filter(|file| file.is_parameter() && file.name == name);
        own.map(InputFile::fingerprint).collect()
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
        let calendar =
            self.calendar.iter().flat_map(|StoredCalendar { start_date, step_length }| {
                [
                    ["--start-date".to_owned(), start_date.to_string()],
                    ["--step-length".to_owned(), step_length.clone()],
                ]
            });
        let inputs = self.inputs.iter().filter(|one| !one.is_parameter()).flat_map(|one| {
            let EdgeFormat { delimiter, columns } = one.format.clone();
            let stated = [("delimiter", delimiter.map(String::from)), ("columns", columns)];
            let stated = stated
                .into_iter()
                .filter_map(|(name, value)| Some([format!("--edge-{name}"), value?]));
            [[format!("--{}", one.option), format!("{}={}", one.name, one.path)]]
                .into_iter()
                .chain(stated)
        });
        sizes
            .split(' ')
            .map(str::to_owned)
            .chain(calendar.chain(params).chain(inputs).flatten())
            .chain(self.map.iter().flat_map(|map| map.options.clone()))
            .collect()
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
        ParamValue::None => Value::Null,
        other => json!(other.to_string()),
    }
}
