//! A layer of numbers at one step, as an ESRI ASCII raster.

use std::io::{self, BufWriter, Read, Seek, SeekFrom, Write};
use std::path::Path;

use krab_core::plugin::state::{Block, Shape};

use super::csv::format_cell;
use crate::base::{Claim, Replacement};
use crate::layout::{Column, Datum, Layout, RowUnpacker};
use crate::maps::Georeference;

/// Whether each value of a column is a number or a flag.
pub(crate) fn suits_raster(column: &Column) -> bool {
    matches!(
        column.shape,
        Shape::Flag | Shape::Integer { bits: ..=64, .. } | Shape::F32 | Shape::F64
    ) && !column.is_optional
}

/// Writes one raster. Cells arrive from the bottom row up and the file starts at the top, so the
/// rows wait in a temporary file.
pub(crate) struct RasterWriter {
    new: Replacement,
    spool: Replacement,
    grid: Georeference,
    line: String,
    cells_in_line: usize,
    line_lengths: Vec<usize>,
    least: f64,
    /// Whether a value would not survive in the 32 bits that GDAL reads a raster into by default.
    needs_f64: bool,
}

impl RasterWriter {
    pub(crate) fn begin(claim: &Claim, path: &Path, grid: &Georeference) -> io::Result<Self> {
        Ok(Self {
            new: claim.begin_replacement(path)?,
            spool: claim.begin_replacement(&path.with_added_extension("rows"))?,
            grid: grid.clone(),
            line: String::new(),
            cells_in_line: 0,
            line_lengths: Vec::new(),
            least: 0.0,
            needs_f64: false,
        })
    }

    /// Takes one `column` of the next cells, and says whether they were the last.
    pub(crate) fn push(
        &mut self,
        layout: &Layout,
        column: usize,
        block: &Block,
    ) -> io::Result<bool> {
        let ([width, height], mut cells) =
            (self.grid.size.map(|side| side as usize), RowUnpacker::new(layout, block));
        for _ in 0..block.rows {
            let datum = &mut cells.next_row().ok_or(io::ErrorKind::InvalidData)?[column];
            if let Datum::Flag(flag) = *datum {
                *datum = Datum::Integer(flag.into());
            }
            let value = self.note_value(datum);
            self.cells_in_line = (self.cells_in_line + 1) % width;
            let end = if self.cells_in_line == 0 { "\n" } else { " " };
            // GDAL takes a line that starts with `inf` for part of the header.
            let sign = if value == f64::INFINITY { "+" } else { "" };
            format_cell(datum, false, |text| self.line.extend([sign, text, end]));
            if self.cells_in_line == 0 {
                self.spool.file().write_all(self.line.as_bytes())?;
                self.line_lengths.push(self.line.len());
                self.line.clear();
            }
        }
        Ok(self.line_lengths.len() == height)
    }

    /// Takes the cell into account for [`nodata`](Self::nodata), and gives its value.
    fn note_value(&mut self, datum: &Datum<'_>) -> f64 {
        let (value, fits) = match *datum {
            Datum::Integer(number) => (number as f64, i32::try_from(number).is_ok()),
            Datum::F32(real) => (real.into(), real.is_finite()),
            Datum::F64(real) => (real, (real as f32).is_finite()),
            _ => (0.0, true),
        };
        self.least = if value.is_finite() { self.least.min(value) } else { self.least };
        self.needs_f64 |= !fits;
        value
    }

    /// No cell lacks data, but without a NODATA line readers would take −9999 for missing. So the line
    /// names a value that no cell has. GDAL takes the type of the cells from that value.
    fn nodata(&self) -> String {
        let is_beyond_f32 = self.least < -f64::from(1 << f32::MANTISSA_DIGITS);
        match self.least {
            least if self.needs_f64 || is_beyond_f32 => {
                format!("{:e}", (2.0 * least).min(-1e300))
            }
            least if least <= -9999.0 => format!("{:e}", 2.0 * least),
            _ => "-9999".to_owned(),
        }
    }

    /// Writes the file from the top row down. It is not yet synced.
    pub(crate) fn finish(self) -> io::Result<()> {
        let (
            Georeference {
                corner: [left, bottom], cell_size: [dx, dy], size: [width, height], ..
            },
            nodata,
        ) = (&self.grid, self.nodata());
        // GDAL reads cells that are not square. ESRI's own format has none.
        let cell_size =
            if dx == dy { format!("cellsize {dx}") } else { format!("dx {dx}\ndy {dy}") };
        let (mut spool, mut out) = (self.spool.file(), BufWriter::new(self.new.file()));
        writeln!(
            out,
            "ncols {width}\nnrows {height}\nxllcorner {left}\nyllcorner {bottom}\n{cell_size}\nNODATA_value {nodata}"
        )?;
        let (mut start, mut line) = (self.line_lengths.iter().sum::<usize>(), Vec::new());
        for &length in self.line_lengths.iter().rev() {
            start -= length;
            line.resize(length, 0);
            spool.seek(SeekFrom::Start(start as u64))?;
            spool.read_exact(&mut line)?;
            out.write_all(&line)?;
        }
        out.into_inner()?;
        self.new.finish_unsynced()
    }
}
