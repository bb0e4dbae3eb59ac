//! Runs one rung of the ablation study and prints its timings as JSON. A rung is a model with one
//! part of the design taken away. `scripts/bench` runs all rungs.

mod atomic_hunt;
mod bag_rungs;
mod birth_rungs;
mod rungs;
mod scalar_flock;
mod serial_share;

use std::error::Error;
use std::io::Write;

use clap::{Arg, Command, value_parser};
use serde_json::{Map, Value};

use self::rungs::{RUNGS, Sizes};

fn main() -> Result<(), Box<dyn Error>> {
    let positionals = ["NUM_THREADS", "NUM_AGENTS", "DIM_X", "STEPS"];
    let matches = Command::new("ablation")
        .arg(Arg::new("RUNG").required(true).value_parser(RUNGS.map(|(name, _)| name)))
        .args(
            positionals.map(|name| Arg::new(name).required(true).value_parser(value_parser!(u32))),
        )
        .get_matches();
    let [threads, agents, dim, steps] =
        positionals.map(|name| *matches.get_one::<u32>(name).expect("it is required"));
    let sizes =
        Sizes { threads: threads as usize, agents: agents as usize, dim, steps: steps.into() };
    let name: &String = matches.get_one("RUNG").expect("it is required");
    let (_, rung) = RUNGS.iter().find(|(known, _)| known == name).expect("clap has checked it");

    let outcome = rung(sizes)?;
    let seconds =
        outcome.spent.into_iter().map(|(part, spent)| (part, Value::from(spent.as_secs_f64())));
    let report = serde_json::json!({
        "agent_steps": outcome.agent_steps,
        "state_hash": outcome.state_hash.to_string(),
        "phases": Map::from_iter(seconds),
    });
    Ok(writeln!(std::io::stdout(), "{report}")?)
}
