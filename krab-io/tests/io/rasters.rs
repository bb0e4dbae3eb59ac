//! Layers from rasters, matrices and tables of cells.

use krab::Error;
use krab::files::{Inputs, read_matrix};
use krab::prelude::*;

use crate::{Scratch, assert_refused, assert_warns, run, tables, town};

#[derive(Data, Default)]
struct Height(f32);

#[derive(Resource)]
struct Surveyed(f64);

fn land() -> Model {
    Model::new("land", |sim, _| {
        sim.grid(Edges::Bounded).layer::<Height>("height").resource("surveyed", Surveyed(0.0));
        sim.setup("generate", |mut land: ResMut<Layer<Height>>| {
            land.par_each(|_, height| height.0 = 99.0)
        });
        sim.setup("survey", |land: Res<Layer<Height>>, mut total: ResMut<Surveyed>| {
            total.0 = land.sum(|height| height.0)
        });
    })
}

fn started(raster: &str) -> Result<Simulation, Error> {
    Inputs::new().layer("height", Scratch::new().write("land.asc", raster)).apply(land())?.build()
}

/// The width, and the values from the bottom row up.
fn heights(sim: &mut Simulation) -> (u32, Vec<f32>) {
    let all = |grid: Res<Grid>, land: Res<Layer<Height>>| {
        (grid.width(), land.iter().map(|cell| cell.1.0).collect::<Vec<_>>())
    };
    sim.inspect(all).unwrap()
}

pub(crate) const RASTER: &str = "ncols 3\nnrows 2\nxllcorner 10.5\nyllcorner -4\ncellsize 30\nNODATA_value -1\n1 2.5 3\n4 5 6\n";

#[test]
fn every_form_has_its_first_row_at_the_top() {
    for form in [
        RASTER,
        &RASTER.to_uppercase().replace(' ', "\t"),
        &RASTER.replace('.', ","),
        &RASTER.replace("cellsize 30\nNODATA_value -1", "dx 30\ndy 20"),
        &RASTER.replace("1 2.5 3\n4 5 6", "1 2.5\n3 4\n5 6"),
        "1 2.5 3\n4 5 6",
        "1 2,5 3\n4 5,0 6\n",
        "Heights\n# in metres\n\n1;2,5;3;\n4;5;6;\n;;;\n",
        ",0,1,2\n0,1,2.5,3\n1,4,5,6\n",
        "\"V1\" \"V2\" \"V3\"\n\"1\" 1 2.5 3\n\"2\" 4 5 6\n",
        "a,b,c\n1,2.5,3\n4,5,6\n",
        "y,x,height\n1,0,1\n1,1,2.5\n1,2,3\n0,0,4\n0,1,5\n0,2,6\n",
    ] {
        let mut sim = started(form).unwrap();
        assert_eq!(
            (heights(&mut sim), sim.warnings()),
            ((3, vec![4.0, 5.0, 6.0, 1.0, 2.5, 3.0]), &[][..]),
            "{form}"
        );
        assert_eq!(sim.inspect(|total: Res<Surveyed>| total.0), Ok(21.5));
    }
}

#[test]
fn cells_without_data_take_the_default() {
    let with_nodata =
        |nodata, cell| RASTER.replace("value -1", &format!("value {nodata}")).replace("2.5", cell);
    for form in [
        &RASTER.replace("2.5", "-1.0"),
        &RASTER.replace("2.5", "NaN"),
        &with_nodata("-99.9", "-99.90000152587890625"),
        &with_nodata("-99.9000015258789", "-99.9"),
        &with_nodata("1e20", "100000002004087734272"),
        &with_nodata("null", "NULL"),
        "1,,3\n4,5,6\n",
        "1 nan 3\n4 5 6\n",
    ] {
        let mut sim = started(form).unwrap();
        assert_eq!(heights(&mut sim).1, [4.0, 5.0, 6.0, 1.0, 0.0, 3.0]);
        assert_warns(&sim, &["1 cells have no data"]);
    }
}

#[test]
fn a_whole_nodata_value_takes_none_of_its_neighbours() {
    let raster = RASTER.replace("value -1", "value 2147483647").replace("2.5", "2147483646");
    assert_eq!(started(&raster).unwrap().warnings(), &[] as &[String]);
}

