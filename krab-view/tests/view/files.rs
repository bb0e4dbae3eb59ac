//! What the files show.

use std::fs;

use krab::Error;
use krab::prelude::*;
use krab::view::{Awake, Pictures};
use tempfile::TempDir;
use tiny_skia::Pixmap;

use crate::{Fever, Height, Person, ward};

const BACKDROP: [u8; 3] = [250, 250, 247];
const BLUE: [u8; 3] = [0, 114, 178];
const RED: [u8; 3] = [213, 94, 0];
/// The published ends of viridis.
const VIRIDIS: [[u8; 3]; 2] = [[0x44, 0x01, 0x54], [0xfd, 0xe7, 0x25]];

/// The file, and the notes.
fn drawn(
    model: &Model,
    steps: u64,
    name: &str,
    ask: fn(Pictures, std::path::PathBuf) -> Pictures,
) -> Result<(Vec<u8>, Vec<String>), Error> {
    let folder = TempDir::new().unwrap();
    let (mut sim, mut unwatched) = (model.build()?, model.build()?);
    let mut filming = ask(Pictures::new(), folder.path().join(name)).start(model, &mut sim)?;
    sim.run_with(steps, |sim| filming.record(sim).map(std::ops::ControlFlow::Continue))?;
    let notes = filming.finish(&mut sim)?;
    assert_eq!(sim.state_hash(), unwatched.run(steps).and(unwatched.state_hash()));
    Ok((fs::read(folder.path().join(name)).unwrap(), notes))
}

fn png(model: &Model, steps: u64) -> Pixmap {
    let bytes = drawn(model, steps, "a.png", Pictures::png).unwrap().0;
    Pixmap::decode_png(&bytes).unwrap()
}

/// At a place in a world of this `width` whose lower left corner is (0, 0).
fn colour_at(picture: &Pixmap, width: f64, [x, y]: [f64; 2]) -> [u8; 3] {
    let zoom = f64::from(picture.width()) / width;
    let pixel = picture.pixel((x * zoom) as u32, picture.height() - 1 - (y * zoom) as u32).unwrap();
    [pixel.red(), pixel.green(), pixel.blue()]
}

fn looks(looks: &mut Looks) {
    looks.layer(|height: &Height| height.0);
    looks
        .agents::<Person>()
        .glyph(Glyph::Square)
        .colour_if("ill", Colour::RED, |fever: &Fever| fever.0 > 38.0);
}

#[test]
fn agents_and_cells_are_where_they_are_and_as_described() {
    let picture = png(&ward().looks(looks), 2);
    assert_eq!((picture.width(), picture.height()), (1000, 500));
    let colours = [[1.05, 1.05], [6.5, 3.5], [8.5, 3.5], [0.5, 4.5]]
        .map(|place| colour_at(&picture, 10.0, place));
    assert_eq!(colours, [BLUE, RED, VIRIDIS[0], VIRIDIS[1]]);
}

#[test]
fn a_model_without_looks_gets_discs_over_a_tint() {
    let picture = png(&ward(), 0);
    let colours =
        [[1.5, 1.5], [8.5, 3.5], [1.05, 1.05]].map(|place| colour_at(&picture, 10.0, place));
    assert_eq!(colours, [BLUE, BLUE, BACKDROP]);
    let [red, green, _] = colour_at(&picture, 10.0, [0.5, 4.5]);
    assert!(red < 100 && green > 170);
}

#[test]
fn an_arrow_points_along_its_heading() {
    let upward =
        |looks: &mut Looks| _ = looks.agents::<Person>().size(2.0).heading(|_: &Fever| (0, 1));
    let picture = png(&ward().looks(upward), 0);
    assert_eq!(
        [[1.5, 2.4], [1.5, 0.8], [2.3, 1.5]].map(|place| colour_at(&picture, 10.0, place)),
        [BLUE, BACKDROP, BACKDROP]
    );
}

