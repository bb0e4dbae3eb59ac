//! The thread that turns packed rows into files, so that the run need not wait for it.

use std::sync::mpsc::{Receiver, Sender, SyncSender, channel, sync_channel};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use krab_core::plugin::state::Block;
use krab_core::{Error, ErrorKind};

use super::open_files::OpenFiles;
use crate::base::{SyncPoint, write_error};

/// How many batches may wait. With more, the run waits for the disk, and memory stays flat.
const MAX_WAITING: usize = 64;

/// A batch is sent when it has this many bytes or jobs, or is this old.
const BATCH_BYTES: usize = 1 << 16;
const BATCH_JOBS: usize = 256;
const BATCH_AGE: Duration = Duration::from_millis(200);

enum Job {
    /// The index of a file in the plan, a step, and the rows to write for it.
    Write(usize, u64, Block),
    Sync(Sender<Vec<SyncPoint>>),
}

pub(super) struct WriterThread {
    jobs: Option<SyncSender<Vec<Job>>>,
    thread: Option<JoinHandle<Result<(), Error>>>,
    batch: Vec<Job>,
    batch_bytes: usize,
    last_sent: Instant,
}

impl WriterThread {
    pub(super) fn start(files: OpenFiles) -> Result<Self, Error> {
        let folder = files.claim.path().to_owned();
        let (jobs, inbox) = sync_channel(MAX_WAITING);
        let thread = std::thread::Builder::new()
            .name("krab-tables".to_owned())
            .spawn(move || work(files, &inbox));
        let thread = thread.map_err(|cause| write_error(&folder, &cause))?;
        Ok(Self {
            jobs: Some(jobs),
            thread: Some(thread),
            batch: Vec::new(),
            batch_bytes: 0,
            last_sent: Instant::now(),
        })
    }

    /// Queues the blocks that a [`Sampler`](super::sampler::Sampler) gives it.
    pub(super) fn destination(&mut self) -> impl FnMut(usize, u64, Block) -> Result<(), Error> {
        |file, step, block| self.write(file, step, block)
    }

    fn write(&mut self, file: usize, step: u64, block: Block) -> Result<(), Error> {
        self.batch_bytes += block.parts.iter().map(Vec::len).sum::<usize>();
        self.batch.push(Job::Write(file, step, block));
        if self.batch_bytes < BATCH_BYTES && self.batch.len() < BATCH_JOBS {
            Ok(())
        } else {
            self.send()
        }
    }

    /// Sends the batch if it is older than [`BATCH_AGE`].
    pub(super) fn end_step(&mut self) -> Result<(), Error> {
        if self.batch.is_empty() || self.last_sent.elapsed() < BATCH_AGE {
            Ok(())
        } else {
            self.send()
        }
    }

    /// Waits until all rows are on the disk, and gives a sync point for each table.
    pub(super) fn sync(&mut self) -> Result<Vec<SyncPoint>, Error> {
        let (reply, sync_points) = channel();
        self.batch.push(Job::Sync(reply));
        self.send()?;
        sync_points.recv().map_err(|_| self.failure())
    }

    /// Waits until all is on the disk, and closes the files.
    pub(super) fn finish(&mut self) -> Result<(), Error> {
        _ = self.jobs.take().map(|jobs| jobs.send(std::mem::take(&mut self.batch)));
        self.thread.take().map_or(Ok(()), |thread| thread.join().unwrap_or_else(|_| Err(stopped())))
    }

    fn send(&mut self) -> Result<(), Error> {
        (self.batch_bytes, self.last_sent) = (0, Instant::now());
        let batch = std::mem::take(&mut self.batch);
        self.jobs.as_ref().and_then(|jobs| jobs.send(batch).ok()).ok_or_else(|| self.failure())
    }

    fn failure(&mut self) -> Error {
        self.finish().err().unwrap_or_else(stopped)
    }
}

/// The rows of a run that has failed are still worth having.
impl Drop for WriterThread {
    fn drop(&mut self) {
        _ = self.finish();
    }
}

fn stopped() -> Error {
    Error::new(ErrorKind::Output, "the thread that writes the tables has stopped")
}

fn work(mut files: OpenFiles, inbox: &Receiver<Vec<Job>>) -> Result<(), Error> {
    for batch in inbox {
        for job in batch {
            match job {
                Job::Write(file, step, block) => files.write(file, step, &block)?,
                Job::Sync(reply) => _ = reply.send(files.sync()?),
            }
        }
        files.flush()?;
    }
    files.finish()
}
