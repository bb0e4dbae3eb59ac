//! How types become columns, and come back.

use std::collections::BTreeMap;
use std::num::NonZeroU8;

use krab::files::{Format, Inputs};
use krab::prelude::*;

use crate::{Scratch, run};

#[derive(Component)]
struct HomeTown(String);

#[derive(Component)]
struct Course(Option<(i8, i8)>);

#[derive(Component)]
struct Speed {
    x: f32,
    #[serde(alias = "old_y")]
    y: f64,
}

#[derive(Data)]
struct Tree(Vec<Tree>, i8);

#[derive(Component)]
enum Health {
    Well,
    Ill { days: NonZeroU8, doses: Vec<f32> },
}

#[derive(Component)]
struct Papers {
    id: u64,
    nickname: Option<String>,
    debts: BTreeMap<AgentId, i128>,
    tree: Tree,
    huge: u128,
    insured: bool,
}

#[derive(Component)]
struct Vaccinated;

#[derive(Kind)]
struct Person(Cell, HomeTown, Course, Speed, Health, Papers);

/// What spreadsheets run, what readers trim or skip, and what looks like the guard itself.
const TEXTS: [&str; 20] = [
    "=1+1",
    "+1",
    "-1",
    "@SUM(A1)",
    "\t=1",
    "\r=1",
    " padded ",
    "",
    "NA",
    "'",
    "'=1",
    "''=1",
    "'tis",
    "a,b",
    "say \"so\"",
    "two\nlines",
    "two\r\nlines\n",
    "# no comment",
    "Zürich 東京",
    "' x",
];

fn person(me: &mut Newcomer) -> Person {
    let (index, rng) = (me.index(), me.rng());
    let odd = [f32::NAN, f32::INFINITY, -0.0, f32::MIN_POSITIVE, 7.038531e-26];
    let mut real = || {
        Some(f32::from_bits(rng.random()))
            .filter(|real| real.is_finite() && rng.random())
            .unwrap_or(odd[index % 5])
    };
    let (x, doses) = (real(), vec![real(), real()]);
    let papers = Papers {
        id: rng.random(),
        nickname: TEXTS.get(index % 23).map(|&text| text.to_owned()),
        debts: (0..index % 3).map(|_| (AgentId::new(rng.random()), rng.random())).collect(),
        tree: Tree(vec![Tree(Vec::new(), rng.random())], 1),
        huge: rng.random(),
        insured: rng.random(),
    };
    Person(
        Cell::new(index as i32, -1),
        HomeTown(TEXTS[index % 20].to_owned()),
        Course(rng.random::<bool>().then(|| rng.random())),
        Speed { x, y: f64::from_bits(rng.random::<u64>() >> 2) },
        if rng.random() { Health::Well } else { Health::Ill { days: rng.random(), doses } },
        papers,
    )
}

fn people(create: fn(&mut Newcomer) -> Person) -> Model {
    let model = Model::new("people", move |sim, _| {
        sim.agents::<Person>("people").optional::<Vaccinated>("vaccinated");
        sim.setup("populate", move |mut all: Spawner, size: Res<Size>| {
            all.spawn_n(size.agents, create)
        });
        sim.phase("vaccinate", |mut all: Agents<Person>| {
            all.par_each(|me, ()| {
                if me.id().get() % 2 == 1 {
                    me.insert(Vaccinated)
                }
            });
        });
    });
    model.steps(1)
}

#[test]
fn a_table_reads_as_the_manual_says() {
    let scratch = Scratch::new();
    let plain = |me: &mut Newcomer| {
        let is_first = me.index() == 0;
        let ill = Health::Ill { days: NonZeroU8::MIN, doses: vec![0.1, f32::NAN] };
        let (debts, tree) = ([(AgentId::new(4), -2)].into(), Tree(Vec::new(), 1));
        Person(
            Cell::new(3, -4),
            HomeTown(if is_first { "=cmd" } else { "Oslo, Norway" }.to_owned()),
            Course(is_first.then_some((1, -1))),
            Speed { x: 0.1, y: 2.0 },
            if is_first { Health::Well } else { ill },
            Papers { id: 9, nickname: None, debts, tree, huge: 5, insured: is_first },
        )
    };
    run(&scratch.everything("out"), &people(plain).agents(2));
    let table = scratch.read("out/people.csv");
    let lines: Vec<_> = table.lines().collect();
    let expected = [
        "step,id,x,y,home_town,course_0,course_1,speed_x,speed_y,health,papers_id,nickname,debts,tree_0,tree_1,huge,insured,vaccinated",
        r#"1,0,3,-4,'=cmd,1,-1,0.1,2.0,Well,9,,"{""4"":-2}",[],1,5,true,false"#,
        r#"1,1,3,-4,"Oslo, Norway",,,0.1,2.0,"{""Ill"":{""days"":1,""doses"":[0.1,""NaN""]}}",9,,"{""4"":-2}",[],1,5,false,true"#,
    ];
    assert_eq!([lines[0], lines[3], lines[4]], expected);
}

/// Writes 300 odd people, reads them into a model whose set-up makes none, and compares.
pub(crate) fn assert_all_comes_back(format: Format, file: &str) {
    let scratch = Scratch::new();
    let mut written = run(&scratch.everything("out").format(format), &people(person).agents(300));
    let mut read = Inputs::new()
        .init("", scratch.path(file))
        .apply(people(person).agents(0))
        .unwrap()
        .build()
        .unwrap();
    assert_eq!(read.warnings(), [""; 0]);
    read.step().unwrap();
    assert_eq!(read.state_hash(), written.state_hash());
}

#[test]
fn every_value_reads_back_exactly() {
    assert_all_comes_back(Format::Csv, "out/people.csv");
}

#[test]
fn no_text_starts_as_a_formula_does() {
    let scratch = Scratch::new();
    run(&scratch.everything("out"), &people(person).agents(23));
    let mut table = csv::Reader::from_path(scratch.path("out/people.csv")).unwrap();
    let rows: Vec<_> = table.records().map(Result::unwrap).collect();
    assert_eq!(rows.len(), 46);
    for text in rows.iter().flat_map(|row| [&row[4], &row[11]]) {
        assert!(!text.starts_with(['=', '+', '-', '@', '\t', '\r', ' ']), "{text:?}");
    }
}
