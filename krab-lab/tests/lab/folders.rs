use std::fs;
use std::ops::ControlFlow;

use krab::experiments::{Analysis, Design, Experiment, Goal, Search, Tally};
use krab_core::plugin::front_end::{AnyModel, BuildId};

use super::{experiment, model, model_with, results};
use crate::support::copy_fixture;
use crate::{Scratch, assert_refused};

fn noisy(scratch: &Scratch) -> Experiment {
    experiment(&model_with(&[("noise", "1")]), scratch, "a=0:9:1").series_every(2)
}

#[test]
fn every_kind_goes_on_after_a_break_and_grows() {
    let kinds: [fn(Experiment, u64) -> Tally; 4] = [
        |all, size| all.replicates(size).sweep(&Design::Product).unwrap(),
        |all, size| all.sensitivity(Analysis::Sobol, 4 * size).unwrap().tally,
        |all, size| {
            all.vary("b", "0:1")
                .calibrate(Search::Cmaes, &Goal::Minimum("curve".into()), 13 * size)
                .unwrap()
                .tally
        },
        |all, size| {
            all.vary("b", "0:1")
                .calibrate(Search::Genetic, &Goal::Minimum("curve".into()), 13 * size)
                .unwrap()
                .tally
        },
    ];
    for conduct in kinds {
        let (whole, parts) = (Scratch::new(), Scratch::new());
        let made = conduct(noisy(&whole), 5).made;
        let impatient = |tally: &Tally| {
            if tally.made < 7 { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        };
        let tallies = [
            conduct(noisy(&parts).watch(impatient), 2),
            conduct(noisy(&parts), 2),
            conduct(noisy(&parts), 5),
        ];
        assert_eq!(tallies.each_ref().map(|tally| tally.is_broken_off), [true, false, false]);
        assert_eq!(tallies.iter().map(|tally| tally.made).sum::<u64>(), made);
        assert_eq!(conduct(noisy(&parts), 5).made, 0);
        assert_eq!(results(&parts), results(&whole));
    }
}

#[test]
fn a_damaged_journal_costs_only_time() {
    let scratch = Scratch::new();
    noisy(&scratch).sweep(&Design::Product).unwrap();
    let (right, journal) = (results(&scratch), fs::read(scratch.path("out/journal.bin")).unwrap());
    for place in (0..journal.len()).step_by(journal.len() / 12) {
        let mut flipped = journal.clone();
        flipped[place] ^= 0x40;
        for damaged in [&journal[..place], &flipped] {
            scratch.write("out/journal.bin", damaged);
            assert!(noisy(&scratch).sweep(&Design::Product).unwrap().made > 0);
            assert_eq!(results(&scratch), right);
        }
    }
}

#[test]
fn zeros_after_the_journal_are_cut_and_a_whole_record_never_is() {
    let scratch = Scratch::new();
    noisy(&scratch).sweep(&Design::Product).unwrap();
    let journal = fs::read(scratch.path("out/journal.bin")).unwrap();
    scratch.write("out/journal.bin", [&journal[..], &[0; 100]].concat());
    assert_eq!(noisy(&scratch).sweep(&Design::Product).unwrap().made, 0);

    let strange =
        [&[1, 0, 0, 0][..], &crc32fast::hash(&[7]).to_le_bytes(), &[7], &journal].concat();
    scratch.write("out/journal.bin", &strange);
    assert_refused(noisy(&scratch).sweep(&Design::Product), &["another format"]);
    assert_eq!(fs::read(scratch.path("out/journal.bin")).unwrap(), strange);
}

#[test]
fn a_folder_knows_its_own_parameters_to_the_last_digit() {
    for value in ["1e-24", "1e-30", "3.3333333333333334e-9", "0.10948861729435937"] {
        let (scratch, model) = (Scratch::new(), model_with(&[("b", value)]));
        let sweep = || experiment(&model, &scratch, "a=1").sweep(&Design::Product).unwrap().made;
        assert_eq!([sweep(), sweep()], [1, 0]);
    }
}

#[test]
fn another_experiment_is_refused_and_nothing_is_lost() {
    let scratch = Scratch::new();
    let design = Design::Table(scratch.write("design.csv", "b\n1\n"));
    let ours = || experiment(&model(), &scratch, "a=1,2").replicates(2);
    ours().sweep(&design).unwrap();
    let before = results(&scratch);
    for (other, words) in [
        (experiment(&model(), &scratch, "a=1,3"), "`vary` was \"a=1,2\""),
        (experiment(&model().seed(1), &scratch, "a=1,2"), "`seed` was 0, and is now 1"),
        (experiment(&model_with(&[("n", "3")]), &scratch, "a=1,2"), "`n` was 0"),
        (ours().output("curve:peak"), "`outputs` was none, and is now \"curve_peak\""),
        (ours().series_every(1), "`series_every` was none"),
        (ours().replicates(1), "--replicates 2"),
    ] {
        assert_refused(other.sweep(&design), &[words]);
    }
    assert_refused(
        ours().sensitivity(Analysis::Morris, 2),
        &["`command` was \"sweep\"", "--overwrite"],
    );
    scratch.write("design.csv", "b\n2\n");
    assert_refused(ours().sweep(&design), &["`--design` has changed"]);
    let own = Goal::Target(scratch.write("out/variance.csv", "curve\n1\n"));
    assert_refused(ours().overwrite().calibrate(Search::Random, &own, 1), &["would overwrite it"]);
    fs::remove_file(scratch.path("out/variance.csv")).unwrap();
    assert_eq!(results(&scratch), before);

    assert_eq!(ours().overwrite().sweep(&design).unwrap().made, 4);
    fs::remove_file(scratch.path("out/experiment.json")).unwrap();
    assert_refused(ours().sweep(&design), &["no `experiment.json`"]);
}

#[test]
fn a_model_in_a_library_is_known_by_that_file_and_not_by_the_program() {
    let scratch = Scratch::new();
    let experiment = |build_id| {
        let mut model = AnyModel::new(&model());
        model.set_build_id(build_id);
        Experiment::on_any(model, &scratch.path("out")).vary("a", "1,2")
    };
    let made = |experiment: Experiment| experiment.sweep(&Design::Product).map(|tally| tally.made);
    let [first, second] = [1, 2].map(|crc32| BuildId::File { bytes: 1000, crc32 });
    assert_eq!([made(experiment(first)).unwrap(), made(experiment(first)).unwrap()], [2, 0]);
    assert_refused(made(experiment(second)), &["another build"]);
    assert_refused(made(experiment(BuildId::ThisProgram)), &["another build"]);
    assert_eq!(made(experiment(second).rebuilt()).unwrap(), 0);
}

#[test]
fn only_the_sizes_that_are_not_varied_tell_experiments_apart() {
    let scratch = Scratch::new();
    let sweep = |model| experiment(&model, &scratch, "dim=2,3").sweep(&Design::Product);
    assert_eq!([model(), model().dim(7)].map(|model| sweep(model).unwrap().made), [2, 0]);
    assert_refused(sweep(model().dim_y(100)), &["`dim_y` was none"]);
}

#[test]
fn a_folder_of_version_1_goes_on_with_a_build_that_repeats_it() {
    let (scratch, fresh) = (Scratch::new(), Scratch::new());
    copy_fixture("sweep", &scratch.path("out"));
    let written = scratch.read("out/runs.csv");
    let sweep = |scratch, sign: f64| {
        let twice = move |run: &mut krab::experiments::FinishedRun<'_>| {
            Ok(sign * 2.0 * run.series("curve")?[1].unwrap())
        };
        let all = experiment(
            &model_with(&[("noise", "1"), ("panic_above", "2")]),
            scratch,
            "a=1:3:1 bend=up,flat",
        );
        all.series_every(2).output("curve:peak").custom_output("twice", twice).replicates(2)
    };
    assert_refused(sweep(&scratch, 1.0).sweep(&Design::Product), &["another build", "--rebuilt"]);
    assert_refused(sweep(&scratch, -1.0).rebuilt().sweep(&Design::Product), &["does not repeat"]);
    assert_eq!(sweep(&scratch, 1.0).rebuilt().sweep(&Design::Product).unwrap().made, 6);
    sweep(&fresh, 1.0).sweep(&Design::Product).unwrap();
    assert!(scratch.read("out/runs.csv").starts_with(&written));
    assert_eq!(results(&scratch), results(&fresh));
}
