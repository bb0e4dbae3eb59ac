//! The two shapes a world can have.

/// What lies beyond the edge of a world.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[doc(alias("torus", "toroidal", "wrap"))]
pub enum Edges {
    /// Nothing.
    Bounded,
    /// The opposite edge.
    Torus,
}
