use krab::prelude::*;

use crate::network::{Web, Weight, web};
use crate::{Hare, assert_fails, assert_uniform, run};

fn generated(count: usize, direction: Direction, topology: Topology) -> Model {
    web(count, direction, move |sim| {
        sim.setup("link", move |hares: Agents<Hare>, mut web: ResMut<Web>, mut rng: ModelRng| {
            web.generate(&hares.ids(), topology, &mut rng);
            assert!(web.edges().all(|(from, to, _)| from != to));
        });
    })
}

fn degrees(model: Model) -> Vec<usize> {
    let list = |all: Agents<Hare>, web: Res<Web>| -> Vec<_> {
        all.ids().into_iter().map(|id| web.degree(id)).collect()
    };
    run(model, 0).inspect(list).unwrap()
}

#[test]
fn erdos_renyi_has_binomial_degrees_and_follows_the_seed() {
    for direction in [Direction::Directed, Direction::Undirected] {
        for (count, chance) in [(0, 0.5), (1, 1.0), (7, 1.0), (7, 0.0)] {
            let model = generated(count, direction, Topology::ErdosRenyi { chance });
            assert_eq!(degrees(model), vec![count.saturating_sub(1) * chance as usize; count]);
        }
        let model = generated(5000, direction, Topology::ErdosRenyi { chance: 0.002 });
        let all = degrees(model.clone());
        let moment = |power| all.iter().map(|&k| (k as f64 - 9.998).powi(power)).sum::<f64>() / 5e3;
        assert!(moment(1).abs() < 0.2 && (moment(2) - 9.978).abs() < 0.8, "{}", moment(2));
        assert!(all == degrees(model.clone().threads(3)) && all != degrees(model.seed(1)));
    }
}

#[test]
fn erdos_renyi_makes_every_graph_of_three_as_often() {
    let draw = |hares: Agents<Hare>, mut web: ResMut<Web>, mut rng: ModelRng| {
        let count = if web.direction() == Direction::Directed { 64 } else { 8 };
        let mut seen = Vec::new();
        assert_uniform(&(0..count).collect::<Vec<_>>(), || {
            hares.ids().into_iter().for_each(|id| web.isolate(id));
            web.generate(&hares.ids(), Topology::ErdosRenyi { chance: 0.5 }, &mut rng);
            let graph: u64 =
                web.edges().map(|(from, to, _)| 1 << (3 * from.get() + to.get())).sum();
            seen.extend((!seen.contains(&graph)).then_some(graph));
            seen.iter().position(|&known| known == graph).unwrap()
        });
    };
    for direction in [Direction::Directed, Direction::Undirected] {
        assert_eq!(run(web(3, direction, move |sim| _ = sim.phase("a", draw)), 1).steps_done(), 1);
    }
}

#[test]
fn watts_strogatz_keeps_its_edges_and_has_the_known_clustering() {
    let transitivity = |all: Agents<Hare>, web: Res<Web>| {
        assert_eq!(web.edge_count(), all.len() * 5);
        let (mut closed, mut paths) = (0, 0);
        for (middle, end, _) in web.edges().flat_map(|(a, b, data)| [(a, b, data), (b, a, data)]) {
            closed +=
                web.neighbours(middle).filter(|start| web.edge(start.0, end).is_some()).count();
            paths += web.degree(middle) - 1;
        }
        closed as f64 / paths as f64
    };
    for rewire in [0.0, 0.1, 0.5, 1.0] {
        let small_world = Topology::WattsStrogatz { degree: 10, rewire };
        let found =
            run(generated(2000, Direction::Undirected, small_world), 0).inspect(transitivity);
        // Barrat and Weigt: 3(k − 2) / 4(k − 1), times (1 − p)³.
        assert!((found.unwrap() - 2.0 / 3.0 * (1.0f64 - rewire).powi(3)).abs() < 0.02);
        assert_eq!(degrees(generated(11, Direction::Undirected, small_world)), [10; 11]);
    }
}

