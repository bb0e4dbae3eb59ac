//! Adding many edges at once, on all threads.

use krab_core::plugin::tasks::{CHUNK, each_task, reduce_tasks};
use krab_core::{AgentId, Data};
use rayon::prelude::*;

use super::ends::{End, own_ends};
use super::{Direction, Network};
use crate::graph::additions::{Additions, Share};

/// Fewer edges than this are linked one by one.
const MAX_SINGLE_LINKS: usize = 1 << 14;

/// The fewest edges that a task sorts. They stay in its cache meanwhile.
const MIN_SHARE: usize = 16 * CHUNK;

/// Shares grow with the edges that have come, as each block of ids must be looked up in every share.
const EDGES_PER_EDGE_OF_A_SHARE: usize = 64;

type NewEdge<E> = (AgentId, AgentId, E);

impl<E: Data + Clone> Network<E> {
    /// Like [`link`](Self::link) for each of `edges` in turn, and much quicker for many.
    pub fn link_all(&mut self, edges: impl IntoIterator<Item = (AgentId, AgentId, E)>) {
        let mut edges = Some(edges.into_iter());
        self.link_batches(&mut |batch, len| {
            edges.iter_mut().for_each(|edges| batch.extend(edges.take(len)));
            // Frees what the iterator owns before the lists take their memory.
            edges.take_if(|_| batch.len() < len);
        });
    }

    /// `fill` adds up to so many edges to an empty batch, and adds fewer only at the end.
    fn link_batches(&mut self, fill: &mut dyn FnMut(&mut Vec<NewEdge<E>>, usize)) {
        // Going through all lists is worth it once the edges are many.
        let (few, mut batch) = (MAX_SINGLE_LINKS.max(self.outgoing.slot_count() / 8), Vec::new());
        fill(&mut batch, few);
        if batch.len() < few {
            return batch.into_iter().for_each(|(from, to, data)| _ = self.link(from, to, data));
        }

        let (direction, mut count) = (self.direction, 0);
        let mut additions = [Additions(Vec::new()), Additions(Vec::new())];
        while !batch.is_empty() {
            count += batch.len();
            self.reserve(count);
            let (threads, share_len) =
                (rayon::current_num_threads(), MIN_SHARE.max(count / EDGES_PER_EDGE_OF_A_SHARE));
            let mut shares = Vec::from_iter(batch.chunks(share_len).map(|_| [None, None]));
            each_task("link", (batch.par_chunks(share_len), &mut shares), |_, (edges, shares)| {
                *shares = sort_ends(direction, edges);
            });
            for shares in shares {
                additions.iter_mut().zip(shares).for_each(|(all, share)| all.0.extend(share));
            }
            batch.clear();
            fill(&mut batch, 2 * threads * share_len);
        }
        drop(batch);
        let old_count = self.ends_per_side();
        for (lists, additions) in
            [&mut self.outgoing, &mut self.incoming].into_iter().zip(additions)
        {
            self.unchecked_agents.extend(lists.add_all(additions, old_count));
        }
        self.context.note_pending_work();
        let count_edges = |_, lists: Vec<(AgentId, &[End<E>])>| {
            lists
                .into_iter()
                .map(|(from, ends)| own_ends(direction, from, ends).len())
                .sum::<usize>()
        };
        self.edge_count = reduce_tasks("link", self.outgoing.tasks(), count_edges, |a, b| a + b);
    }

    /// Packs the lists anew if single links have made them outgrow their slots.
    pub(super) fn repack(&mut self) {
        let count = self.ends_per_side();
        self.outgoing.repack(count);
        self.incoming.repack(count);
    }

    /// About how many ends the outgoing lists have, and in a directed network the incoming ones too.
    fn ends_per_side(&self) -> usize {
        if self.is_directed() { self.edge_count } else { 2 * self.edge_count }
    }
}

/// The ends that `edges` add to the outgoing lists, and to the incoming ones.
fn sort_ends<E: Clone>(direction: Direction, edges: &[NewEdge<E>]) -> [Option<Share<End<E>>>; 2] {
    let end = |(other, data): (AgentId, &E)| (other, data.clone());
    let ends = edges.iter().map(|(from, to, data)| [(*from, (*to, data)), (*to, (*from, data))]);
    match direction {
        // The two ends of a loop are alike, so its list keeps one.
        Direction::Undirected => [Share::new(ends.flatten(), end), None],
        Direction::Directed => {
            [0, 1].map(|side| Share::new(ends.clone().map(|both| both[side]), end))
        }
    }
}
