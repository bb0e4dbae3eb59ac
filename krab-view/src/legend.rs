//! What the colours of a frame stand for.

use serde_json::{Value, json};

use crate::colour::{Rgba, Scale, css};
use crate::looks::Glyph;

/// How many colours stand for a scale. Painters blend between them.
const STOPS: u8 = 18;

pub(crate) struct LegendEntry {
    pub(crate) name: String,
    pub(crate) swatch: Swatch,
}

pub(crate) enum Swatch {
    /// One colour, as a glyph or else as a line.
    Key(Rgba, Option<Glyph>),
    /// The colours of evenly spaced numbers, and the first and the last of those numbers.
    Ramp(Vec<Rgba>, [f64; 2]),
}

impl LegendEntry {
    pub(crate) fn key(name: &str, colour: Rgba, glyph: Option<Glyph>) -> Self {
        Self { name: name.to_owned(), swatch: Swatch::Key(colour, glyph) }
    }

    /// `colour_at` gets a share of the `range`, from 0 to 1.
    pub(crate) fn ramp(name: &str, range: [f64; 2], colour_at: impl Fn(f64) -> Rgba) -> Self {
        let colours = (0..STOPS).map(|stop| colour_at(f64::from(stop) / f64::from(STOPS - 1)));
        Self { name: name.to_owned(), swatch: Swatch::Ramp(colours.collect(), range) }
    }

    pub(crate) fn scale(name: &str, scale: &Scale) -> Self {
        // If all numbers are equal, they have the first colour.
        let levels = if scale.range[0] == scale.range[1] { 0.0 } else { 255.0 };
        Self::ramp(name, scale.range, |share| scale.at_level(levels * share))
    }

    pub(crate) fn json(&self) -> Value {
        match &self.swatch {
            Swatch::Key(colour, glyph) => {
                json!({ "name": self.name, "colours": [css(*colour)], "glyph": glyph })
            }
            Swatch::Ramp(colours, range) => {
                json!({ "name": self.name, "colours": Value::from_iter(colours.iter().copied().map(css)), "range": range })
            }
        }
    }
}

/// A number with about three digits, in at most nine letters. `page/src/dom.js` has the like.
pub(crate) fn readable(number: f64) -> String {
    match number.abs() {
        size if !size.is_finite() => "–".to_owned(),
        0.0 => "0".to_owned(),
        size @ 1e-3..1e7 => {
            let power = 10_f64.powi((2 - size.log10().floor() as i32).max(0));
            ((number * power).round() / power).to_string()
        }
        _ => format!("{number:.1e}"),
    }
}
