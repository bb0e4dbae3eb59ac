//! Dates and the calendar, against known dates.

use std::path::PathBuf;

use krab::Date;
use krab::prelude::*;

use crate::{Log, ants, assert_mentions, failure, log, run};

fn date(text: &str) -> Date {
    text.parse().unwrap()
}

#[test]
fn every_day_of_four_centuries_follows_the_one_before() {
    let (mut today, mut weekday) = (Date::new(1900, 1, 1), 1);
    for year in 1900..2300 {
        let is_leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
        for (month, days) in
            (1..).zip([31, 28 + i8::from(is_leap), 31, 30, 31, 30, 31, 31, 30, 31, 30, 31])
        {
            assert_eq!(
                (today.year(), today.month(), today.day(), today.weekday()),
                (year, month, 1, weekday)
            );
            today = today.plus_days(days.into());
            weekday = (weekday + days - 1) % 7 + 1;
        }
    }
    assert_eq!(today.days_since(Date::new(1900, 1, 1)), 146_097);
}

#[test]
fn a_date_with_one_meaning_is_read_and_any_other_is_refused() {
    for text in [
        "2026-03-25",
        " 2026-03-25 ",
        "20260325",
        "2026-3-25",
        "2026/03/25",
        "2026-03-25 00:00:00",
        "2026-03-25T00:00:00Z",
        "2026-03-25 00:00:00.000 +00:00",
        "25/03/2026",
        "3/25/2026",
        "25.03.2026",
        "25/03/2026 00:00",
        "25 March 2026",
        "25-Mar-2026",
        "March 25, 2026",
        "mar 25 2026",
    ] {
        assert_eq!(
            text.parse::<Date>().map_err(|error| error.to_string()),
            Ok(Date::new(2026, 3, 25)),
            "{text}"
        );
    }
    assert_eq!(date("04/04/2026"), Date::new(2026, 4, 4));
    assert_eq!(date("0800-12-25").to_string(), "0800-12-25");
    let refusal = |text: &str| text.parse::<Date>().expect_err(text);
    assert_mentions(&refusal("03/04/2026"), &["ambiguous", "2026-04-03", "2026-03-04"]);
    assert_mentions(&refusal("2026-03-25 06:30"), &["time of day"]);
    for text in
        ["", "2026-02-29", "25/03/26", "13/13/2026", "46106", "2026-03", "soon", "0000-01-01"]
    {
        assert_mentions(&refusal(text), &["no date", "YYYY-MM-DD"]);
    }
}

#[test]
fn the_clock_follows_the_length_of_a_step() {
    for (start, length, steps, expected) in [
        ("2024-02-27", "1 day", 3, "2024-03-01"),
        ("2024-02-27", "week", 2, "2024-03-12"),
        ("2024-02-27", "6 hours", 7, "2024-02-28"),
        ("2024-02-27", "36h", 2, "2024-03-01"),
        ("2024-01-31", "1 month", 1, "2024-02-29"),
        ("2024-01-31", "1 month", 2, "2024-03-31"),
        ("1950-07-01", "5 years", 20, "2050-07-01"),
    ] {
        let mut sim = run(ants(0, |_| ()).start_date(date(start)).step_length(length), steps);
        let (today, time) =
            sim.inspect(|clock: Res<Clock>| (clock.date(), clock.time_of(clock.date()))).unwrap();
        assert_eq!(
            (today, time),
            (date(expected), if length == "6 hours" { 4.0 } else { steps as f64 }),
            "{length}"
        );
    }
    for length in ["0 days", "-1 day", "1 month 1 day", "0.5 seconds", "7", "long"] {
        assert_mentions(
            &failure(ants(0, |_| ()).step_length(length)),
            &["--step-length", "6 hours"],
        );
    }
}

#[test]
fn phases_and_events_are_given_by_date() {
    #[derive(Data, Clone)]
    struct Holiday;

    let steps = |length: &str, declare: fn(&mut Builder)| {
        log(&mut run(ants(0, declare).start_date(date("2026-03-01")).step_length(length), 12))
    };
    fn note(mut log: ResMut<Log>, clock: Res<Clock>) {
        log.0.push(clock.step());
    }
    let once = |sim: &mut Builder| _ = sim.phase("note", note).at_date(date("2026-03-04"));
    assert_eq!(
        [steps("1 day", once), steps("1 week", once), steps("12 hours", once)],
        [[3], [1], [6]]
    );
    let closed = |sim: &mut Builder| {
        _ = sim.phase("note", note).during_dates(date("2026-03-03")..=date("2026-03-04"))
    };
    assert_eq!(
        [steps("1 day", closed), steps("12 hours", closed), steps("1 week", closed)],
        [vec![2, 3], vec![4, 5, 6, 7], vec![]]
    );
    assert_eq!(
        steps("1 day", |sim| _ =
            sim.phase("note", note).during_dates(date("2025-01-01")..date("2026-03-04"))),
        [1, 2]
    );
    let event = |sim: &mut Builder| {
        sim.event("holiday", |_: Event<Holiday>, mut log: ResMut<Log>, clock: Res<Clock>| {
            log.0.extend([clock.step(), clock.date().day() as u64])
        });
        sim.setup("plan", |mut agenda: Agenda, clock: Res<Clock>| {
            _ = agenda.schedule(When::at(clock.time_of(date("2026-05-17"))), Holiday)
        });
    };
    assert_eq!([steps("1 week", event), steps("1 month", event)], [[11, 17], [3, 17]]);

    assert_mentions(&failure(ants(0, once)), &["--start-date"]);
    let late = ants(0, once).start_date(date("2026-03-04")).build().unwrap();
    assert!(late.warnings()[0].contains("never runs"));
}

#[test]
fn parameters_may_be_texts_dates_and_paths() {
    #[derive(Parameters, Clone)]
    struct Params {
        #[param(default = "base")]
        label: String,
        #[param(default = "2026-03-04")]
        start: Date,
        #[param(default = None)]
        end: Option<Date>,
        #[param(default = "a.csv")]
        file: Option<PathBuf>,
        #[param(default = vec![])]
        places: Vec<String>,
    }

    let mut params = Params::default();
    assert_eq!(
        (&*params.label, params.start, params.end, params.file.clone()),
        ("base", date("2026-03-04"), None, Some("a.csv".into()))
    );
    for (name, text) in [
        ("label", " a, \"b\" "),
        ("end", "25/12/2026"),
        ("file", "none"),
        ("places", r#"[Oslo, "Lyon, ""FR""", ""]"#),
    ] {
        params.set(name, text).unwrap();
    }
    assert_eq!(
        (&*params.label, params.end, &params.file),
        (" a, \"b\" ", Some(date("2026-12-25")), &None)
    );
    assert_eq!(params.places, ["Oslo", "Lyon, \"FR\"", ""]);
    assert_mentions(&params.set("end", "03/04/2026").unwrap_err(), &["`end`", "ambiguous"]);
    assert_mentions(&params.set("start", "none").unwrap_err(), &["`start`", "no date"]);
}
