//! A run that a front end steps, reads and changes.
//!
//! A change saves the state in memory, and builds the model again from that. So it has just the effect of a
//! branch from a checkpoint, every space checks the new state, and a change that is refused leaves the run as it was.

mod agents;
mod tables;

use std::collections::BTreeMap;
use std::io::Cursor;
use std::ops::ControlFlow;
use std::path::Path;

use krab_core::plugin::front_end::{AnyModel, AnyParams, tables, view_of, warn};
use krab_core::plugin::state::{Block, Hasher, Role, StateTable};
use krab_core::{Error, Simulation};

pub use self::tables::empty_tables;
use self::tables::find_table;
use crate::base::file_error;
use crate::checkpoint::{Resumed, Saver, own_checkpoint, state_label, write_checkpoint};
use crate::inputs::{agent_names, layer_from_array, recipe_of};
use crate::memory::{GivenTable, MemoryTable};
use crate::param_files::param_files;
use crate::recipe::{Edits, Recipe, params_json};
use crate::record::{MemoryRecorder, Outputs};

/// A simulation, with all that it takes to save it or to build it again.
pub struct SteeredRun {
    /// A change puts another simulation here, which has warnings of its own.
    pub sim: Simulation,
    /// It has no initial state.
    model: AnyModel,
    recipe: Recipe,
    names: Vec<(u64, String)>,
}

impl SteeredRun {
    /// Builds `model`.
    pub fn start(mut model: AnyModel) -> Result<Self, Error> {
        param_files(&model.settings.params).try_for_each(|file| file.map(drop))?;
        let mut sim = model.build()?;
        let (recipe, names) = (recipe_of(&model), agent_names(&model));
        model.clear_initial_state();
        sim.keep_logs().map(|()| Self { sim, model, recipe, names })
    }

    /// Goes on from what [`to_bytes`](Self::to_bytes) has given.
    pub fn from_bytes(mut model: AnyModel, bytes: Vec<u8>) -> Result<Self, Error> {
        let resumed = Resumed::from_bytes(Path::new("the saved simulation"), bytes, &mut model)?;
        model.set_initial_state(resumed);
        Self::start(model)
    }

    /// The model, with its present settings.
    pub fn model(&self) -> Result<AnyModel, Error> {
        let mut model = self.model.clone();
        model.apply_changes_up_to(self.sim.steps_done()).map(|()| model)
    }

    /// Makes `steps` more steps unless `watch` ends them, and gives the tables that `outputs` ask for.
    pub fn record(
        &mut self,
        steps: u64,
        outputs: &Outputs,
        watch: &(dyn Fn(&Simulation) -> ControlFlow<()> + Sync),
    ) -> Result<BTreeMap<String, MemoryTable>, Error> {
        let (options, _) = outputs.checked(true)?;
        let mut recorder = MemoryRecorder::start(
            &mut self.sim,
            &options,
            &self.names,
            self.model.memory_budget(),
        )?;
        self.sim.run_with(steps, |sim| recorder.record(sim).map(|()| watch(sim)))?;
        recorder.finish(&mut self.sim)
    }

    /// A checkpoint in memory.
    pub fn to_bytes(&mut self) -> Result<Vec<u8>, Error> {
        self.checkpoint(true)
    }

    fn checkpoint(&mut self, with_geography: bool) -> Result<Vec<u8>, Error> {
        Saver::require_savable(&self.sim)?;
        let (label, recipe, mut out) =
            (state_label(&self.sim), self.recipe_so_far(), Cursor::new(Vec::new()));
        write_checkpoint(
            &label,
            &mut out,
            &mut self.sim,
            recipe,
            &self.names,
            None,
            with_geography,
        )?;
        Ok(out.into_inner())
    }

    /// Saves a checkpoint. Unless it may `overwrite`, the checkpoint of another run is refused.
    pub fn save(&mut self, path: &Path, overwrite: bool) -> Result<(), Error> {
        let (saver, recipe) = (Saver::new(path, self.names.clone())?, self.recipe_so_far());
        if !overwrite {
            own_checkpoint(path, &recipe)?;
        }
        Saver::require_savable(&self.sim)?;
        saver.save(&mut self.sim, &recipe, None)
    }

