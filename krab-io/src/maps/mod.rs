//! What files and tables need to know about maps. `krab-geo` implements the traits, so that this crate needs none of its
//! dependencies.

mod attributes;
mod degrees;
mod georeference;
mod options;

use std::any::Any;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use krab_core::plugin::memory::Memory;
use krab_core::plugin::space::Coordinates;
use krab_core::{Constant, Error};
use krab_fields::{Cell, Point};
use serde::{Deserialize, Serialize};

pub use self::attributes::pack_attributes;
pub(crate) use self::degrees::DegreeColumns;
pub use self::georeference::Georeference;
pub(crate) use self::options::MapOptions;
use crate::memory::GivenTable;

/// What the user states as the coordinate system of a file in plain metres.
pub const LOCAL_CRS: &str = "local";

/// Where a run's input files lie. It is attached to the model, and checkpoints hold it. Field names are part of their format.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Geography {
    /// Where the cells of the layers lie, if a raster has said.
    pub grid: Option<Georeference>,
    /// The shapes of the map files, and their projection.
    pub map: Option<PackedMap>,
    /// The arguments that said how to read the files.
    pub(crate) options: Vec<String>,
    /// What `krab-geo` has made of `map`, which all runs of the model share.
    #[serde(skip)]
    pub unpacked: Arc<OnceLock<Box<dyn Any + Send + Sync>>>,
}

/// A map that only `krab-geo` can read.
#[derive(Clone, Serialize, Deserialize)]
pub struct PackedMap {
    /// Its content.
    #[serde(with = "serde_bytes")]
    pub bytes: Vec<u8>,
    /// What `run.json` says of it.
    pub summary: MapSummary,
}

/// Where a world lies.
#[derive(Clone, Serialize, Deserialize)]
pub struct MapSummary {
    /// Its coordinate system; `None` for plain metres.
    pub crs: Option<String>,
    /// The coordinates there of the world's (0, 0), in metres.
    pub origin: [f64; 2],
}

/// What a model wants from a map file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MapContent {
    /// Polygons.
    Regions,
    /// Any shapes.
    Shapes,
    /// Lines.
    Roads,
    /// The cells of a layer.
    Raster,
}

/// A map or a raster that a run starts from.
#[derive(Clone)]
pub struct MapFile {
    /// The name that the model has declared.
    pub name: String,
    /// Its path, or the label of `given`.
    pub path: PathBuf,
    /// What the model wants from it.
    pub content: MapContent,
    /// The table that stands in for the file.
    pub given: Option<GivenTable>,
    /// The coordinate system that the user has stated, in place of the file's.
    pub crs: Option<String>,
    /// The part of the file that the user has chosen.
    pub select: Option<String>,
}

/// The files to bring into one world.
pub struct MapRequest<'a> {
    /// Those with shapes, in the order declared.
    pub files: &'a [MapFile],
    /// The raster that gives the layers their cells, if there is one.
    pub rasters: &'a [(MapFile, Georeference)],
    /// The projection that the user has named for the world.
    pub crs: Option<&'a str>,
    /// The budget of the readers.
    pub memory: &'a Memory,
}

/// For a cell of one grid, gives the cell of another that holds its centre.
pub type CellFinder = Box<dyn Fn(Cell) -> Option<Cell>>;

/// Reads maps, and converts between coordinate systems. An error that is a text has no file name yet.
pub trait MapFormats: Send + Sync {
    /// A band for each of so many `fields`, from the bottom row up, and where they lie.
    fn read_geotiff(
        &self,
        file: &MapFile,
        fields: usize,
        memory: &Memory,
    ) -> Result<(GivenTable, Option<Georeference>), Error>;

    /// A coordinate system as a `.prj` file has it.
    fn wkt(&self, crs: &str) -> Result<String, String>;

    /// Finds the cell of `from` for each cell of `to`.
    fn cell_finder(&self, from: &Georeference, to: &Georeference) -> Result<CellFinder, String>;

    /// Reads the files, and projects them.
    fn read_maps(
        &self,
        request: &MapRequest<'_>,
        warnings: &mut Vec<String>,
    ) -> Result<PackedMap, Error>;
}

/// Attached to a model, it lets a model without a map read GeoTIFF.
pub struct MapSupport(pub &'static dyn MapFormats);

/// The map that a model has declared. Degrees are the longitude and the latitude in WGS 84.
pub trait WorldMap: Send + Sync {
    /// Its readers.
    fn formats(&self) -> &'static dyn MapFormats;

    /// The name of each set of shapes or roads, in the order declared.
    fn contents(&self) -> Vec<(String, MapContent)>;

    /// False if it is in plain metres, and has no degrees.
    fn is_on_earth(&self) -> bool;

    /// Where the cells of the layers lie.
    fn grid(&self) -> Option<&Georeference>;

    /// The degrees of a point, or of the centre of a cell.
    fn degrees_at(&self, place: Coordinates, is_cell: bool) -> Option<[f64; 2]>;

    /// `None` outside the world.
    fn point_at(&self, degrees: [f64; 2]) -> Option<Point>;

    /// `None` off the grid.
    fn cell_at(&self, degrees: [f64; 2]) -> Option<Cell>;

    /// The shape in one row of a table, as GeoJSON.
    fn geometry(&self, table: &str, row: usize) -> String;
}

/// The constant by which files find the model's map.
#[derive(Constant)]
pub struct DeclaredMap(pub Arc<dyn WorldMap>);

/// The file beside `path` that has its name and this `ending`, in lower or upper case.
pub fn sidecar(path: &Path, ending: &str) -> Option<PathBuf> {
    let own = path
        .extension()
        .is_some_and(|own| own.eq_ignore_ascii_case(ending))
        .then(|| path.to_owned());
    own.into_iter()
        .chain([ending.to_owned(), ending.to_uppercase()].map(|ending| path.with_extension(ending)))
        .find(|path| path.is_file())
}
