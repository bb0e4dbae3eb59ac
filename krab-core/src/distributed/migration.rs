//! Moves each agent to the rank that holds its position, and moves the bands to balance the load.
//!
//! Agents move when a phase is about to read a space or a layer, and not before.

use std::ops::Range;

use bevy_ecs::component::ComponentId;
use bevy_ecs::system::SystemAccess;
use bevy_ecs::world::World;

use super::checks::{require_splittable_system, require_splittable_table};
use super::plan::SplitPlan;
use crate::base::{CHUNK, reduce_tasks};
use crate::context::{Bands, Ranks, Topic, fail_unsplittable};
use crate::encoding::Block;
use crate::lifecycle::{Population, PopulationResource, Settler};
use crate::snapshot::StateRegistry;
use crate::storage::{KindTable, RowSet};

/// A rank sends at most this many agents of a kind at once, or a 64th of them if that is more, so
/// that memory use stays low.
const BATCH_AGENTS: usize = 1 << 13;
/// The fewest chunks that are searched for emigrants in one parallel scan.
const MIN_CHUNKS_PER_SCAN: usize = 8;
/// Each rank shares the lines of about this many agents of each kind, from which the bands are
/// chosen.
const SAMPLES: usize = 2048;
/// The load of a layer's cell, where the load of an agent is 1.
const CELL_LOAD: f64 = 1.0 / 32.0;

/// Moves agents between ranks, and tracks when that is needed.
pub(crate) struct Migration {
    plan: SplitPlan,
    /// The kinds that have a position, each with the index of its locator. Agents of other kinds
    /// stay where they were born.
    located_kinds: Vec<(usize, usize)>,
    indexes: Vec<ComponentId>,
    population: ComponentId,
    min_lines: u32,
    /// Whether any agent may be outside its rank's band.
    pub(crate) needs_migration: bool,
}

impl Migration {
    /// Fails if the model declares something that cannot be split over ranks.
    pub(crate) fn new(
        plan: SplitPlan,
        ranks: &Ranks,
        indexes: Vec<ComponentId>,
        registry: &StateRegistry,
        world: &mut World,
    ) -> Self {
        registry.tables(world).iter().for_each(require_splittable_table);
        let (population, bands) = (world.register_component::<PopulationResource>(), ranks.bands());
        let min_lines = plan.halos.iter().map(|halo| halo(bands.lines())).max().unwrap_or(0).max(1);
        Bands::require_room(bands.lines(), ranks.count(), min_lines);
        let locator_of = |kind_table: &KindTable| {
            let has = |nth: &usize| kind_table.has_component(plan.locators[*nth].type_id);
            match Vec::from_iter((0..plan.locators.len()).filter(has))[..] {
                [a, b, ..] => {
                    let (kind, a, b) = (
                        kind_table.name(),
                        &plan.locators[a].type_name,
                        &plan.locators[b].type_name,
                    );
                    fail_unsplittable(
                        &format!("its `{kind}` have two positions, `{a}` and `{b}`"),
                        "keep one",
                    )
                }
                [only] => Some((kind_table.index() as usize, only)),
                [] => None,
            }
        };
        let located_kinds =
            Population::of(world).store.kinds().iter().filter_map(locator_of).collect();
        Self { plan, located_kinds, indexes, population, min_lines, needs_migration: true }
    }

    /// Fails if a system with this `access`, which `name` names, would see only one rank's agents.
    pub(crate) fn require_splittable(&self, name: &str, access: &SystemAccess, has_commands: bool) {
        require_splittable_system(name, access, has_commands, self.population);
    }

    /// Whether agents must migrate before a system with this `access` runs.
    pub(crate) fn is_due_before(&self, access: &SystemAccess) -> bool {
        let set = access.to_filtered_access_set();
        let reads = |id: &ComponentId| set.combined_access().has_read(*id);
        let reads_agents_and_layer =
            reads(&self.population) && self.plan.layers.iter().any(|layer| reads(&layer.id));
        self.needs_migration && (reads_agents_and_layer || self.indexes.iter().any(reads))
    }

    pub(crate) fn note_moves_by(&mut self, access: &SystemAccess) {
        let set = access.to_filtered_access_set();
        self.needs_migration |=
            self.plan.locators.iter().any(|locator| set.combined_access().has_write(locator.id));
    }

    /// Fits the layers to the current bands and fills their halos. `earlier` are the previous
    /// bands.
    pub(crate) fn fit_layers(&self, world: &mut World, earlier: &Bands) {
        self.plan.layers.iter().for_each(|layer| (layer.fit)(world, earlier));
    }

    /// Takes every agent to the rank that holds its position.
    pub(crate) fn migrate(&mut self, ranks: &Ranks, world: &mut World, settler: &mut Settler) {
        let bands = ranks.bands();
        let mut is_any_left = std::mem::take(&mut self.needs_migration);
        while is_any_left && let Some(others) = ranks.others() {
            let (outgoing, has_more) = self.pack_emigrants(ranks, &bands, world);
            settler.remove_dead_rows(world);
            let incoming: Vec<(Vec<(usize, Block)>, bool)> = others
                .all_to_all(Topic::Migrants, outgoing.into_iter().map(|blocks| (blocks, has_more)));
            is_any_left = incoming.iter().any(|one| one.1);
            Population::edit(world, |Population { store, context, .. }, world| {
                for (kind, block) in incoming.into_iter().flat_map(|one| one.0) {
                    store.unpack(world, kind, &mut std::iter::once(block), context.memory());
                }
            });
        }
        settler.note_migration(Population::of(world));
        Population::of(world).share_head_counts();
    }

