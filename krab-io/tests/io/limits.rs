//! Input that is too large is refused while it is read.

use std::io::Write;

use flate2::write::GzEncoder;
use krab::ErrorKind;
use krab::files::Inputs;
use krab::prelude::*;
use krab_core::plugin::state::Shape;
use krab_io::plugin::tables::{Column, Layout, Table};

use crate::{Scratch, assert_refused};

#[derive(Kind)]
struct Person(Cell);

#[derive(Data, Clone)]
struct Tie;

fn model() -> Model {
    Model::new("all", |sim, _| {
        sim.grid(Edges::Torus).agents::<Person>("people").layer::<f32>("height");
        sim.network::<Tie>("ties", Direction::Directed).groups::<Tie>("clubs");
    })
}

type Reader = fn(Inputs, &std::path::Path) -> Inputs;

const READERS: [(Reader, &str, &str); 7] = [
    (|all, path| all.init("", path), "x,y\n", "1,1\n"),
    (|all, path| all.network("", path), "", "0,1\n"),
    (|all, path| all.network("", path), "<graphml><graph>\n", "<node id='a'/>\n"),
    (
        |all, path| all.network("", path),
        "%%MatrixMarket matrix coordinate pattern general\n9 9 99999\n",
        "1 2\n",
    ),
    (|all, path| all.layer("", path), "", "1 2\n"),
    (|all, path| all.layer("", path), "x,y,value\n", "1,1,1\n"),
    (|all, path| all.groups("", path), "members\n", "[1]\n"),
];

#[test]
fn every_reader_draws_on_the_memory_budget() {
    let scratch = Scratch::new();
    let huge_matrix = "%%MatrixMarket matrix coordinate pattern general\n1000000000 1000000000 0\n";
    for (reader, header, row) in READERS.into_iter().chain([(READERS[1].0, huge_matrix, "")]) {
        let inputs =
            reader(Inputs::new(), &scratch.write("large", header.to_owned() + &row.repeat(20_000)));
        let error = inputs.apply(model().memory_limit(200_000)).err().expect(header);
        assert_eq!(error.kind(), ErrorKind::Capacity, "{error}");
        assert!(error.to_string().contains("large"), "{error}");
    }
}

#[test]
fn a_gzip_file_that_unpacks_without_end_is_refused() {
    let gzip = |text: &str| {
        let mut out = GzEncoder::new(Vec::new(), flate2::Compression::default());
        out.write_all(text.as_bytes()).and(out.finish()).unwrap()
    };
    // Comments take no memory, so only the limit on unpacking ends them.
    let comments = gzip(&format!("# {}\n", "-".repeat(1 << 20))).repeat(1000);
    let (scratch, raster) = (Scratch::new(), (READERS[4].0, "ncols 20000\nnrows 20000\n", "1\n"));
    for (reader, header, row) in [READERS[0], raster] {
        let content = [&gzip(&(header.to_owned() + &row.repeat(1000)))[..], &comments].concat();
        let inputs = reader(Inputs::new(), &scratch.write("endless.gz", content));
        assert_refused(inputs.apply(model()), &["endless.gz", "128 MiB", "100 times"]);
    }
}

#[test]
fn counting_rows_stops_at_the_limit() {
    let scratch = Scratch::new();
    let (path, layout) = (
        scratch.write("design", "a\n1\n\n2\n3\n"),
        Layout::new(vec![Column::new("a", Shape::F64)], &[]),
    );
    assert_eq!(Table::count_rows(&path, None, &layout, 3), Ok(3));
    assert_refused(Table::count_rows(&path, None, &layout, 2), &["over 2 rows"]);
}