#[test]
fn barabasi_albert_has_the_known_degrees() {
    let all =
        degrees(generated(20_000, Direction::Undirected, Topology::BarabasiAlbert { edges: 3 }));
    assert_eq!(all.iter().sum::<usize>(), 2 * 3 * (20_000 - 3));
    for k in 3..8 {
        let share = all.iter().filter(|&&degree| degree == k).count() as f64 / 2e4;
        assert!((share - 24.0 / (k * (k + 1) * (k + 2)) as f64).abs() < 0.01, "{share} have {k}");
    }
}

#[test]
fn a_newcomer_to_a_star_with_three_leaves_picks_the_hub_half_the_time() {
    let grow = |hares: Agents<Hare>, mut web: ResMut<Web>, mut rng: ModelRng| {
        let ids = hares.ids();
        web.link_all(ids[1..4].iter().map(|&leaf| (ids[0], leaf, Weight::default())));
        let picks_hub = |_: &u32| {
            web.isolate(ids[4]);
            web.generate(&ids, Topology::BarabasiAlbert { edges: 1 }, &mut rng);
            web.edge(ids[4], ids[0]).is_some()
        };
        assert!((0..4000).filter(picks_hub).count().abs_diff(2000) < 130);
    };
    let model = web(5, Direction::Undirected, move |sim| _ = sim.phase("grow", grow));
    assert_eq!(run(model, 1).inspect(|web: Res<Web>| web.edge_count()), Ok(4));
}

#[test]
fn impossible_networks_are_refused_at_once() {
    let cases = [
        (10, Topology::ErdosRenyi { chance: f64::NAN }, "from 0 to 1"),
        (10, Topology::WattsStrogatz { degree: 3, rewire: 0.0 }, "even degree"),
        (10, Topology::WattsStrogatz { degree: 10, rewire: 0.0 }, "below the 10 agents"),
        (10, Topology::BarabasiAlbert { edges: 10 }, "fewer than the 10 agents"),
        (100_000, Topology::Complete, "not enough memory"),
    ];
    for (count, topology, remedy) in cases {
        assert_fails(
            generated(count, Direction::Undirected, topology).memory_limit(1 << 30),
            &[remedy],
        );
    }
}

/// Hares in blocks of 1,000, 3,000 and none, after `generate` has linked them.
fn in_blocks(
    direction: Direction,
    generate: fn(&mut Web, [&[AgentId]; 3], &mut ModelRng),
) -> Model {
    web(4000, direction, move |sim| {
        sim.setup("link", move |hares: Agents<Hare>, mut web: ResMut<Web>, mut rng: ModelRng| {
            let ids = hares.ids();
            generate(&mut web, [&ids[..1000], &ids[1000..], &[]], &mut rng);
            assert!(web.edges().all(|(from, to, _)| from != to));
        });
    })
}

/// Checks the mean and the variance of the number of neighbours that an agent of each block has in each block.
#[track_caller]
fn assert_contacts(model: Model, expected: [[f64; 2]; 2]) {
    let check = move |web: Res<Web>| {
        let blocks = [0..1000, 1000..4000];
        for (i, j) in [(0, 0), (0, 1), (1, 0), (1, 1)] {
            let count = |id| {
                web.neighbours(AgentId::new(id))
                    .filter(|(to, _)| blocks[j].contains(&to.get()))
                    .count() as f64
            };
            let (mean, agents) = (expected[i][j], blocks[i].clone().count() as f64);
            let moment = |power| {
                blocks[i].clone().map(|id| (count(id) - mean).powi(power)).sum::<f64>() / agents
            };
            assert!(
                moment(1).abs() <= 4.0 * (2.0 * mean / agents).sqrt(),
                "{i} to {j}: {}",
                moment(1)
            );
            assert!((moment(2) - mean).abs() <= 0.2 * mean, "{i} to {j}: {}", moment(2));
        }
    };
    let [mut one, mut several] = [1, 3].map(|threads| run(model.clone().threads(threads), 0));
    one.inspect(check).unwrap();
    assert_eq!(one.state_hash(), several.state_hash());
}

