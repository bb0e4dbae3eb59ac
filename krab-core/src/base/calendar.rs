//! Which date each step of a run has.

use jiff::{Span, SpanRelativeTo};

use super::date::{Date, Moment, SECONDS_PER_DAY, fail_out_of_range};
use super::error::Error;

/// The mean length of a month.
const SECONDS_PER_MONTH: i64 = 2_629_746;

/// The date of step 0, and the length of a step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Calendar {
    start: Date,
    step: StepLength,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum StepLength {
    Seconds(i64),
    Months(i64),
}

impl StepLength {
    fn parse(text: &str) -> Option<Self> {
        let span: Span = text.parse().or_else(|_| format!("1 {text}").parse()).ok()?;
        let months = 12 * i64::from(span.get_years()) + i64::from(span.get_months());
        let rest = span.years(0).months(0).to_duration(SpanRelativeTo::days_are_24_hours()).ok()?;
        match (months, rest.as_secs(), rest.subsec_nanos()) {
            (1.., 0, 0) => Some(Self::Months(months)),
            (0, seconds @ 1.., 0) => Some(Self::Seconds(seconds)),
            _ => None,
        }
    }
}

impl Calendar {
    /// `None` without a `start`. An error if `step_length` is no length, such as `1 day`.
    pub(crate) fn new(start: Option<Date>, step_length: &str) -> Result<Option<Self>, Error> {
        let step = StepLength::parse(step_length.trim()).ok_or_else(|| {
            Error::input(format!(
                "--step-length cannot be `{step_length}`; give whole seconds, minutes, hours, days, weeks, months or years, such as `6 hours`"
            ))
        })?;
        Ok(start.map(|start| Self { start, step }))
    }

    /// The date of step 0.
    pub fn start(self) -> Date {
        self.start
    }

    /// The length of a step, in the greatest unit that divides it, such as `36 hours`.
    pub fn step_length(self) -> String {
        let (count, units): (_, &[_]) = match self.step {
            StepLength::Months(months) => (months, &[(12, "year"), (1, "month")]),
            StepLength::Seconds(seconds) => (
                seconds,
                &[(SECONDS_PER_DAY, "day"), (3600, "hour"), (60, "minute"), (1, "second")],
            ),
        };
        let (size, unit) = units.iter().find(|(size, _)| count % size == 0).expect("the last is 1");
        format!("{} {unit}{}", count / size, if count == *size { "" } else { "s" })
    }

    /// Whether some steps end at another time than midnight.
    pub fn has_times(self) -> bool {
        matches!(self.step, StepLength::Seconds(seconds) if seconds % SECONDS_PER_DAY != 0)
    }

    /// The moment that the run has reached after `step`. `None` beyond the year 9999.
    pub fn moment_of(self, step: u64) -> Option<Moment> {
        self.after(step.try_into().ok()?)
    }

    /// `moment` as tables show it: with a time only if steps have one.
    pub fn label(self, moment: Moment) -> String {
        if self.has_times() { moment.to_string() } else { moment.date().to_string() }
    }

    /// The time of `moment`, in steps. It is negative before the start.
    pub fn time_of(self, moment: Moment) -> f64 {
        let elapsed = moment.seconds() - Moment::from(self.start).seconds();
        let months = match self.step {
            StepLength::Seconds(seconds) => return elapsed as f64 / seconds as f64,
            StepLength::Months(months) => months,
        };
        let near = elapsed.div_euclid(months * SECONDS_PER_MONTH);
        let step =
            (near - 1..=near + 1).rfind(|&step| self.seconds_after(step) <= moment.seconds());
        let step = step.expect("months differ from their mean by only days");
        let [from, to] = [step, step + 1].map(|step| self.seconds_after(step));
        step as f64 + (moment.seconds() - from) as f64 / (to - from) as f64
    }

    /// The first step that is at or after the start of `date`; 0 for any date up to the start.
    pub(crate) fn first_step_from(self, date: Date) -> u64 {
        self.time_of(date.into()).ceil() as u64
    }

    /// The date at a `time` in steps.
    #[inline]
    pub(crate) fn date_at(self, time: f64) -> Date {
        let step = time as i64;
        let [from, to] = [step, step.saturating_add(1)].map(|step| self.seconds_after(step));
        let within = ((time - step as f64) * (to - from) as f64).round() as i64;
        Moment::from_seconds(from.saturating_add(within))
            .unwrap_or_else(|| fail_out_of_range())
            .date()
    }

    fn after(self, steps: i64) -> Option<Moment> {
        let start = Moment::from(self.start);
        match self.step {
            StepLength::Seconds(seconds) => {
                Moment::from_seconds(steps.checked_mul(seconds)?.checked_add(start.seconds())?)
            }
            StepLength::Months(months) => {
                let span = Span::new().try_months(steps.checked_mul(months)?).ok()?;
                Moment::of(start.civil().checked_add(span).ok()?)
            }
        }
    }

    /// Like [`after`](Self::after), and goes on with months of the mean length where the years end.
    fn seconds_after(self, steps: i64) -> i64 {
        let length = match self.step {
            StepLength::Seconds(seconds) => seconds,
            StepLength::Months(months) => months * SECONDS_PER_MONTH,
        };
        let estimate =
            || steps.saturating_mul(length).saturating_add(Moment::from(self.start).seconds());
        self.after(steps).map_or_else(estimate, Moment::seconds)
    }
}
