//! Reads a run's layers and maps, which together decide the size and the place of its world.

use krab_core::Error;
use krab_core::plugin::front_end::AnyModel;
use krab_core::plugin::memory::Memory;
use krab_core::plugin::state::StateTable;

use super::argument::InputTarget;
use super::loaded::LoadedInputs;
use super::raster::RasterReader;
use super::{Inputs, layer};
use crate::base::input_error;
use crate::maps::{DeclaredMap, Geography, MapContent, MapRequest, MapSupport};

impl Inputs {
    /// Stores the layers in `loaded`, gives `model` its size and its [`Geography`], and gives the tables that it declares.
    pub(super) fn read_geography(
        &self,
        model: &mut AnyModel,
        memory: &Memory,
        loaded: &mut LoadedInputs,
    ) -> Result<Vec<StateTable>, Error> {
        let (tables, map) = model.outline(|tables, world| {
            Ok((tables, world.get_resource().map(|DeclaredMap(map)| map.clone())))
        })?;
        let formats = map
            .as_ref()
            .map(|map| map.formats())
            .or(model.attachment().map(|support: std::sync::Arc<MapSupport>| support.0));
        let mut rasters = RasterReader { formats, has_map: map.is_some(), memory, first: None };
        for argument in self.of(InputTarget::Layer) {
            let table = argument.register(&tables, loaded)?;
            let file = argument.map_file(&table.name, MapContent::Raster, &self.map_options);
            if let Some((width, height)) = layer::read(argument, file, table, &mut rasters, loaded)?
            {
                (model.settings.dim, model.settings.dim_y) = (width, Some(height));
            }
        }
        let mut named = Vec::new();
        for argument in self.of(InputTarget::Map) {
            let table = argument.register(&tables, loaded)?;
            loaded.maps.push(table.name.clone());
            named.push((&table.name, argument));
        }
        self.map_options.check_names(loaded.sources.iter().map(|file| &*file.name))?;
        let contents = map.iter().flat_map(|map| map.contents());
        let files = Vec::from_iter(contents.filter_map(|(name, content)| {
            Some(named.iter().find(|one| *one.0 == name)?.1.map_file(
                &name,
                content,
                &self.map_options,
            ))
        }));

        let request = MapRequest {
            files: &files,
            rasters: rasters.first.as_slice(),
            crs: self.map_options.crs.as_deref(),
            memory,
        };
        let packed = map
            .filter(|_| !files.is_empty() || rasters.first.is_some())
            .map(|map| map.formats().read_maps(&request, &mut loaded.warnings));
        if packed.is_none() && request.crs.is_some() {
            return Err(input_error(
                "--crs names the projection of a model's map, and this run has no map files; give --map, or leave --crs out",
            ));
        }
        let geography = Geography {
            map: packed.transpose()?,
            grid: rasters.first.map(|first| first.1),
            options: self.map_options.arguments(),
            ..Geography::default()
        };
        if geography.map.is_some() || geography.grid.is_some() || !geography.options.is_empty() {
            model.attach(geography);
        }
        Ok(tables)
    }
}
