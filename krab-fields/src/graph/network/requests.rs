//! Makes the changes to a network that a phase has asked for, and removes the edges of the dead.

use bevy_ecs::system::ResMut;
use krab_core::plugin::errors::short_name;
use krab_core::plugin::space::{PhaseEffects, Requested, declare_request_handler};
use krab_core::{AgentId, Builder, Data};

use super::Network;
use crate::graph::requests::{dead_members, take_in_order};

/// Adds an edge with this data, or without data removes it.
pub(crate) struct Relink<E>(pub(crate) AgentId, pub(crate) Option<E>);

impl<E: Data> Requested for Relink<E> {
    fn undeclared() -> String {
        let name = short_name::<E>();
        format!(
            "an agent changes an edge of `{name}`; declare the network with \
             `sim.network::<{name}>(\"name\", Direction::Undirected)`"
        )
    }
}

pub(super) fn declare_network_handler<E: Data + Clone>(builder: &mut Builder) {
    declare_request_handler::<Relink<E>, E, _>(
        builder,
        |mut network: ResMut<Network<E>>, phase: PhaseEffects| {
            take_in_order(&phase, |from, Relink::<E>(to, data)| match data {
                Some(data) => _ = network.link(from, to, data),
                None => _ = network.unlink(from, to),
            });
            let newcomers = std::mem::take(&mut network.newcomers);
            let dead = dead_members(&phase, newcomers, &network.name);
            network.isolate_all(&dead);
        },
    );
}