/// GDAL reads the cells as `f64` if NODATA is beyond `f32`, and otherwise as `i32` or `f32`.
#[test]
fn a_written_raster_says_what_gis_programs_need() {
    fn written<T: Data + Default + Copy>(value: T) -> String {
        let scratch = Scratch::new();
        let model = Model::new("one", move |sim, _: &NoParams| {
            sim.grid(Edges::Torus).layer::<T>("cell");
            sim.setup("fill", move |mut layer: ResMut<Layer<T>>| {
                layer.par_each(|_, cell| *cell = value)
            });
        });
        run(&scratch.everything("out"), &model.dim(1).steps(0));
        scratch
            .read("out/rasters/cell_000000.asc")
            .split_once("NODATA_value ")
            .unwrap()
            .1
            .to_owned()
    }
    assert_eq!(written(7u32), "-9999\n7\n");
    assert_eq!(written(u32::MAX), "-1e300\n4294967295\n");
    assert_eq!(written(1e200f64), "-1e300\n1e200\n");
    assert_eq!(written(f32::INFINITY), "-1e300\n+inf\n");
}

#[test]
fn what_may_be_misread_gets_a_warning() {
    for (form, count, words) in [
        ("1,2\n,\n3,4\n", 4, "line 2 has only empty cells"),
        ("row,a\n1,5\n2,8\n", 4, "numbers the rows"),
        ("0,1\n5,6\n", 4, "numbers the columns"),
        ("Heights\n2020\n1,2\n4,5\n", 4, "down to line 2"),
        ("1\t2\t3\n7\t\t\n", 6, "2 cells have no data"),
    ] {
        let mut sim = started(form).unwrap();
        assert_eq!(heights(&mut sim).1.len(), count, "{form}");
        assert_warns(&sim, &[words]);
    }
    assert_refused(started("N/A,N/A\n1,2\n"), &["line 1, column 1"]);
    assert_refused(started("1,2\nx,2\ny,5\n"), &["line 2, column 1"]);
}

#[test]
fn faults_are_refused() {
    let sized = |size: &str| RASTER.replace("ncols 3\nnrows 2", size);
    let cases: [(&str, &[&str]); 12] = [
        (&sized("ncols 900000000\nnrows 900000000"), &["claims 900000000 by 900000000", "limit"]),
        (&sized("ncols 60000\nnrows 60000"), &["claims 60000 by 60000", "has 6"]),
        (&sized("ncols -3\nnrows 2"), &["line 1", "`ncols` cannot be `-3`"]),
        (&sized("ncols 3\nnrows 1"), &["line 8", "more than 3"]),
        (&sized("ncols 3"), &["`nrows`"]),
        (&RASTER.replace("4 5 6", "4 5"), &["line 8, column 3", "3 values"]),
        ("1 2 x 4\n4 5 6 7\n", &["line 1, column 3", "`x`"]),
        ("#DIV/0!,2,3\n4,5,6\n", &["line 1, column 1", "`#DIV/0!`"]),
        ("1 2 3\nx 5 6\n", &["line 2, column 1", "`x`"]),
        ("1 2\n4 5 6\n", &["line 2, column 3"]),
        ("x,y,height\n0,0,1\n1,1,2\n", &["(1, 0) is missing"]),
        ("x,y,height\n0,0,1\n0,0,2\n", &["line 3", "also on line 2"]),
    ];
    for (content, words) in cases {
        assert_refused(started(content), words);
    }
    let scratch = Scratch::new();
    let two = Inputs::new()
        .layer("wear", scratch.write("a", "1 2\n3 4"))
        .layer("litter", scratch.write("b", "1 2"));
    assert_refused(two.apply(town::model()), &["2 by 1", "2 by 2"]);
    let far = Inputs::new().layer("litter", scratch.write("c", "x,y,litter\n1,1,1\n9,1,1\n"));
    assert_refused(far.apply(town::model()), &["line 3", "outside the grid"]);
}

