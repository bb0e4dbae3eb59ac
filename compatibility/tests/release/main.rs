//! What users wrote and stored with the first release.

mod crowd;
mod epidemic;
mod market;
mod stored;
mod tools;

use std::path::{Path, PathBuf};

type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

/// An empty folder for one test.
fn scratch(name: &str) -> Outcome<PathBuf> {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("release").join(name);
    if folder.exists() {
        std::fs::remove_dir_all(&folder)?;
    }
    std::fs::create_dir_all(&folder)?;
    Ok(folder)
}

/// Runs a model's command line in `folder`, and gives what it prints.
fn command(model: &str, folder: &Path, arguments: &str) -> Outcome<String> {
    let mut program = std::process::Command::new(env!("CARGO_BIN_EXE_compatibility"));
    let ended = program
        .env("MODEL", model)
        .current_dir(folder)
        .args(arguments.split_whitespace())
        .output()?;
    assert!(ended.status.success(), "{arguments}: {}", String::from_utf8_lossy(&ended.stderr));
    Ok(String::from_utf8(ended.stdout)?)
}
