//! Components that agents gain and lose during a run.

use std::any::TypeId;

use bevy_ecs::world::World;

use super::population::Population;
use super::requests::{Request, RequestBody, RequestQueues};
use crate::base::{Error, fail, short_name};
use crate::storage::{Component, Member, leak_world_on_panic, set_component};

/// A request to give an agent this component or, for `None`, to take it away.
pub(crate) struct ComponentChange<C>(pub(crate) Option<C>);

impl<C: Component> RequestBody for ComponentChange<C> {
    fn undeclared() -> String {
        let name = short_name::<C>();
        format!(
            "an agent gains or loses a `{name}`; declare it with `sim.optional::<{name}>(\"name\")`"
        )
    }
}

/// Applies the requested changes of one optional component, whose type is erased.
pub(super) struct ComponentChangeHandler {
    are_waiting: fn(&RequestQueues) -> bool,
    /// Takes the requests, and gives a function that carries them out.
    prepare: fn(&Population, &World) -> Box<dyn FnOnce(&mut World)>,
}

impl Population {
    pub(crate) fn add_optional<C: Component>(&mut self, name: &str, world: &mut World) {
        self.requests.declare::<ComponentChange<C>, C>();
        self.store.add_optional::<C>(name, world);
        self.component_changes.push(ComponentChangeHandler {
            are_waiting: |requests| {
                requests.with::<ComponentChange<C>, _>(|changes| !changes.is_empty())
            },
            prepare: prepare::<C>,
        });
    }

    /// Whether an agent on any rank waits to gain or lose a component.
    pub(crate) fn has_component_changes(&self) -> bool {
        let are_waiting = |changes: &ComponentChangeHandler| (changes.are_waiting)(&self.requests);
        !self.component_changes.is_empty()
            && self.context.ranks().max_over_ranks(self.component_changes.iter().any(are_waiting))
    }

    /// Applies all requested changes, which moves those agents to other tables.
    pub(crate) fn change_components(world: &mut World) {
        Self::flush_staged_spawns(world);
        let population = Self::of(world);
        let all = population.component_changes.iter();
        let changes: Vec<_> = all.map(|one| (one.prepare)(population, world)).collect();
        let apply = |world: &mut World| changes.into_iter().for_each(|change| change(world));
        Self::preserving_flags(world, |world| leak_world_on_panic(world, apply));
    }
}

fn prepare<C: Component>(population: &Population, world: &World) -> Box<dyn FnOnce(&mut World)> {
    let locate =
        |Request { from, body: ComponentChange(component), .. }: Request<ComponentChange<C>>| {
            population
                .store
                .find_entity(world, from)
                .map(|(member, entity)| (member, entity, component))
        };
    // One agent's changes are in the order it asked for them. The order between agents has no
    // visible effect.
    let changes: Vec<_> =
        population.requests.with(|all| all.drain(..).filter_map(locate).collect());

    let kind_of = |member: &Member| &population.store.kinds()[member.kind as usize];
    let removers = changes.iter().filter(|change| change.2.is_none()).map(|change| change.0);
    let needs_it = |member: &Member| kind_of(member).has_component(TypeId::of::<C>());
    if let Some(member) = removers.filter(needs_it).min_by_key(|member| member.id) {
        let (id, name, kind) = (member.id, short_name::<C>(), kind_of(&member).type_name());
        fail(Error::model(format!(
            "agent {id} removes its `{name}`, which every `{kind}` has; take it out of the kind, \
             and insert it where it is needed"
        )));
    }
    Box::new(move |world| {
        changes
            .into_iter()
            .for_each(|(_, entity, component)| set_component(world, entity, component));
    })
}
