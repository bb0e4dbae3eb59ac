//! The continuous space of a pass, with exact queries by radius and for the k nearest.

use std::cell::Cell;

use bevy_ecs::system::{Res, ResMut, SystemParam};
use krab_core::plugin::agents::JoinedRows;
use krab_core::plugin::errors::{fail, short_name};
use krab_core::plugin::space::{
    context, declare_incremental_index, declare_index, declare_row_order, declared,
};
use krab_core::{AgentId, Builder, Carried, Error, ErrorKind, Kinds, Me, VectorWidth};

use super::halo::declare_halo;
use super::live::LiveSpace;
use super::packed::{Entry, PackedAgents};
use super::point::{Point, Position};
use super::query::{Neighbour, Radius};
use super::region::Region;
use super::sums::vector_unit;

/// A continuous space: where the agents of the kinds `Ks` were when the phase began, and their
/// components `C`. A phase asks for it as a parameter, once [`Fields::space`](crate::Fields::space)
/// has declared it, or [`space_in`](crate::Fields::space_in) for another position `P`.
///
/// It is a copy, so all agents read the same earlier state while they move. Queries are exact: the
/// radius is inclusive, each agent is found once, and the order follows from positions and ids
/// alone.
///
/// ```
/// # use krab::prelude::*;
/// #[derive(Kind)]
/// struct Fish(Point);
///
/// let mut sim = Model::new("fish", |sim, _: &NoParams| {
///     sim.plane(Edges::Torus).agents::<Fish>("fish").space::<Fish, ()>(10.0);
///     sim.setup("stock", |mut spawner: Spawner| spawner.spawn(Fish(Point::new(99.0, 50.0))));
/// })
/// .dim(100)
/// .build()?;
/// let look = |sea: Space<Fish>| sea.within(Point::new(1.0, 50.0), 2.0).next().map(|fish| fish.offset);
/// assert_eq!(sim.inspect(look)?, Some(Vec2::new(-2.0, 0.0)));
/// # Ok::<(), krab::Error>(())
/// ```
#[derive(SystemParam)]
#[doc(alias("ContinuousSpace", "Continuous2D", "Continuous3D"))]
pub struct Space<'w, Ks: Kinds, C: Carried = (), P: Position = Point> {
    stored: Res<'w, SpaceOf<Ks, C, P>>,
    vector_width: Res<'w, VectorWidth>,
}

#[derive(bevy_ecs::resource::Resource)]
struct SpaceOf<Ks: Kinds, C: Carried, P: Position>(PackedAgents<Ks, C, P>);

impl<Ks: Kinds, C: Carried, P: Position> Space<'_, Ks, C, P> {
    /// The plane or the region it lies in.
    pub fn region(&self) -> &Region<P> {
        &self.packed().geometry.region
    }

    /// The agents within the declared radius of `point`, other than `me`. `me` may be of any kind.
    ///
    /// # Panics
    /// If the point is not finite.
    #[doc(alias("neighbors", "get_neighbors"))]
    #[inline]
    #[track_caller]
    pub fn neighbours<'a>(
        &'a self,
        me: &Me<'_>,
        point: P,
    ) -> impl Iterator<Item = Neighbour<'a, C, P>> + use<'a, Ks, C, P> {
        let (packed, id) = (self.packed(), me.id());
        query(packed, point, packed.geometry.declared).filter(move |other| other.id() != id)
    }

    /// All agents within `radius` of `point`. Any radius works, but one near the declared radius is
    /// fastest.
    ///
    /// # Panics
    /// If the point is not finite, or the radius is negative or NaN.
    #[doc(alias("in-radius", "get_agents_in_radius", "getNeighborsExactlyWithinDistance"))]
    #[inline]
    #[track_caller]
    pub fn within(&self, point: P, radius: P::Real) -> impl Iterator<Item = Neighbour<'_, C, P>> {
        query(self.packed(), point, self.packed().geometry.radius(radius))
    }

    /// The `k` agents nearest to `point`, however far, or all if there are fewer: the nearest
    /// first, and then in order of id.
    ///
    /// # Panics
    /// If the point is not finite.
    #[doc(alias("get_k_nearest_agents", "getNearestNeighbors"))]
    #[track_caller]
    pub fn nearest(&self, point: P, k: usize) -> Vec<Neighbour<'_, C, P>> {
        nearest(self.packed(), point, k, None)
    }

    /// Like [`nearest`](Self::nearest), leaving out `me`.
    #[doc(alias = "nearest_neighbors")]
    #[track_caller]
    pub fn nearest_neighbours(&self, me: &Me<'_>, point: P, k: usize) -> Vec<Neighbour<'_, C, P>> {
        nearest(self.packed(), point, k, Some(me.id()))
    }

    pub(super) fn packed(&self) -> &PackedAgents<Ks, C, P> {
        &self.stored.0
    }

    pub(super) fn vector_width(&self) -> VectorWidth {
        *self.vector_width
    }
}

