//! Spaces that follow every move, birth and death in a scene.
//!
//! One is built when a scene first reads it, and lasts until something else changes its agents.
#![expect(unsafe_code, reason = "positions are handed over without their type")]

use std::any::{Any, TypeId};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, OnceLock};

use bevy_ecs::component::ComponentId;
use smallvec::SmallVec;

use super::{Scene, Stage};
use crate::base::{Component, Error, fail, lock};
use crate::lifecycle::Population;
use crate::model::Builder;
use crate::storage::{ComponentType, KindList, Kinds, Member, Roster};

/// A space as a scene shows it. What it shows must follow from its members' ids and places, and
/// not from the order in which they came, which is unspecified after `clear`.
pub trait Follower: Send + Sync + 'static {
    /// Whom it holds.
    type Kinds: Kinds;
    /// The component that says where they are.
    type Place: Component + Copy;
    /// Whether it can refuse a place. Then it is kept up even if nothing reads it.
    const REFUSES: bool = false;

    /// The error for a model that has not declared it.
    fn undeclared() -> String;
    /// Empties it, before about `count` are inserted.
    fn clear(&mut self, count: usize);
    /// Is called as each scene begins. Only from then on may history show.
    fn begin_phase(&mut self) {}
    /// Takes in a member. Fails the phase if it cannot be there.
    fn insert(&mut self, member: Member, place: Self::Place);
    /// Lets a member go.
    fn remove(&mut self, member: Member, place: Self::Place);
    /// Moves a member, or changes nothing and says no.
    fn shift(&mut self, member: Member, from: Self::Place, to: Self::Place) -> bool;
}

/// For each method, the pointers are to values of the follower's `Place`.
trait AnyFollower: Any + Send + Sync {
    fn fill(&mut self, scene: &Scene<'_>, kinds: &[usize]);
    fn begin_phase(&mut self);
    unsafe fn insert(&mut self, member: Member, place: *const u8);
    unsafe fn remove(&mut self, member: Member, place: *const u8);
    unsafe fn shift(&mut self, member: Member, from: *const u8, to: *const u8) -> bool;
}

impl<F: Follower> AnyFollower for F {
    fn fill(&mut self, scene: &Scene<'_>, kinds: &[usize]) {
        self.clear(kinds.iter().map(|&kind| scene.population.rosters[kind].living()).sum());
        scene.each_member(
            kinds,
            false,
            #[inline(always)]
            |member| {
                if let Some(&place) = scene.component(member) {
                    Follower::insert(self, member, place);
                }
            },
        );
    }

    fn begin_phase(&mut self) {
        Follower::begin_phase(self);
    }

    unsafe fn insert(&mut self, member: Member, place: *const u8) {
        // SAFETY: passed on to the caller.
        Follower::insert(self, member, unsafe { *place.cast() });
    }

    unsafe fn remove(&mut self, member: Member, place: *const u8) {
        // SAFETY: passed on to the caller.
        Follower::remove(self, member, unsafe { *place.cast() });
    }

    unsafe fn shift(&mut self, member: Member, from: *const u8, to: *const u8) -> bool {
        // SAFETY: passed on to the caller.
        unsafe { Follower::shift(self, member, *from.cast(), *to.cast()) }
    }
}

pub(crate) struct Following {
    type_id: TypeId,
    kinds: KindList,
    pub(crate) place: ComponentType,
    place_id: ComponentId,
    refuses: bool,
    /// The sum of its kinds' layouts when a scene last began.
    layouts: u64,
    /// The follower is in one of these two.
    current: OnceLock<Box<dyn AnyFollower>>,
    outdated: Mutex<Option<Box<dyn AnyFollower>>>,
}

/// The followers of one kind.
#[derive(Default)]
pub(crate) struct Audience {
    /// Their places among all, with one that can refuse first.
    followers: SmallVec<[usize; 2]>,
    /// Whether any of them is up to date or can refuse, and so must hear of changes.
    listens: AtomicBool,
}

impl Following {
    fn forget(&mut self) {
        if let Some(follower) = self.current.take() {
            *lock(&self.outdated) = Some(follower);
        }
    }

