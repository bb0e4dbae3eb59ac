//! Tables in degrees, GeoJSON and pictures.

use krab::files::{Inputs, Outputs};
use krab::prelude::*;
use krab::view::Pictures;
use serde_json::{Value, json};
use tiny_skia::Pixmap;

use crate::rasters::Height;
use crate::{Scratch, Street, assert_mentions, assert_near, assert_refused, build, fixture};

#[derive(Data)]
struct Zone {
    name: String,
    people: f64,
}

#[derive(Kind)]
struct Person(Point);

fn model() -> Model {
    Model::new("village", |sim, _| {
        _ = sim.map().regions::<Zone>("zones").agents::<Person>("people")
    })
    .steps(0)
}

fn village() -> Inputs {
    Inputs::new().map("zones", fixture("zones.shp"))
}

#[test]
fn agents_come_and_go_in_degrees() {
    let scratch = Scratch::new();
    let people = scratch.write("people.csv", "Lat;LNG\n52,3505;15,0005\n52,353;15,0075\n");
    let outputs = Outputs::new().folder(scratch.path("out")).agents_every(1);
    let mut sim = outputs
        .start(&village().init("people", people).apply(model()).unwrap())
        .unwrap()
        .run()
        .unwrap();
    let homes = |people: Agents<Person, &Point>, zones: Res<Shapes<Zone>>| {
        people.collect(|_, &point| zones.containing(point).map(ShapeId::index))
    };
    assert_eq!(sim.inspect(homes).unwrap(), [0, 2]);

    let table = scratch.read("out/people.csv");
    assert!(table.starts_with("step,id,x,y,longitude,latitude\n"), "{table}");
    let last =
        Vec::from_iter(table.trim().rsplit(',').take(2).map(|cell| cell.parse::<f64>().unwrap()));
    assert_near(last[0], 52.353, 1e-7);
    assert_near(last[1], 15.0075, 1e-7);
    let mut again = build(village().init("people", scratch.path("out/people.csv")), model());
    assert_eq!(
        (again.state_hash().unwrap(), again.warnings().len()),
        (sim.state_hash().unwrap(), 0)
    );

    let refused = |table: &str, parts| {
        assert_refused(village().init("people", scratch.write("bad.csv", table)), model(), parts)
    };
    refused("lon,lat\n15.001,52.351\n52.351,15.001\n", &["bad.csv, line 3", "seem swapped"]);
    refused("lon,lat\n16,52.351\n", &["line 2", "outside the map"]);
    refused("x,y,lon,lat\n300,300,15.001,52.351\n", &["line 2", "drop one of the two pairs"]);
}

#[test]
fn regions_are_written_where_they_were_read() {
    let scratch = Scratch::new();
    let outputs = Outputs::new().folder(scratch.path("out")).fields_every(1).overwrite();
    for steps in [2, 1] {
        outputs.start(&village().apply(model().steps(steps)).unwrap()).unwrap().run().unwrap();
    }
    assert_eq!(std::fs::read_dir(scratch.path("out/maps")).unwrap().count(), 2);
    assert!(scratch.read("out/zones.csv").contains("\n1,1,1,'=NA(),45.0\n"));
    let [ours, theirs] = [scratch.path("out/maps/zones_000001.geojson"), fixture("zones.geojson")]
        .map(|path| {
            std::fs::read_to_string(path)
                .unwrap()
                .parse::<geojson::FeatureCollection>()
                .unwrap()
                .features
        });
    for (ours, theirs) in ours.iter().zip(&theirs) {
        assert_eq!(ours.property("name"), theirs.property("name"));
        let [ours, theirs] = [ours, theirs].map(|feature| {
            vertices(&serde_json::to_value(&feature.geometry).unwrap()["coordinates"])
        });
        assert!(
            theirs
                .iter()
                .all(|[x, y]| ours.iter().any(|other| (x - other[0]).hypot(y - other[1]) < 1e-7))
        );
    }
    assert_eq!(ours.len(), 3);
}

fn vertices(coordinates: &Value) -> Vec<[f64; 2]> {
    serde_json::from_value(coordinates.clone()).map_or_else(
        |_| coordinates.as_array().unwrap().iter().flat_map(vertices).collect(),
        |vertex| vec![vertex],
    )
}

/// The colour at each of these longitudes and latitudes, and the number of dark pixels in the lower left corner.
fn colours<const N: usize>(
    inputs: Inputs,
    model: Model,
    places: [(f64, f64); N],
) -> ([[u8; 3]; N], usize) {
    let (scratch, model) = (Scratch::new(), inputs.apply(model).unwrap());
    let mut sim = model.build().unwrap();
    Pictures::new()
        .png(scratch.path("map.png"))
        .start(&model, &mut sim)
        .unwrap()
        .finish(&mut sim)
        .unwrap();
    let picture = Pixmap::load_png(scratch.path("map.png")).unwrap();
    let shares = move |map: Res<Map>, plane: Res<Plane>| {
        places
            .map(|(lon, lat)| map.point_at(lon, lat).unwrap())
            .map(|point| (point.x / plane.max().x, 1.0 - point.y / plane.max().y))
    };
    let colour = |x: u32, y: u32| {
        picture.pixel(x, y).map(|pixel| [pixel.red(), pixel.green(), pixel.blue()]).unwrap()
    };
    let dark = (0..200).filter(|&x| colour(x, picture.height() - 13) == [27, 31, 36]).count();
    (
        sim.inspect(shares).unwrap().map(|(x, y)| {
            colour((x * picture.width() as f32) as u32, (y * picture.height() as f32) as u32)
        }),
        dark,
    )
}

