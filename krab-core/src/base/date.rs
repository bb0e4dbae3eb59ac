//! Dates, and how they are read from text.

use std::fmt;
use std::str::FromStr;

use jiff::SignedDuration;
use jiff::civil::{self, DateTime};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::error::{Error, fail};

pub(super) const SECONDS_PER_DAY: i64 = 86_400;
const EPOCH: DateTime = DateTime::constant(1970, 1, 1, 0, 0, 0, 0);

/// The days from 1970 to 0001-01-01 and to 9999-12-31.
const DAYS: std::ops::RangeInclusive<i64> = -719_162..=2_932_896;

/// A day of the Gregorian calendar, from the year 1 to 9999. It can be a parameter, a field of a
/// component, or a column of a table. It prints as an ISO date.
///
/// ```
/// # use krab::prelude::*;
/// use krab::Date;
/// let date: Date = "2026-02-27".parse()?;
/// assert_eq!(date.plus_days(2), Date::new(2026, 3, 1));
/// assert_eq!((date.weekday(), date.day_of_year()), (5, 58));
/// assert!("03/04/2026".parse::<Date>().is_err_and(|error| error.to_string().contains("ambiguous")));
/// # Ok::<(), krab::Error>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Date {
    days_since_1970: i32,
}

impl Date {
    /// The date with this month, from 1 to 12, and this day of the month.
    ///
    /// # Panics
    /// If there is no such date.
    pub fn new(year: i16, month: i8, day: i8) -> Self {
        let moment =
            civil::Date::new(year, month, day).ok().and_then(|date| Moment::of(date.into()));
        moment.unwrap_or_else(|| panic!("there is no date {year}-{month}-{day}")).date()
    }

    /// The year.
    pub fn year(self) -> i16 {
        Moment::from(self).civil().year()
    }

    /// The month, from 1 to 12.
    pub fn month(self) -> i8 {
        Moment::from(self).civil().month()
    }

    /// The day of the month, from 1.
    pub fn day(self) -> i8 {
        Moment::from(self).civil().day()
    }

    /// The day of the year, from 1.
    pub fn day_of_year(self) -> i16 {
        Moment::from(self).civil().day_of_year()
    }

    /// The day of the week: 1 for Monday, up to 7 for Sunday.
    #[inline]
    pub fn weekday(self) -> i8 {
        // 1970 began on a Thursday.
        (self.days_since_1970 + 3).rem_euclid(7) as i8 + 1
    }

    /// The date so many days later or, if `days` is negative, earlier. The run ends with an error if
    /// that is outside the years 1 to 9999.
    #[inline]
    pub fn plus_days(self, days: i64) -> Self {
        let sum = days.saturating_add(self.days_since_1970.into());
        Moment::from_seconds(sum.saturating_mul(SECONDS_PER_DAY))
            .unwrap_or_else(|| fail_out_of_range())
            .date()
    }

    /// The days from `earlier` to this date.
    #[inline]
    pub fn days_since(self, earlier: Self) -> i64 {
        (self.days_since_1970 - earlier.days_since_1970).into()
    }
}

#[cold]
pub(super) fn fail_out_of_range() -> ! {
    fail(Error::model("a date lies outside the years 1 to 9999; use shorter times"))
}

impl fmt::Display for Date {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        Moment::from(*self).civil().date().fmt(out)
    }
}

impl fmt::Debug for Date {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}

/// Reads an ISO date, or another form that has only one meaning, such as `4 March 2026` or `25/03/2026`.
impl FromStr for Date {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        match Moment::parse(text, None).map_err(Error::input)? {
            moment if moment == moment.date().into() => Ok(moment.date()),
            moment => {
                Err(Error::input(format!("`{moment}` has a time of day; give only the date")))
            }
        }
    }
}

impl Serialize for Date {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.serialize_str(&self.to_string())
    }
}

impl<'a> Deserialize<'a> for Date {
    fn deserialize<D: Deserializer<'a>>(source: D) -> Result<Self, D::Error> {
        String::deserialize(source)?.parse().map_err(serde::de::Error::custom)
    }
}

/// A date and a time of day, to the second and without a time zone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Moment {
    seconds_since_1970: i64,
}

/// Which of its first two numbers a date such as 03/04/2026 means for the day.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DateOrder {
    /// 3 April.
    DayFirst,
    /// 4 March.
    MonthFirst,
}

