//! Applies the changes to a network that a phase has asked for, and removes the edges of dead
//! agents.

use bevy_ecs::system::ResMut;
use krab_core::plugin::errors::short_name;
use krab_core::plugin::space::{PhaseEffects, RequestBody, declare_request_handler};
use krab_core::{AgentId, Builder, Data};

use super::Network;
use crate::graph::requests::{apply_in_order, dead_agents};

/// An agent's request to add an edge to another agent (`Some` data), or to remove that edge
/// (`None`).
pub(crate) struct EdgeRequest<E>(pub(crate) AgentId, pub(crate) Option<E>);

impl<E: Data> RequestBody for EdgeRequest<E> {
    fn undeclared() -> String {
        let name = short_name::<E>();
        format!(
            "an agent changes an edge of `{name}`; declare the network with \
             `sim.network::<{name}>(\"name\", Direction::Undirected)`"
        )
    }
}

pub(super) fn declare_network_handler<E: Data + Clone>(builder: &mut Builder) {
    declare_request_handler::<EdgeRequest<E>, E, _>(
        builder,
        |mut network: ResMut<Network<E>>, phase: PhaseEffects| {
            apply_in_order(&phase, |from, EdgeRequest::<E>(to, data)| match data {
                Some(data) => _ = network.link(from, to, data),
                None => _ = network.unlink(from, to),
            });
            let unchecked_agents = std::mem::take(&mut network.unchecked_agents);
            let dead = dead_agents(&phase, unchecked_agents, &network.name);
            dead.into_iter().for_each(|agent| network.isolate(agent));
            network.repack();
        },
    );
}
