use krab::prelude::*;

use crate::{Fox, Hare, Score, assert_fails, meadow, run};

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

#[test]
fn an_occupancy_of_other_kinds_names_the_declared_one() {
    let cases: [fn(&mut Builder); 4] = [
        |sim| _ = sim.phase("a", |_: Occupancy<(Fox, Hare)>| {}),
        |sim| _ = sim.phase("a", |_: Occupancy<Fox>| {}),
        |sim| _ = sim.phase("a", |scene: Scene| _ = scene.occupancy::<(Fox, Hare)>()),
        |sim| {
            sim.phase("a", |mut scene: Scene, grid: Res<Grid>| {
                scene.par_each_shuffled::<Hare>(grid.reach(0), |turn, _, _| {
                    _ = turn.occupancy::<(Fox, Hare)>()
                });
            });
        },
    ];
    for read in cases {
        assert_fails(
            meadow(1, 0, move |sim| read(sim.occupancy::<(Hare, Fox)>())),
            &["write `(Hare, Fox)`"],
        );
    }
}

#[test]
fn a_point_of_bare_numbers_is_named_as_f64() {
    #[derive(Kind)]
    struct Bat(Point);

    let model = Model::new("cave", |sim, _| {
        sim.plane(Edges::Torus).agents::<Bat>("bats").phase("fly", |mut scene: Scene| {
            let bat = scene.spawn(Bat(Point::new(1.0, 1.0)));
            scene.move_to(bat, Point::new(8.0, 8.0));
        });
    });
    assert_fails(model, &["`Point<f64>`", "write `Point::<f32>::new`"]);
}

#[test]
fn a_scene_sees_only_the_living_among_neighbours_and_keyless_agents_get_no_group() {
    fn ties(mut scene: Scene, mut network: ResMut<Network<()>>, mut groups: ResMut<Groups<u8>>) {
        let ids = [0, 1, 2, 3].map(AgentId::new);
        groups.create_by_optional_key(
            ids.into_iter().zip([Some(7), Some(7), Some(7), None]),
            |&key| key,
        );
        assert_eq!((groups.group_count(), groups.groups_of(ids[3])), (1, &[][..]));
        network.link(ids[0], ids[1], ());
        network.link(ids[0], ids[2], ());
        scene.kill(ids[1]);
        assert_eq!((network.degree(ids[0]), groups.neighbours(ids[0]).len()), (2, 2));
        assert!(network.neighbours_among(ids[0], &scene).map(|one| one.0.id()).eq([ids[2]]));
        assert!(groups.neighbours_among(ids[0], &scene).map(Member::id).eq([ids[2]]));
    }
    let model = meadow(4, 0, |sim| {
        _ = sim.network::<()>("ties", Direction::Undirected).groups::<u8>("clubs").phase("a", ties)
    });
    assert_eq!(
        run(model, 1).inspect(|network: Res<Network<()>>| network.degree(AgentId::new(0))),
        Ok(1)
    );
}
