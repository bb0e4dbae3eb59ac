//! One result on any threads, after a checkpoint and in an experiment.

use krab::experiments::{Design, Experiment};
use krab::files::{Inputs, Outputs};
use krab::prelude::*;

use crate::rasters::Height;
use crate::{Scratch, assert_mentions, assert_refused, build, fixture};

#[derive(Data)]
struct Zone {
    #[serde(default)]
    visits: usize,
}

#[derive(Data, Clone)]
struct Street {
    #[serde(default)]
    wear: usize,
}

#[derive(Kind)]
struct Driver(Point, Route);

/// Drivers go to ever new places, on roads that slow down and close.
fn model() -> Model {
    let model = Model::new("errands", |sim, _| {
        sim.map()
            .regions::<Zone>("zones")
            .roads::<Street>("roads", Travel::Driving)
            .map_grid(20.0)
            .layer::<Height>("height");
        sim.agents::<Driver>("drivers").agents_in::<Driver, Zone>().traffic::<Driver, Street>();
        sim.setup("start", |mut new: Spawner, zones: Res<Shapes<Zone>>, size: Res<Size>| {
            new.spawn_n(size.agents, |me| {
                Driver(zones.random_point(ShapeId::new(me.index() % 3), me.rng()), Route::default())
            });
        });
        sim.phase(
            "drive",
            |mut all: Agents<Driver, (&mut Point, &mut Route)>,
             roads: Res<Roads<Street>>,
             map: Res<Map>,
             height: Res<Layer<Height>>| {
                all.par_each(|me, (point, route)| {
                    if route.is_finished() || roads.is_blocked(route) {
                        let ends = roads.nearest(*point).zip(roads.random_place(me.rng()));
                        *route = ends
                            .and_then(|(from, to)| roads.quickest_route(from, to))
                            .unwrap_or_default();
                    }
                    roads.advance_for(
                        route,
                        point,
                        9.0 + map
                            .value_at(&height, *point)
                            .map_or(0.0, |cell| f64::from(cell.0) / 100.0),
                    );
                });
            },
        );
        sim.phase(
            "count",
            |mut zones: ResMut<Shapes<Zone>>,
             mut roads: ResMut<Roads<Street>>,
             inside: ByShape<Driver, Zone>,
             traffic: Traffic<Driver>| {
                zones.ids().for_each(|zone| zones[zone].visits += inside.count(zone));
                for road in roads.ids() {
                    roads[road].wear += traffic.count(road);
                    roads.set_speed(road, 1e4 / (500 + traffic.count(road)) as f64);
                    if roads[road].wear % 5 == 1 { roads.close(road) } else { roads.open(road) }
                }
            },
        );
    });
    model.agents(5000).steps(12)
}

fn inputs(scratch: &Scratch) -> Inputs {
    let files = ["zones.shp", "zones.dbf", "zones.prj", "zones.cpg", "streets.zip", "height.tif"];
    let [zones, .., roads, height] =
        files.map(|name| scratch.write(name, std::fs::read(fixture(name)).unwrap()));
    Inputs::new().map("zones", zones).map("roads", roads).layer("height", height).crs("EPSG:3035")
}

#[test]
fn threads_and_the_order_of_rows_do_not_matter() {
    assert_eq!(
        inputs(&Scratch::new()).apply(model()).unwrap().check().unwrap().differs_after,
        None
    );
}

#[test]
fn a_checkpoint_holds_the_maps() {
    let (files, scratch) = (Scratch::new(), Scratch::new());
    let outputs =
        |folder| Outputs::new().folder(scratch.path(folder)).fields_every(4).agents_every(12);
    let (inputs, saved) = (inputs(&files), scratch.path("run.krab"));
    let mut whole = outputs("whole").start(&inputs.apply(model()).unwrap()).unwrap().run().unwrap();
    outputs("cut")
        .checkpoint(&saved)
        .start(&inputs.apply(model().steps(5)).unwrap())
        .unwrap()
        .run()
        .unwrap();
    assert_eq!(build(inputs.clone().resume(&saved), model()).steps_done(), 5);
    assert_refused(
        Inputs::new().crs("EPSG:32633").resume(&saved),
        model(),
        &["did not have this --crs"],
    );
    files.write("zones.cpg", "UTF-8");
    assert_refused(inputs.resume(&saved), model(), &["zones.shp", "did not start from it"]);

    drop(files);
    let mut resumed = outputs("cut")
        .start(&Inputs::new().resume(&saved).apply(model()).unwrap().steps(12))
        .unwrap()
        .run()
        .unwrap();
    assert_eq!(resumed.state_hash().unwrap(), whole.state_hash().unwrap());
    for file in [
        "drivers.csv",
        "roads.csv",
        "maps/zones_000012.geojson",
        "rasters/height_000008.asc",
        "rasters/height_000008.prj",
    ] {
        assert!(
            scratch.read(&format!("cut/{file}")) == scratch.read(&format!("whole/{file}")),
            "{file}"
        );
    }
    assert_mentions(
        &scratch.read("cut/run.json").replace([' ', '\n'], ""),
        &[r#""--crs","EPSG:3035""#, r#""option":"map""#, r#""maps":["zones","roads"]"#],
    );
}

#[test]
fn an_experiment_notices_another_projection() {
    let scratch = Scratch::new();
    let sweep = |inputs: Inputs| {
        Experiment::new(&inputs.apply(model().agents(50)).unwrap(), scratch.path("sweep"))
            .replicates(3)
            .sweep(&Design::Product)
    };
    assert_eq!(sweep(inputs(&scratch)).unwrap().finished, 3);
    assert_mentions(
        &sweep(inputs(&scratch).crs("EPSG:32633")).unwrap_err().to_string(),
        &["EPSG:3035", "EPSG:32633"],
    );
}
