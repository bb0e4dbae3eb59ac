//! Makes features of the elements of OpenStreetMap that have a chosen tag.

use std::path::Path;

use krab_core::Error;
use krab_core::plugin::memory::FixedMap;
use krab_io::plugin::errors::excerpt;
use krab_io::plugin::maps::MapContent;

use super::collector::Collector;
use super::osm_elements::{Content, Element, Visitor};
use crate::geometry::{Shape, Xy, nest};

type EachElement = fn(&Path, &mut Visitor<'_>) -> Result<(), Error>;

/// All that is kept of a file.
#[derive(Default)]
struct Extract {
    /// In order of id, once the file is read.
    nodes: Vec<(i64, Xy)>,
    /// The ways that a relation may name.
    ways: FixedMap<i64, Vec<i64>>,
    selected: Vec<(i64, Content, Vec<(u32, String)>)>,
}

/// Gives the coordinate system.
pub(super) fn read(
    collector: &mut Collector<'_>,
    each_element: EachElement,
) -> Result<Option<String>, Error> {
    let (file, is_roads) = (collector.file, collector.file.content == MapContent::Roads);
    let Some(selection) = file.select.as_deref().or(is_roads.then_some("highway")) else {
        let name = &file.name;
        return Err(collector.refuse(format!("say which elements to take by their tag, as in `--map-select {name}=building` or `--map-select {name}=landuse=forest`")));
    };
    collector.set.is_osm = true;
    let extract = Extract::read(collector, each_element, selection)?;
    if extract.selected.is_empty() {
        return Err(collector.refuse(format!(
            "nothing in it has the tag `{}`; give another file, or another tag with --map-select",
            excerpt(selection)
        )));
    }
    let (mut cut, mut open) = (Vec::new(), Vec::new());
    for (id, content, attributes) in &extract.selected {
        let shape = match content {
            Content::Node(place) => Some(Shape::Points(vec![*place])),
            Content::Way(nodes)
                if !is_roads && nodes.len() > 3 && nodes.first() == nodes.last() =>
            {
                extract.polygons(vec![nodes.clone()])
            }
            Content::Way(nodes) => {
                let places = Vec::from_iter(nodes.iter().map(|&node| extract.place(node)));
                cut.extend(places.contains(&None).then_some(*id));
                let pieces = places.split(Option::is_none).filter(|piece| piece.len() > 1);
                let shape = Shape::Lines(
                    pieces.map(|piece| piece.iter().flatten().copied().collect()).collect(),
                );
                if shape.is_empty() && places.contains(&None) {
                    continue;
                }
                Some(shape)
            }
            Content::Relation(ways) => {
                extract.rings(ways).and_then(|rings| extract.polygons(rings))
            }
        };
        match shape {
            Some(shape) => collector.push(*id, shape, attributes.clone())?,
            None => open.push(*id),
        }
    }
    collector.warnings.extend(collector.set.warning(
        &cut,
        "is a way with nodes that the file lacks",
        "is cut at those nodes, or left out if no two nodes in a row remain",
    ));
    collector.warnings.extend(collector.set.warning(
        &open,
        "is an area whose border is not whole in the file",
        "is left out",
    ));
    Ok(Some("EPSG:4326".to_owned()))
}

impl Extract {
    /// `selection` is a key, or a key and values, as in `highway=primary,secondary`.
    fn read(
        collector: &mut Collector<'_>,
        each_element: EachElement,
        selection: &str,
    ) -> Result<Self, Error> {
        let (key, values) = selection
            .split_once('=')
            .map_or((selection, None), |(key, values)| (key, Some(values)));
        let is_selected = |&(other, value): &(&str, &str)| {
            other == key
                && values.map_or(value != "no", |values| values.split(',').any(|one| one == value))
        };
        let (mut extract, wanted) = (Self::default(), collector.file.content);
        each_element(&collector.file.path, &mut |Element { id, content, tags }| {
            let (is_wanted, bytes) = match &content {
                Content::Node(place) => {
                    extract.nodes.push((id, *place));
                    (wanted == MapContent::Shapes, 3 * size_of::<(i64, Xy)>())
                }
                Content::Way(nodes) => {
                    extract.ways.extend((wanted != MapContent::Roads).then(|| (id, nodes.clone())));
                    (true, 100 + 16 * nodes.len())
                }
                Content::Relation(ways) => {
                    let is_area =
                        tags.iter().any(|tag| matches!(tag, ("type", "multipolygon" | "boundary")));
                    (is_area && wanted != MapContent::Roads, 8 * ways.len())
                }
            };
            if is_wanted && tags.iter().any(is_selected) {
                collector
                    .claim(tags.iter().map(|(key, value)| key.len() + value.len() + 50).sum())?;
                let attributes =
                    tags.iter().map(|&(key, value)| (collector.column(key), value.to_owned()));
                extract.selected.push((id, content, attributes.collect()));
            }
            collector.claim(bytes)
        })?;
        extract.nodes.sort_by_key(|node| node.0);
        Ok(extract)
    }

    fn place(&self, node: i64) -> Option<Xy> {
        self.nodes.binary_search_by_key(&node, |node| node.0).ok().map(|found| self.nodes[found].1)
    }

    /// `None` if a node is missing.
    fn polygons(&self, rings: Vec<Vec<i64>>) -> Option<Shape> {
        rings
            .iter()
            .map(|ring| ring.iter().map(|&node| self.place(node)).collect())
            .collect::<Option<_>>()
            .map(nest)
    }

    /// Joins ways end to end. `None` if one is missing, or if they do not close.
    fn rings(&self, ways: &[i64]) -> Option<Vec<Vec<i64>>> {
        let mut ways = ways.to_vec();
        ways.sort_unstable();
        ways.dedup();
        let mut unused: Vec<_> =
            ways.iter().map(|way| self.ways.get(way).filter(|nodes| nodes.len() > 1)).collect();
        let mut by_end: FixedMap<i64, Vec<usize>> = FixedMap::default();
        for (index, nodes) in unused.iter().enumerate() {
            [nodes.as_ref()?.first()?, nodes.as_ref()?.last()?]
                .into_iter()
                .for_each(|&end| by_end.entry(end).or_default().push(index));
        }
        let mut rings = Vec::new();
        for first in 0..unused.len() {
            let Some(mut ring) = unused[first].take().cloned() else { continue };
            while let Some(&end) = ring.last().filter(|&&end| end != ring[0]) {
                let next = by_end[&end].iter().find_map(|&index| unused[index].take())?;
                if next[0] == end {
                    ring.extend(&next[1..])
                } else {
                    ring.extend(next.iter().rev().skip(1))
                }
            }
            rings.push(ring);
        }
        Some(rings)
    }
}
