//! Components that agents gain and lose during a run.

use std::any::TypeId;

use bevy_ecs::world::World;

use super::population::Population;
use super::raw_changes::dropping_components;
use super::requests::{Request, Requested};
use crate::base::{Component, Error, fail, short_name};
use crate::model::{Builder, check_name};
use crate::storage::{Column, IdColumns, Member};

/// Gives an agent this component, or takes it away.
pub(crate) struct Change<C>(pub(crate) Option<C>);

impl<C: Component> Requested for Change<C> {
    fn undeclared() -> String {
        let name = short_name::<C>();
        format!(
            "an agent gains or loses a `{name}`; declare it with `sim.optional::<{name}>(\"name\")`"
        )
    }
}

/// Takes the changes that wait for one type of component, and gives what carries them out.
type Prepare = fn(&Population, &World) -> Box<dyn FnOnce(&mut World)>;

pub(crate) struct Optional {
    pub(crate) name: String,
    pub(crate) column: Column,
    has_changes: fn(&Population) -> bool,
    prepare: Prepare,
}

impl Builder {
    /// Declares a component that agents of any kind may gain and lose, with
    /// [`Me::insert`](crate::Me::insert) and [`Me::remove`](crate::Me::remove).
    pub fn optional<C: Component>(&mut self, name: &str) -> &mut Self {
        let taken = Population::of(&self.world).optional.iter().map(|optional| &optional.name);
        check_name("optional component", name, taken);
        self.tray::<Change<C>, C>();
        Population::edit(&mut self.world, |population, world| {
            population.optional.push(Optional {
                name: name.to_owned(),
                column: Column::of::<C>(world),
                has_changes: |all| all.trays.with::<Change<C>, _>(|changes| !changes.is_empty()),
                prepare: prepare::<C>,
            });
        });
        self
    }
}

impl Population {
    pub(crate) fn has_component_changes(&self) -> bool {
        self.optional.iter().any(|optional| (optional.has_changes)(self))
    }

    /// Moves the agents that have asked for it to the tables of their new components.
    pub(crate) fn change_components(world: &mut World) {
        Self::empty_cradles(world);
        let population = Self::of(world);
        let all = population.optional.iter();
        let changes: Vec<_> = all.map(|one| (one.prepare)(population, world)).collect();
        let apply = |world: &mut World| changes.into_iter().for_each(|change| change(world));
        Self::across_moves(world, |world| dropping_components(world, apply));
    }
}

fn prepare<C: Component>(population: &Population, world: &World) -> Box<dyn FnOnce(&mut World)> {
    let tables = &world.storages().tables;
    let locate = |Request { from, body: Change(component), .. }: Request<Change<C>>| {
        let member = population.find_living(IdColumns::new(tables), from)?;
        let (roster, row) = (&population.rosters[member.kind as usize], member.row as usize);
        let span = roster.span_of(row)?;
        Some((member, tables[span.table].entities()[row - span.start], component))
    };
    // One agent's changes are in the order it asked for them, and no other order can be seen.
    let changes: Vec<_> = population.trays.with(|all| all.drain(..).filter_map(locate).collect());

    let roster_of = |member: &Member| &population.rosters[member.kind as usize];
    let needs_it = |member: &Member| {
        roster_of(member).columns.iter().any(|column| column.type_id == TypeId::of::<C>())
    };
    let losers = changes.iter().filter(|change| change.2.is_none()).map(|change| change.0);
    if let Some(loser) = losers.filter(needs_it).min_by_key(|member| member.id) {
        let (id, name, kind) = (loser.id, short_name::<C>(), (roster_of(&loser).type_name)());
        fail(Error::model(format!(
            "agent {id} removes its `{name}`, which every `{kind}` has; take it out of the kind, \
             and insert it where it is needed"
        )));
    }
    Box::new(move |world| {
        for (_, entity, component) in changes {
            match component {
                Some(component) => world.entity_mut(entity).insert(component),
                None => world.entity_mut(entity).remove::<C>(),
            };
        }
    })
}
