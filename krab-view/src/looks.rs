//! How a model says what its kinds and layers look like.

use std::any::{Any, TypeId};

use krab_core::plugin::errors::short_name;
use krab_core::plugin::front_end::{SimulationView, attach};
use krab_core::plugin::space::Seal;
use krab_core::{Component, Data, Kind, Model, Number};
use krab_fields::{Cell, Layer, SparseLayer};

use crate::colour::Colour;
use crate::samples::{AgentSample, Sampling};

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
        let mut looks =
            Looks { kinds: Vec::new(), layers: Vec::new(), is_hexagonal: false, extension: None };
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
    pub(crate) is_hexagonal: bool,
    /// The looks of the map, which only `krab-geo` understands.
    extension: Option<Box<dyn Any + Send + Sync>>,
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

/// Reads one component for a chunk of agents, and sets the colour, shade or heading of their
/// samples. The two numbers are the indices of the kind and the chunk.
type Styler = Box<dyn Fn(&SimulationView<'_>, usize, usize, &mut [AgentSample]) + Send + Sync>;

/// How one kind of agent is drawn. [`Looks::agents`] returns it.
#[doc(alias = "AgentPortrayalStyle", alias = "SimplePortrayal2D")]
pub struct KindLook {
    pub(crate) kind: (TypeId, String),
    pub(crate) label: Option<String>,
    pub(crate) colour: Option<Colour>,
    pub(crate) glyph: Option<Glyph>,
    pub(crate) size: Option<f64>,
    /// Each styler, with the type of the component that it reads.
    pub(crate) stylers: Vec<((TypeId, String), Styler)>,
    /// The legend's label and colour for each call of `colour_if`.
    pub(crate) cases: Vec<(String, Colour)>,
    /// The legend's label, if agents are coloured by a number.
    pub(crate) shade: Option<String>,
    pub(crate) range: Option<[f64; 2]>,
}

/// Reads a layer, and gives a number for each sampled cell.
type LayerSampler = Box<dyn Fn(&SimulationView<'_>, &Sampling) -> Vec<f64> + Send + Sync>;

/// How one layer is drawn. [`Looks::layer`] returns it.
#[doc(
    alias = "PropertyLayerStyle",
    alias = "propertylayer_portrayal",
    alias = "ValueGridPortrayal2D"
)]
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
    /// Sets the agents' base colour.
    #[doc(alias = "color")]
    pub fn colour(&mut self, colour: Colour) -> &mut Self {
        self.colour = Some(colour);
        self
    }

    /// Sets the legend's label for agents of the base colour. The default is the kind's name.
    pub fn label(&mut self, label: &str) -> &mut Self {
        self.label = Some(label.to_owned());
        self
    }

    /// Sets the agents' shape.
    #[doc(alias = "set-default-shape")]
    pub fn glyph(&mut self, glyph: Glyph) -> &mut Self {
        self.glyph = Some(glyph);
        self
    }

    /// Sets the agents' width: in cells on a grid, and in the plane's units on a plane. If the
    /// agents have no position, the unit is the spacing between them.
    pub fn size(&mut self, size: f64) -> &mut Self {
        self.size = Some(size);
        self
    }

    /// Gives another colour to the agents for which `test` is true, and adds a line to the legend.
    /// If several tests are true, the last one wins.
    #[doc(alias = "color_if")]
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

    /// Colours the agents by a number, on the viridis colour scale.
    #[doc(alias = "scale-color")]
    pub fn shade<C: Component, N: Number>(
        &mut self,
        label: &str,
        number: impl Fn(&C) -> N + Send + Sync + 'static,
    ) -> &mut Self {
        self.shade = Some(label.to_owned());
        self.add_styler(move |component, sample| sample.shade = to_f64_or_nan(number(component)))
    }

    /// Fixes the ends of the scale of [`shade`](Self::shade), which otherwise spans the numbers
    /// seen so far.
    pub fn range(&mut self, least: f64, most: f64) -> &mut Self {
        self.range = Some([least, most]);
        self
    }

    /// Draws the agents as arrows that point along the vector (x, y), whose length does not matter.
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
    /// Sets the layer's label in the legend. The default is the layer's name.
    pub fn label(&mut self, label: &str) -> &mut Self {
        self.label = Some(label.to_owned());
        self
    }

    /// Draws the layer from transparent to this colour, in place of the viridis colour scale.
    pub fn tint(&mut self, colour: Colour) -> &mut Self {
        self.tint = Some(colour);
        self
    }

    /// Fixes the ends of the layer's colour scale, which otherwise spans the numbers seen so far.
    pub fn range(&mut self, least: f64, most: f64) -> &mut Self {
        self.range = Some([least, most]);
        self
    }
}
