//! A layer of numbers at one step, as an ESRI ASCII raster.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use krab_core::extend::{Block, Shape};

use super::csv::spell;
use crate::layout::{Datum, Layout, Splitter};

/// Within the run's folder.
const FOLDER: &str = "rasters";

/// Whether a layer's values are one number or flag each.
pub(super) fn suits(layout: &Layout) -> bool {
    let [only] = &layout.columns[..] else { return false };
    let is_number = matches!(
        only.shape,
        Shape::Flag | Shape::Integer { bits: ..=64, .. } | Shape::F32 | Shape::F64
    );
    is_number && !only.is_optional
}

pub(super) fn path(folder: &Path, layer: &str, step: u64) -> PathBuf {
    folder.join(FOLDER).join(format!("{layer}_{step:06}.asc"))
}

/// The step and the path of each raster of `layer` in a run's folder.
pub(super) fn written(folder: &Path, layer: &str) -> Vec<(u64, PathBuf)> {
    let entries = fs::read_dir(folder.join(FOLDER)).into_iter().flatten().flatten();
    let step_of = |name: &str| name.strip_suffix(".asc")?.rsplit_once('_')?.1.parse().ok();
    let all =
        entries.filter_map(|entry| Some((step_of(entry.file_name().to_str()?)?, entry.path())));
    all.filter(|(step, found)| *found == path(folder, layer, *step)).collect()
}

/// `blocks` hold the cells from the bottom row up.
pub(super) fn write(
    path: &Path,
    layout: &Layout,
    width: usize,
    blocks: &[Block],
) -> io::Result<()> {
    let (mut lines, mut count, mut least) = (Vec::<String>::new(), 0, 0.0);
    for block in blocks {
        let mut cells = Splitter::new(layout, block);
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
            least = if real.is_finite() { real.min(least) } else { least };
            if count % width == 0 {
                lines.push(String::new());
            }
            let (line, end) =
                (&mut lines[count / width], if (count + 1) % width == 0 { "\n" } else { " " });
            spell(datum, false, |text| line.extend([text, end]));
            count += 1;
        }
    }
    // No cell lacks data, and without the line, readers would take −9999 for that.
    let nodata = if least > -9999.0 { "-9999".to_owned() } else { format!("{:e}", 2.0 * least) };
    fs::create_dir_all(path.with_file_name(""))?;
    let mut out = BufWriter::new(File::create(path)?);
    let height = lines.len();
    writeln!(
        out,
        "ncols {width}\nnrows {height}\nxllcorner 0\nyllcorner 0\ncellsize 1\nNODATA_value {nodata}"
    )?;
    lines.iter().rev().try_for_each(|line| out.write_all(line.as_bytes()))?;
    out.flush()
}
