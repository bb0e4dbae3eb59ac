//! A map that a model makes up.

use krab_core::Error;
use krab_io::plugin::maps::MapContent;

use crate::features::{Feature, FeatureSet};
use crate::geometry::{Bounds, Shape};
use crate::load::clean;

/// A made-up map in plain metres, which [`Maps::map_or_sketch`](crate::Maps::map_or_sketch) lets a model draw.
///
/// Each method adds a feature to the map of this `name`. Its `attributes` are texts, and are read like those of a file.
///
/// Like the coordinates of a file, those of a sketch are not those of the world, whose (0, 0) is the lower left corner of a margin around the map.
pub struct Sketch {
    sets: Vec<FeatureSet>,
}

impl Sketch {
    /// Adds a polygon with these corners.
    pub fn polygon(
        &mut self,
        name: &str,
        corners: impl IntoIterator<Item = [f64; 2]>,
        attributes: &[(&str, &str)],
    ) -> &mut Self {
        self.add(name, Shape::Polygons(vec![vec![corners.into_iter().collect()]]), attributes)
    }

    /// Adds a line through these points. Roads meet where their lines have a point in common, or where one ends on another.
    pub fn line(
        &mut self,
        name: &str,
        points: impl IntoIterator<Item = [f64; 2]>,
        attributes: &[(&str, &str)],
    ) -> &mut Self {
        self.add(name, Shape::Lines(vec![points.into_iter().collect()]), attributes)
    }

    /// Adds a point.
    pub fn point(&mut self, name: &str, point: [f64; 2], attributes: &[(&str, &str)]) -> &mut Self {
        self.add(name, Shape::Points(vec![point]), attributes)
    }

    fn add(&mut self, name: &str, shape: Shape, attributes: &[(&str, &str)]) -> &mut Self {
        let index = self.sets.iter().position(|set| set.name == name).unwrap_or_else(|| {
            self.sets.push(FeatureSet {
                name: name.to_owned(),
                label: format!("the made-up `{name}`"),
                ..FeatureSet::default()
            });
            self.sets.len() - 1
        });
        let set = &mut self.sets[index];
        let attributes = attributes.iter().map(|&(name, value)| {
            let column =
                set.columns.iter().position(|column| column == name).unwrap_or(set.columns.len());
            set.columns.extend((column == set.columns.len()).then(|| name.to_owned()));
            (column as u32, value.to_owned())
        });
        let attributes = attributes.collect();
        set.features.push(Feature { number: set.features.len() as i64, shape, attributes });
        self
    }

    /// What `draw` makes, and the box around it.
    pub(super) fn drawn(
        draw: &mut dyn FnMut(&mut Self),
        warnings: &mut Vec<String>,
    ) -> Result<(Vec<FeatureSet>, Option<Bounds>), Error> {
        let mut sketch = Self { sets: Vec::new() };
        draw(&mut sketch);
        for set in &mut sketch.sets {
            set.features
                .iter()
                .try_for_each(|feature| set.require_finite(feature.number, &feature.shape))?;
            let are_lines = set.features.iter().all(|feature| feature.shape.dimension() == 1);
            clean(
                set,
                if are_lines { MapContent::Roads } else { MapContent::Shapes },
                None,
                warnings,
            )?;
        }
        let bounds = Bounds::of(
            sketch
                .sets
                .iter()
                .flat_map(|set| &set.features)
                .flat_map(|feature| feature.shape.vertices()),
        );
        Ok((sketch.sets, bounds))
    }
}
