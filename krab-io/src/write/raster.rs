//! A layer of numbers at one step, as an ESRI ASCII raster.

use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use krab_core::plugin::state::{Block, Shape};

use super::csv::format_cell;
use crate::base::Replacement;
use crate::layout::{Datum, Layout, RowUnpacker};

/// Within the run's folder.
const FOLDER: &str = "rasters";

/// Whether a layer's values are one number or flag each.
pub(crate) fn suits_raster(layout: &Layout) -> bool {
    let [only] = &layout.columns[..] else { return false };
    let is_number = matches!(
        only.shape,
        Shape::Flag | Shape::Integer { bits: ..=64, .. } | Shape::F32 | Shape::F64
    );
    is_number && !only.is_optional
}

pub(crate) fn raster_path(folder: &Path, layer: &str, step: u64) -> PathBuf {
    folder.join(FOLDER).join(format!("{layer}_{step:06}.asc"))
}

/// The step and the path of each raster of `layer` in a run's folder.
pub(crate) fn written_rasters(folder: &Path, layer: &str) -> Vec<(u64, PathBuf)> {
    let entries = fs::read_dir(folder.join(FOLDER)).into_iter().flatten().flatten();
    let step_of = |name: &str| name.strip_suffix(".asc")?.rsplit_once('_')?.1.parse().ok();
    let all =
        entries.filter_map(|entry| Some((step_of(entry.file_name().to_str()?)?, entry.path())));
    all.filter(|(step, found)| *found == raster_path(folder, layer, *step)).collect()
}

/// Writes one raster. Cells arrive from the bottom row up and the file starts at the top, so the
/// rows wait in a temporary file.
pub(crate) struct RasterWriter {
    path: PathBuf,
    spool: Replacement,
    size: [usize; 2],
    line: String,
    cells_in_line: usize,
    line_lengths: Vec<usize>,
    least: f64,
}

impl RasterWriter {
    pub(crate) fn begin(path: &Path, size: [usize; 2]) -> io::Result<Self> {
        fs::create_dir_all(path.with_file_name(""))?;
        let spool = Replacement::begin(path)?;
        Ok(Self {
            path: path.to_owned(),
            spool,
            size,
            line: String::new(),
            cells_in_line: 0,
            line_lengths: Vec::new(),
            least: 0.0,
        })
    }

    /// Takes the next cells. After the last cell it writes the file, and returns true.
    pub(crate) fn push(&mut self, layout: &Layout, block: &Block) -> io::Result<bool> {
        let ([width, height], mut cells) = (self.size, RowUnpacker::new(layout, block));
        for _ in 0..block.rows {
            let Some([datum]) = cells.next_row() else {
                return Err(io::ErrorKind::InvalidData.into());
            };
            if let Datum::Flag(flag) = *datum {
                *datum = Datum::Integer(flag.into());
            }
            let real = match *datum {
                Datum::Integer(number @ ..0) => number as f64,
                Datum::F32(real) => real.into(),
                Datum::F64(real) => real,
                _ => 0.0,
            };
            self.least = if real.is_finite() { real.min(self.least) } else { self.least };
            self.cells_in_line = (self.cells_in_line + 1) % width;
            let end = if self.cells_in_line == 0 { "\n" } else { " " };
            format_cell(datum, false, |text| self.line.extend([text, end]));
            if self.cells_in_line == 0 {
                self.spool.file.write_all(self.line.as_bytes())?;
                self.line_lengths.push(self.line.len());
                self.line.clear();
            }
        }
        let is_whole = self.line_lengths.len() == height;
        if is_whole { self.write_top_down().map(|()| true) } else { Ok(false) }
    }

    fn write_top_down(&self) -> io::Result<()> {
        let [width, height] = self.size;
        // No cell lacks data, but without a NODATA line readers would take −9999 for missing. So
        // the line names a value that no cell has.
        let nodata = if self.least > -9999.0 {
            "-9999".to_owned()
        } else {
            format!("{:e}", 2.0 * self.least)
        };
        let (mut spool, mut out) =
            (File::open(&self.spool.partial)?, BufWriter::new(File::create(&self.path)?));
        writeln!(
            out,
            "ncols {width}\nnrows {height}\nxllcorner 0\nyllcorner 0\ncellsize 1\nNODATA_value {nodata}"
        )?;
        let (mut start, mut line) = (self.line_lengths.iter().sum::<usize>(), Vec::new());
        for &length in self.line_lengths.iter().rev() {
            start -= length;
            line.resize(length, 0);
            spool.seek(SeekFrom::Start(start as u64))?;
            spool.read_exact(&mut line)?;
            out.write_all(&line)?;
        }
        out.flush()
    }
}
