//! Takes agents to the ranks that hold their places, and moves the bands where agents crowd.
//!
//! Agents move when a phase is about to read a space or a layer, and not before.

use std::ops::Range;

use bevy_ecs::component::ComponentId;
use bevy_ecs::resource::IS_RESOURCE;
use bevy_ecs::storage::TableId;
use bevy_ecs::system::SystemAccess;
use bevy_ecs::world::World;

use super::communicator::Topic;
use crate::base::{CHUNK, Component, lock, reduce_tasks, short_name};
use crate::context::{Bands, Split, unsplittable};
use crate::encoding::Block;
use crate::lifecycle::{Books, Population, Settler};
use crate::snapshot::{Resources, Role};
use crate::storage::{AgentId, Roster, RowSet, block_of, values};

/// A rank sends at most this many agents at once, or a 64th of its own, so that memory stays low.
const WAVE: usize = 1 << 13;
/// The fewest chunks that are searched for them in one go.
const SCANNED: usize = 8;
/// Each rank shows the lines of about this many agents of each kind, from which the bands follow.
const SAMPLES: usize = 2048;
/// The load of a layer's cell, where that of an agent is 1.
const CELL_LOAD: f64 = 1.0 / 32.0;

/// Writes the lines of some rows of a table, given the first row and how many lines there are.
type Locate = Box<dyn Fn(&World, TableId, usize, u32, &mut [u32]) + Send + Sync>;

/// What a model's spaces declare for the case that it is split.
#[derive(Default)]
pub(crate) struct Plan {
    /// The components that are positions.
    locators: Vec<(ComponentId, String, Locate)>,
    /// Each layer's resource, its cells to a line, and how it follows the bands, given the earlier ones.
    pub(crate) layers: Vec<(ComponentId, u32, fn(&mut World, &Bands))>,
    /// How many of so many lines each space must see beyond a band.
    pub(crate) halos: Vec<Box<dyn Fn(u32) -> u32 + Send + Sync>>,
}

impl Plan {
    pub(crate) fn locate_by<C: Component>(
        &mut self,
        world: &mut World,
        line: impl Fn(&C, u32) -> u32 + Send + Sync + 'static,
    ) {
        let id = world.register_component::<C>();
        if self.locators.iter().all(|known| known.0 != id) {
            let locate: Locate = Box::new(move |world, table, first, lines, out| {
                let places = values::<C>(world, table).iter().skip(first);
                out.iter_mut().zip(places).for_each(|(slot, place)| *slot = line(place, lines));
            });
            self.locators.push((id, short_name::<C>(), locate));
        }
    }
}

pub(crate) struct Migration {
    plan: Plan,
    /// The kinds that have a position, each with its locator. Agents of the others stay where they were born.
    placed: Vec<(usize, usize)>,
    indexes: Vec<ComponentId>,
    books: ComponentId,
    thinnest: u32,
    /// Whether any agent may be outside its rank's band.
    pub(crate) is_scattered: bool,
}

impl Migration {
    /// Fails if the model has something that cannot be split.
    pub(crate) fn new(
        plan: Plan,
        split: &Split,
        indexes: Vec<ComponentId>,
        resources: &Resources,
        world: &mut World,
    ) -> Self {
        for piece in resources.pieces(world) {
            let noun = match piece.role {
                Role::Agents | Role::Layer
                    if let Some(part) = piece.parts.iter().find(|part| (part.is_lossy)()) =>
                {
                    unsplittable(
                        &format!(
                            "the `{}` of its `{}` would not travel whole",
                            part.name, piece.name
                        ),
                        "keep `serde(skip)`, and an `Option` of an `Option` or of `()`, out of it",
                    )
                }
                Role::Agents | Role::Resource | Role::Layer | Role::Log => continue,
                Role::SparseLayer => "sparse layer",
                Role::Network => "network",
                Role::Hypergraph => "set of groups",
                Role::Mail => "mail",
                Role::Event => unsplittable("it has events, which happen one at a time", ""),
            };
            unsplittable(
                &format!("it has the {noun} `{}`, which no one place holds", piece.name),
                "",
            );
        }
        let (books, bands) = (world.register_component::<Books>(), split.bands());
        let thinnest = plan.halos.iter().map(|halo| halo(bands.lines())).max().unwrap_or(0).max(1);
        Bands::require_room(bands.lines(), split.ranks(), thinnest);
        let locator_of = |roster: &Roster| {
            let has = |nth: &usize| {
                roster.columns.iter().any(|column| column.id == plan.locators[*nth].0)
            };
            match Vec::from_iter((0..plan.locators.len()).filter(has))[..] {
                [a, b, ..] => {
                    let (kind, a, b) = (&roster.name, &plan.locators[a].1, &plan.locators[b].1);
                    unsplittable(
                        &format!("its `{kind}` have two positions, `{a}` and `{b}`"),
                        "keep one",
                    )
                }
                [only] => Some((roster.index as usize, only)),
                [] => None,
            }
        };
        let placed = Population::of(world).rosters.iter().filter_map(locator_of).collect();
        Self { plan, placed, indexes, books, thinnest, is_scattered: true }
    }

