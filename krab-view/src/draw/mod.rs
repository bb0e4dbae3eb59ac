//! Builds a frame from a simulation and its looks. [`FrameBuilder`] draws the layers, then the map and the
//! lines, then the agents. It also finds the agent under a click.

mod agents;
mod density;
mod geometry;
mod layers;
mod layout;
mod map;
mod warp;

use std::sync::Arc;

use krab_core::plugin::errors::fail;
use krab_core::plugin::front_end::{AnyModel, SimulationView, view_of};
use krab_core::plugin::state::{Role, StateTable};
use krab_core::plugin::tasks::CHUNK;
use krab_core::{AgentId, Error, ErrorKind, Simulation};
use krab_io::plugin::tables::first_row_as_text;
use serde_json::{Value, json};

use self::agents::KindRenderer;
use self::geometry::Geometry;
use self::layers::LayerRenderer;
use self::layout::Layout;
use self::map::MapRenderer;
use crate::frame::{Frame, Rect, Stroke, Viewport};
use crate::looks::Looks;
use crate::samples::AgentSample;

/// Agents are drawn as a density image if more than `MAX_MARKS` are in view, or if each would have
/// fewer than `PIXELS_PER_MARK` pixels.
const MAX_MARKS: usize = 80_000;
const PIXELS_PER_MARK: usize = 2;

/// Networks with more edges or agents than this are drawn without their edges.
const MAX_EDGES: usize = 100_000;

/// Builds the frames of one run. It keeps colour scales and the layout from frame to frame.
pub(crate) struct FrameBuilder {
    geometry: Geometry,
    kind_renderers: Vec<KindRenderer>,
    layer_renderer: LayerRenderer,
    map_renderer: MapRenderer,
    looks: Option<Arc<Looks>>,
    /// The indices, among the state tables, of the networks that are still small enough to draw.
    networks: Vec<usize>,
    /// Computed places, for a model whose agents have no positions.
    layout: Option<Layout>,
}

/// What a click has picked.
#[derive(Clone, PartialEq)]
pub(crate) enum Picked {
    Agent(AgentId),
    /// The name of a map, and the row of a shape or a road.
    Shape(String, usize),
}

fn reject_looks(cause: String) -> ! {
    fail(Error::new(ErrorKind::Model, format!("the model's looks {cause}")))
}

impl FrameBuilder {
    pub(crate) fn new(model: &AnyModel, sim: &mut Simulation) -> Result<Self, Error> {
        let looks: Option<Arc<Looks>> = model.attachment();
        view_of(sim, |view| {
            let tables = view.tables();
            let of_role = |role| {
                tables
                    .iter()
                    .enumerate()
                    .filter(move |(_, table): &(_, &StateTable)| table.role == role)
            };
            let kind_renderers = KindRenderer::all(
                view,
                of_role(Role::Agents).map(|(_, table)| table),
                looks.as_ref(),
            );
            let layer_renderer = LayerRenderer::new(&tables, looks.as_ref());
            let is_hexagonal = looks.as_ref().is_some_and(|looks| looks.is_hexagonal);
            let geometry =
                Geometry::of(view, &kind_renderers, !layer_renderer.is_empty(), is_hexagonal);
            let layout = geometry.is_none().then(Layout::default);
            let networks = of_role(Role::Network).map(|(index, _)| index).collect();
            Self {
                geometry: geometry.unwrap_or_else(Geometry::unit),
                kind_renderers,
                layer_renderer,
                map_renderer: MapRenderer::default(),
                looks: looks.clone(),
                networks,
                layout,
            }
        })
    }

    /// The rectangle that holds the whole world.
    pub(crate) fn bounds(&self) -> Rect {
        self.geometry.bounds
    }

    pub(crate) fn frame(
        &mut self,
        sim: &mut Simulation,
        viewport: Viewport,
    ) -> Result<Frame, Error> {
        view_of(sim, |view| {
            let mut frame = Frame {
                viewport,
                strokes: Vec::new(),
                legend: Vec::new(),
                is_dense: false,
                is_in_metres: self.geometry.map.is_some(),
            };
            let edges = self.edges(view);
            if let Some(layout) = &mut self.layout {
                layout.update(view, self.kind_renderers.len(), &edges);
            }
            self.layer_renderer.draw(view, &self.geometry, &mut frame);
            if let Some(map) = &self.geometry.map {
                self.map_renderer.draw(&**map, view, self.looks.as_deref(), &mut frame);
            }
            let (geometry, layout) = (&self.geometry, self.layout.as_ref());
            self.kind_renderers
                .iter_mut()
                .for_each(|renderer| renderer.widen_scale(view, geometry, layout));
            frame.strokes.push(self.lines(view, &edges, &viewport));
            self.draw_agents(view, &mut frame);
            frame.legend.splice(0..0, self.kind_renderers.iter().flat_map(KindRenderer::legend));
            frame
        })
    }