#[test]
fn regions_are_shaded_and_have_a_scale_bar() {
    let shaded = model().looks(|looks| _ = looks.map::<Zone>().shade("people", |zone| zone.people));
    let ([most, pond, least], bar) =
        colours(village(), shaded, [(15.0005, 52.3505), (15.0016, 52.3513), (15.0075, 52.353)]);
    // Blue at a third of its strength, over the backdrop.
    assert_eq!((most, least), ([167, 205, 224], pond));
    assert_eq!(pond, [250, 250, 247]);
    // 50 m of about 640, on 1,000 pixels.
    assert_near(bar as f64, 78.0, 2.0);
}

#[derive(Component)]
struct Income(u32);

#[derive(Kind)]
struct Earner(ShapeId, Income);

#[test]
fn regions_are_shaded_by_the_mean_of_their_agents() {
    let town = Model::new("town", |sim, _: &NoParams| {
        sim.map().regions::<Zone>("zones").agents::<Earner>("earners");
        sim.setup("populate", |mut spawner: Spawner| {
            for (zone, income) in [(0, 0), (0, 2), (0, 4), (2, 3)] {
                spawner.spawn(Earner(ShapeId::new(zone), Income(income)));
            }
        });
    });
    let by_income = town.clone().looks(|looks| {
        looks
            .map::<Zone>()
            .shade_by_agents::<Earner, _, _>("income", |income: &Income| income.0)
            .range(2.0, 3.0);
    });
    let (shades, _) = colours(village(), by_income, [(15.0005, 52.3505), (15.0075, 52.353)]);
    assert_eq!(shades, [[250, 250, 247], [167, 205, 224]]);

    let mistaken = town.looks(|looks| _ = looks.map::<Zone>().shade_by_traffic::<Earner>("cars"));
    let (scratch, mistaken) = (Scratch::new(), village().apply(mistaken).unwrap());
    let mut sim = mistaken.build().unwrap();
    let pictures = Pictures::new().png(scratch.path("map.png")).start(&mistaken, &mut sim);
    let error = pictures.and_then(|filming| filming.finish(&mut sim)).unwrap_err();
    assert_mentions(&error.to_string(), &["`Route`", "no `Earner` has"]);
}

#[test]
fn roads_are_shaded_by_their_travellers() {
    #[derive(Kind)]
    struct Driver(Route);

    let scratch = Scratch::new();
    let streets = [52.350, 52.351, 52.352].map(
        |north| json!({ "type": "LineString", "coordinates": [[15.0, north], [15.01, north]] }),
    );
    let town = Model::new("town", |sim, _: &NoParams| {
        sim.map().roads::<Street>("roads", Travel::Any).agents::<Driver>("drivers");
        sim.setup("populate", |mut spawner: Spawner, map: Res<Map>, roads: Res<Roads<Street>>| {
            for north in [52.350, 52.351, 52.351] {
                let [from, to] = [15.001, 15.002]
                    .map(|east| roads.nearest(map.point_at(east, north).unwrap()).unwrap());
                spawner.spawn(Driver(roads.shortest_route(from, to).unwrap()));
            }
        });
    });
    let town = town.looks(|looks| _ = looks.map::<Street>().shade_by_traffic::<Driver>("cars"));
    let inputs = Inputs::new().map("roads", scratch.geojson("roads.geojson", streets));
    let ([one, two, none], _) =
        colours(inputs, town, [52.350, 52.351, 52.352].map(|north| (15.005, north)));
    // The published ends of viridis.
    assert_eq!([one, two], [[0x44, 0x01, 0x54], [0xfd, 0xe7, 0x25]]);
    assert!(none[0].abs_diff(none[2]) < 10, "{none:?} is not grey");
}

#[test]
fn a_raster_is_drawn_where_it_lies() {
    let hills = Model::new("hills", |sim, _: &NoParams| {
        _ = sim.map().map_grid(1.0).layer::<Height>("height")
    });
    let hills = hills.looks(|looks| {
        _ = looks
            .layer(|height: &Height| Some(1.0).filter(|_| height.0 == 509.0))
            .tint(Colour::BLUE)
    });
    // The second projection turns the raster by 12°.
    for crs in ["EPSG:32633", "+proj=laea +lat_0=52 +lon_0=0 +datum=WGS84"] {
        let inputs = Inputs::new().layer("height", fixture("height.tif")).crs(crs);
        let ([inside, west, north], _) = colours(
            inputs,
            hills.clone(),
            [(15.007, 52.3528), (15.0065, 52.3528), (15.007, 52.35305)],
        );
        assert!(
            inside[0] < 100 && west[0] == 250 && north[0] == 250,
            "{inside:?} {west:?} {north:?}"
        );
    }
}