    /// Fails if a system with this `access` would see only one rank's agents.
    pub(crate) fn require_splittable(&self, name: &str, access: &SystemAccess, has_commands: bool) {
        let set = access.to_filtered_access_set();
        let mut raw = set.filtered_accesses().iter().filter(|one| {
            one.with_filters().all(|id| id != IS_RESOURCE)
                && one.without_filters().all(|id| id != self.books)
        });
        if !access.is_exclusive() && set.combined_access().has_write(self.books) {
            unsplittable(
                &format!("{name} has a `Scene`, where agents act one at a time"),
                "write it as passes",
            );
        } else if access.is_exclusive() || has_commands || raw.next().is_some() {
            unsplittable(
                &format!("{name} uses a raw `Query`, `Commands` or the `World`"),
                "use `Agents`",
            );
        }
    }

    /// Whether agents must go home before a system with this `access` runs.
    pub(crate) fn is_due_before(&self, access: &SystemAccess) -> bool {
        let set = access.to_filtered_access_set();
        let reads = |id: &ComponentId| set.combined_access().has_read(*id);
        let meets_a_layer =
            reads(&self.books) && self.plan.layers.iter().any(|layer| reads(&layer.0));
        self.is_scattered && (meets_a_layer || self.indexes.iter().any(reads))
    }

    pub(crate) fn note_moves_by(&mut self, access: &SystemAccess) {
        let set = access.to_filtered_access_set();
        self.is_scattered |=
            self.plan.locators.iter().any(|locator| set.combined_access().has_write(locator.0));
    }

    /// Fills the halos of the layers, after the bands were `earlier`.
    pub(crate) fn fit_layers(&self, world: &mut World, earlier: &Bands) {
        self.plan.layers.iter().for_each(|layer| layer.2(world, earlier));
    }

    /// Takes every agent to the rank that holds its place.
    pub(crate) fn bring_home(
        &mut self,
        split: &Split,
        world: &mut World,
        resources: &Resources,
        settler: &mut Settler,
    ) {
        let bands = split.bands();
        let mut is_any_left = std::mem::take(&mut self.is_scattered);
        while is_any_left {
            let (outgoing, has_more) = self.send_off(split, &bands, world);
            settler.remove_the_dead(world);
            let incoming: Vec<(Vec<(usize, Block)>, bool)> =
                split.swap(Topic::Migrants, outgoing.into_iter().map(|blocks| (blocks, has_more)));
            is_any_left = incoming.iter().any(|one| one.1);
            for (kind, block) in incoming.into_iter().flat_map(|one| one.0) {
                let mut keepers = resources.keepers.iter().map(|(_, keeper)| keeper);
                keepers
                    .find_map(|keeper| keeper.admit(world, kind, &block))
                    .expect("every kind has a keeper");
            }
        }
        settler.note_migration(Population::of(world));
        Population::of(world).recount();
    }