impl DateOrder {
    /// The order of `text`, if it is a date in only one of them.
    pub fn shown_by(text: &str) -> Option<Self> {
        match [Self::DayFirst, Self::MonthFirst].map(|order| order.read(text.trim())) {
            [Some(_), None] => Some(Self::DayFirst),
            [None, Some(_)] => Some(Self::MonthFirst),
            _ => None,
        }
    }

    fn read(self, text: &str) -> Option<Moment> {
        read_as(text, if self == Self::DayFirst { "%d %m %Y" } else { "%m %d %Y" })
    }
}

/// Reads `text` in a `format` whose spaces stand for any of the usual separators.
fn read_as(text: &str, format: &str) -> Option<Moment> {
    let text = text.replace(['/', '-', '.', ','], " ");
    let mut times = ["", " %H:%M", " %H:%M:%S"].into_iter();
    let moment = times.find_map(|time| DateTime::strptime(format!("{format}{time}"), &text).ok());
    // A year of two digits could be any of the three numbers.
    Moment::of(moment.filter(|moment| moment.year() >= 1000)?)
}

impl Moment {
    /// `None` outside the years 1 to 9999.
    #[inline]
    pub fn from_seconds(seconds_since_1970: i64) -> Option<Self> {
        DAYS.contains(&seconds_since_1970.div_euclid(SECONDS_PER_DAY))
            .then_some(Self { seconds_since_1970 })
    }

    /// The seconds since the start of 1970.
    pub fn seconds(self) -> i64 {
        self.seconds_since_1970
    }

    /// The days since the start of 1970, with their fraction.
    pub fn days(self) -> f64 {
        self.seconds_since_1970 as f64 / SECONDS_PER_DAY as f64
    }

    /// Undoes [`days`](Self::days), to the nearest second.
    pub fn from_days(days: f64) -> Option<Self> {
        Self::from_seconds((days * SECONDS_PER_DAY as f64).round() as i64)
    }

    /// The day that it lies in.
    #[inline]
    pub fn date(self) -> Date {
        Date { days_since_1970: self.seconds_since_1970.div_euclid(SECONDS_PER_DAY) as i32 }
    }

    /// Reads a date, with or without a time. `order` settles a date such as 03/04/2026.
    pub fn parse(text: &str, order: Option<DateOrder>) -> Result<Self, String> {
        let text = text.trim();
        let iso = text.trim_end_matches('Z').replace(" +", "+").parse().ok().and_then(Self::of);
        let mut formats = ["%Y %m %d", "%d %B %Y", "%d %b %Y", "%B %d %Y", "%b %d %Y"].into_iter();
        if let Some(moment) = iso.or_else(|| formats.find_map(|format| read_as(text, format))) {
            return Ok(moment);
        }
        let shown: String = text.chars().filter(|letter| !letter.is_control()).take(40).collect();
        match ([DateOrder::DayFirst, DateOrder::MonthFirst].map(|order| order.read(text)), order) {
            ([None, None], _) => {
                Err(format!("`{shown}` is no date; write it as YYYY-MM-DD, such as 2026-03-04"))
            }
            ([Some(moment), _], Some(DateOrder::DayFirst))
            | ([_, Some(moment)], Some(DateOrder::MonthFirst))
            | ([Some(moment), None] | [None, Some(moment)], None) => Ok(moment),
            ([Some(one), Some(other)], _) if one == other => Ok(one),
            ([Some(one), Some(other)], _) => Err(format!(
                "`{shown}` is ambiguous, as it may be {} or {}; write it as one of those",
                one.date(),
                other.date()
            )),
            _ => Err(format!(
                "`{shown}` has its day and month in another order than other dates; write all as YYYY-MM-DD"
            )),
        }
    }

    pub(super) fn of(civil: DateTime) -> Option<Self> {
        Self::from_seconds(civil.duration_since(EPOCH).as_secs())
    }

    pub(super) fn civil(self) -> DateTime {
        EPOCH.saturating_add(SignedDuration::from_secs(self.seconds_since_1970))
    }
}

/// The start of the day.
impl From<Date> for Moment {
    #[inline]
    fn from(date: Date) -> Self {
        Self { seconds_since_1970: i64::from(date.days_since_1970) * SECONDS_PER_DAY }
    }
}

/// Prints as `2026-03-04 06:00:00`, which spreadsheets, pandas and R all read.
impl fmt::Display for Moment {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{} {}", self.date(), self.civil().time())
    }
}
