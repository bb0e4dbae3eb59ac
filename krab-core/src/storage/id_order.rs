//! Puts the rows of a kind in order of id.

use rayon::slice::ParallelSliceMut;

use super::id_index::Ids;
use crate::base::in_parallel;

/// If a kind has at least one in so many of the ids in its range, a bit for each id is quicker than a sort.
const MAX_SPARSENESS: u64 = 64;

impl Ids<'_> {
    /// All rows in the tables, in order of id.
    pub(crate) fn rows_by_id(self) -> Vec<u32> {
        let extend = |(count, least, most): (usize, u64, u64), id: u64| {
            (count + 1, least.min(id), most.max(id))
        };
        let (count, least, most) =
            self.with_rows().map(|(id, _)| id.0).fold((0, u64::MAX, 0), extend);
        if count == 0 || most - least > MAX_SPARSENESS * count as u64 {
            let mut agents = Vec::from_iter(self.with_rows());
            in_parallel(count, || agents.par_sort_unstable_by_key(|&(id, _)| id));
            return agents.into_iter().map(|(_, row)| row).collect();
        }
        // For each 32 ids, a bit for each that is there, and how many come before them.
        let mut words = vec![[0_u32; 2]; ((most - least) / 32 + 1) as usize];
        let place = |id: u64| (((id - least) / 32) as usize, 1 << ((id - least) % 32));
        self.with_rows().map(|(id, _)| place(id.0)).for_each(|(word, bit)| words[word][0] |= bit);
        (1..words.len())
            .for_each(|word| words[word][1] = words[word - 1][1] + words[word - 1][0].count_ones());
        let mut rows = vec![0; count];
        self.with_rows().for_each(|(id, row)| {
            let (word, bit) = place(id.0);
            rows[(words[word][1] + (words[word][0] & (bit - 1)).count_ones()) as usize] = row;
        });
        rows
    }
}
