//! Reads the rasters of a run's layers, and keeps track of where they lie.

use std::io::Read;
use std::path::Path;

use krab_core::Error;
use krab_core::plugin::memory::Memory;
use krab_core::plugin::state::Part;
use krab_fields::Cell;

use super::layer::each_value;
use crate::base::{file_error, name_list, read_error};
use crate::layout::Layout;
use crate::maps::{Georeference, LOCAL_CRS, MapFile, MapFormats, sidecar};
use crate::memory::{GivenTable, MemoryColumn};
use crate::read::Matrix;

/// No coordinate system takes more to describe.
const MAX_PRJ_BYTES: u64 = 1 << 16;

pub(super) struct RasterReader<'a> {
    /// `None` without the feature `gis`.
    pub(super) formats: Option<&'static dyn MapFormats>,
    /// Whether the model has declared a map, on which rasters of other cells are resampled.
    pub(super) has_map: bool,
    pub(super) memory: &'a Memory,
    /// The first raster that has a place. It gives all layers their cells.
    pub(super) first: Option<(MapFile, Georeference)>,
}

pub(super) fn is_geotiff(path: &Path) -> bool {
    path.extension().is_some_and(|ending| {
        ending.eq_ignore_ascii_case("tif") || ending.eq_ignore_ascii_case("tiff")
    })
}

impl RasterReader<'_> {
    /// The cells as values of `part`, from the bottom row up.
    pub(super) fn read(&mut self, file: MapFile, part: &Part) -> Result<Matrix, Error> {
        let mut matrix = if is_geotiff(&file.path) {
            self.geotiff(&file, part)?
        } else {
            self.text(&file, part)?
        };
        let Some(mut grid) = matrix.georeference.take() else { return Ok(matrix) };
        match file.crs.as_deref() {
            Some(LOCAL_CRS) => grid.crs = None,
            Some(stated) => {
                grid.crs = Some(self.formats(&file)?.wkt(stated).map_err(|cause| {
                    file_error(
                        &file.path,
                        format!("--map-crs: {cause}; give a code such as `EPSG:32618`"),
                    )
                })?)
            }
            None => {}
        }
        match &self.first {
            Some((_, ours))
                if ours.has_cells_of(&grid)
                    && (grid.crs == ours.crs || grid.crs.is_none() || !self.has_map) => {}
            Some((first, ours)) if self.has_map => {
                self.resample(&mut matrix, (&file, &grid), (first, ours), part)?
            }
            Some((first, ours)) => matrix.warnings.extend((ours.size == grid.size).then(|| {
                format!(
                    "{}: its cells lie elsewhere than those of {}, and are put on those row by row",
                    file.path.display(),
                    first.path.display()
                )
            })),
            None if grid == Georeference::plain(grid.size) && file.crs.is_none() => {}
            None => self.first = Some((file, grid)),
        }
        Ok(matrix)
    }

    fn formats(&self, file: &MapFile) -> Result<&'static dyn MapFormats, Error> {
        let cause = "GeoTIFF and coordinate systems need krab's feature `gis`; build the model with `--features krab-sim/gis`, and in your own code also call `sim.map()`";
        self.formats.ok_or_else(|| file_error(&file.path, cause))
    }

    fn geotiff(&self, file: &MapFile, part: &Part) -> Result<Matrix, Error> {
        let fields = Layout::new(Vec::new(), std::slice::from_ref(part)).columns;
        let (bands, georeference) =
            self.formats(file)?.read_geotiff(file, fields.len(), self.memory)?;
        let named = bands
            .columns
            .iter()
            .zip(fields)
            .map(|(band, field)| MemoryColumn { name: field.name, ..band.clone() });
        let bands = GivenTable { columns: named.collect(), ..bands };
        Ok(Matrix { georeference, ..Matrix::from_array(&bands, part, self.memory)? })
    }

    fn text(&self, MapFile { path, .. }: &MapFile, part: &Part) -> Result<Matrix, Error> {
        let mut matrix = Matrix::read(path, part, self.memory)?;
        let columns = Layout::new(Vec::new(), std::slice::from_ref(part)).columns;
        if columns.len() > 1 {
            let names = name_list(columns.iter().map(|column| &*column.name));
            matrix.warnings.push(format!("{}: each number sets all of {names}, whatever the set-up writes there; keep what it works out in another layer", path.display()));
        }
        // The first row is the top, and y counts from the bottom.
        matrix.rows.reverse();
        let unpacked = if path.extension().is_some_and(|ending| ending == "gz") {
            path.with_extension("")
        } else {
            path.clone()
        };
        if let Some((grid, prj)) = matrix.georeference.as_mut().zip(sidecar(&unpacked, "prj")) {
            let mut bytes = Vec::new();
            std::fs::File::open(&prj)
                .and_then(|file| file.take(MAX_PRJ_BYTES).read_to_end(&mut bytes))
                .map_err(|cause| read_error(&prj, &cause))?;
            grid.crs = Some(encoding_rs::UTF_8.decode(&bytes).0.trim().to_owned())
                .filter(|text| !text.is_empty());
        }
        Ok(matrix)
    }

    /// Gives each cell of the grid `to` the value that lies at its centre.
    fn resample(
        &self,
        matrix: &mut Matrix,
        (file, from): (&MapFile, &Georeference),
        (first, to): (&MapFile, &Georeference),
        part: &Part,
    ) -> Result<(), Error> {
        let (path, other) = (&file.path, first.path.display());
        if let Some((lacking, _)) = [(file, from), (first, to)]
            .into_iter()
            .find(|one| one.1.crs.is_none())
            .filter(|_| from.crs.is_some() != to.crs.is_some())
        {
            let cause = format!(
                "it has no coordinate system, such as a `.prj` file beside it would give; state it with `--map-crs {}=EPSG:CODE`",
                lacking.name
            );
            return Err(file_error(&lacking.path, cause));
        }
        let find = self.formats(file)?.cell_finder(from, to).map_err(|cause| {
            file_error(path, format!("{cause}; state the right one with --map-crs"))
        })?;
        let cells = |[width, height]: [u32; 2]| width as usize * height as usize;
        self.memory.claim(cells(from.size) + cells(to.size), size_of::<&[u8]>(), || {
            format!("resampling {}", path.display())
        })?;
        let values = Vec::from_iter(matrix.rows.iter().map(|row| Vec::from_iter(each_value(row))));
        let (default, mut outside, mut is_moved) =
            ((part.default)().unwrap_or_default(), 0, from.size != to.size);
        let rows = Vec::from_iter((0..to.size[1] as i32).map(|y| {
            let row = (0..to.size[0] as i32).map(|x| {
                let found = find(Cell::new(x, y));
                (outside, is_moved) = (
                    outside + usize::from(found.is_none()),
                    is_moved || found != Some(Cell::new(x, y)),
                );
                found.map_or(&default[..], |cell| values[cell.y as usize][cell.x as usize])
            });
            Vec::from_iter(row).concat()
        }));
        if outside == cells(to.size) {
            return Err(file_error(
                path,
                format!(
                    "it does not overlap {other}; give rasters of one area, or mend a wrong coordinate system with --map-crs"
                ),
            ));
        }
        (matrix.width, matrix.rows) = (to.size[0] as usize, rows);
        matrix.warnings.extend(is_moved.then(|| {
            format!("{}: it is resampled to the cells of {other}, of which {outside} lie outside it; each takes the value at its centre, so sums may change", path.display())
        }));
        Ok(())
    }
}
