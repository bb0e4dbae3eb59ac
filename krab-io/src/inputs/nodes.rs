//! Finds the agent that each node of the networks' files stands for.

use krab_core::Error;
use krab_core::plugin::agents::MAX_AGENTS;

use super::loaded::LoadedInputs;
use super::names::{lookalikes, natural_key, number_in, numbers};
use super::network::{EdgeList, NodeListing};
use crate::base::{excerpt, file_error};

/// For each name of `list`, the id of that agent in the tables of agents.
pub(super) fn find_agents(list: &EdgeList, loaded: &LoadedInputs) -> Result<Vec<u64>, Error> {
    if list.nodes == NodeListing::Rows {
        return agents_by_row(list, loaded);
    }
    let find = |(index, name): (usize, &String)| {
        let number =
            || number_in(name)?.try_into().ok().filter(|id| loaded.ids.binary_search(id).is_ok());
        // If all agents have names, a number must be one of those names, and is not taken for an id.
        let id = loaded
            .named
            .get(name)
            .copied()
            .or_else(|| number().filter(|_| loaded.named.len() < loaded.ids.len()));
        id.ok_or_else(|| {
            let cause = format!(
                "no agent of --init has the id `{}`; add it there, or drop it here",
                excerpt(name)
            );
            list.refuse(index, &cause)
        })
    };
    list.names.iter().enumerate().map(find).collect()
}

/// A matrix counts its rows from 1 whatever the ids are, so row k is the kth agent in order of id.
fn agents_by_row(list: &EdgeList, loaded: &LoadedInputs) -> Result<Vec<u64>, Error> {
    let row = |name: &String| number_in(name).expect("the reader has checked it") as usize;
    let (rows, agents) = (list.names.iter().map(row).max().unwrap_or(0), loaded.ids.len());
    if rows != agents {
        let cause = format!(
            "it has {rows} rows, and --init has {agents} agents; give a row for each, in order of id"
        );
        return Err(file_error(&list.path, cause));
    }
    Ok(list.names.iter().map(|name| loaded.ids[row(name) - 1]).collect())
}

/// Numbers the nodes of networks that come without tables of agents. Gives the id of each name in each
/// list, and the number of agents, which the user may have `stated`.
///
/// An id is the name's rank in sorted order, so that the order of the lines plays no part.
pub(super) fn number_the_nodes(
    lists: &[&EdgeList],
    stated: Option<usize>,
    loaded: &mut LoadedInputs,
) -> Result<(Vec<Vec<u64>>, usize), Error> {
    let mut names: Vec<_> = lists.iter().flat_map(|list| &list.names).cloned().collect();
    let mut notes = Vec::new();
    let is_matrix = |list: &&EdgeList| list.nodes == NodeListing::Rows;
    if lists.iter().any(is_matrix) && !lists.iter().all(is_matrix) {
        notes.push("the rows of a matrix are the nodes 1, 2, 3 and so on; check that the other files count from 1 too".to_owned());
    }
    let (ids, count) = match numbers(&names) {
        Ok(numbers) => {
            let (ranks, count) = rank_numbers(&numbers, &names, &mut notes);
            names = numbers.iter().map(i128::to_string).collect();
            let may_lack_nodes = lists.iter().all(|list| list.nodes == NodeListing::Ends);
            match stated {
                Some(agents) if agents > count => keep_numbers(&numbers, agents, &mut notes),
                None if may_lack_nodes => {
                    notes.extend(gap_note(&numbers, count));
                    None
                }
                _ => None,
            }
            .unwrap_or((ranks, count))
        }
        Err((word, is_mixed)) => {
            notes.extend(lookalikes(&names).map(lookalike_note));
            let word = excerpt(&names[word]);
            notes.extend(is_mixed.then(|| {
                format!("the node `{word}` is no whole number, so all are taken for names")
            }));
            rank(names.iter().map(|name| natural_key(name)))
        }
    };
    if let Some(agents) = stated.filter(|&agents| agents != count) {
        let cause = format!(
            "NUM_AGENTS is {agents}, and the count of nodes is {count}; give that or leave it out, or for \
             agents without edges, number the nodes from 0 or 1 up to at most NUM_AGENTS"
        );
        return Err(file_error(&lists[0].path, cause));
    }
    loaded.warnings.extend(notes.iter().map(|note| format!("{}: {note}", lists[0].path.display())));
    if names.iter().zip(&ids).any(|(name, &id)| name != itoa::Buffer::new().format(id)) {
        loaded.named = names.into_iter().zip(ids.iter().copied()).collect();
    }
    let mut ids = ids.into_iter();
    Ok((lists.iter().map(|list| ids.by_ref().take(list.names.len()).collect()).collect(), count))
}

