//! Agent storage beside a plain `Vec`, on one thread, by population and by size of component.
//!
//! `cargo bench -p design-benches`

use divan::counter::ItemsCount;
use divan::{Bencher, black_box};
use krab::prelude::*;

const POPULATIONS: [usize; 3] = [1000, 100_000, 1_000_000];

fn main() {
    // Inside the pool, so that no step pays for entering it.
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build();
    pool.expect("a thread can start").install(divan::main);
}

/// A component of some 8-byte words.
trait Payload: Component + Default {
    fn first(&mut self) -> &mut u64;
}

macro_rules! payloads {
    ($($name:ident $words:literal),*) => {$(
        #[derive(Component, Default)]
        struct $name([u64; $words]);

        impl Payload for $name {
            fn first(&mut self) -> &mut u64 {
                &mut self.0[0]
            }
        }
    )*};
}

payloads!(Bytes8 1, Bytes64 8, Bytes256 32);

#[derive(Kind)]
struct Thing<P: Payload>(P);

/// `count` things, and one phase.
fn things<P: Payload>(
    count: usize,
    phase: impl Fn(&mut Builder) + Send + Sync + 'static,
) -> Simulation {
    let model = Model::new("things", move |sim, _: &NoParams| {
        sim.agents::<Thing<P>>("things").setup("populate", spawn::<P>(count));
        phase(sim);
    });
    model.build().expect("the model is sound")
}

fn spawn<P: Payload>(count: usize) -> impl Fn(Spawner) {
    move |mut spawner| spawner.spawn_n(count, |_| Thing(P::default()))
}

fn plain<P: Payload>(count: usize) -> Vec<P> {
    (0..count).map(|_| P::default()).collect()
}

fn step(sim: &mut Simulation) {
    sim.step().expect("the model is sound");
}

/// Each index in `0..count` once, in an order that jumps far each time.
fn scattered(count: usize) -> impl Iterator<Item = usize> {
    (0..count).map(move |nth| nth * 611_953 % count)
}

/// Defines a group of two benchmarks: one on the framework, and one on a plain `Vec`.
macro_rules! beside_a_vec {
    ($group:ident, |$bencher:ident, $count:ident| $krab:expr, $vec:expr) => {
        #[divan::bench_group(sample_count = 15, sample_size = 1)]
        mod $group {
            use super::*;

            #[divan::bench(types = [Bytes8, Bytes64, Bytes256], args = POPULATIONS)]
            fn krab<P: Payload>(bencher: Bencher, $count: usize) {
                let $bencher = bencher.counter(ItemsCount::new($count));
                $krab
            }

            #[divan::bench(types = [Bytes8, Bytes64, Bytes256], args = POPULATIONS)]
            fn vec<P: Payload>(bencher: Bencher, $count: usize) {
                let $bencher = bencher.counter(ItemsCount::new($count));
                $vec
            }
        }
    };
}

beside_a_vec!(
    create,
    |bencher, count| {
        let empty = || things::<P>(0, move |sim| _ = sim.phase("create", spawn::<P>(count)));
        bencher.with_inputs(empty).bench_local_refs(step)
    },
    bencher.bench_local(|| plain::<P>(count))
);

// Kills every other agent, so that rows must move.
beside_a_vec!(
    destroy_half,
    |bencher, count| {
        let destroy = |mut all: Agents<Thing<P>>| {
            all.par_each(|me, ()| {
                if me.id().get().is_multiple_of(2) {
                    me.die()
                }
            })
        };
        bencher
            .with_inputs(|| things::<P>(count, move |sim| _ = sim.phase("destroy", destroy)))
            .bench_local_refs(step)
    },
    bencher.with_inputs(|| plain::<P>(count)).bench_local_refs(|all| {
        (0..count).step_by(2).rev().for_each(|row| _ = all.swap_remove(row));
    })
);

beside_a_vec!(
    replace_all,
    |bencher, count| {
        let replace = |mut all: Agents<Thing<P>>| {
            all.par_each(|me, ()| {
                me.spawn(Thing(P::default()));
                me.die();
            });
        };
        let mut sim = things::<P>(count, move |sim| _ = sim.phase("replace", replace));
        bencher.bench_local(|| step(&mut sim))
    },
    {
        let mut all = plain::<P>(count);
        bencher.bench_local(|| black_box(&mut all).fill_with(P::default))
    }
);

beside_a_vec!(
    iterate_in_order,
    |bencher, count| {
        let touch =
            |mut all: Agents<Thing<P>, &mut P>| all.par_each(|_, payload| *payload.first() += 1);
        let mut sim = things::<P>(count, move |sim| _ = sim.phase("touch", touch));
        bencher.bench_local(|| step(&mut sim))
    },
    {
        let mut all = plain::<P>(count);
        bencher.bench_local(|| {
            black_box(&mut all).iter_mut().for_each(|payload| *payload.first() += 1)
        })
    }
);

beside_a_vec!(
    iterate_at_random,
    |bencher, count| {
        let touch = move |mut all: Agents<Thing<P>, &mut P>| {
            for id in scattered(count) {
                *all.get_mut(AgentId::new(id as u64)).expect("it is alive").first() += 1;
            }
        };
        let mut sim = things::<P>(count, move |sim| _ = sim.phase("touch", touch));
        bencher.bench_local(|| step(&mut sim))
    },
    {
        let mut all = plain::<P>(count);
        bencher
            .bench_local(|| scattered(count).for_each(|row| *black_box(&mut all)[row].first() += 1))
    }
);