#[test]
fn odd_rows_of_hexagons_are_half_a_cell_to_the_right() {
    let picture = png(
        &ward().looks(|all| {
            looks(all.hexagonal());
            all.agents::<Person>().glyph(Glyph::Hexagon);
        }),
        0,
    );
    assert_eq!(
        [[2.3, 1.45], [1.2, 1.45]].map(|place| colour_at(&picture, 10.5, place)),
        [BLUE, VIRIDIS[0]]
    );
}

#[test]
fn depth_leads_up_and_to_the_right() {
    #[derive(Kind)]
    struct Fish(Point3);

    let sea = Model::new("sea", |sim, _| {
        sim.region::<Point3>(Edges::Bounded).agents::<Fish>("fish");
        sim.setup("stock", |mut all: Spawner| all.spawn(Fish(Point3::new(20.0, 30.0, 80.0))));
    });
    let picture = png(&sea, 0);
    assert_eq!(
        [[48.0, 50.0], [20.0, 30.0]].map(|place| colour_at(&picture, 135.0, place)),
        [BLUE, BACKDROP]
    );
}

#[test]
fn a_crowd_is_a_density_that_no_thread_changes() {
    let crowd = ward().agents(90_000).looks(|looks| _ = looks.agents::<Person>());
    let picture = png(&crowd.clone().threads(1), 0);
    // Unlike a disc, it fills its cell, at two thirds of full strength.
    let [red, ..] = colour_at(&picture, 10.0, [1.05, 1.05]);
    assert!((80..=86).contains(&red), "{red}");
    assert!(picture == png(&crowd.threads(3), 0));
}

#[test]
fn a_gif_has_each_nth_step_and_the_last() {
    let (bytes, notes) =
        drawn(&ward().looks(looks), 5, "a.gif", |pictures, path| pictures.gif(path).every(2))
            .unwrap();
    let mut options = gif::DecodeOptions::new();
    options.set_color_output(gif::ColorOutput::RGBA);
    let frames = options.read_info(&bytes[..]).unwrap().into_iter().map(Result::unwrap);
    let is_ill =
        |frame: &gif::Frame<'_>, x: usize| frame.buffer[4 * (90 * 600 + 60 * x + 30)..][..3] == RED;
    let columns: Vec<_> = frames.map(|frame| (0..10).find(|&x| is_ill(&frame, x))).collect();
    assert_eq!((columns, notes), ([8, 6, 4, 3].map(Some).into(), Vec::new()));
}

#[test]
fn a_long_replay_is_thinned_and_says_so() {
    let (bytes, notes) = drawn(&ward(), 1200, "a.html", Pictures::replay).unwrap();
    let page = String::from_utf8(bytes).unwrap();
    let recording = page.split_once("text/plain\">").unwrap().1.split_once('<').unwrap().0;
    assert_eq!((recording.lines().count(), page.contains("<b>")), (1 + 301, false));
    assert!(notes[0].ends_with("a frame every 4 steps"), "{notes:?}");
}

#[test]
fn a_plot_breaks_its_line_where_a_metric_is_undefined() {
    let plot = String::from_utf8(drawn(&ward(), 4, "a.svg", Pictures::plot).unwrap().0).unwrap();
    assert!(plot.contains("&lt;b&gt;ward") && !plot.contains("<b>"));
    // −0.5 and −1, and then 1 and 0.5, on an axis from −1 at 190 to 1 at 30.
    assert!(plot.contains("M76.0 150.0L144.5 190.0h0M281.5 30.0L350.0 70.0h0"), "{plot}");
}

#[test]
fn mistakes_are_refused_before_the_run() {
    let stray =
        ward().looks(|looks| _ = looks.agents::<Person>().shade("x", |point: &Point| point.x));
    let no_layer = ward().looks(|looks| _ = looks.layer(|number: &f32| *number));
    let no_metric = ward().looks(|looks| _ = looks.chart("all", &["people", "ghosts"]));
    let error = drawn(&no_metric, u64::MAX, "a.html", Pictures::replay).unwrap_err().to_string();
    assert!(error.contains("`ghosts`, which is no metric"), "{error}");
    for (model, name, words) in [
        (&stray, "a.png", "which no `Person` has"),
        (&no_layer, "a.png", "`f32`, which is not declared"),
        (&ward(), "a.csv", "ends in `.png`"),
        (&ward(), "nowhere/a.png", "cannot write"),
    ] {
        let error = drawn(model, u64::MAX, name, Pictures::png).unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
    }
}

