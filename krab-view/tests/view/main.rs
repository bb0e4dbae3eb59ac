//! Pictures and the page's server, without a browser.

mod files;
mod server;

use krab::prelude::*;

#[derive(Component, Clone)]
struct Fever(f32);

#[derive(Kind)]
struct Person(Cell, Fever);

#[derive(Data, Default)]
struct Height(u8);

/// On 10 by 5 cells, a well person at (1, 1) and an ill one at (8, 3), who walks left. The cell
/// (0, 4) is the highest.
fn ward() -> Model {
    let model = Model::new("<b>ward</b>", |sim, _| {
        sim.grid(Edges::Torus).agents::<Person>("people").layer::<Height>("height");
        sim.setup("admit", |mut all: Spawner, mut land: ResMut<Layer<Height>>, size: Res<Size>| {
            let [well, ill] = [(Cell::new(1, 1), 37.0), (Cell::new(8, 3), 39.0)];
            all.spawn_n(size.agents, |me| {
                let (cell, fever) = if me.index() % 2 == 0 { well } else { ill };
                Person(cell, Fever(fever))
            });
            land[Cell::new(0, 4)].0 = 9;
        });
        sim.phase("walk", |mut all: Agents<Person, (&mut Cell, &Fever)>, grid: Res<Grid>| {
            all.par_each(|_, (cell, fever)| {
                *cell = grid.shift(*cell, -i32::from(fever.0 > 38.0), 0).unwrap()
            });
        });
        sim.metric("inverse", |clock: Res<Clock>| 1.0 / (clock.time() - 2.0));
    });
    model.agents(2).dim(10).dim_y(5)
}
