//! From a simulation and its looks to a frame.

mod agents;
mod density;
mod layers;
mod layout;
mod world;

use std::sync::Arc;

use krab_core::plugin::errors::fail;
use krab_core::plugin::front_end::{AnyModel, SimulationView, view_of};
use krab_core::plugin::state::{Role, StateTable};
use krab_core::plugin::tasks::CHUNK;
use krab_core::{AgentId, Error, ErrorKind, Simulation};
use krab_io::plugin::tables::cells;
use serde_json::{Value, json};

use self::agents::Flock;
use self::layers::Ground;
use self::layout::Layout;
use self::world::World;
use crate::frame::{Frame, Rect, Stroke, Viewport};
use crate::looks::Looks;
use crate::samples::Spot;

/// More agents in view than this show as a density, as do more than there are pixels for.
const MAX_MARKS: usize = 80_000;
const PIXELS_PER_MARK: usize = 2;

/// Networks with more edges or agents than this are drawn without their edges.
const MAX_EDGES: usize = 100_000;

pub(crate) struct Artist {
    world: World,
    flocks: Vec<Flock>,
    ground: Ground,
    /// The places among the pieces of those that are still small enough.
    networks: Vec<usize>,
    /// For a model whose agents have no places.
    layout: Option<Layout>,
}

fn misfit(cause: String) -> ! {
    fail(Error::new(ErrorKind::Model, format!("the model's looks {cause}")))
}

impl Artist {
    pub(crate) fn new(model: &AnyModel, sim: &mut Simulation) -> Result<Self, Error> {
        let looks: Option<Arc<Looks>> = model.attachment();
        view_of(sim, |view| {
            let tables = view.tables();
            let of_role = |role| {
                tables
                    .iter()
                    .enumerate()
                    .filter(move |(_, piece): &(_, &StateTable)| piece.role == role)
            };
            let flocks = Flock::all(view, of_role(Role::Agents).map(|one| one.1), looks.as_ref());
            let ground = Ground::new(&tables, looks.as_ref());
            let is_hexagonal = looks.is_some_and(|looks| looks.is_hexagonal);
            let world = World::of(view, &flocks, !ground.is_empty(), is_hexagonal);
            let layout = world.is_none().then(Layout::default);
            let networks = of_role(Role::Network).map(|one| one.0).collect();
            Self { world: world.unwrap_or_else(World::unit), flocks, ground, networks, layout }
        })
    }

    /// What a picture of everything spans.
    pub(crate) fn bounds(&self) -> Rect {
        self.world.bounds
    }

    pub(crate) fn frame(
        &mut self,
        sim: &mut Simulation,
        viewport: Viewport,
    ) -> Result<Frame, Error> {
        view_of(sim, |view| {
            let mut frame =
                Frame { viewport, strokes: Vec::new(), legend: Vec::new(), is_dense: false };
            let edges = self.edges(view);
            if let Some(layout) = &mut self.layout {
                layout.update(view, self.flocks.len(), &edges);
            }
            self.ground.draw(view, &self.world, &mut frame);
            let (world, layout) = (&self.world, self.layout.as_ref());
            self.flocks.iter_mut().for_each(|flock| flock.widen_scale(view, world, layout));
            frame.strokes.push(self.lines(view, &edges, &viewport));
            self.draw_agents(view, &mut frame);
            frame.legend.splice(0..0, self.flocks.iter().flat_map(Flock::legend));
            frame
        })
    }

    fn edges(&mut self, view: &SimulationView<'_>) -> Vec<[AgentId; 2]> {
        let mut edges = Vec::new();
        if (0..self.flocks.len()).map(|kind| view.count(kind)).sum::<usize>() <= MAX_EDGES {
            self.networks.retain(|&piece| {
                let before = edges.len();
                view.save(piece, &mut |block| {
                    let ends = block.unpack(0).zip(block.unpack(1)).map(|(from, to)| [from, to]);
                    edges.extend(ends.take((MAX_EDGES + 1).saturating_sub(edges.len())));
                });
                let fits = edges.len() <= MAX_EDGES;
                edges.truncate(if fits { MAX_EDGES } else { before });
                fits
            });
        }
        edges
    }

