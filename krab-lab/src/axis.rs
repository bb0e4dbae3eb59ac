//! The values that one factor is varied over, as `--vary` gives them.

use krab_core::plugin::front_end::{AnyModel, ParamShape, list_item, split_list};
use krab_core::{Date, Error};
use krab_io::plugin::errors::{excerpt, input_error};
use krab_io::plugin::tables::whole_number;
use rust_decimal::Decimal;
use serde_json::{Value, json};

use crate::factor::Factor;

/// A drawn value keeps this many digits of its range, so that it is short and suits an `f32`.
const DIGITS: i32 = 6;

/// A factor, with the values that it takes in an experiment.
pub(super) struct Axis {
    pub(super) factor: Factor,
    values: AxisValues,
}

enum AxisValues {
    Listed(Vec<String>),
    /// A range with a step. It is computed in decimal, where 0.3 is exact.
    Stepped {
        first: Decimal,
        step: Decimal,
        count: u64,
        typed: [String; 2],
    },
    /// A range of dates, with a step in days.
    Dates {
        first: Date,
        days: i64,
        count: u64,
    },
    /// A range to draw from.
    Continuous {
        ends: [f64; 2],
        is_log: bool,
    },
}

impl Axis {
    /// Reads what `--vary` was given.
    pub(super) fn all(model: &AnyModel, varied: &[(String, String)]) -> Result<Vec<Self>, Error> {
        let axes = varied.iter().enumerate().map(|(nth, (name, values))| {
            if varied[..nth].iter().any(|earlier| earlier.0 == *name) {
                return Err(input_error(format!("`{name}` is varied twice; give its values once")));
            }
            let factor = Factor::named(model, name)?;
            Self::new(model, factor, values.trim()).map_err(|cause| {
                input_error(format!("`--vary {name}={}`: {cause}", excerpt(values)))
            })
        });
        axes.collect()
    }

    fn new(model: &AnyModel, factor: Factor, text: &str) -> Result<Self, String> {
        let accept = |text: &str| factor.accept(model, text).map_err(|error| error.to_string());
        let parts: Vec<_> = text.split(':').map(str::trim).collect();
        let values = match (&parts[..], &factor.shape) {
            ([""], ParamShape::Flag) => {
                AxisValues::Listed(vec!["false".to_owned(), "true".to_owned()])
            }
            ([""], ParamShape::Choice(names)) => {
                AxisValues::Listed(names.iter().map(|&name| name.to_owned()).collect())
            }
            ([""], _) => {
                return Err(
                    "it has no values; give a list `1,2`, or a range `1:2` or `1:2:0.5`".to_owned()
                );
            }
            _ if parts.len() == 1 || factor.is_text() => {
                let items = split_list(text).map(|item| accept(&factor.shape.item_text(item)));
                AxisValues::Listed(items.collect::<Result<_, _>>()?)
            }
            ([from, to], _) if factor.is_date() => dates([from, to], "1")?,
            ([from, to, days], _) if factor.is_date() => dates([from, to], days)?,
            _ if !factor.is_number() => {
                return Err(
                    "only numbers and dates have ranges; list the values with commas".to_owned()
                );
            }
            ([from, to, "log"], _) => continuous([accept(from)?, accept(to)?], true)?,
            ([from, to], ParamShape::Real) => continuous([accept(from)?, accept(to)?], false)?,
            ([from, to], _) => stepped([accept(from)?, accept(to)?], "1")?,
            ([from, to, step], _) => stepped([accept(from)?, accept(to)?], step)?,
            _ => return Err("a range is FROM:TO, FROM:TO:STEP or FROM:TO:log".to_owned()),
        };
        let axis = Self { factor: factor.clone(), values };
        // A fractional step for an integer parameter shows only at the second value.
        if axis.count().is_some_and(|count| count > 1) {
            accept(&axis.nth(1))?;
        }
        Ok(axis)
    }