    /// Gives the following steps other parameters.
    pub fn set_params(&mut self, params: AnyParams) -> Result<(), Error> {
        if params_json(&params) == *self.recipe.params_after(self.sim.steps_done()) {
            return Ok(());
        }
        self.rebuild(params, None)
    }

    /// Writes the columns of `given` to the agents of this kind whose ids it lists.
    pub fn write_agents(&mut self, kind: &str, given: &GivenTable) -> Result<(), Error> {
        let (index, table) = find_table(tables(&self.sim), kind, &[Role::Agents], "kind")?;
        let blocks = view_of(&mut self.sim, |view| agents::edited(view, index, &table, given))??;
        self.replace(index, blocks, given)
    }

    /// Writes all cells of a layer.
    pub fn write_layer(&mut self, name: &str, given: &GivenTable) -> Result<(), Error> {
        let (index, layer) =
            find_table(tables(&self.sim), name, &[Role::Layer, Role::SparseLayer], "layer")?;
        let mut warnings = Vec::new();
        let ((width, height), blocks) =
            layer_from_array(given, &layer, &self.model.memory_budget(), &mut warnings)?;
        let [dim, dim_y] = self.size_of(&layer);
        if (width, height) != (dim, dim_y) {
            let cause = format!(
                "it has {height} rows of {width} cells; give {dim_y} rows of {dim}, as the world has"
            );
            return Err(file_error(&given.label, cause));
        }
        self.replace(index, blocks, given)?;
        warnings.into_iter().for_each(|warning| warn(&mut self.sim, warning));
        Ok(())
    }

    fn size_of(&self, layer: &StateTable) -> [u32; 2] {
        [("width", self.recipe.dim), ("height", self.recipe.dim_y)]
            .map(|(name, side)| layer.attributes.get(name).map_or(side, |&side| side as u32))
    }

    fn replace(
        &mut self,
        table: usize,
        blocks: Vec<Block>,
        given: &GivenTable,
    ) -> Result<(), Error> {
        self.rebuild(self.model()?.settings.params, Some((table, blocks)))?;
        let (last_step, earlier) = (self.sim.steps_done(), self.recipe.edited.unwrap_or_default());
        let checksum =
            Hasher::of(last_step, &(earlier.checksum, table, given.fingerprint())) as u32;
        self.recipe.edited = Some(Edits { last_step, checksum });
        Ok(())
    }

    fn rebuild(
        &mut self,
        params: AnyParams,
        replacement: Option<(usize, Vec<Block>)>,
    ) -> Result<(), Error> {
        // Copying the earlier settings would take longer with each change.
        let step = self.sim.steps_done();
        let past = self.recipe.earlier.partition_point(|before| before.until_step <= step);
        let ahead = self.recipe.earlier.split_off(past);
        let mut earlier = std::mem::replace(&mut self.recipe.earlier, ahead);
        // The model keeps its maps, with all that has been prepared for them.
        let bytes = self.checkpoint(false);
        earlier.append(&mut self.recipe.earlier);
        self.recipe.earlier = earlier;
        let mut model = self.model.clone();
        let mut resumed = Resumed::from_bytes(&state_label(&self.sim), bytes?, &mut model)?;
        (resumed.replacement, model.settings.params) = (replacement, params);
        model.set_initial_state(resumed);
        let mut rebuilt = Self::start(model)?;
        let mut earlier = std::mem::take(&mut self.recipe.earlier);
        earlier.truncate(past);
        // Settings that have been changed again at the same step have decided nothing.
        let last_step = earlier.last().map(|last| last.until_step);
        earlier.extend(
            rebuilt.recipe.earlier.drain(..).filter(|before| Some(before.until_step) != last_step),
        );
        rebuilt.recipe.earlier = earlier;
        *self = rebuilt;
        Ok(())
    }

    /// The recipe, with STEPS raised to the steps that have been made.
    fn recipe_so_far(&self) -> Recipe {
        Recipe { steps: self.recipe.steps.max(self.sim.steps_done()), ..self.recipe.clone() }
    }
}
