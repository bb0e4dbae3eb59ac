use std::collections::{BTreeMap, BTreeSet};

use krab::prelude::*;
use krab::rand::SeedableRng;
use krab::rand::rngs::Xoshiro256PlusPlus;

use crate::{Hare, Score, assert_fails, assert_reproducible, assert_uniform, meadow, run};

#[derive(Data)]
struct Warren(u64);

type Warrens = Groups<Warren>;

#[derive(Resource, Default)]
struct Ledger(BTreeMap<GroupId, (BTreeSet<AgentId>, u64)>);

fn change_at_once(
    hares: Agents<Hare>,
    mut warrens: ResMut<Warrens>,
    mut ledger: ResMut<Ledger>,
    mut rng: ModelRng,
) {
    let (ids, ledger) = (hares.ids(), &mut ledger.0);
    for _ in 0..ids.len() {
        let members = [(); 3].map(|()| ids[rng.random_range(0..ids.len())]);
        let newest = warrens.create(members, Warren(0));
        ledger.insert(newest, (members.into(), 0));
        let (hare, group) = (members[0], GroupId::new(rng.random_range(0..=newest.get())));
        let known = ledger.get_mut(&group).map(|group| &mut group.0);
        match rng.random_range(0..3) {
            0 => assert_eq!(warrens.join(hare, group), known.is_some_and(|all| all.insert(hare))),
            1 => assert_eq!(warrens.leave(hare, group), known.is_some_and(|all| all.remove(&hare))),
            _ => {
                assert_eq!(warrens.dissolve(group).map(|w| w.0), ledger.remove(&group).map(|w| w.1))
            }
        }
    }
    warrens.par_each(|group, warren| warren.0 += group.members().len() as u64);
    ledger.values_mut().for_each(|(members, total)| *total += members.len() as u64);
}

/// Each agent leaves its first group, joins the group with its own number, and may die or breed.
fn change_in_a_pass(
    mut hares: Agents<Hare, &Cell>,
    warrens: Res<Warrens>,
    mut ledger: ResMut<Ledger>,
) {
    let own = |me: AgentId| GroupId::new(me.get() / 2);
    for me in hares.ids() {
        warrens.groups_of(me).first().map(|first| ledger.0.get_mut(first).unwrap().0.remove(&me));
        ledger.0.get_mut(&own(me)).map(|group| group.0.insert(me));
    }
    hares.par_each(|me, &cell| {
        warrens.groups_of(me.id()).iter().take(1).for_each(|&first| me.leave::<Warren>(first));
        me.join::<Warren>(own(me.id()));
        match me.rng().random_range(0..9) {
            0 if me.id().get() > 0 => me.die(),
            1 => me.spawn(Hare(cell, Score(0))),
            _ => {}
        }
    });
    ledger.0.values_mut().for_each(|group| group.0.retain(|&id| hares.get(id).is_some()));
}

fn audit(hares: Agents<Hare>, warrens: Res<Warrens>, ledger: Res<Ledger>) {
    let expected =
        ledger.0.iter().map(|(&id, group)| (id, Vec::from_iter(group.0.clone()), group.1));
    assert!(warrens.iter().map(|(id, members, data)| (id, members.to_vec(), data.0)).eq(expected));
    assert_eq!(warrens.group_count(), ledger.0.len());
    assert_eq!(
        warrens.sum(|_, warren| warren.0),
        ledger.0.values().map(|group| group.1).sum::<u64>()
    );
    for hare in hares.ids().into_iter().take(60) {
        let own = || ledger.0.iter().filter(|(_, group)| group.0.contains(&hare));
        assert!(own().map(|(id, _)| id).eq(warrens.groups_of(hare)));
        let others = own().flat_map(|(_, group)| &group.0).filter(|&&other| other != hare);
        let others = Vec::from_iter(others.copied().collect::<BTreeSet<_>>());
        assert_eq!(Vec::from_iter(warrens.neighbours(hare)), others);
        let [mut one, mut twin] = [(); 2].map(|()| Xoshiro256PlusPlus::seed_from_u64(hare.get()));
        let nth = (u128::from(twin.next_u64()) * others.len() as u128) >> 64;
        assert_eq!(warrens.random_neighbour(hare, &mut one), others.get(nth as usize).copied());
    }
}

#[test]
fn random_changes_and_deaths_agree_with_a_plain_ledger() {
    for count in [1, 8, 2500] {
        let model = meadow(count, 0, |sim| {
            sim.groups::<Warren>("warrens").resource("ledger", Ledger::default());
            sim.phase("at_once", change_at_once).phase("audit", audit);
            sim.phase("in_a_pass", change_in_a_pass).phase("audit_again", audit);
        });
        assert_reproducible(model, 4);
    }
}

#[test]
fn a_random_member_is_any_and_an_unknown_group_is_refused() {
    let look = |hares: Agents<Hare>, mut warrens: ResMut<Warrens>, mut rng: ModelRng| {
        let group = warrens.create(hares.ids(), Warren(0));
        assert_uniform(&hares.ids(), || warrens.random_member(group, &mut rng).unwrap());
    };
    let model = meadow(4, 0, move |sim| _ = sim.groups::<Warren>("warrens").phase("look", look));
    assert_eq!(run(model, 1).steps_done(), 1);

    let join = |mut all: Agents<Hare>| all.par_each(|me, ()| me.join::<Warren>(GroupId::new(0)));
    let model = meadow(1, 0, move |sim| _ = sim.groups::<Warren>("warrens").phase("join", join));
    assert_fails(model, &["`warrens` has no group 0", "`create`"]);
}

