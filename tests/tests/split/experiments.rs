//! An experiment whose runs are shared among ranks writes the same tables as one process.

use std::collections::BTreeSet;
use std::fs;
use std::ops::ControlFlow;
use std::sync::{Arc, Mutex};

use krab::Error;
use krab::experiments::{Analysis, Design, Experiment, Goal, Search, Tally};
use krab_lab::plugin::share_among;
use tempfile::TempDir;

use crate::job;

const TARGET: &str = concat!(env!("CARGO_TARGET_TMPDIR"), "/split-target.csv");

fn experiment(folder: &TempDir, seed: u64) -> Experiment {
    let model = wolfsheepgrass::model().agents(100).dim(20).steps(10).threads(1).seed(seed);
    Experiment::new(&model, folder).vary("regrowth", "5:24").series_every(1).replicates(2)
}

#[test]
fn every_rank_works_and_the_tables_are_those_of_one() {
    let methods: [fn(Experiment) -> Result<Tally, Error>; 4] = [
        |configured| configured.keep_agents().sweep(&Design::Product),
        |configured| Ok(configured.replicates(1).batch(20).infer(TARGET, 60)?.tally),
        |configured| Ok(configured.sensitivity(Analysis::Morris, 6)?.tally),
        |configured| {
            Ok(configured.calibrate(Search::Genetic, &Goal::Minimum("sheep".into()), 30)?.tally)
        },
    ];
    fs::write(TARGET, "step,sheep\n5,70\n10,80\n").unwrap();
    for run_method in methods {
        let [one, three] = [1, 3].map(|ranks| {
            let (folder, workers) =
                (TempDir::new().unwrap(), Arc::new(Mutex::new(BTreeSet::new())));
            let tally = job(ranks, |communicator| {
                let (workers, rank) = (workers.clone(), communicator.rank());
                let configured = experiment(&folder, 0).custom_output("zero", move |_| {
                    workers.lock().unwrap().insert(rank);
                    Ok(0.0)
                });
                run_method(share_among(configured, communicator.clone())).map(Some)
            });
            let Tally { made, files, .. } = tally.unwrap();
            assert_eq!(workers.lock().unwrap().len(), ranks);
            (made, Vec::from_iter(files.iter().map(|file| fs::read(file).unwrap())))
        });
        assert!(one == three);
    }
}

#[test]
fn any_rank_can_break_it_off_or_refuse_it() {
    let folder = TempDir::new().unwrap();
    for stopping_rank in [2, 0] {
        let tally = job(3, |communicator| {
            let control_flow = if communicator.rank() == stopping_rank {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            };
            share_among(experiment(&folder, 0).watch(move |_| control_flow), communicator.clone())
                .replicates(99)
                .sweep(&Design::Product)
                .map(Some)
        });
        assert!(tally.unwrap().is_broken_off);
    }
    let with_seeds = |seeds: [u64; 2]| {
        let sweep = job(2, |communicator| {
            share_among(experiment(&folder, seeds[communicator.rank()]), communicator.clone())
                .sweep(&Design::Product)
                .map(Some)
        });
        sweep.unwrap_err().to_string()
    };
    assert!(with_seeds([1, 1]).contains("holds another experiment"));
    assert!(with_seeds([0, 1]).contains("different jobs"));
}
