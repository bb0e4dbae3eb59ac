//! How one kind is drawn.

use std::sync::Arc;

use krab_core::AgentId;
use krab_core::plugin::front_end::SimulationView;
use krab_core::plugin::state::StateTable;
use krab_core::plugin::tasks::reduce_tasks;
use serde_json::{Value, json};

use super::layout::Layout;
use super::misfit;
use super::world::{Position, World};
use crate::colour::{Colour, KIND_COLOURS, Rgba, Scale, css};
use crate::frame::{Mark, Stroke, Viewport};
use crate::looks::{Glyph, KindLook, Looks};
use crate::samples::Spot;

pub(super) struct Flock {
    kind: usize,
    pub(super) piece: StateTable,
    pub(super) position: Option<Position>,
    /// With the place of its own among them.
    looks: Option<(Arc<Looks>, usize)>,
    colour: Colour,
    scale: Option<Scale>,
}

impl Flock {
    pub(super) fn all<'a>(
        view: &SimulationView<'_>,
        kinds: impl Iterator<Item = &'a StateTable>,
        looks: Option<&Arc<Looks>>,
    ) -> Vec<Self> {
        let plain = kinds.enumerate().map(|(kind, piece)| Self {
            kind,
            piece: piece.clone(),
            position: Position::of(piece),
            looks: None,
            colour: KIND_COLOURS[kind % KIND_COLOURS.len()],
            scale: None,
        });
        let mut flocks: Vec<_> = plain.collect();
        for (place, look) in looks.iter().flat_map(|looks| &looks.kinds).enumerate() {
            let (type_id, name) = &look.kind;
            let kind = view.kind(*type_id);
            let flock = &mut flocks[kind.unwrap_or_else(|| {
                misfit(format!(
                    "name the kind `{name}`, which is not declared; declare it, or drop its look"
                ))
            })];
            let mut read = look.paints.iter().map(|paint| &paint.0);
            if let Some((_, stray)) =
                read.find(|read| flock.piece.parts.iter().all(|part| part.type_id != read.0))
            {
                misfit(format!(
                    "read a `{stray}`, which no `{name}` has; read one of its components"
                ));
            }
            flock.looks = looks.map(|looks| (looks.clone(), place));
            flock.colour = look.colour.unwrap_or(flock.colour);
            flock.scale = look.shade.as_ref().map(|_| Scale::new(None, look.range));
        }
        flocks
    }

    fn look(&self) -> Option<&KindLook> {
        self.looks.as_ref().map(|(looks, place)| &looks.kinds[*place])
    }

    fn glyph(&self) -> Glyph {
        self.look().and_then(|look| look.glyph).unwrap_or(Glyph::Circle)
    }

    /// Unless its look says, that of a cell, or a part of the room that each of `total` agents has.
    pub(super) fn size(&self, world: &World, total: usize) -> f64 {
        let [left, bottom, right, top] = world.bounds;
        let room = ((right - left) * (top - bottom) / total.max(200) as f64).sqrt();
        let usual = match (
            self.position.is_some_and(|position| position.placement.is_cell),
            self.glyph(),
        ) {
            (true, Glyph::Square | Glyph::Hexagon) => 1.0,
            (true, Glyph::Arrow) => 1.3,
            (true, _) => 0.9,
            (false, Glyph::Square) if self.position.is_none() => 0.9 * room,
            (false, Glyph::Arrow) => 0.6 * room,
            (false, _) if self.position.is_none() => 0.35 * room,
            (false, _) => 0.5 * room,
        };
        self.look()
            .and_then(|look| look.size)
            .filter(|size| size.is_normal() && *size > 0.0)
            .map_or(usual, |size| if self.position.is_none() { size * room } else { size })
    }

    pub(super) fn chunk(
        &self,
        view: &SimulationView<'_>,
        world: &World,
        layout: Option<&Layout>,
        chunk: usize,
    ) -> Vec<Spot> {
        let spot = |&id: &AgentId| {
            let place = layout.map_or([f64::NAN; 2], |layout| layout.place(id));
            Spot { id, place, heading: [0.0; 2], shade: f64::NAN, case: None }
        };
        let mut spots: Vec<_> = view.ids(self.kind, chunk).iter().map(spot).collect();
        if let Some(Position { placement, .. }) = self.position.filter(|_| layout.is_none()) {
            let places = spots.iter_mut().zip(view.coordinates(&placement, self.kind, chunk));
            places
                .for_each(|(spot, coordinates)| spot.place = world.place(&placement, coordinates));
        }
        let paints = self.look().into_iter().flat_map(|look| &look.paints);
        paints.for_each(|(_, paint)| paint(view, self.kind, chunk, &mut spots));
        spots
    }

    /// Goes through all its spots, in parallel and in no order.
    pub(super) fn reduce<T: Default + Send>(
        &self,
        view: &SimulationView<'_>,
        world: &World,
        layout: Option<&Layout>,
        work: impl Fn(&[Spot]) -> T + Sync,
        merge: fn(T, T) -> T,
    ) -> T {
        let chunks = 0..view.chunks(self.kind);
        reduce_tasks(
            "draw",
            chunks,
            |_, chunk| work(&self.chunk(view, world, layout, chunk)),
            merge,
        )
    }

    /// Those that have a place, and that `keep` holds for.
    pub(super) fn gather(
        &self,
        view: &SimulationView<'_>,
        world: &World,
        layout: Option<&Layout>,
        keep: &(dyn Fn(&Spot) -> bool + Sync),
    ) -> Vec<Spot> {
        let is_kept = |spot: &&Spot| spot.place.iter().all(|along| along.is_finite()) && keep(spot);
        self.reduce(
            view,
            world,
            layout,
            |spots| spots.iter().filter(is_kept).copied().collect(),
            concatenated,
        )
    }

    pub(super) fn widen_scale(
        &mut self,
        view: &SimulationView<'_>,
        world: &World,
        layout: Option<&Layout>,
    ) {
        if self.scale.as_ref().is_some_and(|scale| !scale.is_fixed) {
            let ends = |spots: &[Spot]| {
                let numbers =
                    spots.iter().map(|spot| spot.shade).filter(|number| number.is_finite());
                [f64::min, f64::max]
                    .into_iter()
                    .filter_map(|end| numbers.clone().reduce(end))
                    .collect()
            };
            let ends = self.reduce(view, world, layout, ends, concatenated);
            self.scale.iter_mut().for_each(|scale| scale.widen(ends.iter().copied()));
        }
    }

    #[inline]
    pub(super) fn colour_of(&self, spot: &Spot) -> Rgba {
        let shaded = || self.scale.as_ref()?.of(spot.shade);
        spot.case.map(Colour::opaque).or_else(shaded).unwrap_or(self.colour.opaque())
    }

    pub(super) fn marks(&self, spots: &[Spot], viewport: &Viewport, size: f64) -> Stroke {
        let mark = |spot: &Spot| {
            let angle = spot.heading[1].atan2(spot.heading[0]);
            Mark { place: viewport.local(spot.place), angle, colour: self.colour_of(spot) }
        };
        Stroke::Marks {
            glyph: self.glyph(),
            size: size as f32,
            marks: spots.iter().map(mark).collect(),
        }
    }

    pub(super) fn legend(&self) -> Vec<Value> {
        let entry = |name: &str, colour: Colour| json!({ "name": name, "colours": [css(colour.opaque())], "glyph": self.glyph() });
        let own = match (&self.scale, self.look().and_then(|look| look.shade.as_ref())) {
            (Some(scale), Some(label)) => scale.legend(&format!("{}: {label}", self.piece.name)),
            _ => entry(
                self.look().and_then(|look| look.label.as_ref()).unwrap_or(&self.piece.name),
                self.colour,
            ),
        };
        let cases = self.look().into_iter().flat_map(|look| &look.cases);
        [own].into_iter().chain(cases.map(|(label, colour)| entry(label, *colour))).collect()
    }
}

fn concatenated<T>(mut first: Vec<T>, mut second: Vec<T>) -> Vec<T> {
    first.append(&mut second);
    first
}
