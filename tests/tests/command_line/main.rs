//! The shared command line, run as a process.

mod data;
mod failures;
mod options;
mod params_file;
#[cfg(feature = "trace_tracy")]
mod tracy;

use std::process::{Command, Output};

use serde_json::Value;

const UNRULY: &str = env!("CARGO_BIN_EXE_unruly");

fn unruly(arguments: &str) -> Command {
    let mut command = Command::new(UNRULY);
    command.args(arguments.split_whitespace()).env_remove("RUST_BACKTRACE");
    command
}

/// What a run that succeeds prints.
#[track_caller]
fn printed(command: &mut Command) -> String {
    let Output { status, stdout, stderr } = command.output().unwrap();
    assert_eq!((status.code(), String::from_utf8_lossy(&stderr).as_ref()), (Some(0), ""));
    String::from_utf8(stdout).unwrap()
}

#[track_caller]
fn json(command: &mut Command) -> Value {
    serde_json::from_str(&printed(command.arg("--json"))).unwrap()
}

/// Asserts one error with these words, no results, and no raw panic.
#[track_caller]
fn assert_fails(command: &mut Command, code: i32, words: &[&str]) {
    let Output { status, stdout, stderr } = command.output().unwrap();
    let error = String::from_utf8(stderr).unwrap();
    assert_eq!((status.code(), stdout.len()), (Some(code), 0), "{command:?}: {error}");
    assert!(error.starts_with("error: ") && !error.contains("panicked at"), "{error}");
    for word in words {
        assert!(error.contains(word), "`{word}` is not in: {error}");
    }
}
