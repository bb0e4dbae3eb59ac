//! The commands `sweep`, `sensitivity`, `calibrate` and `infer`.

use std::fs;
use std::process::Stdio;

use tempfile::TempDir;

use crate::{assert_fails, json, printed, read, wait_until, within};

fn runs(folder: &TempDir, out: &str) -> Vec<Vec<String>> {
    let text = String::from_utf8(read(folder, &format!("{out}/runs.csv"))).unwrap();
    text.lines().map(|line| line.split(',').map(str::to_owned).collect()).collect()
}

#[test]
fn a_row_repeats_alone() {
    let folder = TempDir::new().unwrap();
    let sweep =
        "sweep --vary restlessness=0.1:0.3:0.1 --vary agents=7,9 --dim 5 --replicates 2 --out out";
    assert!(printed(&mut within(&folder, sweep)).starts_with("unruly sweep: 12 runs"));
    let runs = runs(&folder, "out");
    assert_eq!(
        runs[0].join(" "),
        "run replicate seed restlessness agents walkers mean_x cells state_hash error"
    );
    let [_, _, seed, restlessness, agents, .., hash, _] = &runs[12][..] else { panic!() };
    let alone =
        format!("--seed {seed} --set restlessness={restlessness} --agents {agents} --dim 5");
    assert_eq!(json(&mut within(&folder, &alone))["state_hash"], **hash);
}

#[test]
fn runs_that_panic_or_explode_are_rows_and_the_exit_code_says_so() {
    let folder = TempDir::new().unwrap();
    let sweep = "sweep --vary fault=panics,explodes,none --steps 30 --agent-limit 5000 --out out";
    for _ in 0..2 {
        let output = within(&folder, sweep).output().unwrap();
        let error = String::from_utf8(output.stderr).unwrap();
        assert!(
            output.status.code() == Some(1) && error.starts_with("error: 2 of 3 runs failed"),
            "{error}"
        );
    }
    let errors: Vec<_> = runs(&folder, "out").iter().map(|row| row[8..].join(",")).collect();
    assert!(errors[1].contains("a walker tripped") && errors[2].contains("20000 agents at step 6"));
    assert_eq!(errors[3], "");
}

#[cfg(target_os = "linux")]
#[test]
fn a_run_that_fills_the_memory_is_the_same_row_on_any_threads() {
    let folder = TempDir::new().unwrap();
    for threads in [1, 2] {
        let sweep = format!("sweep {threads} 5 10 99 --vary fault=explodes,none --out {threads}");
        assert_eq!(
            crate::in_800_mb(&sweep).current_dir(&folder).output().unwrap().status.code(),
            Some(1)
        );
    }
    let rows = runs(&folder, "1");
    assert!(
        rows == runs(&folder, "2")
            && rows[1][8].contains("outgrew the memory")
            && rows[2][8].is_empty()
    );
}

#[cfg(unix)]
#[test]
fn the_same_command_finishes_after_signals() {
    let folder = TempDir::new().unwrap();
    let sweep = |out: &str| {
        within(
            &folder,
            &format!("sweep 2 300 20 20 --vary stride=1:5 --replicates 60 --series --out {out}"),
        )
    };
    let size =
        || fs::metadata(folder.path().join("parts/journal.bin")).map_or(0, |about| about.len());
    for (signal, code) in [("KILL", None), ("INT", Some(130)), ("KILL", None)] {
        let (before, mut child) = (size(), sweep("parts").stderr(Stdio::null()).spawn().unwrap());
        wait_until(|| size() > before + 1000);
        crate::signal(child.id(), signal);
        assert_eq!(child.wait().unwrap().code(), code);
    }
    let rest = sweep("parts").arg("--json").output().unwrap();
    let made = serde_json::from_slice::<serde_json::Value>(&rest.stdout).unwrap()["made"]
        .as_u64()
        .unwrap();
    assert!((1..300).contains(&made) && json(&mut sweep("whole"))["made"] == 300);
    for table in ["runs.csv", "series.csv", "summary.csv"] {
        assert!(
            read(&folder, &format!("parts/{table}")) == read(&folder, &format!("whole/{table}")),
            "{table}"
        );
    }
}

#[test]
fn a_changed_program_is_refused() {
    let (folder, sweep) = (TempDir::new().unwrap(), "sweep --vary stride=1,2 --out out");
    json(&mut within(&folder, sweep));
    let about = String::from_utf8(read(&folder, "out/experiment.json")).unwrap();
    assert!(about.contains(&format!("\"bytes\": {}", fs::metadata(crate::UNRULY).unwrap().len())));
    fs::write(
        folder.path().join("out/experiment.json"),
        about.replace("\"bytes\": ", "\"bytes\": 1"),
    )
    .unwrap();
    assert_fails(&mut within(&folder, sweep), 2, &["another build"]);
    assert_eq!(json(within(&folder, sweep).arg("--rebuilt"))["made"], 0);
}

