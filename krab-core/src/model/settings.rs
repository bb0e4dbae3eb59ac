//! The settings of a run.

use krab_macros::Constant;

use crate::base::{Calendar, Date, Error};
use crate::context::Size;

/// The longest side of a world.
pub const MAX_DIM: u32 = 1_000_000_000;

/// The widest vector instructions that neighbour sums may use. Results never depend on it.
#[derive(Constant, Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum VectorWidth {
    /// One agent at a time.
    Scalar,
    /// What every processor of this architecture has: SSE2, or NEON.
    Bits128,
    /// At most AVX2.
    Bits256,
    /// The best this processor has.
    #[default]
    Widest,
}

/// The settings that a [`Model`](crate::Model) runs with. Each field is described by the method of
/// `Model` with the same name.
#[derive(Clone, Debug)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each is described by its method")]
pub struct Settings<P> {
    pub agents: usize,
    pub dim: u32,
    pub dim_y: Option<u32>,
    pub steps: u64,
    pub seed: u64,
    pub start_date: Option<Date>,
    #[doc(hidden)]
    pub step_length: String,
    pub threads: Option<usize>,
    pub vector_width: VectorWidth,
    pub memory_limit: Option<u64>,
    pub params: P,
}

impl<P> Settings<P> {
    /// The same settings with `params` of another type.
    pub(super) fn with_params<Q>(&self, params: Q) -> Settings<Q> {
        let Self {
            agents,
            dim,
            dim_y,
            steps,
            seed,
            start_date,
            threads,
            vector_width,
            memory_limit,
            ..
        } = *self;
        let step_length = self.step_length.clone();
        Settings {
            agents,
            dim,
            dim_y,
            steps,
            seed,
            start_date,
            step_length,
            threads,
            vector_width,
            memory_limit,
            params,
        }
    }

    /// The calendar, if there is a start date. An error if the length of a step cannot be read.
    #[doc(hidden)]
    pub fn calendar(&self) -> Result<Option<Calendar>, Error> {
        Calendar::new(self.start_date, &self.step_length)
    }

    /// The size of the world and of its first population. An error if a side is out of range.
    pub(super) fn size(&self) -> Result<Size, Error> {
        let size =
            Size { agents: self.agents, width: self.dim, height: self.dim_y.unwrap_or(self.dim) };
        for (name, side) in [("DIM_X", size.width), ("--dim-y", size.height)] {
            if !(1..=MAX_DIM).contains(&side) {
                return Err(Error::input(format!("{name} cannot be {side}; give 1 to {MAX_DIM}")));
            }
        }
        Ok(size)
    }
}
