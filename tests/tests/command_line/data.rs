//! Files in and out, and runs that are killed.

use std::fs;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use serde_json::Value;
use tempfile::TempDir;

use crate::{assert_fails, json, read, unruly, wait_until, within};

#[test]
fn run_json_repeats_the_run() {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("ground.txt"), "1 2 3\n4 5 6\n").unwrap();
    fs::write(folder.path().join("walkers.csv"), "x,y\n2,1\n").unwrap();
    let arguments =
        "--seed 3 --set weights=4,5 --layer ground.txt --init walkers=walkers.csv --out out";
    let first = json(&mut within(&folder, arguments));
    assert_eq!((&first["metrics"]["cells"], &first["metrics"]["walkers"]), (&6.into(), &1.into()));
    let about: Value = serde_json::from_slice(&read(&folder, "out/run.json")).unwrap();
    let arguments = about["arguments"].as_array().unwrap().iter().map(|one| one.as_str().unwrap());
    let second = json(within(&folder, "").args(arguments));
    assert_eq!(
        (&second["state_hash"], &second["params"]),
        (&about["state_hash"], &first["params"])
    );

    assert_fails(
        &mut within(&folder, "1 5 4 --layer ground.txt"),
        2,
        &["DIM_X is 4", "--layer is 3"],
    );
    assert_fails(&mut within(&folder, "--out out"), 2, &["--overwrite"]);
    assert_fails(&mut within(&folder, "--every 2"), 2, &["--out"]);
    assert_fails(&mut within(&folder, "--out ground.txt/out"), 1, &["cannot write"]);
    assert!(json(&mut within(&folder, "--check --layer ground.txt"))["differs_after"].is_null());
}

#[test]
fn a_checkpoint_brings_its_settings() {
    let folder = TempDir::new().unwrap();
    let whole = json(&mut unruly("1 70 7 9 --seed 4 --set stride=2"));
    json(&mut within(&folder, "1 70 7 5 --seed 4 --set stride=2 --checkpoint saved"));
    for arguments in ["--steps 9", "3 70 7 9 --seed 4 --set stride=2 --checkpoint saved", ""] {
        let rest = json(within(&folder, arguments).args(["--resume", "saved"]));
        for field in ["state_hash", "steps", "agent_steps", "seed", "params"] {
            assert_eq!(rest[field], whole[field], "{arguments}");
        }
    }
    assert_fails(&mut within(&folder, "--resume saved --agents 71"), 2, &["70 agents on 7 by 7"]);
    assert_fails(&mut within(&folder, "--resume saved --steps 8"), 2, &["step 9"]);
}

/// Starts a run without end, and waits until it has replaced the checkpoint `saved`.
fn running(folder: &TempDir, arguments: &str) -> Child {
    let saved = |folder: &Path| fs::read(folder.join("saved")).ok();
    let before = saved(folder.path());
    let mut child =
        within(folder, arguments).args(["--steps", "1e12"]).stderr(Stdio::piped()).spawn().unwrap();
    wait_until(|| saved(folder.path()) != before || child.try_wait().unwrap().is_some());
    child
}

const TABLES: &str = "--agents-every 3 --fields-every 5";

fn assert_goes_on_as_if_unbroken(folder: &TempDir) {
    let saved_step =
        json(&mut within(folder, "--resume saved --steps 0 --check"))["steps"].as_u64().unwrap();
    let steps = format!("--steps {}", saved_step + 4);
    let rest = json(&mut within(folder, &format!("--resume saved --out parts {steps}")));
    let whole = json(&mut within(folder, &format!("--out whole {TABLES} {steps}")));
    assert_eq!(rest["state_hash"], whole["state_hash"]);
    let rasters = |name: &str| fs::read_dir(folder.path().join(name).join("rasters")).unwrap();
    assert_eq!(rasters("parts").count(), rasters("whole").count());
    let rasters =
        rasters("whole").map(|file| format!("rasters/{}", file.unwrap().file_name().display()));
    for name in rasters.chain(["metrics.csv".to_owned(), "walkers.csv".to_owned()]) {
        assert!(
            read(folder, &format!("parts/{name}")) == read(folder, &format!("whole/{name}")),
            "{name}"
        );
    }
}

#[test]
fn no_row_is_lost_or_doubled_by_kill_9() {
    let folder = TempDir::new().unwrap();
    for round in 0..12 {
        let resume = if round == 0 { "" } else { "--resume saved" };
        let mut child = running(
            &folder,
            &format!("--out parts {TABLES} --checkpoint saved --checkpoint-every 7 {resume}"),
        );
        std::thread::sleep(Duration::from_micros(700 * round));
        child.kill().unwrap();
        assert_eq!(String::from_utf8(child.wait_with_output().unwrap().stderr).unwrap(), "");
    }
    assert_goes_on_as_if_unbroken(&folder);
}

