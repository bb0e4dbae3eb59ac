//! Where a scene's newborns live until something else needs the tables.
//!
//! Moving them in late lets them take the rows of all who have died meanwhile.
#![expect(unsafe_code, reason = "newborns overwrite rows of columns")]

use std::any::{Any, TypeId};

use bevy_ecs::world::World;

use super::directory::Newborns;
use super::fetch::{ColumnPtr, Fetch, Use};
use super::grow::spawn_rows;
use super::id::AgentId;
use super::kind::{Components, Is, Kind};
use super::kind_table::Roster;
use super::recycle::{HomeRows, Slots};
use crate::lifecycle::{Marks, Population};

pub(crate) type BirthHook<K> = Box<dyn Fn(&mut K, AgentId, Option<AgentId>) + Send + Sync>;

pub(crate) trait AnyCradle: Any + Send + Sync {
    /// Where each of the kind's components lies in a newborn.
    fn offsets(&self) -> Vec<usize>;
    /// Its `move_in`, which needs the whole roster.
    fn mover(&self) -> fn(&mut World, &mut Roster);
}

pub(crate) struct Cradle<K: Kind> {
    pub(crate) hooks: Vec<BirthHook<K>>,
    pub(crate) uses: Vec<Use>,
    newborns: Vec<K::Components>,
    /// Scratch space for a list of dead rows.
    holes: Vec<u32>,
}

impl<K: Kind> Cradle<K> {
    pub(crate) fn new(world: &mut World) -> Self {
        let mut uses = Vec::new();
        Slots::<K>::uses(world, &mut uses);
        Self { hooks: Vec::new(), uses, newborns: Vec::new(), holes: Vec::new() }
    }

    pub(crate) fn of(roster: &Roster) -> &Self {
        (&*roster.cradle as &dyn Any).downcast_ref().expect("it is filed by kind")
    }

    #[inline]
    pub(crate) fn of_mut(roster: &mut Roster) -> &mut Self {
        assert!(roster.kind == TypeId::of::<K>(), "it is filed by kind");
        // SAFETY: `Roster::new` alone makes a cradle, for the kind whose id it stores.
        unsafe { &mut *std::ptr::from_mut(&mut *roster.cradle).cast() }
    }

    #[inline]
    pub(crate) fn push(
        &mut self,
        mut newborn: K,
        id: AgentId,
        parent: Option<AgentId>,
    ) -> Newborns {
        self.hooks.iter().for_each(|hook| hook(&mut newborn, id, parent));
        self.newborns.push(newborn.into_components());
        let start = ColumnPtr::new(self.newborns.as_mut_ptr().cast());
        Newborns { start, stride: size_of::<K::Components>(), len: self.newborns.len() }
    }
}

impl<K: Kind> AnyCradle for Cradle<K> {
    fn offsets(&self) -> Vec<usize> {
        K::Components::offsets()
    }

    fn mover(&self) -> fn(&mut World, &mut Roster) {
        move_in::<K>
    }
}

/// Puts the living newborns in dead rows of the home table, and then in new ones.
fn move_in<K: Kind>(world: &mut World, roster: &mut Roster) {
    let is_simple = roster.is_all_at_home(world) && roster.asleep.count() == 0;
    let marks = (!is_simple).then(|| Marks::of(roster, world));
    let cradle = Cradle::<K>::of_mut(roster);
    let (mut newborns, mut holes) =
        (std::mem::take(&mut cradle.newborns), std::mem::take(&mut cradle.holes));
    let (first, mut ids) = (roster.row_count(), std::mem::take(&mut roster.newborn_ids));

    let stillborn = roster.dead.among(first..first + ids.len()).count();
    let count = ids.len() - stillborn;
    if roster.rows_can_move(world) {
        holes.extend(roster.dead.among(roster.home().rows()).take(count).map(|row| row as u32));
    }
    let all = (first..).zip(ids.drain(..).zip(newborns.drain(..)));
    let living = all.filter(|&(row, _)| !roster.dead.contains(row));
    let mut living = living.map(|(_, newborn)| newborn);
    let rows = HomeRows::<K>::new(world, roster);
    for (&row, (id, components)) in holes.iter().zip(&mut living) {
        // SAFETY: the row is in the home table, and no task is running.
        unsafe { rows.overwrite(row as usize, id, components) };
    }
    let bundles = living.map(|(id, components)| (Is::<K>::new(id), components));
    spawn_rows(world, roster, count - holes.len(), bundles);

    if let Some(marks) = marks {
        marks.restore(roster, world);
    } else {
        holes.iter().for_each(|&row| _ = roster.dead.replace(row as usize, false));
        roster.dead.truncate(first);
        roster.renumber_keeping_marks(world);
    }
    holes.clear();
    roster.newborn_ids = ids;
    let cradle = Cradle::<K>::of_mut(roster);
    (cradle.newborns, cradle.holes) = (newborns, holes);
}

impl Population {
    /// Gives the newborns of scenes their rows in the tables. No result depends on when this is.
    #[inline]
    pub(crate) fn empty_cradles(world: &mut World) {
        let is_waiting = |roster: &Roster| !roster.newborn_ids.is_empty();
        if Self::of(world).rosters.iter().any(is_waiting) {
            Self::edit(world, |population, world| {
                for roster in population.rosters.iter_mut().filter(|roster| is_waiting(roster)) {
                    roster.cradle.mover()(world, roster);
                }
            });
        }
    }
}
