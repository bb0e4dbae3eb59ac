//! Histograms and quantiles of agents, cells, edges and groups, against sorting and counting.

use krab::prelude::*;
use krab::{Bins, Histogram, Quantiles};

use crate::{Hare, meadow};

const SHARES: [f64; 7] = [0.5, 0.0, 0.05, 1.0 / 3.0, 0.5, 0.999, 1.0];

fn all_bins() -> [Bins; 4] {
    [
        Bins::even(-1.0..=1.0, 20),
        Bins::even(-0.3..0.7, 7),
        Bins::whole(-2..=0),
        Bins::edges([f64::NEG_INFINITY, -0.1, 0.0, 0.3]),
    ]
}

/// A number with many ties that lie on the edges of bins, and now and then none.
fn number(seed: u64) -> Option<f64> {
    let mixed = seed.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 20;
    match mixed % 50 {
        0 => None,
        1 => Some(f64::NAN),
        2..25 => Some(((mixed / 50 % 25) as f64 - 12.0) / 10.0),
        _ => Some((mixed / 50 % 100_003) as f64 / 40_000.0 - 1.25),
    }
}

#[track_caller]
fn assert_right(
    numbers: impl Iterator<Item = Option<f64>>,
    histogram: impl Fn(&Bins) -> Histogram,
    quantiles: Quantiles,
) {
    let mut sorted = Vec::from_iter(numbers.flatten().filter(|value| !value.is_nan()));
    sorted.sort_by(f64::total_cmp);
    for (nth, bins) in all_bins().iter().enumerate() {
        let found = histogram(bins);
        let (edges, count) = (found.edges(), |test: &dyn Fn(f64) -> bool| {
            sorted.iter().filter(|&&value| test(value)).count() as u64
        });
        let last = edges[edges.len() - 1];
        let at_end = if nth == 0 { count(&|value| value == last) } else { 0 };
        let mut expected = Vec::from_iter(
            edges.array_windows().map(|&[low, high]| count(&|value| low <= value && value < high)),
        );
        *expected.last_mut().unwrap() += at_end;
        assert_eq!(
            (found.below(), found.counts(), found.above()),
            (count(&|value| value < edges[0]), &*expected, count(&|value| value >= last) - at_end)
        );
    }
    let expected = SHARES.map(|share| {
        let place = share * sorted.len().checked_sub(1)? as f64;
        let (low, high) = (sorted[place.floor() as usize], sorted[place.ceil() as usize]);
        Some(low + (high - low) * place.fract())
    });
    assert_eq!(*quantiles, expected);
}

#[test]
fn all_four_agree_with_brute_force_on_any_threads() {
    for (hares, threads) in [(0, 1), (1, 2), (2, 2), (30_000, 1), (30_000, 3)] {
        let model = meadow(hares, 0, |sim| {
            sim.layer::<Option<f64>>("dense").sparse_layer::<Option<f64>>("sparse");
            sim.network::<()>("ties", Direction::Undirected).groups::<()>("clubs");
            sim.setup(
                "fill",
                |all: Agents<Hare, &Cell>,
                 mut dense: ResMut<Layer<Option<f64>>>,
                 mut sparse: ResMut<SparseLayer<Option<f64>>>| {
                    dense.par_each(|patch, value| *value = number(patch.rng().random()));
                    all.iter().for_each(|(id, &cell)| sparse[cell] = number(id.get()));
                },
            );
            sim.setup(
                "join",
                |all: Agents<Hare>,
                 mut ties: ResMut<Network<()>>,
                 mut clubs: ResMut<Groups<()>>,
                 mut rng: ModelRng| {
                    ties.generate(&all.ids(), Topology::ErdosRenyi { chance: 1e-4 }, &mut rng);
                    clubs.create_all(all.ids().chunks(3).map(|members| (members, ())));
                },
            );
        });
        let mut sim = model.dim(300).threads(threads).build().unwrap();
        sim.inspect(
            |all: Agents<Hare, &Cell>,
             dense: Res<Layer<Option<f64>>>,
             sparse: Res<SparseLayer<Option<f64>>>| {
                let of = |cell: &Cell| number((cell.x * 300 + cell.y) as u64);
                assert_right(
                    all.iter().map(|(_, cell)| of(cell)),
                    |bins| all.histogram(bins, of),
                    all.quantiles(&SHARES, of),
                );
                assert_right(
                    dense.iter().map(|cell| *cell.1),
                    |bins| dense.histogram(bins, |x| *x),
                    dense.quantiles(&SHARES, |x| *x),
                );
                assert_right(
                    sparse.iter().map(|cell| *cell.1),
                    |bins| sparse.histogram(bins, |x| *x),
                    sparse.quantiles(&SHARES, |x| *x),
                );
            },
        )
        .unwrap();
        sim.inspect(|ties: Res<Network<()>>, clubs: Res<Groups<()>>| {
            let of = |from: AgentId, to: AgentId, (): &()| number(from.get() * 7 + to.get());
            assert_right(
                ties.edges().map(|(from, to, edge)| of(from, to, edge)),
                |bins| ties.histogram(bins, of),
                ties.quantiles(&SHARES, of),
            );
            let of = |members: &[AgentId], (): &()| number(members[0].get());
            assert_right(
                clubs.iter().map(|(_, members, club)| of(members, club)),
                |bins| clubs.histogram(bins, of),
                clubs.quantiles(&SHARES, of),
            );
        })
        .unwrap();
    }
}

#[test]
fn edges_are_exact_decimals_and_infinities_count() {
    assert_eq!(Histogram::of(&Bins::even(0.0..=1.0, 10), [0.3]).edges()[..4], [0.0, 0.1, 0.2, 0.3]);
    let numbers = [f64::NEG_INFINITY, 1.0, 2.0, f64::INFINITY, f64::INFINITY];
    let histogram = Histogram::of(&Bins::whole(1..=2), numbers);
    assert_eq!((histogram.below(), histogram.counts(), histogram.above()), (1, &[1, 1][..], 2));
    assert_eq!(
        *Quantiles::of(&[0.1, 0.375, 0.6, 0.9], numbers),
        [f64::NEG_INFINITY, 1.5, f64::INFINITY, f64::INFINITY].map(Some)
    );
}

#[test]
fn wrong_bins_shares_and_names_are_errors() {
    let mut sim = meadow(3, 0, |sim| {
        _ = sim.quantiles("xs", |all: Agents<Hare, &Cell>| all.quantiles(&[50.0], |cell| cell.x))
    })
    .build()
    .unwrap();
    assert!(sim.quantiles("xs").unwrap_err().to_string().contains("share from 0 to 1"));
    assert!(sim.histogram("xs").unwrap_err().to_string().contains("no histogram `xs`"));
    let wrong: [fn() -> Bins; 6] = [
        || Bins::even(0.0..1.0, 0),
        || Bins::even(1.0..1.0, 5),
        || Bins::even(0.0.., 5),
        || Bins::even(0.0..1.0, usize::MAX),
        || Bins::edges([1.0, f64::NAN]),
        || Bins::whole(0..=i32::MAX),
    ];
    for bins in wrong {
        assert!(sim.inspect(bins).unwrap_err().to_string().contains("bins"));
    }
}
