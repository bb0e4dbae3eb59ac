//! Changes that agents ask for in a pass, and those that deaths bring: all made when the phase ends.

use std::marker::PhantomData;

use bevy_ecs::system::ResMut;
use krab_core::plugin::errors::short_name;
use krab_core::plugin::space::{
    PhaseEffects, Request, Requested, Seal, declare_request_handler, put_in_order, request,
};
use krab_core::{AgentId, Builder, Data, Lookup, Me};

use super::groups::{GroupId, Groups};
use super::network::Network;
use crate::base::misuse;

/// [`Me`]'s methods for networks and groups.
///
/// Each change is made when the phase ends, in the order (pass, id, call).
pub trait Ties {
    #[doc(hidden)]
    const SEAL: Seal;

    /// Adds an edge to `other` in the [`Network<E>`], or replaces its data.
    fn link<E: Data + Clone>(&mut self, other: impl Lookup, data: E);

    /// Removes the edge to `other` in the [`Network<E>`], if there is one.
    fn unlink<E: Data + Clone>(&mut self, other: impl Lookup);

    /// Joins a group of the [`Groups<G>`].
    fn join<G: Data>(&mut self, group: GroupId);

    /// Leaves a group of the [`Groups<G>`], if it is in it.
    fn leave<G: Data>(&mut self, group: GroupId);
}

impl Ties for Me<'_> {
    const SEAL: Seal = Seal;

    fn link<E: Data + Clone>(&mut self, other: impl Lookup, data: E) {
        request(self, Relink(other.agent_id(), Some(data)));
    }

    fn unlink<E: Data + Clone>(&mut self, other: impl Lookup) {
        request(self, Relink::<E>(other.agent_id(), None));
    }

    fn join<G: Data>(&mut self, group: GroupId) {
        request(self, Regroup::<G> { group, joins: true, marker: PhantomData });
    }

    fn leave<G: Data>(&mut self, group: GroupId) {
        request(self, Regroup::<G> { group, joins: false, marker: PhantomData });
    }
}

struct Relink<E>(AgentId, Option<E>);

impl<E: Data> Requested for Relink<E> {
    fn undeclared() -> String {
        let name = short_name::<E>();
        format!(
            "an agent changes an edge of `{name}`; declare the network with \
             `sim.network::<{name}>(\"name\", Direction::Undirected)`"
        )
    }
}

struct Regroup<G> {
    group: GroupId,
    joins: bool,
    marker: PhantomData<G>,
}

impl<G: Data> Requested for Regroup<G> {
    fn undeclared() -> String {
        let name = short_name::<G>();
        format!(
            "an agent joins or leaves a `{name}`; declare it with `sim.groups::<{name}>(\"name\")`"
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
            let dead = the_dead(&phase, newcomers, &network.name);
            network.isolate_all(&dead);
        },
    );
}

pub(super) fn declare_groups_handler<G: Data>(builder: &mut Builder) {
    declare_request_handler::<Regroup<G>, G, _>(
        builder,
        |mut groups: ResMut<Groups<G>>, phase: PhaseEffects| {
            take_in_order(&phase, |agent, Regroup::<G> { group, joins, .. }| {
                _ = if joins { groups.join(agent, group) } else { groups.leave(agent, group) };
            });
            let newcomers = std::mem::take(&mut groups.newcomers);
            let dead = the_dead(&phase, newcomers, &groups.name);
            groups.leave_all(&dead);
        },
    );
}

fn take_in_order<T: Requested>(phase: &PhaseEffects<'_>, mut grant: impl FnMut(AgentId, T)) {
    phase.requests(|requests| {
        put_in_order(requests);
        requests.drain(..).for_each(|Request { from, body, .. }| grant(from, body));
    });
}

/// Those who died in the phase, and the `newcomers` to `name` who were dead already, in order of id.
fn the_dead(phase: &PhaseEffects<'_>, mut newcomers: Vec<AgentId>, name: &str) -> Vec<AgentId> {
    newcomers.retain(|&id| !phase.is_alive(id));
    if let Some(id) = newcomers.iter().filter(|&&id| !phase.was_born(id)).min() {
        misuse(format!(
            "`{name}` is given agent {id}, who has not been born; newborns get their ids when the \
             step or the set-up phase ends, so add them in a later one, or spawn them in a `Scene`"
        ));
    }
    let mut dead = newcomers;
    dead.extend(phase.deaths());
    dead.sort_unstable();
    dead.dedup();
    dead
}
