use std::collections::{BTreeMap, BTreeSet};

use krab::Is;
use krab::bevy_ecs::prelude::Query;
use krab::petgraph::algo::dijkstra;
use krab::petgraph::graph::{DiGraph, NodeIndex, UnGraph};
use krab::prelude::*;

use crate::{Hare, Score, assert_fails, assert_reproducible, assert_uniform, meadow, run, sorted};

#[derive(Data, Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Weight(u64);

pub(crate) type Web = Network<Weight>;

/// Every edge, and both ways of an undirected one.
#[derive(Resource, Default)]
struct Ledger {
    is_directed: bool,
    edges: BTreeMap<(AgentId, AgentId), Weight>,
}

impl Ledger {
    fn set(&mut self, from: AgentId, to: AgentId, weight: Option<Weight>) -> Option<Weight> {
        let old = self.edges.get(&(from, to)).copied();
        for ends in [(from, to), if self.is_directed { (from, to) } else { (to, from) }] {
            self.edges.remove(&ends);
            self.edges.extend(weight.map(|weight| (ends, weight)));
        }
        old
    }
}

pub(crate) fn web(
    count: usize,
    direction: Direction,
    declare: impl Fn(&mut Builder) + Send + Sync + 'static,
) -> Model {
    meadow(count, 0, move |sim| declare(sim.network::<Weight>("web", direction)))
}

fn id(number: u64) -> AgentId {
    AgentId::new(number)
}

fn change_at_once(
    hares: Agents<Hare>,
    mut web: ResMut<Web>,
    mut ledger: ResMut<Ledger>,
    mut rng: ModelRng,
) {
    let ids = hares.ids();
    let mut edge = || {
        let [from, to] = [(); 2].map(|()| ids[rng.random_range(0..ids.len())]);
        (from, to, Weight(rng.random_range(0..1000)))
    };
    let many: Vec<_> = (0..ids.len()).map(|_| edge()).collect();
    many.iter().for_each(|&(from, to, weight)| _ = ledger.set(from, to, Some(weight)));
    web.link_all(many.iter().copied());
    for (from, to, weight) in
        (0..ids.len().min(200)).map(|i| if i % 2 == 0 { edge() } else { many[i] })
    {
        match weight.0 % 20 {
            0 => {
                web.isolate(from);
                ledger.edges.retain(|ends, _| ends.0 != from && ends.1 != from);
            }
            1..9 => assert_eq!(web.unlink(from, to), ledger.set(from, to, None)),
            _ => assert_eq!(web.link(from, to, weight), ledger.set(from, to, Some(weight))),
        }
    }
    assert_eq!(
        web.par_each(|_, weight| {
            weight.0 += 1;
            true
        }),
        web.edge_count()
    );
    ledger.edges.values_mut().for_each(|weight| weight.0 += 1);
}

/// Each agent links to a near id, which may be dead, cuts its first edge, and may die or breed.
fn change_in_a_pass(mut hares: Agents<Hare, &Cell>, web: Res<Web>, mut ledger: ResMut<Ledger>) {
    let target = |me: AgentId| id(me.get().saturating_sub(me.get() % 5));
    for me in hares.ids() {
        ledger.set(me, target(me), Some(Weight(me.get())));
        web.neighbours(me).next().map(|(first, _)| ledger.set(me, first, None));
    }
    hares.par_each(|me, &cell| {
        me.link(target(me.id()), Weight(me.id().get()));
        web.neighbours(me.id()).take(1).for_each(|(first, _)| me.unlink::<Weight>(first));
        match me.rng().random_range(0..9) {
            0 if me.id().get() > 0 => me.die(),
            1 => me.spawn(Hare(cell, Score(0))),
            _ => {}
        }
    });
    ledger.edges.retain(|ends, _| hares.get(ends.0).is_some() && hares.get(ends.1).is_some());
}

