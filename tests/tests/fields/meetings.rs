use std::collections::BTreeMap;

use krab::prelude::*;

use crate::{Fox, Hare, Score, animals, assert_fails, meadow, run};

const SIZES: [(usize, usize, u32); 5] =
    [(0, 9, 2), (9, 0, 2), (40, 60, 5), (9000, 7000, 90), (30_000, 20_000, 2)];

fn id(me: &Me) -> i64 {
    me.id().get() as i64
}

/// Each of a pair notes the other's id.
fn pair_up(
    mut foxes: Agents<Fox, (&Cell, &mut Score)>,
    mut hares: Agents<Hare, &mut Score>,
    bags: BagGrid<Hare>,
) {
    bags.pair(&mut foxes, &mut hares, "meet", |fox, (_, fox_score), hares| {
        let (hare, hare_score) = hares.take_first().unwrap();
        (fox_score.0, hare_score.0) = (id(&hare), id(fox));
    });
}

fn note_places<K: Kind>(all: &mut Agents<K, &mut Score>, bags: &BagGrid<K>) {
    let lot = bags.lot("meet");
    all.par_each(|me, score| score.0 = lot.place(me) as i64);
}

#[test]
fn pairs_match_equal_places_in_the_lot_until_one_side_runs_out() {
    for (hares, foxes, dim) in SIZES {
        let by_places = meadow(hares, foxes, |sim| {
            sim.phase(
                "meet",
                |mut hares: Agents<Hare, &mut Score>,
                 mut foxes: Agents<Fox, &mut Score>,
                 bags: (BagGrid<Hare>, BagGrid<Fox>)| {
                    note_places(&mut hares, &bags.0);
                    note_places(&mut foxes, &bags.1);
                },
            );
        });
        let mut places = run(by_places.dim(dim).threads(1), 1);
        let mut pairs =
            run(meadow(hares, foxes, |sim| _ = sim.phase("meet", pair_up)).dim(dim).threads(4), 1);
        let sides = [animals::<Hare>(&mut places), animals::<Fox>(&mut places)];
        let paired = [animals::<Hare>(&mut pairs), animals::<Fox>(&mut pairs)];
        for (side, other) in [(0, 1), (1, 0)] {
            let holders: BTreeMap<_, _> =
                sides[other].iter().map(|&(id, cell, place)| ((cell, place), id)).collect();
            assert_eq!(holders.len(), sides[other].len(), "no two share a place");
            assert!(
                holders
                    .keys()
                    .all(|&(cell, place)| place == 0 || holders.contains_key(&(cell, place - 1)))
            );
            let partner = |&(id, cell, place): &(i64, Cell, i64)| {
                (id, cell, *holders.get(&(cell, place)).unwrap_or(&-1))
            };
            assert_eq!(paired[side], sides[side].iter().map(partner).collect::<Vec<_>>());
        }
    }
}

fn hunt(mut foxes: Agents<Fox, (&Cell, &mut Score)>, mut hares: Agents<Hare>, bags: BagGrid<Hare>) {
    bags.pair(&mut foxes, &mut hares, "hunt", |_, (_, score), hares| {
        hares.take_first().unwrap().0.die();
        score.0 = 1;
    });
}

#[test]
fn two_foxes_and_one_hare_make_one_meal_and_each_wins_half() {
    let mut first_fox_wins = 0;
    for seed in 0..1000 {
        let mut sim = run(
            meadow(1, 2, |sim| _ = sim.phase("hunt", hunt).phase("again", hunt)).dim(1).seed(seed),
            1,
        );
        let scores: Vec<_> =
            animals::<Fox>(&mut sim).into_iter().map(|(_, _, score)| score).collect();
        assert_eq!((scores.iter().sum::<i64>(), sim.population::<Hare>()), (0, 0));
        first_fox_wins += u32::from(scores[0] == 1);
    }
    assert!(first_fox_wins.abs_diff(500) < 60, "{first_fox_wins}");
}

