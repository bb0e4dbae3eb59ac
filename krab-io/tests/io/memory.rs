//! Tables in memory, against the files of the same run.

use krab::files::{ColumnValues, MemoryTable, Outputs};
use krab::prelude::*;
use krab_core::plugin::front_end::AnyModel;
use krab_io::plugin::runs::SteeredRun;

use crate::{Scratch, assert_refused, resumed, run, town};

fn intervals() -> Outputs {
    Outputs::new().every(5).agents_every(4).fields_every(7)
}

/// Whether the cell in `row` of `values` holds what a CSV file says with `text`.
fn is_same(values: &ColumnValues, row: usize, text: &str) -> bool {
    match values {
        ColumnValues::Flags(all) => all[row] == text.parse().ok(),
        ColumnValues::Integers(all) => all[row] == text.parse().ok(),
        ColumnValues::Unsigned(all) => all[row] == text.parse().ok(),
        ColumnValues::Floats(all) => {
            all[row] == text.parse().ok() || all[row] == text.parse::<f32>().ok().map(f64::from)
        }
        ColumnValues::Texts(all) => all[row].as_deref().unwrap_or_default() == text,
        other => panic!("{other:?} is not compared"),
    }
}

fn steps(table: &MemoryTable) -> Vec<i64> {
    let Some(ColumnValues::Integers(steps)) = table.column("step") else { panic!("no steps") };
    steps.iter().flatten().copied().collect()
}

#[test]
fn each_table_has_the_cells_of_its_file() {
    let scratch = Scratch::new();
    let mut written = run(&intervals().folder(scratch.path("out")), &town::model());
    let (mut kept, mut tables) = intervals().run_in_memory(&town::model()).unwrap();
    assert_eq!(kept.state_hash().unwrap(), written.state_hash().unwrap());

    // The one layer of plain numbers is a raster on disk, with its top row first.
    let wear = tables.remove("wear").unwrap();
    let raster = scratch.read("out/rasters/wear_000012.asc");
    let cells: Vec<_> = raster.lines().skip(6).map(|line| line.split(' ')).collect();
    let cells = cells.into_iter().rev().flatten();
    assert_eq!(wear.row_count(), 3 * 54);
    let wear = wear.column("wear").unwrap();
    assert!((2 * 54..).zip(cells).all(|(row, text)| is_same(&wear, row, text)));

    let names = ["births", "citizens", "clubs", "litter", "metrics", "pigeons", "soil", "trust"];
    assert!(tables.keys().eq(names));
    for (name, table) in &tables {
        let mut file = csv::Reader::from_path(scratch.path(&format!("out/{name}.csv"))).unwrap();
        assert!(file.headers().unwrap().iter().eq(table.column_names()));
        let records: Vec<_> = file.records().map(Result::unwrap).collect();
        assert!(records.len() == table.row_count() && table.row_count() > 0, "{name}");
        for (index, column) in table.column_names().enumerate() {
            let values = table.column(column).unwrap();
            for (row, record) in records.iter().enumerate() {
                assert!(is_same(&values, row, &record[index]), "{name}, {column}, row {row}");
            }
        }
    }
}

#[test]
fn a_resumed_run_begins_its_tables_at_the_checkpoint() {
    let scratch = Scratch::new();
    let saving = intervals().checkpoint(scratch.path("town.krab"));
    let (_, first) = saving.run_in_memory(&town::model().steps(3)).unwrap();
    let rest = resumed(town::model(), &scratch.path("town.krab")).steps(12);
    let (_, second) = intervals().run_in_memory(&rest).unwrap();
    assert_eq!(
        (steps(&first["metrics"]), steps(&second["metrics"])),
        (vec![0, 3], vec![3, 5, 10, 12])
    );
}

#[test]
fn what_memory_cannot_hold_is_refused() {
    let scratch = Scratch::new();
    let with_folder = Outputs::new().folder(scratch.path("out"));
    assert_refused(with_folder.run_in_memory(&town::model()), &["no folder", "`start`"]);
    let vast = Model::new("vast", |sim, _: &NoParams| _ = sim.metric("count", || u64::MAX));
    assert_refused(Outputs::new().run_in_memory(&vast), &["`count`", "write CSV"]);
}

/// Plain values go to their columns without being packed, and all others as they go to files.
#[test]
fn the_present_agents_are_the_last_rows_of_their_table() {
    #[derive(Data, Clone, Copy)]
    enum Mood {
        Calm,
        #[serde(alias = "Angry")]
        Cross,
        Glad,
    }
    #[derive(Component)]
    struct Body {
        size: (u8, i16),
        mood: Option<Mood>,
        weight: f32,
        is_tall: bool,
        mate: Option<(AgentId, f64)>,
    }
    #[derive(Component)]
    struct Badge(i64);
    #[derive(Component)]
    struct Name(String);
    #[derive(Kind)]
    struct Plain(Body, Cell);
    #[derive(Kind)]
    struct Named(Body, Name);

    fn body(rng: &mut Stream, mate: Option<AgentId>) -> Body {
        let mood =
            *[None, Some(Mood::Calm), Some(Mood::Cross), Some(Mood::Glad)].choose(rng).unwrap();
        Body {
            size: rng.random(),
            mood,
            weight: rng.random(),
            is_tall: rng.random(),
            mate: mate.zip(Some(rng.random())),
        }
    }
    let model = Model::new("bodies", |sim, _: &NoParams| {
        sim.agents::<Named>("named").agents::<Plain>("plain").optional::<Badge>("badge");
        sim.setup("start", |mut new: Spawner| {
            new.spawn_n(20_000, |me| Plain(body(me.rng(), None), Cell::new(1, -2)))
        });
        sim.phase("live", |mut all: Agents<Plain>| {
            all.par_each(|me, ()| {
                let (id, mut rng) =
                    (me.id(), krab_core::plugin::random::stream(me.rng().random(), "body", 0));
                match rng.random_range(0..1000) {
                    0 => me.spawn(Named(body(&mut rng, Some(id)), Name(id.to_string()))),
                    1..200 => me.spawn(Plain(body(&mut rng, Some(id)), Cell::new(rng.random(), 3))),
                    200..400 => me.insert(Badge(rng.random())),
                    400..500 => me.die(),
                    _ => {}
                }
            });
        });
    });
    let mut run = SteeredRun::start(AnyModel::new(&model)).unwrap();
    run.sim.run(3).unwrap();
    let recorded = run
        .record(0, &Outputs::new().agents_every(1), &|_| std::ops::ControlFlow::Continue(()))
        .unwrap();
    for kind in ["plain", "named"] {
        let present = run.table(kind).unwrap();
        assert!(
            present.column_names().eq(recorded[kind].column_names().skip(1))
                && present.row_count() > 20
        );
        assert!(
            present
                .column_names()
                .all(|column| present.column(column) == recorded[kind].column(column)),
            "{kind}"
        );
        let Some(ColumnValues::Unsigned(ids)) = present.column("id") else { panic!("no ids") };
        assert!(ids.is_sorted());
    }
}
