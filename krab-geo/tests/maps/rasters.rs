//! Layers on a map.

use krab::files::{Inputs, Outputs};
use krab::prelude::*;

use crate::{Plain, Scratch, assert_mentions, assert_refused, build, fixture};

#[derive(Data, Clone, Default)]
pub(crate) struct Height(pub(crate) f32);

#[derive(Data, Clone, Default, Debug, PartialEq)]
struct Pixel {
    column: i16,
    row: i16,
}

fn model() -> Model {
    Model::new("hills", |sim, _| {
        _ = sim
            .map_or_sketch(|_| {})
            .regions::<Plain>("zones")
            .map_grid(100.0)
            .layer::<Height>("height")
            .layer::<Pixel>("pixel")
    })
}

#[test]
fn a_raster_is_summed_over_regions_of_another_system() {
    let mut sim = build(
        Inputs::new().layer("height", fixture("height.tif")).map("zones", fixture("zones.shp")),
        model(),
    );
    assert_mentions(&sim.warnings()[0], &["1 cells have no data"]);
    let check = |zones: Res<Shapes<Plain>>, height: Res<Layer<Height>>, map: Res<Map>| {
        let sum = |columns: std::ops::Range<u32>, rows: std::ops::Range<u32>| {
            f64::from(rows.flat_map(|y| columns.clone().map(move |x| 100 * y + x)).sum::<u32>())
        };
        let [first, last] = [0, 2].map(ShapeId::new);
        assert_eq!(
            zones.sum_over(first, &height, |cell| cell.0),
            sum(0..8, 0..8) - sum(2..4, 2..4)
        );
        assert_eq!(zones.sum_over(last, &height, |cell| cell.0), sum(8..12, 4..8) - 711.0);
        let centre = map.centre_of(Cell::new(9, 5)).unwrap();
        assert_eq!(
            (
                map.value_at(&height, centre).unwrap().0,
                zones.containing(centre),
                map.cell_at(Point::new(1.0, 1.0))
            ),
            (509.0, Some(last), None)
        );
    };
    sim.inspect(check).unwrap();
}

#[test]
fn a_raster_in_degrees_keeps_its_cells_and_a_second_one_is_resampled() {
    let (degrees, height) = (fixture("degrees.tif"), fixture("height.tif"));
    for (inputs, size) in [
        (Inputs::new().layer("pixel", &degrees).layer("height", &height), 14),
        (Inputs::new().layer("height", &height).layer("pixel", &degrees), 12),
    ] {
        let mut sim = build(inputs.map("zones", fixture("zones.geojson")), model());
        assert!(sim.warnings().iter().any(|warning| warning.contains("it is resampled")));
        let check = move |grid: Res<Grid>, pixels: Res<Layer<Pixel>>, map: Res<Map>| {
            assert_eq!(grid.width(), size);
            for (cell, pixel) in pixels.iter() {
                let (lon, lat) = map.lon_lat(map.centre_of(cell).unwrap()).unwrap();
                assert_eq!(
                    *pixel,
                    Pixel {
                        column: ((lon - 14.998) * 1000.0) as i16,
                        row: ((52.356 - lat) * 1000.0) as i16
                    }
                );
            }
        };
        sim.inspect(check).unwrap();
    }
}

#[test]
fn bands_must_fit_the_layer_or_be_chosen() {
    let inputs = Inputs::new().layer("height", fixture("degrees.tif"));
    assert_refused(
        inputs.clone(),
        model(),
        &["degrees.tif", "bands of the file are 2", "--map-select height=1"],
    );
    let top_left =
        |height: Res<Layer<Height>>| [Cell::new(3, 7), Cell::new(3, 0)].map(|cell| height[cell].0);
    assert_eq!(
        build(inputs.map_select("height", "2"), model()).inspect(top_left).unwrap(),
        [0.0, 7.0]
    );
}

#[test]
fn regions_are_painted_and_written_as_a_raster_that_reads_back() {
    let scratch = Scratch::new();
    let painted = Model::new("paint", |sim, _: &NoParams| {
        sim.map().regions::<Plain>("zones").map_grid(100.0).layer::<Height>("height");
        sim.setup("paint", |zones: Res<Shapes<Plain>>, mut layer: ResMut<Layer<Height>>| {
            zones.paint(&mut layer, |zone, _| Height(zone.index() as f32 + 1.0))
        });
    });
    let zones =
        Inputs::new().map("zones", fixture("village.gpkg")).map_select("zones", "districts");
    Outputs::new()
        .folder(scratch.path("out"))
        .fields_every(1)
        .start(&zones.apply(painted.steps(0)).unwrap())
        .unwrap()
        .run()
        .unwrap();
    let header =
        "ncols 7\nnrows 5\nxllcorner 499982\nyllcorner 5799982\ncellsize 100\nNODATA_value -9999\n";
    let rows =
        ["0 0 0 0 0 0 0", "1 1 1 1 3 3 0", "1 1 1 1 3 3 0", "1 2 1 1 2 2 0", "1 1 1 1 2 2 0"]
            .map(|row| row.replace(' ', ".0 ") + ".0\n");
    assert_eq!(scratch.read("out/rasters/height_000000.asc"), header.to_owned() + &rows.concat());
    assert_mentions(&scratch.read("out/rasters/height_000000.prj"), &["PROJCS", "32633"]);

    let inputs = Inputs::new()
        .layer("height", scratch.path("out/rasters/height_000000.asc"))
        .map("zones", fixture("zones.geojson"));
    let sum = |zones: Res<Shapes<Plain>>, height: Res<Layer<Height>>| {
        zones.sum_over(ShapeId::new(2), &height, |cell| cell.0)
    };
    assert_eq!(build(inputs, model()).inspect(sum).unwrap(), 12.0);
}
