//! The graph and the geometry of a road network, which never change. Runs on the same map share it.
//!
//! Distances along roads are whole micrometres, so that many short moves add up to just one long move.

use std::sync::{Arc, OnceLock};

use krab_core::Error;
use krab_core::plugin::memory::{FixedMap, Memory};
use petgraph::graph::DiGraph;
use rstar::RTree;
use rstar::primitives::{GeomWithData, Line};

use super::rules::{Directions, Rules, Travel};
use crate::features::{Feature, FeatureSet};
use crate::geometry::{Xy, bits_of, distance, nearest_on, on_segment};
use crate::hierarchy::{Metric, Topology};

#[inline]
pub(super) fn micrometres(metres: f64) -> u64 {
    (metres * 1e6 + 0.5) as u64
}

#[inline]
pub(super) fn metres(micrometres: u64) -> f64 {
    micrometres as f64 / 1e6
}

#[derive(Clone, Copy)]
pub(super) struct Road {
    /// Two different junctions.
    pub(super) ends: [u32; 2],
    vertices: [u32; 2],
    pub(super) length: u64,
    feature: u32,
    pub(super) is_one_way: bool,
}

#[derive(Clone, Copy)]
struct Vertex {
    place: Xy,
    /// From the start of its road.
    offset: u64,
}

pub(crate) struct RoadNetwork {
    set: Arc<FeatureSet>,
    pub(super) roads: Vec<Road>,
    vertices: Vec<Vertex>,
    junctions: Vec<Xy>,
    pub(super) speeds: Vec<f64>,
    pub(super) is_in_main_network: Vec<bool>,
    /// The total length before each road, and that of all.
    pub(super) length_before: Vec<u64>,
    /// Each segment, with its road and its first vertex.
    segments: OnceLock<RTree<GeomWithData<Line<Xy>, [u32; 2]>>>,
    topology: OnceLock<Result<Topology, Error>>,
    /// For each measure of cost, the first metric that any run has needed.
    pub(super) first_metrics: [OnceLock<Arc<Metric>>; 2],
}

impl RoadNetwork {
    /// Lines meet wherever they have a vertex in common.
    pub(crate) fn new(set: Arc<FeatureSet>, travel: Travel) -> Self {
        let rules = Rules::new(&set, travel);
        let lines = (0..).zip(&set.features).filter(|(_, feature)| rules.allows(feature));
        let lines = Vec::from_iter(lines.flat_map(|(index, feature)| {
            feature.shape.paths().map(move |line| (index, feature, line))
        }));
        let mut uses: FixedMap<[u64; 2], u8> = FixedMap::default();
        for vertex in lines.iter().flat_map(|line| line.2) {
            let count = uses.entry(bits_of(*vertex)).or_default();
            *count = count.saturating_add(1);
        }
        let mut network = Self {
            set: set.clone(),
            roads: Vec::new(),
            vertices: Vec::new(),
            junctions: Vec::new(),
            speeds: Vec::new(),
            is_in_main_network: Vec::new(),
            length_before: vec![0],
            segments: OnceLock::new(),
            topology: OnceLock::new(),
            first_metrics: Default::default(),
        };
        let mut junctions = FixedMap::default();
        for (index, feature, line) in lines {
            let (directions, mut line, mut start) = (rules.directions(feature), line.clone(), 0);
            if directions == Directions::Backward {
                line.reverse();
            }
            for end in (1..line.len())
                .filter(|&end| end + 1 == line.len() || uses[&bits_of(line[end])] > 1)
            {
                // A loop becomes two roads, so that the junction at which a road is entered tells the direction.
                for end in
                    (line[start] == line[end]).then(|| start.midpoint(end)).into_iter().chain([end])
                {
                    network.push(
                        &line[start..=end],
                        index,
                        directions != Directions::Both,
                        &mut junctions,
                    );
                    start = end;
                }
            }
            network.speeds.resize(network.roads.len(), rules.speed(feature));
        }
        network.is_in_main_network = network.main_network();
        network
    }

    fn push(
        &mut self,
        line: &[Xy],
        feature: u32,
        is_one_way: bool,
        junctions: &mut FixedMap<[u64; 2], u32>,
    ) {
        let ends = [line[0], line[line.len() - 1]].map(|end| {
            *junctions.entry(bits_of(end)).or_insert_with(|| {
                self.junctions.push(end);
                self.junctions.len() as u32 - 1
            })
        });
        let (first, mut length) = (self.vertices.len() as u32, 0);
        for (&place, &before) in line.iter().zip([&line[0]].into_iter().chain(line)) {
            length += micrometres(distance(before, place));
            self.vertices.push(Vertex { place, offset: length });
        }
        self.length_before.push(self.length_before[self.roads.len()] + length);
        self.roads.push(Road {
            ends,
            vertices: [first, self.vertices.len() as u32],
            length,
            feature,
            is_one_way,
        });
    }