fn audit(hares: Agents<Hare>, web: Res<Web>, ledger: Res<Ledger>) {
    let all = || ledger.edges.iter().map(|(&(from, to), weight)| (from, to, weight));
    let once: Vec<_> = all().filter(|edge| ledger.is_directed || edge.0 <= edge.1).collect();
    assert_eq!(web.edges().collect::<Vec<_>>(), once);
    assert_eq!(web.edge_count(), once.len());
    assert_eq!(web.sum(|_, _, weight| weight.0), once.iter().map(|edge| edge.2.0).sum::<u64>());
    assert!(all().all(|(from, to, weight)| web.edge(from, to) == Some(weight)));

    let ids = hares.ids();
    let outgoing =
        ids.iter().flat_map(|&from| web.neighbours(from).map(move |(to, w)| (from, to, w)));
    assert!(outgoing.eq(all()));
    let incoming =
        ids.iter().flat_map(|&to| web.incoming(to).map(move |(from, w)| (from, to, w.0)));
    assert!(sorted(incoming).into_iter().eq(all().map(|(from, to, weight)| (from, to, weight.0))));

    let graph: DiGraph<_, _> = web.to_petgraph(&ids);
    for start in (0..ids.len()).step_by(ids.len().div_ceil(5)) {
        let hops = dijkstra(&graph, NodeIndex::new(start), None, |_| 1u32);
        let near = hops.iter().filter(|(_, hops)| (1..=3).contains(*hops));
        let near = sorted(near.map(|(&node, &hops)| (hops, graph[node])));
        assert!(
            web.within(ids[start], 3).into_iter().eq(near.into_iter().map(|(hops, id)| (id, hops)))
        );
    }
}

#[test]
fn random_changes_and_deaths_agree_with_a_plain_ledger() {
    for (count, direction) in [1, 6, 60, 3000]
        .into_iter()
        .flat_map(|count| [(count, Direction::Directed), (count, Direction::Undirected)])
    {
        let model = web(count, direction, move |sim| {
            let is_directed = direction == Direction::Directed;
            sim.resource("ledger", Ledger { is_directed, ..Ledger::default() });
            sim.phase("at_once", change_at_once).phase("audit", audit);
            sim.phase("in_a_pass", change_in_a_pass).phase("audit_again", audit);
        });
        assert_reproducible(model, if count < 100 { 12 } else { 3 });
    }
}

#[test]
fn two_hops_come_nearest_first_and_a_random_neighbour_is_any() {
    let look = |mut web: ResMut<Web>, mut rng: ModelRng| {
        web.link_all([(id(5), id(9), Weight(0)), (id(9), id(1), Weight(0))]);
        assert_eq!(web.within(id(5), 2), [(id(9), 1), (id(1), 2)]);
        assert_uniform(&[id(1), id(5)], || web.random_neighbour(id(9), &mut rng).unwrap().0);
        assert_eq!(web.random_neighbour(id(0), &mut rng), None);
    };
    let model = web(10, Direction::Undirected, move |sim| _ = sim.phase("look", look));
    assert_eq!(run(model, 1).inspect(|web: Res<Web>| web.edge_count()), Ok(2));
}

#[test]
fn each_edge_draws_its_own_numbers_which_both_ends_see() {
    let model = web(80, Direction::Undirected, |sim| {
        sim.phase("weigh", |hares: Agents<Hare>, mut web: ResMut<Web>, mut rng: ModelRng| {
            web.generate(&hares.ids(), Topology::Complete, &mut rng);
            web.par_each(|edge, weight| weight.0 = edge.rng().random());
            assert_eq!(
                web.edges().map(|edge| edge.2.0).collect::<BTreeSet<_>>().len(),
                80 * 79 / 2
            );
            assert!(web.edges().all(|(from, to, weight)| web.edge(to, from) == Some(weight)));
        });
    });
    assert_reproducible(model, 1);
}

