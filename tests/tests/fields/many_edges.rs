//! Networks with enough edges to be packed, against a sorted map and a plain generator.

use std::collections::BTreeMap;

use krab::prelude::*;

use crate::{Hare, meadow, run};

#[derive(Data, Clone, Default, Debug, PartialEq)]
struct Weight(u32);

/// It owns memory, and so is not packed.
#[derive(Data, Clone, Debug, PartialEq)]
struct Label(String);

fn check_changes<E: krab::Data + Clone + PartialEq + std::fmt::Debug>(
    direction: Direction,
    spacing: usize,
    data: fn(u32) -> E,
) {
    let change = move |hares: Agents<Hare>, mut network: ResMut<Network<E>>, mut rng: ModelRng| {
        let (ids, mut expected) = (hares.ids(), BTreeMap::new());
        let key = |from, to| {
            if direction == Direction::Directed || from < to { (from, to) } else { (to, from) }
        };
        // Squaring makes hubs of the first few.
        let mut draw = || ids[(rng.random::<f64>().powi(2) * 5000.0) as usize * spacing];
        for _ in 0..2 {
            let edges: Vec<_> = (0..17_000).map(|nth| (draw(), draw(), data(nth))).collect();
            expected.extend(edges.iter().map(|(from, to, data)| (key(*from, *to), data.clone())));
            network.link_all(edges);
            for nth in 0..3000 {
                let (from, new) = (draw(), draw());
                let Some(old) = network.neighbours(from).last().map(|(old, _)| old) else {
                    continue;
                };
                if nth % 2 == 0 {
                    assert_eq!(network.unlink(from, old), expected.remove(&key(from, old)));
                } else if network.rewire(from, old, new) {
                    let moved = expected.remove(&key(from, old)).unwrap();
                    assert_eq!(expected.insert(key(from, new), moved), None);
                } else {
                    assert!(new == from || expected.contains_key(&key(from, new)));
                }
            }
            assert!(
                network.edges().eq(expected.iter().map(|(&(from, to), data)| (from, to, data)))
            );
            assert_eq!(network.edge_count(), expected.len());
            assert!(
                expected
                    .iter()
                    .all(|(&(from, to), data)| network.incoming(to).any(|end| end == (from, data)))
            );
        }
    };
    run(
        meadow(5000 * spacing, 0, move |sim| {
            _ = sim.network::<E>("edges", direction).phase("change", change)
        }),
        1,
    );
}

#[test]
fn changes_equal_those_of_a_sorted_map() {
    check_changes(Direction::Undirected, 1, Weight);
    check_changes(Direction::Directed, 1, |nth| Label(nth.to_string()));
    // The ids are too far apart for an array.
    check_changes(Direction::Undirected, 12, Weight);
}

#[test]
fn a_random_network_takes_one_draw_for_each_edge_and_one_more() {
    for (count, chance, direction) in [
        (3000, 0.005, Direction::Undirected),
        (400, 0.3, Direction::Directed),
        (9, 1.0, Direction::Undirected),
        (50, 0.0, Direction::Directed),
        (0, 0.5, Direction::Directed),
    ] {
        let check = move |hares: Agents<Hare>, mut network: ResMut<Network<Weight>>| {
            let [mut ours, mut plain] =
                [(); 2].map(|()| krab_core::plugin::random::stream(1, "edges", 0));
            network.generate(&hares.ids(), Topology::ErdosRenyi { chance }, &mut ours);

            let partners = |from| {
                (0..if direction == Direction::Directed { count } else { from })
                    .filter(move |&to| to != from)
            };
            let mut pairs = (0..count).flat_map(|from| partners(from).map(move |to| (from, to)));
            let mut skip = || (1.0 - plain.random::<f64>()).ln() / (-chance).ln_1p();
            let edges: Vec<_> = std::iter::from_fn(|| pairs.nth(skip() as usize)).collect();
            assert_eq!(network.edge_count(), edges.len());
            assert!(
                edges.iter().all(|&(from, to)| network
                    .edge(AgentId::new(from), AgentId::new(to))
                    .is_some())
            );
            assert_eq!(ours.random::<u64>(), plain.random::<u64>());
        };
        run(
            meadow(count as usize, 0, move |sim| {
                _ = sim.network::<Weight>("edges", direction).phase("check", check)
            }),
            1,
        );
    }
}
