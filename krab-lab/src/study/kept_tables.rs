//! Writes the folder `tables`: each log or kind as one table, with the rows of all runs.

use krab_core::Error;
use krab_io::plugin::runs::KeptTable;

use super::step_table::StepTable;
use super::{RunLookup, Study};

impl Study<'_> {
    pub(super) fn write_kept_tables(
        &mut self,
        runs: u64,
        lookup: RunLookup<'_>,
    ) -> Result<(), Error> {
        // Parameters may decide which tables there are, and even their columns.
        let mut open: Vec<(KeptTable, StepTable)> = Vec::new();
        for run in 0..runs {
            let Some(journal) = &self.records.tables else { return Ok(()) };
            let spec = lookup(run).1;
            for kept in journal.get(&spec)?.unwrap_or_default() {
                let namesakes =
                    || open.iter().enumerate().filter(|(_, one)| one.0.name == kept.name);
                let found = namesakes()
                    .find(|(_, one)| one.0.has_columns_of(&kept))
                    .map(|(index, _)| index);
                let index = found.unwrap_or(open.len());
                if found.is_none() {
                    let name = match namesakes().count() {
                        0 => format!("tables/{}", kept.name),
                        earlier => format!("tables/{}.{}", kept.name, earlier + 1),
                    };
                    open.push((
                        kept.emptied(),
                        StepTable::begin(self, &name, &kept.columns(), "own_")?,
                    ));
                }
                kept.each_row(|step, cells| {
                    open[index].1.push((run, &spec), step, cells.iter().cloned())
                })?;
            }
        }
        open.into_iter().try_for_each(|(_, table)| table.finish())
    }
}
