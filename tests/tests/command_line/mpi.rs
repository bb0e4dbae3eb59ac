//! Real processes under the `mpiexec` of MPICH or Open MPI, on this host alone.

use std::fs;
use std::process::{Child, Command, Stdio};

use tempfile::TempDir;

use crate::{UNRULY, assert_fails, json, read, wait_until};

const FLAGSHIPS: &str = env!("CARGO_BIN_EXE_flagships");

fn is_open_mpi() -> bool {
    !String::from_utf8(Command::new("mpiexec").arg("--version").output().unwrap().stdout)
        .unwrap()
        .contains("HYDRA")
}

/// With 0 ranks, it runs without a launcher.
fn launch(folder: &TempDir, ranks: usize, program: &str, arguments: &str) -> Command {
    let mut command = Command::new(if ranks == 0 { program } else { "mpiexec" });
    if ranks > 0 {
        let on_this_host = match is_open_mpi() {
            true => {
                "--allow-run-as-root --oversubscribe --mca pml ob1 --mca btl self,sm --prtemca prte_if_include lo"
            }
            false => "-launcher fork -iface lo",
        };
        command.args(on_this_host.split(' ')).args(["-n", &ranks.to_string(), program]);
    }
    command.args(arguments.split_whitespace()).current_dir(folder);
    command.env("UCX_TLS", "self,sm").env_remove("RUST_BACKTRACE");
    command
}

#[test]
fn the_flagships_give_one_answer_on_any_ranks() {
    for (model, sizes, tables) in
        [("flockers", "1 2000 139", ["metrics", "birds"]), ("", "1 6000 151", ["metrics", "sheep"])]
    {
        let folder = TempDir::new().unwrap();
        let run = |ranks, more: &str| {
            json(launch(&folder, ranks, FLAGSHIPS, &format!("{sizes} {more}")).env("MODEL", model))
        };
        let whole = run(0, "26 --agents-every 13 --out 0");
        for ranks in [1, 2, 3, 5] {
            let split = run(ranks, &format!("26 --agents-every 13 --out {ranks}"));
            assert_eq!(split["ranks"], ranks);
            ["state_hash", "metrics", "agent_steps"]
                .iter()
                .for_each(|field| assert_eq!(split[field], whole[field]));
            assert!(tables.iter().all(|name| read(&folder, &format!("{ranks}/{name}.csv"))
                == read(&folder, &format!("0/{name}.csv"))));
        }
        run(3, "9 --checkpoint saved");
        run(0, "17 --resume saved --checkpoint saved");
        assert_eq!(run(2, "26 --resume saved")["state_hash"], whole["state_hash"]);
    }
}

#[test]
fn an_experiment_has_the_same_tables() {
    let folder = TempDir::new().unwrap();
    for ranks in [0, 3] {
        let sweep = format!(
            "sweep 1 200 30 300 --vary wolf_gain=10:30:5 --replicates 4 --series --out {ranks}"
        );
        assert_eq!(json(&mut launch(&folder, ranks, FLAGSHIPS, &sweep))["made"], 20);
    }
    assert!(
        ["runs.csv", "series.csv"]
            .iter()
            .all(|name| read(&folder, &format!("0/{name}")) == read(&folder, &format!("3/{name}")))
    );
}

#[test]
fn an_inference_has_the_same_tables() {
    let folder = TempDir::new().unwrap();
    std::fs::write(folder.path().join("data.csv"), "step,sheep\n5,150\n10,170\n").unwrap();
    for ranks in [0, 3] {
        let infer = format!(
            "infer 1 200 30 10 --vary sheep_reproduce=0:0.5 --target data.csv --budget 300 --out {ranks}"
        );
        assert!(launch(&folder, ranks, FLAGSHIPS, &infer).output().unwrap().status.success());
    }
    for name in ["runs.csv", "posterior.csv", "bands.csv"] {
        assert!(
            read(&folder, &format!("0/{name}")) == read(&folder, &format!("3/{name}")),
            "{name}"
        );
    }
}

