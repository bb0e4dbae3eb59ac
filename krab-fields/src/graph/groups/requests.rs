//! Applies the changes to groups that a phase has asked for, and removes dead members.

use std::marker::PhantomData;
use std::mem::take;

use bevy_ecs::system::ResMut;
use krab_core::plugin::errors::short_name;
use krab_core::plugin::space::{PhaseEffects, RequestBody, declare_request_handler};
use krab_core::{AgentId, Builder, Data};

use super::table::GroupTable;
use super::{GroupId, Groups};
use crate::graph::requests::{apply_in_order, dead_agents};

/// An agent's request to join or leave a group.
pub(crate) struct MembershipRequest<G> {
    pub(crate) group: GroupId,
    pub(crate) joins: bool,
    pub(crate) marker: PhantomData<G>,
}

impl<G: Data> RequestBody for MembershipRequest<G> {
    fn undeclared() -> String {
        let name = short_name::<G>();
        format!(
            "an agent joins or leaves a `{name}`; declare it with `sim.groups::<{name}>(\"name\")`"
        )
    }
}

pub(super) fn declare_groups_handler<G: Data>(builder: &mut Builder) {
    declare_request_handler::<MembershipRequest<G>, G, _>(
        builder,
        |mut groups: ResMut<Groups<G>>, phase: PhaseEffects| {
            apply_in_order(&phase, |agent, MembershipRequest::<G> { group, joins, .. }| {
                _ = if joins { groups.join(agent, group) } else { groups.leave(agent, group) };
            });
            let Groups { name, table, unchecked_agents, unchecked_slots, .. } = &mut *groups;
            remove_the_dead(table, take(unchecked_agents), &take(unchecked_slots), name, &phase);
        },
    );
}

fn remove_the_dead(
    table: &mut GroupTable,
    mut unchecked_agents: Vec<AgentId>,
    unchecked_slots: &[u32],
    name: &str,
    phase: &PhaseEffects<'_>,
) {
    let is_alive = phase.liveness(unchecked_slots.len());
    let missing = table.filter_members(unchecked_slots, |_| (), |agent, _| !is_alive(agent));
    unchecked_agents.extend(missing.into_iter().map(|(agent, _)| agent));
    dead_agents(phase, unchecked_agents, name)
        .into_iter()
        .for_each(|agent| table.leave_all_groups(agent));
}
