//! Draws the edges of networks, faintly enough that their nodes stay readable.

use krab_core::AgentId;
use krab_core::plugin::front_end::SimulationView;

use crate::frame::{Frame, Stroke, Viewport};
use crate::legend::LegendEntry;

/// Networks with more edges or agents than this are drawn without their edges.
const MAX_EDGES: usize = 100_000;

/// The share of the picture's brightness that all lines together may take.
const MAX_INK: f64 = 0.1;
const MAX_OPACITY: f64 = 0.63;
/// Edges that would have to be fainter than this are only a haze, and are left out.
const MIN_OPACITY: f64 = 0.03;

type Line = [[f64; 2]; 2];

/// The edges to draw. `networks` holds their indices among the state tables. A network that takes the number of edges
/// past `MAX_EDGES` is removed from it.
pub(super) fn read(
    view: &SimulationView<'_>,
    networks: &mut Vec<usize>,
    agents: usize,
) -> Vec<[AgentId; 2]> {
    let mut edges = Vec::new();
    if agents <= MAX_EDGES {
        networks.retain(|&table_index| {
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

/// Draws the `background` lines of the spaces, and then the `edges`.
pub(super) fn draw(background: &[Line], edges: &[Line], frame: &mut Frame) {
    let viewport = frame.viewport;
    let stroke = |lines: Vec<Line>, opacity: f64| Stroke::Lines {
        opacity: opacity as f32,
        lines: lines.into_iter().map(|ends| ends.map(|end| viewport.local(end))).collect(),
    };
    let (lines, opacity) = in_view(background, &viewport);
    frame.strokes.push(stroke(lines, opacity.max(MIN_OPACITY)));
    if !edges.is_empty() {
        let (lines, opacity) = in_view(edges, &viewport);
        let are_shown = opacity >= MIN_OPACITY;
        frame.legend.push(LegendEntry::key(
            if are_shown { "edges" } else { "edges: too many to draw" },
            [128, 128, 128, 160],
            None,
        ));
        frame.strokes.extend(are_shown.then(|| stroke(lines, opacity)));
    }
}

/// The lines that may cross the viewport, and the opacity that suits them.
fn in_view(lines: &[Line], viewport: &Viewport) -> (Vec<Line>, f64) {
    let (mut kept, mut length) = (Vec::new(), 0.0);
    for &[from, to] in lines {
        // The part of the line that lies in view, as shares of its length.
        let [start, end] = (0..2).fold([0.0_f64, 1.0], |[start, end], axis| {
            let [one, other] = [axis, axis + 2]
                .map(|side| (viewport.rect[side] - from[axis]) / (to[axis] - from[axis]));
            [start.max(one.min(other)), end.min(one.max(other))]
        });
        if start < end {
            kept.push([from, to]);
            length += (end - start) * (to[0] - from[0]).hypot(to[1] - from[1]);
        }
    }
    let covered = length * viewport.pixel_size() / (viewport.side(0) * viewport.side(1));
    (kept, (MAX_INK / covered).min(MAX_OPACITY))
}
