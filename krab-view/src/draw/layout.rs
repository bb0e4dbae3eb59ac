//! Computes places for agents that have no position. With a network, agents lie on a disc, near
//! their neighbours. Without one, they stand in rows by id.

use std::f64::consts::TAU;

use krab_core::AgentId;
use krab_core::plugin::front_end::SimulationView;
use krab_core::plugin::state::Hasher;

/// Roughly how many agents and edges one layout may visit over all its rounds, so large networks
/// get fewer rounds.
const WORK_BUDGET: usize = 6_000_000;
const MAX_ROUNDS: usize = 150;

#[derive(Default)]
pub(super) struct Layout {
    /// Sorted. `places` is in the same order.
    ids: Vec<AgentId>,
    places: Vec<[f64; 2]>,
    edge_count: usize,
}

impl Layout {
    pub(super) fn place(&self, id: AgentId) -> [f64; 2] {
        self.find(id).map_or_else(|| hashed_place(id), |found| self.places[found])
    }

    /// The distance from one agent to the next, if they stand in rows.
    pub(super) fn spacing(&self) -> Option<f64> {
        (self.edge_count == 0 && !self.ids.is_empty())
            .then(|| 2.0 / side_for(self.ids.len()) as f64)
    }

    pub(super) fn slot_count(&self) -> usize {
        self.ids.len()
    }

    fn find(&self, id: AgentId) -> Option<usize> {
        let guess = id.get() as usize;
        if self.ids.get(guess) == Some(&id) {
            Some(guess)
        } else {
            self.ids.binary_search(&id).ok()
        }
    }

    /// Recomputes the layout if needed. A network is laid out again only after a large change, so
    /// that its nodes hold still.
    pub(super) fn update(
        &mut self,
        view: &SimulationView<'_>,
        kinds: usize,
        edges: &[[AgentId; 2]],
    ) {
        let chunks =
            (0..kinds).flat_map(|kind| (0..view.chunks(kind)).map(move |chunk| (kind, chunk)));
        let ids = chunks.flat_map(|(kind, chunk)| view.ids(kind, chunk)).copied();
        let newcomers = ids.clone().filter(|&id| self.find(id).is_none()).count();
        let allowed = if edges.is_empty() { 0 } else { self.ids.len() / 5 };
        if newcomers <= allowed && edges.len().abs_diff(self.edge_count) <= self.edge_count / 2 {
            return;
        }
        let mut ids: Vec<_> = ids.collect();
        ids.sort_unstable();
        let start =
            |&id: &AgentId| if self.edge_count == 0 { hashed_place(id) } else { self.place(id) };
        let places =
            if edges.is_empty() { in_rows(ids.len()) } else { ids.iter().map(start).collect() };
        *self = Self { ids, places, edge_count: edges.len() };
        let edges: Vec<_> = edges
            .iter()
            .filter_map(|&[from, to]| Some([self.find(from)?, self.find(to)?]))
            .collect();
        if !edges.is_empty() {
            for _ in 0..MAX_ROUNDS.min(WORK_BUDGET / (5 * self.ids.len() + edges.len())) {
                pull_together(&mut self.places, &edges);
                spread_evenly(&mut self.places);
            }
        }
    }
}

/// The point of the unit disc whose circle encloses the share `area` of the disc, at an angle of
/// `turn` full turns.
fn on_disc(area: f64, turn: f64) -> [f64; 2] {
    let (sin, cos) = (TAU * turn).sin_cos();
    [area.sqrt() * cos, area.sqrt() * sin]
}

/// A pseudo-random place on the disc that depends only on the id.
fn hashed_place(id: AgentId) -> [f64; 2] {
    let share = |which| Hasher::of(which, &id) as f64 / u64::MAX as f64;
    on_disc(share(0), share(1))
}

fn side_for(count: usize) -> usize {
    (count as f64).sqrt().ceil() as usize
}

fn in_rows(count: usize) -> Vec<[f64; 2]> {
    let side = side_for(count);
    let along = |index: usize| (2 * index + 1) as f64 / side as f64 - 1.0;
    (0..count).map(|rank| [along(rank % side), -along(rank / side)]).collect()
}

/// Moves each node halfway to the mean place of its neighbours.
fn pull_together(places: &mut [[f64; 2]], edges: &[[usize; 2]]) {
    let mut sums = vec![[0.0; 3]; places.len()];
    for [node, other] in edges.iter().flat_map(|&[a, b]| [[a, b], [b, a]]) {
        let ([x, y, count], [other_x, other_y]) = (sums[node], places[other]);
        sums[node] = [x + other_x, y + other_y, count + 1.0];
    }
    for (place, [x, y, count]) in places.iter_mut().zip(sums).filter(|(_, sum)| sum[2] > 0.0) {
        *place = [(place[0] + x / count) / 2.0, (place[1] + y / count) / 2.0];
    }
}

/// Spreads the nodes evenly over the disc. They are cut into sectors of equal count around their
/// centre, and each sector into rings of equal area.
fn spread_evenly(places: &mut [[f64; 2]]) {
    let count = places.len() as f64;
    let [x, y] = [0, 1].map(|axis| places.iter().map(|place| place[axis]).sum::<f64>() / count);
    let polar = |(node, place): (usize, &[f64; 2])| {
        ((place[1] - y).atan2(place[0] - x), (place[0] - x).hypot(place[1] - y), node)
    };
    let mut nodes: Vec<_> = places.iter().enumerate().map(polar).collect();
    nodes.sort_by(|a, b| a.0.total_cmp(&b.0));
    (0..).zip(&mut nodes).for_each(|(rank, node)| node.0 = (f64::from(rank) + 0.5) / count - 0.5);
    for sector in nodes.chunks_mut((2.0 * count.sqrt()) as usize) {
        sector.sort_by(|a, b| a.1.total_cmp(&b.1));
        for (rank, &(turn, _, node)) in sector.iter().enumerate() {
            // Each node has its own depth within its ring, or the nodes would line up in arcs.
            let depth = (node as f64 * 0.618_033_988_75).fract();
            places[node] = on_disc((rank as f64 + depth) / sector.len() as f64, turn);
        }
    }
}