    /// Packs one batch of emigrants for each rank and frees their rows. Also says whether more may
    /// be left.
    fn pack_emigrants(
        &self,
        ranks: &Ranks,
        bands: &Bands,
        world: &World,
    ) -> (Vec<Vec<(usize, Block)>>, bool) {
        let (mut outgoing, mut has_more) = (vec![Vec::new(); ranks.count()], false);
        for &(kind, locator) in &self.located_kinds {
            let kind_table = &Population::of(world).store.kinds()[kind];
            let (batch_len, mut emigrants) =
                (BATCH_AGENTS.max(kind_table.living() / 64), Vec::new());
            let mut chunks = 0..kind_table.chunk_count();
            while !chunks.is_empty() && emigrants.len() < batch_len {
                let scanned = chunks.start
                    ..chunks.end.min(chunks.start + (batch_len / CHUNK).max(MIN_CHUNKS_PER_SCAN));
                chunks.start = scanned.end;
                emigrants.extend(self.emigrants_in(
                    kind_table,
                    locator,
                    scanned,
                    (bands, ranks.rank()),
                    world,
                ));
            }
            has_more |= !chunks.is_empty() || emigrants.len() > batch_len;
            // With equal batches, ranks that swap many agents neither grow nor shrink on the way.
            emigrants.truncate(batch_len);
            emigrants.sort_by_key(|emigrant| emigrant.0);
            for group in emigrants.chunk_by(|a, b| a.0 == b.0) {
                let rows = Vec::from_iter(group.iter().map(|&(_, row)| row));
                let parts = Population::of(world).store.pack_rows(world, kind, &rows);
                outgoing[group[0].0 as usize].push((kind, Block { rows: rows.len(), parts }));
            }
            emigrants.iter().for_each(|&(_, row)| kind_table.evict(row as usize));
        }
        (outgoing, has_more)
    }

    /// The destination rank and the row of each living agent of these `chunks` that is outside this
    /// rank's band.
    fn emigrants_in(
        &self,
        kind_table: &KindTable,
        locator: usize,
        chunks: Range<usize>,
        (bands, rank): (&Bands, usize),
        world: &World,
    ) -> Vec<(u32, u32)> {
        let own = bands.of(rank);
        let in_chunk = |_, chunk: usize| {
            let (mut emigrants, first) = (Vec::new(), chunk * CHUNK);
            let Some(rows) = kind_table.row_ranges().find(|rows| rows.contains(&first)) else {
                return emigrants;
            };
            let lines = &mut [own.start; CHUNK][..CHUNK.min(rows.end - first)];
            (self.plan.locators[locator].locate)(world, kind_table, first, bands.lines(), lines);
            if !lines.iter().fold(true, |all, line| all & own.contains(line)) {
                RowSet::each_unflagged([kind_table.dead(); 2], chunk, lines.len(), |offset| {
                    if !own.contains(&lines[offset]) {
                        emigrants
                            .push((bands.owner(lines[offset]) as u32, (first + offset) as u32));
                    }
                });
            }
            emigrants
        };
        let append = |mut a: Vec<_>, b| {
            a.extend(b);
            a
        };
        reduce_tasks("migrate", chunks, in_chunk, append)
    }

    /// Moves the bands, with their layers, if that evens the load. Says whether they moved.
    pub(crate) fn rebalance(&mut self, ranks: &Ranks, world: &mut World) -> bool {
        let (earlier, mut samples) = (ranks.bands(), Vec::new());
        for &(kind, locator) in &self.located_kinds {
            let kind_table = &Population::of(world).store.kinds()[kind];
            let stride = kind_table.occupied().div_ceil(SAMPLES).max(1);
            for row in
                kind_table.row_ranges().flat_map(|rows| rows.skip(stride / 2).step_by(stride))
            {
                let mut line = [0];
                (self.plan.locators[locator].locate)(
                    world,
                    kind_table,
                    row,
                    earlier.lines(),
                    &mut line,
                );
                samples.push((line[0], stride as u32));
            }
        }
        let mut samples: Vec<_> = ranks
            .all_gather(Topic::Balance, samples)
            .concat()
            .into_iter()
            .map(|(line, load)| (line, load.into()))
            .collect();
        samples.sort_by_key(|sample| sample.0);
        let line_load =
            self.plan.layers.iter().map(|layer| f64::from(layer.cells_per_line) * CELL_LOAD).sum();
        let better = earlier.balanced(&samples, line_load, self.min_lines);
        let has_moved = better.map(|bands| ranks.set_bands(bands)).is_some();
        self.needs_migration |= has_moved;
        self.fit_layers(world, &earlier);
        has_moved
    }
}
