//! The shared command line, run as a process.

mod changes;
mod data;
mod experiments;
mod failures;
mod mistakes;
#[cfg(feature = "mpi")]
mod mpi;
mod options;
mod params_file;
#[cfg(feature = "trace_tracy")]
mod tracy;

use std::process::{Command, Output};
use std::time::{Duration, Instant};

use serde_json::Value;
use tempfile::TempDir;

const UNRULY: &str = env!("CARGO_BIN_EXE_unruly");

fn unruly(arguments: &str) -> Command {
    let mut command = Command::new(UNRULY);
    command.args(arguments.split_whitespace()).env_remove("RUST_BACKTRACE");
    command
}

fn within(folder: &TempDir, arguments: &str) -> Command {
    let mut command = unruly(arguments);
    command.current_dir(folder);
    command
}

#[cfg(target_os = "linux")]
fn in_800_mb(arguments: &str) -> Command {
    let mut shell = Command::new("sh");
    shell.args(["-c", "ulimit -v 800000 && exec \"$@\"", "sh", UNRULY]).args(arguments.split(' '));
    shell
}

fn read(folder: &TempDir, name: &str) -> Vec<u8> {
    std::fs::read(folder.path().join(name)).unwrap()
}

/// Gives up after a minute, so that the test goes on to end what it has started.
fn wait_until(mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() && start.elapsed().as_secs() < 60 {
        std::thread::sleep(Duration::from_millis(1));
    }
}

#[cfg(unix)]
fn signal(process: u32, signal: &str) {
    Command::new("sh").arg("-c").arg(format!("kill -{signal} {process}")).status().unwrap();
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
