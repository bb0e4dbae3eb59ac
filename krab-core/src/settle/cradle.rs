//! Where a scene's newborns live until something else needs the tables.
//!
//! Moving them in late lets them take the rows of all who have died meanwhile.
#![expect(unsafe_code, reason = "a scene reaches components through pointers")]

use std::any::Any;
use std::cell::UnsafeCell;

use bevy_ecs::world::World;

use super::grow::spawn_rows;
use super::recycle::{HomeRows, Slots};
use crate::agents::fetch::{Fetch, Use};
use crate::agents::id::AgentId;
use crate::agents::kind::{Components, Is, Kind};
use crate::agents::population::Population;
use crate::agents::raw_changes::Marks;
use crate::agents::roster::Roster;

pub(crate) type BirthHook<K> = Box<dyn Fn(&mut K, AgentId, Option<AgentId>) + Send + Sync>;

pub(crate) trait AnyCradle: Any + Send + Sync {
    /// Where the `nth` newborn's component in this place of the kind's list is. It may be written.
    fn address(&self, nth: usize, component: usize) -> Option<*mut u8>;
    /// Its `move_in`, which needs the whole roster.
    fn mover(&self) -> fn(&mut World, &mut Roster);
}

pub(crate) struct Cradle<K: Kind> {
    pub(crate) hooks: Vec<BirthHook<K>>,
    pub(super) uses: Vec<Use>,
    newborns: Vec<Newborn<K>>,
    offsets: Vec<usize>,
    /// Scratch space for a list of dead rows.
    holes: Vec<u32>,
}

struct Newborn<K: Kind>(UnsafeCell<K::Components>);

// SAFETY: only a scene reaches into the cell, and it has the whole population to itself.
unsafe impl<K: Kind> Sync for Newborn<K> {}

impl<K: Kind> Cradle<K> {
    pub(crate) fn new(world: &mut World) -> Self {
        let (mut uses, offsets) = (Vec::new(), K::Components::offsets());
        Slots::<K>::uses(world, &mut uses);
        Self { hooks: Vec::new(), uses, newborns: Vec::new(), offsets, holes: Vec::new() }
    }

    pub(crate) fn of(roster: &Roster) -> &Self {
        (&*roster.cradle as &dyn Any).downcast_ref().expect("it is filed by kind")
    }

    #[inline]
    pub(crate) fn of_mut(roster: &mut Roster) -> &mut Self {
        (&mut *roster.cradle as &mut dyn Any).downcast_mut().expect("it is filed by kind")
    }

    #[inline]
    pub(crate) fn push(&mut self, mut newborn: K, id: AgentId, parent: Option<AgentId>) {
        self.hooks.iter().for_each(|hook| hook(&mut newborn, id, parent));
        self.newborns.push(Newborn(UnsafeCell::new(newborn.into_components())));
    }
}

impl<K: Kind> AnyCradle for Cradle<K> {
    fn address(&self, nth: usize, component: usize) -> Option<*mut u8> {
        let start = self.newborns.get(nth)?.0.get().cast::<u8>();
        Some(start.wrapping_add(self.offsets[component]))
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
    let mut living = living.map(|(_, (id, newborn))| (id, newborn.0.into_inner()));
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
