//! People wander, and pass a rumour on to those they meet.

use krab::prelude::*;

#[derive(Parameters, Clone)]
pub struct Params {
    /// The share that knows the rumour at the start.
    #[param(default = 0.01, range = 0.0..=1.0)]
    pub first_share: f64,
    /// The chance that someone who hears it believes it.
    #[param(default = 0.5, range = 0.0..=1.0)]
    pub belief: f64,
}

#[derive(Component, Clone)]
struct Informed(bool);

#[derive(Kind)]
struct Person(Cell, Informed);

pub fn model() -> Model<Params> {
    Model::new("rumour", build).looks(looks).agents(10_000).dim(100).steps(50)
}

krab::python_module!(model());

fn build(sim: &mut Builder, _: &Params) {
    sim.grid(Edges::Torus);
    sim.agents::<Person>("people").bag_grid::<Person>().double_buffer::<Person, Informed>();
    sim.setup("populate", populate);
    sim.phase("walk", walk).phase("listen", listen);
    sim.metric("informed", informed);
}

fn looks(looks: &mut Looks) {
    let people = looks.agents::<Person>().label("unaware");
    people.colour_if("informed", Colour::ORANGE, |informed: &Informed| informed.0);
}

fn populate(mut spawner: Spawner, grid: Res<Grid>, size: Res<Size>, params: Res<Params>) {
    spawner.spawn_n(size.agents, |me| {
        let informed = Informed(me.rng().random_bool(params.first_share));
        Person(grid.random_cell(me.rng()), informed)
    });
}

fn walk(mut people: Agents<Person, &mut Cell>, grid: Res<Grid>) {
    people.par_each(|me, cell| *cell = grid.random_nearby(*cell, 1, me.rng()));
}

/// Each listens to anyone in its cell, which may be itself.
fn listen(
    mut people: Agents<Person, (&Cell, &mut Informed)>,
    crowd: BagGrid<Person>,
    before: Past<Person, Informed>,
    params: Res<Params>,
) {
    people.par_each(|me, (&cell, informed)| {
        let speaker = crowd.random_member(cell, me.rng()).and_then(|other| before.get(other));
        if speaker.is_some_and(|speaker| speaker.0) && me.rng().random_bool(params.belief) {
            informed.0 = true;
        }
    });
}

fn informed(people: Agents<Person, &Informed>) -> usize {
    people.count(|informed| informed.0)
}
