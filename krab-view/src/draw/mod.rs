//! Builds a frame from a simulation and its looks. [`FrameBuilder`] draws the layers, then the map, the
//! edges and the landmarks, and then the agents.

mod agents;
mod density;
mod edges;
mod geometry;
mod landmarks;
mod layers;
mod layout;
mod map;
mod picking;
mod warp;

use std::sync::Arc;

use krab_core::plugin::errors::fail;
use krab_core::plugin::front_end::{AnyModel, SimulationView, declaration_version, view_of};
use krab_core::plugin::state::{Role, StateTable};
use krab_core::{AgentId, Error, Simulation};

use self::agents::KindRenderer;
use self::geometry::Geometry;
use self::layers::LayerRenderer;
use self::layout::Layout;
use self::map::MapRenderer;
pub(crate) use self::picking::Picked;
use crate::frame::{Frame, Rect, Viewport};
use crate::looks::{AgentSample, Looks, looks_error};

/// Agents are drawn as a density image if more than `MAX_MARKS` are in view, or if each would have
/// fewer than `PIXELS_PER_MARK` pixels.
const MAX_MARKS: usize = 80_000;
const PIXELS_PER_MARK: usize = 4;

/// The least width of a highlighted agent, as a share of the longer side of the view.
const HIGHLIGHT_SIZE: f64 = 0.009;

/// Builds the frames of one run. Only the layout of agents without positions depends on earlier frames.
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
    declaration_version: u64,
}

/// Ends the drawing with an error. `cause` goes on from "the model's looks".
pub fn reject_looks(cause: String) -> ! {
    fail(looks_error(&cause))
}

impl FrameBuilder {
    pub(crate) fn new(model: &AnyModel, sim: &mut Simulation) -> Result<Self, Error> {
        Self::with_looks(model.attachment(), sim)
    }

    /// A builder for the same run that has drawn nothing yet.
    pub(crate) fn fresh(&self, sim: &mut Simulation) -> Result<Self, Error> {
        Self::with_looks(self.looks.clone(), sim)
    }

    fn with_looks(looks: Option<Arc<Looks>>, sim: &mut Simulation) -> Result<Self, Error> {
        let declaration_version = declaration_version(sim);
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
                declaration_version,
            }
        })
    }

    /// The rectangle that holds the whole world.
    pub(crate) fn bounds(&self) -> Rect {
        self.geometry.bounds
    }

    /// Whether the world is a grid or a region, whose size DIM_X may set.
    pub(crate) fn has_space(&self) -> bool {
        self.layout.is_none()
    }

    pub(crate) fn frame(
        &mut self,
        sim: &mut Simulation,
        viewport: Viewport,
    ) -> Result<Frame, Error> {
        if self.declaration_version != declaration_version(sim) {
            *self = self.fresh(sim)?;
        }
        let agent_count = sim.agent_count();
        view_of(sim, |view| {
            let mut frame = Frame {
                viewport,
                strokes: Vec::new(),
                legend: Vec::new(),
                is_dense: false,
                is_in_metres: self.geometry.map.is_some(),
            };
            let edges = edges::read(view, &mut self.networks, agent_count);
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
                .for_each(|renderer| renderer.fit_scale(view, geometry, layout));
            edges::draw(&geometry.background, &self.lines(view, &edges), &mut frame);
            self.looks
                .iter()
                .flat_map(|looks| &looks.landmarks)
                .for_each(|look| landmarks::draw(look, view, geometry, &mut frame));
            self.draw_agents(view, agent_count, &mut frame);
            frame.legend.splice(0..0, self.kind_renderers.iter().flat_map(KindRenderer::legend));
            frame
        })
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

    /// The places of the two ends of each edge.
    fn lines(&self, view: &SimulationView<'_>, edges: &[[AgentId; 2]]) -> Vec<[[f64; 2]; 2]> {
        let samples = if edges.is_empty() { Vec::new() } else { self.samples(view, |_| true) };
        let place = |id| {
            samples
                .binary_search_by_key(&id, |sample| sample.id)
                .ok()
                .map(|found| samples[found].place)
        };
        edges.iter().filter_map(|&[from, to]| Some([place(from)?, place(to)?])).collect()
    }

    fn draw_agents(&self, view: &SimulationView<'_>, total: usize, frame: &mut Frame) {
        let (viewport, geometry, layout) = (frame.viewport, &self.geometry, self.layout.as_ref());
        let in_view = |renderer: &KindRenderer| {
            let ([left, bottom, right, top], margin) =
                (viewport.rect, renderer.size(geometry, layout, total));
            move |&AgentSample { place: [x, y], .. }: &AgentSample| {
                (left - margin..right + margin).contains(&x)
                    && (bottom - margin..top + margin).contains(&y)
            }
        };
        let [width, height] = [0, 1].map(|axis| {
            viewport.side(axis).min(geometry.bounds[axis + 2] - geometry.bounds[axis])
                / viewport.pixel_size()
        });
        let max_marks = MAX_MARKS.min((width * height) as usize / PIXELS_PER_MARK);
        let count = |renderer: &KindRenderer| {
            let count = |samples: &[AgentSample]| {
                samples.iter().filter(|sample| in_view(renderer)(sample)).count()
            };
            renderer.reduce(view, geometry, layout, count, |a, b| a + b)
        };
        frame.is_dense =
            total > max_marks && self.kind_renderers.iter().map(count).sum::<usize>() > max_marks;
        if frame.is_dense {
            let (image, scale) = density::image(view, self, &viewport).unzip();
            frame.strokes.extend(image);
            return frame.legend.extend(scale.flatten());
        }
        for renderer in &self.kind_renderers {
            let mut samples = renderer.gather(view, geometry, layout, &in_view(renderer));
            samples.sort_unstable_by_key(|sample| (sample.is_highlighted, sample.id));
            let (plain, highlighted) =
                samples.split_at(samples.partition_point(|sample| !sample.is_highlighted));
            let (size, least) = (
                renderer.size(geometry, layout, total),
                HIGHLIGHT_SIZE * viewport.side(0).max(viewport.side(1)),
            );
            frame.strokes.push(renderer.marks(plain, &viewport, size));
            frame.strokes.extend(
                (!highlighted.is_empty())
                    .then(|| renderer.marks(highlighted, &viewport, size.max(least))),
            );
        }
    }
}