    /// How many values it has; `None` for a range to draw from.
    pub(super) fn count(&self) -> Option<u64> {
        match &self.values {
            AxisValues::Listed(all) => Some(all.len() as u64),
            AxisValues::Stepped { count, .. } | AxisValues::Dates { count, .. } => Some(*count),
            AxisValues::Continuous { .. } => None,
        }
    }

    /// Whether its values are numbers or dates, so that some lie nearer to each other than others.
    pub(super) fn is_ordered(&self) -> bool {
        self.listed().iter().all(|text| self.factor.number(text).is_some())
    }

    /// Its values, if they were given one by one.
    pub(super) fn listed(&self) -> &[String] {
        if let AxisValues::Listed(all) = &self.values { all } else { &[] }
    }

    pub(super) fn is_log(&self) -> bool {
        matches!(self.values, AxisValues::Continuous { is_log: true, .. })
    }

    /// The [numbers](Factor::number) at the coordinates 0 and 1, unless its values are listed. Each
    /// value of a range with a step stands for half a step on either side.
    pub(super) fn ends(&self) -> Option<[f64; 2]> {
        match self.values {
            AxisValues::Listed(_) => None,
            AxisValues::Continuous { ends, .. } => Some(ends),
            AxisValues::Stepped { count, .. } | AxisValues::Dates { count, .. } => {
                let [first, last] =
                    [self.factor.number(&self.nth(0))?, self.factor.number(&self.nth(count - 1))?];
                let half = if count > 1 { (last - first) / (count - 1) as f64 } else { 1.0 } / 2.0;
                Some([first - half, last + half])
            }
        }
    }

    /// Its least and its greatest value, if the factor is a size.
    pub(super) fn extremes(&self) -> Option<[String; 2]> {
        self.factor.is_size.then(|| match &self.values {
            AxisValues::Listed(all) => extremes(all.iter()),
            _ => extremes([self.at(0.0), self.at(1.0)].iter()),
        })
    }

    /// The value at index `nth`, which must be below [`count`](Self::count).
    pub(super) fn nth(&self, nth: u64) -> String {
        match &self.values {
            AxisValues::Listed(all) => all[nth as usize].clone(),
            AxisValues::Stepped { first, step, typed, .. } => {
                let value = first + step * Decimal::from(nth);
                let as_typed = typed.iter().find(|end| decimal(end) == Ok(value));
                let mut short = value.normalize();
                short.rescale(short.scale().max(first.scale()));
                as_typed.cloned().unwrap_or_else(|| short.to_string())
            }
            AxisValues::Dates { first, days, .. } => first.plus_days(days * nth as i64).to_string(),
            AxisValues::Continuous { .. } => unreachable!("a range to draw from has no count"),
        }
    }

    /// The index of the value at `coordinate`, if the values can be counted.
    pub(super) fn bin(&self, coordinate: f64) -> Option<u64> {
        self.count().map(|count| ((coordinate * count as f64) as u64).min(count - 1))
    }

    /// The value at `coordinate`, which runs from 0 at the first value to 1 at the last.
    pub(super) fn at(&self, coordinate: f64) -> String {
        let &AxisValues::Continuous { ends: [from, to], is_log } = &self.values else {
            return self.nth(self.bin(coordinate).expect("all but spans have bins"));
        };
        let between = |from: f64, to: f64| from * (1.0 - coordinate) + to * coordinate;
        let value = if is_log {
            libm::exp(between(libm::log(from), libm::log(to)))
        } else {
            between(from, to)
        };
        if self.factor.shape != ParamShape::Real {
            return value.round().clamp(from, to).to_string();
        }
        let magnitude = |number: f64| libm::log10(number.abs()).floor() as i32;
        let width = if is_log { value.min(to - from) } else { to - from };
        let digits = magnitude(value).saturating_sub(magnitude(width)).saturating_add(DIGITS);
        let rounded = match usize::try_from(digits.min(16)) {
            Ok(digits) => format!("{value:.digits$e}").parse().unwrap_or(value),
            Err(_) => 0.0,
        };
        format!("{:?}", rounded.clamp(from, to))
    }

