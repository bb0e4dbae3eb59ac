//! Writes pictures of a run as files. [`Pictures`] says which files to write, and [`Filming`]
//! collects their frames during the run.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use flate2::write::ZlibEncoder;
use krab_core::plugin::front_end::{AnyModel, warn};
use krab_core::{Error, ErrorKind, Model, Parameters, Simulation};
use krab_io::plugin::errors::write_error;
use krab_io::plugin::files::Claim;
use serde_json::json;

use crate::draw::FrameBuilder;
use crate::frame::Viewport;
use crate::history::{History, metric_values};
use crate::page::page;
use crate::paint::paint;
use crate::thinning::ThinnedSeries;

/// The pixels along a picture's longer side.
const PNG_PIXELS: u32 = 1000;
const FILM_PIXELS: u32 = 600;

/// Whenever a GIF or a replay reaches one of these two limits, it drops every other frame.
const MAX_FRAMES: usize = 500;
const MAX_FILM_BYTES: usize = 48 << 20;
/// The most points in the plot of a metric.
const MAX_POINTS: usize = 2000;

/// The time between the frames of a GIF, in hundredths of a second.
const GIF_DELAY: u16 = 7;

/// The picture files to write for a run: in code, what `--png`, `--gif`, `--plot` and `--replay`
/// are on the command line.
///
/// ```
/// # use krab::prelude::*;
/// let model = Model::new("clock", |sim, _: &NoParams| _ = sim.metric("time", |clock: Res<Clock>| clock.time()));
/// # let folder = tempfile::tempdir()?;
/// # let plot = folder.path().join("time.svg");
/// let mut sim = model.build()?;
/// let mut filming = krab::view::Pictures::new().plot(&plot).start(&model, &mut sim)?;
/// sim.run_with(50, |sim| filming.record(sim).map(std::ops::ControlFlow::Continue))?;
/// filming.finish(&mut sim)?;
/// assert!(std::fs::read_to_string(plot)?.contains(">time<"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[doc(alias = "export-view", alias = "takeSnapshot")]
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Pictures {
    png: Option<PathBuf>,
    gif: Option<PathBuf>,
    plot: Option<PathBuf>,
    replay: Option<PathBuf>,
    every: u64,
}

impl Pictures {
    /// Asks for no files yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Draws the last step.
    pub fn png(self, path: impl AsRef<Path>) -> Self {
        Self { png: Some(path.as_ref().to_owned()), ..self }
    }

    /// Draws the run as an animation.
    pub fn gif(self, path: impl AsRef<Path>) -> Self {
        Self { gif: Some(path.as_ref().to_owned()), ..self }
    }

    /// Plots each metric over time, as SVG.
    pub fn plot(self, path: impl AsRef<Path>) -> Self {
        Self { plot: Some(path.as_ref().to_owned()), ..self }
    }

    /// Writes one HTML file that plays the run back.
    pub fn replay(self, path: impl AsRef<Path>) -> Self {
        Self { replay: Some(path.as_ref().to_owned()), ..self }
    }

    /// Takes a frame for the GIF and the replay only every so many steps, and at the first and last.
    pub fn every(self, steps: u64) -> Self {
        Self { every: steps, ..self }
    }

    /// Refuses a path with the wrong ending, without touching the disk. [`start`](Self::start) does so too.
    #[doc(hidden)]
    pub fn check(&self) -> Result<(), Error> {
        for (path, ending) in self.files() {
            // This also keeps a mistyped path from replacing a table or a checkpoint.
            if !path.extension().is_some_and(|given| given.eq_ignore_ascii_case(ending))
                || path.is_dir()
            {
                let message =
                    format!("{}: give a file whose name ends in `.{ending}`", path.display());
                return Err(Error::new(ErrorKind::Input, message));
            }
        }
        Ok(())
    }

    fn files(&self) -> impl Iterator<Item = (&PathBuf, &str)> {
        let files =
            [(&self.png, "png"), (&self.gif, "gif"), (&self.plot, "svg"), (&self.replay, "html")];
        files.into_iter().filter_map(|(path, ending)| Some((path.as_ref()?, ending)))
    }

    /// Starts recording, with the current step of `sim`. `sim` must have been built from `model`.
    pub fn start<P: Parameters>(
        &self,
        model: &Model<P>,
        sim: &mut Simulation,
    ) -> Result<Filming, Error> {
        self.check()?;
        self.start_any(&AnyModel::new(model), sim)
    }

    /// [`start`](Self::start) for a model whose type is erased, after a [`check`](Self::check).
    #[doc(hidden)]
    pub fn start_any(&self, model: &AnyModel, sim: &mut Simulation) -> Result<Filming, Error> {
        let claims = self.files().map(|(path, _)| Claim::file(path)).collect::<Result<_, _>>()?;
        let films = [&self.gif, &self.replay, &self.plot].into_iter().flatten();
        let step = sim.steps_done();
        for path in films.filter(|path| step > 0 && path.exists()) {
            let path = path.display();
            warn(
                sim,
                format!(
                    "{path}: it will be replaced by one that starts at step {step}; to keep it, move it now"
                ),
            );
        }
        let draws = self.png.is_some() || self.gif.is_some() || self.replay.is_some();
        let mut filming = Filming {
            pictures: self.clone(),
            claims,
            title: format!("{}, seed {}", model.name(), model.settings.seed),
            frame_builder: draws.then(|| FrameBuilder::new(model, sim)).transpose()?,
            history: (self.plot.is_some() || self.replay.is_some())
                .then(|| History::new(sim, MAX_POINTS)),
            gif: ThinnedSeries::new(self.every.max(1), MAX_FRAMES, MAX_FILM_BYTES),
            replay: ThinnedSeries::new(self.every.max(1), MAX_FRAMES, MAX_FILM_BYTES),
        };
        filming.record(sim).map(|()| filming)
    }
}

