//! A kind as a table: its agents in order of id, and the births and deaths of the last step.

use bevy_ecs::world::World;

use super::table::{Attributes, Role, StateTable, TableAdapter, attributes};
use crate::encoding::{Blocks, Sink, damaged};
use crate::lifecycle::{Population, Turnover};

/// The names of a kind's attributes. `DEATHS_IN` is followed by the name of a phase.
const BIRTHS: &str = "births";
const DEATHS_IN: &str = "deaths in ";

/// The table adapter of the kind with this index.
pub(crate) struct KindAdapter(pub(crate) usize);

impl TableAdapter for KindAdapter {
    fn describe(&self, world: &World) -> StateTable {
        let Population { store, counts, phase_names, .. } = Population::of(world);
        let Turnover { births, deaths } = &counts[self.0].last_step;
        let deaths = phase_names.iter().zip(deaths).filter(|(_, count)| **count > 0);
        let deaths = deaths.map(|(phase, &count)| (format!("{DEATHS_IN}{phase}"), count as u64));
        let mut attributes = attributes(&[(BIRTHS, *births as u64)]);
        attributes.extend(deaths);
        StateTable {
            attributes,
            placements: store.placements(self.0),
            ..StateTable::new(Role::Agents, store.parts(self.0))
        }
    }

    fn is_kind(&self) -> bool {
        true
    }

    /// Saving happens between steps, when no row is dead.
    fn save(&self, world: &World, sink: &mut Sink<'_>) {
        let Population { store, context, .. } = Population::of(world);
        let ids = store.kinds()[self.0].ids(world);
        let rows = ids.rows_by_id();
        let id_of = |nth: usize| ids.at(rows[nth] as usize).map_or(0, |id| id.get());
        let parts = |range| store.pack_rows(world, self.0, &rows[range]);
        context.ranks().save_sorted(sink, rows.len(), &|nth| (0, id_of(nth)), &parts);
    }

    /// Fills a kind that has no agents yet. Each rank takes a share.
    fn load(&self, world: &mut World, attributes: &Attributes, blocks: &mut Blocks<'_>) {
        Population::edit(world, |Population { store, context, .. }, world| {
            let mut own = blocks.map(|block| context.ranks().own_rows_of(block));
            store.unpack(world, self.0, &mut own, context.memory());
        });
        let population = Population::of(world);
        let ids = population.store.kinds()[self.0].ids(world);
        if ids.with_rows().any(|(id, _)| id.get() >= population.store.next_id) {
            damaged("an agent has an id that has not been given out");
        }
        population.share_head_counts();
        let count =
            |name: &str| attributes.get(name).map_or(0, |&count| count.min(1 << 48) as usize);
        let deaths =
            population.phase_names.iter().map(|phase| count(&format!("{DEATHS_IN}{phase}")));
        let last_step = Turnover { births: count(BIRTHS), deaths: deaths.collect() };
        Population::of_mut(world).counts[self.0].last_step = last_step;
    }
}
