//! The tables that an experiment keeps of one run, in a form that can be stored and sent.

use std::num::NonZeroU64;

use krab_core::plugin::front_end::tables;
use krab_core::plugin::memory::Memory;
use krab_core::plugin::state::{Block, Packed, Role, Shape, Token};
use krab_core::{Error, Simulation};
use serde::{Deserialize, Serialize};

use super::plan::{OutputTarget, PlannedTable, TableSource, plan};
use super::sampler::Sampler;
use crate::checkpoint::RecordingOptions;
use crate::layout::{Column, Datum};

/// The cells are copied as their list grows, and again on their way to the journal.
const COPIES: usize = 3;

/// Which tables of each run to keep.
#[derive(Clone, Copy, Default, PartialEq, Serialize)]
pub struct KeepOptions {
    /// The logs, split counters, histograms and quantiles.
    pub logs: bool,
    /// The agents at the last step.
    pub final_agents: bool,
}

/// One table of one run. Field names and their order are part of the format of experiment folders.
#[derive(Serialize, Deserialize)]
pub struct KeptTable {
    /// The name that the model has declared.
    pub name: String,
    /// Each column after `step`: its name, its type, and whether it is optional.
    columns: Vec<(String, CellType, bool)>,
    /// Row by row, the step and then each cell, as MessagePack. A cell of JSON is a byte string.
    #[serde(with = "serde_bytes")]
    cells: Vec<u8>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum CellType {
    Flag,
    /// With its bits, and whether it is signed.
    Integer(u8, bool),
    F32,
    F64,
    Text,
}

impl KeptTable {
    fn new(planned: &PlannedTable) -> Self {
        let columns = planned.layout.columns[1..].iter().map(|column| {
            let cell_type = match column.shape {
                Shape::Flag => CellType::Flag,
                Shape::Integer { bits, signed } => CellType::Integer(bits, signed),
                Shape::F32 => CellType::F32,
                Shape::F64 => CellType::F64,
                _ => CellType::Text,
            };
            (column.name.clone(), cell_type, column.is_optional)
        });
        Self { name: planned.name.clone(), columns: columns.collect(), cells: Vec::new() }
    }

    /// Its columns after `step`.
    pub fn columns(&self) -> Vec<Column> {
        let column = |&(ref name, cell_type, is_optional): &(String, _, _)| {
            let shape = match cell_type {
                CellType::Flag => Shape::Flag,
                CellType::Integer(bits, signed) => Shape::Integer { bits, signed },
                CellType::F32 => Shape::F32,
                CellType::F64 => Shape::F64,
                CellType::Text => Shape::Text,
            };
            Column { is_optional, ..Column::new(name, shape) }
        };
        self.columns.iter().map(column).collect()
    }

    /// The same table without its rows.
    pub fn emptied(&self) -> Self {
        Self { name: self.name.clone(), columns: self.columns.clone(), cells: Vec::new() }
    }

    /// Whether the rows of both fit in one table.
    pub fn has_columns_of(&self, other: &Self) -> bool {
        self.columns == other.columns
    }

    fn push(&mut self, row: &[Datum<'_>]) {
        for datum in row {
            let token = match *datum {
                Datum::Empty => Token::Nil,
                Datum::Flag(flag) => Token::Flag(flag),
                Datum::Integer(number) => Token::Integer(number),
                Datum::F32(real) => Token::F32(real),
                Datum::F64(real) => Token::F64(real),
                Datum::Text(text) => Token::Text(text),
                Datum::Date(date) => Token::Text(&date.text),
                Datum::Json(ref json) => Token::Bytes(json.as_bytes()),
            };
            token.put(&mut self.cells);
        }
    }

    /// Gives `take` the step and the other cells of each row.
    pub fn each_row(
        &self,
        mut take: impl FnMut(u64, &[Datum<'_>]) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let (mut source, mut row) = (Packed(&self.cells), Vec::new());
        while let Some(Token::Integer(step)) = source.token() {
            row.clear();
            row.extend(self.columns.iter().map(|_| match source.token() {
                Some(Token::Flag(flag)) => Datum::Flag(flag),
                Some(Token::Integer(number)) => Datum::Integer(number),
                Some(Token::F32(real)) => Datum::F32(real),
                Some(Token::F64(real)) => Datum::F64(real),
                Some(Token::Text(text)) => Datum::Text(text),
                Some(Token::Bytes(json)) => Datum::Json(String::from_utf8_lossy(json).into_owned()),
                _ => Datum::Empty,
            }));
            take(step as u64, &row)?;
        }
        Ok(())
    }
}

/// Takes the [`KeptTable`]s of a run as it goes.
pub struct TableKeeper {
    logs: Sampler,
    agents: Vec<PlannedTable>,
    /// One for each of the logs, and then of the agents.
    tables: Vec<KeptTable>,
    memory: Memory,
}

impl TableKeeper {
    /// Histograms and quantiles are taken `every` so many steps. The tables may take so much `memory`.
    pub fn new(
        sim: &mut Simulation,
        keep: KeepOptions,
        every: Option<u64>,
        memory: u64,
    ) -> Result<Self, Error> {
        let options = RecordingOptions {
            every: every.and_then(NonZeroU64::new),
            agents_every: keep.final_agents.then_some(NonZeroU64::MIN),
            ..RecordingOptions::default()
        };
        let declared = tables(sim);
        let (agents, mut logs): (Vec<_>, Vec<_>) = plan(sim, &options, OutputTarget::Experiment, false)?
            .into_iter()
            .partition(|table| matches!(table.source, TableSource::Rows(index) if declared[index].role == Role::Agents));
        logs.retain(|table| keep.logs && table.source != TableSource::Metrics);
        let tables = logs.iter().chain(&agents).map(KeptTable::new).collect();
        let logs = Sampler::new(sim, logs, sim.steps_done())?;
        Ok(Self { logs, agents, tables, memory: Memory::new(Some(memory), 1) })
    }

    /// Takes the rows that are due at this step.
    pub fn record(&mut self, sim: &mut Simulation) -> Result<(), Error> {
        self.logs.take_due(sim, &mut destination(&self.logs.plan, &mut self.tables, &self.memory))
    }

    /// Takes the rows of the last step.
    pub fn finish(self, sim: &mut Simulation) -> Result<Vec<KeptTable>, Error> {
        let Self { logs, agents, mut tables, memory } = self;
        let (of_logs, of_agents) = tables.split_at_mut(logs.plan.len());
        logs.take_last(sim, &mut destination(&logs.plan, of_logs, &memory))?;
        let agents = Sampler::new(sim, agents, sim.steps_done())?;
        agents.take_due(sim, &mut destination(&agents.plan, of_agents, &memory))?;
        Ok(tables)
    }
}

fn destination(
    plan: &[PlannedTable],
    tables: &mut [KeptTable],
    memory: &Memory,
) -> impl FnMut(usize, u64, Block) -> Result<(), Error> {
    move |index, step, block| {
        let table = &mut tables[index];
        let before = table.cells.len();
        plan[index].each_row(step, &block, |row| {
            table.push(row);
            Ok(())
        })?;
        memory.claim(table.cells.len() - before, COPIES, || format!("the rows of `{}`", table.name))
    }
}
