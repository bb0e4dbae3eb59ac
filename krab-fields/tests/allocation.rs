//! A steady step allocates nothing in proportion to the population. Alone in its process, as it
//! counts every allocation.
#![expect(unsafe_code, reason = "an allocator is an unsafe trait")]

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use krab::prelude::*;

static BYTES: AtomicUsize = AtomicUsize::new(0);

struct Counting;

// SAFETY: it passes every call on to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        BYTES.fetch_add(layout.size(), Relaxed);
        // SAFETY: passed on to the caller.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: passed on to the caller.
        unsafe { System.dealloc(block, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

#[derive(Kind)]
struct Hare(Cell, Point);

#[derive(Kind)]
struct Fox(Cell);

#[derive(Data, Default)]
struct Tracks(u32);

fn use_everything(sim: &mut Builder, _: &NoParams) {
    sim.grid(Edges::Torus).plane(Edges::Torus).agents::<Hare>("hares").agents::<Fox>("foxes");
    sim.bag_grid::<Hare>()
        .layer::<Tracks>("tracks")
        .space::<Hare, ()>(2.0)
        .double_buffer::<Hare, Cell>();
    sim.setup(
        "populate",
        |mut spawner: Spawner, grid: Res<Grid>, plane: Res<Plane>, size: Res<Size>| {
            spawner.spawn_n(size.agents, |me| {
                Hare(grid.random_cell(me.rng()), plane.random_point(me.rng()))
            });
            spawner.spawn_n(size.agents, |me| Fox(grid.random_cell(me.rng())));
        },
    );
    sim.phase(
        "walk",
        |mut hares: Agents<Hare, &mut Cell>, past: Past<Hare, Cell>, grid: Res<Grid>| {
            hares.par_each(|me, cell| {
                *cell = grid.random_nearby(*past.get(me.id()).unwrap(), 1, me.rng())
            });
        },
    );
    sim.phase("look", |mut hares: Agents<Hare>, space: Space<Hare>| {
        space.sum_neighbours(&mut hares, |_| (), |_, (), _| {})
    });
    sim.phase("meet", meet);
}

fn meet(
    mut foxes: Agents<Fox, &Cell>,
    mut hares: Agents<Hare, (&Cell, &Point)>,
    bags: BagGrid<Hare>,
    mut tracks: ResMut<Layer<Tracks>>,
) {
    drop(bags.lot("unused"));
    tracks.par_each(|_, tracks| tracks.0 /= 2);
    tracks.claim(&bags, &mut hares, "tread", |_, _, tracks| tracks.0 += 1);
    tracks.deposit(|tracks| &mut tracks.0, |tracks| foxes.par_each(|_, &cell| tracks.add(cell, 1)));
    bags.pair_within(&mut hares, "greet", |_, _, others| _ = others.take_first());
    bags.pair(&mut foxes, &mut hares, "hunt", |_, _, hares| {
        let (mut hare, (&cell, &point)) = hares.take_first().unwrap();
        hare.spawn(Hare(cell, point));
        hare.die();
    });
}

#[test]
fn most_steps_allocate_next_to_nothing_whatever_the_population() {
    for (agents, dim) in [(10_000, 200), (90_000, 600)] {
        let mut sim =
            Model::new("busy", use_everything).agents(agents).dim(dim).threads(2).build().unwrap();
        sim.run(50).unwrap();
        let mut bytes_per_step = Vec::with_capacity(25);
        BYTES.store(0, Relaxed);
        sim.run_with(25, |_| {
            bytes_per_step.push(BYTES.swap(0, Relaxed));
            Ok(std::ops::ControlFlow::Continue(()))
        })
        .unwrap();
        // A buffer still grows whenever chance takes it to a new high.
        bytes_per_step.sort();
        assert!(bytes_per_step[12] < 1024, "{agents} agents: {bytes_per_step:?}");
    }
}
