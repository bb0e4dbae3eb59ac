//! The files of a run's folder while the run writes them.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use krab_core::Error;
use krab_core::plugin::state::Block;

use super::plan::{Place, PlannedTable, TableSource};
use crate::base::{Claim, OwnedFile, SyncPoint, displaced, sync_folder, write_error};
use crate::write::{Format, RasterWriter, TableWriter, open_table_writer, write_geojson};

/// How often to check that the tables are still in place, so that a run whose rows are lost ends soon.
const VERIFY_EVERY: Duration = Duration::from_secs(1);

pub(super) struct OpenFiles {
    pub(super) claim: Claim,
    /// A series of files has no open table.
    files: Vec<(PlannedTable, Option<OpenTable>)>,
    /// The raster that is partly written.
    raster: Option<RasterWriter>,
    /// The files of all series that are written, and how many of them are synced.
    step_files: Vec<PathBuf>,
    synced_step_files: usize,
    last_verified: Instant,
}

struct OpenTable {
    writer: Box<dyn TableWriter>,
    file: OwnedFile,
}

impl OpenFiles {
    /// Opens the tables, and cuts each back to its sync point.
    pub(super) fn open(
        claim: &Claim,
        format: Format,
        plan: &[PlannedTable],
        sync_point_of: impl Fn(&str) -> SyncPoint,
    ) -> Result<Self, Error> {
        let open = |planned: &PlannedTable| {
            let path = claim.path().join(&planned.name);
            let table = planned.series().is_none().then(|| {
                let (file, sync_point) = (claim.open(&path)?, sync_point_of(&planned.name));
                let writer =
                    open_table_writer(&file, format, &planned.layout.columns, &sync_point)?;
                Ok(OpenTable { writer, file })
            });
            Ok((planned.clone(), table.transpose().map_err(|cause| write_error(&path, &cause))?))
        };
        Ok(Self {
            claim: claim.clone(),
            files: plan.iter().map(open).collect::<Result<_, Error>>()?,
            raster: None,
            step_files: Vec::new(),
            synced_step_files: 0,
            last_verified: Instant::now(),
        })
    }

    /// Adds the rows of one step to the file with this index in the plan.
    pub(super) fn write(&mut self, file: usize, step: u64, block: &Block) -> Result<(), Error> {
        let (planned, table) = &mut self.files[file];
        if let Some(series) = planned.series() {
            let path = series.path(self.claim.path(), &planned.name, step);
            return self
                .write_step_file(file, &path, block)
                .map_err(|cause| write_error(&path, &cause));
        }
        let OpenTable { writer, file } = table.as_mut().expect("all but series are open");
        planned.each_row(step, block, |row| {
            writer.push(row).map_err(|cause| write_error(file.path(), &cause))
        })
    }

    fn write_step_file(&mut self, file: usize, path: &Path, block: &Block) -> io::Result<()> {
        let (PlannedTable { name, source, layout, place, .. }, claim) =
            (&self.files[file].0, &self.claim);
        if self.raster.is_none() {
            claim.verify().and_then(|()| std::fs::create_dir_all(path.with_file_name("")))?;
        }
        let mut write_whole = |path: &Path, content: &dyn Fn(&mut dyn Write) -> io::Result<()>| {
            let new = claim.begin_replacement(path)?;
            let mut out = BufWriter::new(new.file());
            content(&mut out).and_then(|()| Ok(out.into_inner()?))?;
            self.step_files.push(path.to_owned());
            new.finish_unsynced()
        };
        match (source, place) {
            (&TableSource::Raster(_, column), Place::Grid(grid)) => {
                let mut raster = self
                    .raster
                    .take()
                    .map_or_else(|| RasterWriter::begin(claim, path, grid), Ok)?;
                if !raster.push(layout, column, block)? {
                    self.raster = Some(raster);
                    return Ok(());
                }
                grid.crs.iter().try_for_each(|crs| {
                    write_whole(&path.with_extension("prj"), &|out| out.write_all(crs.as_bytes()))
                })?;
                self.step_files.push(path.to_owned());
                raster.finish()
            }
            (_, Place::Shapes(map)) => {
                write_whole(path, &|out| write_geojson(out, &**map, name, layout, block))
            }
            _ => unreachable!("a series is of rasters or of shapes"),
        }
    }

    /// Hands the buffered rows to the operating system.
    pub(super) fn flush(&mut self) -> Result<(), Error> {
        if self.last_verified.elapsed() >= VERIFY_EVERY {
            self.last_verified = Instant::now();
            self.each_table(|table| table.file.verify())?;
        }
        self.each_table(|table| table.writer.flush()).map(drop)
    }

    /// Puts all rows so far on the disk, and gives a sync point for each table.
    pub(super) fn sync(&mut self) -> Result<Vec<SyncPoint>, Error> {
        self.sync_step_files()?;
        self.each_table(|table| table.file.verify().and_then(|()| table.writer.sync()))
    }

    /// Puts all on the disk, and closes the files.
    pub(super) fn finish(mut self) -> Result<(), Error> {
        if let Some(path) = self.step_files.iter().find(|path| !path.exists()) {
            return Err(write_error(path, &displaced("it was removed")));
        }
        self.sync_step_files()?;
        for OpenTable { mut writer, file } in self.files.into_iter().filter_map(|(_, table)| table)
        {
            let path = file.path().to_owned();
            writer
                .close()
                .and_then(|()| file.finish())
                .map_err(|cause| write_error(&path, &cause))?;
        }
        Ok(())
    }

    /// They are synced many at a time, as waiting for each would slow a run with small ones.
    fn sync_step_files(&mut self) -> Result<(), Error> {
        let (first, mut folders) = (
            std::mem::replace(&mut self.synced_step_files, self.step_files.len()),
            BTreeSet::new(),
        );
        for path in &self.step_files[first..] {
            let synced = File::options().write(true).open(path).and_then(|file| file.sync_data());
            synced.map_err(|cause| write_error(path, &cause))?;
            folders.extend(path.parent());
        }
        folders.into_iter().for_each(sync_folder);
        Ok(())
    }

    fn each_table<T>(
        &mut self,
        work: fn(&mut OpenTable) -> io::Result<T>,
    ) -> Result<Vec<T>, Error> {
        let tables = self.files.iter_mut().filter_map(|(_, table)| table.as_mut());
        tables
            .map(|table| work(table).map_err(|cause| write_error(table.file.path(), &cause)))
            .collect()
    }
}
