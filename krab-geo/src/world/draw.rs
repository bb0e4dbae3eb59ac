//! Draws shapes and roads beneath the agents.

use krab_core::plugin::front_end::SimulationView;
use krab_view::plugin::{
    Basemap, Drawing, Path, Rgba, Scale, Span, Viewport, extension, reject_looks,
};
use krab_view::{Colour, Glyph, Looks};

use super::looks::{Style, Styles};
use super::{MapTable, Rows, RunMap};
use crate::geometry::{Bounds, Shape, Xy, distance};
use crate::roads::RoadNetwork;
use crate::shapes::ShapeIndex;

/// In pixels. Vertices that are closer together than [`DETAIL`] are drawn as one.
const DETAIL: f64 = 0.7;
const BORDER_WIDTH: f32 = 0.8;
const LINE_WIDTH: f32 = 1.3;
const SHADED_LINE_WIDTH: f32 = 2.5;
const POINT_WIDTH: f64 = 6.0;

const TINT_OPACITY: u8 = 28;
const BORDER_OPACITY: u8 = 200;

impl Basemap for RunMap {
    fn bounds(&self) -> [f64; 4] {
        let Bounds { min, max } = self.placing.frame.stored.bounds;
        [min[0], min[1], max[0], max[1]]
    }

    fn to_world(&self, on_grid: Xy) -> Option<Xy> {
        self.placing.to_world(on_grid)
    }

    fn to_grid(&self, place: Xy) -> Option<Xy> {
        self.placing.to_grid(place)
    }

    fn draw(
        &self,
        view: &SimulationView<'_>,
        looks: Option<&Looks>,
        viewport: &Viewport,
    ) -> Drawing {
        let (tables, styles) =
            (self.tables(), looks.and_then(extension).map_or(&[][..], |Styles(all)| all));
        if let Some(style) = styles
            .iter()
            .find(|style| tables.iter().all(|table| table.data_type != style.data_type.0))
        {
            reject_looks(format!(
                "show a map of `{}`, which is not declared; declare it, or drop its look",
                style.data_type.1
            ));
        }
        let mut drawing = Drawing::default();
        let mut regions_first = Vec::from_iter(tables.iter().filter(|table| table.len() > 0));
        regions_first.sort_by_key(|table| std::cmp::Reverse(table.dimension()));
        for table in regions_first {
            let painter = Painter::new(
                table,
                styles.iter().find(|style| style.data_type.0 == table.data_type),
                view,
                viewport,
                &mut drawing,
            );
            match &table.rows {
                Rows::Shapes(index) => painter.shapes(index, &mut drawing),
                Rows::Roads(network) => painter.roads(network, &mut drawing),
            }
        }
        drawing
    }

    fn pick(&self, place: Xy, reach: f64) -> Vec<(String, usize)> {
        let found = |table: &MapTable| match &table.rows {
            Rows::Shapes(index) if table.dimension() == 2 => index.containing(place),
            Rows::Shapes(index) => {
                index.nearest(place).filter(|&shape| index.distance(shape, place) <= reach)
            }
            Rows::Roads(network) => network
                .nearest(place, &|_| true)
                .filter(|&(road, offset)| distance(network.point_at(road, offset), place) <= reach)
                .map(|found| found.0),
        };
        let mut all =
            Vec::from_iter(self.tables().iter().filter_map(|table| {
                Some((table.dimension(), (table.name.clone(), found(table)?)))
            }));
        all.sort();
        all.into_iter().map(|one| one.1).collect()
    }
}

impl MapTable {
    fn len(&self) -> usize {
        match &self.rows {
            Rows::Shapes(index) => index.bounds.len(),
            Rows::Roads(network) => network.len(),
        }
    }

    /// That of its first shape.
    fn dimension(&self) -> usize {
        match &self.rows {
            Rows::Shapes(index) => {
                index.set.features.first().map_or(0, |feature| feature.shape.dimension())
            }
            Rows::Roads(_) => 1,
        }
    }
}

fn with_opacity([red, green, blue, _]: Rgba, opacity: u8) -> Rgba {
    [red, green, blue, opacity]
}

/// Draws one table.
struct Painter<'a> {
    viewport: &'a Viewport,
    visible: Bounds,
    pixel: f64,
    colour: Rgba,
    /// The colour of each row that has a shade.
    shades: Vec<Option<Rgba>>,
}

