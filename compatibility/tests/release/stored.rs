//! The files in `stored`, each made by the command that the test goes on with.

use std::fs;
use std::path::{Path, PathBuf};

use crate::{Outcome, command, scratch};

/// Each with the state hash after 40 steps.
const MODELS: [(&str, &str); 3] = [
    ("crowd", "a1d849c0e9ab392a"),
    ("epidemic", "82e26ffc8e5f2ac9"),
    ("market", "b95a60ea475d1910"),
];
const RUN: &str = "2 100 24 --seed 3 --params params.toml";
const RECORD: &str = "--every 5 --agents-every 20 --fields-every 20";

fn copy(from: &Path, to: &Path) -> Outcome {
    fs::create_dir_all(to)?;
    for entry in fs::read_dir(from)? {
        let (entry, to) = entry.map(|entry| (entry.path(), to.join(entry.file_name())))?;
        if entry.is_dir() { copy(&entry, &to)? } else { _ = fs::copy(entry, to)? }
    }
    Ok(())
}

fn copy_of(model: &str, test: &str) -> Outcome<PathBuf> {
    let folder = scratch(&format!("{model}-{test}"))?;
    copy(&Path::new(env!("CARGO_MANIFEST_DIR")).join("stored").join(model), &folder)?;
    Ok(folder)
}

#[test]
fn a_checkpoint_goes_on_with_its_tables_to_the_same_state() -> Outcome {
    for (model, hash) in MODELS {
        let folder = copy_of(model, "run")?;
        let resumed = format!(
            "{RUN} --steps 40 {RECORD} --out out --checkpoint run.krab --resume run.krab --json"
        );
        assert!(command(model, &folder, &resumed)?.contains(hash), "{model}");
        assert!(
            command(model, &folder, &format!("{RUN} --steps 40 {RECORD} --out whole"))?
                .contains(hash)
        );
        for table in fs::read_dir(folder.join("whole"))? {
            let table = table?;
            if table.path().extension().is_some_and(|end| end == "csv") {
                let continued = fs::read_to_string(folder.join("out").join(table.file_name()))?;
                assert_eq!(continued, fs::read_to_string(table.path())?);
            }
        }
    }
    Ok(())
}

#[test]
fn an_experiment_makes_only_the_runs_that_it_lacks() -> Outcome {
    let studies = [
        (
            "crowd",
            "sweep --vary door_width=1:3:1 --metric step,stopped,flow:sum --series --every 20 --replicates",
            2,
            3,
        ),
        (
            "epidemic",
            "sensitivity --vary home_risk=0:0.5 --metric infectious:peak --samples",
            4,
            16,
        ),
        (
            "market",
            "calibrate --vary cost=0:500 --target out/metrics.csv --metric price --method genetic --budget",
            8,
            8,
        ),
    ];
    for (model, study, size, lacking) in studies {
        let folder = copy_of(model, "study")?;
        let conduct = |size| {
            let arguments = format!("{study} {size} {RUN} --steps 40 --out study --rebuilt --json");
            command(model, &folder, &arguments).map(|json| json.replace(' ', ""))
        };
        let runs = || fs::read_to_string(folder.join("study/runs.csv"));
        let before = runs()?;
        assert!(conduct(size)?.contains("\"made\":0,"), "{model}");
        assert_eq!(runs()?, before);
        let more = if model == "crowd" { size + 1 } else { 2 * size };
        assert!(conduct(more)?.contains(&format!("\"made\":{lacking},")), "{model}");
    }
    Ok(())
}
