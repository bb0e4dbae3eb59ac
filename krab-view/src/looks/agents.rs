//! The look of one kind of agent.

use std::any::TypeId;
use std::hash::{DefaultHasher, Hash, Hasher};

use krab_core::Number;
use krab_core::plugin::front_end::{LookInput, SimulationView};

use super::samples::AgentSample;
use super::{Glyph, to_f64_or_nan};
use crate::colour::Colour;

/// Reads a chunk of agents, and sets the colour, shade or heading of their
/// samples. The two numbers are the indices of the kind and the chunk.
type Styler = Box<dyn Fn(&SimulationView<'_>, usize, usize, &mut [AgentSample]) + Send + Sync>;

/// How one kind of agent is drawn. [`Looks::agents`](crate::Looks::agents) returns it.
///
/// The functions of a look take one component, such as `|age: &Age|`, or a tuple of several, such as
/// `|(age, health): &(Age, Health)|`. See [`LookInput`].
#[doc(alias = "AgentPortrayalStyle", alias = "SimplePortrayal2D")]
pub struct KindLook {
    pub(crate) kind: (TypeId, String),
    pub(crate) label: Option<String>,
    pub(crate) colour: Option<Colour>,
    pub(crate) glyph: Option<Glyph>,
    pub(crate) size: Option<f64>,
    pub(crate) stylers: Vec<Styler>,
    /// The type and the name of each component that the stylers read.
    pub(crate) components: Vec<(TypeId, String)>,
    /// The legend's label and colour for each call of `colour_if`.
    pub(crate) cases: Vec<(String, Colour)>,
    /// The legend's label, if agents are coloured by a number.
    pub(crate) shade: Option<String>,
    pub(crate) range: Option<[f64; 2]>,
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
    pub fn colour_if<C: LookInput>(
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

    /// Gives agents with equal keys one colour, for categories that are too many to name, such as cultures or
    /// families. Other keys almost always get other colours. [`colour_if`](Self::colour_if) wins over it.
    #[doc(alias = "color_by")]
    pub fn colour_by<C: LookInput, K: Hash>(
        &mut self,
        label: &str,
        key: impl Fn(&C) -> K + Send + Sync + 'static,
    ) -> &mut Self {
        self.label(&format!("one colour for each {label}")).add_styler(move |input, sample| {
            let mut hasher = DefaultHasher::new();
            key(input).hash(&mut hasher);
            // Neither black nor white, so that it shows in both themes.
            let [red, green, blue, ..] = hasher.finish().to_le_bytes().map(|byte| 32 + byte % 192);
            sample.case.get_or_insert(Colour::rgb(red, green, blue));
        })
    }

    /// Draws the agents for which `test` is true above the others, and large enough to be seen in a crowd.
    pub fn highlight_if<C: LookInput>(
        &mut self,
        test: impl Fn(&C) -> bool + Send + Sync + 'static,
    ) -> &mut Self {
        self.add_styler(move |input, sample| sample.is_highlighted |= test(input))
    }

    /// Colours the agents by a number, on the viridis colour scale.
    #[doc(alias = "scale-color")]
    pub fn shade<C: LookInput, N: Number>(
        &mut self,
        label: &str,
        number: impl Fn(&C) -> N + Send + Sync + 'static,
    ) -> &mut Self {
        self.shade = Some(label.to_owned());
        self.add_styler(move |component, sample| sample.shade = to_f64_or_nan(number(component)))
    }

    /// Fixes the ends of the scale of [`shade`](Self::shade), which otherwise spans the numbers of the step
    /// that is shown.
    pub fn range(&mut self, least: f64, most: f64) -> &mut Self {
        self.range = Some([least, most]);
        self
    }

    /// Draws the agents as arrows that point along the vector (x, y), whose length does not matter.
    pub fn heading<C: LookInput, N: Number>(
        &mut self,
        along: impl Fn(&C) -> (N, N) + Send + Sync + 'static,
    ) -> &mut Self {
        self.glyph(Glyph::Arrow).add_styler(move |component, sample| {
            let (x, y) = along(component);
            sample.heading = [x, y].map(|part| part.to_f64().unwrap_or(0.0) as f32);
        })
    }

    fn add_styler<C: LookInput>(
        &mut self,
        change: impl Fn(&C, &mut AgentSample) + Send + Sync + 'static,
    ) -> &mut Self {
        let styler: Styler = Box::new(move |view, kind, chunk, samples| {
            C::read_chunk(view, kind, chunk, &mut |inputs| {
                inputs.iter().zip(&mut *samples).for_each(|(input, sample)| change(input, sample))
            });
        });
        self.stylers.push(styler);
        self.components.extend(C::component_types());
        self
    }
}
