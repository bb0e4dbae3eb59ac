//! The same village from each format, and maps in many coordinate systems.

use geo::GeodesicArea;
use krab::files::Inputs;
use krab::prelude::*;
use serde_json::json;

use crate::{
    Plain, Scratch, Street, any_maps, areas, assert_mentions, assert_near, build, fixture,
    rectangle,
};

#[derive(Data, Clone, Debug, PartialEq)]
struct Zone {
    name: String,
    #[serde(alias = "people")]
    residents: u32,
    share: Option<f64>,
    #[serde(default)]
    visits: u32,
}

#[test]
fn each_format_gives_the_same_regions_and_attributes() {
    let model = Model::new("village", |sim, _| _ = sim.map().regions::<Zone>("districts"));
    for file in ["zones.geojson", "mercator.geojson", "zones.shp", "village.gpkg"] {
        let mut sim = build(Inputs::new().map("", fixture(file)), model.clone());
        assert_eq!(sim.warnings(), [""; 0]);
        let check = |zones: Res<Shapes<Zone>>, map: Res<Map>| {
            let expected = [
                ("Süd", 120, Some(0.123_456_789_012), 150_000.0),
                ("=NA()", 45, Some(0.5), 42_500.0),
                ("NA", 0, None, 40_000.0),
            ];
            for (zone, (name, residents, share, area)) in zones.ids().zip(expected) {
                assert_eq!(
                    zones[zone],
                    Zone { name: name.to_owned(), residents, share, visits: 0 }
                );
                // UTM itself is 0.08% off here.
                assert_near(zones.area(zone), area, 0.001 * area);
            }
            // From pyproj.
            let (lon, lat) = map.lon_lat(zones.centroid(ShapeId::new(2))).unwrap();
            assert_near(lon, 15.00734114, 1e-7);
            assert_near(lat, 52.35299025, 1e-7);
            assert_eq!(zones.numeric_attribute("People").unwrap(), [120.0, 45.0, 0.0]);
        };
        sim.inspect(check).unwrap();
    }
}

#[test]
fn roads_and_regions_of_different_systems_meet() {
    for (roads, zones) in [("streets.zip", "zones.shp"), ("village.gpkg", "mercator.geojson")] {
        let check = |roads: Res<Roads<Street>>, zones: Res<Shapes<Plain>>| {
            let described = roads.ids().map(|road| {
                (
                    roads.length(road).round(),
                    roads.is_one_way(road),
                    (roads.speed(road) * 10.0).round(),
                )
            });
            assert_eq!(
                Vec::from_iter(described),
                [
                    (300.0, false, 100.0),
                    (300.0, false, 100.0),
                    (400.0, false, 50.0),
                    (500.0, true, 201.0)
                ]
            );
            let corner = roads.point(RoadPlace { road: RoadId::new(2), offset: 400.0 });
            assert_near(zones.distance(ShapeId::new(2), corner), 100.0, 0.1);
        };
        build(Inputs::new().map("roads", fixture(roads)).map("zones", fixture(zones)), any_maps())
            .inspect(check)
            .unwrap();
    }
}