    /// For each road, whether it is in the strongly connected component with the most junctions, or else the lowest one.
    fn main_network(&self) -> Vec<bool> {
        let arcs = self.roads.iter().flat_map(|road @ &Road { ends: [a, b], .. }| {
            [(a, b), (b, a)].into_iter().take(2 - usize::from(road.is_one_way))
        });
        let components = petgraph::algo::kosaraju_scc(&DiGraph::<(), ()>::from_edges(arcs));
        let largest = components
            .iter()
            .max_by_key(|junctions| (junctions.len(), std::cmp::Reverse(junctions.iter().min())));
        let mut is_in_it = vec![false; self.junctions.len()];
        largest.into_iter().flatten().for_each(|junction| is_in_it[junction.index()] = true);
        self.roads.iter().map(|road| road.ends.iter().all(|&end| is_in_it[end as usize])).collect()
    }

    /// What the user should know about the network.
    pub(crate) fn warning(&self) -> Option<String> {
        let (label, apart) = (
            &self.set.label,
            Vec::from_iter((0..self.roads.len()).filter(|&road| !self.is_in_main_network[road])),
        );
        if self.roads.is_empty() && !self.set.features.is_empty() {
            return Some(format!(
                "{label}: none of its {} lines is open to the model's way of travel",
                self.set.features.len()
            ));
        }
        let (number, noun) = (self.feature_of(*apart.first()?).number, self.set.noun());
        Some(format!(
            "{label}: {} of {} roads, the first in {noun} {number}, cannot be reached from the main network or do not lead back to it; they are kept, and some places have no route",
            apart.len(),
            self.roads.len()
        ))
    }

    pub(crate) fn len(&self) -> usize {
        self.roads.len()
    }

    /// The index of each road's feature in its set.
    pub(crate) fn feature_indices(&self) -> impl Iterator<Item = usize> {
        self.roads.iter().map(|road| road.feature as usize)
    }

    pub(super) fn feature_of(&self, road: usize) -> &Feature {
        &self.set.features[self.roads[road].feature as usize]
    }

    #[inline]
    fn vertices_of(&self, road: usize) -> &[Vertex] {
        let [first, end] = self.roads[road].vertices;
        &self.vertices[first as usize..end as usize]
    }

    pub(crate) fn line_of(&self, road: usize) -> impl Iterator<Item = Xy> + Clone {
        self.vertices_of(road).iter().map(|vertex| vertex.place)
    }

    #[inline]
    pub(crate) fn point_at(&self, road: usize, offset: u64) -> Xy {
        let vertices = self.vertices_of(road);
        let segment =
            vertices[1..vertices.len() - 1].partition_point(|vertex| vertex.offset <= offset);
        let (from, to) = (vertices[segment], vertices[segment + 1]);
        on_segment(
            [from.place, to.place],
            (offset - from.offset) as i64 as f64 / (to.offset - from.offset).max(1) as i64 as f64,
        )
    }

    /// The nearest road that `is_allowed`, and the offset along it.
    pub(crate) fn nearest(
        &self,
        point: Xy,
        is_allowed: &dyn Fn(usize) -> bool,
    ) -> Option<(usize, u64)> {
        /// The index may round a distance in another way, and must not hide a tie.
        const SLACK: f64 = 1e-6;
        let segments = self.segments.get_or_init(|| {
            let of_road = |(road, Road { vertices: [first, end], .. }): (u32, &Road)| {
                (*first..end - 1).map(move |vertex| [road, vertex])
            };
            let line = |vertex: usize| {
                Line::new(self.vertices[vertex].place, self.vertices[vertex + 1].place)
            };
            RTree::bulk_load(
                (0..)
                    .zip(&self.roads)
                    .flat_map(of_road)
                    .map(|data| GeomWithData::new(line(data[1] as usize), data))
                    .collect(),
            )
        });
        let mut best: Option<(f64, usize, u64)> = None;
        point.iter().all(|along| along.is_finite()).then_some(())?;
        for (segment, squared) in segments.nearest_neighbor_iter_with_distance_2(point) {
            if best.is_some_and(|best| squared.sqrt() > best.0 + SLACK) {
                break;
            }
            let [road, vertex] = segment.data.map(|index| index as usize);
            let (from, to) = (self.vertices[vertex], self.vertices[vertex + 1]);
            let (share, distance) = nearest_on([from.place, to.place], point);
            let found = (
                distance,
                road,
                from.offset + (share * (to.offset - from.offset) as f64).round() as u64,
            );
            if is_allowed(road) && best.is_none_or(|best| found < best) {
                best = Some(found);
            }
        }
        best.map(|(_, road, offset)| (road, offset))
    }

    pub(super) fn topology(&self, memory: &Memory) -> Result<&Topology, Error> {
        let prepare = || {
            Topology::new(
                &self.junctions,
                &Vec::from_iter(self.roads.iter().map(|road| road.ends)),
                memory,
            )
        };
        self.topology.get_or_init(prepare).as_ref().map_err(Error::clone)
    }
}
