//! A run as GIF.

use krab_core::{Error, Simulation};

use super::still::caption;
use super::thinning::Film;
use crate::paint::{legend_height, paint, with_legend};

/// The time between frames, in hundredths of a second.
const DELAY: u16 = 7;

pub(super) struct Animation {
    pub(super) film: Film<gif::Frame<'static>>,
    /// The title of the legend, if there is to be one.
    title: Option<String>,
    /// The first frame decides it, as all must have one size.
    legend_height: Option<u32>,
}

impl Animation {
    pub(super) fn new(film: Film<gif::Frame<'static>>, title: Option<String>) -> Self {
        Self { film, title, legend_height: None }
    }

    pub(super) fn record(&mut self, sim: &mut Simulation, is_last: bool) -> Result<(), Error> {
        let Some(frame) = self.film.due_frame(sim, is_last)? else { return Ok(()) };
        let mut picture = paint(&frame);
        if let Some(title) = &self.title {
            // The spare row is for the scale of a density, which a later frame may need.
            let height = *self
                .legend_height
                .get_or_insert_with(|| legend_height(&picture, &frame.legend, 1));
            picture = with_legend(&picture, &caption(title, sim), &frame.legend, height);
        }
        let mut gif_frame = gif::Frame::from_rgba_speed(
            picture.width() as u16,
            picture.height() as u16,
            picture.data_mut(),
            30,
        );
        gif_frame.delay = DELAY;
        gif_frame.make_lzw_pre_encoded();
        self.film.frames.push(sim.steps_done(), gif_frame.buffer.len(), gif_frame);
        Ok(())
    }

    pub(super) fn encode(&self) -> Result<Vec<u8>, gif::EncodingError> {
        let (width, height) =
            self.film.frames.iter().next().map_or((1, 1), |(_, first)| (first.width, first.height));
        let mut out = gif::Encoder::new(Vec::new(), width, height, &[])?;
        out.set_repeat(gif::Repeat::Infinite)?;
        self.film
            .frames
            .iter()
            .try_for_each(|(_, gif_frame)| out.write_lzw_pre_encoded_frame(gif_frame))?;
        out.into_inner()
    }
}
