//! Draws the layers, beneath the agents.

use std::sync::Arc;

use krab_core::plugin::front_end::SimulationView;
use krab_core::plugin::state::{Block, Role, StateTable};
use krab_fields::{Cell, Grid};
use krab_io::plugin::tables::FirstNumbers;

use super::geometry::Geometry;
use super::{reject_looks, warp};
use crate::colour::{CLEAR, Colour, LAYER_COLOURS, Scale, over};
use crate::frame::{Frame, Mark, Stroke, Viewport};
use crate::legend::LegendEntry;
use crate::looks::{Glyph, LayerSample, Looks, Sampling};

/// More hexagons than this are drawn as an image.
const MAX_HEXAGONS: usize = 40_000;

/// Where a layer's numbers come from.
enum Source {
    /// A layer with a look, by its index in `Looks::layers`.
    Look(Arc<Looks>, usize),
    /// A layer without a look, by its index among the state tables. The first number in each value
    /// is drawn, in this tint.
    StateTable(usize, FirstNumbers, Colour),
}

/// Draws all layers as one stroke. It holds each layer's label and source, lowest layer first.
pub(super) struct LayerRenderer(Vec<(String, Source)>);

impl LayerRenderer {
    pub(super) fn new(tables: &[StateTable], looks: Option<&Arc<Looks>>) -> Self {
        let layers = tables
            .iter()
            .enumerate()
            .filter(|(_, table)| matches!(table.role, Role::Layer | Role::SparseLayer));
        let layers = layers
            .filter_map(|(index, table)| Some((index, table.name.clone(), table.parts.last()?)));
        let Some(looks) = looks.filter(|looks| !looks.layers.is_empty()) else {
            let plain = layers.zip(LAYER_COLOURS).map(|((index, name, value), tint)| {
                (name, Source::StateTable(index, FirstNumbers::new(value), tint))
            });
            return Self(plain.collect());
        };
        let described = looks.layers.iter().enumerate().map(|(index, look)| {
            let (type_id, type_name) = &look.value;
            let (_, name, _) = layers.clone().find(|layer| layer.2.type_id == *type_id).unwrap_or_else(|| {
                reject_looks(format!("show a layer of `{type_name}`, which is not declared; declare it, or drop its look"))
            });
            (look.label.clone().unwrap_or(name), Source::Look(looks.clone(), index))
        });
        Self(described.collect())
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn draw(&self, view: &SimulationView<'_>, geometry: &Geometry, frame: &mut Frame) {
        let Some(grid) = view.resource::<Grid>().filter(|_| !self.is_empty()) else { return };
        let viewport = frame.viewport;
        let on_map =
            geometry.map.as_deref().and_then(|map| Some((map, warp::on_grid(map, &viewport)?)));
        let mut sampling =
            sampling_for(grid, geometry, on_map.as_ref().map_or(&viewport, |(_, on_grid)| on_grid));
        let mut pixels = vec![CLEAR; sampling.len()];
        for (name, source) in &self.0 {
            let (tint, range, takes_square_root) = source.scale_options();
            sampling.needs_span = range.is_none();
            let LayerSample { numbers, span } = source.sample(view, grid, &sampling);
            let mut scale = Scale::new(tint, range, span);
            scale.takes_square_root = takes_square_root;
            for (pixel, number) in pixels.iter_mut().zip(numbers) {
                *pixel = scale.of(number).map_or(*pixel, |colour| over(colour, *pixel));
            }
            frame.legend.push(LegendEntry::scale(name, &scale));
        }
        let [width, height] = sampling.counts;
        if let Some((map, _)) = on_map.filter(|_| !pixels.is_empty()) {
            frame.strokes.push(warp::warped(map, &viewport, &sampling, pixels));
        } else if geometry.is_hexagonal && sampling.stride == 1 && pixels.len() <= MAX_HEXAGONS {
            let marks = pixels.into_iter().enumerate().map(|(index, colour)| {
                let place =
                    viewport.local(geometry.middle_of(sampling.cell(index % width, index / width)));
                Mark { place, angle: 0.0, colour }
            });
            frame.strokes.push(Stroke::Marks {
                glyph: Glyph::Hexagon,
                size: 1.0,
                marks: marks.collect(),
                ids: Vec::new(),
            });
        } else if !pixels.is_empty() {
            let corner = |cell: Cell| {
                viewport.local([cell.x.into(), f64::from(cell.y) * geometry.row_height()])
            };
            let corners = [sampling.cell(0, 0), sampling.cell(width, height)].map(corner);
            frame.strokes.push(Stroke::Image { corners, width, pixels });
        }
    }
}

impl Source {
    /// The tint, the declared range, and whether the scale takes square roots.
    fn scale_options(&self) -> (Option<Colour>, Option<[f64; 2]>, bool) {
        match self {
            Self::Look(looks, index) => {
                let look = &looks.layers[*index];
                (look.tint, look.range, look.has_square_root_scale)
            }
            Self::StateTable(.., tint) => (Some(*tint), None, false),
        }
    }

    fn sample(&self, view: &SimulationView<'_>, grid: &Grid, sampling: &Sampling) -> LayerSample {
        let (table_index, reader) = match self {
            Self::Look(looks, index) => return (looks.layers[*index].sample)(view, sampling),
            Self::StateTable(index, reader, _) => (*index, reader),
        };
        let (mut sample, mut all_cells) = (sampling.empty_sample(), grid.cells());
        view.save(table_index, &mut |mut block| {
            let values = Block { rows: block.rows, parts: Vec::from_iter(block.parts.pop()) };
            // A sparse layer's block lists its cells. A dense layer's blocks cover all cells in
            // order.
            let cells: Vec<_> = match block.parts.is_empty() {
                true => all_cells.by_ref().take(block.rows).collect(),
                false => block.unpack(0).collect(),
            };
            sampling.scatter_into(&mut cells.into_iter().zip(reader.of(&values)), &mut sample);
        });
        sample
    }
}

/// The cells of `grid` that `viewport` shows.
fn sampling_for(grid: &Grid, geometry: &Geometry, viewport: &Viewport) -> Sampling {
    let per_pixel = [0, 1].map(|axis| viewport.side(axis) / f64::from(viewport.pixels[axis]));
    let sides = [grid.width(), grid.height()].map(|side| side as usize);
    let stride = (per_pixel[0].max(per_pixel[1]).round() as usize).clamp(1, sides[0].max(sides[1]));
    let [(x, across), (y, up)] = [0, 1].map(|axis| {
        let cells = |at: f64| at / [1.0, geometry.row_height()][axis];
        let first = (cells(viewport.rect[axis]) - 1.0) as usize / stride * stride;
        let end = ((cells(viewport.rect[axis + 2]) + 2.0) as usize).min(sides[axis]);
        (first, end.saturating_sub(first).div_ceil(stride))
    });
    Sampling { first: [x, y], counts: [across, up], stride, needs_span: false }
}
