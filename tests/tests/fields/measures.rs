//! Components, paths, clustering and assortativity, against adjacency matrices and known results.

use krab::prelude::*;

use crate::{Hare, assert_fails, meadow, run};

#[derive(Data, Clone)]
struct Length(f64);

type Roads = Network<Length>;

fn id(nth: usize) -> AgentId {
    AgentId::new(nth as u64)
}

fn check(
    count: usize,
    direction: Direction,
    test: impl Fn(&mut Roads, &mut ModelRng) + Copy + Send + Sync + 'static,
) -> Model {
    meadow(count, 0, move |sim| {
        sim.network::<Length>("roads", direction);
        sim.phase("test", move |mut roads: ResMut<Roads>, mut rng: ModelRng| {
            test(&mut roads, &mut rng)
        });
    })
}

const N: usize = 24;

/// Runs `test` on networks from sparse to dense, with loops.
fn on_random_networks(test: fn(&Roads)) {
    for direction in [Direction::Directed, Direction::Undirected] {
        let model = check(N, direction, move |roads, rng| {
            for _ in 0..12 {
                roads.link(
                    id(rng.random_range(0..N)),
                    id(rng.random_range(0..N)),
                    Length(rng.random_range(0..9).into()),
                );
            }
            test(roads);
        });
        assert_eq!(run(model, 12).steps_done(), 12);
    }
}

/// The Floyd–Warshall algorithm.
fn distances(length: impl Fn(AgentId, AgentId) -> Option<f64>) -> [[f64; N]; N] {
    let direct = |i, j| if i == j { 0.0 } else { length(id(i), id(j)).unwrap_or(f64::INFINITY) };
    let mut all: [[f64; N]; N] = std::array::from_fn(|i| std::array::from_fn(|j| direct(i, j)));
    for (via, (i, j)) in (0..N).flat_map(|via| pairs().map(move |pair| (via, pair))) {
        all[i][j] = all[i][j].min(all[i][via] + all[via][j]);
    }
    all
}

fn pairs() -> impl Iterator<Item = (usize, usize)> {
    (0..N).flat_map(|i| (0..N).map(move |j| (i, j)))
}

#[test]
fn paths_are_as_short_as_any() {
    on_random_networks(|roads| {
        let [hops, lengths] = [true, false].map(|is_hop| {
            distances(|a, b| roads.edge(a, b).map(|road| if is_hop { 1.0 } else { road.0 }))
        });
        for (i, j) in pairs() {
            let length = |path: &[AgentId]| {
                assert_eq!((path[0], path[path.len() - 1]), (id(i), id(j)));
                path.windows(2).map(|step| roads.edge(step[0], step[1]).unwrap().0).sum::<f64>()
            };
            let shortest = roads.shortest_path(id(i), id(j)).inspect(|path| _ = length(path));
            assert_eq!(shortest.map_or(f64::INFINITY, |path| path.len() as f64 - 1.0), hops[i][j]);
            let cheapest = roads.cheapest_path(id(i), id(j), |road| road.0);
            assert_eq!(
                cheapest.map_or([f64::INFINITY; 2], |(path, cost)| [length(&path), cost]),
                [lengths[i][j]; 2]
            );
        }
    });
    let negative = check(2, Direction::Directed, |roads, _| {
        roads.link(id(0), id(1), Length(-1.0));
        assert_eq!(roads.cheapest_path(id(0), id(1), |_| f64::INFINITY), None);
        roads.cheapest_path(id(0), id(1), |road| road.0);
    });
    assert_fails(negative, &["from 0 to 1 costs -1", "0 or more"]);
}

