//! Times the models of the public comparison by its rules: the median of 100 seeded runs on one
//! thread, set-up included. Prints CSV.
#![expect(clippy::print_stdout, reason = "it is a program")]

mod flocking;
mod schelling;
mod wolfsheep;

use std::time::Instant;

use clap::{Command, arg, value_parser};
use krab::{Error, Model, Parameters};

/// The milliseconds and the agent-steps of the run with one seed.
type Run = Box<dyn Fn(u64) -> Result<(f64, u64), Error>>;

fn case<P: Parameters>(model: Model<P>) -> (String, Run) {
    let name = model.name().to_owned();
    let run = move |seed| {
        let start = Instant::now();
        let mut sim = model.clone().seed(seed).build()?;
        sim.run(model.settings().steps)?;
        Ok((start.elapsed().as_secs_f64() * 1e3, sim.agent_steps()))
    };
    (name, Box::new(run))
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let cases = [
        case(flocking::small()),
        case(flocking::large()),
        case(schelling::small()),
        case(schelling::large()),
        case(wolfsheep::small()),
        case(wolfsheep::large()),
    ];
    let names: Vec<_> = cases.iter().map(|(name, _)| name.clone()).collect();
    let matches = Command::new("comparison")
        .arg(arg!([CASE] "The one case to time").value_parser(names))
        .arg(
            arg!(--runs <N> "Seeds for each")
                .value_parser(value_parser!(u64).range(1..))
                .default_value("100"),
        )
        .get_matches();
    let (wanted, seeds) =
        (matches.get_one::<String>("CASE"), 0..matches.get_one("runs").copied().unwrap_or(1));

    // All runs share this one thread, as they do in the other frameworks.
    rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global()?;
    println!("case,median_ms,median_agent_steps");
    for (name, run) in cases.iter().filter(|(name, _)| wanted.is_none_or(|wanted| wanted == name)) {
        let (mut times, mut steps): (Vec<_>, Vec<_>) =
            seeds.clone().map(run).collect::<Result<_, _>>()?;
        times.sort_by(f64::total_cmp);
        steps.sort_unstable();
        println!("{name},{:.3},{}", times[times.len() / 2], steps[steps.len() / 2]);
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_result_depends_on_threads_or_rows() {
        let checks =
            [flocking::small().check(), schelling::small().check(), wolfsheep::small().check()];
        assert!(
            checks.iter().all(|check| check.as_ref().unwrap().differs_after.is_none()),
            "{checks:?}"
        );
    }
}
