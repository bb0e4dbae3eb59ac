//! How one kind is drawn.

use std::sync::Arc;

use krab_core::AgentId;
use krab_core::plugin::front_end::SimulationView;
use krab_core::plugin::state::StateTable;
use krab_core::plugin::tasks::reduce_tasks;

use super::geometry::{Geometry, PositionComponent};
use super::layout::Layout;
use super::reject_looks;
use crate::colour::{Colour, KIND_COLOURS, Rgba, Scale, Span};
use crate::frame::{Mark, Stroke, Viewport};
use crate::legend::LegendEntry;
use crate::looks::{AgentSample, Glyph, KindLook, Looks};

/// More nodes than this are drawn larger for their room, or they would be specks.
const MANY_NODES: usize = 2000;

/// Turns the agents of one kind into marks and legend entries.
pub(super) struct KindRenderer {
    kind: usize,
    pub(super) table: StateTable,
    pub(super) position: Option<PositionComponent>,
    /// The model's looks and the index of this kind's look among them, if the kind has a look.
    looks: Option<(Arc<Looks>, usize)>,
    colour: Colour,
    /// That of the frame that is being built.
    scale: Option<Scale>,
}

impl KindRenderer {
    /// A renderer for each kind. Fails if a look names an undeclared kind, or reads a component
    /// that its kind lacks.
    pub(super) fn all<'a>(
        view: &SimulationView<'_>,
        kinds: impl Iterator<Item = &'a StateTable>,
        looks: Option<&Arc<Looks>>,
    ) -> Vec<Self> {
        let plain = kinds.enumerate().map(|(kind, table)| Self {
            kind,
            table: table.clone(),
            position: PositionComponent::of(table),
            looks: None,
            colour: KIND_COLOURS[kind % KIND_COLOURS.len()],
            scale: None,
        });
        let mut kind_renderers: Vec<_> = plain.collect();
        for (index, look) in looks.iter().flat_map(|looks| &looks.kinds).enumerate() {
            let (type_id, name) = &look.kind;
            let kind = view.kind(*type_id);
            let renderer = &mut kind_renderers[kind.unwrap_or_else(|| {
                reject_looks(format!(
                    "name the kind `{name}`, which is not declared; declare it, or drop its look"
                ))
            })];
            let mut read = look.components.iter();
            if let Some((_, missing)) =
                read.find(|read| renderer.table.parts.iter().all(|part| part.type_id != read.0))
            {
                reject_looks(format!(
                    "read a `{missing}`, which no `{name}` has; read one of its components"
                ));
            }
            renderer.looks = looks.map(|looks| (looks.clone(), index));
            renderer.colour = look.colour.unwrap_or(renderer.colour);
        }
        kind_renderers
    }

    fn look(&self) -> Option<&KindLook> {
        self.looks.as_ref().map(|(looks, index)| &looks.kinds[*index])
    }

    fn glyph(&self) -> Glyph {
        self.look().and_then(|look| look.glyph).unwrap_or(Glyph::Circle)
    }

    /// The width of a mark. Unless the look sets a size, it is about one cell on a grid, and
    /// elsewhere a fraction of the spacing between so many evenly spread agents.
    pub(super) fn size(&self, geometry: &Geometry, layout: Option<&Layout>, living: usize) -> f64 {
        // Dead agents keep their slots in a layout, so the living do not grow as others die.
        let total = layout.map_or(0, Layout::slot_count).max(living);
        let [left, bottom, right, top] = geometry.bounds;
        let room = ((right - left) * (top - bottom) / total.max(200) as f64).sqrt();
        let is_cell = self.position.is_some_and(|position| position.placement.is_cell);
        let default = match (is_cell, self.glyph()) {
            (true, Glyph::Square | Glyph::Hexagon) => 1.0,
            (true, Glyph::Arrow) => 1.3,
            (true, _) => 0.9,
            // Gaps between squares in rows would fall on some pixels and not on others, and show as a pattern.
            (false, Glyph::Square) if self.position.is_none() => {
                layout.and_then(Layout::spacing).unwrap_or(0.5 * room)
            }
            (false, Glyph::Arrow) => 0.6 * room,
            (false, _) if self.position.is_none() => {
                if total > MANY_NODES {
                    0.6 * room
                } else {
                    0.4 * room
                }
            }
            // Larger marks would hide the roads.
            (false, _) if geometry.map.is_some() => {
                (0.25 * room).min(0.006 * (right - left).max(top - bottom))
            }
            (false, _) => 0.5 * room,
        };
        let given =
            self.look().and_then(|look| look.size).filter(|size| size.is_normal() && *size > 0.0);
        let size =
            given.map_or(default, |size| if self.position.is_none() { size * room } else { size });
        if is_cell { size * geometry.cell_size() } else { size }
    }

    /// The samples of the agents in one chunk of rows.
    pub(super) fn chunk(
        &self,
        view: &SimulationView<'_>,
        geometry: &Geometry,
        layout: Option<&Layout>,
        chunk: usize,
    ) -> Vec<AgentSample> {
        let sample = |&id: &AgentId| {
            let place = layout.map_or([f64::NAN; 2], |layout| layout.place(id));
            AgentSample {
                id,
                place,
                heading: [0.0; 2],
                shade: f64::NAN,
                case: None,
                is_highlighted: false,
            }
        };
        let mut samples: Vec<_> = view.ids(self.kind, chunk).iter().map(sample).collect();
        if let Some(PositionComponent { placement, .. }) =
            self.position.filter(|_| layout.is_none())
        {
            let places = samples.iter_mut().zip(view.coordinates(&placement, self.kind, chunk));
            places.for_each(|(sample, coordinates)| {
                sample.place = geometry.place(&placement, coordinates)
            });
        }
        let stylers = self.look().into_iter().flat_map(|look| &look.stylers);
        stylers.for_each(|styler| styler(view, self.kind, chunk, &mut samples));
        samples
    }

    /// Calls `work` on the samples of each chunk, in parallel and in no fixed order, and merges the
    /// results.
    pub(super) fn reduce<T: Default + Send>(
        &self,
        view: &SimulationView<'_>,
        geometry: &Geometry,
        layout: Option<&Layout>,
        work: impl Fn(&[AgentSample]) -> T + Sync,
        merge: fn(T, T) -> T,
    ) -> T {
        let chunks = 0..view.chunks(self.kind);
        reduce_tasks(
            "draw",
            chunks,
            |_, chunk| work(&self.chunk(view, geometry, layout, chunk)),
            merge,
        )
    }

    /// The samples that have a place, and for which `keep` is true.
    pub(super) fn gather(
        &self,
        view: &SimulationView<'_>,
        geometry: &Geometry,
        layout: Option<&Layout>,
        keep: &(dyn Fn(&AgentSample) -> bool + Sync),
    ) -> Vec<AgentSample> {
        let is_kept = |sample: &&AgentSample| {
            sample.place.iter().all(|along| along.is_finite()) && keep(sample)
        };
        self.reduce(
            view,
            geometry,
            layout,
            |samples| samples.iter().filter(is_kept).copied().collect(),
            concatenated,
        )
    }

    /// Fits the scale to the numbers of the present step.
    pub(super) fn fit_scale(
        &mut self,
        view: &SimulationView<'_>,
        geometry: &Geometry,
        layout: Option<&Layout>,
    ) {
        self.scale = self.look().filter(|look| look.shade.is_some()).map(|look| {
            let of_chunk =
                |samples: &[AgentSample]| Span::of(samples.iter().map(|sample| sample.shade));
            let span = look
                .range
                .is_none()
                .then(|| self.reduce(view, geometry, layout, of_chunk, Span::join));
            Scale::new(None, look.range, span.unwrap_or_default())
        });
    }

    #[inline]
    pub(super) fn colour_of(&self, sample: &AgentSample) -> Rgba {
        let shaded = || self.scale.as_ref()?.of(sample.shade);
        sample.case.map(Colour::opaque).or_else(shaded).unwrap_or(self.colour.opaque())
    }

    pub(super) fn marks(&self, samples: &[AgentSample], viewport: &Viewport, size: f64) -> Stroke {
        let mark = |sample: &AgentSample| {
            let angle = sample.heading[1].atan2(sample.heading[0]);
            Mark { place: viewport.local(sample.place), angle, colour: self.colour_of(sample) }
        };
        Stroke::Marks {
            glyph: self.glyph(),
            size: size as f32,
            marks: samples.iter().map(mark).collect(),
            ids: samples.iter().map(|sample| sample.id).collect(),
        }
    }

    pub(super) fn legend(&self) -> Vec<LegendEntry> {
        let entry = |name: &str, colour: Colour| {
            LegendEntry::key(name, colour.opaque(), Some(self.glyph()))
        };
        let base = match (&self.scale, self.look().and_then(|look| look.shade.as_ref())) {
            (Some(scale), Some(label)) => {
                LegendEntry::scale(&format!("{}: {label}", self.table.name), scale)
            }
            _ => entry(
                self.look().and_then(|look| look.label.as_ref()).unwrap_or(&self.table.name),
                self.colour,
            ),
        };
        let cases = self.look().into_iter().flat_map(|look| &look.cases);
        [base].into_iter().chain(cases.map(|(label, colour)| entry(label, *colour))).collect()
    }
}

fn concatenated<T>(mut first: Vec<T>, mut second: Vec<T>) -> Vec<T> {
    first.append(&mut second);
    first
}
