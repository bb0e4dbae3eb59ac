//! Bad maps get a message that names the file, the feature and the remedy.

use std::io::Write;

use krab::files::Inputs;
use krab::prelude::*;
use krab::rand::seq::IndexedMutRandom;
use serde_json::json;

use crate::rasters::Height;
use crate::{
    Plain, Scratch, any_maps, areas, assert_mentions, assert_near, assert_refused, build, fixture,
    rectangle,
};

/// A copy of the shapefile's parts with these endings.
fn shapefile(scratch: &Scratch, endings: &[&str]) -> Inputs {
    endings
        .iter()
        .map(|ending| format!("zones.{ending}"))
        .for_each(|name| _ = scratch.write(&name, std::fs::read(fixture(&name)).unwrap()));
    Inputs::new().map("zones", scratch.path("zones.shp"))
}

#[test]
fn a_shapefile_needs_its_attributes_and_a_coordinate_system() {
    let scratch = Scratch::new();
    assert_refused(
        shapefile(&scratch, &["shp"]),
        any_maps(),
        &["zones.shp", "`.dbf`", "is missing"],
    );
    let inputs = shapefile(&scratch, &["dbf", "cpg"]);
    assert_refused(
        inputs.clone(),
        any_maps(),
        &["zones.shp", "no coordinate system", "--map-crs zones=EPSG:CODE"],
    );
    let stated =
        inputs.clone().map_crs("zones", &std::fs::read_to_string(fixture("zones.prj")).unwrap());
    assert_near(areas(&mut build(stated, any_maps()))[2], 40_000.0, 40.0);

    scratch.write("zones.prj", r#"GEOGCS["GCS_WGS_1984",DATUM["D_WGS_1984",SPHEROID["WGS_1984",6378137,298.257223563]],PRIMEM["Greenwich",0],UNIT["Degree",0.0174532925199433]]"#);
    assert_refused(
        inputs.clone(),
        any_maps(),
        &["zones.shp, feature 0", "is in degrees", "metres or feet", "--map-crs"],
    );
    scratch.write("zones.prj", "Projection UTM");
    assert_refused(inputs, any_maps(), &["zones.shp", "no coordinate system that krab knows"]);
}

#[test]
fn a_deleted_record_takes_its_shape_along_and_unknown_letters_are_counted() {
    let scratch = Scratch::new();
    let (inputs, mut table) =
        (shapefile(&scratch, &["shp", "prj"]), std::fs::read(fixture("zones.dbf")).unwrap());
    let [start, len] =
        [8, 10].map(|at| usize::from(u16::from_le_bytes([table[at], table[at + 1]])));
    (table[start + len], table[29]) = (b'*', 0);
    scratch.write("zones.dbf", table);
    let mut sim = build(inputs, any_maps());
    assert_near(areas(&mut sim)[1], 40_000.0, 40.0);
    assert_mentions(
        &sim.warnings().join("\n"),
        &["feature 1 is marked as deleted", "feature 0 has text in an unknown encoding", "`.cpg`"],
    );
}

#[test]
fn swapped_axes_and_files_apart_are_told() {
    let scratch = Scratch::new();
    let zones =
        |sides| Inputs::new().map("zones", scratch.geojson("zones.geojson", [rectangle(sides)]));
    assert_refused(
        zones([37.7, -122.4, 37.8, -122.3]),
        any_maps(),
        &["zones.geojson, feature 0", "axes seem swapped", "longitude first"],
    );
    assert_refused(
        zones([5_800_000.0, 500_000.0, 5_800_100.0, 500_100.0]).map_crs("zones", "EPSG:32633"),
        any_maps(),
        &["axes seem swapped"],
    );
    let with_roads = |sides| zones(sides).map("roads", fixture("streets.zip"));
    assert_refused(
        with_roads([52.35, 15.0, 52.36, 15.01]),
        any_maps(),
        &["streets.zip", "zones.geojson", "do not overlap", "axes swapped"],
    );
    assert_refused(
        with_roads([2.3, 48.8, 2.4, 48.9]),
        any_maps(),
        &["longitude 2.300 to 2.400", "give files of one area"],
    );
    assert_refused(
        with_roads([2.3, 48.8, 2.4, 48.9]).map_crs("zones", "local"),
        any_maps(),
        &["plain metres", "streets.zip"],
    );

    let mislabelled = json!({ "type": "Polygon", "coordinates": rectangle([15.001, 52.351, 15.004, 52.353])["coordinates"], "crs": { "type": "name", "properties": { "name": "EPSG:3857" } } });
    assert_refused(
        Inputs::new().map("zones", scratch.write("zones.json", mislabelled.to_string())),
        any_maps(),
        &["look like degrees"],
    );
}

#[test]
fn a_wrong_file_or_option_is_named() {
    let zones = |file| Inputs::new().map("zones", fixture(file));
    assert_refused(zones("streets.zip"), any_maps(), &["it has lines, and `zones` needs polygons"]);
    assert_refused(
        zones("village.gpkg"),
        any_maps(),
        &["`districts`, `roads`", "--map-select zones=NAME"],
    );
    assert_refused(zones("village.osm"), any_maps(), &["--map-select zones=building"]);
    assert_refused(zones("height.tif"), any_maps(), &["give a raster to --layer"]);
    assert_refused(zones("zones.shp").crs("EPSG:4326"), any_maps(), &["--crs", "is in degrees"]);
    assert_refused(
        zones("zones.shp").map_crs("zone", "local"),
        any_maps(),
        &["--map-crs", "did you mean `zones`?"],
    );
    assert_refused(Inputs::new().crs("EPSG:32633"), any_maps(), &["no map files"]);
    assert_refused(
        Inputs::new(),
        Model::new("needy", |sim, _| _ = sim.map().regions::<Plain>("zones")),
        &["`--map zones=FILE`"],
    );
}

#[test]
fn attributes_get_the_checks_of_a_table() {
    #[derive(Data)]
    struct Misspelt {
        peeple: u32,
    }
    #[derive(Data)]
    struct Shares {
        share: f64,
    }

    let inputs = Inputs::new().map("zones", fixture("zones.geojson"));
    assert_refused(
        inputs.clone(),
        Model::new("a", |sim, _| _ = sim.map().regions::<Misspelt>("zones")),
        &["no attribute `peeple` among `name`, `people`"],
    );
    assert_refused(
        inputs,
        Model::new("b", |sim, _| _ = sim.map().regions::<Shares>("zones")),
        &["zones.geojson, feature 2", "`share`", "an `Option`"],
    );
}

#[test]
fn absurd_sizes_are_refused_before_they_are_allocated() {
    let scratch = Scratch::new();
    let (inputs, mut table) =
        (shapefile(&scratch, &["shp", "prj"]), std::fs::read(fixture("zones.dbf")).unwrap());
    table[4..8].fill(0xff);
    scratch.write("zones.dbf", table);
    assert_refused(inputs, any_maps(), &["does not hold what its header claims"]);

    // The first tag of the image is its width, here as a short.
    let mut image = std::fs::read(fixture("height.tif")).unwrap();
    let tags = u32::from_le_bytes(image[4..8].try_into().unwrap()) as usize + 2;
    [tags + 8, tags + 20].into_iter().for_each(|at| image[at..at + 2].fill(0xf0));
    let hills = Model::new("hills", |sim, _| _ = sim.map().map_grid(1.0).layer::<Height>("height"))
        .memory_limit(1 << 28);
    assert_refused(
        Inputs::new().layer("height", scratch.write("height.tif", image)),
        hills,
        &["height.tif", "not enough memory"],
    );

    let mut archive = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for name in ["zones.shp", "zones.dbf"] {
        archive.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(&vec![0; 2 << 20]).unwrap();
    }
    let mut archive = archive.finish().unwrap().into_inner();
    let inputs = Inputs::new().map("zones", scratch.write("zones.zip", &archive));
    assert_refused(
        inputs.clone(),
        any_maps().memory_limit(1 << 20),
        &["zones.zip", "not enough memory"],
    );
    // The directory at the end says how large the last entry is.
    let entry = archive.windows(4).rposition(|bytes| bytes == b"PK\x01\x02").unwrap();
    for (size, cause) in [(u32::MAX - 1, "would unpack to 4095 MiB"), (1000, "no valid zip file")] {
        archive[entry + 24..entry + 28].copy_from_slice(&size.to_le_bytes());
        scratch.write("zones.zip", &archive);
        assert_refused(inputs.clone(), any_maps(), &[cause]);
    }
}

/// Any outcome but a panic will do.
#[test]
fn damaged_files_end_in_a_message() {
    let (scratch, mut rng) = (Scratch::new(), krab_core::plugin::random::stream(0, "damage", 0));
    let model = Model::new("all", |sim, _: &NoParams| {
        sim.map_or_sketch(|_| {})
            .regions::<Plain>("districts")
            .roads::<crate::Street>("roads", Travel::Any)
            .map_grid(1e7)
            .layer::<Height>("height");
    });
    let files = [
        "zones.shp",
        "zones.shx",
        "zones.dbf",
        "zones.prj",
        "zones.geojson",
        "streets.zip",
        "village.gpkg",
        "village.osm",
        "village.osm.pbf",
        "height.tif",
    ];
    let mut refused = 0;
    for (round, file) in (0..25).flat_map(|round| files.map(|file| (round, file))) {
        _ = shapefile(&scratch, &["shp", "shx", "dbf", "prj"]);
        let mut bytes = std::fs::read(fixture(file)).unwrap();
        match round % 5 {
            0 => bytes.truncate(rng.random_range(0..bytes.len())),
            _ => (0..=bytes.len() / 2000)
                .for_each(|_| *bytes.choose_mut(&mut rng).unwrap() = rng.random()),
        }
        let path = scratch.write(file, bytes);
        let inputs = match file.rsplit('.').next().unwrap() {
            "tif" => Inputs::new().layer("height", path),
            "zip" | "osm" | "pbf" => Inputs::new().map("roads", path),
            "geojson" | "gpkg" => Inputs::new().map("districts", path),
            _ => Inputs::new().map("districts", scratch.path("zones.shp")),
        };
        if let Err(error) =
            inputs.apply(model.clone().memory_limit(1 << 28)).and_then(|model| model.build())
        {
            assert_mentions(&error.to_string(), &[&scratch.path("").display().to_string()]);
            refused += 1;
        }
    }
    assert!(refused > 80, "{refused}");
}