#[test]
fn open_street_map_gives_the_roads_of_each_way_of_travel() {
    #[derive(Data, Clone)]
    struct Way {
        name: Option<String>,
        lanes: Option<u8>,
    }

    // A thousandth of a degree is 111.3 m along the equator, and 110.6 m towards the poles.
    for (travel, ways, there, back) in
        [(Travel::Driving, 4, 444.5, 221.9), (Travel::Walking, 5, 110.6, 110.6)]
    {
        for file in ["village.osm", "village.osm.pbf"] {
            let model =
                Model::new("osm", move |sim, _| _ = sim.map().roads::<Way>("roads", travel));
            let mut sim = build(Inputs::new().map("roads", fixture(file)), model);
            assert_mentions(
                &sim.warnings().join("\n"),
                &[
                    "element 105 is a way with nodes that the file lacks",
                    "the first in element 105",
                ],
            );
            let check = move |roads: Res<Roads<Way>>, map: Res<Map>| {
                assert_eq!(
                    std::collections::BTreeSet::from_iter(
                        roads.ids().map(|road| roads.feature_id(road))
                    )
                    .len(),
                    ways
                );
                assert_eq!(
                    (roads[RoadId::new(0)].name.as_deref(), roads[RoadId::new(0)].lanes),
                    (Some("High Street"), None)
                );
                let [south, north] = [0.0, 0.001]
                    .map(|lat| roads.nearest(map.point_at(0.001, lat).unwrap()).unwrap());
                let length =
                    |from, to| roads.remaining_length(&roads.shortest_route(from, to).unwrap());
                assert_near(
                    length(south, north),
                    if travel == Travel::Driving { there - 111.3 } else { there },
                    0.1,
                );
                assert_near(
                    length(north, south),
                    if travel == Travel::Driving { back + 111.3 } else { back },
                    0.1,
                );
            };
            sim.inspect(check).unwrap();
        }
    }
}

#[test]
fn open_street_map_gives_areas_and_points_by_their_tag() {
    #[derive(Data)]
    struct School {
        name: String,
    }

    let model = Model::new("osm", |sim, _| {
        _ = sim.map().regions::<Plain>("zones").shapes::<School>("schools")
    });
    for file in ["village.osm", "village.osm.pbf"].map(fixture) {
        let inputs = Inputs::new()
            .map("zones", &file)
            .map("schools", &file)
            .map_select("zones", "landuse")
            .map_select("schools", "amenity=school");
        let mut sim = build(inputs, model.clone());
        assert_near(areas(&mut sim)[0], (2.0 - 0.125) * 111.319 * 110.574, 1.0);
        assert_mentions(&sim.warnings()[0], &["element 202 is an area whose border is not whole"]);
        let nearest = |schools: Res<Shapes<School>>| {
            schools[schools.nearest(Point::new(0.0, 0.0)).unwrap()].name.clone()
        };
        assert_eq!(sim.inspect(nearest).unwrap(), "A & B");
    }
}

#[test]
fn areas_are_true_anywhere_on_earth() {
    let scratch = Scratch::new();
    let across_the_date_line = json!({ "type": "Polygon", "coordinates": [[[179.9, -17.0], [-179.9, -17.0], [-179.9, -16.9], [179.9, -16.9], [179.9, -17.0]]] });
    let cases = [
        [24.9, 60.1, 25.1, 60.2],
        [179.9, -17.0, 180.1, -16.9],
        [-70.1, -89.0, -69.0, -88.9],
        [-125.0, 25.0, -67.0, 49.0],
        [-180.0, -90.0, 180.0, 30.0],
    ];
    for (nth, sides @ [west, south, east, north]) in cases.into_iter().enumerate() {
        let zones = scratch.geojson(
            "zones.geojson",
            [if nth == 1 { across_the_date_line.clone() } else { rectangle(sides) }],
        );
        let mut sim = build(Inputs::new().map("zones", zones), any_maps());
        // A narrow strip has nearly geodesic edges.
        let strip = geo::Rect::new((0.0, south), ((east - west) / 10_000.0, north));
        assert_near(areas(&mut sim)[0] / (10_000.0 * strip.geodesic_area_unsigned()), 1.0, 0.001);
        assert_eq!(
            sim.warnings().iter().any(|warning| warning.contains("lengths are wrong")),
            nth > 2,
            "{:?}",
            sim.warnings()
        );
    }
}

#[test]
fn a_stated_projection_is_used_and_its_error_is_told() {
    let mut sim =
        build(Inputs::new().map("zones", fixture("zones.geojson")).crs("EPSG:3857"), any_maps());
    assert_near(areas(&mut sim)[2] / 40_000.0, 2.68, 0.01);
    assert_mentions(&sim.warnings()[0], &["EPSG:3857", "wrong by over 100%"]);
}
