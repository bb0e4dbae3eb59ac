//! How a model declares its map.

use std::any::TypeId;
use std::sync::{Arc, Mutex};

use bevy_ecs::resource::Resource;
use krab_core::plugin::errors::{fail, short_name};
use krab_core::plugin::front_end::warn_of_declaration;
use krab_core::plugin::space::{
    Seal, attachment, context, declare_row_order, declare_state, declared,
};
use krab_core::plugin::state::{Block, Part};
use krab_core::{Builder, Data, Error, ErrorKind, Kind, Size};
use krab_fields::{Edges, Grid, MAX_CELLS, Plane, Point};
use krab_io::plugin::errors::input_error;
use krab_io::plugin::maps::{DeclaredMap, Geography, Georeference, pack_attributes};
use krab_view::plugin::DeclaredBasemap;

use super::loaded::{LoadedMap, LoadedSet};
use super::sketch::Sketch;
use super::{DeclaredRunMap, MapTable, Rows, RunMap};
use crate::crs::{Crs, Frame};
use crate::features::FeatureSet;
use crate::geometry::Bounds;
use crate::load::with_margin;
use crate::place::{Map, Placing};
use crate::roads::{RoadNetwork, Roads, Travel, declare_traffic};
use crate::shapes::{ShapeId, ShapeIndex, Shapes, declare_by_shape};

/// The [`Builder`]'s methods for maps. Declare the map first, and then what lies on it.
///
/// Each set of shapes or roads has a type `T` of the model's own. Its fields are filled from the attributes of the same
/// names, as a table's columns would fill them. Give `#[serde(default)]` to the fields that are in no file.
pub trait Maps {
    #[doc(hidden)]
    const SEAL: Seal;

    /// Declares the [`Map`], and a bounded [`Plane`] in metres that covers the run's files. Each set of shapes or roads then
    /// needs a file from `--map`.
    fn map(&mut self) -> &mut Self;

    /// Like [`map`](Self::map), but a run without map files gets the one that `draw` makes up. If only some of the sets have
    /// a file, the others are empty.
    fn map_or_sketch(&mut self, draw: impl FnMut(&mut Sketch)) -> &mut Self;

    /// Declares the [`Grid`] for layers on the map. It has the cells of the first raster from `--layer`. Without one, square
    /// cells of `cell_size` metres cover the map.
    fn map_grid(&mut self, cell_size: f64) -> &mut Self;

    /// Declares [`Shapes<T>`] that are polygons. Other shapes of the file are left out.
    fn regions<T: Data>(&mut self, name: &str) -> &mut Self;

    /// Declares [`Shapes<T>`] of any sort, such as the points of schools or the lines of rivers.
    fn shapes<T: Data>(&mut self, name: &str) -> &mut Self;

    /// Declares [`Roads<T>`], made of the lines that are open to this way of `travel`.
    fn roads<T: Data + Clone>(&mut self, name: &str, travel: Travel) -> &mut Self;

    /// Lets phases read [`ByShape<K, T>`](crate::ByShape), in which an agent belongs to the region that holds its [`Point`].
    fn agents_in<K: Kind, T: Data>(&mut self) -> &mut Self;

    /// Lets phases read [`ByShape<K, T>`](crate::ByShape), in which an agent belongs to the shape that its [`ShapeId`] names.
    /// With one such agent for each region, the regions are agents.
    fn shapes_as_agents<K: Kind, T: Data>(&mut self) -> &mut Self;

    /// Lets phases read the [`Traffic<K>`](crate::Traffic) on the [`Roads<T>`].
    fn traffic<K: Kind, T: Data>(&mut self) -> &mut Self;
}

impl Maps for Builder {
    const SEAL: Seal = Seal;

    fn map(&mut self) -> &mut Self {
        or_fail(declare_map(self, None));
        self
    }

    fn map_or_sketch(&mut self, mut draw: impl FnMut(&mut Sketch)) -> &mut Self {
        or_fail(declare_map(self, Some(&mut draw)));
        self
    }

    fn map_grid(&mut self, cell_size: f64) -> &mut Self {
        let placing = run_map(self).placing.clone();
        if placing.grid().is_none() {
            or_fail(grid_over(&placing.frame, cell_size).and_then(|grid| placing.set_grid(grid)));
        }
        let [width, height] = placing.require_grid().size;
        self.constant(Grid::new(width, height, Edges::Bounded))
    }

