//! The files of a run's folder while the run writes them.

use std::fs::File;
use std::io;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use krab_core::Error;
use krab_core::plugin::state::Block;

use super::plan::{PlannedTable, TableSource};
use crate::base::{Claim, OwnedFile, SyncPoint, displaced, sync_folder, write_error};
use crate::write::{Format, RasterWriter, TableWriter, open_table_writer, raster_path};

/// How often to check that the tables are still in place, so that a run whose rows are lost ends soon.
const VERIFY_EVERY: Duration = Duration::from_secs(1);

pub(super) struct OpenFiles {
    pub(super) claim: Claim,
    /// A series of rasters has no open table.
    files: Vec<(PlannedTable, Option<OpenTable>)>,
    /// The raster that is partly written.
    raster: Option<RasterWriter>,
    /// The file and the step of each raster that is written, and how many of them are synced.
    rasters: Vec<(usize, u64)>,
    synced_rasters: usize,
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
            let table = (!planned.is_raster()).then(|| {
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
            rasters: Vec::new(),
            synced_rasters: 0,
            last_verified: Instant::now(),
        })
    }

    /// Adds the rows of one step to the file with this index in the plan.
    pub(super) fn write(&mut self, file: usize, step: u64, block: &Block) -> Result<(), Error> {
        let (planned, table) = &mut self.files[file];
        if let TableSource::Raster(_, size) = planned.source {
            return self.write_raster(file, size, step, block);
        }
        let OpenTable { writer, file } = table.as_mut().expect("all but rasters are open");
        planned.each_row(step, block, |row| {
            writer.push(row).map_err(|cause| write_error(file.path(), &cause))
        })
    }

    fn write_raster(
        &mut self,
        file: usize,
        size: [usize; 2],
        step: u64,
        block: &Block,
    ) -> Result<(), Error> {
        let PlannedTable { name, layout, .. } = &self.files[file].0;
        let path = raster_path(self.claim.path(), name, step);
        let write_error = |cause| write_error(&path, &cause);
        let begin = || RasterWriter::begin(&self.claim, &path, size);
        let mut raster = self.raster.take().map_or_else(begin, Ok).map_err(write_error)?;
        if !raster.push(layout, block).map_err(write_error)? {
            self.raster = Some(raster);
            return Ok(());
        }
        self.rasters.push((file, step));
        raster.finish().map_err(write_error)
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
        self.sync_rasters()?;
        self.each_table(|table| table.file.verify().and_then(|()| table.writer.sync()))
    }

    /// Puts all on the disk, and closes the files.
    pub(super) fn finish(mut self) -> Result<(), Error> {
        if let Some(path) = self.raster_paths(0).find(|path| !path.exists()) {
            return Err(write_error(&path, &displaced("it was removed")));
        }
        self.sync_rasters()?;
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

    /// Rasters are synced many at a time, as waiting for each would slow a run with small ones.
    fn sync_rasters(&mut self) -> Result<(), Error> {
        let mut folder = None;
        let first = std::mem::replace(&mut self.synced_rasters, self.rasters.len());
        for path in self.raster_paths(first) {
            let synced = File::options().write(true).open(&path).and_then(|file| file.sync_data());
            synced.map_err(|cause| write_error(&path, &cause))?;
            folder = Some(path.with_file_name(""));
        }
        folder.iter().for_each(|folder| sync_folder(folder));
        Ok(())
    }

    /// The paths of the rasters that are written, from the `first` on.
    fn raster_paths(&self, first: usize) -> impl Iterator<Item = PathBuf> {
        self.rasters[first..]
            .iter()
            .map(|&(file, step)| raster_path(self.claim.path(), &self.files[file].0.name, step))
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
