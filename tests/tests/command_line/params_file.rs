use std::process::Command;

use serde_json::json;
use tempfile::TempDir;

use crate::{assert_fails, json, unruly};

fn with_file(folder: &TempDir, content: &[u8]) -> Command {
    let path = folder.path().join("study.toml");
    std::fs::write(&path, content).unwrap();
    let mut command = unruly("--set stride=5 --params");
    command.arg(path);
    command
}

#[test]
fn the_command_line_wins_over_the_file_however_that_was_saved() {
    let text = "# Gr\u{f6}\u{df}e\nstride = 0x10\nrestlessness = 1\nweights = [\n  1_000, +2e-1,\n]\nstops = true\n";
    let utf_16: Vec<u8> =
        format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let windows_1252: Vec<u8> = text.chars().map(|letter| letter as u8).collect();
    let marked = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let expected = json!({"restlessness": 1.0, "stride": 5, "stops": true, "weights": [1000.0, 0.2], "fault": "none"});
    let folder = TempDir::new().unwrap();
    for content in [text.as_bytes(), &utf_16, &windows_1252, marked.as_bytes()] {
        assert_eq!(json(&mut with_file(&folder, content))["params"], expected);
    }
}

#[test]
fn a_decimal_comma_and_capitals_are_read() {
    let folder = TempDir::new().unwrap();
    assert_eq!(
        json(&mut with_file(&folder, b"Restlessness = 0,25 # low"))["params"]["restlessness"],
        0.25
    );
    assert_fails(&mut with_file(&folder, b"weights = 1,2"), 2, &["line 1"]);
}

#[test]
fn faults_name_the_file_and_the_line() {
    let folder = TempDir::new().unwrap();
    for (content, words) in [
        ("stops = true\n\nrestlessness = 2", ["study.toml, line 3", "from 0 to 1"]),
        ("", ["study.toml", "empty"]),
        ("restlessness = nan", ["line 1", "`nan`"]),
        ("\nstrid = 2", ["line 2", "did you mean `stride`"]),
        ("stride = 1\nstride = 2", ["line 2", "duplicate"]),
        ("restlessness = 1,000", ["line 1", "`rate = 0.5`"]),
        ("fault = panics", ["line 1", "\"word\""]),
        ("[model]\nstride = 2", ["line 1", "`model` is a section"]),
    ] {
        assert_fails(&mut with_file(&folder, content.as_bytes()), 2, &words);
    }
    assert_fails(
        unruly("--params").arg(folder.path().join("lost.toml")),
        2,
        &["lost.toml", "cannot read"],
    );
    assert_fails(unruly("--params").arg(folder.path()), 2, &["cannot read"]);
}
