//! How a model says what its kinds, layers and charts look like.

mod agents;
mod layers;
mod samples;

use std::any::{Any, TypeId};

use bevy_ecs::resource::Resource;
use krab_core::plugin::errors::short_name;
use krab_core::plugin::front_end::{SimulationView, attach};
use krab_core::plugin::space::{Coordinates, Place, Placement, Seal};
use krab_core::{Data, Error, ErrorKind, Kind, Model, Number};

pub use self::agents::KindLook;
pub use self::layers::LayerLook;
pub(crate) use self::samples::{AgentSample, LayerSample, Sampling};
use crate::colour::Colour;

/// The shape, or marker, that an agent is drawn as.
#[doc(alias = "shape", alias = "marker")]
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Glyph {
    /// A disc.
    Circle,
    /// A square. On a grid, it fills its cell.
    Square,
    /// A triangle that points up.
    Triangle,
    /// An arrow that points along the agent's heading.
    Arrow,
    /// A hexagon. On a hexagonal grid, it fills its cell.
    Hexagon,
}

/// Adds the method [`looks`](Self::looks) to [`Model`], which sets how the model is drawn.
pub trait WithLooks {
    #[doc(hidden)]
    const SEAL: Seal;

    /// Sets how the live page and all pictures draw the model. Looks never affect results.
    ///
    /// ```
    /// # use krab::prelude::*;
    /// #[derive(Component)]
    /// struct Fever(f32);
    ///
    /// #[derive(Kind)]
    /// struct Person(Cell, Fever);
    ///
    /// fn looks(looks: &mut Looks) {
    ///     looks.agents::<Person>().glyph(Glyph::Square).colour(Colour::SKY);
    ///     looks.agents::<Person>().colour_if("ill", Colour::RED, |fever: &Fever| fever.0 > 38.0);
    /// }
    ///
    /// let ward = Model::new("ward", |sim, _: &NoParams| _ = sim.agents::<Person>("people")).looks(looks);
    /// assert_eq!(ward.build()?.agent_count(), 0);
    /// # Ok::<(), krab::Error>(())
    /// ```
    #[must_use]
    fn looks(self, describe: impl FnOnce(&mut Looks)) -> Self;
}

impl<P> WithLooks for Model<P> {
    const SEAL: Seal = Seal;

    fn looks(self, describe: impl FnOnce(&mut Looks)) -> Self {
        let mut looks = Looks {
            kinds: Vec::new(),
            layers: Vec::new(),
            landmarks: Vec::new(),
            charts: Vec::new(),
            is_hexagonal: false,
            extension: None,
        };
        describe(&mut looks);
        attach(self, looks)
    }
}

/// A model's portrayal: how its agents and layers are drawn.
///
/// Fill it in with [`WithLooks::looks`]. Whatever is left out gets a default look.
#[doc(alias = "portrayal", alias = "agent_portrayal")]
pub struct Looks {
    pub(crate) kinds: Vec<KindLook>,
    pub(crate) layers: Vec<LayerLook>,
    pub(crate) landmarks: Vec<Landmarks>,
    /// The title of each chart, and the names of its metrics.
    pub(crate) charts: Vec<(String, Vec<String>)>,
    pub(crate) is_hexagonal: bool,
    /// The looks of the map, which only `krab-geo` understands.
    extension: Option<Box<dyn Any + Send + Sync>>,
}

/// Gives `None` if the model lacks the resource.
type PlaceReader = Box<dyn Fn(&SimulationView<'_>) -> Option<Vec<Coordinates>> + Send + Sync>;

/// Places that a resource holds.
pub(crate) struct Landmarks {
    pub(crate) label: String,
    pub(crate) colour: Colour,
    pub(crate) placement: Placement,
    pub(crate) places: PlaceReader,
}

/// What [`extension_mut`] has added to `looks`.
pub fn extension<T: Any>(looks: &Looks) -> Option<&T> {
    looks.extension.as_ref()?.downcast_ref()
}

/// Lets one other crate keep its own looks in `looks`.
pub fn extension_mut<T: Any + Default + Send + Sync>(looks: &mut Looks) -> &mut T {
    looks
        .extension
        .get_or_insert_with(|| Box::new(T::default()))
        .downcast_mut()
        .expect("only one crate extends the looks")
}

fn to_f64_or_nan(number: impl Number) -> f64 {
    number.to_f64().unwrap_or(f64::NAN)
}

fn type_and_name<T: 'static>() -> (TypeId, String) {
    (TypeId::of::<T>(), short_name::<T>())
}

impl Looks {
    /// The look of the kind `K`.
    pub fn agents<K: Kind>(&mut self) -> &mut KindLook {
        let found = self.kinds.iter().position(|look| look.kind.0 == TypeId::of::<K>());
        let index = found.unwrap_or(self.kinds.len());
        if found.is_none() {
            let (label, colour, glyph, size, stylers, components, cases, shade, range) =
                Default::default();
            self.kinds.push(KindLook {
                kind: type_and_name::<K>(),
                label,
                colour,
                glyph,
                size,
                stylers,
                components,
                cases,
                shade,
                range,
            });
        }
        &mut self.kinds[index]
    }

    /// Draws the dense or sparse layer of `T`, colouring each cell by `number` of its value.
    ///
    /// The layer covers the layers added before it. Cells whose number is `None` or NaN are
    /// transparent.
    ///
    /// Once any layer has a look, layers without a look are not drawn.
    #[doc(alias = "pcolor")]
    pub fn layer<T: Data + Default, N: Number>(
        &mut self,
        number: impl Fn(&T) -> N + Send + Sync + 'static,
    ) -> &mut LayerLook {
        self.layers.push_mut(LayerLook::new(number))
    }

    /// Marks the cells or points that a resource or a constant holds, such as a nest or the exits of a room.
    /// `places` gives a list of `Cell`, `Point` or `Point3`.
    pub fn landmarks<R: Resource, I: IntoIterator<Item: Place>>(
        &mut self,
        label: &str,
        colour: Colour,
        places: impl Fn(&R) -> I + Send + Sync + 'static,
    ) -> &mut Self {
        let places: PlaceReader = Box::new(move |view| {
            Some(
                places(view.resource()?)
                    .into_iter()
                    .map(|place| place.coordinates(view.world()))
                    .collect(),
            )
        });
        self.landmarks.push(Landmarks {
            label: label.to_owned(),
            colour,
            placement: Placement::of::<I::Item>(),
            places,
        });
        self
    }

    /// Draws these metrics in one chart, on the live page and in replays. Each other metric has a chart of its own.
    #[doc(alias("plot", "make_plot_component"))]
    pub fn chart(&mut self, title: &str, metrics: &[&str]) -> &mut Self {
        self.charts.push((title.to_owned(), metrics.iter().map(|&name| name.to_owned()).collect()));
        self
    }

    /// Draws the grid as hexagons, with the odd rows half a cell to the right.
    pub fn hexagonal(&mut self) -> &mut Self {
        self.is_hexagonal = true;
        self
    }
}

/// Refuses looks that do not fit their model.
pub(crate) fn looks_error(cause: &str) -> Error {
    Error::new(ErrorKind::Model, format!("the model's looks {cause}"))
}
