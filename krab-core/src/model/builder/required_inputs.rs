//! The input files that a model cannot run without.

use super::Builder;
use crate::base::{Error, suggest};
use crate::snapshot::{Role, StateTable};

impl Builder {
    /// Refuses to run unless a file fills the kind, layer, network, groups or map of this name. Use it where the
    /// set-up generates nothing, so that a forgotten `--layer` is an error and not a run on zeros. A run
    /// from a checkpoint needs no files.
    ///
    /// ```
    /// # use krab::prelude::*;
    /// let model = Model::new("hills", |sim, _: &NoParams| {
    ///     sim.grid(Edges::Bounded).layer::<f32>("elevation").require_input("elevation");
    /// });
    /// assert!(model.build().is_err_and(|error| error.to_string().contains("--layer elevation=FILE")));
    /// ```
    pub fn require_input(&mut self, name: &str) -> &mut Self {
        self.required_inputs.push(name.to_owned());
        self
    }

    /// An error that lists each required table for which `is_filled` is false.
    pub(crate) fn check_required_inputs(
        &self,
        is_filled: impl Fn(&StateTable) -> bool,
    ) -> Result<(), Error> {
        if self.required_inputs.is_empty() {
            return Ok(());
        }
        let tables = self.registry.tables(&self.world);
        let fillable = tables.iter().filter_map(|table| Some((table, option_for(table.role)?)));
        let names = fillable.clone().map(|(table, _)| &*table.name);
        if let Some(name) =
            self.required_inputs.iter().find(|name| names.clone().all(|one| one != *name))
        {
            let hint = suggest(name, names);
            return Err(Error::model(format!(
                "`{name}` is required as an input, and is no kind, layer, network or groups; {hint}"
            )));
        }
        let missing = fillable
            .filter(|(table, _)| self.required_inputs.contains(&table.name) && !is_filled(table));
        let missing = Vec::from_iter(
            missing.map(|(table, option)| format!("`--{option} {}=FILE`", table.name)),
        );
        if missing.is_empty() {
            return Ok(());
        }
        Err(Error::input(format!("the model needs input files; give {}", missing.join(" and "))))
    }
}

/// The option that gives a table of this role its file.
fn option_for(role: Role) -> Option<&'static str> {
    match role {
        Role::Agents => Some("init"),
        Role::Layer | Role::SparseLayer => Some("layer"),
        Role::Network => Some("network"),
        Role::Hypergraph => Some("groups"),
        Role::Map => Some("map"),
        _ => None,
    }
}
