//! Networks from GraphML and Matrix Market, and the formats that are refused.

use krab::files::Inputs;
use krab::prelude::*;

use crate::edge_lists::{club, edges, started};
use crate::{Scratch, assert_refused, assert_warns};

pub(crate) const GRAPHML: &str = r#"<?xml version="1.0" encoding="UTF-8"?>
<graphml xmlns="http://graphml.graphdrawing.org/xmlns">
  <key id="whole" for="edge" attr.name="weight" attr.type="long"><default>2</default></key>
  <key id="real" for="edge" attr.name="weight" attr.type="double"/>
  <key id="look" for="edge" yfiles.type="edgegraphics"/>
  <graph edgedefault="undirected">
    <!-- <edge source="Al" target="Di"/> -->
    <edge source="NA" target="Al"><data key="real">0&#46;5</data></edge>
    <node id="Al"/><node id="Bo &amp; Cy"><graph><node id="Di"/></graph></node><node id="NA"/>
    <edge source="Bo &amp; Cy" target="Al" directed="true"><data key="look"><line>7</line></data></edge>
  </graph>
</graphml>
"#;

pub(crate) const MATRIX: &str =
    "%%MatrixMarket matrix coordinate real symmetric\n% a note\n4 4 2\n2 1 2\n4 1 5e-1\n";

#[test]
fn both_formats_keep_a_node_without_edges() {
    for content in [GRAPHML, &GRAPHML.replace('\n', ""), MATRIX, &MATRIX[1..]] {
        let mut sim = started(content, None).unwrap();
        assert_eq!(edges(&mut sim), [(0, 1, Some(2.0)), (0, 3, Some(0.5))], "{content}");
        assert_eq!((sim.agent_count(), sim.warnings()), (4, &[][..]));
    }
}

#[test]
fn an_undirected_edge_goes_both_ways_in_a_directed_network() {
    let scratch = Scratch::new();
    let general = MATRIX.replace("symmetric", "general");
    for (content, right) in [
        (GRAPHML, &[(0, 3), (1, 0), (3, 0)][..]),
        (MATRIX, &[(0, 1), (0, 3), (1, 0), (3, 0)]),
        (&general, &[(1, 0), (3, 0)]),
    ] {
        let model = Inputs::new()
            .network("", scratch.write("graph", content))
            .apply(club(Direction::Directed));
        let found = edges(&mut model.unwrap().build().unwrap());
        assert_eq!(Vec::from_iter(found.iter().map(|edge| (edge.0, edge.1))), right);
    }
}

#[test]
fn beside_a_table_a_matrix_has_a_row_for_each_agent() {
    let mut sim = started(MATRIX, Some("id\n0\n10\n20\n30\n")).unwrap();
    assert_eq!(edges(&mut sim), [(0, 10, Some(2.0)), (0, 30, Some(0.5))]);
    assert_refused(started(MATRIX, Some("id\n1\n2\n3\n4\n5\n")), &["4 rows", "5 agents"]);
    assert_refused(started(GRAPHML, Some("id\nAl\nBo & Cy\n\"NA\"\n")), &["`Di`"]);
}

#[test]
fn the_data_of_nodes_get_a_warning() {
    let with_ages =
        GRAPHML.replace("<graph edge", r#"<key id="a" for="node" attr.name="age"/><graph edge"#);
    assert_warns(&started(&with_ages, None).unwrap(), &["`age`", "--init"]);
}

#[test]
fn an_attribute_is_never_taken_for_an_end() {
    let mut sim = started(&GRAPHML.replace("\"weight\"", "\"source\""), None).unwrap();
    assert_eq!(edges(&mut sim), [(0, 1, None), (0, 3, None)]);
    assert_warns(&sim, &["`source_attribute`"]);
}

#[test]
fn a_matrix_beside_an_edge_list_says_how_it_counts() {
    let scratch = Scratch::new();
    let inputs = Inputs::new()
        .network("", scratch.write("a", MATRIX))
        .network("", scratch.write("b", "0 3\n"));
    assert_warns(
        &inputs.apply(club(Direction::Undirected)).unwrap().build().unwrap(),
        &["count from 1"],
    );
}

#[test]
fn faults_are_refused() {
    let cases: [(&str, &[&str]); 12] = [
        (&GRAPHML[..GRAPHML.find("  </graph>").unwrap()], &["ends too early"]),
        (&GRAPHML.replace("</edge>", "</node>"), &["line 8", "no valid XML"]),
        (&GRAPHML.replace("0&#46;5", "heavy"), &["line 8, column `weight`", "`heavy`"]),
        (&GRAPHML.replace(" target=\"Al\"", ""), &["line 8", "no `target`"]),
        (&GRAPHML.replace("</graphml>", "<graph/></graphml>"), &["second graph"]),
        (&GRAPHML.replace("<node id=\"NA\"/>", "<hyperedge/>"), &["--groups"]),
        (&MATRIX.replace("4 4 2", "4 4 3"), &["claim 3 entries", "fewer"]),
        (&MATRIX.replace("4 4 2", "4 4 1"), &["claim 1 entries", "more"]),
        (&MATRIX.replace("4 4 2", "4 5 2"), &["line 3", "square"]),
        (&MATRIX.replace("2 1 2", "2 0 2"), &["line 4", "from 1 to 4"]),
        (&MATRIX.replace("coordinate", "array"), &["`matrix array real symmetric`", "sparse"]),
        (&MATRIX.replace("real", "complex"), &["real numbers"]),
    ];
    for (content, words) in cases {
        assert_refused(started(content, None), words);
    }
}

#[test]
fn other_formats_are_refused_by_name() {
    for (content, name) in [
        ("graph [\n  node [\n    id 0\n  ]\n]\n", "GML"),
        ("Creator \"a program\"\ngraph\n[\n]\n", "GML"),
        ("<?xml version=\"1.0\"?>\n<gexf version=\"1.2\"></gexf>\n", "GEXF"),
        ("% a note\n*Vertices 2\n*Edges\n1 2\n", "Pajek"),
        ("# al\nbo\ncy\n# bo\ncy\n", "LGL"),
    ] {
        assert_refused(started(content, None), &[&format!("format {name};"), "write_graphml"]);
    }
}
