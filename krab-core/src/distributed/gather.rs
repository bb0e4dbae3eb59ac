//! Brings rows to rank 0 in order, a few at a time.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::context::{Distribution, RowKey, Topic, nests_too_deeply};
use crate::encoding::{BLOCK_ROWS, Block, PackRange, Packed, Sink};

/// The smallest quota of rows for one rank in a round, however many ranks there are.
const MIN_ROWS: usize = 256;

/// The rows that one rank sends in a round.
#[derive(Default, Serialize, Deserialize)]
struct RowBatch {
    keys: Vec<(u64, u64)>,
    block: Block,
}

/// See [`Distribution::merge_rows`].
pub(super) fn merge_rows(
    ranks: &dyn Distribution,
    sink: &mut Sink<'_>,
    count: usize,
    key: &RowKey<'_>,
    parts: &PackRange<'_>,
) {
    let quota = (4 * BLOCK_ROWS / ranks.ranks()).max(MIN_ROWS);
    let (mut first, mut merged) = (0, Block::default());
    loop {
        // Each rank names the key at the end of its quota. This round takes all keys up to the
        // least of those.
        let own_limit = (first + quota < count).then(|| key(first + quota));
        let limit = ranks.all_gather(Topic::Rows, &own_limit).into_iter().flatten().min();
        let keys =
            (first..count).map(key).take_while(|&key| limit.is_none_or(|limit| key <= limit));
        let keys: Vec<_> = keys.collect();
        let block = Block { rows: keys.len(), parts: parts(first..first + keys.len()) };
        first += keys.len();
        merge(&send_to_rank_0(ranks, RowBatch { keys, block }), &mut merged, sink);
        if limit.is_none() {
            break;
        }
    }
    if merged.rows > 0 {
        sink(merged);
    }
}

/// See [`Distribution::concatenate_rows`].
pub(super) fn concatenate_rows(
    ranks: &dyn Distribution,
    sink: &mut Sink<'_>,
    count: usize,
    parts: &PackRange<'_>,
) {
    let mut own = (0..count).step_by(BLOCK_ROWS).map(|first| first..count.min(first + BLOCK_ROWS));
    for (rank, blocks) in ranks.all_gather(Topic::Rows, &own.len()).into_iter().enumerate() {
        for _ in 0..blocks {
            let next = (rank == ranks.rank()).then(|| own.next()).flatten();
            let block = next.map(|rows| Block { rows: rows.len(), parts: parts(rows) });
            send_to_rank_0(ranks, block).into_iter().flatten().for_each(&mut *sink);
        }
    }
}

/// Rank 0 gets the `value` of every rank, and the other ranks get defaults.
fn send_to_rank_0<T: Default + Serialize + DeserializeOwned>(
    ranks: &dyn Distribution,
    value: T,
) -> Vec<T> {
    ranks.all_to_all(
        Topic::Rows,
        [value].into_iter().chain((1..ranks.ranks()).map(|_| T::default())),
    )
}

fn merge(batches: &[RowBatch], merged: &mut Block, sink: &mut Sink<'_>) {
    let mut order: Vec<_> = batches
        .iter()
        .enumerate()
        .flat_map(|(rank, batch)| batch.keys.iter().map(move |&key| (key, rank)))
        .collect();
    order.sort();
    let mut sources: Vec<Vec<_>> = batches
        .iter()
        .map(|batch| batch.block.parts.iter().map(|bytes| Packed(bytes)).collect())
        .collect();
    for (_, rank) in order {
        merged.parts.resize(sources[rank].len(), Vec::new());
        for (part, source) in merged.parts.iter_mut().zip(&mut sources[rank]) {
            part.extend_from_slice(source.value().unwrap_or_else(|| nests_too_deeply()));
        }
        merged.rows += 1;
        if merged.rows == BLOCK_ROWS {
            sink(std::mem::take(merged));
        }
    }
}
