//! The look of one layer.

use std::any::TypeId;

use krab_core::plugin::front_end::SimulationView;
use krab_core::{Data, Number};
use krab_fields::{Cell, Layer, SparseLayer};

use super::samples::{LayerSample, Sampling};
use super::{to_f64_or_nan, type_and_name};
use crate::colour::{Colour, Span};

/// Reads a layer, and gives a number for each sampled cell.
type LayerSampler = Box<dyn Fn(&SimulationView<'_>, &Sampling) -> LayerSample + Send + Sync>;

/// How one layer is drawn. [`Looks::layer`](crate::Looks::layer) returns it.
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
    pub(crate) has_square_root_scale: bool,
}

impl LayerLook {
    pub(super) fn new<T: Data + Default, N: Number>(
        number: impl Fn(&T) -> N + Send + Sync + 'static,
    ) -> Self {
        let number = move |value: &T| to_f64_or_nan(number(value));
        let sample = move |view: &SimulationView<'_>, sampling: &Sampling| match view
            .resource::<Layer<T>>()
        {
            Some(layer) => {
                let finite = |value: &T| Some(number(value)).filter(|number| number.is_finite());
                let ends = sampling.needs_span.then(|| [layer.min(finite), layer.max(finite)]);
                LayerSample {
                    numbers: sampling.take(&|cell: Cell| number(&layer[cell])),
                    span: Span::of(ends.into_iter().flatten().flatten()),
                }
            }
            None => {
                let stored =
                    view.resource::<SparseLayer<T>>().into_iter().flat_map(SparseLayer::iter);
                sampling.scatter(&mut stored.map(|(cell, value)| (cell, number(value))))
            }
        };
        Self {
            value: type_and_name::<T>(),
            sample: Box::new(sample),
            label: None,
            tint: None,
            range: None,
            has_square_root_scale: false,
        }
    }

    /// Gives more of the colours to small numbers, so that faint trails show beside strong ones.
    pub fn square_root_scale(&mut self) -> &mut Self {
        self.has_square_root_scale = true;
        self
    }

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

    /// Fixes the ends of the layer's colour scale, which otherwise spans the numbers of the step that is shown.
    pub fn range(&mut self, least: f64, most: f64) -> &mut Self {
        self.range = Some([least, most]);
        self
    }
}