#[test]
fn components_are_the_agents_that_reach_each_other() {
    on_random_networks(|roads| {
        // Paths through the last four agents do not count, as they are not listed.
        let listed = Vec::from_iter((0..N - 4).rev().map(id));
        let joined = |a: AgentId, b| {
            (roads.edge(a, b).or(roads.edge(b, a)).is_some() && a.max(b) <= listed[0])
                .then_some(1.0)
        };
        let reach = distances(joined)
            .map(|row| Vec::from_iter((0..N).filter(|&j| row[j].is_finite()).map(id)));
        let mut expected = reach[..N - 4].to_vec();
        expected.sort_by_key(|component| (N - component.len(), component[0]));
        expected.dedup();
        assert_eq!(roads.connected_components(&listed), expected);
    });
}

#[test]
fn clustering_is_the_share_of_linked_pairs() {
    on_random_networks(|roads| {
        let joined =
            |i, j| i != j && roads.edge(id(i), id(j)).or(roads.edge(id(j), id(i))).is_some();
        let expected = |middle| {
            let around = Vec::from_iter(
                pairs().filter(|&(i, j)| i < j && joined(middle, i) && joined(middle, j)),
            );
            around.iter().filter(|&&(i, j)| joined(i, j)).count() as f64
                / around.len().max(1) as f64
        };
        assert!((0..N).all(|nth| roads.clustering(id(nth)) == expected(nth)));
        let mean = roads.mean_clustering(&Vec::from_iter((0..N).map(id))).unwrap();
        assert!((mean - (0..N).map(expected).sum::<f64>() / N as f64).abs() < 1e-12);
    });
}

#[test]
fn assortativity_is_the_correlation_over_the_edges() {
    on_random_networks(|roads| {
        let edges = Vec::from_iter(
            pairs()
                .map(|(i, j)| (id(i), id(j)))
                .filter(|&(a, b)| a != b && roads.edge(a, b).is_some()),
        );
        let correlation = |x: &dyn Fn(AgentId) -> f64, y: &dyn Fn(AgentId) -> f64| {
            let mean = |p, q| {
                edges.iter().map(|&(a, b)| x(a).powi(p) * y(b).powi(q)).sum::<f64>()
                    / edges.len() as f64
            };
            (mean(1, 1) - mean(1, 0) * mean(0, 1))
                / ((mean(2, 0) - mean(1, 0).powi(2)) * (mean(0, 2) - mean(0, 1).powi(2))).sqrt()
        };
        let number = |agent: AgentId| agent.get() as f64;
        assert!(
            (roads.assortativity(number).unwrap() - correlation(&number, &number)).abs() < 1e-9
        );
        let by_degree = correlation(&|agent| roads.degree(agent) as f64, &|agent| {
            roads.incoming(agent).len() as f64
        });
        assert!((roads.degree_assortativity().unwrap() - by_degree).abs() < 1e-9);
        // For two categories in an undirected network, Newman's coefficient is that correlation too.
        if roads.direction() == Direction::Undirected {
            let parity = |agent: AgentId| (agent.get() % 2) as f64;
            assert!(
                (roads.category_assortativity(|agent| agent.get() % 2).unwrap()
                    - correlation(&parity, &parity))
                .abs()
                    < 1e-9
            );
        }
        assert_eq!([roads.assortativity(|_| 0.1), roads.category_assortativity(|_| ())], [None; 2]);
    });
}

#[test]
fn a_star_is_wholly_disassortative_and_a_cycle_of_three_categories_half() {
    let star = check(9, Direction::Undirected, |roads, _| {
        assert_eq!([roads.degree_assortativity(), roads.mean_clustering(&[])], [None; 2]);
        (1..9).for_each(|leaf| _ = roads.link(id(0), id(leaf), Length(1.0)));
        assert!((roads.degree_assortativity().unwrap() + 1.0).abs() < 1e-15);
    });
    let cycle = check(3, Direction::Directed, |roads, _| {
        (0..3).for_each(|nth| _ = roads.link(id(nth), id((nth + 1) % 3), Length(1.0)));
        assert_eq!(roads.category_assortativity(|agent| agent), Some(-0.5));
    });
    assert_eq!([star, cycle].map(|model| run(model, 1).population::<Hare>()), [9, 3]);
}
