//! When an event is to happen.

use super::repeat::Repeat;
use crate::base::{Error, fail};

/// The time of an event, and whether it repeats. One step lasts one unit of time.
///
/// `When::after(0.5)` is once; `When::at(7.0).every(7.0).priority(1)` is weekly, before other
/// events of that moment. A time that is past or not finite ends the run with an error.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct When {
    time: f64,
    is_delay: bool,
    pub(crate) interval: Option<f64>,
    pub(crate) priority: i32,
}

impl When {
    /// At this time, counted from the start of the run.
    #[doc(alias("scheduleOnce", "schedule_event_absolute"))]
    pub fn at(time: f64) -> Self {
        Self { time, is_delay: false, interval: None, priority: 0 }
    }

    /// This long from now, which may be 0.
    ///
    /// A chain of such delays adds up their rounding: three of 0.1 end just after 0.3. For a fixed
    /// rhythm, use [`every`](Self::every).
    #[doc(alias("scheduleOnceIn", "schedule_event_relative"))]
    pub fn after(delay: f64) -> Self {
        Self { is_delay: true, ..Self::at(delay) }
    }

    /// Repeats the event at this interval, until it is cancelled or its agent dies. If the first time
    /// and the interval are plain fractions, such as 0.1 or `1.0 / 24.0`, the repeats fall exactly on theirs.
    #[doc(alias = "scheduleRepeating")]
    pub fn every(self, interval: f64) -> Self {
        Self { interval: Some(interval), ..self }
    }

    /// Among events with the same time, those of higher priority come first. The default is 0.
    pub fn priority(self, priority: i32) -> Self {
        Self { priority, ..self }
    }

    /// The time of the first occurrence of an event. If the time is not valid, the error calls the
    /// event `what`.
    pub(crate) fn first_time(self, now: f64, what: &str) -> f64 {
        let refuse =
            |fault: String| -> ! { fail(Error::model(format!("the event `{what}` {fault}"))) };
        let (given, least) = (self.time, if self.is_delay { 0.0 } else { now });
        if !(least..f64::INFINITY).contains(&given) {
            let noun = if self.is_delay { "delay" } else { "time" };
            refuse(format!("cannot have the {noun} {given}; give a finite one, {least} or more"));
        }
        if let Some(interval) = self.interval.filter(|&gap| !(gap > 0.0 && gap.is_finite())) {
            refuse(format!("cannot repeat every {interval}; give a finite interval above 0"));
        }
        if self.is_delay && self.interval.is_some() {
            return Repeat::new(now, given, 1).time();
        }
        // Adding +0 turns −0 into +0, whose bits sort first.
        given + if self.is_delay { now } else { 0.0 }
    }
}