    /// Packs a wave of those who must leave, for each rank, and says whether more are left.
    fn send_off(
        &self,
        split: &Split,
        bands: &Bands,
        world: &World,
    ) -> (Vec<Vec<(usize, Block)>>, bool) {
        let (mut outgoing, mut has_more) = (vec![Vec::new(); split.ranks()], false);
        for &(kind, locator) in &self.placed {
            let roster = &Population::of(world).rosters[kind];
            let (wave, mut leavers) = (WAVE.max(roster.living() / 64), Vec::new());
            let mut chunks = 0..roster.row_count().div_ceil(CHUNK);
            while !chunks.is_empty() && leavers.len() < wave {
                let now = chunks.start..chunks.end.min(chunks.start + (wave / CHUNK).max(SCANNED));
                chunks.start = now.end;
                leavers.extend(self.strays(roster, locator, now, (bands, split.rank()), world));
            }
            has_more |= !chunks.is_empty() || leavers.len() > wave;
            // Ranks that swap many then neither grow nor shrink on the way.
            leavers.truncate(wave);
            leavers.sort_by_key(|leaver| leaver.0);
            for group in leavers.chunk_by(|a, b| a.0 == b.0) {
                let agents: Vec<_> = group
                    .iter()
                    .map(|&(_, row)| {
                        (roster.ids(world).at(row as usize).unwrap_or(AgentId(0)), row)
                    })
                    .collect();
                outgoing[group[0].0 as usize].push((
                    kind,
                    Block { rows: agents.len(), parts: block_of(world, kind, &agents) },
                ));
            }
            for &(_, row) in &leavers {
                roster.dead.insert(row as usize);
                roster.asleep.remove(row as usize);
            }
        }
        (outgoing, has_more)
    }

    /// The owner and the row of each living agent of these `chunks` that is outside this rank's band.
    fn strays(
        &self,
        roster: &Roster,
        locator: usize,
        chunks: Range<usize>,
        (bands, rank): (&Bands, usize),
        world: &World,
    ) -> Vec<(u32, u32)> {
        let own = bands.of(rank);
        let in_chunk = |_, chunk: usize| {
            let (mut strays, first) = (Vec::new(), chunk * CHUNK);
            let Some(span) = roster.span_of(first) else { return strays };
            let lines = &mut [own.start; CHUNK][..CHUNK.min(span.rows().end - first)];
            (self.plan.locators[locator].2)(
                world,
                span.table,
                first - span.start,
                bands.lines(),
                lines,
            );
            if !lines.iter().fold(true, |all, line| all & own.contains(line)) {
                RowSet::each_unmarked([&roster.dead; 2], chunk, lines.len(), |offset| {
                    if !own.contains(&lines[offset]) {
                        strays.push((bands.owner(lines[offset]) as u32, (first + offset) as u32));
                    }
                });
            }
            strays
        };
        let append = |mut a: Vec<_>, b| {
            a.extend(b);
            a
        };
        reduce_tasks("migrate", chunks, in_chunk, append)
    }

    /// Moves the bands, with their layers, if that evens the load. Says whether it has.
    pub(crate) fn rebalance(&mut self, split: &Split, world: &mut World) -> bool {
        let (earlier, mut samples) = (split.bands(), Vec::new());
        for &(kind, locator) in &self.placed {
            let roster = &Population::of(world).rosters[kind];
            let stride = roster.occupied().div_ceil(SAMPLES).max(1);
            for (span, row) in roster
                .spans
                .iter()
                .flat_map(|span| (stride / 2..span.len).step_by(stride).map(move |row| (span, row)))
            {
                let mut line = [0];
                (self.plan.locators[locator].2)(world, span.table, row, earlier.lines(), &mut line);
                samples.push((line[0], stride as u32));
            }
        }
        let mut samples: Vec<_> = split
            .share(Topic::Balance, &samples)
            .concat()
            .into_iter()
            .map(|(line, load)| (line, load.into()))
            .collect();
        samples.sort_by_key(|sample| sample.0);
        let line_load = self.plan.layers.iter().map(|layer| f64::from(layer.1) * CELL_LOAD).sum();
        let better = earlier.balanced(&samples, line_load, self.thinnest);
        let has_moved = better.map(|bands| *lock(&split.bands) = bands).is_some();
        self.is_scattered |= has_moved;
        self.fit_layers(world, &earlier);
        has_moved
    }
}