#[cfg(unix)]
#[test]
fn a_signal_saves_the_run() {
    for signal in ["INT", "TERM", "USR1"] {
        let folder = TempDir::new().unwrap();
        let child = running(
            &folder,
            &format!("--out parts {TABLES} --checkpoint saved --checkpoint-every 50"),
        );
        crate::signal(child.id(), signal);
        let output = child.wait_with_output().unwrap();
        let step = &json(&mut within(&folder, "--resume saved --steps 0 --check"))["steps"];
        let message = format!(
            "interrupted: at step {step}; to go on, give the same command with `--resume saved`\n"
        );
        assert_eq!(
            (output.status.code(), String::from_utf8(output.stderr).unwrap()),
            (Some(130), message)
        );
        assert_goes_on_as_if_unbroken(&folder);
    }
}

#[cfg(unix)]
#[test]
fn a_disk_that_fills_ends_the_run_and_keeps_the_checkpoint() {
    let folder = TempDir::new().unwrap();
    let arguments =
        format!("--steps 1e12 --out parts {TABLES} --checkpoint saved --checkpoint-every 7");
    let mut limited = Command::new("sh");
    limited
        .current_dir(&folder)
        .arg("-c")
        .arg(format!("ulimit -f 40; exec \"$0\" {arguments}"))
        .arg(crate::UNRULY);
    assert_fails(&mut limited, 1, &["cannot write", "walkers.csv", "free some space"]);
    assert_goes_on_as_if_unbroken(&folder);
}

#[test]
fn a_picture_that_cannot_be_written_costs_no_results() {
    let folder = TempDir::new().unwrap();
    json(&mut within(&folder, "--out out --png out/a.png"));
    let before = read(&folder, "out/metrics.csv");
    assert_fails(
        &mut within(&folder, "--seed 1 --out out --overwrite --png absent/a.png"),
        1,
        &["absent/a.png"],
    );
    assert_fails(
        &mut within(&folder, "--out out --overwrite --png b.png --checkpoint b.png"),
        2,
        &["two options"],
    );
    assert_eq!(read(&folder, "out/metrics.csv"), before);
}

#[test]
#[ignore = "it needs strace"]
fn a_failed_sync_or_close_is_an_error_and_the_run_has_not_ended() {
    for call in ["fdatasync", "close"] {
        let folder = TempDir::new().unwrap();
        let (mut traced, table) = (Command::new("strace"), folder.path().join("out/metrics.csv"));
        traced
            .args(["-f", "-o", "trace", "-e", &format!("inject={call}:error=EDQUOT"), "-P"])
            .arg(table);
        traced.args([crate::UNRULY, "--out", "out"]).current_dir(&folder);
        assert_fails(&mut traced, 1, &["metrics.csv", "free some space"]);
        assert!(
            serde_json::from_slice::<Value>(&read(&folder, "out/run.json")).unwrap()["last_step"]
                .is_null()
        );
    }
}

#[test]
fn each_edge_list_has_its_own_options_and_run_json_repeats_them() {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("timed"), "60:0:1\n90:1:4\n").unwrap();
    fs::write(folder.path().join("plain"), "1:2\n").unwrap();
    let needy = |arguments: &str| within(&folder, &format!("--set fault=needs_ties {arguments}"));
    let files = "--steps 2 --agents 5 --edge-delimiter : --network timed --edge-columns from=2,to=3 --network plain";
    let first = json(&mut needy(&format!("{files} --out out --checkpoint saved")));
    assert_eq!((&first["metrics"]["ties"], &first["metrics"]["walkers"]), (&3.into(), &5.into()));
    let about: Value = serde_json::from_slice(&read(&folder, "out/run.json")).unwrap();
    let arguments = about["arguments"].as_array().unwrap().iter().map(|one| one.as_str().unwrap());
    assert_eq!(json(within(&folder, "").args(arguments))["state_hash"], first["state_hash"]);
    assert_eq!(
        json(&mut needy(&format!("{files} --resume saved")))["state_hash"],
        first["state_hash"]
    );
    assert_fails(&mut needy("--network timed --resume saved"), 2, &["did not start from it"]);

    let sweep =
        |files: &str| within(&folder, &format!("sweep --set fault=needs_ties --out study {files}"));
    assert_fails(&mut needy(""), 2, &["`--network ties=FILE`"]);
    assert_fails(&mut sweep(""), 2, &["`--network ties=FILE`"]);
    json(&mut sweep(files));
    assert_fails(
        &mut sweep(&files.replace("from=2,to=3", "from=3,to=2")),
        2,
        &["another experiment"],
    );
    fs::write(folder.path().join("timed"), "60:0:4\n").unwrap();
    assert_fails(&mut sweep(files), 2, &["has changed"]);
}