    /// For `experiment.json`.
    pub(super) fn json(&self) -> Value {
        let values = match &self.values {
            AxisValues::Listed(all) if self.factor.is_text() => {
                Vec::from_iter(all.iter().map(|text| list_item(text))).join(",")
            }
            AxisValues::Listed(all) => all.join(","),
            AxisValues::Dates { first, days, count } => {
                format!("{first}:{}:{days}", self.nth(count - 1))
            }
            AxisValues::Stepped { step, typed: [from, to], .. } => {
                format!("{from}:{to}:{}", step.normalize())
            }
            AxisValues::Continuous { ends: [from, to], is_log } => {
                format!("{from}:{to}{}", if *is_log { ":log" } else { "" })
            }
        };
        json!(format!("{}={values}", self.factor.name))
    }
}

/// The values of `axes` at a point of the unit cube.
pub(super) fn values_at(axes: &[Axis], coordinates: &[f64]) -> Vec<String> {
    axes.iter().zip(coordinates).map(|(axis, &coordinate)| axis.at(coordinate)).collect()
}

/// The least and the greatest of `sizes`, which must not be empty.
pub(super) fn extremes<'a>(sizes: impl Iterator<Item = &'a String> + Clone) -> [String; 2] {
    let size = |text: &&String| whole_number(text);
    [sizes.clone().min_by_key(size), sizes.max_by_key(size)]
        .map(|end| end.expect("an axis or a table has a value").clone())
}

fn decimal(text: &str) -> Result<Decimal, String> {
    let number = Decimal::from_str_exact(text).or_else(|_| Decimal::from_scientific(text));
    number.map_err(|_| {
        format!(
            "`{}` is no decimal of up to 28 digits; give one, or list the values",
            excerpt(text)
        )
    })
}

fn stepped(typed: [String; 2], step: &str) -> Result<AxisValues, String> {
    let (first, last, step) = (decimal(&typed[0])?, decimal(&typed[1])?, decimal(step)?);
    if step.is_zero() {
        return Err("its step is 0; give one above 0".to_owned());
    }
    let too_many = || "it has too many values; give a larger step".to_owned();
    let steps =
        last.checked_sub(first).and_then(|way| way.checked_div(step)).ok_or_else(too_many)?;
    if steps < Decimal::ZERO {
        return Err("the range is empty; put the lower end first, with a step above 0".to_owned());
    }
    let count = u64::try_from(steps.floor()).ok().and_then(|steps| steps.checked_add(1));
    Ok(AxisValues::Stepped { first, step, count: count.ok_or_else(too_many)?, typed })
}

fn dates(ends: [&str; 2], days: &str) -> Result<AxisValues, String> {
    let [first, last] = ends.map(|end| end.parse::<Date>().map_err(|error| error.to_string()));
    let (first, last) = (first?, last?);
    let days = days
        .parse()
        .ok()
        .filter(|&days| days > 0)
        .ok_or("give its step as a whole number of days, from 1 up")?;
    let span = u64::try_from(last.days_since(first))
        .map_err(|_| "the range is empty; put the earlier date first")?;
    Ok(AxisValues::Dates { first, days, count: span / days as u64 + 1 })
}

fn continuous(typed: [String; 2], is_log: bool) -> Result<AxisValues, String> {
    let ends = typed.map(|end| end.parse::<f64>().expect("the model has accepted it as a number"));
    if ends[0] >= ends[1] {
        Err("the range is empty; put the lower end first".to_owned())
    } else if is_log && ends[0] <= 0.0 {
        Err("a logarithmic range cannot reach 0; start it above 0".to_owned())
    } else {
        Ok(AxisValues::Continuous { ends, is_log })
    }
}
