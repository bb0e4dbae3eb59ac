//! The agents of each shape.

use std::marker::PhantomData;

use bevy_ecs::resource::Resource;
use bevy_ecs::system::{Res, ResMut, SystemParam};
use krab_core::plugin::space::declare_index;
use krab_core::{AgentId, Agents, Builder, Component, Data, Kind};

use super::ShapeId;

/// The agents of kind `K` that belong to each of the [`Shapes<T>`](crate::Shapes) when the phase begins.
/// [`Maps::agents_in`](crate::Maps::agents_in) and [`Maps::shapes_as_agents`](crate::Maps::shapes_as_agents) declare it.
#[doc(alias("agents in region", "residents"))]
#[derive(SystemParam)]
pub struct ByShape<'w, K: Kind, T: Data> {
    lists: Res<'w, ListsOf<K, T>>,
}

#[derive(Resource)]
struct ListsOf<K: Kind, T: Data>(Lists, PhantomData<(K, T)>);

struct Lists {
    /// Where each shape's agents start, and where the last one's end.
    starts: Vec<usize>,
    agents: Vec<AgentId>,
}

impl<K: Kind, T: Data> ByShape<'_, K, T> {
    /// The agents of a shape, in order of id.
    #[inline]
    pub fn agents(&self, shape: ShapeId) -> &[AgentId] {
        let Lists { starts, agents } = &self.lists.0;
        match starts.get(shape.index()..) {
            Some(&[start, end, ..]) => &agents[start..end],
            _ => super::fail_unknown(shape, starts.len() - 1),
        }
    }

    /// The number of agents of a shape.
    #[inline]
    pub fn count(&self, shape: ShapeId) -> usize {
        self.agents(shape).len()
    }
}

impl Lists {
    /// `found` is in order of id.
    fn fill(&mut self, found: &[(ShapeId, AgentId)]) {
        let count = self.starts.len() - 1;
        self.starts.fill(0);
        for &(shape, _) in found {
            *self.starts[..count]
                .get_mut(shape.index())
                .unwrap_or_else(|| super::fail_unknown(shape, count)) += 1;
        }
        (1..=count).for_each(|shape| self.starts[shape] += self.starts[shape - 1]);
        self.agents.clear();
        self.agents.extend(found.iter().map(|one| one.1));
        for &(shape, agent) in found.iter().rev() {
            self.starts[shape.index()] -= 1;
            self.agents[self.starts[shape.index()]] = agent;
        }
    }
}

/// Sorts the agents among so many `shapes`, by what `shape_of` says of their `C`.
pub(crate) fn declare_by_shape<K: Kind, T: Data, C: Component>(
    builder: &mut Builder,
    shapes: usize,
    shape_of: impl Fn(&C) -> Option<ShapeId> + Clone + Send + Sync + 'static,
) {
    let rebuild = move |agents: Agents<K, &C>, mut lists: ResMut<ListsOf<K, T>>| {
        lists.0.fill(&agents.collect(|id, component| shape_of(component).map(|shape| (shape, id))));
    };
    let empty =
        ListsOf::<K, T>(Lists { starts: vec![0; shapes + 1], agents: Vec::new() }, PhantomData);
    declare_index::<K, _, _, _>(
        builder,
        "by shape",
        empty,
        5 * size_of::<AgentId>(),
        rebuild.clone(),
        rebuild,
    );
}
