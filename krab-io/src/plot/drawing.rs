//! What all panels are made of: text, strokes, and a frame with two labelled axes.

use super::scale::Scale;

pub(super) const PANEL_WIDTH: f64 = 380.0;
/// Left, top, right and bottom, within a panel.
pub(super) const FRAME: [f64; 4] = [76.0, 30.0, 350.0, 190.0];
/// The room below the frame.
pub(super) const BOTTOM_MARGIN: f64 = 42.0;
/// The rough width of a letter.
pub(super) const LETTER_WIDTH: f64 = 6.5;

/// Okabe and Ito's palette, whose colours colour-blind readers can tell apart. The last is black.
pub const COLOURS: [&str; 7] =
    ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#222222"];

/// One plot among several.
pub struct Panel {
    pub(super) drawing: String,
    pub(super) height: f64,
}

/// How a series is drawn.
#[derive(Clone, Copy, PartialEq)]
pub enum Mark {
    /// A line through the points.
    Line,
    /// A dot at each point.
    Dots,
    /// A bar up to each point.
    Bar,
    /// A thin stroke over each point's interval.
    Whisker,
    /// The area that the points' intervals sweep, with this opacity.
    Band(f64),
}

impl Mark {
    /// Draws an SVG path in this style.
    pub(super) fn draw(self, colour: usize, moves: &str) -> String {
        let colour = COLOURS[colour % COLOURS.len()];
        match self {
            _ if moves.is_empty() => String::new(),
            Self::Line => path("line", colour, moves),
            Self::Dots => path("dots", colour, moves),
            Self::Bar => path("bar", colour, moves),
            Self::Whisker => path("whisker", colour, moves),
            Self::Band(opacity) => {
                format!("<path style=\"fill:{colour};opacity:{opacity}\" d=\"{moves}\"/>\n")
            }
        }
    }

    /// Its picture in a legend, 14 wide from `x` and centred on `y`.
    pub(super) fn sample(self, colour: usize, x: f64, y: f64) -> String {
        let moves = match self {
            Self::Line | Self::Bar => format!("M{x} {y}h14"),
            Self::Dots => format!("M{} {y}h0", x + 7.0),
            Self::Whisker => format!("M{} {}h4h-2v10h-2h4", x + 5.0, y - 5.0),
            Self::Band(_) => format!("M{x} {}h14v10h-14z", y - 5.0),
        };
        self.draw(colour, &moves)
    }
}

fn escaped(words: &str) -> String {
    words
        .replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace(char::is_control, " ")
}

pub(super) fn text(x: f64, y: f64, class: &str, words: &str) -> String {
    format!("<text x=\"{x:.1}\" y=\"{y:.1}\" class=\"{class}\">{}</text>\n", escaped(words))
}

/// `words`, without their start if they are wider than `room`. Paths differ most at their ends.
pub(super) fn shortened(words: &str, room: f64) -> String {
    let (count, most) = (words.chars().count(), ((room / LETTER_WIDTH) as usize).max(2));
    if count <= most {
        words.to_owned()
    } else {
        ['…'].into_iter().chain(words.chars().skip(count + 1 - most)).collect()
    }
}

fn path(class: &str, colour: &str, moves: &str) -> String {
    format!("<path class=\"{class}\" stroke=\"{colour}\" d=\"{moves}\"/>\n")
}

pub(super) fn rule(moves: &str) -> String {
    path("rule", "#e2e2e2", moves)
}

/// A panel's title, and the labels of the two axes and their ticks.
pub(super) fn frame(title: &str, x: &Scale, y: &Scale) -> String {
    let ([left, right], [one, other]) = (x.pixels, y.pixels);
    let bottom = one.max(other);
    let mut drawing = text(14.0, 18.0, "name", &shortened(title, 0.83 * PANEL_WIDTH));
    for (value, label) in y.labels_that_fit(|_| 13.0) {
        drawing += &text(left - 6.0, y.pixel(*value) + 4.0, "end", &shortened(label, left - 22.0));
    }
    let room = (right - left) / x.labels.len().clamp(1, 3) as f64;
    for (value, label) in
        x.labels_that_fit(|label| 6.0 + room.min(LETTER_WIDTH * label.chars().count() as f64))
    {
        drawing += &text(x.pixel(*value), bottom + 16.0, "middle", &shortened(label, room));
    }
    drawing += &text((left + right) / 2.0, bottom + 32.0, "middle", &x.label);
    let label = text(
        -(one + other) / 2.0,
        16.0,
        "middle",
        &shortened(&y.label, (one - other).abs() + 40.0),
    );
    drawing + &format!("<g transform=\"rotate(-90)\">{label}</g>\n")
}