#[test]
fn many_groups_at_once_equal_one_after_the_other() {
    // Members repeat and are in several groups, one group is huge, and with a wide spacing their ids are far apart.
    let state = |is_at_once: bool, spacing: u64| {
        let create = move |mut warrens: ResMut<Warrens>, mut rng: ModelRng| {
            let mut group = |nth: u64| {
                let size = if nth == 700 { 2000 } else { rng.random_range(0..9) };
                (
                    Vec::from_iter(
                        (0..size)
                            .map(|_| AgentId::new(spacing * rng.random_range(0..20_000 / spacing))),
                    ),
                    Warren(nth),
                )
            };
            let groups = (0..3000 / spacing).map(&mut group);
            match is_at_once {
                true => warrens.create_all(groups),
                false => groups.for_each(|(members, data)| _ = warrens.create(members, data)),
            }
            warrens
                .ids()
                .into_iter()
                .filter(|id| id.get() % 4 > 0)
                .for_each(|id| _ = warrens.dissolve(id));
        };
        let cull = |mut hares: Agents<Hare>| _ = hares.kill(AgentId::new(0));
        let model = meadow(20_000, 0, move |sim| {
            _ = sim.groups::<Warren>("warrens").setup("cull", cull).phase("create", create)
        });
        let mut sim = run(model.threads(3), 3);
        let memberships = |hares: Agents<Hare>, warrens: Res<Warrens>| {
            let mut expected = Vec::from_iter(
                warrens
                    .iter()
                    .flat_map(|(group, members, _)| members.iter().map(move |&id| (id, group))),
            );
            expected.sort();
            assert_eq!(
                hares.collect(|id, ()| warrens.groups_of(id).iter().map(move |&group| (id, group))),
                expected
            );
            expected.len()
        };
        (sim.inspect(memberships).unwrap(), sim.state_hash().unwrap())
    };
    for spacing in [1, 100] {
        assert_eq!(state(true, spacing), state(false, spacing));
    }

    let unborn =
        |mut warrens: ResMut<Warrens>| warrens.create_all([([AgentId::new(5)], Warren(0))]);
    assert_fails(
        meadow(1, 0, move |sim| _ = sim.groups::<Warren>("warrens").phase("create", unborn)),
        &["agent 5", "not been born"],
    );
}

#[test]
fn neighbours_as_members_are_the_living_of_the_kind_asked_for() {
    let connect = |mut warrens: ResMut<Warrens>,
                   mut ties: ResMut<Network<()>>,
                   mut hares: Agents<Hare, &mut Score>| {
        let all = (0..30).map(AgentId::new);
        warrens.create(all.clone(), Warren(0));
        all.skip(1).for_each(|other| _ = ties.link(AgentId::new(0), other, ()));
        hares.par_each(|me, score| score.0 = me.id().get() as i64);
    };
    let look = |mut hares: Agents<Hare, &Score>,
                past: Past<Hare, Score>,
                warrens: Res<Warrens>,
                ties: Res<Network<()>>| {
        let me = AgentId::new(0);
        hares.kill(AgentId::new(1));
        assert!(
            warrens.neighbours_among(me, &hares).map(|hare| hares.get(hare).unwrap().0).eq(2..20)
        );
        assert!(ties.neighbours_among(me, &hares).map(|(hare, ())| hare.id().get()).eq(2..20));
        assert!(
            ties.neighbours_among(me, &past).map(|(hare, ())| past.get(hare).unwrap().0).eq(1..20)
        );
    };
    let in_a_scene = |mut scene: Scene, ties: Res<Network<()>>| {
        scene.kill(AgentId::new(2));
        let scores = ties
            .neighbours_among(AgentId::new(0), &scene)
            .map(|(other, ())| scene.read::<Score>(other).0);
        assert!(scores.eq((3..20).chain([-1; 10])));
    };
    let model = meadow(20, 10, move |sim| {
        sim.groups::<Warren>("warrens")
            .network::<()>("ties", Direction::Undirected)
            .double_buffer::<Hare, Score>();
        sim.setup("connect", connect).phase("look", look).phase("in_a_scene", in_a_scene);
    });
    assert_eq!(run(model, 1).steps_done(), 1);
}

#[test]
fn a_dead_agent_leaves_a_group_that_it_joined_by_way_of_a_dissolved_one() {
    let merge = |mut groups: ResMut<Groups<u8>>| {
        let dead = AgentId::new(0);
        let small = groups.create([dead], 0);
        groups.join(dead, GroupId::new(0));
        groups.dissolve(small);
    };
    let model = crate::meadow(2, 0, move |sim| {
        let found = |mut scene: Scene, mut groups: ResMut<Groups<u8>>| {
            groups.create([AgentId::new(1)], 0);
            scene.kill(AgentId::new(0));
        };
        sim.groups::<u8>("clubs").phase("found", found).phase("merge", merge);
    });
    let members = crate::run(model, 1)
        .inspect(|groups: Res<Groups<u8>>| groups.members(GroupId::new(0)).to_vec());
    assert_eq!(members, Ok(vec![AgentId::new(1)]));
}
