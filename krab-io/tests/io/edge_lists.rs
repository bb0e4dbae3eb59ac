//! Networks from edge lists.

use krab::Error;
use krab::files::{EdgeFormat, Inputs, Outputs};
use krab::prelude::*;

use crate::{Scratch, assert_refused, assert_warns, resumed, run};

#[derive(Kind)]
struct Person;

#[derive(Data, Clone, Default)]
struct Tie {
    weight: Option<f32>,
}

pub(crate) fn club(direction: Direction) -> Model {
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

pub(crate) fn started(edges: &str, people: Option<&str>) -> Result<Simulation, Error> {
    let scratch = Scratch::new();
    let inputs = Inputs::new().network("", scratch.write("edges.txt", edges));
    let inputs = people
        .into_iter()
        .fold(inputs, |inputs, table| inputs.init("people", scratch.write("people.csv", table)));
    inputs.apply(club(Direction::Undirected))?.build()
}

pub(crate) fn edges(sim: &mut Simulation) -> Vec<(u64, u64, Option<f32>)> {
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
        "0\t1\t0.5\n2 1 1\n2\t3\t2\n",
        "0 1 0.5\n2\t1 1\n2\t3\t2\n",
        "from\tto\tweight\n0\t1\t0.5\n2\t1\t1\n2 3 2\n",
        "0 1 {'weight': np.float64(0.5)}\n2 1 {'weight': np.int64(1)}\n2 3 {'weight': 2}\n",
        "0\t1\t{'weight': np.float32(0.5)}\n2\t1\t{'weight': 1}\n2\t3\t{'weight': 2}\n",
        "from,to,weight\nLU,\"NA\",0.5\nNO,\"NA\",1\nNO,PL,2\n",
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
    assert_warns(&started("001 1\n", None).unwrap(), &["one node"]);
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
    assert_refused(
        started("%%MatrixMarket matrix\n3 3 1\n1 2 1\n", None),
        &["Matrix Market", "coordinate"],
    );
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

fn stated(content: &str, format: EdgeFormat) -> Result<Simulation, Error> {
    let scratch = Scratch::new();
    let inputs = Inputs::new().network_with("", scratch.write("edges.txt", content), format);
    inputs.apply(club(Direction::Undirected))?.build()
}

fn ends(sim: &mut Simulation) -> Vec<(u64, u64)> {
    edges(sim).into_iter().map(|(from, to, _)| (from, to)).collect()
}

#[test]
fn a_stated_count_keeps_the_nodes_that_have_no_edges() {
    let scratch = Scratch::new();
    let with_count = |content: &str, count| {
        let inputs = Inputs::new().network("", scratch.write("edges", content)).nodes(count);
        inputs.apply(club(Direction::Undirected))?.build()
    };
    assert_warns(&started("0 2\n2 5\n", None).unwrap(), &["3 nodes", "gaps", "`--agents 6`"]);
    for (content, count, right) in [
        ("0 2\n2 5\n", 6, [(0, 2), (2, 5)]),
        ("1 3\n3 6\n", 6, [(0, 2), (2, 5)]),
        ("0 2\n2 5\n", 3, [(0, 1), (1, 2)]),
    ] {
        let mut sim = with_count(content, count).unwrap();
        assert_eq!(
            (ends(&mut sim), sim.agent_count(), sim.warnings()),
            (right.into(), count, &[][..])
        );
    }
    assert_warns(&with_count("0 1\n", 9).unwrap(), &["greatest node is 1", "9 agents"]);
    for (content, count) in [("0 2\n2 5\n", 5), ("0 2\n2 5\n", 2), ("a b\nb c\n", 4)] {
        assert_refused(with_count(content, count), &["count of nodes is 3"]);
    }
}

#[test]
fn what_is_no_plain_edge_list_is_refused_with_a_remedy() {
    let cases: [(&str, &[&str]); 10] = [
        (
            "5 4\n20 21\n21 22\n22 23\n23 24\n",
            &["line 1", "5 nodes and the 4 edges", "--edge-columns"],
        ),
        ("9 9 4\n1 2 7\n2 3 7\n3 5 7\n1 3 7\n", &["line 1", "may count"]),
        ("3 2\n0 1 0.5\n1 2 0.5\n", &["line 1", "counts the nodes"]),
        ("0 1 1\n1 0 0\n1 0 0\n", &["adjacency matrix", "Matrix Market"]),
        ("0,2.5,0,0\n2.5,0,1,0\n0,1,0,3\n0,0,3,0\n", &["adjacency matrix"]),
        (",a,b,c\na,0,1,1\nb,1,0,0\nc,1,0,0\n", &["adjacency matrix"]),
        ("0,1,2\n0,1,1\n1,0,0\n1,0,0\n", &["adjacency matrix"]),
        ("(1, 1) (1, 2)\n(1, 2) (2, 2)\n", &["`(1`", "--edge-delimiter space"]),
        ("from,to\nLU,NA\n", &["line 2, column `to`", "`NA`", "quotes"]),
        (&"\",\"\n".repeat(50_000), &["edges.txt"]),
    ];
    for (content, words) in cases {
        assert_refused(started(content, None), words);
    }
}

#[test]
fn what_may_be_misread_gets_a_warning() {
    let cases: [(&str, usize, &[&str]); 9] = [
        ("4 3\n4 2\n4 1\n4 0\n", 4, &["line 1", "may count"]),
        ("from,to\nal,bo\nFROM,TO\ncy,di\n", 2, &["line 3 repeats the header"]),
        ("from,to\nal,bo\ntarget,source\ncy,di\n", 3, &["line 3", "header of another file"]),
        ("3 2\n2 1\n1 0\n", 3, &["line 1", "may count"]),
        ("1 2 5 9\n2 3 5 9\n", 2, &["`column 4`", "--edge-columns"]),
        ("step,from,to\n1,0,1\n2,0,1\n2,1,2\n", 2, &["only step 2", "1 of its 3 rows"]),
        ("from,to\nal,bo\n\u{feff}from,to\ncy,di\n", 2, &["line 3 repeats the header"]),
        ("pupil friend\n0 1\npupil friend\n2 3\n", 2, &["line 3 repeats the header"]),
        ("from,to\nZo\u{eb},al\nZoe\u{308},bo\n", 2, &["two nodes", "Unicode"]),
    ];
    for (content, count, words) in cases {
        let mut sim = started(content, None).unwrap();
        assert_eq!(edges(&mut sim).len(), count, "{content}");
        assert_warns(&sim, words);
    }
    let lgl = started("# 0\n1 0.5\n2 0.5\n# 1\n2 1.5\n# 2\n3 0.5\n", None).unwrap();
    assert!(lgl.warnings()[0].contains("format LGL"), "{:?}", lgl.warnings());
    let timed = started("100 0 1\n200 1 2\n300 2 0\n400 1 0\n", None).unwrap();
    assert!(timed.warnings()[0].contains("`--edge-columns from=2,to=3`"), "{:?}", timed.warnings());
}

#[test]
fn stated_columns_and_delimiters_settle_it() {
    let (columns, delimiter) =
        (|list| EdgeFormat::new().columns(list), |one| EdgeFormat::new().delimiter(one));
    for (content, format) in [
        ("100 0 1\n200 1 2\n", columns("from=2,to=3")),
        ("t i j\n100 0 1\n200 1 2\n", columns("From=2, To=3")),
        ("year;pupil;friend\n9;al;bo\n9;cy;bo\n", columns("to=friend,from=pupil")),
        ("step,from,to\n1,0,1\n2,1,2\n", columns("from=from,to=to")),
        ("0 1 1\n1 2 0\n", columns("from=1,to=2")),
        ("(1, 1) (1, 2)\n(1, 2) (2, 2)\n", delimiter(' ')),
        ("(1, 1) (1, 2) {}\n(1, 2) (2, 2) {}\n", delimiter(' ')),
        ("a,1:b,2\nb,2:c,3\n", delimiter(':')),
        ("# ties\n0:1\n1:2\n", delimiter(':')),
    ] {
        let mut sim = stated(content, format).unwrap();
        assert_eq!(
            (edges(&mut sim), sim.warnings()),
            (vec![(0, 1, None), (1, 2, None)], &[][..]),
            "{content}"
        );
    }
    assert_eq!(
        edges(&mut stated("2.5,x,1,0\n", columns("weight=1,from=3,to=4")).unwrap()),
        [(0, 1, Some(2.5))]
    );
    assert_warns(
        &stated("pupil friend\nal bo\n", columns("from=1,to=2")).unwrap(),
        &["line 1 is read as an edge"],
    );
    assert_eq!(edges(&mut stated("al,bo\nbo,7\n7,8\n", columns("from=1,to=2")).unwrap()).len(), 3);
    for (list, words) in [
        ("from=1", "write `from=2,to=3`"),
        ("from=1,to=b", "write `from=2,to=3`"),
        ("from=1,to=1", "repeats"),
        ("from=1,to=3", "no column `3`"),
        ("from=0,to=1", "no column `0`"),
        ("from=a,to=b", "no header with"),
        ("from=1,to=2,wieght=3", "did you mean `weight`"),
    ] {
        assert_refused(stated("0 1\n", columns(list)), &[words]);
    }
    assert_refused(stated("0 1\n", delimiter('é')), &["delimiter cannot be"]);
}

#[test]
fn a_network_can_have_several_files() {
    let scratch = Scratch::new();
    let both = |second: &str| {
        let inputs = Inputs::new().network("", scratch.write("home", "0 1 1\n1 2 1\n"));
        inputs
            .network("ties", scratch.write("school", second))
            .apply(club(Direction::Undirected))?
            .build()
    };
    let mut sim = both("to,from\n3,2\n").unwrap();
    assert_eq!(
        (edges(&mut sim), sim.warnings()),
        (vec![(0, 1, Some(1.0)), (1, 2, Some(1.0)), (2, 3, None)], &[][..])
    );
    assert_warns(&both("2 1 1\n").unwrap(), &["home and", "3 rows are 2 edges"]);
    assert_refused(both("2 1 5\n"), &["school, line 1", "line 2 of", "home"]);
}
