//! The plot of a posterior: each parameter beside its prior, and each pair of parameters.

use krab_core::Error;
use krab_io::plugin::plots::{COLOURS, LegendEntry, Mark, Panel, PlotAxis, Point, Series};

use super::posterior::Posterior;
use super::sampler::resample;
use crate::factor_axis::FactorAxis;
use crate::study::Study;

const BINS: u64 = 24;
const DOTS: usize = 400;
const MAX_PAIRS: usize = 15;
const BARS: Mark = Mark::Band(0.55);
const PRIOR_COLOUR: usize = COLOURS.len() - 1;

/// Places the coordinates of one parameter along the axis of a panel.
struct Placement<'a> {
    posterior: &'a Posterior<'a>,
    index: usize,
    values: FactorAxis<'a>,
}

impl<'a> Placement<'a> {
    fn new(posterior: &'a Posterior<'a>, index: usize) -> Self {
        let axis = &posterior.axes[index];
        let mut values = FactorAxis::new(&axis.factor, axis.listed().iter());
        if axis.is_log() {
            values.axis.label.insert_str(0, "log10 of ");
        }
        Self { posterior, index, values }
    }

    fn x(&self, coordinate: f64) -> f64 {
        let axis = &self.posterior.axes[self.index];
        match axis.ends() {
            Some(ends) => {
                let [from, to] = if axis.is_log() { ends.map(libm::log10) } else { ends };
                from + (to - from) * coordinate
            }
            None => self.values.position(&axis.at(coordinate)),
        }
    }

    /// The coordinates of the edges of bins that cover the posterior, and some room on each side. Where
    /// the values can be counted, each bin holds as many.
    fn edges(&self) -> Vec<f64> {
        let (axis, all) = (
            &self.posterior.axes[self.index],
            self.posterior.along(self.index, |coordinate| coordinate),
        );
        let [least, most] = [0.002, 0.998].map(|share| all.quantile(share));
        let room = ((most - least) / 4.0).max(1e-9);
        let [from, to] = if axis.ends().is_some() {
            [(least - room).max(0.0), (most + room).min(1.0)]
        } else {
            [0.0, 1.0]
        };
        let Some(count) = axis.count() else {
            return (0..=BINS).map(|nth| from + (to - from) * nth as f64 / BINS as f64).collect();
        };
        let [first, end] =
            [(from * count as f64).floor(), (to * count as f64).ceil()].map(|index| index as u64);
        let width = if axis.ends().is_some() { (end - first).div_ceil(BINS).max(1) } else { 1 };
        (first..end)
            .step_by(width as usize)
            .chain([end])
            .map(|index| index as f64 / count as f64)
            .collect()
    }

    fn histogram(&self) -> Panel {
        let (axis, prior) = (&self.posterior.axes[self.index], self.posterior.priors[self.index]);
        let (mut bars, mut priors) = (Vec::new(), Vec::new());
        for &[from, to] in self.edges().array_windows() {
            let is_inside = |coordinate: f64| from <= coordinate && (coordinate < to || to == 1.0);
            let inside =
                self.posterior.draws.iter().filter(|draw| is_inside(draw.coordinates[self.index]));
            let (share, middle) = (inside.map(|draw| draw.weight).sum(), self.x(from.midpoint(to)));
            if axis.ends().is_some() {
                bars.extend([from, to].map(|edge| Point {
                    x: self.x(edge),
                    y: None,
                    interval: Some([0.0, share]),
                }));
            } else {
                let half = self.half_width();
                bars.extend([middle - half, middle + half].map(|x| Point {
                    x,
                    y: None,
                    interval: Some([0.0, share]),
                }));
                bars.push(Point::at(middle, None));
            }
            priors.push(Point::at(middle, Some(prior.cdf(to) - prior.cdf(from))));
        }
        priors.sort_by(|a, b| a.x.total_cmp(&b.x));
        let series = [
            Series { mark: BARS, colour: 0, points: bars },
            Series { mark: Mark::Line, colour: PRIOR_COLOUR, points: priors },
        ];
        Panel::chart(
            axis.factor.name,
            &self.values.axis,
            &PlotAxis::numbers("probability of the bin"),
            &series,
        )
    }

    /// Half the width of the bar of a listed value, so that no two bars touch.
    fn half_width(&self) -> f64 {
        let mut places = Vec::from_iter(
            self.posterior.axes[self.index]
                .listed()
                .iter()
                .map(|value| self.values.position(value)),
        );
        places.sort_by(f64::total_cmp);
        0.4 * places
            .array_windows()
            .map(|[a, b]| b - a)
            .filter(|&gap| gap > 0.0)
            .reduce(f64::min)
            .unwrap_or(1.0)
    }
}

/// Writes `plot.svg`.
pub(super) fn draw(study: &mut Study<'_>, posterior: &Posterior<'_>) -> Result<(), Error> {
    let all =
        Vec::from_iter((0..posterior.axes.len()).map(|index| Placement::new(posterior, index)));
    let mut panels = Vec::from_iter(all.iter().map(Placement::histogram));
    let mut legend = vec![
        LegendEntry::new("posterior", BARS, 0),
        LegendEntry::new("prior", Mark::Line, PRIOR_COLOUR),
    ];
    let ranges =
        Vec::from_iter(all.iter().filter(|one| posterior.axes[one.index].ends().is_some()));
    let drawn = resample(posterior.draws.iter().map(|draw| draw.weight), DOTS);
    let pairs = ranges
        .iter()
        .enumerate()
        .flat_map(|(nth, x)| ranges[nth + 1..].iter().map(move |y| (x, y)));
    panels.extend(pairs.take(MAX_PAIRS).map(|(x, y)| {
        let places = drawn.iter().map(|&index| &posterior.draws[index].coordinates);
        let points =
            places.map(|place| Point::at(x.x(place[x.index]), Some(y.x(place[y.index])))).collect();
        let title = [y, x].map(|one| posterior.axes[one.index].factor.name).join(" and ");
        Panel::chart(
            &title,
            &x.values.axis,
            &y.values.axis,
            &[Series { mark: Mark::Dots, colour: 0, points }],
        )
    }));
    legend.extend(
        (ranges.len() > 1).then(|| LegendEntry::new("a draw from the posterior", Mark::Dots, 0)),
    );
    study.plot("plot.svg", "the posterior", &legend, &panels, None)
}