#[inline]
#[track_caller]
fn query<Ks: Kinds, C: Carried, P: Position>(
    packed: &PackedAgents<Ks, C, P>,
    point: P,
    radius: Radius<P>,
) -> impl Iterator<Item = Neighbour<'_, C, P>> {
    counted_query(packed, point, radius, drop)
}

/// Tells `count` the number of entries in each run of bins that it begins to read.
#[inline]
#[track_caller]
fn counted_query<Ks: Kinds, C: Carried, P: Position>(
    packed: &PackedAgents<Ks, C, P>,
    point: P,
    radius: Radius<P>,
    count: impl Fn(usize),
) -> impl Iterator<Item = Neighbour<'_, C, P>> {
    let (from, window) = packed.geometry.search_window(point, radius, packed.keys().len());
    if let Some(halo_extent) = &packed.halo_extent {
        halo_extent.require(from, radius.length, &packed.geometry.bins);
    }
    let runs = window.map(|bins| packed.places(bins)).inspect(move |places| count(places.len()));
    runs.flatten().filter_map(move |place| {
        let entry = &packed.entries[place];
        let offset = packed.geometry.region.offset(from, entry.point);
        (P::length_squared(offset) <= radius.length * radius.length).then(|| {
            let member = packed.member(place);
            Neighbour { member, point: entry.point, offset, carried: &entry.carried }
        })
    })
}

#[track_caller]
fn nearest<Ks: Kinds, C: Carried, P: Position>(
    packed: &PackedAgents<Ks, C, P>,
    point: P,
    k: usize,
    excluded: Option<AgentId>,
) -> Vec<Neighbour<'_, C, P>> {
    let (geometry, agents) = (&packed.geometry, packed.keys().len());
    if let Some(tree) = packed.kd_tree.get() {
        let (from, _) = geometry.search_window(point, geometry.declared, agents);
        let neighbour = |place: usize| {
            let Entry { point, carried } = &packed.entries[place];
            Neighbour {
                member: packed.member(place),
                point: *point,
                offset: geometry.region.offset(from, *point),
                carried,
            }
        };
        return tree.nearest(&geometry.region, from, k, excluded).map(neighbour).collect();
    }
    let reads = Cell::new(0);
    let found = geometry.nearest(k, agents, excluded, packed.visible_radius(), |radius| {
        counted_query(packed, point, radius, |count| reads.set(reads.get() + count))
    });
    // The tree does not know where a rank's halo ends.
    if packed.halo_extent.is_none() {
        let all =
            packed.entries.iter().zip(packed.keys()).map(|(entry, key)| (entry.point, key.id));
        packed.kd_tree.note_query(k, reads.get(), all);
    }
    found
}

pub(crate) fn declare_space<Ks: Kinds, C: Carried, P: Position>(
    builder: &mut Builder,
    region: Region<P>,
    radius: P::Real,
) {
    if !(0.0..=f64::INFINITY).contains(&radius.into()) {
        let message = format!("a space cannot have the radius {radius}; give 0 or more");
        fail(Error::new(ErrorKind::Input, message));
    }
    let packed = PackedAgents::<Ks, C, P>::new(region, radius);
    let (bins, scale) = (packed.geometry.bins, u32::MAX / packed.geometry.bins.count());
    declare_row_order::<Ks, P>(builder, move |&point| bins.of(point) * scale);

    let (shared, geometry) = (context(builder), packed.geometry);
    declare_halo(builder, geometry);

    let rebuild = move |agents: JoinedRows<Ks, (&P, C::Source)>,
                        mut space: ResMut<SpaceOf<Ks, C, P>>| {
        space.0.rebuild(&agents, shared.ranks());
    };
    let what = match short_name::<C>().as_str() {
        "()" => "space".to_owned(),
        carried => format!("space of {carried}"),
    };
    let bytes = PackedAgents::<Ks, C, P>::BYTES_PER_AGENT;
    declare_index::<Ks, _, _, _>(builder, &what, SpaceOf(packed), bytes, rebuild.clone(), rebuild);
    let (level, _) = vector_unit(*declared(builder).expect("every model has one"));
    declare_incremental_index(builder, LiveSpace::<Ks, P>::new(region, radius, level));
}
