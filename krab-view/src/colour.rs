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

/// The least and the greatest of some finite numbers.
#[derive(Clone, Copy)]
pub struct Span(pub(crate) [f64; 2]);

impl Default for Span {
    /// That of no numbers.
    fn default() -> Self {
        Self([f64::INFINITY, f64::NEG_INFINITY])
    }
}

impl Span {
    /// Passes over NaN and infinities.
    pub fn of(numbers: impl IntoIterator<Item = f64>) -> Self {
        numbers
            .into_iter()
            .filter(|number| number.is_finite())
            .fold(Self::default(), |span, number| span.join(Self([number; 2])))
    }

    #[inline]
    pub(crate) fn join(self, Self([least, most]): Self) -> Self {
        Self([self.0[0].min(least), self.0[1].max(most)])
    }
}

/// A colour scale, which maps numbers to colours. Each frame makes its own, so no frame depends on earlier ones.
pub struct Scale {
    shades: Vec<Rgba>,
    pub(crate) range: [f64; 2],
    pub(crate) takes_square_root: bool,
}

impl Scale {
    /// Viridis, or from clear to a `tint`. The tint stays pale enough for agents to show on it.
    ///
    /// Without a declared `range`, it covers the `span` of the numbers.
    pub fn new(tint: Option<Colour>, range: Option<[f64; 2]>, span: Span) -> Self {
        let shade = |level: usize| match tint {
            Some(Colour([red, green, blue])) => [red, green, blue, (level * 2 / 3) as u8],
            None => Colour(colorous::VIRIDIS.eval_rational(level, 256).into_array()).opaque(),
        };
        // A tint's lowest value is transparent, so its range includes 0. Otherwise a layer with
        // the same value everywhere would not show.
        let Span(own_range) = span.join(Span::of(tint.map(|_| 0.0)));
        Self {
            shades: (0..256).map(shade).collect(),
            range: range.unwrap_or(own_range),
            takes_square_root: false,
        }
    }

    /// Halves the opacity of all its colours.
    pub fn make_paler(&mut self) {
        self.shades.iter_mut().for_each(|shade| shade[3] /= 2);
    }

    /// The colour of `number`, or `None` for NaN.
    #[inline]
    pub fn of(&self, number: f64) -> Option<Rgba> {
        let [least, most] = self.range;
        (!number.is_nan()).then(|| self.at_level(255.0 * (number - least) / (most - least)))
    }

    /// The `level` runs from 0 to 255.
    #[inline]
    pub(crate) fn at_level(&self, level: f64) -> Rgba {
        self.shades
            [usize::from(if self.takes_square_root { (255.0 * level).sqrt() } else { level } as u8)]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tint_shows_a_layer_that_is_the_same_everywhere() {
        let scale = Scale::new(Some(Colour::GREEN), None, Span::of([1.0, f64::NAN, 1.0]));
        assert_eq!([0.0, 1.0].map(|number| scale.of(number).unwrap()[3]), [0, 170]);
    }
}
