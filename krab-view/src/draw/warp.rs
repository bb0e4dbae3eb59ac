//! Puts the image of a layer on a map, where its cells need not be upright or square.

use crate::basemap::Basemap;
use crate::colour::{CLEAR, Rgba};
use crate::frame::{Rect, Stroke, Viewport};
use crate::looks::Sampling;

/// A projection is slow, so it is computed for every so many pixels, and interpolated between them.
const KNOT_SPACING: usize = 16;

/// Points in rows and columns, from edge to edge of `rect`.
fn lattice(
    [left, bottom, right, top]: Rect,
    [columns, rows]: [usize; 2],
) -> impl Iterator<Item = [f64; 2]> {
    let between = |from: f64, to: f64, nth: usize, count: usize| {
        from + (to - from) * nth as f64 / count as f64
    };
    (0..=rows).flat_map(move |row| {
        (0..=columns).map(move |column| {
            [between(left, right, column, columns), between(bottom, top, row, rows)]
        })
    })
}

/// The same view in columns and rows of the grid; `None` if the grid has no place there.
pub(super) fn on_grid(map: &dyn Basemap, viewport: &Viewport) -> Option<Viewport> {
    let corners = lattice(viewport.rect, [16, 16])
        .filter_map(|place| map.to_grid(place))
        .map(|[x, y]| [x, y, x, y]);
    let rect =
        corners.reduce(|a, b| [a[0].min(b[0]), a[1].min(b[1]), a[2].max(b[2]), a[3].max(b[3])])?;
    Viewport { rect, ..*viewport }.checked()
}

/// The image of the `pixels` of a `sampling`.
pub(super) fn warped(
    map: &dyn Basemap,
    viewport: &Viewport,
    sampling: &Sampling,
    pixels: Vec<Rgba>,
) -> Stroke {
    let [columns, rows] = sampling.counts;
    let [first, end] = [sampling.cell(0, 0), sampling.cell(columns, rows)]
        .map(|cell| [cell.x, cell.y].map(f64::from));
    let places: Option<Vec<_>> = lattice([first[0], first[1], end[0], end[1]], [2, 2])
        .map(|on_grid| map.to_world(on_grid))
        .collect();
    if let Some(places @ [from, .., to]) = places.as_deref() {
        let is_near = |(upright, place): ([f64; 2], &[f64; 2])| {
            (upright[0] - place[0]).hypot(upright[1] - place[1]) < viewport.pixel_size() / 4.0
        };
        if lattice([from[0], from[1], to[0], to[1]], [2, 2]).zip(places).all(is_near) {
            return Stroke::Image {
                corners: [*from, *to].map(|corner| viewport.local(corner)),
                width: columns,
                pixels,
            };
        }
    }

    let [width, height] = viewport.pixels.map(|side| side as usize);
    let spans = [width, height].map(|side| side.div_ceil(KNOT_SPACING));
    let knots = Vec::from_iter(
        lattice(viewport.rect, spans).map(|place| map.to_grid(place).unwrap_or([f64::NAN; 2])),
    );
    let colour_at = |pixel: usize| {
        let [x, y] = [(pixel % width, width, spans[0]), (pixel / width, height, spans[1])]
            .map(|(nth, side, span)| (nth as f64 + 0.5) * span as f64 / side as f64);
        let knot = |right: usize, up: usize| {
            knots[(y as usize + up) * (spans[0] + 1) + x as usize + right]
        };
        let [column, row] = [0, 1].map(|axis| {
            let [below, above] = [0, 1]
                .map(|up| knot(0, up)[axis] + x.fract() * (knot(1, up)[axis] - knot(0, up)[axis]));
            (below + y.fract() * (above - below) - first[axis]) / sampling.stride as f64
        });
        let is_inside =
            (0.0..columns as f64).contains(&column) && (0.0..rows as f64).contains(&row);
        if is_inside { pixels[row as usize * columns + column as usize] } else { CLEAR }
    };
    Stroke::Image {
        corners: viewport.local_corners(),
        width,
        pixels: (0..width * height).map(colour_at).collect(),
    }
}