    /// The edges to draw. A network that takes their number past `MAX_EDGES` is dropped for the
    /// rest of the run.
    fn edges(&mut self, view: &SimulationView<'_>) -> Vec<[AgentId; 2]> {
        let mut edges = Vec::new();
        if (0..self.kind_renderers.len()).map(|kind| view.count(kind)).sum::<usize>() <= MAX_EDGES {
            self.networks.retain(|&table_index| {
                let before = edges.len();
                view.save(table_index, &mut |block| {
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

    /// The samples of all agents for which `keep` is true, in order of id.
    fn samples(
        &self,
        view: &SimulationView<'_>,
        keep: impl Fn(&AgentSample) -> bool + Sync,
    ) -> Vec<AgentSample> {
        let of_kind = |renderer: &KindRenderer| {
            renderer.gather(view, &self.geometry, self.layout.as_ref(), &keep)
        };
        let mut samples: Vec<_> = self.kind_renderers.iter().flat_map(of_kind).collect();
        samples.sort_unstable_by_key(|sample| sample.id);
        samples
    }

    fn lines(
        &self,
        view: &SimulationView<'_>,
        edges: &[[AgentId; 2]],
        viewport: &Viewport,
    ) -> Stroke {
        let samples = if edges.is_empty() { Vec::new() } else { self.samples(view, |_| true) };
        let place = |id| {
            samples
                .binary_search_by_key(&id, |sample| sample.id)
                .ok()
                .map(|found| samples[found].place)
        };
        let edges = edges.iter().filter_map(|&[from, to]| Some([place(from)?, place(to)?]));
        let all = self.geometry.background.iter().copied().chain(edges);
        Stroke::Lines(all.map(|ends| ends.map(|end| viewport.local(end))).collect())
    }

    /// How many agents share the picture's area, which sets their size. Dead agents keep their
    /// slots in a layout, so the living do not grow as others die.
    fn slot_count(&self, living: usize) -> usize {
        self.layout.as_ref().map_or(living, |layout| layout.slot_count().max(living))
    }

    fn draw_agents(&self, view: &SimulationView<'_>, frame: &mut Frame) {
        let (viewport, geometry, layout) = (frame.viewport, &self.geometry, self.layout.as_ref());
        let total: usize = (0..self.kind_renderers.len()).map(|kind| view.count(kind)).sum();
        let slots = self.slot_count(total);
        let in_view = |renderer: &KindRenderer| {
            let ([left, bottom, right, top], margin) =
                (viewport.rect, renderer.size(geometry, slots));
            move |&AgentSample { place: [x, y], .. }: &AgentSample| {
                (left - margin..right + margin).contains(&x)
                    && (bottom - margin..top + margin).contains(&y)
            }
        };
        let max_marks =
            MAX_MARKS.min((viewport.pixels[0] * viewport.pixels[1]) as usize / PIXELS_PER_MARK);
        let count = |renderer: &KindRenderer| {
            let count = |samples: &[AgentSample]| {
                samples.iter().filter(|sample| in_view(renderer)(sample)).count()
            };
            renderer.reduce(view, geometry, layout, count, |a, b| a + b)
        };
        frame.is_dense =
            total > max_marks && self.kind_renderers.iter().map(count).sum::<usize>() > max_marks;
        if frame.is_dense {
            return frame.strokes.extend(density::image(view, self, &viewport));
        }
        for renderer in &self.kind_renderers {
            let mut samples = renderer.gather(view, geometry, layout, &in_view(renderer));
            samples.sort_unstable_by_key(|sample| sample.id);
            frame.strokes.push(renderer.marks(&samples, &viewport, renderer.size(geometry, slots)));
        }
    }

    /// The agent nearest to `place`, if the agent is within `reach` or its mark covers `place`. Else what the map has there.
    pub(crate) fn pick(
        &self,
        sim: &mut Simulation,
        place: [f64; 2],
        reach: f64,
    ) -> Result<Option<Picked>, Error> {
        let on_map = self.geometry.map.iter().flat_map(|map| map.pick(place, reach / 2.0)).next();
        let total = self.slot_count(sim.agent_count());
        let reach = self
            .kind_renderers
            .iter()
            .map(|renderer| renderer.size(&self.geometry, total) * 0.7)
            .fold(reach, f64::max);
        let distance = |sample: &AgentSample| {
            (sample.place[0] - place[0]).powi(2) + (sample.place[1] - place[1]).powi(2)
        };
        let near =
            view_of(sim, |view| self.samples(view, |sample| distance(sample) <= reach * reach))?;
        let agent = near.iter().min_by(|a, b| distance(a).total_cmp(&distance(b)));
        Ok(agent
            .map(|sample| Picked::Agent(sample.id))
            .or(on_map.map(|(name, row)| Picked::Shape(name, row))))
    }

    /// An agent's kind, place and fields, as JSON. For a dead agent, only the id.
    pub(crate) fn describe(&self, sim: &mut Simulation, picked: &Picked) -> Result<Value, Error> {
        view_of(sim, |view| {
            let id = match picked {
                Picked::Agent(id) => *id,
                Picked::Shape(name, row) => return map::describe(view, name, *row),
            };
            let Some((kind, row, block)) = view.agent(id) else { return json!({ "id": id }) };
            let renderer = &self.kind_renderers[kind];
            let samples = renderer.chunk(view, &self.geometry, self.layout.as_ref(), row / CHUNK);
            let (place, fields) = (
                samples.get(row % CHUNK).map(|sample| sample.place),
                first_row_as_text(&renderer.table.parts, &block),
            );
            json!({ "id": id, "kind": renderer.table.name, "place": place, "fields": fields })
        })
    }
}
