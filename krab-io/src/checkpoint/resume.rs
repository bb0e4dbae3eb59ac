//! Starts a model from a checkpoint.

use std::io::Read;
use std::path::{Path, PathBuf};

use krab_core::plugin::errors::catch;
use krab_core::plugin::front_end::{
    AnyModel, AnyParams, InitialState, Initializer, ParamChange, Progress,
};
use krab_core::plugin::state::{BLOCK_ROWS, Block, MAX_DEPTH, Packed, Role, damaged};
use krab_core::{Error, ErrorKind, Settings};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::changes::copy_state;
use super::matching::PartMapping;
use super::{Header, SavedTable, envelope};
use crate::base::{Fingerprint, excerpt, file_error, param_text, read_error};
use crate::param_files::param_file;
use crate::recipe::{InputFile, Recipe, StoredCalendar, params_json};

/// Counters below this can go on counting.
const MAX_COUNT: u64 = 1 << 62;

/// The initial state of a model that continues from a checkpoint.
pub struct Resumed {
    /// The checkpoint's file.
    pub path: PathBuf,
    file: envelope::Source,
    /// Its recipe ends at the saved step.
    pub(crate) header: Header,
    /// The changes of parameters that the saved run had still to make.
    changes: Vec<ParamChange>,
    /// The saved parameters, as the current model has read them.
    params: Map<String, Value>,
    notes: Vec<String>,
    /// The index of a table, and the rows that it gets in place of the saved ones.
    pub(crate) replacement: Option<(usize, Vec<Block>)>,
}

fn read_value<T: DeserializeOwned>(body: &mut dyn Read) -> Result<T, String> {
    let mut source = rmp_serde::Deserializer::new(body);
    source.set_max_depth(MAX_DEPTH);
    T::deserialize(&mut source).map_err(|cause| excerpt(&cause.to_string()))
}

/// With `flatten`, serde first reads the header into a generic tree. MessagePack's reader is then
/// compiled for that tree alone, and not for each type in the header, which is a sixth of this crate.
#[derive(Deserialize)]
struct BufferedHeader {
    #[serde(flatten)]
    header: Header,
}

/// Opens a checkpoint, checks that it is intact, and reads its header.
fn open_checkpoint(path: &Path) -> Result<(envelope::Source, Header), Error> {
    with_header(path, envelope::open(path)?)
}

fn with_header(path: &Path, file: envelope::Source) -> Result<(envelope::Source, Header), Error> {
    let BufferedHeader { header } = read_value(&mut envelope::body(&file))
        .map_err(|cause| file_error(path, format!("it is damaged: {cause}")))?;
    Ok((file, header))
}

/// The header of the checkpoint at `path`, if there is one. The checkpoint of another run is refused.
pub(crate) fn own_checkpoint(path: &Path, recipe: &Recipe) -> Result<Option<Header>, Error> {
    match open_checkpoint(path) {
        Ok((_, header)) if !header.recipe.is_same_run(recipe) => {
            let step = header.progress.step;
            let cause =
                format!("it holds another run, at step {step}; give another file, or --overwrite");
            Err(file_error(path, cause))
        }
        opened => Ok(opened.ok().map(|(_, header)| header)),
    }
}

impl Resumed {
    /// Gives `model` the saved settings and state, if `check_inputs` accepts the saved run's files.
    pub(crate) fn apply(
        path: &Path,
        mut model: AnyModel,
        check_inputs: impl FnOnce(&Recipe) -> Result<(), Error>,
    ) -> Result<AnyModel, Error> {
        let resumed = Self::new(path, open_checkpoint(path)?, &mut model, check_inputs)?;
        model.set_initial_state(resumed);
        Ok(model)
    }

