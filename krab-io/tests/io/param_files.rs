//! Parameters that name files, and parameter files in JSON.

use std::path::PathBuf;

use krab::Date;
use krab::files::{Outputs, read_params};
use krab::prelude::*;
use serde_json::{Value, json};

use crate::{Scratch, assert_refused, assert_warns, resumed, run};

#[derive(Parameters, Clone, Debug, PartialEq)]
struct Params {
    #[param(default = "")]
    rates: PathBuf,
    #[param(default = "")]
    label: String,
    #[param(default = vec![])]
    places: Vec<String>,
    #[param(default = "2026-03-04")]
    until: Option<Date>,
    #[param(default = 0.5, range = 0.0..=1.0)]
    share: f32,
    #[param(default = 0)]
    big: u64,
}

#[derive(Data)]
struct Rate {
    rate: u32,
}

fn model(params: Params) -> Model<Params> {
    let model = Model::new("rates", |sim, params: &Params| {
        let total: u32 = sim.read_table::<Rate>(&params.rates).iter().map(|row| row.rate).sum();
        sim.metric("total", move || total);
    });
    model.params(params).steps(2)
}

fn with_file(rates: PathBuf) -> Params {
    Params {
        rates,
        label: " \"a\", b\\".into(),
        places: vec!["x,[y]".into(), String::new()],
        until: None,
        ..Params::default()
    }
}

#[test]
fn a_file_is_recorded_and_a_resumed_run_checks_it() {
    let scratch = Scratch::new();
    let params = with_file(scratch.write("rates.csv", "rate,note\n3,a\n4,b\n"));
    let outputs = Outputs::new().folder(scratch.path("out")).checkpoint(scratch.path("saved"));
    assert_warns(&run(&outputs, &model(params.clone())), &["`note`"]);
    let about: Value = serde_json::from_str(&scratch.read("out/run.json")).unwrap();
    let checksum = crc32fast::hash(scratch.read("rates.csv").as_bytes());
    assert_eq!(
        about["inputs"],
        json!([{"option": "set", "name": "rates", "path": params.rates, "bytes": 18, "crc32": checksum}])
    );
    let again = resumed(model(Params::default()), &scratch.path("saved")).steps(3);
    assert_eq!(again.settings().params, params);

    // Under another path it is the same run, which goes on with its tables.
    let moved = with_file(scratch.write("moved.csv", scratch.read("rates.csv")));
    let mut sim = run(&Outputs::new().folder(scratch.path("out")), &again.clone().params(moved));
    assert_eq!(sim.metric("total").unwrap(), 7);
    assert_eq!(scratch.read("out/metrics.csv"), "step,total\n0,7\n1,7\n2,7\n3,7\n");

    scratch.write("rates.csv", "rate,note\n3,a\n5,b\n");
    assert_refused(again.build(), &["rates.csv", "has changed since"]);
    assert_refused(outputs.start(&again), &["rates.csv", "has changed since"]);
    let branch = again.params(with_file(scratch.write("other.csv", "rate\n9\n")));
    assert_refused(outputs.start(&branch), &["branch"]);
    run(&Outputs::new().folder(scratch.path("branch")), &branch);
    let about: Value = serde_json::from_str(&scratch.read("branch/run.json")).unwrap();
    assert_eq!(
        (&about["earlier"][0]["inputs"][0]["crc32"], &about["inputs"][0]["bytes"]),
        (&json!(checksum), &json!(7))
    );
}

#[test]
fn a_file_that_is_missing_or_would_be_overwritten_is_refused() {
    let scratch = Scratch::new();
    assert_refused(Outputs::new().start(&model(Params::default())), &["--set rates=FILE"]);
    assert_refused(
        Outputs::new().start(&model(with_file(scratch.path("lost.csv")))),
        &["`rates`", "lost.csv"],
    );
    let own = model(with_file(scratch.write("metrics.csv", "rate\n1\n")));
    assert_refused(
        Outputs::new().folder(scratch.path("")).overwrite().start(&own),
        &["would overwrite it"],
    );
}

#[test]
fn json_and_toml_give_the_same_parameters() {
    let scratch = Scratch::new();
    let read = |text: &str| {
        let mut params = Params::default();
        read_params(scratch.write("params", text), &mut params).map(|()| params)
    };
    let expected = Params { share: 0.7, big: u64::MAX, ..with_file("C:\\a b.csv".into()) };
    let json = r#" {"rates": "C:\\a b.csv", "Label": " \"a\", b\\", "places": ["x,[y]", ""],
                    "until": null, "share": 0.7, "big": 18446744073709551615}"#;
    let toml = "rates = 'C:\\a b.csv'\nlabel = ' \"a\", b\\'\nplaces = ['x,[y]', '']\nuntil = 'none'\nshare = 0.7\nbig = '18446744073709551615'";
    assert_eq!(
        [read(&format!("\u{feff}{json}\r\n")).unwrap(), read(toml).unwrap()],
        [expected.clone(), expected]
    );
    assert_eq!(read("until = 2026-12-25").unwrap().until, Some(Date::new(2026, 12, 25)));
    for (text, words) in [
        (r#"{"share": 0.1, "Share": 0.2}"#, "twice"),
        (r#"{"share": 2}"#, "from 0 to 1"),
        (r#"{"shore": 0.1}"#, "`share`"),
        (r#"{"params": {"share": 0.1}}"#, "outer one"),
        (r#"{"label": null}"#, "cannot be null"),
        (r#"{"until": "03/04/2026"}"#, "ambiguous"),
        ("{\"share\": 0.1,\n}", "line 2"),
        (r#"{"share": 0.1} {"share": 0.2}"#, "trailing"),
    ] {
        assert_refused(read(text), &["params", words]);
    }
}