#[test]
fn sensitivity_and_calibration_report_what_they_find() {
    let folder = TempDir::new().unwrap();
    let found = json(&mut within(
        &folder,
        "sensitivity --vary dim=2:9 --vary stride=1:3 --metric cells --samples 16 --out s",
    ));
    let total =
        |name: &str| found["outputs"]["cells"]["indices"][name]["total"]["value"].as_f64().unwrap();
    assert!(total("dim") > 0.5 && total("stride") == 0.0 && total("seed") == 0.0);

    fs::write(folder.path().join("target.csv"), "step,cells\n6,49\n").unwrap();
    let fit = "calibrate --vary dim=2:9 --set stride=2 --target target.csv --method genetic --budget 20 --out c";
    assert_eq!(json(&mut within(&folder, fit))["best"]["dim"], 7);
    assert_eq!(json(&mut within(&folder, "--params c/best.toml"))["params"]["stride"], 2);
    assert_fails(
        &mut within(&folder, "sweep --params c/best.toml --out c --overwrite"),
        2,
        &["would overwrite it"],
    );
}

#[test]
fn bad_experiments_exit_with_2() {
    let folder = TempDir::new().unwrap();
    let cases: &[(&str, &[&str])] = &[
        ("sweep --vary stride=1:2:0 --out out", &["stride", "step is 0"]),
        ("sweep --vary stride=1,2", &["--out"]),
        ("--seed 3 sweep --out out", &["put it first"]),
        ("sweep --vary stride=1,2 --set stride=3 --out out", &["both --set and --vary"]),
        ("sweep --vary stride=1,2 --samples 3 --out out", &["--replicates"]),
        ("sweep --design latn --out out", &["`latn`", "`latin`"]),
        ("sweep --design latin --out out", &["--samples"]),
        ("sweep --replicates 1e9 --out out", &["from 1 to 10000000"]),
        ("sweep --vary stride=1:100 --replicates 1e7 --out out", &["1000000000 runs"]),
        ("sensitivity --vary stride=1:3 --samples 1e6 --out out", &["65536"]),
        ("calibrate --vary stride=1:3 --target none.csv --out out", &["none.csv"]),
    ];
    cases
        .iter()
        .for_each(|(arguments, words)| assert_fails(&mut within(&folder, arguments), 2, words));
    assert!(!folder.path().join("out").exists());
}

#[cfg(unix)]
#[test]
fn an_inference_on_dated_data_survives_being_killed() {
    let folder = TempDir::new().unwrap();
    fs::write(
        folder.path().join("data.csv"),
        "date,cells\n2026-03-04,230\n2026-03-11,NA\n2026-03-21,370\n",
    )
    .unwrap();
    let infer = |threads: u8, out: &str| {
        let fit = "--vary restlessness=0:1 --prior restlessness=normal:0.5:0.3 --target data.csv --likelihood poisson";
        within(
            &folder,
            &format!(
                "infer {threads} 60 20 20 --start-date 2026-03-01 {fit} --budget 400 --json --out {out}"
            ),
        )
    };
    let size =
        || fs::metadata(folder.path().join("parts/journal.bin")).map_or(0, |about| about.len());
    for _ in 0..2 {
        let (before, mut child) =
            (size(), infer(2, "parts").stderr(Stdio::null()).spawn().unwrap());
        wait_until(|| size() > before + 15_000);
        crate::signal(child.id(), "KILL");
        assert_eq!(child.wait().unwrap().code(), None);
    }
    let [parts, whole] = [infer(3, "parts"), infer(1, "whole")].map(|mut command| {
        serde_json::from_slice::<serde_json::Value>(&command.output().unwrap().stdout).unwrap()
    });
    assert!((1..400).contains(&parts["made"].as_u64().unwrap()) && whole["made"] == 400);
    assert!(
        parts["posterior"]["restlessness"]["median"].is_f64()
            && parts["posterior"] == whole["posterior"]
    );
    for table in ["runs.csv", "posterior.csv", "summary.csv", "bands.csv", "plot.svg"] {
        assert!(
            read(&folder, &format!("parts/{table}")) == read(&folder, &format!("whole/{table}")),
            "{table}"
        );
    }
}

#[test]
fn the_options_of_ensembles_and_calendars_reach_the_tables() {
    let folder = TempDir::new().unwrap();
    let sweep = "sweep 1 3 5 2 --vary stride=1,2 --metric walkers --only-outputs --series --varied-columns --keep-agents --out out";
    json(within(&folder, sweep).args(["--start-date", "2026-01-31", "--step-length", "1 month"]));
    let text = |name: &str| String::from_utf8(read(&folder, &format!("out/{name}"))).unwrap();
    assert!(text("series.csv").starts_with(
        "run,stride,step,date,walkers,after_stop\n0,1,0,2026-01-31,3,false\n0,1,1,2026-02-28,3,"
    ));
    assert!(
        text("tables/walkers.csv").starts_with("run,stride,step,date,id,x,y\n0,1,2,2026-03-31,0,")
    );
    assert_fails(&mut within(&folder, "--start-date 03/04/2026"), 2, &["ambiguous"]);
    assert_fails(&mut within(&folder, "--step-length 1h"), 2, &["--start-date"]);
}
