//! The table that `--profile` prints.

use std::time::Duration;

use krab_core::plugin::front_end::{Profile, TimeSpent};

/// The parts of a run in the order they happen, each with its time.
pub(super) struct RunTimes(Vec<(String, TimeSpent)>);

impl RunTimes {
    /// `profile` was taken after the final hash, and `at_the_end` is its `since_setup` after the final metrics. The times
    /// of the `setup` and the `stepping` also cover what happens outside the simulation.
    pub(super) fn new(
        setup: Duration,
        stepping: Duration,
        profile: Profile,
        at_the_end: TimeSpent,
        stepping_includes_hash: bool,
    ) -> Self {
        let Profile { setups, whole_setup, steps, hash, since_setup } = profile;
        let rest_of =
            |whole, rows: &[(String, TimeSpent)]| rows.iter().fold(whole, |rest, row| rest - row.1);
        let other_setup = rest_of(TimeSpent { total: setup, ..whole_setup }, &setups);
        let total = if stepping_includes_hash { stepping } else { stepping + hash.total };
        let between_steps = rest_of(TimeSpent { total, ..since_setup }, &steps) - hash;

        let mut rows = Vec::from_iter(
            setups.into_iter().map(|(name, time)| (format!("set-up: {name}"), time)),
        );
        rows.push(("rest of the set-up".to_owned(), other_setup));
        rows.extend(steps);
        rows.push(("metrics, files and pictures".to_owned(), between_steps));
        rows.push(("final hash".to_owned(), hash));
        rows.push(("final metrics".to_owned(), at_the_end - since_setup));
        Self(rows)
    }

    /// The heading, a row for each part, and their total.
    pub(super) fn rows(&self) -> Vec<(String, String)> {
        let whole = self.0.iter().fold(TimeSpent::default(), |sum, row| sum + row.1);
        let percent = |part: Duration, all: Duration| {
            100.0 * part.as_secs_f64() / all.as_secs_f64().max(1e-9)
        };
        let row = |name: &str, TimeSpent { total, parallel }| {
            let (share, serial) =
                (percent(total, whole.total), percent(total.saturating_sub(parallel), total));
            (name.to_owned(), format!("{:9.4} {share:6.1}% {serial:11.1}%", total.as_secs_f64()))
        };
        let heading =
            ("phase".to_owned(), format!("{:>9} {:>7} {:>12}", "seconds", "share", "one thread"));
        let parts = self.0.iter().map(|(name, time)| row(name, *time));
        [heading].into_iter().chain(parts).chain([row("whole run", whole)]).collect()
    }
}
