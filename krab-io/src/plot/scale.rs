//! Maps values to pixels along an axis, and chooses its ticks.

use krab_core::Date;
use krab_core::plugin::dates::{Calendar, Moment};

/// Values may lie this share of their span beyond the last tick, which spares an almost empty
/// interval.
const OVERHANG: f64 = 0.04;

/// Dates are long, so an axis has at most this many.
const MAX_DATES: f64 = 4.0;

/// What an axis shows.
#[derive(Clone)]
pub struct PlotAxis {
    /// The words beside it.
    pub label: String,
    /// What its values mean.
    pub ticks: Ticks,
    /// Values that it must cover besides those drawn, so that several panels can have one scale.
    pub covers: Vec<f64>,
    /// Whether the quantity is never negative, so that an interval below 0 is cut off there.
    pub ends_at_zero: bool,
}

/// What the values along an axis mean.
#[derive(Clone)]
pub enum Ticks {
    /// Themselves.
    Numbers,
    /// 0 is the first of these names, 1 the second, and so on.
    Names(Vec<String>),
    /// Days since the start of 1970.
    Dates,
}

impl PlotAxis {
    /// An axis that covers just what is drawn.
    pub fn new(label: &str, ticks: Ticks) -> Self {
        Self { label: label.to_owned(), ticks, covers: Vec::new(), ends_at_zero: false }
    }

    /// The same, for plain numbers.
    pub fn numbers(label: &str) -> Self {
        Self::new(label, Ticks::Numbers)
    }

    pub(super) fn longest_name(&self) -> usize {
        let Ticks::Names(names) = &self.ticks else { return 0 };
        names.iter().map(|name| name.chars().count()).max().unwrap_or(0)
    }
}

/// The axis of time: dates if the run has this calendar, and otherwise steps.
#[derive(Clone, Copy)]
pub struct StepAxis(pub Option<Calendar>);

impl StepAxis {
    /// Its label and its ticks.
    pub fn axis(self) -> PlotAxis {
        self.0.map_or_else(|| PlotAxis::numbers("step"), |_| PlotAxis::new("date", Ticks::Dates))
    }

    /// Where `step` lies along it.
    pub fn x(self, step: u64) -> f64 {
        let Some(calendar) = self.0 else { return step as f64 };
        calendar.moment_of(step).unwrap_or(Date::new(9999, 12, 31).into()).days()
    }
}

pub(super) struct Scale {
    pub(super) label: String,
    ends: [f64; 2],
    pub(super) pixels: [f64; 2],
    /// The value and the text of each tick.
    pub(super) labels: Vec<(f64, String)>,
    /// Lower values are drawn here.
    floor: f64,
}

impl Scale {
    /// A scale that ends at the round numbers around `values`, if its ticks are numbers.
    pub(super) fn round(axis: &PlotAxis, values: &[f64], pixels: [f64; 2]) -> Self {
        if !matches!(axis.ticks, Ticks::Numbers) {
            return Self::tight(axis, values, pixels);
        }
        let floor = if axis.ends_at_zero { 0.0 } else { f64::NEG_INFINITY };
        let values = values.iter().chain(&axis.covers).map(|value| value.max(floor));
        let [least, most] = span(values.clone());
        let overhang = OVERHANG * most - OVERHANG * least;
        let mut ticks = ticks([least + overhang, most - overhang]);
        if { values }.all(is_whole) && ticks.iter().any(|&tick| !is_whole(tick)) {
            ticks = (0..=(most - least).max(1.0) as u8).map(|nth| least + f64::from(nth)).collect();
        }
        let ends = [ticks[0], ticks[ticks.len() - 1]];
        Self { label: axis.label.clone(), ends, pixels, labels: labelled(ticks), floor }
    }

    /// A scale that ends where `values` do. If they are all whole numbers, so are the ticks.
    pub(super) fn tight(axis: &PlotAxis, values: &[f64], pixels: [f64; 2]) -> Self {
        let values = values.iter().chain(&axis.covers).copied();
        let ([least, most], are_whole) = (span(values.clone()), { values }.all(is_whole));
        let mut ends = if most > least { [least, most] } else { [least - 1.0, most + 1.0] };
        let labels = match &axis.ticks {
            Ticks::Names(names) => {
                ends = [-0.5, names.len() as f64 - 0.5];
                names.iter().enumerate().map(|(nth, name)| (nth as f64, name.clone())).collect()
            }
            Ticks::Dates => date_labels([least, most]).unwrap_or_default(),
            Ticks::Numbers => {
                let mut ticks = ticks([least, most]);
                ticks.retain(|&tick| {
                    (least..=most).contains(&tick) && (!are_whole || is_whole(tick))
                });
                labelled(if ticks.len() < 2 { vec![least, most] } else { ticks })
            }
        };
        Self { label: axis.label.clone(), ends, pixels, labels, floor: f64::NEG_INFINITY }
    }

    pub(super) fn pixel(&self, value: f64) -> f64 {
        let ([least, most], [from, to]) = (self.ends, self.pixels);
        from + (to - from) * (value.max(self.floor) - least) / (most - least)
    }

    /// Every nth of its labels, so that none overlap if each takes the `room` that this gives for it.
    pub(super) fn labels_that_fit(
        &self,
        room: impl Fn(&str) -> f64,
    ) -> impl Iterator<Item = &(f64, String)> {
        let needed = self.labels.iter().map(|(_, label)| room(label)).fold(0.0, f64::max);
        let gaps =
            self.labels.array_windows().map(|[a, b]| (self.pixel(b.0) - self.pixel(a.0)).abs());
        self.labels
            .iter()
            .step_by(((needed / gaps.fold(f64::INFINITY, f64::min)).ceil() as usize).max(1))
    }
}

/// A few dates from `least` to `most`: the firsts of months, or else days at even gaps.
fn date_labels([least, most]: [f64; 2]) -> Option<Vec<(f64, String)>> {
    let (first, last) = (Moment::from_days(least.ceil())?.date(), Moment::from_days(most)?.date());
    let gap = (most - least) / MAX_DATES;
    let dates: Vec<_> = match [1, 2, 7, 14].into_iter().find(|&days| days as f64 > gap) {
        _ if most - least < 1.0 => {
            return [least, most]
                .into_iter()
                .map(|end| Some((end, Moment::from_days(end)?.to_string())))
                .collect();
        }
        Some(days) => {
            (0..=last.days_since(first) / days).map(|nth| first.plus_days(nth * days)).collect()
        }
        None => {
            let gaps = [1, 2, 3, 6, 12, 24, 60, 120, 240, 600, 1200, 6000, 12_000];
            let months =
                gaps.into_iter().find(|&months| 30.5 * f64::from(months) > gap).unwrap_or(36_000);
            let [from, to] =
                [first, last].map(|date| 12 * i32::from(date.year()) + i32::from(date.month()) - 1);
            let due = (from..=to).filter(|month| month % months == 0);
            due.map(|month| Date::new((month / 12) as i16, (month % 12 + 1) as i8, 1))
                .filter(|&date| date >= first)
                .collect()
        }
    };
    let dates = if dates.len() < 2 { vec![first, last] } else { dates };
    Some(dates.into_iter().map(|date| (Moment::from(date).days(), date.to_string())).collect())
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
    let span = (most / 5.0 - least / 5.0).max(most.abs().max(least.abs()) * 1e-9);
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