#[test]
fn what_a_run_writes_starts_the_next() {
    let scratch = Scratch::new();
    run(&scratch.everything("first"), &town::model());
    let file = |name: &str| scratch.path("first").join(name);
    let inputs = Inputs::new()
        .layer("wear", file("rasters/wear_000012.asc"))
        .layer("soil", file("soil.csv"));
    let inputs = inputs.layer("litter", file("litter.csv")).network("trust", file("trust.csv"));
    let inputs = inputs.init("citizens", file("citizens.csv")).init("pigeons", file("pigeons.csv"));
    run(&scratch.everything("second"), &inputs.apply(town::model().dim(3).steps(0)).unwrap());

    let (first, second) = (tables(&scratch.path("first")), tables(&scratch.path("second")));
    assert_eq!(first["wear_000012.asc"], second["wear_000000.asc"]);
    for name in ["soil.csv", "litter.csv", "trust.csv", "citizens.csv", "pigeons.csv"] {
        let rows = |table: &str, step| {
            table
                .lines()
                .filter_map(|line| line.strip_prefix(step))
                .map(str::to_owned)
                .collect::<Vec<_>>()
        };
        assert!(!rows(&first[name], "12,").is_empty());
        assert_eq!(rows(&first[name], "12,"), rows(&second[name], "0,"), "{name}");
    }
}

#[test]
fn a_written_raster_has_no_cell_taken_for_nodata() {
    let scratch = Scratch::new();
    let model = Inputs::new()
        .layer("", scratch.write("deep", "-9999 inf\n1e-40 -0\n"))
        .apply(land().steps(0))
        .unwrap();
    let mut written = run(&scratch.everything("out"), &model);
    assert_eq!(
        started(&scratch.read("out/rasters/height_000000.asc")).unwrap().state_hash(),
        written.state_hash()
    );
}

#[test]
fn a_contact_matrix_may_have_labels() {
    let scratch = Scratch::new();
    for form in [
        "Contacts a day\n;young;old\nyoung;7,5;1\nold;2;3\n",
        "age,0-39,40+\n0-39,7.5,1\n40+,2,3\n",
    ] {
        assert_eq!(
            read_matrix(scratch.write("contacts.csv", form)).unwrap().into_vec(),
            [[7.5, 1.0], [2.0, 3.0]]
        );
    }
    assert_eq!(read_matrix(scratch.write("typeset", "−1,5;2")).unwrap().into_vec(), [[-1.5, 2.0]]);
    assert_refused(
        read_matrix(scratch.write("gap.csv", "1,2\n3,\n")),
        &["line 2, column 2", "no data"],
    );
}

#[test]
fn a_set_up_phase_that_may_derive_one_layer_from_a_given_one_gets_a_warning() {
    #[derive(Data, Default)]
    struct Soil(u8);
    #[derive(Data, Default)]
    struct Yield(u8);

    let scratch = Scratch::new();
    let inputs = Inputs::new().layer("soil", scratch.write("soil.txt", "1 2\n3 4\n"));
    let warnings = |declare: fn(&mut Builder)| {
        let model = Model::new("farm", move |sim, _: &NoParams| {
            declare(sim.grid(Edges::Bounded).layer::<Soil>("soil").layer::<Yield>("yield"));
        });
        inputs.apply(model).unwrap().build().unwrap().warnings().join("\n")
    };
    let at_once =
        warnings(|sim| _ = sim.setup("farm", |_: ResMut<Layer<Soil>>, _: ResMut<Layer<Yield>>| {}));
    assert!(at_once.contains("`farm` writes both `soil` and `yield`"), "{at_once}");
    let in_turn = warnings(|sim| {
        sim.setup("draw", |_: ResMut<Layer<Soil>>| {});
        sim.setup("derive", |_: Res<Layer<Soil>>, _: ResMut<Layer<Yield>>| {});
    });
    assert_eq!(in_turn, "");
}

#[test]
fn an_image_is_refused_as_one() {
    let scratch = Scratch::new();
    let image = scratch.write("plan.png", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR");
    assert_refused(read_matrix(image), &["not text", "ASCII raster"]);
}

#[test]
fn a_raster_keeps_its_place_without_the_feature_gis() {
    let (scratch, crs) = (Scratch::new(), "LOCAL_CS[\"site\",UNIT[\"metre\",1]]");
    scratch.write("land.prj", crs);
    let inputs = Inputs::new().layer("height", scratch.write("land.asc", RASTER));
    run(&scratch.everything("out"), &inputs.apply(land().steps(0)).unwrap());
    let written = scratch.read("out/rasters/height_000000.asc");
    assert!(written.contains("xllcorner 10.5\nyllcorner -4\ncellsize 30\n"), "{written}");
    assert_eq!(scratch.read("out/rasters/height_000000.prj").trim(), crs);
}
