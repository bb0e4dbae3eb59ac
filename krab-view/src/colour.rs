//! Colours, and scales that map numbers to colours.

/// An RGB colour.
///
/// The named colours are grey, black, white, and Okabe and Ito's palette, which colour-blind
/// readers can tell apart.
#[doc(alias = "Color")]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Colour([u8; 3]);

#[expect(missing_docs, reason = "each is its name")]
impl Colour {
    pub const BLUE: Self = Self::rgb(0, 114, 178);
    pub const ORANGE: Self = Self::rgb(230, 159, 0);
    pub const GREEN: Self = Self::rgb(0, 158, 115);
    pub const RED: Self = Self::rgb(213, 94, 0);
    pub const PINK: Self = Self::rgb(204, 121, 167);
    pub const SKY: Self = Self::rgb(86, 180, 233);
    pub const YELLOW: Self = Self::rgb(240, 228, 66);
    #[doc(alias = "GRAY")]
    pub const GREY: Self = Self::rgb(128, 128, 128);
    pub const BLACK: Self = Self::rgb(0, 0, 0);
    pub const WHITE: Self = Self::rgb(255, 255, 255);

    /// The colour with these red, green and blue values.
    pub const fn rgb(red: u8, green: u8, blue: u8) -> Self {
        Self([red, green, blue])
    }
}

/// Red, green, blue and opacity.
pub type Rgba = [u8; 4];

pub(crate) const CLEAR: Rgba = [0; 4];

/// The default colours, given in turn to the kinds and layers that have no look.
pub(crate) const KIND_COLOURS: [Colour; 6] =
    [Colour::BLUE, Colour::RED, Colour::PINK, Colour::SKY, Colour::ORANGE, Colour::GREY];
pub(crate) const LAYER_COLOURS: [Colour; 3] = [Colour::GREEN, Colour::ORANGE, Colour::GREY];

impl Colour {
    #[doc(hidden)]
    pub fn opaque(self) -> Rgba {
        let [red, green, blue] = self.0;
        [red, green, blue, 255]
    }
}

pub(crate) fn css([red, green, blue, opacity]: Rgba) -> String {
    format!("#{red:02x}{green:02x}{blue:02x}{opacity:02x}")
}

/// `top` laid over `bottom`.
pub(crate) fn over(top: Rgba, bottom: Rgba) -> Rgba {
    if top[3] == 255 || bottom[3] == 0 {
        return top;
    }
    let (above, below) = (u32::from(top[3]) * 255, u32::from(bottom[3]) * u32::from(255 - top[3]));
    let mix = |part: usize| {
        ((u32::from(top[part]) * above + u32::from(bottom[part]) * below) / (above + below)) as u8
    };
    [mix(0), mix(1), mix(2), ((above + below) / 255) as u8]
}

/// A colour scale, which maps numbers to colours.
#[derive(Clone)]
pub struct Scale {
    shades: Vec<Rgba>,
    /// The declared range, or else the range of all numbers seen so far, so that colours keep their
    /// meaning between frames.
    range: [f64; 2],
    pub(crate) is_fixed: bool,
}

impl Scale {
    /// Viridis, or from clear to a `tint`. The tint stays pale enough for agents to show on it.
    pub fn new(tint: Option<Colour>, range: Option<[f64; 2]>) -> Self {
        let shade = |level: usize| match tint {
            Some(Colour([red, green, blue])) => [red, green, blue, (level * 2 / 3) as u8],
            None => Colour(colorous::VIRIDIS.eval_rational(level, 256).into_array()).opaque(),
        };
        // A tint's lowest value is transparent, so its range starts at 0. Otherwise a layer with
        // the same value everywhere would not show.
        let nothing_yet =
            if tint.is_some() { [0.0; 2] } else { [f64::INFINITY, f64::NEG_INFINITY] };
        Self {
            shades: (0..256).map(shade).collect(),
            range: range.unwrap_or(nothing_yet),
            is_fixed: range.is_some(),
        }
    }

    /// Extends the range to include `numbers`, unless the range is fixed.
    pub fn widen(&mut self, numbers: impl IntoIterator<Item = f64>) {
        for number in numbers.into_iter().filter(|number| number.is_finite() && !self.is_fixed) {
            self.range = [self.range[0].min(number), self.range[1].max(number)];
        }
    }

    /// The colour of `number`, or `None` for NaN.
    #[inline]
    pub fn of(&self, number: f64) -> Option<Rgba> {
        let [least, most] = self.range;
        (!number.is_nan())
            .then(|| self.shades[usize::from((255.0 * (number - least) / (most - least)) as u8)])
    }

    pub(crate) fn legend(&self, name: &str) -> serde_json::Value {
        let colours: Vec<_> = self.shades.iter().step_by(51).copied().map(css).collect();
        serde_json::json!({ "name": name, "colours": colours, "range": self.range })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tint_shows_a_layer_that_is_the_same_everywhere() {
        let mut scale = Scale::new(Some(Colour::GREEN), None);
        scale.widen([1.0, f64::NAN, 1.0]);
        assert_eq!([0.0, 1.0].map(|number| scale.of(number).unwrap()[3]), [0, 170]);
    }
}
