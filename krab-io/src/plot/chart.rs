//! Lines, dots and bands over an x axis.

use super::drawing::{BOTTOM_MARGIN, FRAME, Mark, Panel, frame, rule};
use super::scale::{PlotAxis, Scale, Ticks};

/// One point of a series, or the end of a bar.
#[derive(Clone, Copy)]
pub struct Point {
    /// For a bar or a named value, the index of its name.
    pub x: f64,
    /// `None` breaks a line.
    pub y: Option<f64>,
    /// The ends of an interval around `y`. `None` breaks a band.
    pub interval: Option<[f64; 2]>,
}

impl Point {
    /// A point without an interval.
    pub fn at(x: f64, y: Option<f64>) -> Self {
        Self { x, y, interval: None }
    }

    pub(super) fn heights(&self) -> impl Iterator<Item = f64> + Clone {
        self.y.into_iter().chain(self.interval.into_iter().flatten())
    }
}

/// Points that are drawn alike.
pub struct Series {
    /// How. Lines and dots also get a whisker for each interval.
    pub mark: Mark,
    /// An index into [`COLOURS`](super::COLOURS).
    pub colour: usize,
    /// In the order they are joined.
    pub points: Vec<Point>,
}

impl Series {
    fn draw(&self, x: &Scale, y: &Scale) -> String {
        let Self { mark, colour, points } = self;
        let pixel =
            |point: &Point, height: f64| format!("{:.1} {:.1}", x.pixel(point.x), y.pixel(height));
        if let Mark::Band(_) = mark {
            let pieces =
                points.split(|point| point.interval.is_none()).filter(|piece| !piece.is_empty());
            let outlines = pieces.map(|piece| {
                let side = |end: usize| {
                    piece.iter().filter_map(move |point| Some(pixel(point, point.interval?[end])))
                };
                format!("M{}z", Vec::from_iter(side(0).chain(side(1).rev())).join("L"))
            });
            return mark.draw(*colour, &String::from_iter(outlines));
        }
        // A stroke of no length shows as a dot.
        let segments =
            points.chunk_by(|a, b| *mark == Mark::Line && a.y.is_some() && b.y.is_some());
        let strokes = segments.filter_map(|segment| {
            let pixels: Option<Vec<_>> =
                segment.iter().map(|point| Some(pixel(point, point.y?))).collect();
            Some(format!("M{}h0", pixels?.join("L")))
        });
        let whiskers = points.iter().filter_map(|point| {
            let [low, high] = point.interval?;
            Some(format!("M{}h-2h4h-2V{:.1}h-2h4", pixel(point, low), y.pixel(high)))
        });
        Mark::Whisker.draw(*colour, &String::from_iter(whiskers))
            + &mark.draw(*colour, &String::from_iter(strokes))
    }
}

impl Panel {
    /// Draws `series`, the later over the earlier.
    pub fn chart(title: &str, x_axis: &PlotAxis, y_axis: &PlotAxis, series: &[Series]) -> Self {
        let [left, top, right, bottom] = FRAME;
        let left = if matches!(y_axis.ticks, Ticks::Dates) { left + 14.0 } else { left };
        let points = series.iter().flat_map(|one| &one.points);
        let x = Scale::tight(
            x_axis,
            &Vec::from_iter(points.clone().map(|point| point.x)),
            [left, right],
        );
        let y =
            Scale::round(y_axis, &Vec::from_iter(points.flat_map(Point::heights)), [bottom, top]);
        let mut drawing = frame(title, &x, &y);
        drawing.extend(
            y.labels
                .iter()
                .map(|(level, _)| rule(&format!("M{left} {:.1}H{right}", y.pixel(*level)))),
        );
        drawing.extend(
            x.labels.iter().map(|(value, _)| rule(&format!("M{:.1} {bottom}v4", x.pixel(*value)))),
        );
        drawing.extend(series.iter().map(|one| one.draw(&x, &y)));
        Self { drawing, height: bottom + BOTTOM_MARGIN }
    }
}
