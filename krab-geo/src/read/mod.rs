//! Reads map files, in the coordinates that they have.

mod archive;
mod collector;
mod dbase;
mod geojson;
mod geokeys;
mod geopackage;
mod geotiff;
mod osm;
mod osm_elements;
mod shapefile;

use krab_core::Error;
use krab_core::plugin::memory::Memory;
use krab_io::plugin::errors::file_error;
use krab_io::plugin::maps::MapFile;

use self::collector::Collector;
pub(crate) use self::collector::FileContent;
pub(crate) use self::geotiff::read_geotiff;

pub(crate) fn read_features(file: &MapFile, memory: &Memory) -> Result<FileContent, Error> {
    let mut collector = Collector::new(file, memory);
    let name = file.path.to_string_lossy().to_lowercase();
    let crs = match name.rsplit('.').next().unwrap_or_default() {
        _ if file.given.is_some() => geojson::read(&mut collector),
        "geojson" | "json" => geojson::read(&mut collector),
        "shp" | "zip" => shapefile::read(&mut collector),
        "gpkg" => geopackage::read(&mut collector),
        "osm" | "xml" => osm::read(&mut collector, osm_elements::each_in_xml),
        "gz" if name.ends_with(".osm.gz") => osm::read(&mut collector, osm_elements::each_in_xml),
        "pbf" => osm::read(&mut collector, osm_elements::each_in_pbf),
        ending => {
            let remedy = match ending {
                "tif" | "tiff" | "asc" => "give a raster to --layer",
                "dbf" | "shx" | "prj" | "cpg" => "give the `.shp` file beside it",
                "gz" | "bz2" => "unpack it first",
                _ => "give a file that ends in .geojson, .json, .shp, .zip, .gpkg, .osm or .pbf",
            };
            Err(file_error(&file.path, format!("it is no map that krab reads; {remedy}")))
        }
    }?;
    Ok(collector.finish(crs))
}