    fn regions<T: Data>(&mut self, name: &str) -> &mut Self {
        self.shapes::<T>(name);
        run_map(self)
            .tables()
            .iter_mut()
            .filter(|table| table.name == name)
            .for_each(|table| table.needs_polygons = true);
        self
    }

    fn shapes<T: Data>(&mut self, name: &str) -> &mut Self {
        let (index, block) = add_shapes(self, name, &Part::value::<T>());
        let shapes =
            Shapes::<T>::new(index, run_map(self).placing.clone(), block.unpack(0).collect());
        declare_state(self, name, shapes);
        self
    }

    fn roads<T: Data + Clone>(&mut self, name: &str, travel: Travel) -> &mut Self {
        let (network, block, rows) = add_roads(self, name, travel, &Part::value::<T>());
        let by_feature = Vec::<T>::from_iter(block.unpack(0));
        let roads = Roads::new(
            network,
            rows.into_iter().map(|row| by_feature[row].clone()).collect(),
            context(self),
        );
        declare_state(self, name, roads);
        self
    }

    fn agents_in<K: Kind, T: Data>(&mut self) -> &mut Self {
        let index = require::<Shapes<T>>(self, "regions").index.clone();
        sort_rows_by_point::<K>(self);
        declare_by_shape::<K, T, Point>(self, index.bounds.len(), move |point| {
            index.containing([point.x.into(), point.y.into()]).map(ShapeId::new)
        });
        self
    }

    fn shapes_as_agents<K: Kind, T: Data>(&mut self) -> &mut Self {
        declare_by_shape::<K, T, ShapeId>(
            self,
            require::<Shapes<T>>(self, "regions").len(),
            |&shape| Some(shape),
        );
        self
    }

    fn traffic<K: Kind, T: Data>(&mut self) -> &mut Self {
        sort_rows_by_point::<K>(self);
        declare_traffic::<K>(self, require::<Roads<T>>(self, "roads").len());
        self
    }
}

fn or_fail<T>(result: Result<T, Error>) -> T {
    result.unwrap_or_else(|error| fail(error))
}

fn require<'a, R: Resource>(builder: &'a Builder, method: &str) -> &'a R {
    let message = || {
        format!(
            "the model has no `{}` yet; call `sim.{method}` before declaring what depends on it",
            short_name::<R>()
        )
    };
    declared(builder).unwrap_or_else(|| fail(Error::new(ErrorKind::Model, message())))
}

fn run_map(builder: &Builder) -> Arc<RunMap> {
    require::<Map>(builder, "map()");
    require::<DeclaredRunMap>(builder, "map()").0.clone()
}

fn declare_map(
    builder: &mut Builder,
    draw: Option<&mut dyn FnMut(&mut Sketch)>,
) -> Result<(), Error> {
    let (geography, has_sketch, mut warnings) =
        (attachment::<Geography>(builder), draw.is_some(), Vec::new());
    let from_files = geography.as_deref().map(LoadedMap::of).transpose()?.flatten();
    // A raster in plain metres lies on the made-up map.
    let loaded = match from_files
        .filter(|map| !has_sketch || !map.sets.is_empty() || map.frame.crs().is_some())
    {
        Some(loaded) => loaded,
        None => {
            let (sets, bounds) = draw
                .map(|draw| Sketch::drawn(draw, &mut warnings))
                .transpose()?
                .unwrap_or_default();
            let size = *require::<Size>(builder, "size");
            let bounds = bounds.map_or(
                Bounds { min: [0.0; 2], max: [size.width.into(), size.height.into()] },
                with_margin,
            );
            Arc::new(LoadedMap::new(Frame::plain(bounds), sets))
        }
    };
    warnings.into_iter().for_each(|warning| warn_of_declaration(builder, warning));
    let placing = Arc::new(Placing::new(
        loaded.frame.clone(),
        geography.and_then(|geography| geography.grid.clone()),
    )?);
    let [min, max] = [loaded.frame.stored.bounds.min, loaded.frame.stored.bounds.max]
        .map(|[x, y]| Point::new(x as f32, y as f32));
    builder.constant(Map(placing.clone())).constant(Plane::new(min, max, Edges::Bounded));
    let map = Arc::new(RunMap { loaded, placing, has_sketch, tables: Mutex::default() });
    builder
        .constant(DeclaredMap(map.clone()))
        .constant(DeclaredBasemap(map.clone()))
        .constant(DeclaredRunMap(map));
    Ok(())
}

