//! The files in `stored`, each made by the command that the test goes on with.

use std::fs;
use std::path::Path;
use std::process::Command;

use tempfile::TempDir;

type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

/// A copy of one model's stored files.
struct Stored {
    model: &'static str,
    folder: TempDir,
}

impl Stored {
    fn of(model: &'static str) -> Outcome<Self> {
        let folder = TempDir::new()?;
        let stored = Path::new(env!("CARGO_MANIFEST_DIR")).join("stored").join(model);
        for file in files(&stored)? {
            let copy = folder.path().join(&file);
            fs::create_dir_all(copy.parent().ok_or("no folder")?)?;
            fs::copy(stored.join(file), copy)?;
        }
        Ok(Self { model, folder })
    }

    /// Runs the model's command line among the files, and gives its JSON without spaces.
    fn run(&self, arguments: &str) -> Outcome<String> {
        let mut program = Command::new(env!("CARGO_BIN_EXE_second-release"));
        program.env("MODEL", self.model).current_dir(&self.folder);
        let ended = program.args(arguments.split_whitespace()).arg("--json").output()?;
        assert!(ended.status.success(), "{arguments}: {}", String::from_utf8_lossy(&ended.stderr));
        Ok(String::from_utf8(ended.stdout)?.replace(' ', ""))
    }

    /// The names and the texts of the tables in a folder.
    fn tables(&self, folder: &str) -> Outcome<Vec<(String, String)>> {
        let folder = self.folder.path().join(folder);
        let names = files(&folder)?.into_iter().filter(|name| name.ends_with(".csv"));
        names.map(|name| Ok((name.clone(), fs::read_to_string(folder.join(name))?))).collect()
    }
}

/// The paths of all files below a folder, from there and in order.
fn files(folder: &Path) -> Outcome<Vec<String>> {
    let mut found = Vec::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().into_owned();
        if entry.path().is_dir() {
            found.extend(files(&entry.path())?.iter().map(|file| format!("{name}/{file}")));
        } else {
            found.push(name);
        }
    }
    found.sort();
    Ok(found)
}

/// Each run was saved at step 20, after one change of a parameter and before another.
#[test]
fn a_checkpoint_goes_on_with_its_tables_and_its_changes() -> Outcome {
    let runs = [
        (
            "culture",
            "--dim 8 --set traits=4 --set-at 10:schedule=parallel --set-at 30:schedule=plain",
            "bff5c8fc1fcbc3ae",
        ),
        (
            "cooperation",
            "--agents 60 --params params.json --set-at 10:rewiring=0.5 --set-at 30:fine=2",
            "3e86d96726a00d51",
        ),
    ];
    for (model, start, hash) in runs {
        let stored = Stored::of(model)?;
        let resumed = stored.run("--steps 40 --out out --checkpoint run.krab --resume run.krab")?;
        assert!(resumed.contains(hash), "{resumed}");
        let whole = stored
            .run(&format!("{start} --seed 3 --steps 40 --every 5 --agents-every 20 --out whole"))?;
        assert!(whole.contains(hash), "{whole}");
        assert_eq!(stored.tables("out")?, stored.tables("whole")?);
    }
    Ok(())
}

#[test]
fn an_experiment_makes_only_the_runs_that_it_lacks() -> Outcome {
    let studies = [
        (
            "culture",
            "sweep --dim 4 --steps 6 --vary traits=2,3 --series --every 3 --keep-tables --keep-agents --varied-columns --replicates",
            [2, 3],
            2,
        ),
        (
            "cooperation",
            "infer --agents 60 --steps 12 --params params.json --vary first_share=0:1 --target observed.csv --metric cooperation --budget",
            [100, 200],
            100,
        ),
    ];
    for (model, study, [size, larger], lacking) in studies {
        let stored = Stored::of(model)?;
        let before = stored.tables("study")?;
        assert!(
            stored.run(&format!("{study} {size} --out study --rebuilt"))?.contains("\"made\":0,")
        );
        assert_eq!(stored.tables("study")?, before);
        let continued = stored.run(&format!("{study} {larger} --out study --rebuilt"))?;
        assert!(continued.contains(&format!("\"made\":{lacking},")), "{continued}");
        stored.run(&format!("{study} {larger} --out whole"))?;
        assert_eq!(stored.tables("study")?, stored.tables("whole")?);
    }
    Ok(())
}

#[test]
fn a_sweep_draws_from_a_stored_posterior() -> Outcome {
    let stored = Stored::of("cooperation")?;
    let sweep = "sweep --agents 60 --steps 2 --posterior study/posterior.csv --vary fine=0,1 --replicates 3 --out drawn";
    assert!(stored.run(sweep)?.contains("\"made\":6,\"failed\":0,"));
    Ok(())
}