    /// Opens a checkpoint in memory, which messages call `label`, and gives `model` its settings.
    pub(crate) fn from_bytes(
        label: &Path,
        bytes: Vec<u8>,
        model: &mut AnyModel,
    ) -> Result<Self, Error> {
        Self::new(
            label,
            with_header(label, envelope::from_bytes(label, bytes)?)?,
            model,
            |_| Ok(()),
        )
    }

    fn new(
        path: &Path,
        (file, mut header): (envelope::Source, Header),
        model: &mut AnyModel,
        check_inputs: impl FnOnce(&Recipe) -> Result<(), Error>,
    ) -> Result<Self, Error> {
        let Progress { step, next_id, agent_steps } = header.progress;
        let changes = header.recipe.split_off_changes(step.saturating_add(1));
        let recipe = &header.recipe;
        if step.max(next_id).max(agent_steps) > MAX_COUNT {
            return Err(file_error(path, "it is damaged: a counter is out of range"));
        }
        if recipe.model != model.name() {
            let (saved, ours) = (excerpt(&recipe.model), model.name());
            return Err(file_error(
                path,
                format!("it is of the model `{saved}`, not `{ours}`; resume it with that one"),
            ));
        }
        check_inputs(recipe)?;
        let (settings, mut notes) = (&mut model.settings, Vec::new());
        for (name, value) in &recipe.params {
            if settings.params.declared().iter().any(|param| param.name() == name) {
                settings
                    .params
                    .set(name, &param_text(value))
                    .map_err(|error| file_error(path, error))?;
            } else {
                notes.push(format!("the model no longer has the parameter `{}`", excerpt(name)));
            }
        }
        (settings.seed, settings.steps, settings.agents) =
            (recipe.seed, recipe.steps, recipe.agents);
        (settings.dim, settings.dim_y) = (recipe.dim, Some(recipe.dim_y));
        if let Some(StoredCalendar { start_date, step_length }) = recipe.calendar.clone() {
            (settings.start_date, settings.step_length) = (Some(start_date), step_length);
        }
        let params = params_json(&settings.params);
        header.geography.take().into_iter().for_each(|geography| model.attach(geography));
        model.set_changes(changes.clone(), copy_state);
        Ok(Self { path: path.to_owned(), file, header, changes, params, notes, replacement: None })
    }

    /// The step at which the checkpoint was saved.
    pub fn step(&self) -> u64 {
        self.header.progress.step
    }

    /// The fingerprint of the checkpoint as it was opened.
    pub fn fingerprint(&self) -> Result<Fingerprint, Error> {
        let whole = Fingerprint::of(envelope::Reader { file: &self.file, position: 0 });
        whole.map_err(|cause| read_error(&self.path, &cause))
    }

    /// Whether `recipe` goes on in another way than the saved run would have, and so starts a branch.
    pub(crate) fn is_branched_by(&self, recipe: &Recipe) -> bool {
        let mut now = recipe.clone();
        now.split_off_changes(self.step() + 1) != self.changes || self.has_other_settings_than(&now)
    }

    /// Whether the saved run had another seed or other parameters. A file counts by its content, and not by its path.
    pub(crate) fn has_other_settings_than(&self, recipe: &Recipe) -> bool {
        let saved = &self.header.recipe;
        let differs = |(name, value): (&String, &Value)| match saved.files_of(name) {
            files if files.is_empty() => self.params.get(name) != Some(value),
            files => files != recipe.files_of(name),
        };
        recipe.seed != saved.seed || recipe.params.iter().any(differs)
    }