#[test]
fn a_look_reads_several_components_and_resources() {
    let described = ward().looks(|looks| {
        let is_ill_and_high =
            |(cell, fever, awake): &(Cell, Fever, Awake)| cell.y == 3 && fever.0 > 38.0 && awake.0;
        looks
            .agents::<Person>()
            .size(0.01)
            .colour_if("it", Colour::RED, is_ill_and_high)
            .highlight_if(is_ill_and_high);
        looks.landmarks("corner", Colour::BLUE, |grid: &Grid| grid.cells().last());
    });
    let picture = png(&described, 0);
    assert_eq!(
        [[8.52, 3.5], [1.52, 1.5], [9.5, 4.5]].map(|place| colour_at(&picture, 10.0, place)),
        [RED, BACKDROP, BLUE]
    );
}

#[test]
fn equal_keys_have_one_colour_unless_a_test_holds() {
    let colours = |looks: fn(&mut Looks)| {
        let picture = png(&ward().looks(looks), 0);
        [[1.5, 1.5], [8.5, 3.5]].map(|place| colour_at(&picture, 10.0, place))
    };
    let [low, high] =
        colours(|looks| _ = looks.agents::<Person>().colour_by("row", |cell: &Cell| cell.y));
    assert_ne!(low, high);
    let with_one_key = colours(|looks| {
        let people = looks.agents::<Person>();
        people.colour_if("high", Colour::RED, |cell: &Cell| cell.y == 3);
        people.colour_by("row", |_: &Cell| 1);
    });
    assert_eq!(with_one_key, [low, RED]);
}

#[test]
fn a_step_has_the_same_colours_whatever_else_is_drawn() {
    let fading =
        ward().looks(|looks| _ = looks.agents::<Person>().shade("x", |cell: &Cell| cell.x));
    let with_films = |pictures: Pictures, path: std::path::PathBuf| {
        pictures.replay(path.with_extension("html")).gif(path.with_extension("gif")).png(path)
    };
    let picture = Pixmap::decode_png(&drawn(&fading, 4, "a.png", with_films).unwrap().0).unwrap();
    assert_eq!([[1.5, 1.5], [4.5, 3.5]].map(|place| colour_at(&picture, 10.0, place)), VIRIDIS);
    assert!(picture == png(&fading, 4));
}

#[test]
fn a_legend_lies_below_the_same_picture() {
    let model = ward().looks(looks);
    let (plain, bytes) = (
        png(&model, 2),
        drawn(&model, 2, "a.png", |pictures, path| pictures.png(path).legend()).unwrap().0,
    );
    let with_legend = Pixmap::decode_png(&bytes).unwrap();
    let (picture, legend) = with_legend.data().split_at(plain.data().len());
    assert!(picture == plain.data());
    for colour in [BLUE, RED, VIRIDIS[0]] {
        assert!(legend.chunks(4).any(|pixel| pixel[..3] == colour), "{colour:?}");
    }
    let bytes = drawn(&model, 2, "a.gif", |pictures, path| pictures.gif(path).legend()).unwrap().0;
    assert!(gif::DecodeOptions::new().read_info(&bytes[..]).unwrap().height() > 330);
}

#[test]
fn the_plot_of_a_long_run_keeps_a_peak_of_one_step() {
    let model = Model::new("spike", |sim, _| {
        _ = sim.metric("spike", |clock: Res<Clock>| clock.step() == 4321)
    });
    let plot =
        String::from_utf8(drawn(&model, 110_000, "a.svg", Pictures::plot).unwrap().0).unwrap();
    // The axis has 1 at 30, and runs from 76 to 350.
    assert_eq!(plot.matches("L86.8 30.0L").count(), 1);
    assert!(plot.matches('L').count() <= 2000);
}
