//! Records the order of a parallel round's turns, and replays it in a plain loop.
//!
//! The newborns of the two runs get different ids. So agents go by a name that follows from their
//! parent's, and draw from streams that follow from their names.

use std::collections::BTreeMap;
use std::sync::Arc;

use krab::StateHash;
use krab::prelude::*;
use krab_core::plugin::random::stream;

use crate::mix;

#[derive(Component, Clone, Copy, Debug, PartialEq)]
pub(crate) struct Body {
    pub(crate) name: u64,
    /// Changed by all that the agent sees and that happens to it.
    pub(crate) value: u64,
    /// The last step in which it was put to sleep.
    pub(crate) lulled_at: u64,
}

impl Body {
    pub(crate) fn new(name: u64) -> Self {
        Self { name, value: name, lulled_at: 0 }
    }

    pub(crate) fn stream(self, step: u64) -> Stream {
        stream(self.name, "turn", step)
    }
}

/// A row of the log: this agent took its turn.
#[derive(Data)]
pub(crate) struct Took(pub(crate) u64);

#[derive(Data, Clone)]
pub(crate) struct Alarm(pub(crate) u64);

/// Changed by each alarm, in order.
#[derive(Resource, Debug, Clone, Copy, PartialEq)]
pub(crate) struct Alarms(pub(crate) u64);

#[derive(Data, Clone, Default, Debug, PartialEq)]
pub(crate) struct Tie(pub(crate) u64);

/// For each step, each name's place among the turns.
pub(crate) type Orders = Arc<Vec<BTreeMap<u64, usize>>>;

/// Declares what the models of both sorts of round have.
pub(crate) fn declare(sim: &mut Builder, direction: Direction) {
    sim.log::<Took>("turns").network::<Tie>("ties", direction).resource("alarms", Alarms(0));
    sim.event("alarm", |alarm: Event<Alarm>, mut all: ResMut<Alarms>| all.0 = mix(all.0, alarm.0));
}

/// Runs a model, and gives its orders too. Fails if an agent takes two turns in a round.
pub(crate) fn record(model: Model, steps: u64) -> (Simulation, Orders) {
    let (mut sim, mut orders) = (model.build().unwrap(), Vec::new());
    sim.keep_logs().unwrap();
    for _ in 0..steps {
        sim.step().unwrap();
        let names = sim.logged::<Took>().unwrap().map(|took| took.0);
        let count = names.len();
        orders.push(BTreeMap::from_iter(names.zip(0..)));
        assert_eq!(orders.last().unwrap().len(), count);
    }
    (sim, Arc::new(orders))
}

/// Gives each agent its turn in `order`. Fails if the round has left out an agent that could act.
pub(crate) fn replay<Ks: krab::Kinds>(
    scene: &mut Scene,
    order: &BTreeMap<u64, usize>,
    step: u64,
    mut act: impl FnMut(&mut Scene, Member, &mut Stream),
) {
    let (place, mut turns) =
        (|scene: &Scene, me| order.get(&scene.read::<Body>(me).name).copied(), 0);
    scene.each_by_key::<Ks, _>(
        |scene, me| place(scene, me).unwrap_or(usize::MAX),
        |scene, me, rng| {
            if place(scene, me).is_none() {
                return assert_eq!(scene.read::<Body>(me).lulled_at, step, "{me:?} took no turn");
            }
            turns += 1;
            act(scene, me, rng);
        },
    );
    assert_eq!(turns, order.len(), "an agent that was dead or asleep took a turn");
}

/// The edges by name, and the alarms.
pub(crate) fn ties_and_alarms(
    sim: &mut Simulation,
    names: BTreeMap<AgentId, u64>,
    is_directed: bool,
) -> (Vec<([u64; 2], u64)>, Alarms) {
    let list = move |ties: Res<Network<Tie>>, alarms: Res<Alarms>| {
        let by_name = |(from, to, tie): (_, _, &Tie)| {
            let (from, to) = (names[&from], names[&to]);
            (if is_directed || from < to { [from, to] } else { [to, from] }, tie.0)
        };
        let mut edges: Vec<_> = ties.edges().map(by_name).collect();
        assert_eq!(edges.len(), ties.edge_count());
        let listed_in: usize = names.keys().map(|&id| ties.incoming(id).len()).sum();
        assert_eq!(listed_in, names.keys().map(|&id| ties.degree(id)).sum::<usize>());
        edges.sort_unstable();
        (edges, *alarms)
    };
    sim.inspect(list).unwrap()
}

pub(crate) fn hash_on(model: &Model, threads: usize, steps: u64) -> StateHash {
    crate::run(model.clone().threads(threads), steps).state_hash().unwrap()
}
