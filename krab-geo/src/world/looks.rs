//! How a model says what its shapes and roads look like.

use std::any::TypeId;
use std::marker::PhantomData;

use krab_core::plugin::errors::short_name;
use krab_core::plugin::front_end::SimulationView;
use krab_core::plugin::space::Seal;
use krab_core::{Component, Data, Kind, Number};
use krab_view::plugin::{extension_mut, reject_looks};
use krab_view::{Colour, Looks};

use crate::roads::{Roads, Route};
use crate::shapes::{ShapeId, Shapes};

/// Adds the method [`map`](Self::map) to [`Looks`].
pub trait MapLooks {
    #[doc(hidden)]
    const SEAL: Seal;

    /// The look of the [`Shapes<T>`] or the [`Roads<T>`].
    fn map<T: Data>(&mut self) -> MapLook<'_, T>;
}

/// How one set of shapes or roads is drawn. [`MapLooks::map`] returns it.
pub struct MapLook<'a, T>(&'a mut Style, PhantomData<T>);

/// Sets the number of each row, or leaves it at NaN.
type Shader = Box<dyn Fn(&SimulationView<'_>, &mut [f64]) + Send + Sync>;

#[derive(Default)]
pub(super) struct Styles(pub(super) Vec<Style>);

pub(super) struct Style {
    pub(super) data_type: (TypeId, String),
    pub(super) colour: Option<Colour>,
    /// With the label for the legend.
    pub(super) shade: Option<(String, Shader)>,
    pub(super) range: Option<[f64; 2]>,
}

impl MapLooks for Looks {
    const SEAL: Seal = Seal;

    fn map<T: Data>(&mut self) -> MapLook<'_, T> {
        let Styles(styles) = extension_mut(self);
        let index = styles
            .iter()
            .position(|style| style.data_type.0 == TypeId::of::<T>())
            .unwrap_or_else(|| {
                styles.push(Style {
                    data_type: (TypeId::of::<T>(), short_name::<T>()),
                    colour: None,
                    shade: None,
                    range: None,
                });
                styles.len() - 1
            });
        MapLook(&mut styles[index], PhantomData)
    }
}

/// The `C` of each agent of a kind, a chunk at a time. Fails if the kind is not declared, or its agents have no `C`.
fn chunks_of<'a, K: Kind, C: Component>(
    view: &'a SimulationView<'_>,
) -> impl Iterator<Item = &'a [C]> {
    let name = short_name::<K>();
    let Some(kind) = view.kind(TypeId::of::<K>()) else {
        reject_looks(format!(
            "name the kind `{name}`, which is not declared; declare it, or drop its look"
        ))
    };
    if view.count(kind) > 0 && view.column::<C>(kind, 0).is_empty() {
        let missing = short_name::<C>();
        reject_looks(format!("read a `{missing}`, which no `{name}` has; add it to that kind"));
    }
    (0..view.chunks(kind)).map(move |chunk| view.column(kind, chunk))
}

impl<T: Data> MapLook<'_, T> {
    /// Sets the colour of lines, points and borders. Regions are filled with a tint of it.
    #[doc(alias = "color")]
    pub fn colour(&mut self, colour: Colour) -> &mut Self {
        self.0.colour = Some(colour);
        self
    }

    /// Colours each shape or road by a number: regions from clear to their colour, and all else on the viridis colour scale.
    #[doc(alias = "choropleth")]
    pub fn shade<N: Number>(
        &mut self,
        label: &str,
        number: impl Fn(&T) -> N + Send + Sync + 'static,
    ) -> &mut Self {
        self.with_shader(label, move |view, numbers| {
            let data = view
                .resource::<Shapes<T>>()
                .map(|shapes| &shapes.data)
                .or(view.resource::<Roads<T>>().map(|roads| &roads.data));
            numbers
                .iter_mut()
                .zip(data.into_iter().flatten())
                .for_each(|(slot, value)| *slot = number(value).to_f64().unwrap_or(f64::NAN));
        })
    }

    /// Colours each shape by the mean `number` of the agents of kind `K` that have its [`ShapeId`].
    pub fn shade_by_agents<K: Kind, C: Component, N: Number>(
        &mut self,
        label: &str,
        number: impl Fn(&C) -> N + Send + Sync + 'static,
    ) -> &mut Self {
        self.with_shader(label, move |view, numbers| {
            let mut sums = vec![[0.0; 2]; numbers.len()];
            for (shape, component) in chunks_of::<K, ShapeId>(view)
                .zip(chunks_of::<K, C>(view))
                .flat_map(|(shapes, all)| shapes.iter().zip(all))
            {
                if let Some(([sum, count], number)) =
                    sums.get_mut(shape.index()).zip(number(component).to_f64())
                {
                    (*sum, *count) = (*sum + number, *count + 1.0);
                }
            }
            numbers.iter_mut().zip(sums).for_each(|(slot, [sum, count])| *slot = sum / count);
        })
    }

    /// Colours each road by the number of agents of kind `K` that are travelling on it. Empty roads keep their colour.
    pub fn shade_by_traffic<K: Kind>(&mut self, label: &str) -> &mut Self {
        self.with_shader(label, |view, numbers| {
            for place in chunks_of::<K, Route>(view)
                .flatten()
                .filter(|route| !route.is_finished())
                .filter_map(Route::place)
            {
                numbers
                    .get_mut(place.road.index())
                    .into_iter()
                    .for_each(|count| *count = count.max(0.0) + 1.0);
            }
        })
    }

    /// Fixes the ends of the colour scale, which otherwise spans the numbers of the step that is shown.
    pub fn range(&mut self, least: f64, most: f64) -> &mut Self {
        self.0.range = Some([least, most]);
        self
    }

    fn with_shader(
        &mut self,
        label: &str,
        shader: impl Fn(&SimulationView<'_>, &mut [f64]) + Send + Sync + 'static,
    ) -> &mut Self {
        self.0.shade = Some((label.to_owned(), Box::new(shader)));
        self
    }
}
