//! Maps, as a model would use them. `fixtures/make.py` describes the village that many tests read.

mod files;
mod outputs;
mod rasters;
mod refusals;
mod regions;
mod roads;
mod runs;

use std::path::{Path, PathBuf};

use krab::files::Inputs;
use krab::prelude::*;
use serde_json::{Value, json};
use tempfile::TempDir;

#[derive(Data, Clone)]
struct Plain;

#[derive(Data, Clone)]
struct Street;

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(name)
}

struct Scratch(TempDir);

impl Scratch {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        std::fs::write(self.path(name), content).unwrap();
        self.path(name)
    }

    fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    /// A GeoJSON file of geometries without attributes.
    fn geojson(&self, name: &str, geometries: impl IntoIterator<Item = Value>) -> PathBuf {
        let features = geometries
            .into_iter()
            .map(|geometry| json!({ "type": "Feature", "properties": {}, "geometry": geometry }));
        self.write(
            name,
            json!({ "type": "FeatureCollection", "features": Value::from_iter(features) })
                .to_string(),
        )
    }
}

fn ring([left, bottom, right, top]: [f64; 4]) -> Value {
    json!([[left, bottom], [right, bottom], [right, top], [left, top], [left, bottom]])
}

fn rectangle(sides: [f64; 4]) -> Value {
    json!({ "type": "Polygon", "coordinates": [ring(sides)] })
}

/// A model of which each map may be given or left out.
fn any_maps() -> Model {
    Model::new("maps", |sim, _| {
        _ = sim
            .map_or_sketch(|_| {})
            .regions::<Plain>("zones")
            .roads::<Street>("roads", Travel::Driving)
    })
}

fn build(inputs: Inputs, model: Model) -> Simulation {
    inputs.apply(model).unwrap().build().unwrap()
}

#[track_caller]
fn assert_near(value: f64, expected: f64, tolerance: f64) {
    assert!((value - expected).abs() <= tolerance, "{value} is not {expected}");
}

#[track_caller]
fn assert_mentions(text: &str, parts: &[&str]) {
    assert!(parts.iter().all(|part| text.contains(part)), "{parts:?} are not all in: {text}");
}

#[track_caller]
fn assert_refused(inputs: Inputs, model: Model, parts: &[&str]) {
    let error = inputs.apply(model).and_then(|model| model.build()).err().expect("it was accepted");
    assert_mentions(&error.to_string(), parts);
}

fn areas(sim: &mut Simulation) -> Vec<f64> {
    sim.inspect(|zones: Res<Shapes<Plain>>| zones.ids().map(|zone| zones.area(zone)).collect())
        .unwrap()
}

fn distance(a: Point, b: Point) -> f64 {
    (f64::from(a.x) - f64::from(b.x)).hypot(f64::from(a.y) - f64::from(b.y))
}
