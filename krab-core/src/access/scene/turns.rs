//! The orders in which the agents of a scene take turns.

use std::cmp::Ordering;

use super::turn_order::TurnOrder;
use super::{FullAccess, Scene};
use crate::base::{Error, Stream, Streams, fail};
use crate::storage::{KindList, Kinds, Member};

/// Fewer agents than this stay in the cache.
const MIN_TURNS_TO_PREFETCH: usize = 20_000;
/// How many turns ahead an agent's components are prefetched. Its surroundings follow halfway.
const TURNS_AHEAD: usize = 12;

impl FullAccess<'_> {
    /// Prefetches for the turns that will soon come, as a random order would otherwise wait for memory in each.
    #[inline(never)]
    fn prefetch_turns(&self, upcoming: &[Member]) {
        if let Some(&member) = upcoming.get(TURNS_AHEAD) {
            self.agents.shared().prefetch(member);
            self.indexes.prefetch(&self.agents, upcoming[TURNS_AHEAD / 2]);
        }
    }

    /// The agents that `each_shuffled` would give a turn, in its order.
    pub(in crate::access) fn shuffled_turns(
        &mut self,
        kinds: KindList,
        streams: Streams,
    ) -> Vec<Member> {
        let order = self.spare_order.get_or_insert_default();
        order.gather(&self.agents, kinds);
        order.shuffle(streams.key());
        order.turns.clone()
    }
}

impl Scene<'_> {
    /// A round: gives a turn to each waking agent of these kinds, in a fresh random order.
    ///
    /// It runs on one thread. If a turn keeps to a distance, [`par_each_shuffled`](Self::par_each_shuffled) uses all.
    ///
    /// `act` gets the scene, the agent and the agent's own random stream. An agent that dies or
    /// falls asleep before its turn is skipped. A round counts as a pass.
    #[doc(alias("shuffle_do", "RandomActivation", "ask", "RandomSequence"))]
    #[inline]
    pub fn each_shuffled<Ks: Kinds>(&mut self, act: impl FnMut(&mut Self, Member, &mut Stream)) {
        let (mut order, streams) = self.list_turns::<Ks>();
        order.shuffle(streams.key());
        self.take_turns(order, streams, act);
    }

    /// Like [`each_shuffled`](Self::each_shuffled), in order of id: the oldest first.
    #[doc(alias("do", "BaseScheduler"))]
    #[inline]
    pub fn each_by_id<Ks: Kinds>(&mut self, act: impl FnMut(&mut Self, Member, &mut Stream)) {
        let (mut order, streams) = self.list_turns::<Ks>();
        order.turns.clone_from(&order.by_id);
        self.take_turns(order, streams, act);
    }

    /// Like [`each_shuffled`](Self::each_shuffled), from the least `key` up. Keys are taken before
    /// the first turn, and ties are broken at random.
    #[doc(alias = "sort-on")]
    #[inline]
    pub fn each_by_key<Ks: Kinds, O: PartialOrd>(
        &mut self,
        key: impl Fn(&Self, Member) -> O,
        act: impl FnMut(&mut Self, Member, &mut Stream),
    ) {
        let (mut order, streams) = self.list_turns::<Ks>();
        order.shuffle(streams.key());
        let keyed = |&member: &Member| {
            let key = key(self, member);
            if key.partial_cmp(&key).is_none() {
                let message =
                    format!("agent {} has a key such as NaN; give one that sorts", member.id);
                fail(Error::model(message));
            }
            (key, member)
        };
        let mut keyed: Vec<_> = order.turns.iter().map(keyed).collect();
        keyed.sort_by(|a, b| a.0.partial_cmp(&b.0).unwrap_or(Ordering::Equal));
        order.turns.clear();
        order.turns.extend(keyed.into_iter().map(|(_, member)| member));
        self.take_turns(order, streams, act);
    }

    fn list_turns<Ks: Kinds>(&mut self) -> (Box<TurnOrder>, Streams) {
        let mut order = self.access.spare_order.take().unwrap_or_default();
        order.gather(&self.access.agents, self.access.agents.store().indices_of::<Ks>());
        (order, self.access.context.next_pass())
    }

    #[inline]
    fn take_turns(
        &mut self,
        order: Box<TurnOrder>,
        streams: Streams,
        mut act: impl FnMut(&mut Self, Member, &mut Stream),
    ) {
        let outer = self.access.acting;
        let is_large = order.turns.len() >= MIN_TURNS_TO_PREFETCH;
        for (nth, &member) in order.turns.iter().enumerate() {
            if is_large {
                self.access.prefetch_turns(&order.turns[nth..]);
            }
            if self.access.may_skip_turns {
                let kind_table = self.access.kind_table(member);
                let row = member.row as usize;
                if kind_table.dead().contains(row)
                    || (kind_table.asleep().count() > 0 && kind_table.asleep().contains(row))
                {
                    continue;
                }
            }
            self.access.acting = Some(member.id);
            act(self, member, &mut streams.of(member.id.0));
        }
        self.access.acting = outer;
        *self.access.spare_order = Some(order);
    }
}
