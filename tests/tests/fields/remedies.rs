use krab::prelude::*;

use crate::{Hare, Score, assert_fails};

#[test]
fn a_space_that_was_never_declared_names_its_declaration() {
    #[derive(Data, Default, Clone)]
    struct Moss;

    #[derive(Kind)]
    struct Bat(Point);

    let cases: &[(fn(&mut Builder), &str)] = &[
        (|sim| _ = sim.phase("a", |_: Res<Grid>| {}), "sim.grid("),
        (|sim| _ = sim.phase("a", |_: Res<Plane>| {}), "sim.plane("),
        (|sim| _ = sim.phase("a", |_: BagGrid<Hare>| {}), "sim.bag_grid::<Hare>()"),
        (|sim| _ = sim.phase("a", |_: Occupancy<Hare>| {}), "sim.occupancy::<Hare>()"),
        (
            |sim| _ = sim.phase("a", |_: Space<Bat, Score>| {}),
            "`Space<Bat, Score>` is not declared",
        ),
        (|sim| _ = sim.phase("a", |_: Res<Layer<Moss>>| {}), "sim.layer::<Moss>("),
        (|sim| _ = sim.phase("a", |_: ResMut<SparseLayer<Moss>>| {}), "sim.sparse_layer::<Moss>("),
        (|sim| _ = sim.phase("a", |_: Res<Network<Moss>>| {}), "sim.network::<Moss>("),
        (|sim| _ = sim.phase("a", |_: Res<Groups<Moss>>| {}), "sim.groups::<Moss>("),
        (|sim| _ = sim.phase("a", |s: Scene| _ = s.bag_grid::<Hare>()), "sim.bag_grid::<Hare>()"),
        (|sim| _ = sim.phase("a", |s: Scene| _ = s.occupancy::<Hare>()), "sim.occupancy::<Hare>()"),
        (|sim| _ = sim.phase("a", |s: Scene| _ = s.space::<Bat>()), "sim.space::<Bat, ()>(radius)"),
        (|sim| _ = sim.space::<Bat, ()>(1.0), "sim.plane("),
        (|sim| _ = sim.space_in::<Bat, (), Point3<f64>>(1.0), "sim.region::<Point3<f64>>("),
        (|sim| _ = sim.grid(Edges::Torus).bag_grid::<Bat>(), "`Bat` has no `Cell`"),
        (|sim| _ = sim.grid(Edges::Torus).occupancy::<(Hare, Bat)>(), "`Bat` has no `Cell`"),
    ];
    for &(declare, remedy) in cases {
        let model = Model::new("bare", move |sim, _| {
            declare(sim.agents::<Hare>("hares").agents::<Bat>("bats"));
        });
        assert_fails(model, &[remedy]);
    }
}
