//! The options for picture files.

use std::path::{Path, PathBuf};

use krab_core::plugin::front_end::{AnyModel, warn};
use krab_core::{Error, ErrorKind, Model, Parameters, Simulation};
use krab_io::plugin::files::Claim;

use super::filming::Filming;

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
    pub(super) png: Option<PathBuf>,
    pub(super) gif: Option<PathBuf>,
    pub(super) plot: Option<PathBuf>,
    pub(super) replay: Option<PathBuf>,
    pub(super) every: u64,
    pub(super) has_legend: bool,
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

    /// Adds the legend and the step below the PNG and the GIF.
    pub fn legend(self) -> Self {
        Self { has_legend: true, ..self }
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
        let model = AnyModel::new(model);
        self.start_any(model.name(), &model, sim)
    }

    /// [`start`](Self::start) for a model whose type is erased, after a [`check`](Self::check). The
    /// command that a replay shows starts with `program`.
    #[doc(hidden)]
    pub fn start_any(
        &self,
        program: &str,
        model: &AnyModel,
        sim: &mut Simulation,
    ) -> Result<Filming, Error> {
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
        Filming::start(self.clone(), claims, program, model, sim)
    }
}
