use serde_json::json;

use crate::{json, printed, unruly};

#[test]
fn json_has_every_field() {
    let report =
        json(&mut unruly("3 20 7 5 --seed 9 --dim-y 2 --set weights=3,4e1 --set stride=2"));
    let fields: Vec<_> = report.as_object().unwrap().keys().map(String::as_str).collect();
    let expected = "model seed threads ranks bytes_sent steps agent_steps setup_seconds step_seconds state_hash params metrics phases";
    assert_eq!(fields.join(" "), expected);
    let settings = ["model", "seed", "threads", "steps", "agent_steps"].map(|field| &report[field]);
    assert_eq!(json!(settings), json!(["unruly", 9, 3, 5, 100]));
    let params = json!({"restlessness": 0.7, "stride": 2, "stops": false, "weights": [3.0, 40.0], "fault": "none"});
    assert_eq!(report["params"], params);
    assert_eq!(
        (&report["metrics"]["walkers"], &report["metrics"]["cells"]),
        (&json!(20), &json!(14))
    );
    assert!(u64::from_str_radix(report["state_hash"].as_str().unwrap(), 16).is_ok());
    let in_phases: f64 =
        report["phases"].as_object().unwrap().values().map(|spent| spent.as_f64().unwrap()).sum();
    assert!(
        report["phases"]["wander"].is_f64()
            && in_phases <= report["step_seconds"].as_f64().unwrap()
    );
}

#[test]
fn positionals_names_and_defaults_agree() {
    let hash = |arguments| json(&mut unruly(arguments))["state_hash"].clone();
    for same in [
        "1",
        "0 50",
        "8 5e1 10 6",
        "--steps 6 --dim 10 --agents 50 --threads 2",
        "2 --vectors scalar",
    ] {
        assert_eq!(hash(same), hash(""), "{same}");
    }
    for other in ["1 51", "1 50 11", "1 50 10 7", "--seed 1", "--dim-y 11", "--set stride=2"] {
        assert_ne!(hash(other), hash(""), "{other}");
    }
    assert_eq!(
        json(&mut unruly("0"))["threads"],
        std::thread::available_parallelism().unwrap().get()
    );
}

#[test]
fn the_smallest_runs_end_cleanly() {
    let nobody = json(&mut unruly("2 0 1 3"));
    assert_eq!(
        (&nobody["steps"], &nobody["metrics"]),
        (&json!(3), &json!({"walkers": 0, "mean_x": null, "cells": 1}))
    );
    assert!(
        printed(&mut unruly("2 5 1 0 --profile"))
            .contains("0.0 steps and 0.0 agent-steps per second")
    );
    assert_eq!(json(&mut unruly("--set stops=true"))["steps"], 4);
}

#[test]
fn the_summary_gives_the_seed_the_rates_the_metrics_and_on_request_the_profile() {
    let summary = printed(&mut unruly("2 --seed 77"));
    for part in
        ["seed 77", "2 threads", "6 steps in", "agent-steps per second", "state hash", "mean_x"]
    {
        assert!(summary.contains(part), "`{part}` is not in: {summary}");
    }
    let profile = printed(&mut unruly("--profile"));
    for row in [
        "\nset-up: ",
        "\nwander ",
        "\nrebuild walkers bags ",
        "\nsettle ",
        "\nfinal hash ",
        "\nfinal metrics ",
    ] {
        assert!(profile.contains(row) && !summary.contains(row));
    }
}

#[test]
fn the_profile_adds_up_and_tells_passes_of_one_task_from_those_of_many() {
    let figures = |arguments: &str, name: &str| {
        let profile = printed(&mut unruly(arguments));
        let rows =
            profile.lines().skip_while(|line| !line.ends_with("one thread")).skip(1).map(|line| {
                let numbers = line.split_whitespace().rev().take(3);
                (
                    line,
                    Vec::from_iter(
                        numbers.map(|number| number.trim_end_matches('%').parse::<f64>().unwrap()),
                    ),
                )
            });
        assert!(
            (rows.clone().map(|(_, row)| row[1]).sum::<f64>() - 200.0).abs() < 1.0,
            "{profile}"
        );
        rows.into_iter().find(|(line, _)| line.starts_with(name)).unwrap().1[0]
    };
    assert_eq!(figures("2 100 --profile", "wander"), 100.0);
    assert!(figures("2 50000 --profile", "wander") < 100.0);
}

#[test]
fn help_lists_the_parameters() {
    let help = printed(&mut unruly("--help"));
    for part in [
        "[NUM_THREADS] [NUM_AGENTS] [DIM_X] [STEPS]",
        "[default: 50]",
        "restlessness = 0.7",
        "The chance to move.",
        "depends_on_rows",
    ] {
        assert!(help.contains(part), "`{part}` is not in: {help}");
    }
}

#[test]
fn check_passes_a_sound_model() {
    assert!(printed(&mut unruly("3 5000 --check")).contains("3 threads with shuffled rows agree"));
    assert_eq!(
        json(&mut unruly("1 --check")),
        json!({"model": "unruly", "seed": 0, "threads": 2, "steps": 6, "differs_after": null})
    );
}

#[test]
fn pictures_go_beside_the_tables_and_change_nothing() {
    let folder = tempfile::TempDir::new().unwrap();
    let pictures = "--out out --png out/a.png --gif a.gif --plot a.svg --replay a.html --every 2";
    let drawn = json(unruly(pictures).current_dir(&folder));
    assert_eq!(drawn["state_hash"], json(&mut unruly(""))["state_hash"]);
    let starts: [(_, &[u8]); 4] = [
        ("out/a.png", b"\x89PNG"),
        ("a.gif", b"GIF89a"),
        ("a.svg", b"<svg"),
        ("a.html", b"<!doctype"),
    ];
    for (name, start) in starts {
        assert!(std::fs::read(folder.path().join(name)).unwrap().starts_with(start), "{name}");
    }
    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let port = taken.local_addr().unwrap().port().to_string();
    crate::assert_fails(unruly("--view").arg(&port), 2, &[&port, "another port"]);
}