#[test]
fn every_way_to_die_takes_the_edges_along() {
    use krab::bevy_ecs::prelude::{Commands, Entity};

    #[derive(Data, Clone)]
    struct Doom;

    let deaths: [fn(&mut Builder); 5] = [
        |sim| _ = sim.phase("a", |mut all: Agents<Hare>| _ = all.kill(id(1))),
        |sim| _ = sim.phase("a", |mut all: Agents<Hare>| all.par_each(|me, ()| me.kill(id(1)))),
        |sim| _ = sim.phase("a", |mut scene: Scene| _ = scene.kill(id(1))),
        |sim| {
            sim.event("doom", |_: Event<Doom>, mut scene: Scene| _ = scene.kill(id(1)));
            sim.setup("plan", |mut agenda: Agenda| _ = agenda.schedule(When::at(0.5), Doom));
        },
        |sim| {
            sim.phase("a", |all: Query<(Entity, &Is<Hare>)>, mut commands: Commands| {
                let doomed = all.iter().filter(|(_, hare)| hare.id() == id(1));
                doomed.for_each(|(entity, _)| commands.entity(entity).despawn());
            });
        },
    ];
    for death in deaths {
        let model = web(3, Direction::Directed, move |sim| {
            death(sim.setup(
                "link",
                |hares: Agents<Hare>, mut web: ResMut<Web>, mut rng: ModelRng| {
                    web.generate(&hares.ids(), Topology::Complete, &mut rng);
                },
            ));
        });
        let ends = |web: Res<Web>| sorted(web.edges().map(|(from, to, _)| (from.get(), to.get())));
        assert_eq!(run(model, 1).inspect(ends), Ok(vec![(0, 2), (2, 0)]));
    }
}

#[test]
fn a_graph_of_petgraph_comes_back_the_same() {
    for direction in [Direction::Directed, Direction::Undirected] {
        let convert = move |hares: Agents<Hare>, mut web: ResMut<Web>| {
            let edges = [(0, 1, Weight(5)), (2, 1, Weight(6)), (3, 3, Weight(7))];
            web.link_petgraph(&UnGraph::<(), _>::from_edges(edges), |node| id(node.index() as u64));
            assert_eq!(web.edge_count(), if direction == Direction::Directed { 5 } else { 3 });
            let back: DiGraph<_, _> = web.to_petgraph(&hares.ids()[..3]);
            let list = back
                .raw_edges()
                .iter()
                .map(|e| (e.source().index(), e.target().index(), e.weight.0));
            assert_eq!(sorted(list), [(0, 1, 5), (1, 0, 5), (1, 2, 6), (2, 1, 6)]);
        };
        assert_eq!(
            run(web(4, direction, move |sim| _ = sim.phase("a", convert)), 1).steps_done(),
            1
        );
    }
}

#[test]
fn edges_are_part_of_the_state_and_their_history_is_not() {
    let hash = |change: fn(&mut Web)| {
        let change = move |mut web: ResMut<Web>| change(&mut web);
        run(web(3, Direction::Undirected, move |sim| _ = sim.setup("a", change)), 0).state_hash()
    };
    let one_edge = hash(|web| _ = web.link(id(0), id(1), Weight(0)));
    assert_ne!(one_edge, hash(|web| _ = web.link(id(0), id(1), Weight(1))));
    assert_ne!(one_edge, hash(|web| _ = web.link(id(0), id(2), Weight(0))));
    let cut = hash(|web| {
        web.link_all([(id(2), id(1), Weight(0)), (id(1), id(0), Weight(0))]);
        web.unlink(id(1), id(2));
    });
    assert_eq!(one_edge, cut);
}

#[test]
fn mistakes_name_the_cause_and_the_remedy() {
    for unborn in [3, u64::MAX] {
        let link = move |mut web: ResMut<Web>| _ = web.link(id(0), id(unborn), Weight(0));
        let model = web(3, Direction::Directed, move |sim| _ = sim.phase("link", link));
        assert_fails(model, &["`web`", &format!("agent {unborn}, who has not been born")]);
    }
    let link = |mut hares: Agents<Hare>| hares.par_each(|me, ()| me.link(id(0), Weight(0)));
    assert_fails(meadow(1, 0, move |sim| _ = sim.phase("link", link)), &["sim.network::<Weight>("]);
}
