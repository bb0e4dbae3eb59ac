//! Networks from edge lists.

use krab::Error;
use krab::files::{Inputs, Outputs};
use krab::prelude::*;

use crate::{Scratch, assert_refused, assert_warns, resumed, run};

#[derive(Kind)]
struct Person;

#[derive(Data, Clone, Default)]
struct Tie {
    weight: Option<f32>,
}

fn club(direction: Direction) -> Model {
    Model::new("club", move |sim, _| {
        sim.agents::<Person>("people").network::<Tie>("ties", direction);
        sim.setup("populate", |mut all: Spawner, size: Res<Size>| {
            all.spawn_n(size.agents, |_| Person)
        });
        // It would fail for so few.
        sim.setup(
            "connect",
            |all: Agents<Person>, mut ties: ResMut<Network<Tie>>, mut rng: ModelRng| {
                ties.generate(
                    &all.ids(),
                    Topology::WattsStrogatz { degree: 10, rewire: 0.0 },
                    &mut rng,
                );
            },
        );
    })
}

fn started(edges: &str, people: Option<&str>) -> Result<Simulation, Error> {
    let scratch = Scratch::new();
    let inputs = Inputs::new().network("", scratch.write("edges.txt", edges));
    let inputs = people
        .into_iter()
        .fold(inputs, |inputs, table| inputs.init("people", scratch.write("people.csv", table)));
    inputs.apply(club(Direction::Undirected))?.build()
}

fn edges(sim: &mut Simulation) -> Vec<(u64, u64, Option<f32>)> {
    let all = |ties: Res<Network<Tie>>| {
        ties.edges().map(|(a, b, tie)| (a.get(), b.get(), tie.weight)).collect::<Vec<_>>()
    };
    sim.inspect(all).unwrap()
}

pub(crate) const EDGES: &str = "0 1 0.5\n2 1 1\n2 3 2\n";

#[test]
fn alone_it_makes_an_agent_for_each_node() {
    for form in [
        EDGES,
        "2,3,2\n1,0,0.5\n1,2,1\n",
        "% from a survey\n10\t200\t0.5\n3e3\t200.0\t1\n3000\t99999999999\t2\n",
        "0 1 0,5\n2 1 1,0\n2 3 2,0\n",
        "Weight;Target;Source\n0,5;1;0\n1;1;2\n2;3;2\n",
        "pupil,friend,weight\n0,1,0.5\n2,1,1\n2,3,2\n",
        ",u,v,weight\n0,0,1,0.5\n1,2,1,1\n2,2,3,2\n",
        "0 1 {'weight': 0.5}\n2 1 {'weight': 1}\n2 3 {'weight': 2}\n",
        "\"V1\" \"V2\" \"weight\"\n\"1\" 0 1 0.5\n\"2\" 2 1 1\n\"3\" 2 3 2\n",
        "# from to\n0,1,0.5\n#7,8,1\n2,1,1\n# from, to, weight\n2,3,2\n",
        "0 1 0.5 # friends\n2 1 1\n2 3 2\n",
        "n1,n2,0.5\nn10,n2,1\nn10,n11,2\n",
        "Who knows whom\nfrom,to,weight\nAnn Lee,Bo,0.5\n\"Cy, Jr\",Bo,1\n\"Cy, Jr\",Di,2\n",
    ] {
        let mut sim = started(form, None).unwrap();
        assert_eq!(
            edges(&mut sim),
            [(0, 1, Some(0.5)), (1, 2, Some(1.0)), (2, 3, Some(2.0))],
            "{form}"
        );
        assert_eq!((sim.agent_count(), sim.warnings()), (4, &[][..]), "{form}");
    }
}

#[test]
fn beside_a_table_its_ends_are_that_tables_ids() {
    assert_eq!(edges(&mut started("70 5\n", Some("id\n70\n5\n9\n")).unwrap()), [(5, 70, None)]);
    assert_eq!(edges(&mut started("al zed\n", Some("id\nzed\nbo\nal\n")).unwrap()), [(0, 2, None)]);
    assert_refused(
        started("5 9\n9 6\n", Some("id\n5\n9\n")),
        &["edges.txt, line 2, column `to`", "`6`"],
    );
    assert_refused(started("al 0\n", Some("id\nzed\nal\n")), &["line 1", "`0`"]);
}

#[test]
fn an_edge_that_comes_again_counts_once() {
    let mut sim = started("0 1\n1 0\n1 1\n", None).unwrap();
    assert_eq!(edges(&mut sim), [(0, 1, None), (1, 1, None)]);
    assert_warns(&sim, &["3 rows are 2 edges"]);
    assert_refused(started("0 1 2\n1 0 3\n", None), &["line 2", "also on line 1"]);

    let scratch = Scratch::new();
    let both_ways = Inputs::new().network("ties", scratch.write("edges", "0 1 2\n1 0 3\n"));
    let mut sim = both_ways.apply(club(Direction::Directed)).unwrap().build().unwrap();
    assert_eq!(edges(&mut sim), [(0, 1, Some(2.0)), (1, 0, Some(3.0))]);
}

#[test]
fn the_ends_are_found_among_other_columns() {
    for form in
        ["time,i,j\n9,0,1\n", "year,source,dest\n9,0,1\n", "0 1 {'kind': 'work', 'old': True}\n"]
    {
        let mut sim = started(form, None).unwrap();
        assert_eq!(edges(&mut sim), [(0, 1, None)], "{form}");
        assert_warns(&sim, &["left out"]);
    }
    assert_refused(started("year,source,friend\n9,0,1\n", None), &["which columns are the ends"]);
    assert_refused(started("#a #b\nc d\nd e\n", None), &["line 1", "a comment or a row"]);
    assert_warns(&started("007 7\n", None).unwrap(), &["one node"]);
}

#[test]
fn what_is_unclear_is_refused() {
    assert_refused(
        started("pupil friend\nal bo\nbo cy\n", None),
        &["line 1", "an edge or a header"],
    );
    assert_refused(started("a b\nb c\nc d e\n", None), &["line 3", "3 of 2 columns"]);
    assert_warns(&started("Al Bo\nbo. Al\n", None).unwrap(), &["`Bo` and `bo.`"]);
    assert_refused(started("0 1\n2\n3 4\n", None), &["line 2", "1 of 2 columns"]);
    assert_refused(started("0,1\n2,\n3,4\n", None), &["line 2, column `to`", "empty"]);
    assert_refused(started("%%MatrixMarket matrix\n3 3 1\n1 2 1\n", None), &["Matrix Market"]);
    assert_refused(started("# nothing\n", None), &["no edges"]);
}

#[test]
fn a_run_lists_which_id_each_name_got() {
    let scratch = Scratch::new();
    let model = Inputs::new()
        .network("", scratch.write("edges", "=cy bo\nbo al\n"))
        .apply(club(Direction::Directed));
    run(
        &Outputs::new().folder(scratch.path("out")).checkpoint(scratch.path("saved")),
        &model.unwrap(),
    );
    run(
        &Outputs::new().folder(scratch.path("branch")),
        &resumed(club(Direction::Directed), &scratch.path("saved")).seed(1),
    );
    for names in ["out/names.csv", "branch/names.csv"] {
        assert_eq!(scratch.read(names), "id,name\n0,'=cy\n1,al\n2,bo\n");
    }
}
