//! Changes of parameters in mid-run, with `--set-at`.

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::{assert_fails, json, printed, read, unruly, within};

const CHANGING: &str =
    "2 300 30 --set stride=2 --set-at 4:stride=5 --set-at 8:restlessness=0.1 --set-at 8:stride=3";

fn run_json(folder: &TempDir, name: &str) -> Value {
    serde_json::from_slice(&read(folder, &format!("{name}/run.json"))).unwrap()
}

#[test]
fn a_change_has_the_effect_of_a_branch_from_a_checkpoint() {
    let folder = TempDir::new().unwrap();
    printed(&mut within(&folder, "1 300 30 4 --set stride=2 --checkpoint a"));
    printed(&mut within(&folder, "--resume a --steps 8 --set stride=5 --checkpoint b"));
    let branched =
        json(&mut within(&folder, "--resume b --steps 12 --set restlessness=0.1 --set stride=3"));
    let changed = json(&mut unruly(&format!("{CHANGING} --steps 12")));
    for field in ["state_hash", "params", "agent_steps"] {
        assert_eq!(changed[field], branched[field]);
    }
    assert_ne!(
        changed["state_hash"],
        json(&mut unruly("2 300 30 12 --set stride=2"))["state_hash"]
    );
    assert!(printed(&mut unruly(&format!("{CHANGING} --steps 12 --check"))).contains("agree"));
}

#[test]
fn a_change_at_step_0_follows_the_set_up() {
    let hash = |arguments| json(&mut unruly(arguments))["state_hash"].clone();
    assert_eq!(hash("1 300 30 5 --set-at 0:stride=4"), hash("1 300 30 5 --set stride=4"));
}

#[test]
fn the_arguments_in_run_json_repeat_the_changes() {
    let folder = TempDir::new().unwrap();
    printed(&mut within(&folder, &format!("{CHANGING} --steps 12 --out first")));
    let about = run_json(&folder, "first");
    assert_eq!(
        [&about["earlier"][0]["until_step"], &about["earlier"][1]["params"]["stride"]],
        [&json!(4), &json!(5)]
    );
    let arguments =
        about["arguments"].as_array().unwrap().iter().map(|word| word.as_str().unwrap());
    assert_eq!(json(unruly("").args(arguments))["state_hash"], about["state_hash"]);
}

#[test]
fn a_resumed_run_makes_the_changes_that_lie_ahead() {
    let folder = TempDir::new().unwrap();
    printed(&mut within(&folder, &format!("{CHANGING} --steps 12 --out whole")));
    for (step, again) in [(3, ""), (4, CHANGING), (6, ""), (6, CHANGING), (9, CHANGING)] {
        printed(&mut within(
            &folder,
            &format!("{CHANGING} --steps {step} --out parts --checkpoint saved --overwrite"),
        ));
        printed(&mut within(
            &folder,
            &format!("{again} --steps 12 --out parts --checkpoint saved --resume saved"),
        ));
        assert_eq!(read(&folder, "parts/metrics.csv"), read(&folder, "whole/metrics.csv"));
        for field in ["state_hash", "params", "earlier", "arguments"] {
            assert_eq!(
                run_json(&folder, "parts")[field],
                run_json(&folder, "whole")[field],
                "{field} from step {step}"
            );
        }
    }
    assert_fails(
        &mut within(&folder, "--resume saved --set-at 2:stride=9"),
        2,
        &["did not make the change at step 2"],
    );
    assert_fails(
        &mut within(&folder, "--resume saved --steps 30 --set-at 20:stride=9 --out parts"),
        2,
        &["branches from"],
    );
}

#[test]
fn a_change_can_lift_the_stop_at_its_step() {
    assert_eq!(json(&mut unruly("1 10 10 9 --set stops=true --set-at 4:stops=false"))["steps"], 9);
}

#[test]
fn a_bad_change_is_refused_before_the_run() {
    let folder = TempDir::new().unwrap();
    for (option, words) in [
        ("stride=3", "STEP:NAME=VALUE"),
        ("9:strid=3", "`stride`"),
        ("9:restlessness=2", "from 0 to 1"),
        ("9:stride=0", "the change at step 9: walkers that move need a stride"),
        ("9:fault=needs_ties --out out", "other data or metrics"),
    ] {
        assert_fails(&mut within(&folder, &format!("--steps 1e15 --set-at {option}")), 2, &[words]);
    }
}
