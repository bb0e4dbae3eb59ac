//! Schelling: residents move until enough of their neighbours are like them.

use krab::prelude::*;

/// What residents want.
#[derive(Parameters, Clone)]
pub struct Params {
    /// The least share of its neighbours that a resident wants to be of its own group.
    #[param(default = 1.0 / 3.0, range = 0.0..=1.0)]
    pub wanted: f64,
    /// How many cells away others count as neighbours.
    #[param(default = 1, range = 1..=100)]
    pub radius: u32,
}

#[derive(Component, Clone, Copy, PartialEq)]
enum Group {
    Orange,
    Blue,
}

#[derive(Kind)]
struct Resident(Cell, Group);

/// The model, with its default sizes.
pub fn model() -> Model<Params> {
    Model::new("schelling", build).looks(looks).agents(8000).dim(100).steps(50)
}

fn looks(looks: &mut Looks) {
    let residents = looks.agents::<Resident>().glyph(Glyph::Square).label("first group");
    residents.colour_if("second group", Colour::ORANGE, |group: &Group| *group == Group::Orange);
}

fn build(sim: &mut Builder, _: &Params) {
    sim.grid(Edges::Torus).agents::<Resident>("residents").occupancy::<Resident>();
    sim.setup("populate", populate).phase("relocate", relocate).metric("similarity", similarity);
}

fn populate(mut spawner: Spawner, grid: Res<Grid>, size: Res<Size>, mut rng: ModelRng) {
    let homes = grid.random_cells(size.agents, &mut rng);
    let groups = [Group::Orange, Group::Blue];
    spawner.spawn_n(size.agents, |me| Resident(homes[me.index()], groups[me.index() % 2]));
}

fn relocate(mut scene: Scene, params: Res<Params>) {
    scene.each_shuffled::<Resident>(|scene, me, rng| {
        let town = scene.occupancy::<Resident>();
        let neighbours = town.neighbours(*scene.read(me), Moore(params.radius));
        let alike = share_alike(*scene.read(me), neighbours.map(|other| *scene.read(other)));
        if alike.is_some_and(|share| share < params.wanted)
            && let Some(home) = town.random_empty(rng)
        {
            scene.move_to(me, home);
        }
    });
}

/// The mean share of like neighbours, over those who have any neighbours.
fn similarity(
    residents: Agents<Resident, (&Cell, &Group)>,
    town: Occupancy<Resident>,
    params: Res<Params>,
) -> f64 {
    let (count, sum) = residents.sum(|(&home, &group)| {
        let neighbours = town.neighbours(home, Moore(params.radius));
        let groups = neighbours.filter_map(|other| residents.get(other)).map(|(_, &group)| group);
        share_alike(group, groups).map_or((false, 0.0), |share| (true, share))
    });
    sum / count as f64
}

fn share_alike(own: Group, others: impl Iterator<Item = Group>) -> Option<f64> {
    let (alike, all) =
        others.fold((0, 0), |(n, all), other| (n + u32::from(other == own), all + 1));
    (all > 0).then(|| f64::from(alike) / f64::from(all))
}
