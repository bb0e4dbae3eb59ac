//! Exact radius queries.

use std::marker::PhantomData;

use bevy_ecs::system::{Res, ResMut, SystemParam};
use krab_core::extend::{declare_index, declare_position, fail, member, rows, short_name};
use krab_core::{
    AgentId, Agents, Builder, Carried, Error, ErrorKind, Kind, Me, Member, VectorWidth,
};

use super::bins::Reach;
use super::packed::Packed;
use super::{Plane, Point, Vec2};

/// Where the agents of kind `K` were when the phase began, and their components `C`. A phase asks
/// for it as a parameter, once [`Fields::space`](crate::Fields::space) has declared it.
///
/// It is a copy, so everyone reads the same past while moving. Queries are exact: the radius is
/// inclusive, each agent is found once, and the order follows from positions and ids alone.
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
pub struct Space<'w, K: Kind, C: Carried = ()> {
    stored: Res<'w, SpaceOf<K, C>>,
    vector_width: Res<'w, VectorWidth>,
}

#[derive(bevy_ecs::resource::Resource)]
struct SpaceOf<K: Kind, C: Carried>(Packed<C>, PhantomData<K>);

/// An agent that a query has found.
#[derive(Debug)]
#[non_exhaustive]
pub struct Neighbour<'a, K, C> {
    /// Who it is, for looking up its other components.
    pub member: Member<'a, K>,
    /// Where it is.
    pub point: Point,
    /// The shortest vector from the point of the query to it.
    pub offset: Vec2,
    /// What the space carries of it.
    pub carried: &'a C,
}

impl<K, C> Neighbour<'_, K, C> {
    /// Its id.
    pub fn id(&self) -> AgentId {
        self.member.id()
    }
}

impl<K: Kind, C: Carried> Space<'_, K, C> {
    /// The plane it lies on.
    pub fn plane(&self) -> &Plane {
        &self.packed().plane
    }

    /// Those within the declared radius of `point`, other than `me`, who may be of any kind.
    ///
    /// # Panics
    /// If the point is not finite.
    #[inline]
    #[track_caller]
    pub fn neighbours<'a>(
        &'a self,
        me: &Me<'_>,
        point: Point,
    ) -> impl Iterator<Item = Neighbour<'a, K, C>> + use<'a, K, C> {
        let (packed, id) = (self.packed(), me.id());
        query(packed, point, packed.radius, packed.reach).filter(move |other| other.id() != id)
    }

    /// All within `radius` of `point`. Any radius works, and those near the declared one fastest.
    ///
    /// # Panics
    /// If the point is not finite, or the radius is negative or NaN.
    #[inline]
    #[track_caller]
    pub fn within(&self, point: Point, radius: f32) -> impl Iterator<Item = Neighbour<'_, K, C>> {
        assert!(radius >= 0.0, "a query cannot have the radius {radius}; give 0 or more");
        query(self.packed(), point, radius, self.packed().bins.reach(radius))
    }

    pub(super) fn packed(&self) -> &Packed<C> {
        &self.stored.0
    }

    pub(super) fn vector_width(&self) -> VectorWidth {
        *self.vector_width
    }
}

#[inline]
#[track_caller]
fn query<K: Kind, C: Carried>(
    packed: &Packed<C>,
    point: Point,
    radius: f32,
    reach: Reach,
) -> impl Iterator<Item = Neighbour<'_, K, C>> {
    assert!(
        point.x.is_finite() && point.y.is_finite(),
        "a query cannot be at {point}; give a finite point"
    );
    let plane = &packed.plane;
    let nearest = plane.shift(point, Vec2::ZERO);
    let from = if plane.edges() == crate::Edges::Torus { nearest } else { point };
    let bin = packed.bins.of(nearest);
    let places = packed.bins.around(bin, bin, reach).flat_map(|bins| packed.places(bins));
    places.filter_map(move |place| {
        let entry = &packed.entries[place];
        let offset = plane.offset(from, entry.point);
        (offset.length_squared() <= radius * radius).then(|| {
            let owner = packed.owners[place];
            Neighbour {
                member: member(owner.id, owner.row),
                point: entry.point,
                offset,
                carried: &entry.carried,
            }
        })
    })
}

pub(crate) fn declare<K: Kind, C: Carried>(builder: &mut Builder, plane: Plane, radius: f32) {
    if radius.is_nan() || radius < 0.0 {
        let message = format!("a space cannot have the radius {radius}; give 0 or more");
        fail(Error::new(ErrorKind::Input, message));
    }
    let packed = Packed::<C>::new(plane, radius);
    let (bins, scale) = (packed.bins, u32::MAX / packed.bins.count());
    declare_position::<K, Point>(builder, move |&point| bins.of(point) * scale);

    let rebuild = |agents: Agents<K, (&Point, C::Source)>, mut space: ResMut<SpaceOf<K, C>>| {
        space.0.rebuild(rows(&agents));
    };
    let what = match short_name::<C>().as_str() {
        "()" => "space".to_owned(),
        carried => format!("space of {carried}"),
    };
    let empty = SpaceOf::<K, C>(packed, PhantomData);
    declare_index::<K, _, _, _>(
        builder,
        &what,
        empty,
        Packed::<C>::BYTES_PER_AGENT,
        rebuild,
        rebuild,
    );
}
