//! The times of a repeating event.
//!
//! In floats, 0.1 + 2 × 0.1 is above 0.3, and 0.1 + 29 × 0.1 lies in the next step. So where the first
//! time and the interval stand for plain fractions, times are worked out from those fractions.

/// The finest fractions that are recognised. A second is 1/86,400 of a day.
const MAX_DENOMINATOR: u64 = 100_000;

/// Up to here, floats count whole numbers exactly.
const MAX_EXACT: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;

/// The state of a repeating event. Each time is computed from the first, so that rounding errors do
/// not add up.
#[derive(Clone, Copy, serde::Serialize, serde::Deserialize)]
pub(super) struct Repeat {
    pub(super) first: f64,
    pub(super) interval: f64,
    pub(super) done: u64,
    /// The numerators of the first time and of the interval, and their common denominator.
    #[serde(skip)]
    fractions: Option<[f64; 3]>,
}

impl Repeat {
    pub(super) fn new(first: f64, interval: f64, done: u64) -> Self {
        Self { first, interval, done, fractions: as_fractions(first, interval) }
    }

    /// The time of the occurrence after those that are `done`.
    #[inline]
    pub(super) fn time(&self) -> f64 {
        let exact = self.fractions.and_then(|[first, interval, denominator]| {
            let numerator = first + self.done as f64 * interval;
            (numerator < MAX_EXACT).then_some(numerator / denominator)
        });
        exact.unwrap_or_else(|| self.time_in_floats())
    }

    /// The time without fractions, which checkpoints of the first release hold.
    #[inline]
    pub(super) fn time_in_floats(&self) -> f64 {
        self.first + self.done as f64 * self.interval
    }
}

/// `a` and `b` as numerators over one denominator, which comes last.
fn as_fractions(a: f64, b: f64) -> Option<[f64; 3]> {
    let (of_b, of_a) = (denominator(b)?, denominator(a)?);
    let (mut divisor, mut rest) = (of_a, of_b);
    while rest > 0 {
        (divisor, rest) = (rest, divisor % rest);
    }
    let common = Some(of_a / divisor * of_b).filter(|&common| common <= MAX_DENOMINATOR)? as f64;
    Some([nearest_whole(a * common), nearest_whole(b * common), common])
}

/// The least denominator of a fraction that rounds to `number`, found by its continued fraction.
fn denominator(number: f64) -> Option<u64> {
    if !(0.0..MAX_EXACT / 4.0).contains(&(number * MAX_DENOMINATOR as f64)) {
        return None;
    }
    let (mut earlier, mut current, mut rest) = (0, 1, number);
    while nearest_whole(number * current as f64) / current as f64 != number {
        rest = 1.0 / (rest - (rest as u64) as f64);
        (earlier, current) = (current, (rest as u64).checked_mul(current)?.checked_add(earlier)?);
        if current > MAX_DENOMINATOR {
            return None;
        }
    }
    Some(current)
}

/// For numbers from 0 up. `f64::round` is a call into the maths library on most targets.
fn nearest_whole(number: f64) -> f64 {
    ((number + 0.5) as u64) as f64
}