    fn load(
        &self,
        initializer: &mut Initializer<'_, '_>,
        notes: &mut Vec<String>,
    ) -> Result<(), Error> {
        let refuse = |cause: String| Error::new(ErrorKind::Input, cause);
        let (Recipe { agents, dim, dim_y, .. }, size) = (&self.header.recipe, initializer.size());
        if (size.agents, size.width, size.height) != (*agents, *dim, *dim_y) {
            return Err(refuse(format!(
                "it was saved from {agents} agents on {dim} by {dim_y}; leave the sizes out, or start a new run"
            )));
        }
        let mut body = envelope::body(&self.file);
        read_value::<BufferedHeader>(&mut body).map_err(refuse)?;
        initializer.skip_to(self.header.progress);
        let mut unfilled: Vec<_> = initializer.tables().into_iter().enumerate().collect();
        unfilled.retain(|(_, table)| table.role != Role::Log);
        for saved in &self.header.pieces {
            let mut blocks = std::iter::from_fn(|| next_block(&mut body, saved)).fuse();
            let found = unfilled
                .iter()
                .position(|(_, table)| (table.role, &table.name) == (saved.role, &saved.name));
            if let Some((index, table)) = found.map(|found| unfilled.remove(found)) {
                let mapping = PartMapping::new(saved, &table, notes).map_err(refuse)?;
                let mut own = blocks.by_ref().map(|block| mapping.apply(block));
                match self.replacement.as_ref().filter(|replacement| replacement.0 == index) {
                    Some((_, others)) => {
                        own.for_each(drop);
                        initializer.load(index, &saved.attributes, &mut others.iter().cloned())?;
                    }
                    None => initializer.load(index, &saved.attributes, &mut own)?,
                }
            }
            if blocks.next().is_some() {
                let name = excerpt(&saved.name);
                return Err(refuse(format!(
                    "it holds `{name}`, which would be lost; declare it under that name"
                )));
            }
        }
        let new = unfilled.iter().map(|(_, table)| &table.name);
        notes
            .extend(new.map(|name| format!("it does not hold `{name}`, which starts as declared")));
        initializer.finish_loading().map_err(|error| refuse(format!("it is damaged: {error}")))?;
        if self.replacement.is_some() {
            initializer.check_spaces().map_err(|error| refuse(error.to_string()))?;
        }
        Ok(())
    }
}

fn next_block(body: &mut dyn Read, table: &SavedTable) -> Option<Block> {
    let block = read_value::<Option<Block>>(body).unwrap_or_else(|cause| damaged(&cause))?;
    let is_whole = block.rows <= BLOCK_ROWS
        && block.parts.len() == table.parts.len()
        && block.parts.iter().all(|bytes| Packed(bytes).holds(block.rows));
    if is_whole { Some(block) } else { damaged("a block does not hold its rows") }
}

impl InitialState for Resumed {
    fn check(&self, settings: &Settings<AnyParams>) -> Result<(), Error> {
        let saved = &self.header.recipe;
        let ours = settings.calendar()?.map(StoredCalendar::from);
        if let Some(StoredCalendar { start_date, step_length }) =
            saved.calendar.as_ref().filter(|_| saved.calendar != ours)
        {
            let cause = format!(
                "its run began on {start_date}, in steps of {step_length}; leave out --start-date and --step-length, or start a new run"
            );
            return Err(file_error(&self.path, cause));
        }
        for (name, path) in settings.params.files() {
            let is_it = |file: &&InputFile| {
                file.is_parameter() && (&*file.name, &file.path) == (name, &path)
            };
            if let Some(file) = saved.inputs.iter().find(is_it)
                && param_file(name, &path)?.fingerprint() != file.fingerprint()
            {
                let cause = format!(
                    "it has changed since {} was saved; restore it or, to branch, give `--set {name}=FILE` with a new name",
                    self.path.display()
                );
                return Err(file_error(path.as_ref(), cause));
            }
        }
        Ok(())
    }

    fn start(&self, initializer: &mut Initializer<'_, '_>) -> Result<(), Error> {
        let (mut notes, path) = (self.notes.clone(), self.path.display());
        let loaded = catch(|| self.load(initializer, &mut notes));
        notes.into_iter().for_each(|note| initializer.warn(format!("{path}: {note}")));
        loaded.map_err(|error| Error::new(error.kind(), format!("{path}: {error}")))
    }
}
