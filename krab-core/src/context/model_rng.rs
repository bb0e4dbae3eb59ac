//! The random number generator of the model itself.

use std::convert::Infallible;

use bevy_ecs::system::{Res, ResMut, SystemParam};
use rand::TryRng;

use super::Clock;
use crate::base::{Key, Stream, StreamUse};

/// The model's stream in the running phase, started at its first draw.
#[derive(bevy_ecs::resource::Resource, Default)]
pub(crate) struct ModelStream(Option<(Key, Stream)>);

/// A random number generator for draws that belong to the model and to no agent: the weather, a
/// shock, a shuffled list.
///
/// In an event handler, prefer [`EventRng`](crate::EventRng), whose draws do not depend on other events.
///
/// Each phase has a fresh stream at each step.
///
/// ```
/// # use krab::prelude::*;
/// #[derive(Resource)]
/// struct Rain(f64);
///
/// fn weather(mut rng: ModelRng, mut rain: ResMut<Rain>) {
///     rain.0 = rng.random_range(1.0..2.0);
/// }
///
/// let mut sim = Model::new("weather", |sim, _: &NoParams| {
///     sim.resource("rain", Rain(0.0)).phase("weather", weather);
/// })
/// .build()?;
/// sim.step()?;
/// assert!((1.0..2.0).contains(&sim.inspect(|rain: Res<Rain>| rain.0)?));
/// # Ok::<(), krab::Error>(())
/// ```
#[doc(alias("random", "random-float"))]
#[derive(SystemParam)]
pub struct ModelRng<'w> {
    clock: Res<'w, Clock>,
    stream: ResMut<'w, ModelStream>,
}

impl ModelRng<'_> {
    #[inline]
    fn stream(&mut self) -> &mut Stream {
        let key = self.clock.0.key(StreamUse::Model);
        self.stream.0.take_if(|(started_for, _)| *started_for != key);
        &mut self.stream.0.get_or_insert_with(|| (key, key.stream(0))).1
    }
}

impl TryRng for ModelRng<'_> {
    type Error = Infallible;

    #[inline]
    fn try_next_u32(&mut self) -> Result<u32, Infallible> {
        self.stream().try_next_u32()
    }

    #[inline]
    fn try_next_u64(&mut self) -> Result<u64, Infallible> {
        self.stream().try_next_u64()
    }

    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), Infallible> {
        self.stream().try_fill_bytes(bytes)
    }
}
