//! The tables of counters, histograms and quantiles, and the column `date`.

use krab::files::{Inputs, Outputs};
use krab::prelude::*;
use krab::{Bins, Counter, Date};

use crate::{Scratch, assert_refused, resumed, run, tables, town};

#[derive(Component)]
struct Age(u8);

#[derive(Kind)]
struct Person(Age);

#[derive(Data, PartialEq, Eq, PartialOrd, Ord)]
enum Setting {
    Work,
    Home,
}

#[derive(Data, PartialEq, Eq, PartialOrd, Ord)]
struct Case {
    setting: Setting,
    is_child: bool,
}

#[derive(Data, PartialEq, Eq, PartialOrd, Ord)]
struct Birthday {
    age: u8,
}

#[derive(Data, PartialEq, Eq, PartialOrd, Ord)]
struct Visit;

#[derive(Data)]
struct Diary {
    date: Date,
}

fn village() -> Model {
    let model = Model::new("village", |sim, _: &NoParams| {
        sim.agents::<Person>("people")
            .counter::<Case>("cases")
            .counter::<Birthday>("birthdays")
            .counter::<Visit>("visits");
        sim.setup("populate", |mut spawner: Spawner| {
            spawner.spawn_n(3, |me| Person(Age([9, 9, 40][me.index()])))
        });
        sim.phase(
            "age",
            |mut people: Agents<Person, &mut Age>,
             cases: Counter<Case>,
             birthdays: Counter<Birthday>| {
                people.par_each(|_, age| {
                    cases.add(Case { setting: Setting::Home, is_child: age.0 < 10 });
                    age.0 += 1;
                    birthdays.add(Birthday { age: age.0 });
                });
            },
        );
        sim.histogram("ages", |people: Agents<Person, &Age>| {
            people.histogram(&Bins::edges([10, 18]), |age| age.0)
        });
        sim.quantiles("spread", |people: Agents<Person, &Age>| {
            people.quantiles(&[0.5, 0.75], |age| age.0)
        });
    });
    model.steps(2)
}

#[test]
fn each_has_a_row_for_each_step_and_key() {
    let scratch = Scratch::new();
    run(&Outputs::new().folder(scratch.path("out")).every(2), &village());
    let all = tables(&scratch.path("out"));
    let rows = |name: &str| all[name].trim_end().replace('\n', " ");
    assert_eq!(
        Vec::from_iter(all.keys()),
        ["ages.csv", "birthdays.csv", "cases.csv", "metrics.csv", "spread.csv"]
    );
    assert_eq!(rows("metrics.csv"), "step,people,cases,birthdays,visits 0,3,0,0,0 2,3,3,3,0");
    let cases = "step,setting,is_child,count 0,Work,false,0 0,Work,true,0 0,Home,false,0 0,Home,true,0 \
                 1,Work,false,0 1,Work,true,0 1,Home,false,1 1,Home,true,2 2,Work,false,0 2,Work,true,0 2,Home,false,3 2,Home,true,0";
    assert_eq!(rows("cases.csv"), cases);
    assert_eq!(rows("birthdays.csv"), "step,age,count 1,10,2 1,41,1 2,10,0 2,11,2 2,41,0 2,42,1");
    let ages = "step,low,high,count 0,-inf,10.0,2 0,10.0,18.0,0 0,18.0,inf,1 2,-inf,10.0,0 2,10.0,18.0,2 2,18.0,inf,1";
    assert_eq!(rows("ages.csv"), ages);
    assert_eq!(
        rows("spread.csv"),
        "step,quantile,value 0,0.5,9.0 0,0.75,24.5 2,0.5,11.0 2,0.75,26.5"
    );
}

#[test]
fn a_resumed_run_has_its_counts_and_its_calendar() {
    let (scratch, dated) =
        (Scratch::new(), village().start_date(Date::new(2026, 3, 1)).step_length("12h"));
    let mut whole = run(&scratch.everything("whole"), &dated.clone().steps(4));
    run(&scratch.everything("parts").checkpoint(scratch.path("saved")), &dated);
    let again = resumed(village(), &scratch.path("saved"));
    assert_eq!(again.build().unwrap().metric("cases").unwrap(), 3);
    let mut parts = run(&scratch.everything("parts"), &again.clone().steps(4));
    assert_eq!(
        (tables(&scratch.path("parts")), parts.state_hash().unwrap()),
        (tables(&scratch.path("whole")), whole.state_hash().unwrap())
    );
    assert!(scratch.read("whole/metrics.csv").contains("\n3,2026-03-02 12:00:00,3,"));
    assert!(scratch.read("whole/run.json").contains("\"--step-length\",\n    \"12 hours\""));
    assert_refused(again.step_length("1 day").build(), &["began on 2026-03-01", "12 hours"]);
}

#[test]
fn dated_tables_read_back_like_plain_ones() {
    let scratch = Scratch::new();
    let starts = [None, Some(Date::new(2026, 3, 1))].map(|start| {
        let (model, out) = (
            start.into_iter().fold(town::model(), Model::start_date),
            format!("{}", start.is_some()),
        );
        run(&scratch.everything(&out), &model);
        let file = |name: &str| scratch.path(&format!("{out}/{name}.csv"));
        let inputs = Inputs::new().init("citizens", file("citizens")).layer("soil", file("soil"));
        let inputs = inputs.network("trust", file("trust")).groups("clubs", file("clubs"));
        let mut sim = inputs.apply(town::model()).unwrap().build().unwrap();
        (sim.state_hash().unwrap(), sim.warnings().len())
    });
    assert!(scratch.read("true/trust.csv").starts_with("step,date,from,to"));
    assert_eq!(starts[0], starts[1]);
}

#[test]
fn a_date_of_the_model_keeps_its_column() {
    let model = Model::new("diary", |sim, _: &NoParams| {
        sim.log::<Diary>("diary").phase("write", |mut log: Log<Diary>, clock: Res<Clock>| {
            log.push(Diary { date: clock.date().plus_days(7) })
        });
    });
    let scratch = Scratch::new();
    run(
        &Outputs::new().folder(scratch.path("out")),
        &model.start_date(Date::new(2026, 3, 1)).steps(1),
    );
    assert_eq!(scratch.read("out/diary.csv"), "step,step_date,date\n1,2026-03-02,2026-03-09\n");
    let rows = krab::files::read_table::<Diary>(scratch.path("out/diary.csv")).unwrap();
    assert_eq!(rows[0].date, Date::new(2026, 3, 9));
    let unclear = scratch.write("unclear.csv", "date\n2026-01-01\n03/04/2026\n");
    assert_refused(krab::files::read_table::<Diary>(unclear), &["line 3", "ambiguous"]);
}
