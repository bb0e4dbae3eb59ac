//! The present state of a run, as tables in memory.

use bevy_ecs::world::World;
use krab_core::Error;
use krab_core::plugin::errors::suggest;
use krab_core::plugin::front_end::{
    AnyModel, constants_of, distribution_rows, distribution_tables, save, tables, view_of,
};
use krab_core::plugin::state::{Block, Part, Role, StateTable};

use super::SteeredRun;
use crate::base::{input_error, require_unambiguous, write_error};
use crate::inputs::table_parts;
use crate::layout::Layout;
use crate::maps::{DeclaredMap, DegreeColumns};
use crate::memory::MemoryTable;
use crate::record::all_rows;
use crate::write::write_geojson;

/// The table that has this `name` and one of the `roles`, with its index. The name may be empty if there is only one.
pub(super) fn find_table(
    tables: Vec<StateTable>,
    name: &str,
    roles: &[Role],
    noun: &str,
) -> Result<(usize, StateTable), Error> {
    let mut ours = Vec::from_iter(
        tables.into_iter().enumerate().filter(|(_, table)| roles.contains(&table.role)),
    );
    match ours
        .iter()
        .position(|(_, table)| table.name == name || (name.is_empty() && ours.len() == 1))
    {
        Some(found) => Ok(ours.swap_remove(found)),
        None => Err(unknown(name, noun, ours.iter().map(|(_, table)| &*table.name))),
    }
}

fn unknown<'a>(name: &str, noun: &str, known: impl Iterator<Item = &'a str> + Clone) -> Error {
    let hint = suggest(name, known);
    input_error(if name.is_empty() {
        format!("say which {noun}; {hint}")
    } else {
        format!("there is no {noun} `{name}`; {hint}")
    })
}

/// Each table that `model` declares, with the columns of its file and no rows.
pub fn empty_tables(model: &AnyModel) -> Result<Vec<(String, MemoryTable)>, Error> {
    let empty = |table: StateTable, world: &World| {
        let parts = match table.role {
            Role::Layer => table_parts(&table).into(),
            _ if DegreeColumns::to_write(&table, world).is_some() => {
                DegreeColumns::parts_with(&table.parts)
            }
            _ => table.parts,
        };
        (table.name, MemoryTable::new(&Layout::new(Vec::new(), &parts)))
    };
    model.outline(|tables, world| Ok(tables.into_iter().map(|table| empty(table, world)).collect()))
}

impl SteeredRun {
    /// The rows of the table with this `name` and `role`, which messages call `noun`.
    pub fn rows_of(&mut self, name: &str, role: Role, noun: &str) -> Result<MemoryTable, Error> {
        let (index, table) = find_table(tables(&self.sim), name, &[role], noun)?;
        self.rows_at(index, &table)
    }

    /// The width of a dense layer, and its cells, row by row from y = 0.
    pub fn layer(&mut self, name: &str) -> Result<(u32, MemoryTable), Error> {
        let (index, layer) =
            find_table(tables(&self.sim), name, &[Role::Layer, Role::SparseLayer], "layer")?;
        if layer.role == Role::SparseLayer {
            return Err(input_error(format!(
                "`{0}` is a sparse layer; read its cells with `table(\"{0}\")`",
                layer.name
            )));
        }
        Ok((self.size_of(&layer)[0], self.rows_at(index, &layer)?))
    }

    fn rows_at(&mut self, index: usize, table: &StateTable) -> Result<MemoryTable, Error> {
        require_unambiguous(table)?;
        let degrees = DegreeColumns::to_write(table, constants_of(&self.sim));
        if table.role == Role::Agents && degrees.is_none() {
            let kind = tables(&self.sim)[..index]
                .iter()
                .filter(|other| other.role == Role::Agents)
                .count();
            let (layout, memory) =
                (Layout::new(Vec::new(), &table.parts), self.model.memory_budget());
            let mut agents = MemoryTable::new(&layout);
            view_of(&mut self.sim, |view| {
                agents.append_agents(&table.name, &layout, view, kind, &memory)
            })??;
            return Ok(agents);
        }
        let mut blocks = Vec::new();
        save(&mut self.sim, index, &mut |block| blocks.push(block))?;
        let Some(degrees) = degrees else {
            return self.unpacked(&table.name, &table.parts, &blocks);
        };
        blocks.iter_mut().for_each(|block| degrees.add_to(block));
        self.unpacked(&table.name, &DegreeColumns::parts_with(&table.parts), &blocks)
    }

    /// The shapes or the roads of a map, with their data, as GeoJSON.
    pub fn geojson(&mut self, name: &str) -> Result<String, Error> {
        let (index, table) = find_table(tables(&self.sim), name, &[Role::Map], "map")?;
        let (block, mut out) = (all_rows(&mut self.sim, index, table.parts.len())?, Vec::new());
        let DeclaredMap(map) = constants_of(&self.sim).resource();
        write_geojson(
            &mut out,
            &**map,
            &table.name,
            &Layout::new(Vec::new(), &table.parts),
            &block,
        )
        .map_err(|cause| write_error(table.name.as_ref(), &cause))?;
        Ok(String::from_utf8_lossy(&out).into_owned())
    }
    /// The rows of anything that the model has declared under this `name`, histograms and quantiles included.
    pub fn table(&mut self, name: &str) -> Result<MemoryTable, Error> {
        let (declared, distributions) = (tables(&self.sim), distribution_tables(&self.sim));
        if let Some(index) = distributions.iter().position(|one| one.0 == name) {
            let block = distribution_rows(&mut self.sim, index)?;
            return self.unpacked(name, &distributions[index].1, &[block]);
        }
        match declared.iter().position(|table| table.name == name) {
            Some(index) => self.rows_at(index, &declared[index]),
            None => {
                let names = declared.iter().map(|table| &*table.name);
                Err(unknown(name, "table", names.chain(distributions.iter().map(|one| &*one.0))))
            }
        }
    }

    fn unpacked(&self, name: &str, parts: &[Part], blocks: &[Block]) -> Result<MemoryTable, Error> {
        let layout = Layout::new(Vec::new(), parts);
        let mut table = MemoryTable::new(&layout);
        table.append(name, &layout, &[], blocks, &self.model.memory_budget()).map(|()| table)
    }
}
