//! What tables and checkpoints cost, on two threads. The cases take turns. Prints CSV.
//!
//! `cargo bench -p design-benches --bench data`
#![expect(clippy::print_stdout, reason = "it is a program")]

use std::path::Path;
use std::time::Instant;

use krab::files::{Format, Inputs, Outputs};
use krab::{Error, Model, Parameters};

const ROUNDS: usize = 9;

type Case<'a> = (String, Box<dyn Fn() -> Result<(), Error> + 'a>);

fn run<'a, P: Parameters>(name: &str, model: &'a Model<P>, outputs: Outputs) -> Case<'a> {
    (format!("{} {name}", model.name()), Box::new(move || outputs.start(model)?.run().map(drop)))
}

fn read<'a, P: Parameters>(name: &str, model: &'a Model<P>, inputs: Inputs) -> Case<'a> {
    (
        format!("{} {name}", model.name()),
        Box::new(move || inputs.apply(model.clone())?.build().map(drop)),
    )
}

/// The cases for a million agents. Each case's time includes a set-up, or a load in its place.
fn million<'a, P: Parameters>(model: &'a Model<P>, folder: &Path) -> Vec<Case<'a>> {
    let tables = |name| Outputs::new().folder(folder.join(name)).overwrite().agents_every(1);
    vec![
        run("million: set-up", model, Outputs::new()),
        run("million: to Parquet", model, tables("parquet").format(Format::Parquet)),
        run("million: to CSV", model, tables("csv")),
        run("million: save", model, Outputs::new().checkpoint(folder.join("saved")).overwrite()),
        read("million: load", model, Inputs::new().resume(folder.join("saved"))),
    ]
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let folder = tempfile::tempdir()?;
    let headline = wolfsheepgrass::model().threads(2).agents(128_000).dim(1131).steps(200);
    let animals = wolfsheepgrass::model().threads(2).agents(1_000_000).dim(3162).steps(0);
    let birds = flockers::model().threads(2).agents(1_000_000).dim(3162).steps(0);
    let mut cases = vec![
        run("headline: unrecorded", &headline, Outputs::new()),
        run(
            "headline: metrics",
            &headline,
            Outputs::new().folder(folder.path().join("metrics")).overwrite(),
        ),
    ];
    cases.extend(million(&animals, folder.path()));
    cases.extend(million(&birds, folder.path()));
    cases.push(read(
        "million: from CSV",
        &birds,
        Inputs::new().init("birds", folder.path().join("csv/birds.csv")),
    ));

    let mut seconds = vec![Vec::new(); cases.len()];
    for _ in 0..ROUNDS {
        for ((_, case), seconds) in cases.iter().zip(&mut seconds) {
            let start = Instant::now();
            case()?;
            seconds.push(start.elapsed().as_secs_f64());
        }
    }
    println!("case,median_seconds,least_seconds");
    for ((name, _), mut seconds) in cases.iter().zip(seconds) {
        seconds.sort_by(f64::total_cmp);
        println!("{name},{:.3},{:.3}", seconds[ROUNDS / 2], seconds[0]);
    }
    Ok(())
}
