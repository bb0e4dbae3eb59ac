//! Lets the readers of input files use this crate.

use krab_core::Error;
use krab_core::plugin::front_end::AnyModel;
use krab_core::plugin::memory::Memory;
use krab_io::plugin::inputs::GivenTable;
use krab_io::plugin::maps::{
    CellFinder, Georeference, MapFile, MapFormats, MapRequest, MapSupport, PackedMap,
};

use crate::crs::Crs;
use crate::{load, read};

pub(crate) struct Formats;

/// Lets the layers of `model` come from GeoTIFF files, even if it declares no map.
#[doc(hidden)]
pub fn with_geotiff(mut model: AnyModel) -> AnyModel {
    model.attach(MapSupport(&Formats));
    model
}

impl MapFormats for Formats {
    fn read_geotiff(
        &self,
        file: &MapFile,
        fields: usize,
        memory: &Memory,
    ) -> Result<(GivenTable, Option<Georeference>), Error> {
        read::read_geotiff(file, fields, memory)
    }

    fn wkt(&self, crs: &str) -> Result<String, String> {
        Crs::parse(crs)?.wkt()
    }

    fn cell_finder(&self, from: &Georeference, to: &Georeference) -> Result<CellFinder, String> {
        load::cell_finder(from, to)
    }

    fn read_maps(
        &self,
        request: &MapRequest<'_>,
        warnings: &mut Vec<String>,
    ) -> Result<PackedMap, Error> {
        load::read_maps(request, warnings)
    }
}
