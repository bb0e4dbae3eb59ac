use std::collections::BTreeMap;

use krab::prelude::*;
use krab::spaces::Occupants;

use crate::neighbourhoods::awkward_grids;
use crate::{Fox, Hare, Score, animals, assert_fails, assert_reproducible, assert_uniform, run};

type Both = (Hare, Fox);

/// As many hares as foxes, each in a cell of its own, within 100 cells of the origin.
fn town(grid: Grid, count: usize, declare: impl Fn(&mut Builder) + Send + Sync + 'static) -> Model {
    Model::new("town", move |sim, _| {
        sim.constant(grid).agents::<Hare>("hares").agents::<Fox>("foxes").occupancy::<Both>();
        sim.setup("populate", move |mut spawner: Spawner, mut rng: ModelRng| {
            let corner = Grid::new(grid.width().min(100), grid.height().min(100), grid.edges());
            let cells = corner.random_cells(count, &mut rng);
            spawner.spawn_n(count.div_ceil(2), |me| Hare(cells[2 * me.index()], Score(0)));
            spawner.spawn_n(count / 2, |me| Fox(cells[2 * me.index() + 1], Score(0)));
        });
        declare(sim);
    })
}

fn compare(
    town: &Occupants<Both>,
    seats: &BTreeMap<Cell, AgentId>,
    grid: Grid,
    cell: Cell,
    shape: Neighbourhood,
) {
    assert_eq!(town.occupant(cell).map(Member::id), seats.get(&cell).copied());
    assert_eq!(town.empty_count(), grid.cell_count() - seats.len() as u64);
    let expected = grid.neighbours(cell, shape).filter_map(|cell| seats.get(&cell).copied());
    let expected: Vec<_> = expected.collect();
    assert_eq!(town.neighbours(cell, shape).map(Member::id).collect::<Vec<_>>(), expected);
    let mut folded = Vec::new();
    town.neighbours(cell, shape).for_each(|other| folded.push(other.id()));
    assert_eq!(folded, expected, "{shape:?} of {cell} in {grid:?}");
}

#[test]
fn occupants_equal_brute_force_in_passes_and_scenes() {
    let vast = [(Grid::new(1_000_000, 1_000_000, Edges::Torus), Moore as fn(u32) -> Neighbourhood)];
    for (grid, shape) in awkward_grids().chain(vast) {
        let look = move |hares: Agents<Hare, &Cell>,
                         foxes: Agents<Fox, &Cell>,
                         town: Occupancy<Both>| {
            let seats = hares.iter().chain(foxes.iter()).map(|(id, &cell)| (cell, id)).collect();
            for (cell, radius) in grid.cells().take(120).flat_map(|at| (0..6).map(move |r| (at, r)))
            {
                compare(&town, &seats, grid, cell, shape(radius));
            }
        };
        let stir = move |mut scene: Scene| {
            let seat = |one: Member| (*scene.read::<Cell>(one), one.id());
            let mut seats: BTreeMap<_, _> = scene.members::<Both>().into_iter().map(seat).collect();
            scene.each_shuffled::<Both>(|scene, me, rng| {
                let from = *scene.read::<Cell>(me);
                let to = grid.random_neighbour(from, shape(2), rng);
                match (rng.random_range(0..5), seats.get(&to).copied()) {
                    (0, None) => _ = seats.insert(to, scene.spawn(Fox(to, Score(0))).id()),
                    (0, Some(other)) => assert!(scene.kill(other) && seats.remove(&to).is_some()),
                    (_, Some(other)) => {
                        assert_eq!(scene.move_to(me, to), other == me.id());
                        assert_eq!(*scene.read::<Cell>(me), from);
                    }
                    (_, None) => {
                        assert!(scene.move_to(me, to));
                        seats.remove(&from).map(|id| seats.insert(to, id));
                    }
                }
                let radius = rng.random_range(0..6);
                compare(scene.occupancy::<Both>(), &seats, grid, to, shape(radius));
            });
        };
        let count = (grid.cell_count() * 2).div_ceil(3).min(900) as usize;
        let model = town(grid, count, move |sim| _ = sim.phase("look", look).phase("stir", stir));
        assert_reproducible(model, 3);
    }
}

#[test]
fn a_random_empty_cell_is_uniform_however_full_the_grid() {
    let grid = Grid::new(10, 10, Edges::Bounded);
    let check = move |town: &Occupants<Both>, rng: &mut ModelRng| {
        let empty: Vec<_> = grid.cells().filter(|&cell| town.is_empty(cell)).collect();
        assert_uniform(&empty, || town.random_empty(rng).unwrap());
        assert_eq!(town.random_empty(rng).is_none(), empty.is_empty());
    };
    for count in [0, 60, 93, 95, 99, 100] {
        let model = town(grid, count, move |sim| {
            sim.phase("pass", move |town: Occupancy<Both>, mut rng: ModelRng| {
                check(&town, &mut rng)
            });
            sim.phase("scene", move |mut scene: Scene, mut rng: ModelRng| {
                scene.each_shuffled::<Both>(|scene, me, rng| {
                    let home = scene.occupancy::<Both>().random_empty(rng);
                    assert!(home.is_none_or(|home| scene.move_to(me, home)));
                });
                check(scene.occupancy::<Both>(), &mut rng);
            });
        });
        assert_reproducible(model, 2);
    }
}

