//! The list of rungs. Each is WolfSheepGrass or Flockers with one part of the design taken away, or
//! measures the serial share of a model.

use std::sync::Arc;
use std::time::{Duration, Instant};

use krab::prelude::*;
use krab::{Error, StateHash, VectorWidth};
use krab_core::plugin::space::declare_row_order;
use rayon::{ThreadPool, ThreadPoolBuilder};
use wolfsheepgrass::{
    Energy, Grass, Hunt, Params, Sheep, Wolf, graze, hunt_in_pairs, live, populate, regrow, sow,
    walk,
};

use crate::bag_rungs::{self, Clearing, Locking};
use crate::{atomic_hunt, birth_rungs, scalar_flock, serial_share};

#[derive(Clone, Copy)]
pub(crate) struct Sizes {
    pub(crate) threads: usize,
    pub(crate) agents: usize,
    pub(crate) dim: u32,
    pub(crate) steps: u64,
}

pub(crate) struct Outcome {
    /// The time in each phase, in all `steps`, and in whatever else the rung measures.
    pub(crate) spent: Vec<(String, Duration)>,
    pub(crate) agent_steps: u64,
    pub(crate) state_hash: StateHash,
}

type Rung = fn(Sizes) -> Result<Outcome, Error>;

pub(crate) const RUNGS: [(&str, Rung); 21] = [
    ("design", |sizes| sizes.run(wolfsheepgrass::model())),
    ("one_thread", |sizes| Sizes { threads: 1, ..sizes }.run(wolfsheepgrass::model())),
    ("one_lock", |sizes| sizes.run(with_bags(Locking::WholeGrid, Clearing::Parallel))),
    ("mutex_per_bag", |sizes| sizes.run(with_bags(Locking::MutexPerBag, Clearing::Parallel))),
    ("word_per_bag", |sizes| sizes.run(with_bags(Locking::WordPerBag, Clearing::Parallel))),
    ("serial_clear", |sizes| sizes.run(with_bags(Locking::WordPerBag, Clearing::Serial))),
    ("serial_grass", |sizes| sizes.run(varied(Change::SerialGrass))),
    ("atomic_hunt", |sizes| sizes.run(varied(Change::AtomicHunt))),
    ("counts_hunt", |sizes| {
        sizes
            .run(wolfsheepgrass::model().params(Params { hunt: Hunt::Counts, ..Params::default() }))
    }),
    ("commands", |sizes| birth_rungs::replay(sizes, birth_rungs::through_commands)),
    ("spawn_buffers", |sizes| birth_rungs::replay(sizes, birth_rungs::in_batches)),
    ("unsorted", |sizes| sizes.run(varied(Change::Unsorted))),
    ("serial_share", |sizes| serial_share::measure(sizes, wolfsheepgrass::model())),
    ("flock_design", |sizes| sizes.run(flockers::model())),
    ("flock_128", |sizes| sizes.run(flockers::model().vector_width(VectorWidth::Bits128))),
    ("flock_scalar", |sizes| sizes.run(scalar_flock::model())),
    ("flock_serial_share", |sizes| serial_share::measure(sizes, flockers::model())),
    ("tiles_design", |sizes| sizes.run(civilviolence::model())),
    ("tiles_serial_share", |sizes| serial_share::measure(sizes, civilviolence::model())),
    ("partners_design", |sizes| sizes.run(opinions::model())),
    ("partners_serial_share", |sizes| serial_share::measure(sizes, opinions::model())),
];

impl Sizes {
    pub(crate) fn build<P: Parameters>(self, model: Model<P>) -> Result<Simulation, Error> {
        model.threads(self.threads).agents(self.agents).dim(self.dim).build()
    }

    fn run<P: Parameters>(self, model: Model<P>) -> Result<Outcome, Error> {
        let mut sim = self.build(model)?;
        let start = Instant::now();
        sim.run(self.steps)?;
        Outcome::of(&mut sim, [("steps", start.elapsed())])
    }
}

impl Outcome {
    pub(crate) fn of<const N: usize>(
        sim: &mut Simulation,
        more: [(&str, Duration); N],
    ) -> Result<Self, Error> {
        let mut spent = sim.profile();
        spent.extend(more.map(|(name, spent)| (name.to_owned(), spent)));
        Ok(Self { spent, agent_steps: sim.agent_steps(), state_hash: sim.state_hash()? })
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Change {
    SerialGrass,
    AtomicHunt,
    Unsorted,
    /// A second grid of this sort is built beside the framework's, and timed.
    Bags(Locking, Clearing),
}

fn with_bags(locking: Locking, clearing: Clearing) -> Model<Params> {
    varied(Change::Bags(locking, clearing))
}

fn varied(change: Change) -> Model<Params> {
    Model::new("wolfsheepgrass", move |sim, _| {
        sim.agents::<Sheep>("sheep").agents::<Wolf>("wolves").grid(Edges::Bounded);
        if change == Change::Unsorted {
            // The first order declared for a kind wins, and a constant key leaves the rows where
            // they are.
            declare_row_order::<Sheep, Cell>(sim, |_| 0);
            declare_row_order::<Wolf, Cell>(sim, |_| 0);
        }
        sim.bag_grid::<Sheep>().bag_grid::<Wolf>().layer::<Grass>("grass");
        sim.setup("populate", populate).setup("sow", sow);
        sim.phase("sheep_walk", walk::<Sheep>).phase("wolves_walk", walk::<Wolf>);
        if let Change::Bags(locking, clearing) = change {
            bag_rungs::declare(sim, locking, clearing);
        }
        sim.phase("sheep_live", live::<Sheep>).phase("wolves_live", live::<Wolf>);
        match change {
            Change::AtomicHunt => atomic_hunt::declare(sim),
            _ => _ = sim.phase("hunt", hunt_in_pairs).after("sheep_live"),
        }
        if change == Change::SerialGrass {
            declare_serial_grass(sim);
        } else {
            sim.phase("graze", graze).before("sheep_live").phase("regrow", regrow);
        }
    })
}

/// Declares the model's own phases `graze` and `regrow`, but on a pool of one thread.
fn declare_serial_grass(sim: &mut Builder) {
    let alone: Arc<ThreadPool> =
        ThreadPoolBuilder::new().num_threads(1).build().expect("a thread can start").into();
    let pool = alone.clone();
    let serial_graze = move |sheep: Agents<Sheep, &mut Energy>,
                             flock: BagGrid<Sheep>,
                             grass: ResMut<Layer<Grass>>,
                             params: Res<Params>| {
        pool.install(|| graze(sheep, flock, grass, params));
    };
    sim.phase("graze", serial_graze).before("sheep_live");
    sim.phase("regrow", move |grass: ResMut<Layer<Grass>>, params: Res<Params>| {
        alone.install(|| regrow(grass, params))
    });
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_rung_does_the_work_of_its_model() {
        let sizes = Sizes { threads: 2, agents: 9000, dim: 300, steps: 30 };
        let mut expected = None;
        for (name, rung) in RUNGS {
            let outcome = rung(sizes).unwrap();
            if name.ends_with("design") {
                expected = Some((outcome.state_hash, outcome.agent_steps));
            }
            let (state_hash, agent_steps) = expected.unwrap();
            assert!(outcome.agent_steps.abs_diff(agent_steps) < agent_steps / 20, "{name}");
            // The atomic hunt depends on the threads' timing, so only its populations match.
            assert_eq!(outcome.state_hash == state_hash, name != "atomic_hunt", "{name}");
        }
    }
}
