//! The hunt with an atomic counter in each cell. The animal whose thread comes first wins, so no
//! two runs on several threads are the same.

use std::sync::atomic::AtomicI32;
use std::sync::atomic::Ordering::Relaxed;

use krab::prelude::*;
use wolfsheepgrass::{Energy, Params, Sheep, Wolf};

pub(crate) fn declare(sim: &mut Builder) {
    let width = sim.size().width as usize;
    let uneaten: Vec<_> =
        (0..width * sim.size().height as usize).map(|_| AtomicI32::new(0)).collect();
    let hunt = move |mut wolves: Agents<Wolf, (&Cell, &mut Energy)>,
                     mut sheep: Agents<Sheep, &Cell>,
                     params: Res<Params>| {
        let counter = |cell: &Cell| &uneaten[cell.y as usize * width + cell.x as usize];
        let take_one = |cell: Cell| {
            counter(&cell)
                .fetch_update(Relaxed, Relaxed, |left| (left > 0).then(|| left - 1))
                .is_ok()
        };
        sheep.par_each(|_, cell| _ = counter(cell).fetch_add(1, Relaxed));
        wolves.par_each(|_, (cell, energy)| {
            if take_one(*cell) {
                energy.0 += params.wolf_gain;
            }
        });
        // Each cell's counter now says how many of its sheep survive. Counting them off also resets
        // it to zero.
        sheep.par_each(|me, cell| {
            if !take_one(*cell) {
                me.die();
            }
        });
    };
    sim.phase("hunt", hunt).after("sheep_live");
}
