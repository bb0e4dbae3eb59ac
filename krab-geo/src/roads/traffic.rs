//! The number of agents on each road.

use std::marker::PhantomData;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use bevy_ecs::resource::Resource;
use bevy_ecs::system::{Res, ResMut, SystemParam};
use krab_core::plugin::agents::rows;
use krab_core::plugin::space::declare_index;
use krab_core::plugin::tasks::each_task;
use krab_core::{Agents, Builder, Kind};

use super::route::{RoadId, Route};

/// How many agents of kind `K` are travelling on each road when the phase begins. [`Maps::traffic`](crate::Maps::traffic)
/// declares it.
///
/// An agent counts on the road of its [`Route`] until that is finished.
#[derive(SystemParam)]
pub struct Traffic<'w, K: Kind> {
    counts: Res<'w, Counts<K>>,
}

#[derive(Resource)]
struct Counts<K: Kind>(Vec<AtomicU32>, PhantomData<K>);

impl<K: Kind> Traffic<'_, K> {
    /// The number of agents on a road, in both directions.
    #[inline]
    pub fn count(&self, road: RoadId) -> usize {
        self.counts.0.get(road.index()).map_or(0, |count| count.load(Relaxed) as usize)
    }
}

pub(crate) fn declare_traffic<K: Kind>(builder: &mut Builder, roads: usize) {
    let rebuild = |agents: Agents<K, &Route>, mut counts: ResMut<Counts<K>>| {
        counts.0.iter_mut().for_each(|count| *count.get_mut() = 0);
        let (rows, counts) = (rows(&agents), &counts.0);
        each_task("fill", 0..rows.chunk_count(), |_, chunk| {
            rows.each_in_chunk(chunk, |_, _, route| {
                if let Some(count) = route
                    .road
                    .filter(|_| !route.is_finished())
                    .and_then(|road| counts.get(road.index()))
                {
                    count.fetch_add(1, Relaxed);
                }
            });
        });
    };
    let empty = Counts::<K>((0..roads).map(|_| AtomicU32::new(0)).collect(), PhantomData);
    declare_index::<K, _, _, _>(builder, "traffic", empty, 0, rebuild, rebuild);
}
