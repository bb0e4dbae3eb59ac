//! What each rank knows of the agents on the other ranks.

use std::sync::atomic::Ordering::Relaxed;

use super::population::{Population, Turnover};
use crate::base::{grown_to, lock};
use crate::context::Topic;

impl Population {
    /// Exchanges the counts of living and sleeping agents with the other ranks, so that tasks can
    /// read the totals without an exchange.
    pub(crate) fn share_head_counts(&self) {
        let ranks = self.context.ranks();
        if !ranks.is_split() {
            return;
        }
        let counts: Vec<_> =
            self.store.kinds().iter().map(|one| [one.living(), one.asleep().count()]).collect();
        let has_pending =
            !(lock(&self.pending_kills).is_empty() && lock(&self.pending_wakes).is_empty());
        let mut all = ranks.all_gather(Topic::Counts, (counts, has_pending));
        self.any_rank_has_pending.store(all.iter().any(|one| one.1), Relaxed);
        all.swap_remove(ranks.rank());
        for (kind, counts) in self.counts.iter().enumerate() {
            for (which, count) in
                [&counts.living_elsewhere, &counts.asleep_elsewhere].into_iter().enumerate()
            {
                count.store(all.iter().map(|one| one.0[kind][which]).sum(), Relaxed);
            }
        }
    }

    /// How many agents of a kind have some components, on all ranks. This rank has `own` of them.
    #[inline]
    pub(crate) fn count_on_all_ranks(
        &self,
        kind: usize,
        own: usize,
        all_have_them: impl FnOnce() -> bool,
    ) -> usize {
        match self.context.ranks() {
            ranks if !ranks.is_split() => own,
            // This needs no exchange, and so works inside a pass.
            _ if all_have_them() => self.living(kind),
            ranks => ranks.total::<bool>(own as i128),
        }
    }

    /// Gives every rank the pending kills and wakes of all ranks, and says whether there were any.
    pub(super) fn share_kills_and_wakes(&self) -> bool {
        let are_pending = self.any_rank_has_pending.load(Relaxed);
        for list in [&self.pending_kills, &self.pending_wakes].into_iter().filter(|_| are_pending) {
            let mut ids = lock(list);
            *ids =
                self.context.ranks().all_gather(Topic::Counts, std::mem::take(&mut *ids)).concat();
        }
        are_pending
    }

    /// Replaces this rank's counts of the last step's births and deaths with the totals of all
    /// ranks.
    pub(super) fn share_turnover(&mut self) {
        if !self.context.ranks().is_split() {
            return;
        }
        let own = self.counts.iter_mut().map(|counts| std::mem::take(&mut counts.last_step));
        let own: Vec<_> = own.map(|Turnover { births, deaths }| (births, deaths)).collect();
        for theirs in self.context.ranks().all_gather(Topic::Counts, own) {
            for (counts, (births, deaths)) in self.counts.iter_mut().zip(theirs) {
                counts.last_step.births += births;
                let all = grown_to(&mut counts.last_step.deaths, deaths.len());
                all.iter_mut().zip(deaths).for_each(|(all, more)| *all += more);
            }
        }
        self.share_head_counts();
    }
}