fn grid_over(frame: &Frame, cell_size: f64) -> Result<Georeference, Error> {
    let bounds = frame.stored.bounds;
    let ([width, height], [columns, rows]) =
        (bounds.sides(), bounds.sides().map(|side| (side / cell_size).ceil()));
    if !(columns >= 1.0 && rows >= 1.0 && columns * rows <= MAX_CELLS as f64) {
        return Err(input_error(format!(
            "cells of {cell_size} m cannot cover a map of {width:.0} by {height:.0} m; give a size that makes 1 to {MAX_CELLS} cells"
        )));
    }
    let (cell_size, crs) = (
        [cell_size / frame.metres_per_unit(); 2],
        frame.crs().map(Crs::wkt).transpose().map_err(input_error)?,
    );
    Ok(Georeference {
        corner: frame.projected(bounds.min),
        cell_size,
        size: [columns as u32, rows as u32],
        crs,
    })
}

/// Gives `work` the set of this name, which is empty if the run has none.
fn with_set<T>(builder: &mut Builder, name: &str, work: impl FnOnce(&LoadedSet) -> T) -> T {
    let map = run_map(builder);
    if !map.has_sketch {
        builder.require_input(name);
    }
    let empty = LoadedSet::new(FeatureSet {
        label: format!("`{name}`, which has no file"),
        ..FeatureSet::default()
    });
    work(map.loaded.sets.iter().find(|one| one.set.name == name).unwrap_or(&empty))
}

/// The attributes of the features with these `indices`, as values of `part`.
fn attributes_of(set: &FeatureSet, indices: &[usize], part: &Part) -> Block {
    let mut rows = indices.iter().map(|&index| &set.features[index].attributes[..]);
    or_fail(pack_attributes(part, &set.columns, set.is_osm, &mut rows).map_err(|(row, cause)| {
        match row {
            Some(row) => set.refuse(set.features[indices[row]].number, cause),
            None => input_error(format!("{}: {cause}", set.label)),
        }
    }))
}

fn add_table(builder: &Builder, name: &str, data_type: TypeId, rows: Rows) {
    run_map(builder).tables().push(MapTable {
        name: name.to_owned(),
        data_type,
        needs_polygons: false,
        rows,
    });
}

fn add_shapes(builder: &mut Builder, name: &str, part: &Part) -> (Arc<ShapeIndex>, Block) {
    let index = with_set(builder, name, LoadedSet::index);
    add_table(builder, name, part.type_id, Rows::Shapes(index.clone()));
    let block = attributes_of(&index.set, &Vec::from_iter(0..index.bounds.len()), part);
    (index, block)
}

/// Gives the attributes of the features that are roads, and for each road its row among those.
fn add_roads(
    builder: &mut Builder,
    name: &str,
    travel: Travel,
    part: &Part,
) -> (Arc<RoadNetwork>, Block, Vec<usize>) {
    let (set, network) =
        with_set(builder, name, |loaded| (loaded.set.clone(), loaded.network(travel)));
    network.warning().into_iter().for_each(|warning| warn_of_declaration(builder, warning));
    add_table(builder, name, part.type_id, Rows::Roads(network.clone()));
    let mut features = Vec::from_iter(network.feature_indices());
    features.dedup();
    let rows = network
        .feature_indices()
        .map(|feature| features.partition_point(|&other| other < feature))
        .collect();
    let block = attributes_of(&set, &features, part);
    (network, block, rows)
}

/// Agents that are near each other then read the same shapes and roads one after another.
fn sort_rows_by_point<K: Kind>(builder: &mut Builder) {
    let plane = *require::<Plane>(builder, "map()");
    let along = |at: f32, min: f32, max: f32, steps: f32| {
        ((at - min) / (max - min) * steps).clamp(0.0, steps - 1.0) as u32
    };
    let (min, max) = (plane.min(), plane.max());
    declare_row_order::<K, Point>(builder, move |point| {
        along(point.y, min.y, max.y, 512.0) << 23 | along(point.x, min.x, max.x, 8192.0) << 10
    });
}
