//! Draws the model's map, and finds what lies under a click on it.

use krab_core::plugin::front_end::SimulationView;
use krab_core::plugin::state::{Block, Packed};
use krab_io::plugin::tables::first_row_as_text;
use serde_json::{Value, json};

use crate::basemap::{Basemap, Drawing};
use crate::frame::{Frame, Stroke, Viewport};
use crate::looks::Looks;
use crate::paint::paint_as_image;

/// Paths with more points than this are sent as an image, which bounds the size of a frame.
const MAX_POINTS: usize = 100_000;

/// Keeps the images of the last frame, as most of a map is the same in the next.
#[derive(Default)]
pub(super) struct MapRenderer {
    painted: Vec<(Viewport, Stroke, Stroke)>,
}

impl MapRenderer {
    pub(super) fn draw(
        &mut self,
        map: &dyn Basemap,
        view: &SimulationView<'_>,
        looks: Option<&Looks>,
        frame: &mut Frame,
    ) {
        let (Drawing { strokes, legend }, viewport) =
            (map.draw(view, looks, &frame.viewport), frame.viewport);
        let mut earlier = std::mem::take(&mut self.painted);
        for stroke in strokes {
            if !matches!(&stroke, Stroke::Paths { paths, .. } if paths.iter().map(|path| path.points.len() + 1).sum::<usize>() > MAX_POINTS)
            {
                frame.strokes.push(stroke);
                continue;
            }
            let kept = earlier
                .iter()
                .position(|one| one.0 == viewport && one.1 == stroke)
                .map(|found| earlier.swap_remove(found).2);
            let image = kept.unwrap_or_else(|| paint_as_image(&viewport, &stroke));
            frame.strokes.push(image.clone());
            self.painted.push((viewport, stroke, image));
        }
        frame.legend.extend(legend);
    }
}

/// The fields of one `row` of the map with this `name`, as JSON.
pub(super) fn describe(view: &SimulationView<'_>, name: &str, row: usize) -> Value {
    let (tables, mut skipped, mut fields) = (view.tables(), 0, Vec::new());
    if let Some(index) = tables
        .iter()
        .position(|table| table.name == name && table.role == krab_core::plugin::state::Role::Map)
    {
        view.save(index, &mut |block| {
            if let Some(nth) = row.checked_sub(skipped).filter(|&nth| nth < block.rows) {
                let value = |bytes: &Vec<u8>| {
                    let mut values = Packed(bytes);
                    std::iter::from_fn(|| values.value()).nth(nth).unwrap_or_default().to_vec()
                };
                fields = first_row_as_text(
                    &tables[index].parts,
                    &Block { rows: 1, parts: block.parts.iter().map(value).collect() },
                );
            }
            skipped += block.rows;
        });
    }
    json!({ "id": row, "kind": name, "fields": fields })
}
