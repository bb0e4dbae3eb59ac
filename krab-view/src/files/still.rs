//! One step as PNG.

use krab_core::plugin::front_end::AnyModel;
use krab_core::{Error, Simulation};

use crate::draw::FrameBuilder;
use crate::frame::Viewport;
use crate::paint::{legend_height, paint, with_legend};

/// The present step of `sim` as PNG, with so many `pixels` along its longer side.
pub fn png_of(model: &AnyModel, sim: &mut Simulation, pixels: u32) -> Result<Vec<u8>, Error> {
    encode_png(FrameBuilder::new(model, sim)?, sim, pixels, None)
}

/// With a `title`, the picture gets a legend.
pub(super) fn encode_png(
    mut frame_builder: FrameBuilder,
    sim: &mut Simulation,
    pixels: u32,
    title: Option<&str>,
) -> Result<Vec<u8>, Error> {
    let frame = frame_builder.frame(sim, Viewport::whole(frame_builder.bounds(), pixels))?;
    let mut picture = paint(&frame);
    if let Some(title) = title {
        picture = with_legend(
            &picture,
            &caption(title, sim),
            &frame.legend,
            legend_height(&picture, &frame.legend, 0),
        );
    }
    Ok(picture.encode_png().expect("writing to memory cannot fail"))
}

pub(super) fn caption(title: &str, sim: &Simulation) -> String {
    format!("{title}, step {}", sim.steps_done())
}
