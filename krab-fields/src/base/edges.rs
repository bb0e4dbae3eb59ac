//! The shapes that a world can have.

/// What lies beyond the edge of a world.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[doc(alias("torus", "toroidal", "wrap"))]
pub enum Edges {
    /// Nothing.
    Bounded,
    /// The opposite edge.
    Torus,
    /// A cylinder that wraps from left to right, like a map of the Earth. It is bounded along y and z.
    #[doc(alias("cylinder", "wrap horizontally"))]
    WrapX,
    /// A cylinder that wraps from top to bottom. It is bounded along x and z.
    #[doc(alias("cylinder", "wrap vertically"))]
    WrapY,
}

impl Edges {
    /// Whether the world wraps around along `axis`: 0 for x, 1 for y and 2 for z.
    #[inline(always)]
    pub(crate) fn wraps(self, axis: usize) -> bool {
        match self {
            Self::Bounded => false,
            Self::Torus => true,
            Self::WrapX => axis == 0,
            Self::WrapY => axis == 1,
        }
    }
}
