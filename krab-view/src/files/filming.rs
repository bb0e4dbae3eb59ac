//! Collects what the picture files need during a run, and writes them at its end.

use std::io;
use std::path::Path;

use krab_core::plugin::front_end::AnyModel;
use krab_core::{Error, Simulation};
use krab_io::plugin::errors::write_error;
use krab_io::plugin::files::Claim;

use super::animation::Animation;
use super::pictures::Pictures;
use super::replay::Replay;
use super::still::encode_png;
use super::thinning::Film;
use crate::draw::FrameBuilder;
use crate::history::History;

/// The pixels along the longer side of a PNG.
const PNG_PIXELS: u32 = 1000;

/// A recording in progress, which collects frames and metrics for the picture files.
/// [`Pictures::start`] returns it.
#[doc(alias = "video", alias = "movie")]
#[must_use]
pub struct Filming {
    pictures: Pictures,
    claims: Vec<Claim>,
    title: String,
    png: Option<FrameBuilder>,
    gif: Option<Animation>,
    replay: Option<Replay>,
    history: Option<History>,
}

impl Filming {
    pub(super) fn start(
        pictures: Pictures,
        claims: Vec<Claim>,
        program: &str,
        model: &AnyModel,
        sim: &mut Simulation,
    ) -> Result<Self, Error> {
        let (title, every) =
            (format!("{}, seed {}", model.name(), model.settings.seed), pictures.every);
        let [png, gif, replay] = [&pictures.png, &pictures.gif, &pictures.replay]
            .map(|path| path.as_ref().map(|_| FrameBuilder::new(model, sim)).transpose());
        let history = match (&pictures.replay, &pictures.plot) {
            (Some(_), _) => Some(History::of_reports(model, sim)?),
            (None, Some(_)) => Some(History::of_metrics(sim)?),
            (None, None) => None,
        };
        let gif = gif?.map(|builder| {
            Animation::new(Film::new(builder, every), pictures.has_legend.then(|| title.clone()))
        });
        let replay = replay?.map(|builder| Replay::new(Film::new(builder, every), program, model));
        let mut filming = Self { pictures, claims, title, png: png?, gif, replay, history };
        filming.record(sim).map(|()| filming)
    }

    /// Records what the pictures need of the current step. Call it after every step.
    pub fn record(&mut self, sim: &mut Simulation) -> Result<(), Error> {
        self.record_step(sim, false)
    }

    /// Writes the files. Returns a note for each file that dropped frames to stay within its size
    /// limit.
    pub fn finish(mut self, sim: &mut Simulation) -> Result<Vec<String>, Error> {
        self.record_step(sim, true)?;
        let (Pictures { png, gif, plot, replay, every, has_legend }, mut intervals) =
            (&self.pictures, Vec::new());
        if let Some((path, frame_builder)) = png.as_ref().zip(self.png.as_ref()) {
            self.write(
                path,
                Ok(encode_png(
                    frame_builder.fresh(sim)?,
                    sim,
                    PNG_PIXELS,
                    has_legend.then_some(&self.title),
                )?),
            )?;
        }
        if let Some((path, animation)) = gif.as_ref().zip(self.gif.as_ref()) {
            self.write(path, animation.encode().map_err(io::Error::other))?;
            intervals.push((path, animation.film.frames.every));
        }
        if let Some((path, history)) = plot.as_ref().zip(self.history.as_ref()) {
            self.write(path, Ok(history.svg(&self.title).into()))?;
        }
        if let (Some(path), Some(replay), Some(history)) = (replay, &self.replay, &self.history) {
            self.write(path, Ok(replay.html(&self.title, sim, history).into()))?;
            intervals.push((path, replay.film.frames.every));
        }
        let thinned = intervals.into_iter().filter(|film| film.1 > (*every).max(1));
        Ok(thinned
            .map(|(path, every)| {
                format!("{}: to stay small, it has a frame every {every} steps", path.display())
            })
            .collect())
    }

    fn record_step(&mut self, sim: &mut Simulation, is_last: bool) -> Result<(), Error> {
        if let Some(history) = &mut self.history {
            history.record(sim)?;
            self.replay.iter_mut().try_for_each(|replay| replay.record(sim, history, is_last))?;
        }
        self.gif.iter_mut().try_for_each(|animation| animation.record(sim, is_last))
    }

    fn write(&self, path: &Path, bytes: io::Result<Vec<u8>>) -> Result<(), Error> {
        let claim =
            self.claims.iter().find(|claim| claim.path() == path).expect("each file is claimed");
        claim.replace(path, &bytes.map_err(|cause| write_error(path, &cause))?)
    }
}
