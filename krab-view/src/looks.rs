//! How a model says what its kinds and layers look like.

use std::any::TypeId;

use krab_core::plugin::errors::short_name;
use krab_core::plugin::front_end::{SimulationView, attach};
use krab_core::plugin::space::Seal;
use krab_core::{Component, Data, Kind, Model, Number};
use krab_fields::{Cell, Layer, SparseLayer};

use crate::colour::Colour;
use crate::samples::{AgentSample, Sampling};

/// The shape that an agent is drawn as.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Glyph {
    /// A disc.
    Circle,
    /// On a grid, it fills its cell.
    Square,
    /// It points up.
    Triangle,
    /// It points along the agent's heading.
    Arrow,
    /// On a hexagonal grid, it fills its cell.
    Hexagon,
}

/// Lets a [`Model`] say how it looks.
pub trait WithLooks {
    #[doc(hidden)]
    const SEAL: Seal;

    /// Sets how the live page and all pictures draw it. No result depends on that.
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
        let mut looks = Looks { kinds: Vec::new(), layers: Vec::new(), is_hexagonal: false };
        describe(&mut looks);
        attach(self, looks)
    }
}

/// What [`WithLooks::looks`] describes a model on. Whatever it leaves out gets a look of its own.
pub struct Looks {
    pub(crate) kinds: Vec<KindLook>,
    pub(crate) layers: Vec<LayerLook>,
    pub(crate) is_hexagonal: bool,
}

/// Changes the spots of one chunk of a kind.
type Styler = Box<dyn Fn(&SimulationView<'_>, usize, usize, &mut [AgentSample]) + Send + Sync>;

/// How one kind looks.
pub struct KindLook {
    pub(crate) kind: (TypeId, String),
    pub(crate) label: Option<String>,
    pub(crate) colour: Option<Colour>,
    pub(crate) glyph: Option<Glyph>,
    pub(crate) size: Option<f64>,
    /// Each with the component that it reads.
    pub(crate) stylers: Vec<((TypeId, String), Styler)>,
    pub(crate) cases: Vec<(String, Colour)>,
    pub(crate) shade: Option<String>,
    pub(crate) range: Option<[f64; 2]>,
}

/// Gives a number for each of some cells.
type LayerSampler = Box<dyn Fn(&SimulationView<'_>, &Sampling) -> Vec<f64> + Send + Sync>;

/// How one layer looks.
pub struct LayerLook {
    pub(crate) value: (TypeId, String),
    pub(crate) sample: LayerSampler,
    pub(crate) label: Option<String>,
    pub(crate) tint: Option<Colour>,
    pub(crate) range: Option<[f64; 2]>,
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
            let (label, colour, glyph, size, stylers, cases, shade, range) = Default::default();
            self.kinds.push(KindLook {
                kind: type_and_name::<K>(),
                label,
                colour,
                glyph,
                size,
                stylers,
                cases,
                shade,
                range,
            });
        }
        &mut self.kinds[index]
    }

    /// Shows a number of the dense or sparse layer of `T`, over those named before. `None` and NaN show nothing.
    ///
    /// Once any layer has a look, those without one are not drawn.
    pub fn layer<T: Data + Default, N: Number>(
        &mut self,
        number: impl Fn(&T) -> N + Send + Sync + 'static,
    ) -> &mut LayerLook {
        let sample = move |view: &SimulationView<'_>, sampling: &Sampling| match view
            .resource::<Layer<T>>()
        {
            Some(layer) => sampling.take(&|cell: Cell| to_f64_or_nan(number(&layer[cell]))),
            None => {
                let stored =
                    view.resource::<SparseLayer<T>>().into_iter().flat_map(SparseLayer::iter);
                sampling
                    .scatter(&mut stored.map(|(cell, value)| (cell, to_f64_or_nan(number(value)))))
            }
        };
        self.layers.push_mut(LayerLook {
            value: type_and_name::<T>(),
            sample: Box::new(sample),
            label: None,
            tint: None,
            range: None,
        })
    }

    /// Draws the grid as hexagons, with the odd rows half a cell to the right.
    pub fn hexagonal(&mut self) -> &mut Self {
        self.is_hexagonal = true;
        self
    }
}

impl KindLook {
    /// Sets their colour.
    pub fn colour(&mut self, colour: Colour) -> &mut Self {
        self.colour = Some(colour);
        self
    }

    /// Names those of that colour in the legend, in place of the kind's name.
    pub fn label(&mut self, label: &str) -> &mut Self {
        self.label = Some(label.to_owned());
        self
    }

    /// Sets their shape.
    pub fn glyph(&mut self, glyph: Glyph) -> &mut Self {
        self.glyph = Some(glyph);
        self
    }

    /// Sets their width, in cells, in the units of the plane, or without places in their own spacing.
    pub fn size(&mut self, size: f64) -> &mut Self {
        self.size = Some(size);
        self
    }

    /// Gives those that `test` holds for another colour, and a line in the legend. A later case wins.
    pub fn colour_if<C: Component>(
        &mut self,
        label: &str,
        colour: Colour,
        test: impl Fn(&C) -> bool + Send + Sync + 'static,
    ) -> &mut Self {
        self.cases.push((label.to_owned(), colour));
        self.add_styler(move |component, sample| {
            sample.case = test(component).then_some(colour).or(sample.case)
        })
    }

    /// Colours them by a number, on the scale viridis.
    pub fn shade<C: Component, N: Number>(
        &mut self,
        label: &str,
        number: impl Fn(&C) -> N + Send + Sync + 'static,
    ) -> &mut Self {
        self.shade = Some(label.to_owned());
        self.add_styler(move |component, sample| sample.shade = to_f64_or_nan(number(component)))
    }

    /// Fixes the ends of that scale, which otherwise spans the numbers seen so far.
    pub fn range(&mut self, least: f64, most: f64) -> &mut Self {
        self.range = Some([least, most]);
        self
    }

    /// Draws them as arrows along an (x, y) of any length.
    pub fn heading<C: Component, N: Number>(
        &mut self,
        along: impl Fn(&C) -> (N, N) + Send + Sync + 'static,
    ) -> &mut Self {
        self.glyph(Glyph::Arrow).add_styler(move |component, sample| {
            let (x, y) = along(component);
            sample.heading = [x, y].map(|part| part.to_f64().unwrap_or(0.0) as f32);
        })
    }

    fn add_styler<C: Component>(
        &mut self,
        change: impl Fn(&C, &mut AgentSample) + Send + Sync + 'static,
    ) -> &mut Self {
        let styler: Styler = Box::new(move |view, kind, chunk, samples| {
            view.column(kind, chunk)
                .iter()
                .zip(samples)
                .for_each(|(component, sample)| change(component, sample));
        });
        self.stylers.push((type_and_name::<C>(), styler));
        self
    }
}

impl LayerLook {
    /// Names it in the legend, in place of the layer's name.
    pub fn label(&mut self, label: &str) -> &mut Self {
        self.label = Some(label.to_owned());
        self
    }

    /// Shows it from clear to this colour, in place of the scale viridis.
    pub fn tint(&mut self, colour: Colour) -> &mut Self {
        self.tint = Some(colour);
        self
    }

    /// Fixes the ends of its scale, which otherwise spans the numbers seen so far.
    pub fn range(&mut self, least: f64, most: f64) -> &mut Self {
        self.range = Some([least, most]);
        self
    }
}
