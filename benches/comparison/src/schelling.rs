//! Residents who move one at a time, on a bounded grid.

use krab::prelude::*;

#[derive(Parameters, Clone)]
pub(crate) struct Params {
    /// How many cells away others count as neighbours.
    #[param(default = 1)]
    radius: u32,
    /// How many like neighbours make a resident happy.
    #[param(default = 3)]
    wanted: usize,
}

#[derive(Component, Clone, Copy, PartialEq)]
struct Group(u8);

#[derive(Component)]
struct Happy(bool);

#[derive(Kind)]
struct Resident(Cell, Group, Happy);

pub(crate) fn small() -> Model<Params> {
    Model::new("schelling-small", build).agents(1000).dim(40).steps(20)
}

pub(crate) fn large() -> Model<Params> {
    let params = Params { radius: 2, wanted: 8 };
    Model::new("schelling-large", build).agents(8000).dim(100).steps(20).params(params)
}

fn build(sim: &mut Builder, _: &Params) {
    sim.grid(Edges::Bounded).agents::<Resident>("residents").occupancy::<Resident>();
    sim.setup("populate", populate).phase("relocate", relocate);
}

fn populate(mut spawner: Spawner, grid: Res<Grid>, size: Res<Size>, mut rng: ModelRng) {
    let homes = grid.random_cells(size.agents, &mut rng);
    spawner.spawn_n(size.agents, |me| {
        Resident(homes[me.index()], Group(me.index() as u8 % 2), Happy(false))
    });
}

fn relocate(mut scene: Scene, params: Res<Params>) {
    scene.each_shuffled::<Resident>(|scene, me, rng| {
        let (town, &group) = (scene.occupancy::<Resident>(), scene.read::<Group>(me));
        let neighbours = town.neighbours(*scene.read(me), Moore(params.radius));
        if neighbours.filter(|&other| *scene.read::<Group>(other) == group).count() >= params.wanted
        {
            scene.write::<Happy>(me).0 = true;
        } else if let Some(home) = town.random_empty(rng) {
            scene.move_to(me, home);
        }
    });
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nearly_all_end_up_among_their_like() {
        let mut sim = large().build().unwrap();
        let content = |all: Agents<Resident, (&Cell, &Group)>| {
            let all: Vec<_> = all.iter().map(|(_, (&cell, &group))| (cell, group)).collect();
            let is_near =
                |a: Cell, b: Cell| a != b && (a.x - b.x).abs().max((a.y - b.y).abs()) <= 2;
            let alike =
                |(cell, group)| all.iter().filter(|b| b.1 == group && is_near(cell, b.0)).count();
            all.iter().take(500).filter(|&&resident| alike(resident) >= 8).count()
        };
        assert!(sim.inspect(content).unwrap() < 420);
        sim.run(20).unwrap();
        assert!(sim.inspect(content).unwrap() > 490);
    }
}