impl<'a> Painter<'a> {
    /// Adds the table to the legend.
    fn new(
        table: &MapTable,
        style: Option<&Style>,
        view: &SimulationView<'_>,
        viewport: &'a Viewport,
        drawing: &mut Drawing,
    ) -> Self {
        let default = if table.dimension() == 0 { Colour::ORANGE } else { Colour::GREY };
        let (colour, mut numbers) = (
            style.and_then(|style| style.colour).unwrap_or(default).opaque(),
            vec![f64::NAN; table.len()],
        );
        let tint = (table.dimension() == 2)
            .then(|| style.and_then(|style| style.colour).unwrap_or(Colour::BLUE));
        let shade = style.and_then(|style| style.shade.as_ref());
        shade.into_iter().for_each(|(_, shader)| shader(view, &mut numbers));
        let mut scale = Scale::new(
            tint,
            style.and_then(|style| style.range),
            Span::of(numbers.iter().copied()),
        );
        // Regions stay pale enough for roads and agents to show on them.
        if tint.is_some() {
            scale.make_paler();
        }
        match shade {
            Some((label, _)) => drawing.add_scale(&format!("{}: {label}", table.name), &scale),
            None if table.dimension() == 2 => drawing.add_key(
                &table.name,
                with_opacity(colour, 2 * TINT_OPACITY),
                Some(Glyph::Square),
            ),
            None => drawing.add_key(
                &table.name,
                colour,
                (table.dimension() == 0).then_some(Glyph::Square),
            ),
        }
        let ([left, bottom, right, top], pixel) = (viewport.rect, viewport.pixel_size());
        let visible = Bounds { min: [left, bottom], max: [right, top] }.grown(POINT_WIDTH * pixel);
        Self {
            viewport,
            visible,
            pixel,
            colour,
            shades: numbers.into_iter().map(|number| scale.of(number)).collect(),
        }
    }

    fn path(&self, vertices: impl Iterator<Item = Xy>, colour: Rgba, is_hole: bool) -> Path {
        let (mut points, mut last, mut skipped) = (Vec::new(), [f64::INFINITY; 2], None);
        for vertex in vertices {
            skipped = Some(vertex).filter(|_| distance(vertex, last) < DETAIL * self.pixel);
            if skipped.is_none() {
                points.push(self.viewport.local(vertex));
                last = vertex;
            }
        }
        points.extend(skipped.map(|end| self.viewport.local(end)));
        Path { points, colour, is_hole }
    }

    fn shapes(&self, index: &ShapeIndex, drawing: &mut Drawing) {
        let (mut fills, mut borders, mut lines, mut marks) =
            (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for row in index.candidates(self.visible, 0.0) {
            let colour = self.shades[row].unwrap_or(self.colour);
            match index.shape(row) {
                Shape::Points(points) => {
                    marks.extend(points.iter().map(|&point| (self.viewport.local(point), colour)))
                }
                Shape::Lines(all) => lines
                    .extend(all.iter().map(|line| self.path(line.iter().copied(), colour, false))),
                Shape::Polygons(polygons) => {
                    let fill = self.shades[row].unwrap_or(with_opacity(self.colour, TINT_OPACITY));
                    for (nth, ring) in polygons.iter().flat_map(|rings| rings.iter().enumerate()) {
                        let path = fills.push_mut(self.path(ring.iter().copied(), fill, nth > 0));
                        borders.push(Path {
                            colour: with_opacity(self.colour, BORDER_OPACITY),
                            is_hole: false,
                            ..path.clone()
                        });
                    }
                }
            }
        }
        drawing.fill(fills);
        drawing.stroke(borders, BORDER_WIDTH);
        drawing.stroke(lines, LINE_WIDTH);
        drawing.squares(marks, POINT_WIDTH * self.pixel);
    }

    fn roads(&self, network: &RoadNetwork, drawing: &mut Drawing) {
        let (mut plain, mut shaded) = (Vec::new(), Vec::new());
        for (road, shade) in self.shades.iter().enumerate() {
            if Bounds::of(network.line_of(road))
                .is_some_and(|bounds| bounds.intersects(self.visible))
            {
                let path = self.path(network.line_of(road), shade.unwrap_or(self.colour), false);
                if shade.is_some() { shaded.push(path) } else { plain.push(path) }
            }
        }
        // Thinner where there are many, or they would cover the picture.
        let thinning = (4000.0 / (plain.len() + shaded.len()) as f32).sqrt().clamp(0.25, 1.0);
        drawing.stroke(plain, thinning * LINE_WIDTH);
        drawing.stroke(shaded, thinning * SHADED_LINE_WIDTH);
    }
}
