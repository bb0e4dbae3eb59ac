//! Passes and counts whose cost follows the number of agents that they concern, and not the population.
#![expect(unsafe_code, reason = "each task must list rows of its own")]

use std::ops::Range;
use std::sync::Arc;

use super::Agents;
use super::me::Me;
use super::pass::pass_over_rows;
use crate::base::{Error, Summable, fail, short_name};
use crate::storage::{AgentId, Component, Fetch, Kind, RowSet};

/// Fewer than a chunk, because agents that are picked out tend to have much to do.
const AGENTS_PER_TASK: usize = 512;

impl<K: Kind, D: Fetch> Agents<'_, K, D> {
    /// A pass over only the agents whose component equals `state`. `D` must include that component.
    ///
    /// It gives the result of a [`par_each`](Self::par_each) that skips all others, and its cost follows
    /// the number of agents that it visits. That holds while the component is changed only by such passes, by
    /// [`par_each_with_mail`](Self::par_each_with_mail) and by [`get_mut`](Self::get_mut). After a
    /// scene, a full pass that may write the component, or a change that involves optional components, the
    /// next call reads every agent's value once.
    ///
    /// ```
    /// # use krab::prelude::*;
    /// #[derive(Component, Clone, Copy, PartialEq)]
    /// enum Health { Well, Ill }
    ///
    /// #[derive(Kind)]
    /// struct Person(Health);
    ///
    /// fn recover(mut people: Agents<Person, &mut Health>) {
    ///     people.par_each_in(Health::Ill, |_, health| *health = Health::Well);
    /// }
    ///
    /// let mut sim = Model::new("ward", |sim, _: &NoParams| {
    ///     sim.agents::<Person>("people").phase("recover", recover);
    ///     sim.setup("admit", |mut spawner: Spawner| spawner.spawn_n(5, |_| Person(Health::Ill)));
    ///     sim.metric("ill", |people: Agents<Person, &Health>| people.count_in(Health::Ill));
    /// })
    /// .build()?;
    /// assert_eq!(sim.metric("ill")?, 5);
    /// sim.step()?;
    /// assert_eq!(sim.metric("ill")?, 0);
    /// # Ok::<(), krab::Error>(())
    /// ```
    #[doc(alias("with", "select"))]
    #[inline]
    pub fn par_each_in<C: Component + Copy + PartialEq, T: Summable>(
        &mut self,
        state: C,
        act: impl Fn(&mut Me<'_>, D::Item<'_>) -> T + Sync,
    ) -> T::Total {
        let set = self.rows_in(state);
        let ranges = set.cut(AGENTS_PER_TASK);
        let list = |task: usize, listed: &mut Vec<_>| list_rows(&set, ranges[task].clone(), listed);
        // SAFETY: the ranges do not overlap.
        unsafe { pass_over_rows(self, ranges.len(), &list, |me, item, _| act(me, item)) }
    }

    /// How many agents, asleep or awake, have a component that equals `state`. `D` must include that
    /// component. It needs no scan where [`par_each_in`](Self::par_each_in) needs none.
    pub fn count_in<C: Component + Copy + PartialEq>(&self, state: C) -> usize {
        let (set, rows) = (self.rows_in(state), &self.rows);
        let count = match rows.all_have_the_components() {
            true => set.count(),
            false => set.in_range(0..rows.row_count()).filter_map(|row| rows.get(row)).count(),
        };
        self.population.context.ranks().total::<bool>(count as i128)
    }

    fn rows_in<C: Component + Copy + PartialEq>(&self, state: C) -> Arc<RowSet> {
        if !self.rows.includes::<C>() {
            let (kind, name) = (short_name::<K>(), short_name::<C>());
            fail(Error::model(format!(
                "it picks agents by their `{name}` without asking for it; add `&{name}` to its `Agents<{kind}, _>`"
            )));
        }
        self.rows.in_state(state)
    }

    /// A pass over the agents that `items` belong to. `act` gets each agent's range of the items.
    ///
    /// # Safety
    /// The items are sorted by `owner`, which always gives an item the same id.
    #[inline]
    pub(crate) unsafe fn par_each_owner<I: Sync, T: Summable>(
        &mut self,
        items: &[I],
        owner: impl Fn(&I) -> AgentId + Sync,
        act: impl Fn(&mut Me<'_>, D::Item<'_>, Range<usize>) -> T + Sync,
    ) -> T::Total {
        let ids = self.rows.ids();
        if !items.is_empty() {
            ids.index_in_parallel();
        }
        // A task takes the agents whose first item lies in its share.
        let first_of = |task: usize| match task * AGENTS_PER_TASK {
            0 => 0,
            next => items.get(next - 1).map_or(items.len(), |before| {
                items.partition_point(|item| owner(item) <= owner(before))
            }),
        };
        let list = |task: usize, listed: &mut Vec<_>| {
            let mut start = first_of(task);
            for own in items[start..first_of(task + 1)].chunk_by(|a, b| owner(a) == owner(b)) {
                let range = (start as u64) << 32 | (start + own.len()) as u64;
                listed.extend(ids.find(owner(&own[0])).map(|row| (range, row as u32)));
                start += own.len();
            }
        };
        let range = |packed: u64| (packed >> 32) as usize..packed as u32 as usize;
        let tasks = items.len().div_ceil(AGENTS_PER_TASK);
        // SAFETY: each owner is listed once, and no two agents have the same row.
        unsafe { pass_over_rows(self, tasks, &list, |me, item, own| act(me, item, range(own))) }
    }
}

fn list_rows(set: &RowSet, rows: Range<usize>, listed: &mut Vec<(u64, u32)>) {
    set.in_range(rows).for_each(|row| listed.push((0, row as u32)));
}
