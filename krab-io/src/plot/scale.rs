//! Maps values to pixels along an axis, and chooses its ticks.

/// Values may lie this share of their span beyond the last tick, which spares an almost empty
/// interval.
const OVERHANG: f64 = 0.04;

pub(super) struct Scale {
    ends: [f64; 2],
    pixels: [f64; 2],
    /// The value and the text of each tick.
    pub(super) labels: Vec<(f64, String)>,
}

impl Scale {
    /// A scale that ends at the round numbers around `values`.
    pub(super) fn round(values: impl Iterator<Item = f64>, pixels: [f64; 2]) -> Self {
        let [least, most] = span(values);
        let overhang = OVERHANG * most - OVERHANG * least;
        let ticks = ticks([least + overhang, most - overhang]);
        Self { ends: [ticks[0], ticks[ticks.len() - 1]], pixels, labels: labelled(ticks) }
    }

    /// A scale that ends where `values` do. If they are all whole numbers, so are the ticks.
    pub(super) fn tight(values: impl Iterator<Item = f64> + Clone, pixels: [f64; 2]) -> Self {
        let ([least, most], are_whole) = (span(values.clone()), { values }.all(is_whole));
        let mut ticks = ticks([least, most]);
        ticks.retain(|&tick| (least..=most).contains(&tick) && (!are_whole || is_whole(tick)));
        if ticks.len() < 2 {
            ticks = vec![least, most];
        }
        let ends = if most > least { [least, most] } else { [least - 1.0, most + 1.0] };
        Self { ends, pixels, labels: labelled(ticks) }
    }

    /// The value 0 stands for the first name, 1 for the second, and so on.
    pub(super) fn named(names: &[String], pixels: [f64; 2]) -> Self {
        let labels = names.iter().enumerate().map(|(nth, name)| (nth as f64, name.clone()));
        Self { ends: [-0.5, names.len() as f64 - 0.5], pixels, labels: labels.collect() }
    }

    pub(super) fn pixel(&self, value: f64) -> f64 {
        let ([least, most], [from, to]) = (self.ends, self.pixels);
        from + (to - from) * (value - least) / (most - least)
    }
}

fn is_whole(value: f64) -> bool {
    value.fract() == 0.0
}

fn span(values: impl Iterator<Item = f64>) -> [f64; 2] {
    let ends = values.filter(|value| value.is_finite()).map(|value| [value; 2]);
    ends.reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])]).unwrap_or([0.0, 1.0])
}

/// Round numbers that span `least` to `most`.
fn ticks([least, most]: [f64; 2]) -> Vec<f64> {
    let span = (most / 4.0 - least / 4.0).max(most.abs().max(least.abs()) * 1e-9);
    let rough = if most > least { span } else { most.abs().max(1.0) / 4.0 };
    let power = 10f64.powi(rough.log10().floor() as i32);
    let gap =
        [1.0, 2.0, 5.0].into_iter().find(|&factor| factor * power >= rough).unwrap_or(10.0) * power;
    let (first, last) = ((least / gap).floor() as i64, (most / gap).ceil() as i64);
    (first..=last.max(first.saturating_add(1))).take(8).map(|tick| tick as f64 * gap).collect()
}

fn labelled(ticks: Vec<f64>) -> Vec<(f64, String)> {
    let label = |tick: f64| {
        // Rounds to nine digits, so that 0.3 does not show as 0.30000000000000004.
        let number: f64 = format!("{tick:.8e}").parse().unwrap_or(tick);
        let is_plain = number == 0.0 || (1e-4..1e7).contains(&number.abs());
        (tick, if is_plain { number.to_string() } else { format!("{number:e}") })
    };
    ticks.into_iter().map(label).collect()
}
