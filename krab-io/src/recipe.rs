//! The settings and files that decide a run's result.

use krab_core::Date;
use krab_core::plugin::dates::Calendar;
use krab_core::plugin::front_end::{AnyModel, AnyParams, ParamChange, ParamValue};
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
    /// Each parameter's last value, by name.
    #[serde(serialize_with = "serialize_params")]
    pub params: Map<String, Value>,
    /// The files that the run starts from.
    pub inputs: Vec<InputFile>,
    /// Where the world lies, if the run has map files or options for them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub map: Option<MapRecipe>,
    /// The settings before each change and each branch from a checkpoint, the oldest first.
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

/// The seed and the parameters of a run up to a step at which they changed.
#[derive(Clone, Serialize, Deserialize)]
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
    /// A recipe with the settings of `model`, and none of its files or changes.
    pub(crate) fn of_settings(model: &AnyModel) -> Self {
        let settings = &model.settings;
        Self {
            model: model.name().to_owned(),
            seed: settings.seed,
            agents: settings.agents,
            dim: settings.dim,
            dim_y: settings.dim_y.unwrap_or(settings.dim),
            steps: settings.steps,
            calendar: settings.calendar().ok().flatten().map(Into::into),
            params: params_json(&settings.params),
            inputs: Vec::new(),
            map: None,
            earlier: Vec::new(),
            edited: None,
        }
    }

    /// Puts in other parameters with their `files`, and gives back the old ones.
    pub(crate) fn replace_params(
        &mut self,
        params: Map<String, Value>,
        files: Vec<InputFile>,
    ) -> (Map<String, Value>, Vec<InputFile>) {
        let old_files = self.inputs.extract_if(.., |file| file.is_parameter()).collect();
        self.inputs.extend(files);
        (std::mem::replace(&mut self.params, params), old_files)
    }

    /// Takes out the changes of parameters at `first_step` and later.
    pub(crate) fn split_off_changes(&mut self, first_step: u64) -> Vec<ParamChange> {
        let mut changes = Vec::new();
        while let Some(before) = self.earlier.pop_if(|before| before.until_step >= first_step) {
            let (after, _) = self.replace_params(before.params, before.inputs);
            let changed = after
                .into_iter()
                .rev()
                .filter(|(name, value)| self.params.get(name) != Some(value));
            changes.extend(changed.map(|(name, value)| ParamChange {
                step: before.until_step,
                name,
                value: param_text(&value),
            }));
        }
        changes.reverse();
        changes
    }

    /// The parameters of the step that follows `step`.
    pub(crate) fn params_after(&self, step: u64) -> &Map<String, Value> {
        self.earlier
            .iter()
            .find(|before| before.until_step > step)
            .map_or(&self.params, |before| &before.params)
    }

    /// The arguments that repeat a run whose tables start at `first_step`; `None` for a branch, and after edits.
    pub(crate) fn repeating_arguments(&self, first_step: u64) -> Option<Vec<String>> {
        let is_change = |before: &EarlierSettings| {
            before.seed == self.seed && (first_step == 0 || before.until_step > first_step)
        };
        (self.earlier.iter().all(is_change) && self.edited.is_none())
            .then(|| self.clone().into_arguments(0, &Map::new()))
    }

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

    /// Its command-line arguments, with the changes from `first_step` on. Parameters at their `defaults` are left out.
    pub(crate) fn into_arguments(
        mut self,
        first_step: u64,
        defaults: &Map<String, Value>,
    ) -> Vec<String> {
        let changes = self.split_off_changes(first_step).into_iter();
        let changes = changes.map(|ParamChange { step, name, value }| {
            ["--set-at".to_owned(), format!("{step}:{name}={value}")]
        });
        self.params.retain(|name, value| defaults.get(name) != Some(value));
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
            .chain(calendar.chain(params).chain(changes).chain(inputs).flatten())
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
