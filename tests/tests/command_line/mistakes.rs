//! Commands that run, but not as their user thinks, and numbers beyond a limit.

use std::process::Command;

use tempfile::TempDir;

use crate::{assert_fails, unruly, within};

/// What a command that succeeds prints on standard error.
fn warnings(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stderr).unwrap()
}

#[test]
fn a_population_that_the_model_never_reads_gets_a_warning() {
    let folder = TempDir::new().unwrap();
    for (arguments, is_warned) in [
        ("1 9", true),
        ("1 0 5", false),
        ("1 50 5", false),
        ("sweep --vary agents=3,4 --out out", true),
    ] {
        let printed = warnings(within(&folder, arguments).args(["--set", "fault=ignores_agents"]));
        assert_eq!(printed.contains("warning: NUM_AGENTS has no effect"), is_warned, "{arguments}");
    }
}

#[test]
fn processes_that_a_launcher_has_not_connected_get_a_warning() {
    let with_tasks = |count| warnings(unruly("").env("SLURM_STEP_NUM_TASKS", count));
    assert!(with_tasks("4").starts_with("warning: each process runs on its own"));
    assert_eq!(with_tasks("1"), "");
}

#[test]
fn a_refused_number_is_told_the_limit_that_it_breaks() {
    for (arguments, words) in [
        ("calibrate --vary stride=1:3 --target t --out out --budget 1e18", "from 1 to 10000000\n"),
        ("--seed 1e18", "in plain digits"),
        ("--set weights=1,inf", "finite"),
    ] {
        assert_fails(&mut unruly(arguments), 2, &[words]);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_signal_ends_an_experiment_while_it_reads() {
    let folder = TempDir::new().unwrap();
    std::fs::write(
        folder.path().join("design.csv"),
        format!("stride\n{}", "1\n".repeat(5_000_000)),
    )
    .unwrap();
    let mut child = within(&folder, "sweep --design design.csv --out out").spawn().unwrap();
    let descriptors = || std::fs::read_dir(format!("/proc/{}/fd", child.id())).unwrap().flatten();
    crate::wait_until(|| {
        descriptors()
            .flat_map(|one| one.path().read_link())
            .any(|file| file.ends_with("design.csv"))
    });
    crate::signal(child.id(), "TERM");
    assert_eq!(
        (child.wait().unwrap().code(), folder.path().join("out").exists()),
        (Some(130), false)
    );
}
