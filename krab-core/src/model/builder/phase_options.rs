//! At which steps a phase runs, and where among the others.

use std::ops::{Bound, Deref, DerefMut, RangeBounds};

use super::Builder;
use crate::base::{Date, Error, fail};
use crate::schedule::{PhasePosition, Steps};

/// The options of the phase that was just added, which say when it runs. It dereferences to the
/// [`Builder`], so calls can be chained.
pub struct PhaseOptions<'a> {
    pub(super) builder: &'a mut Builder,
    pub(super) phase: usize,
}

impl PhaseOptions<'_> {
    /// Runs the phase only at steps `n`, `2n`, `3n` and so on.
    #[doc(alias("MultiStep", "scheduleRepeating"))]
    pub fn every(self, n: u64) -> Self {
        let plan = &mut self.builder.phases[self.phase];
        if n == 0 {
            fail(Error::model(format!(
                "phase `{}` cannot run every 0 steps; give 1 or more",
                plan.name
            )));
        }
        plan.steps.every = n;
        self
    }

    /// Runs the phase only at this step, as for an intervention. The first step is 1, so 0 means
    /// never, and gets a warning.
    pub fn at(self, step: u64) -> Self {
        self.during(step..=step)
    }

    /// Runs the phase only at these steps, such as `30..` or `30..=60`. The first step is 1.
    pub fn during(self, steps: impl RangeBounds<u64>) -> Self {
        let window = (steps.start_bound().cloned(), steps.end_bound().cloned());
        let plan = &mut self.builder.phases[self.phase];
        if std::mem::replace(&mut plan.steps.window, window) != Steps::ALL.window {
            let name = &plan.name;
            fail(Error::model(format!(
                "phase `{name}` is given its steps twice; keep one `at`, `during`, `at_date` or `during_dates`"
            )));
        }
        self
    }

    /// Runs the phase only at the first step that reaches `date`. The run needs a
    /// [start date](crate::Model::start_date), and a `date` up to that one means never, and gets a warning.
    pub fn at_date(self, date: Date) -> Self {
        let step = self.builder.context.require_calendar().first_step_from(date);
        self.at(step)
    }

    /// Runs the phase only at the steps whose dates are among these, such as `closure..` or `closure..=reopening`.
    pub fn during_dates(self, dates: impl RangeBounds<Date>) -> Self {
        let calendar = self.builder.context.require_calendar();
        let step = |date: &Date, days_later| calendar.first_step_from(date.plus_days(days_later));
        let start = match dates.start_bound() {
            Bound::Included(date) => step(date, 0),
            Bound::Excluded(date) => step(date, 1),
            Bound::Unbounded => 0,
        };
        let end = match dates.end_bound() {
            Bound::Included(date) => Bound::Excluded(step(date, 1)),
            Bound::Excluded(date) => Bound::Excluded(step(date, 0)),
            Bound::Unbounded => Bound::Unbounded,
        };
        self.during((Bound::Included(start), end))
    }

    /// Runs the phase just before the phase of this name, which may be declared later.
    pub fn before(self, phase: &str) -> Self {
        self.placed(PhasePosition::Before(phase.to_owned()))
    }

    /// Runs the phase just after the phase of this name, which may be declared later.
    pub fn after(self, phase: &str) -> Self {
        self.placed(PhasePosition::After(phase.to_owned()))
    }

    fn placed(self, position: PhasePosition) -> Self {
        let plan = &mut self.builder.phases[self.phase];
        if plan.position != PhasePosition::AsWritten {
            fail(Error::model(format!(
                "phase `{}` is placed twice; keep one `before` or `after`",
                plan.name
            )));
        }
        plan.position = position;
        self
    }
}

impl Deref for PhaseOptions<'_> {
    type Target = Builder;

    fn deref(&self) -> &Builder {
        self.builder
    }
}

impl DerefMut for PhaseOptions<'_> {
    fn deref_mut(&mut self) -> &mut Builder {
        self.builder
    }
}
