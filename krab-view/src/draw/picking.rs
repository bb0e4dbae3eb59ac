//! Finds what lies under a click, and describes it.

use krab_core::plugin::front_end::view_of;
use krab_core::plugin::tasks::CHUNK;
use krab_core::{AgentId, Error, Simulation};
use krab_io::plugin::tables::first_row_as_text;
use serde_json::{Value, json};

use super::{FrameBuilder, map};
use crate::looks::AgentSample;

/// What a click has picked.
#[derive(Clone, PartialEq)]
pub(crate) enum Picked {
    Agent(AgentId),
    /// The name of a map, and the row of a shape or a road.
    Shape(String, usize),
}

impl FrameBuilder {
    /// The agents that are within `reach` of `place` now, or whose marks cover it. The nearest comes first.
    pub(crate) fn agents_near(
        &self,
        sim: &mut Simulation,
        place: [f64; 2],
        reach: f64,
    ) -> Result<Vec<AgentId>, Error> {
        let sizes = self
            .kind_renderers
            .iter()
            .map(|renderer| renderer.size(&self.geometry, self.layout.as_ref(), sim.agent_count()));
        let reach = sizes.map(|size| 0.7 * size).fold(reach, f64::max);
        let distance = |sample: &AgentSample| {
            (sample.place[0] - place[0]).powi(2) + (sample.place[1] - place[1]).powi(2)
        };
        let mut near =
            view_of(sim, |view| self.samples(view, |sample| distance(sample) <= reach * reach))?;
        near.sort_by(|a, b| distance(a).total_cmp(&distance(b)));
        Ok(near.into_iter().map(|sample| sample.id).collect())
    }

    /// The shapes and roads at `place`. The one on top comes first.
    pub(crate) fn shapes_at(&self, place: [f64; 2], reach: f64) -> impl Iterator<Item = Picked> {
        self.geometry
            .map
            .iter()
            .flat_map(move |map| map.pick(place, reach / 2.0))
            .map(|(name, row)| Picked::Shape(name, row))
    }

    /// An agent's kind, place and fields, as JSON. For a dead agent, only the id.
    pub(crate) fn describe(&self, sim: &mut Simulation, picked: &Picked) -> Result<Value, Error> {
        view_of(sim, |view| {
            let id = match picked {
                Picked::Agent(id) => *id,
                Picked::Shape(name, row) => return map::describe(view, name, *row),
            };
            let Some((kind, row, block)) = view.agent(id) else { return json!({ "id": id }) };
            let renderer = &self.kind_renderers[kind];
            let samples = renderer.chunk(view, &self.geometry, self.layout.as_ref(), row / CHUNK);
            let (place, fields) = (
                samples.get(row % CHUNK).map(|sample| sample.place),
                first_row_as_text(&renderer.table.parts, &block),
            );
            json!({ "id": id, "kind": renderer.table.name, "place": place, "fields": fields })
        })
    }
}