    #[inline]
    fn up_to_date(&self, scene: &Scene<'_>) -> &dyn AnyFollower {
        &**self.current.get_or_init(|| {
            let mut follower = lock(&self.outdated).take().expect("it is in one of the two");
            follower.fill(scene, &self.kinds);
            let audiences = &scene.population.stage.audiences;
            self.kinds.iter().for_each(|&kind| audiences[kind].listens.store(true, Relaxed));
            follower
        })
    }
}

/// Lets scenes read `empty`. Declaring it again does nothing.
pub fn declare_follower<F: Follower>(builder: &mut Builder, empty: F) {
    Population::edit(&mut builder.world, |population, world| {
        let kinds = population.kinds::<F::Kinds>();
        let stage = &mut population.stage;
        if stage.followers.iter().any(|following| following.type_id == TypeId::of::<F>()) {
            return;
        }
        stage.audiences.resize_with(population.rosters.len(), Default::default);
        for &kind in &kinds {
            let followers = &mut stage.audiences[kind].followers;
            if F::REFUSES && followers.iter().any(|&other| stage.followers[other].refuses) {
                let name = (population.rosters[kind].type_name)();
                fail(Error::model(format!(
                    "`{name}` is in two grids of single occupancy; declare one, with a tuple of \
                     all the kinds that cannot share a cell"
                )));
            }
            followers.insert(if F::REFUSES { 0 } else { followers.len() }, stage.followers.len());
        }
        stage.followers.push(Following {
            type_id: TypeId::of::<F>(),
            kinds,
            place: ComponentType::of::<F::Place>(),
            place_id: world.register_component::<F::Place>(),
            refuses: F::REFUSES,
            layouts: 0,
            current: OnceLock::new(),
            outdated: Mutex::new(Some(Box::new(empty))),
        });
    });
}

/// The follower of this type, up to date. Fails if the model has not declared it.
#[inline]
pub fn follower<'a, F: Follower>(scene: &'a Scene<'_>) -> &'a F {
    let mut all = scene.population.stage.followers.iter();
    let found = all.find(|following| following.type_id == TypeId::of::<F>());
    let following = found.unwrap_or_else(|| fail(Error::model(F::undeclared())));
    // SAFETY: `declare_follower` alone files followers, each under its own type id.
    unsafe { &*std::ptr::from_ref(following.up_to_date(scene)).cast::<F>() }
}

impl Stage {
    /// Whether a space follows this component of `kind`.
    pub(crate) fn follows(&self, kind: usize, component: TypeId) -> bool {
        self.audiences[kind].followers.iter().any(|&i| self.followers[i].place.type_id == component)
    }

    pub(crate) fn ready_followers(&mut self, rosters: &[Roster]) {
        self.audiences.resize_with(rosters.len(), Default::default);
        self.audiences.iter_mut().for_each(|audience| *audience.listens.get_mut() = false);
        for following in &mut self.followers {
            let layouts = following.kinds.iter().map(|&kind| rosters[kind].layout).sum();
            if std::mem::replace(&mut following.layouts, layouts) != layouts {
                following.forget();
            }
            following.current.get_mut().into_iter().for_each(|follower| follower.begin_phase());
            for &kind in &following.kinds {
                *self.audiences[kind].listens.get_mut() |=
                    following.refuses || following.current.get().is_some();
            }
        }
    }

    /// Forgets what a phase without a scene has outdated, by `writing` or by `killing` a kind.
    pub(crate) fn forget_after(
        &mut self,
        writing: impl Fn(ComponentId) -> bool,
        killing: impl Fn(usize) -> bool,
    ) {
        for following in self.followers.iter_mut().filter(|one| one.current.get().is_some()) {
            if writing(following.place_id) || following.kinds.iter().any(|&kind| killing(kind)) {
                following.forget();
            }
        }
    }
}

impl Scene<'_> {
    /// Whether any follower must hear of what happens to this agent.
    #[inline(always)]
    pub(crate) fn has_audience(&mut self, member: Member) -> bool {
        *self.population.stage.audiences[member.kind as usize].listens.get_mut()
    }

    /// Builds the follower of `kind` that can refuse a place, if it has one.
    #[inline]
    pub(crate) fn prepare_to_refuse(&self, kind: usize) {
        let stage = &self.population.stage;
        let first = stage.audiences[kind].followers.first().map(|&i| &stage.followers[i]);
        if let Some(following) = first.filter(|following| following.refuses) {
            following.up_to_date(self);
        }
    }

    /// Tells the followers that are up to date of a birth, or else of a death.
    pub(crate) fn announce(&mut self, member: Member, is_birth: bool) {
        let Stage { followers, audiences, .. } = &mut self.population.stage;
        for &i in &audiences[member.kind as usize].followers {
            let Following { current, place, .. } = &mut followers[i];
            let Some(follower) = current.get_mut() else { continue };
            match self.directory.address(member, *place) {
                // SAFETY: the place was looked up by the follower's type.
                Some(place) if is_birth => unsafe { follower.insert(member, place) },
                // SAFETY: the same.
                Some(place) => unsafe { follower.remove(member, place) },
                None => {}
            }
        }
    }

    /// Tells those that follow `P` of a move, and says whether they all agree.
    #[inline]
    pub(crate) fn announce_move<P: 'static>(&mut self, member: Member, from: P, to: P) -> bool {
        self.prepare_to_refuse(member.kind as usize);
        let Stage { followers, audiences, .. } = &mut self.population.stage;
        audiences[member.kind as usize].followers.iter().all(|&i| {
            let Following { current, place, .. } = &mut followers[i];
            let follower = current.get_mut().filter(|_| place.type_id == TypeId::of::<P>());
            let [from, to] = [&from, &to].map(|place| std::ptr::from_ref(place).cast());
            // SAFETY: `P` was just seen to be the follower's type.
            follower.is_none_or(|follower| unsafe { follower.shift(member, from, to) })
        })
    }
}