/// The rank of each key among the distinct ones, and how many those are.
fn rank<K: Ord>(keys: impl Iterator<Item = K>) -> (Vec<u64>, usize) {
    let mut sorted = Vec::from_iter(keys.zip(0..));
    sorted.sort_unstable();
    let (mut ranks, mut count) = (vec![0; sorted.len()], 0);
    for alike in sorted.chunk_by(|a, b| a.0 == b.0) {
        alike.iter().for_each(|&(_, index): &(K, usize)| ranks[index] = count as u64);
        count += 1;
    }
    (ranks, count)
}

fn rank_numbers(numbers: &[i128], names: &[String], notes: &mut Vec<String>) -> (Vec<u64>, usize) {
    let (ranks, count) = rank(numbers.iter().copied());
    let is_padded =
        |name: &str| name.len() > 1 && name.starts_with('0') && !name.contains(['.', ',']);
    let mut first_names = vec![None; count];
    let merged = names.iter().zip(&ranks).find_map(|(name, &rank)| {
        let first = *first_names[rank as usize].get_or_insert(name);
        (first != name && (is_padded(first) || is_padded(name))).then_some([first, name])
    });
    notes.extend(
        merged
            .map(|[a, b]| format!("`{}` and `{}` are taken for one node", excerpt(a), excerpt(b))),
    );
    (ranks, count)
}

/// Makes the numbers the ids of so many `agents`, less 1 if they count from 1 to the last agent. `None`
/// if they do not fit.
fn keep_numbers(
    numbers: &[i128],
    agents: usize,
    notes: &mut Vec<String>,
) -> Option<(Vec<u64>, usize)> {
    let greatest = numbers.iter().max().copied().unwrap_or(-1);
    let first = i128::from(greatest == agents as i128);
    let ids = numbers.iter().map(|number| {
        u64::try_from(number.checked_sub(first)?).ok().filter(|&id| id < agents as u64)
    });
    let ids = ids.collect::<Option<_>>()?;
    if greatest + 1 < agents as i128 {
        notes.push(format!(
            "its greatest node is {greatest}, so all later of the {agents} agents have no edges"
        ));
    }
    Some((ids, agents))
}

/// An edge list cannot hold a node without edges, which then leaves a gap in the numbers.
fn gap_note(numbers: &[i128], count: usize) -> Option<String> {
    let (&least, &greatest) = numbers.iter().min().zip(numbers.iter().max())?;
    let all = greatest.saturating_add((least == 0).into());
    (least >= 0 && (count as i128 + 1..=MAX_AGENTS as i128).contains(&all)).then(|| {
        format!(
            "its {count} nodes have numbers up to {greatest}, with gaps; if those are agents without edges, give \
             `--agents {all}` or their true count, and otherwise `--agents {count}`"
        )
    })
}

fn lookalike_note([a, b]: [&str; 2]) -> String {
    let accents = if a.is_ascii() && b.is_ascii() {
        ""
    } else {
        "; if they look the same, Unicode spells their accents differently"
    };
    format!("`{}` and `{}` are taken for two nodes{accents}", excerpt(a), excerpt(b))
}