#[test]
fn blocks_have_binomial_contacts_with_each_block() {
    let undirected = in_blocks(Direction::Undirected, |web, blocks, rng| {
        web.generate_blocks(&blocks, &[[0.02, 0.001, 1.0], [0.001, 0.004, 1.0], [1.0; 3]], rng);
    });
    assert_contacts(undirected, [[19.98, 3.0], [1.0, 11.996]]);
    let directed = in_blocks(Direction::Directed, |web, blocks, rng| {
        web.generate_blocks(&blocks, &[[0.01, 0.0, 0.0], [0.005, 0.001, 0.0], [0.0; 3]], rng);
    });
    assert_contacts(directed, [[9.99, 0.0], [5.0, 2.999]]);
    for direction in [Direction::Directed, Direction::Undirected] {
        let complete = in_blocks(direction, |web, [ids, ..], rng| {
            web.generate_blocks(&[&ids[..3], &ids[3..7]], &[[1.0; 2]; 2], rng)
        });
        assert_eq!(degrees(complete)[..8], [6, 6, 6, 6, 6, 6, 6, 0]);
    }
}

#[test]
fn a_mixing_matrix_gives_its_contacts_and_is_made_reciprocal_where_edges_are_undirected() {
    let mix = |web: &mut Web, bands: [&[AgentId]; 3], rng: &mut ModelRng| {
        web.generate_mixing(&bands, &[[8.0, 3.0, 0.0], [3.0, 5.0, 0.0], [0.0; 3]], rng);
    };
    assert_contacts(in_blocks(Direction::Directed, mix), [[8.0, 3.0], [3.0, 5.0]]);
    // The first band reports 3,000 contacts with the second, and the second 9,000 with the first.
    assert_contacts(in_blocks(Direction::Undirected, mix), [[8.0, 6.0], [2.0, 5.0]]);
}

#[test]
fn a_configuration_model_has_nearly_its_degrees_and_no_preference() {
    for direction in [Direction::Directed, Direction::Undirected] {
        let model = in_blocks(direction, |web, blocks, rng| {
            web.generate_with_degrees(
                &blocks.concat(),
                &Vec::from_iter((0..4000).map(|nth| nth % 19 + 1)),
                rng,
            );
            assert!(web.degree_assortativity().unwrap().abs() < 0.03);
            assert!(web.assortativity(|id| id.get() as f64).unwrap().abs() < 0.03);
        });
        let missing = degrees(model)
            .into_iter()
            .enumerate()
            .map(|(nth, degree)| (nth % 19 + 1).checked_sub(degree).unwrap());
        assert!((1..200).contains(&missing.sum::<usize>()));
    }
}

#[test]
fn bad_matrices_and_degrees_are_refused() {
    let cases: [(fn(&mut Web, [&[AgentId]; 3], &mut ModelRng), &str); 6] = [
        (
            |web, blocks, rng| web.generate_blocks(&blocks, &[[0.0; 3]; 2], rng),
            "give 3 rows of 3 numbers",
        ),
        (
            |web, blocks, rng| web.generate_blocks(&blocks[..1], &[[1.5]], rng),
            "include 1.5; give numbers from 0 to 1",
        ),
        (
            |web, blocks, rng| web.generate_blocks(&blocks[..2], &[[0.0, 0.1], [0.2, 0.0]], rng),
            "[1][0] and [0][1] differ",
        ),
        (
            |web, blocks, rng| web.generate_mixing(&blocks[..1], &[[f64::NAN]], rng),
            "include NaN; give finite numbers",
        ),
        (
            |web, blocks, rng| web.generate_with_degrees(blocks[0], &[1], rng),
            "1000 agents have 1 degrees",
        ),
        (
            |web, blocks, rng| web.generate_with_degrees(blocks[0], &[usize::MAX; 1000], rng),
            "not enough memory",
        ),
    ];
    cases.into_iter().for_each(|(generate, words)| {
        assert_fails(in_blocks(Direction::Undirected, generate), &[words])
    });
}
