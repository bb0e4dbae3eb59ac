//! Writes pictures of a run as files. [`Pictures`] says which files to write, and [`Filming`]
//! collects their frames during the run.

mod animation;
mod filming;
mod pictures;
mod replay;
mod still;
mod thinning;

pub use self::filming::Filming;
pub use self::pictures::Pictures;
pub use self::still::png_of;