#[test]
fn the_dead_are_neither_choosers_nor_candidates() {
    let model = meadow(6, 6, |sim| {
        sim.phase(
            "hunt",
            |mut foxes: Agents<Fox, (&Cell, &mut Score)>,
             mut hares: Agents<Hare, &mut Score>,
             bags: BagGrid<Hare>| {
                [0, 1, 2, 4, 5].into_iter().for_each(|id| assert!(hares.kill(AgentId::new(id))));
                (6..11).for_each(|id| assert!(foxes.kill(AgentId::new(id))));
                pair_up(foxes, hares, bags);
            },
        );
    });
    assert_eq!(animals::<Fox>(&mut run(model.dim(1), 1)), [(11, Cell::new(0, 0), 3)]);
}

#[test]
fn choosers_can_pick_or_decline() {
    let model = meadow(10, 4, |sim| {
        sim.phase("rate", |mut hares: Agents<Hare, &mut Score>| {
            hares.par_each(|me, score| score.0 = id(me))
        });
        sim.phase(
            "pick",
            |mut foxes: Agents<Fox, &Cell>,
             mut hares: Agents<Hare, &Score>,
             bags: BagGrid<Hare>| {
                let seen = bags.pair(&mut foxes, &mut hares, "best", |_, _, hares| {
                    hares.take_best(|score| score.0).unwrap().0.die();
                    hares.iter().count()
                });
                assert_eq!(seen, 9 + 8 + 7 + 6);
                bags.pair(&mut foxes, &mut hares, "odd", |fox, cell, hares| {
                    if let Some((mut hare, score)) = hares.take_where(|score| score.0 % 2 == 1) {
                        hare.die();
                        fox.spawn(Fox(*cell, *score));
                    }
                });
            },
        );
    });
    let mut sim = run(model.dim(1), 1);
    assert_eq!(animals::<Hare>(&mut sim).iter().map(|hare| hare.0).collect::<Vec<_>>(), [0, 2, 4]);
    assert_eq!(animals::<Fox>(&mut sim)[4..].iter().map(|cub| cub.2).sum::<i64>(), 1 + 3 + 5);
}

#[test]
fn pairs_within_a_kind_are_mutual_and_leave_at_most_one_over() {
    for (hares, _, dim) in SIZES {
        let model = meadow(hares, 0, |sim| {
            sim.phase("mate", |mut hares: Agents<Hare, &mut Score>, bags: BagGrid<Hare>| {
                bags.pair_within(&mut hares, "mate", |me, score, others| {
                    let (other, other_score) = others.take_first().unwrap();
                    (score.0, other_score.0) = (id(&other), id(me));
                });
            });
        });
        let all = animals::<Hare>(&mut run(model.clone().dim(dim), 1));
        let mut single = BTreeMap::new();
        for &(id, cell, mate) in &all {
            match usize::try_from(mate) {
                Ok(index) => assert!(mate != id && all[index] == (mate, cell, id)),
                Err(_) => assert_eq!(single.insert(cell, id), None),
            }
        }
        assert_eq!(model.dim(dim).steps(2).check().unwrap().differs_after, None);
    }
}

#[test]
fn misuse_names_the_remedy() {
    let no_cell = |mut foxes: Agents<Fox>, mut hares: Agents<Hare>, bags: BagGrid<Hare>| {
        bags.pair(&mut foxes, &mut hares, "a", |_, (), _| {})
    };
    assert_fails(meadow(1, 1, move |sim| _ = sim.phase("a", no_cell)), &["add `&Cell`"]);
    let one_kind = |mut a: Agents<Hare, &Cell>, mut b: Agents<Hare>, bags: BagGrid<Hare>| {
        bags.pair(&mut a, &mut b, "a", |_, _, _| {})
    };
    assert_fails(meadow(1, 1, move |sim| _ = sim.phase("a", one_kind)), &["`pair_within`"]);
    let wrong_lot = |mut foxes: Agents<Fox>, bags: BagGrid<Hare>| {
        let lot = bags.lot("a");
        foxes.par_each(|me, ()| lot.place(me));
    };
    assert_fails(meadow(1, 1, move |sim| _ = sim.phase("a", wrong_lot)), &["agent 1 is no `Hare`"]);
    let stray = |mut foxes: Agents<Fox, &mut Cell>| foxes.par_each(|_, cell| cell.x = -1);
    assert_fails(
        meadow(1, 1, move |sim| _ = sim.phase("a", stray).phase("b", hunt)),
        &["agent 1 of foxes", "outside"],
    );
}