#[test]
fn each_contested_cell_goes_to_one_bidder_and_losers_stay() {
    let wish = |id: AgentId, from: Cell, grid: &Grid| {
        grid.shift(from, id.get() as i32 % 3 - 1, id.get() as i32 / 3 % 3 - 1).unwrap_or(from)
    };
    for grid in [Grid::new(100, 80, Edges::Torus), Grid::new(1_000_000, 900_000, Edges::Bounded)] {
        let rush = move |mut hares: Agents<Hare, &mut Cell>,
                         mut foxes: Agents<Fox, &mut Cell>,
                         town: Occupancy<Both>| {
            let before: Vec<_> =
                hares.iter().chain(foxes.iter()).map(|(id, &at)| (id, at)).collect();
            let winners = town.contest("rush", |bids| {
                hares.par_each(|me, cell| bids.bid(me, wish(me.id(), *cell, &grid)));
                foxes.par_each(|me, cell| bids.bid(me, wish(me.id(), *cell, &grid)));
            });
            hares.par_each(|me, cell| *cell = winners.cell(me).unwrap_or(*cell));
            foxes.par_each(|me, cell| *cell = winners.cell(me).unwrap_or(*cell));

            let mut arrivals = BTreeMap::new();
            for ((id, from), (_, &to)) in before.into_iter().zip(hares.iter().chain(foxes.iter())) {
                assert!(to == from || to == wish(id, from, &grid));
                *arrivals.entry(wish(id, from, &grid)).or_insert(0) += u32::from(to != from);
            }
            assert!(arrivals.iter().all(|(&cell, &count)| count == u32::from(town.is_empty(cell))));
        };
        assert_reproducible(town(grid, 5000, move |sim| _ = sim.phase("rush", rush)), 4);
    }
}

#[test]
fn each_bidder_wins_as_often() {
    let bid = |mut hares: Agents<Hare, &mut Score>, town: Occupancy<Both>, mut rng: ModelRng| {
        let prize = town.random_empty(&mut rng).unwrap();
        let winners = town.contest("prize", |bids| hares.par_each(|me, _| bids.bid(me, prize)));
        hares.par_each(|me, wins| wins.0 += i64::from(winners.cell(me).is_some()));
    };
    let model = town(Grid::new(9, 9, Edges::Torus), 6, move |sim| _ = sim.phase("bid", bid));
    let wins: Vec<_> = animals::<Hare>(&mut run(model, 3000)).iter().map(|hare| hare.2).collect();
    assert!(wins.iter().sum::<i64>() == 3000 && wins.iter().all(|n| n.abs_diff(1000) < 100));
}

#[test]
fn mistakes_name_the_cause_and_the_remedy() {
    let cases: &[(fn(&mut Builder), &[&str])] = &[
        (
            |sim| {
                sim.phase("pile_up", |mut hares: Agents<Hare, &mut Cell>| {
                    hares.par_each(|_, cell| *cell = Cell::new(1, 1));
                });
                sim.phase("look", |_: Occupancy<Both>| {});
            },
            &["`pile_up`", "agents 0 and 1", "(1, 1)", "`contest`"],
        ),
        (
            |sim| {
                _ = sim
                    .phase("a", |mut scene: Scene| _ = scene.spawn(Fox(Cell::new(0, 0), Score(0))))
            },
            &["and 4", "both in (0, 0)"],
        ),
        (
            |sim| {
                _ = sim.phase("a", |mut s: Scene| _ = s.move_to(AgentId::new(0), Cell::new(0, 2)))
            },
            &["agent 0", "(0, 2) is outside"],
        ),
        (
            |sim| _ = sim.phase("a", |mut scene: Scene| scene.write::<Cell>(AgentId::new(0)).x = 0),
            &["`Cell`", "`move_to`"],
        ),
        (
            |sim| {
                sim.phase("a", |mut hares: Agents<Hare, &Cell>, town: Occupancy<Both>| {
                    let twice = |bids: &krab::spaces::Bids<Both>| {
                        hares.par_each(|me, &at| (0..2).for_each(|_| bids.bid(me, at)))
                    };
                    town.contest("a", twice);
                });
            },
            &["bids twice"],
        ),
        (
            |sim| {
                _ = sim.phase("a", |town: Occupancy<Both>| {
                    (0..2).for_each(|_| _ = town.contest("a", |_| {}))
                })
            },
            &["second contest", "another phase"],
        ),
        (|sim| _ = sim.occupancy::<Hare>(), &["`Hare` is in two grids", "tuple"]),
    ];
    for &(declare, words) in cases {
        assert_fails(town(Grid::new(2, 2, Edges::Bounded), 4, declare), words);
    }
}

#[test]
fn rivals_are_the_others_that_want_the_same_empty_cell() {
    let wish = |cell: Cell| Cell::new(cell.x / 3 * 3, cell.y / 2 * 2);
    let bid = move |mut hares: Agents<Hare, (&Cell, &mut Score)>, town: Occupancy<Both>| {
        let winners =
            town.contest("rush", |bids| hares.par_each(|me, (&cell, _)| bids.bid(me, wish(cell))));
        hares.par_each(|me, (_, score)| score.0 = winners.rivals(me) as i64);
    };
    let model =
        town(Grid::new(100, 100, Edges::Bounded), 6000, move |sim| _ = sim.phase("bid", bid));
    let mut sim = run(model.threads(3), 2);
    let (hares, foxes) = (animals::<Hare>(&mut sim), animals::<Fox>(&mut sim));
    for &(_, cell, rivals) in &hares {
        let is_taken = hares.iter().chain(&foxes).any(|other| other.1 == wish(cell));
        let bidders = hares.iter().filter(|other| wish(other.1) == wish(cell)).count() as i64;
        assert_eq!(rivals, if is_taken { 0 } else { bidders - 1 });
    }
}
