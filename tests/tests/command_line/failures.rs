use crate::{assert_fails, unruly};

#[test]
fn bad_arguments_exit_with_2_and_name_the_way_out() {
    let cases: &[(&str, &[&str])] = &[
        ("-1", &["NUM_THREADS", "0 to 1024"]),
        ("1000000", &["NUM_THREADS", "0 to 1024"]),
        ("2 -5", &["'-5'", "NUM_AGENTS"]),
        ("2 many", &["'many'", "NUM_AGENTS", "whole number"]),
        ("2 1e15", &["NUM_AGENTS", "1000000000"]),
        ("2 5 0", &["DIM_X", "from 1"]),
        ("2 5 NaN", &["'NaN'", "DIM_X"]),
        ("2 5 5 1.5", &["STEPS", "whole number"]),
        ("2 5 5 5 5", &["unexpected argument"]),
        ("2 --threads 3", &["--threads"]),
        ("--seed -1", &["--seed"]),
        ("--dim-y 0", &["--dim-y"]),
        ("2 5 1000000", &["1000000 by 1000000", "limit"]),
        ("--set restlessness=1.5", &["`restlessness` cannot be `1.5`", "from 0 to 1"]),
        ("--set restlessness=nan", &["`nan`"]),
        ("--set restlesness=1", &["did you mean `restlessness`"]),
        ("--set stride", &["NAME=VALUE"]),
        ("--set stride=0", &["need a stride"]),
        ("--set stride=0 --check", &["need a stride"]),
    ];
    for (arguments, words) in cases {
        assert_fails(&mut unruly(arguments), 2, words);
    }
}

#[test]
fn a_panic_is_reported_once_with_its_phase_step_and_place() {
    let words = ["phase `misbehave` at step 3", "a walker tripped", "unruly.rs:"];
    assert_fails(&mut unruly("4 20000 --set fault=panics"), 1, &words);
}

#[test]
fn check_names_the_step_and_phase() {
    assert_fails(&mut unruly("--check --set fault=depends_on_rows"), 1, &["step 3", "`line_up`"]);
}

#[cfg(target_os = "linux")]
#[test]
fn running_out_of_memory_is_an_error_and_no_abort() {
    use crate::in_800_mb;

    assert_fails(&mut in_800_mb("2 100000000"), 2, &["not enough memory for 100000000 walkers"]);
    assert_fails(&mut in_800_mb("2 5 30000"), 2, &["not enough memory for the layer `footprints`"]);
    assert_fails(
        &mut in_800_mb("2 5 10 99 --set fault=explodes"),
        1,
        &["`misbehave` at step", "not enough memory"],
    );
}
