//! Draws agents as an image when they are too many for marks. A pixel has the mean colour of its
//! agents, and is more opaque the more agents it holds.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use krab_core::plugin::front_end::SimulationView;

use super::FrameBuilder;
use super::layout::Layout;
use crate::colour::CLEAR;
use crate::frame::{Stroke, Viewport};
use crate::legend::{LegendEntry, readable};
use crate::looks::AgentSample;

/// The side of one pixel of the image, in screen pixels.
const COARSENESS: f64 = 2.0;

/// The density image and its scale, or `None` if no agent is in view.
pub(super) fn image(
    view: &SimulationView<'_>,
    frame_builder: &FrameBuilder,
    viewport: &Viewport,
) -> Option<(Stroke, Option<LegendEntry>)> {
    let on_cells = frame_builder
        .kind_renderers
        .iter()
        .filter_map(|renderer| renderer.position)
        .any(|position| position.placement.is_cell);
    let [(left, pitch_x, width), (bottom, pitch_y, height)] = [0, 1].map(|axis| {
        let mut pitch = COARSENESS * viewport.side(axis) / f64::from(viewport.pixels[axis]);
        let in_rows = frame_builder.layout.as_ref().and_then(Layout::spacing);
        // A pixel must span whole cells or layout rows, or some pixels would hold one row more than
        // others.
        if let Some(cell) =
            on_cells.then(|| [1.0, frame_builder.geometry.row_height()][axis]).or(in_rows)
        {
            pitch = (pitch / cell).round().max(1.0) * cell;
        }
        let bounds = frame_builder.geometry.bounds;
        let origin = if in_rows.is_some() { [-1.0, 1.0][axis] } else { 0.0 };
        let start =
            origin + ((viewport.rect[axis].max(bounds[axis]) - origin) / pitch).floor() * pitch;
        (
            start,
            pitch,
            ((viewport.rect[axis + 2].min(bounds[axis + 2]) - start) / pitch).ceil() as usize,
        )
    });
    // Each pixel has two words: the sums of red and green, and the sum of blue and the agent count.
    // Integer sums do not depend on the order of the threads.
    let sums: Vec<[AtomicU64; 2]> = (0..width * height).map(|_| Default::default()).collect();
    for renderer in &frame_builder.kind_renderers {
        let add = |sample: &AgentSample| {
            let (x, y) = ((sample.place[0] - left) / pitch_x, (sample.place[1] - bottom) / pitch_y);
            if (0.0..width as f64).contains(&x) && (0.0..height as f64).contains(&y) {
                let ([red, green, blue, _], [first, second]) = (
                    renderer.colour_of(sample).map(u64::from),
                    &sums[y as usize * width + x as usize],
                );
                first.fetch_add(red << 32 | green, Relaxed);
                second.fetch_add(blue << 32 | 1, Relaxed);
            }
        };
        renderer.reduce(
            view,
            &frame_builder.geometry,
            frame_builder.layout.as_ref(),
            |samples| samples.iter().for_each(add),
            |(), ()| (),
        );
    }
    let sums = sums.iter().map(|pair| pair.each_ref().map(|sum| sum.load(Relaxed)));
    let sums = sums.map(|[first, second]| {
        [first >> 32, first, second >> 32, second].map(|sum| sum as u32 as f32)
    });
    let (agents, occupied) = sums.clone().fold((0.0, 0.0), |(all, some), [.., count]| {
        (all + f64::from(count), some + f64::from(count.min(1.0)))
    });
    let mean_count = (agents / occupied) as f32;
    let most = sums.clone().map(|[.., count]| count).fold(0.0, f32::max);
    // Agents in rows fill their pixels evenly, so there the opacity would say nothing.
    let is_even = frame_builder.layout.as_ref().and_then(Layout::spacing).is_some();
    let opacity =
        |count: f32| if is_even { 255.0 } else { 255.0 * count / (count + 0.5 * mean_count) };
    let pixels = sums.map(|[red, green, blue, count]| match count > 0.0 {
        true => [red / count, green / count, blue / count, opacity(count)].map(|part| part as u8),
        false => CLEAR,
    });
    let name = match &frame_builder.layout {
        Some(_) => "agents in a dot".to_owned(),
        None => format!(
            "agents in a square of side {}{}",
            readable(pitch_x),
            if frame_builder.geometry.map.is_some() { " m" } else { "" }
        ),
    };
    let scale = LegendEntry::ramp(&name, [0.0, most.into()], |share| {
        [128, 128, 128, opacity(share as f32 * most) as u8]
    });
    let corners =
        [[left, bottom], [left + pitch_x * width as f64, bottom + pitch_y * height as f64]];
    let corners = corners.map(|corner| viewport.local(corner));
    (occupied > 0.0).then(|| {
        (Stroke::Image { corners, width, pixels: pixels.collect() }, (!is_even).then_some(scale))
    })
}
