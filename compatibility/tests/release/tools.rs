//! Each model is drawn, watched and swept.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::ops::ControlFlow;
use std::process::{Command, Stdio};

use compatibility::{crowd, epidemic, market};
use krab::experiments::{Design, Experiment};
use krab::files::read_table;
use krab::prelude::*;
use krab::view::Pictures;

use crate::{Outcome, command, scratch};

#[derive(Data)]
struct Summary {
    metric: String,
    mean: Option<f64>,
}

/// The mean of `output` at each of two values.
fn sweep<P: Parameters>(model: Model<P>, varied: [&str; 2], output: &str) -> Outcome<[f64; 2]> {
    let folder = scratch(&format!("{}-sweep", model.name()))?;
    let experiment = Experiment::new(&model, &folder).vary(varied[0], varied[1]).output(output);
    let tally = experiment.replicates(3).sweep(&Design::Product)?;
    assert_eq!((tally.finished, tally.failed), (6, 0));
    let summary = read_table::<Summary>(folder.join("summary.csv"))?;
    let rows = summary.iter().filter(|row| row.metric == output.replace(':', "_"));
    Ok(Vec::from_iter(rows.filter_map(|row| row.mean)).try_into().map_err(|_| "not two points")?)
}

#[test]
fn sweeps_from_code_show_what_the_rules_imply() -> Outcome {
    let room = crowd::model().agents(100).dim(20);
    assert_eq!(sweep(room, ["door_width", "1,4"], "flow:sum")?, [100.0; 2]);
    let town = epidemic::model().agents(1000);
    let [early, late] = sweep(town, ["closure_day", "1,200"], "attack_rate")?;
    assert!(early < late, "{early} against {late}");
    let exchange = market::model().agents(100).steps(30);
    let [free, dear] = sweep(exchange, ["cost", "0,1000"], "bankrupt:sum")?;
    assert!(free == 0.0 && dear > 100.0, "{free} against {dear}");
    Ok(())
}

#[test]
fn pictures_are_drawn_from_code_and_by_option() -> Outcome {
    let folder = scratch("pictures")?;
    let model = crowd::model();
    let mut sim = model.build()?;
    let mut filming =
        Pictures::new().gif(folder.join("code.gif")).every(5).start(&model, &mut sim)?;
    sim.run_with(5, |sim| filming.record(sim).map(ControlFlow::Continue))?;
    assert!(filming.finish(&mut sim)?.is_empty());
    assert!(std::fs::read(folder.join("code.gif"))?.starts_with(b"GIF89a"));
    for (model, legend) in [("crowd", "waited"), ("epidemic", "exposed"), ("market", "price")] {
        command(model, &folder, "1 100 30 3 --png a.png --plot a.svg --replay a.html --profile")?;
        assert!(std::fs::read(folder.join("a.png"))?.starts_with(b"\x89PNG"));
        assert!(std::fs::read_to_string(folder.join("a.svg"))?.contains(legend));
    }
    Ok(())
}

#[test]
fn the_live_page_is_served() -> Outcome {
    let mut program = Command::new(env!("CARGO_BIN_EXE_compatibility"));
    let mut server = program.args(["1", "100", "--view", "0"]).stdout(Stdio::piped()).spawn()?;
    let output = server.stdout.take().ok_or("no output")?;
    let fetch = || -> Outcome<String> {
        let line = BufReader::new(output).lines().next().ok_or("no address")??;
        let address =
            line.split('/').find(|part| part.starts_with("127.0.0.1:")).ok_or("no address")?;
        let (mut page, mut answer) = (TcpStream::connect(address)?, String::new());
        write!(page, "GET / HTTP/1.1\r\nHost: {address}\r\nConnection: close\r\n\r\n")?;
        page.read_to_string(&mut answer)?;
        Ok(answer)
    };
    let answer = fetch();
    server.kill().and(server.wait())?;
    let answer = answer?;
    assert!(answer.starts_with("HTTP/1.1 200") && answer.contains("<canvas"));
    Ok(())
}