/// A recording in progress, which collects frames and metrics for the picture files.
/// [`Pictures::start`] returns it.
#[doc(alias = "video", alias = "movie")]
#[must_use]
pub struct Filming {
    pictures: Pictures,
    claims: Vec<Claim>,
    title: String,
    frame_builder: Option<FrameBuilder>,
    history: Option<History>,
    gif: ThinnedSeries<gif::Frame<'static>>,
    replay: ThinnedSeries<String>,
}

impl Filming {
    /// Records what the pictures need of the current step. Call it after every step.
    pub fn record(&mut self, sim: &mut Simulation) -> Result<(), Error> {
        self.record_step(sim, false)
    }

    /// Writes the files. Returns a note for each file that dropped frames to stay within its size
    /// limit.
    pub fn finish(mut self, sim: &mut Simulation) -> Result<Vec<String>, Error> {
        self.record_step(sim, true)?;
        let Pictures { png, gif, plot, replay, every } = &self.pictures;
        if let Some((path, frame_builder)) = png.as_ref().zip(self.frame_builder.as_mut()) {
            write(&self.claims, path, Ok(encode_png(frame_builder, sim, PNG_PIXELS)?))?;
        }
        if let Some(path) = gif {
            write(&self.claims, path, self.animation().map_err(io::Error::other))?;
        }
        if let Some((path, history)) = plot.as_ref().zip(self.history.as_ref()) {
            write(&self.claims, path, Ok(history.svg(&self.title).into()))?;
        }
        if let Some(((path, frame_builder), history)) =
            replay.as_ref().zip(self.frame_builder.as_ref()).zip(self.history.as_ref())
        {
            let header = json!({ "title": self.title, "bounds": frame_builder.bounds(), "history": history.json() });
            let header = compress_to_base64(header.to_string().as_bytes());
            let lines: Vec<_> = [&*header]
                .into_iter()
                .chain(self.replay.iter().map(|(_, frame)| &**frame))
                .collect();
            write(&self.claims, path, Ok(page(&lines.join("\n")).into()))?;
        }
        let thinned = [(gif, self.gif.every), (replay, self.replay.every)]
            .into_iter()
            .filter(|film| film.1 > (*every).max(1));
        let note = |(path, every): (&Option<PathBuf>, u64)| {
            Some(format!(
                "{}: to stay small, it has a frame every {every} steps",
                path.as_ref()?.display()
            ))
        };
        Ok(thinned.filter_map(note).collect())
    }

    fn record_step(&mut self, sim: &mut Simulation, is_last: bool) -> Result<(), Error> {
        self.history.as_mut().map_or(Ok(()), |history| history.record(sim, is_last))?;
        let step = sim.steps_done();
        let for_gif = self.pictures.gif.is_some() && self.gif.wants(step, is_last);
        let for_replay = self.pictures.replay.is_some() && self.replay.wants(step, is_last);
        let Some(frame_builder) = self.frame_builder.as_mut().filter(|_| for_gif || for_replay)
        else {
            return Ok(());
        };
        let frame =
            frame_builder.frame(sim, Viewport::whole(frame_builder.bounds(), FILM_PIXELS))?;
        if for_gif {
            let [width, height] = frame.viewport.pixels.map(|side| side as u16);
            let mut gif_frame =
                gif::Frame::from_rgba_speed(width, height, paint(&frame).data_mut(), 30);
            gif_frame.delay = GIF_DELAY;
            gif_frame.make_lzw_pre_encoded();
            self.gif.push(step, gif_frame.buffer.len(), gif_frame);
        }
        if for_replay {
            let line = compress_to_base64(
                &frame.encode(json!({ "step": step, "metrics": metric_values(sim)? })),
            );
            self.replay.push(step, line.len(), line);
        }
        Ok(())
    }

    fn animation(&self) -> Result<Vec<u8>, gif::EncodingError> {
        let (width, height) =
            self.gif.iter().next().map_or((1, 1), |(_, first)| (first.width, first.height));
        let mut out = gif::Encoder::new(Vec::new(), width, height, &[])?;
        out.set_repeat(gif::Repeat::Infinite)?;
        self.gif
            .iter()
            .try_for_each(|(_, gif_frame)| out.write_lzw_pre_encoded_frame(gif_frame))?;
        out.into_inner()
    }
}

/// The present step of `sim` as PNG, with so many `pixels` along its longer side.
pub fn png_of(model: &AnyModel, sim: &mut Simulation, pixels: u32) -> Result<Vec<u8>, Error> {
    encode_png(&mut FrameBuilder::new(model, sim)?, sim, pixels)
}

fn encode_png(
    frame_builder: &mut FrameBuilder,
    sim: &mut Simulation,
    pixels: u32,
) -> Result<Vec<u8>, Error> {
    let frame = frame_builder.frame(sim, Viewport::whole(frame_builder.bounds(), pixels))?;
    Ok(paint(&frame).encode_png().expect("writing to memory cannot fail"))
}

/// Compresses with zlib and encodes in base 64, so that no text from a model can be read as HTML.
fn compress_to_base64(bytes: &[u8]) -> String {
    let mut out = ZlibEncoder::new(Vec::new(), flate2::Compression::new(3));
    STANDARD.encode(out.write_all(bytes).and(out.finish()).expect("writing to memory cannot fail"))
}

fn write(claims: &[Claim], path: &Path, bytes: io::Result<Vec<u8>>) -> Result<(), Error> {
    let claim = claims.iter().find(|claim| claim.path() == path).expect("each file is claimed");
    claim.replace(path, &bytes.map_err(|cause| write_error(path, &cause))?)
}
