//! Many changes at one hub or huge group, against a sorted set.

use std::collections::{BTreeMap, BTreeSet};

use krab::prelude::*;

use crate::{Hare, meadow, run};

#[derive(Data, Clone, Debug, PartialEq)]
struct Tie(u32);

const HARES: u64 = 6000;

/// How likely a change adds something, and how likely the whole list is read after it.
const STAGES: [(f64, f64); 4] = [(0.9, 0.0005), (0.5, 0.01), (0.6, 0.0), (0.05, 0.001)];

#[test]
fn a_hub_keeps_its_edges_through_long_runs_of_changes() {
    for direction in [Direction::Directed, Direction::Undirected] {
        let change = move |mut ties: ResMut<Network<Tie>>, mut rng: ModelRng| {
            let (hub, mut expected) = (AgentId::new(HARES), BTreeMap::new());
            for (adds, reads) in STAGES {
                for nth in 0..8000 {
                    let other = AgentId::new(rng.random_range(0..HARES));
                    match (rng.random_bool(adds), nth % 2) {
                        (true, _) => assert_eq!(
                            ties.link(hub, other, Tie(nth)),
                            expected.insert(other, Tie(nth))
                        ),
                        (false, 0) => assert_eq!(ties.unlink(hub, other), expected.remove(&other)),
                        (false, _) => _ = (ties.isolate(other), expected.remove(&other)),
                    }
                    assert_eq!(
                        (ties.degree(hub), ties.edge(hub, other)),
                        (expected.len(), expected.get(&other))
                    );
                    if rng.random_bool(reads) {
                        assert!(
                            ties.neighbours(hub).eq(expected.iter().map(|(id, tie)| (*id, tie)))
                        );
                    }
                }
                ties.par_each(|_, tie| tie.0 += 1);
                expected.values_mut().for_each(|tie| tie.0 += 1);
                assert_eq!(ties.edge_count(), expected.len());
                assert!(expected.iter().all(|(id, tie)| ties.incoming(id).eq([(hub, tie)])));
            }
        };
        let model = meadow(HARES as usize, 1, move |sim| {
            _ = sim.network::<Tie>("ties", direction).phase("change", change)
        });
        assert_eq!(run(model, 1).steps_done(), 1);
    }
}

#[test]
fn so_do_a_huge_group_and_an_agent_in_very_many() {
    let change = |mut groups: ResMut<Groups<Tie>>, mut rng: ModelRng| {
        let (busy, mut members, mut memberships) =
            (AgentId::new(HARES), BTreeSet::new(), BTreeSet::new());
        groups.create_all((0..=HARES).map(|_| (None::<AgentId>, Tie(0))));
        let huge = GroupId::new(HARES);
        for (adds, reads) in STAGES {
            for _ in 0..8000 {
                let number = rng.random_range(0..HARES);
                let (hare, group) = (AgentId::new(number), GroupId::new(number));
                if rng.random_bool(adds) {
                    assert_eq!(
                        [groups.join(hare, huge), groups.join(busy, group)],
                        [members.insert(hare), memberships.insert(group)]
                    );
                } else {
                    assert_eq!(
                        [groups.leave(hare, huge), groups.leave(busy, group)],
                        [members.remove(&hare), memberships.remove(&group)]
                    );
                }
                assert_eq!(groups.member_count(huge), members.len());
                if rng.random_bool(reads) {
                    assert!(
                        groups.members(huge).iter().eq(&members)
                            && groups.groups_of(busy).iter().eq(&memberships)
                    );
                }
            }
        }
        groups.dissolve(huge);
        assert!(members.iter().all(|hare| groups.groups_of(hare).is_empty()));
        assert_eq!(groups.sum(|members, _| members.len()), memberships.len() as u64);
    };
    let model = meadow(HARES as usize, 1, move |sim| {
        _ = sim.groups::<Tie>("groups").phase("change", change)
    });
    assert_eq!(run(model, 1).steps_done(), 1);
}

#[test]
fn requests_and_deaths_reach_a_hub_and_a_huge_group() {
    let model = meadow(HARES as usize, 0, |sim| {
        sim.network::<Tie>("ties", Direction::Undirected).groups::<Tie>("groups");
        sim.setup("join", |mut hares: Agents<Hare>, mut groups: ResMut<Groups<Tie>>| {
            let group = groups.create(None::<AgentId>, Tie(0));
            hares.par_each(|me, ()| {
                me.join::<Tie>(group);
                me.link(AgentId::new(0), Tie(0));
            });
        });
        sim.phase("part", |mut hares: Agents<Hare>| {
            hares.par_each(|me, ()| match me.id().get() % 3 {
                0 => {}
                1 => me.die(),
                _ => {
                    me.leave::<Tie>(GroupId::new(0));
                    me.unlink::<Tie>(AgentId::new(0));
                }
            });
        });
    });
    let left = |ties: Res<Network<Tie>>, groups: Res<Groups<Tie>>| {
        let linked = ties.neighbours(AgentId::new(0)).map(|(id, _)| id);
        (Vec::from_iter(linked), groups.members(GroupId::new(0)).to_vec(), ties.edge_count())
    };
    let expected = Vec::from_iter((0..HARES).step_by(3).map(AgentId::new));
    assert_eq!(run(model, 1).inspect(left), Ok((expected.clone(), expected, 2000)));
}
