//! What users wrote and stored with the second release.

mod known;
mod stored;
