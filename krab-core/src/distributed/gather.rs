//! Brings rows to rank 0 in order, a few at a time.

use serde::{Deserialize, Serialize};

use super::communicator::Topic;
use crate::context::{Split, unsplittable};
use crate::encoding::{BLOCK_ROWS, Block, Packed, Sink};

/// The least that a rank offers in a round, however many ranks there are.
const FEWEST_ROWS: usize = 256;

#[derive(Default, Serialize, Deserialize)]
struct Offer {
    keys: Vec<(u64, u64)>,
    block: Block,
}

impl Split {
    /// Gives rank 0's `sink` the `rows` of all ranks, by ascending `key`. They ascend on each already.
    pub(crate) fn gather<T>(
        &self,
        sink: &mut Sink<'_>,
        mut rows: &[T],
        key: impl Fn(&T) -> (u64, u64),
        parts: impl Fn(&[T]) -> Vec<Vec<u8>>,
    ) {
        let (quota, mut merged) =
            ((4 * BLOCK_ROWS / self.ranks()).max(FEWEST_ROWS), Block::default());
        loop {
            let reach =
                self.share(Topic::Rows, &rows.get(quota).map(&key)).into_iter().flatten().min();
            let count = rows.partition_point(|row| reach.is_none_or(|reach| key(row) <= reach));
            let now = rows.split_off(..count).expect("they were counted");
            let offer = Offer {
                keys: now.iter().map(&key).collect(),
                block: Block { rows: count, parts: parts(now) },
            };
            let offers: Vec<Offer> = self.swap(
                Topic::Rows,
                [offer].into_iter().chain((1..self.ranks()).map(|_| Offer::default())),
            );
            merge(&offers, &mut merged, sink);
            if reach.is_none() {
                break;
            }
        }
        if merged.rows > 0 {
            sink(merged);
        }
    }

    /// The same where all of one rank's `rows` come before those of the next.
    pub fn gather_in_turn<T>(
        &self,
        sink: &mut Sink<'_>,
        rows: &[T],
        parts: impl Fn(&[T]) -> Vec<Vec<u8>>,
    ) {
        let mut own = rows.chunks(BLOCK_ROWS);
        for (rank, blocks) in self.share(Topic::Rows, &own.len()).into_iter().enumerate() {
            for _ in 0..blocks {
                let next = (rank == self.rank()).then(|| own.next()).flatten();
                let block = next.map(|rows| Block { rows: rows.len(), parts: parts(rows) });
                let blocks: Vec<Option<Block>> = self
                    .swap(Topic::Rows, [block].into_iter().chain((1..self.ranks()).map(|_| None)));
                blocks.into_iter().flatten().for_each(&mut *sink);
            }
        }
    }

    /// This rank's share of a block that every rank has read.
    pub(crate) fn share_of(&self, block: &Block) -> Block {
        let rows = self.share_of_count(block.rows);
        let part = |bytes: &Vec<u8>| {
            let mut values = Packed(bytes);
            let [_, ours] = [rows.start, rows.len()]
                .map(|count| values.values(count).unwrap_or_else(|| too_deep()));
            ours.to_vec()
        };
        Block { rows: rows.len(), parts: block.parts.iter().map(part).collect() }
    }

    /// This rank's share of the numbers below `count`.
    pub(crate) fn share_of_count(&self, count: usize) -> std::ops::Range<usize> {
        count * self.rank() / self.ranks()..count * (self.rank() + 1) / self.ranks()
    }
}

fn merge(offers: &[Offer], merged: &mut Block, sink: &mut Sink<'_>) {
    let mut order: Vec<_> = offers
        .iter()
        .enumerate()
        .flat_map(|(rank, offer)| offer.keys.iter().map(move |&key| (key, rank)))
        .collect();
    order.sort();
    let mut sources: Vec<Vec<_>> = offers
        .iter()
        .map(|offer| offer.block.parts.iter().map(|bytes| Packed(bytes)).collect())
        .collect();
    for (_, rank) in order {
        merged.parts.resize(sources[rank].len(), Vec::new());
        for (part, source) in merged.parts.iter_mut().zip(&mut sources[rank]) {
            part.extend_from_slice(source.value().unwrap_or_else(|| too_deep()));
        }
        merged.rows += 1;
        if merged.rows == BLOCK_ROWS {
            sink(std::mem::take(merged));
        }
    }
}

fn too_deep() -> ! {
    unsplittable("one of its values nests too deeply", "keep it in a list")
}