    /// The spots of all kinds that `keep` holds for, in order of id.
    fn spots(&self, view: &SimulationView<'_>, keep: impl Fn(&Spot) -> bool + Sync) -> Vec<Spot> {
        let of_flock = |flock: &Flock| flock.gather(view, &self.world, self.layout.as_ref(), &keep);
        let mut spots: Vec<_> = self.flocks.iter().flat_map(of_flock).collect();
        spots.sort_unstable_by_key(|spot| spot.id);
        spots
    }

    fn lines(
        &self,
        view: &SimulationView<'_>,
        edges: &[[AgentId; 2]],
        viewport: &Viewport,
    ) -> Stroke {
        let spots = if edges.is_empty() { Vec::new() } else { self.spots(view, |_| true) };
        let place = |id| {
            spots.binary_search_by_key(&id, |spot| spot.id).ok().map(|found| spots[found].place)
        };
        let edges = edges.iter().filter_map(|&[from, to]| Some([place(from)?, place(to)?]));
        let all = self.world.background.iter().copied().chain(edges);
        Stroke::Lines(all.map(|ends| ends.map(|end| viewport.local(end))).collect())
    }

    /// The dead leave gaps in a layout, which the living do not grow into.
    fn places_for(&self, living: usize) -> usize {
        self.layout.as_ref().map_or(living, |layout| layout.place_count().max(living))
    }

    fn draw_agents(&self, view: &SimulationView<'_>, frame: &mut Frame) {
        let (viewport, world, layout) = (frame.viewport, &self.world, self.layout.as_ref());
        let total: usize = (0..self.flocks.len()).map(|kind| view.count(kind)).sum();
        let places = self.places_for(total);
        let in_view = |flock: &Flock| {
            let ([left, bottom, right, top], margin) = (viewport.rect, flock.size(world, places));
            move |&Spot { place: [x, y], .. }: &Spot| {
                (left - margin..right + margin).contains(&x)
                    && (bottom - margin..top + margin).contains(&y)
            }
        };
        let most =
            MAX_MARKS.min((viewport.pixels[0] * viewport.pixels[1]) as usize / PIXELS_PER_MARK);
        let count = |flock: &Flock| {
            let count = |spots: &[Spot]| spots.iter().filter(|spot| in_view(flock)(spot)).count();
            flock.reduce(view, world, layout, count, |a, b| a + b)
        };
        frame.is_dense = total > most && self.flocks.iter().map(count).sum::<usize>() > most;
        if frame.is_dense {
            return frame.strokes.extend(density::image(view, self, &viewport));
        }
        for flock in &self.flocks {
            let mut spots = flock.gather(view, world, layout, &in_view(flock));
            spots.sort_unstable_by_key(|spot| spot.id);
            frame.strokes.push(flock.marks(&spots, &viewport, flock.size(world, places)));
        }
    }

    /// The agent nearest to `place`, if it is within `reach` or covers it.
    pub(crate) fn pick(
        &self,
        sim: &mut Simulation,
        place: [f64; 2],
        reach: f64,
    ) -> Result<Option<AgentId>, Error> {
        let total = self.places_for(sim.agent_count());
        let reach = self
            .flocks
            .iter()
            .map(|flock| flock.size(&self.world, total) * 0.7)
            .fold(reach, f64::max);
        let distance =
            |spot: &Spot| (spot.place[0] - place[0]).powi(2) + (spot.place[1] - place[1]).powi(2);
        let near = view_of(sim, |view| self.spots(view, |spot| distance(spot) <= reach * reach))?;
        Ok(near.iter().min_by(|a, b| distance(a).total_cmp(&distance(b))).map(|spot| spot.id))
    }

    /// An agent's kind, place and fields. A dead one has only its id.
    pub(crate) fn describe(&self, sim: &mut Simulation, id: AgentId) -> Result<Value, Error> {
        view_of(sim, |view| {
            let Some((kind, row, block)) = view.agent(id) else { return json!({ "id": id }) };
            let flock = &self.flocks[kind];
            let spots = flock.chunk(view, &self.world, self.layout.as_ref(), row / CHUNK);
            let (place, fields) =
                (spots.get(row % CHUNK).map(|spot| spot.place), cells(&flock.piece.parts, &block));
            json!({ "id": id, "kind": flock.piece.name, "place": place, "fields": fields })
        })
    }
}
