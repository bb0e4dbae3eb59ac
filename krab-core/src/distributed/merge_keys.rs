//! Puts the births of all ranks in one order, without any rank seeing them all.
//!
//! Each rank merges one range of keys from all ranks, and sends back where each key falls in the
//! merged order.

use crate::base::{Error, ErrorKind, fail};
use crate::context::{Distribution, Topic};

/// Each rank shares this many of its keys, from which the ranges are chosen.
const SAMPLES: usize = 32;

/// See [`Distribution::merge_keys`].
pub(super) fn merge_keys(
    ranks: &dyn Distribution,
    keys: &[u64],
    take: &mut dyn FnMut(usize, u32),
) -> usize {
    let samples: Vec<_> =
        keys.iter().step_by(keys.len().div_ceil(SAMPLES).max(1)).copied().collect();
    let all = ranks.all_gather(Topic::Births, &(keys.len(), samples));
    let total: usize = all.iter().map(|one| one.0).sum();
    if u32::try_from(total).is_err() {
        fail(Error::new(
            ErrorKind::Capacity,
            format!("{total} births in one step are over the limit of {}", u32::MAX),
        ));
    }
    if total == 0 {
        return 0;
    }
    let mut rest = keys;
    let ends = range_ends(&all, total)
        .into_iter()
        .map(|end| keys.partition_point(|&key| key < end))
        .chain([keys.len()]);
    let runs: Vec<_> = ends
        .map(|end| rest.split_off(..end + rest.len() - keys.len()).expect("the ends ascend"))
        .collect();
    let lists = ranks.exchange(Topic::Births, runs.iter().map(|run| delta_encode(run)).collect());
    let places = merged_places(lists.iter().map(|list| delta_decode(list)).collect());

    let count = places.iter().map(Vec::len).sum::<usize>() as u32;
    let replies = places.iter().map(|places| {
        Vec::from_iter(places.iter().chain([&count]).map(|place| place.to_le_bytes()))
            .into_flattened()
    });
    let (mut index, mut first) = (0, 0);
    for reply in ranks.exchange(Topic::Births, replies.collect()) {
        let (count, places) = reply.as_chunks().0.split_last().expect("a reply ends in its count");
        for &place in places {
            take(index, first + u32::from_le_bytes(place));
            index += 1;
        }
        first += u32::from_le_bytes(*count);
    }
    total
}

/// Where the range of each rank but the last ends, so that each gets about as many keys.
fn range_ends(all: &[(usize, Vec<u64>)], total: usize) -> Vec<u64> {
    let weighted = all.iter().flat_map(|(count, samples)| {
        samples.iter().map(|&key| (key, *count as f64 / samples.len() as f64))
    });
    let mut weighted: Vec<_> = weighted.collect();
    weighted.sort_by_key(|sample| sample.0);
    let (mut ends, mut below) = (Vec::new(), 0.0);
    for (key, weight) in weighted {
        ends.resize(((below / total as f64 * all.len() as f64) as usize).min(all.len() - 1), key);
        below += weight;
    }
    ends.resize(all.len() - 1, u64::MAX);
    ends
}

/// Encodes each key as its difference from the previous key, in four bytes. Where the difference
/// does not fit, it writes `u32::MAX` and then the key itself in eight bytes.
fn delta_encode(keys: &[u64]) -> Vec<u8> {
    let (mut words, mut last) = (Vec::with_capacity(keys.len() + 3), 0);
    for &key in keys {
        match u32::try_from(key - std::mem::replace(&mut last, key)) {
            Ok(gap) if gap < u32::MAX => words.push(gap.to_le_bytes()),
            _ => words.extend([u32::MAX, key as u32, (key >> 32) as u32].map(u32::to_le_bytes)),
        }
    }
    words.into_flattened()
}

fn delta_decode(bytes: &[u8]) -> Vec<u64> {
    let mut words = bytes.as_chunks().0.iter().map(|&word| u64::from(u32::from_le_bytes(word)));
    let (mut keys, mut key) = (Vec::with_capacity(words.len()), 0);
    while let Some(gap) = words.next() {
        key = match gap == u64::from(u32::MAX) {
            false => key + gap,
            true => words.next().unwrap_or(0) | words.next().unwrap_or(0) << 32,
        };
        keys.push(key);
    }
    keys
}

/// For each key of each list, its index in the merge of all the lists.
fn merged_places(lists: Vec<Vec<u64>>) -> Vec<Vec<u32>> {
    merge(lists).1
}

/// The merged keys, and the result of [`merged_places`]. For a single list, the second is empty.
fn merge(mut lists: Vec<Vec<u64>>) -> (Vec<u64>, Vec<Vec<u32>>) {
    if let [only] = &mut lists[..] {
        return (std::mem::take(only), Vec::new());
    }
    let second_half = lists.split_off(lists.len() / 2);
    let [(a, a_places), (b, b_places)] = [lists, second_half].map(merge);
    let (mut keys, mut from_a, mut from_b) =
        (vec![0; a.len() + b.len()], vec![0; a.len()], vec![0; b.len()]);
    let (mut i, mut j) = (0, 0);
    // Branch-free, as the processor cannot predict which list has the next key.
    while i < a.len() && j < b.len() {
        let is_a = a[i] < b[j];
        (keys[i + j], from_a[i], from_b[j]) = (a[i].min(b[j]), (i + j) as u32, (i + j) as u32);
        (i, j) = (i + usize::from(is_a), j + usize::from(!is_a));
    }
    let rest = a[i..].iter().zip(&mut from_a[i..]).chain(b[j..].iter().zip(&mut from_b[j..]));
    for (place, (&key, slot)) in (i + j..).zip(rest) {
        (keys[place], *slot) = (key, place as u32);
    }
    let compose = |mut places: Vec<Vec<u32>>, merged: Vec<u32>| {
        places.iter_mut().flatten().for_each(|place| *place = merged[*place as usize]);
        if places.is_empty() { vec![merged] } else { places }
    };
    let mut places = compose(a_places, from_a);
    places.extend(compose(b_places, from_b));
    (keys, places)
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::base::Key;

    #[test]
    fn places_are_those_of_a_sort_and_keys_survive_the_way() {
        for ranks in 2..8u64 {
            let mut rng = Key::new(0).stream(ranks);
            let mut list = |rank| {
                let count = rng.random_range(0..40);
                let mut keys = Vec::from_iter(
                    (0..count)
                        .map(|_| (rng.random::<u64>() >> rng.random_range(4..62)) * ranks + rank),
                );
                keys.sort_unstable();
                keys
            };
            let lists: Vec<_> = (0..ranks).map(&mut list).collect();
            assert!(lists.iter().all(|list| delta_decode(&delta_encode(list)) == *list));
            let mut sorted = lists.concat();
            sorted.sort_unstable();
            let places = merged_places(lists.clone()).concat();
            assert!(places.iter().map(|&place| sorted[place as usize]).eq(lists.concat()));
            assert_eq!(std::collections::BTreeSet::from_iter(&places).len(), sorted.len());
        }
    }
}
