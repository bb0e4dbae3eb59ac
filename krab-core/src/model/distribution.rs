//! A histogram or a set of quantiles that a model reports, as the rows of a table.

use crate::base::{Histogram, Quantiles};
use crate::encoding::{Block, Part, PartKind, pack};

pub(super) enum Distribution {
    Histogram(Histogram),
    Quantiles(Quantiles),
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum DistributionKind {
    Histogram,
    Quantiles,
}

impl DistributionKind {
    pub(super) fn noun(self) -> &'static str {
        match self {
            Self::Histogram => "histogram",
            Self::Quantiles => "set of quantiles",
        }
    }

    pub(super) fn parts(self) -> Vec<Part> {
        let real = |name| Part::named::<f64>(name, PartKind::Key);
        match self {
            Self::Histogram => {
                vec![real("low"), real("high"), Part::named::<i64>("count", PartKind::Key)]
            }
            Self::Quantiles => {
                vec![real("quantile"), Part::named::<Option<f64>>("value", PartKind::Key)]
            }
        }
    }
}

impl Distribution {
    /// A histogram also has a row for all below its bins and one for all above, so that the counts
    /// add up to the whole.
    pub(super) fn rows(&self) -> Block {
        match self {
            Self::Quantiles(quantiles) => Block {
                rows: quantiles.len(),
                parts: vec![pack(quantiles.shares()), pack(quantiles.iter())],
            },
            Self::Histogram(histogram) => {
                let edges = [&[f64::NEG_INFINITY], histogram.edges(), &[f64::INFINITY]].concat();
                let counts =
                    [&[histogram.below()], histogram.counts(), &[histogram.above()]].concat();
                let rows = edges
                    .array_windows()
                    .zip(counts)
                    .filter(|([low, high], count)| low < high || *count > 0);
                let (bins, counts): (Vec<&[f64; 2]>, Vec<_>) = rows.unzip();
                let [lows, highs] = [0, 1].map(|end| pack(bins.iter().map(|bin| bin[end])));
                Block { rows: counts.len(), parts: vec![lows, highs, pack(counts)] }
            }
        }
    }
}