#[test]
fn an_error_is_reported_once() {
    let folder = TempDir::new().unwrap();
    for (arguments, code, words) in [
        ("--set fault=panics", 1, "a walker tripped"),
        ("--set fault=depends_on_rows", 2, "raw `Query`"),
        ("1 5 2", 2, "too small for 3 ranks"),
        ("--png a.png", 2, "--png needs the whole world"),
        ("--out /dev/null/out", 1, "cannot write"),
        ("--threads many", 2, "'many'"),
        ("--params /dev/stdin", 2, "plain file"),
        (
            &format!("--seed 1 : -n 1 {UNRULY} --seed 2"),
            2,
            "ranks 0 and 3 were given different jobs",
        ),
        (&format!(": -n 1 {UNRULY} --bad"), 2, "rank 3: unexpected argument"),
    ] {
        let mut command = launch(&folder, 3, UNRULY, arguments);
        assert_fails(&mut command, code, &[words]);
        assert_eq!(
            String::from_utf8(command.output().unwrap().stderr).unwrap().matches("error: ").count(),
            1
        );
    }
}

/// The processes that `launcher` has started and that run the model.
fn ranks_of(launcher: &Child) -> Vec<u32> {
    let children = |id: u32| {
        let list = fs::read_to_string(format!("/proc/{id}/task/{id}/children")).unwrap();
        Vec::from_iter(list.split_whitespace().map(|child| child.parse::<u32>().unwrap()))
    };
    // MPICH has a proxy between the launcher and the ranks.
    let direct = children(launcher.id());
    if is_open_mpi() { direct } else { direct.into_iter().flat_map(children).collect() }
}

#[test]
fn a_signal_to_one_rank_ends_the_job_and_the_checkpoint_is_whole() {
    for (signal, rank) in [("KILL", 1), ("KILL", 0), ("TERM", 2)] {
        let folder = TempDir::new().unwrap();
        let mut endless =
            launch(&folder, 3, UNRULY, "1 500 30 1e12 --checkpoint saved --checkpoint-every 2");
        let mut job = endless.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        wait_until(|| folder.path().join("saved").exists());
        crate::signal(ranks_of(&job)[rank], signal);
        wait_until(|| job.try_wait().unwrap().is_some());
        job.kill().unwrap();
        let code = job.wait().unwrap().code().expect("the job has ended by itself");
        assert!(code != 0 && (code == 130) == (signal == "TERM"), "{code}");
        let steps =
            json(&mut launch(&folder, 0, UNRULY, "--resume saved --steps 0 --check"))["steps"]
                .as_u64()
                .unwrap()
                + 3;
        let [resumed, whole] = ["--resume saved", ""].map(|start| {
            json(&mut launch(&folder, 0, UNRULY, &format!("1 500 30 {steps} {start}")))
        });
        assert_eq!(resumed["state_hash"], whole["state_hash"]);
    }
}

#[test]
fn a_launcher_of_another_mpi_is_refused() {
    let [rank, size] = if is_open_mpi() {
        ["PMI_RANK", "PMI_SIZE"]
    } else {
        ["OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"]
    };
    let folder = TempDir::new().unwrap();
    assert_fails(
        launch(&folder, 0, UNRULY, "").env(rank, "0").env(size, "4"),
        1,
        &["4 processes", "only this one"],
    );
}

#[test]
fn ranks_share_only_the_cores_that_they_have_in_common() {
    let (folder, cores) =
        (TempDir::new().unwrap(), std::thread::available_parallelism().unwrap().get());
    let threads = |second_on: &str| {
        let on = |cores: &str| format!("-c {cores} {UNRULY} 0 --json");
        let all = format!("0-{}", cores - 1);
        let ranks = format!(
            "{} : -n 1 taskset {}",
            on(&all),
            on(if second_on == "all" { &all } else { second_on })
        );
        let report = crate::printed(&mut launch(&folder, 1, "taskset", &ranks));
        serde_json::from_str::<serde_json::Value>(&report).unwrap()["threads"].clone()
    };
    assert_eq!(threads("all"), (cores / 2).max(1));
    assert_eq!(threads("0"), cores);
}
