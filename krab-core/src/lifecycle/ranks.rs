//! What each rank knows of the agents on the others.

use std::sync::atomic::Ordering::Relaxed;

use super::population::Population;
use crate::access::Turnover;
use crate::base::{first_of, lock};
use crate::distributed::Topic;

impl Population {
    /// Learns how many live and sleep elsewhere, so that tasks can ask without waiting.
    pub(crate) fn recount(&self) {
        let Some(split) = self.context.split() else { return };
        let counts: Vec<_> =
            self.rosters.iter().map(|one| [one.living(), one.asleep.count()]).collect();
        let has_requests = !(lock(&self.doomed).is_empty() && lock(&self.roused).is_empty());
        let mut all = split.share(Topic::Counts, &(counts, has_requests));
        self.any_has_requests.store(all.iter().any(|one| one.1), Relaxed);
        all.swap_remove(split.rank());
        for (kind, roster) in self.rosters.iter().enumerate() {
            for (sort, count) in
                [&roster.living_elsewhere, &roster.asleep_elsewhere].into_iter().enumerate()
            {
                count.store(all.iter().map(|one| one.0[kind][sort]).sum(), Relaxed);
            }
        }
    }

    /// Tells all ranks whom any agent has killed or woken, and says whether there were any.
    pub(crate) fn share_requests(&self) -> bool {
        let Some(split) = self.context.split().filter(|_| self.any_has_requests.load(Relaxed))
        else {
            return false;
        };
        for list in [&self.doomed, &self.roused] {
            let mut ids = lock(list);
            *ids = split.share(Topic::Counts, &*ids).concat();
        }
        true
    }

    /// Makes the last step's births and deaths those of the whole world.
    pub(crate) fn add_up_turnover(&mut self) {
        let Some(split) = self.context.split() else { return };
        let own = self.rosters.iter_mut().map(|roster| std::mem::take(&mut roster.last_step));
        let own: Vec<_> = own.map(|Turnover { births, deaths }| (births, deaths)).collect();
        for theirs in split.share(Topic::Counts, &own) {
            for (roster, (births, deaths)) in self.rosters.iter_mut().zip(theirs) {
                roster.last_step.births += births;
                let all = first_of(&mut roster.last_step.deaths, deaths.len());
                all.iter_mut().zip(deaths).for_each(|(all, more)| *all += more);
            }
        }
        self.recount();
    }
}
