//! Groups from tables, and input files that a model requires.

use krab::files::{Inputs, Outputs};
use krab::prelude::*;
use krab::{Error, ErrorKind};

use crate::{Scratch, assert_refused, resumed, run};

#[derive(Kind)]
struct Person;

#[derive(Data)]
struct Household {
    rooms: u8,
}

/// The ids that the set-up got for its own groups, and how many groups a later phase saw.
#[derive(Resource, Default)]
struct Seen(Vec<u64>, usize);

fn village(required: &'static [&str]) -> Model {
    Model::new("village", move |sim, _| {
        sim.agents::<Person>("people")
            .groups::<Household>("homes")
            .resource("seen", Seen::default());
        sim.setup("populate", |mut all: Spawner, size: Res<Size>| {
            all.spawn_n(size.agents, |_| Person)
        });
        sim.setup(
            "move_in",
            |all: Agents<Person>, mut homes: ResMut<Groups<Household>>, mut seen: ResMut<Seen>| {
                seen.0 = all
                    .ids()
                    .chunks(3)
                    .map(|family| homes.create(family, Household { rooms: 3 }).get())
                    .collect();
            },
        );
        sim.setup("count", |homes: Res<Groups<Household>>, mut seen: ResMut<Seen>| {
            seen.1 = homes.group_count()
        });
        required.iter().for_each(|name| _ = sim.require_input(name));
    })
    .agents(5)
}

fn started(homes: &str, people: Option<&str>) -> Result<Simulation, Error> {
    let scratch = Scratch::new();
    let inputs = Inputs::new().groups("", scratch.write("homes.csv", homes));
    let inputs = people
        .into_iter()
        .fold(inputs, |all, table| all.init("", scratch.write("people.csv", table)));
    inputs.apply(village(&[]))?.build()
}

fn homes(sim: &mut Simulation) -> Vec<(u64, Vec<u64>, u8)> {
    let list = |homes: Res<Groups<Household>>| -> Vec<_> {
        homes
            .iter()
            .map(|(id, members, home)| {
                (id.get(), members.iter().map(|id| id.get()).collect(), home.rooms)
            })
            .collect()
    };
    sim.inspect(list).unwrap()
}

const HOMES: &str = "id,members,rooms\n7,\"[4,0]\",2\n2,[],1\n3,[1],9\n";

#[test]
fn a_table_replaces_the_groups_of_the_set_up() {
    let mut sim = started(HOMES, None).unwrap();
    assert_eq!(homes(&mut sim), [(2, vec![], 1), (3, vec![1], 9), (7, vec![0, 4], 2)]);
    assert_eq!(sim.inspect(|seen: Res<Seen>| (seen.0.clone(), seen.1)), Ok((vec![0, 1], 3)));
    let mut sim = started("members;rooms\n[20, 10];2\n[10];1\n", Some("id\n10\n20\n")).unwrap();
    assert_eq!(
        (homes(&mut sim), sim.warnings()),
        (vec![(0, vec![10, 20], 2), (1, vec![10], 1)], &[][..])
    );
}

#[test]
fn what_a_run_writes_starts_the_same_state() {
    let scratch = Scratch::new();
    let hash = village(&[]).build().unwrap().state_hash();
    run(&scratch.everything("out"), &village(&[]).steps(2));
    let inputs = Inputs::new().groups("homes", scratch.path("out/homes.csv"));
    let mut sim = inputs.apply(village(&[])).unwrap().build().unwrap();
    assert_eq!((sim.state_hash(), sim.warnings()), (hash, &[][..]));
}

#[test]
fn faults_are_refused() {
    assert_refused(
        started(&HOMES.replace("[1]", "[5]"), None),
        &["homes.csv", "member 5", "end before 5"],
    );
    assert_refused(started(HOMES, Some("id\n0\n4\n")), &["line 4, column `members`", "id 1"]);
    assert_refused(started(&HOMES.replace("3,[", "7,["), None), &["line 4", "also on line 2"]);
    assert_refused(
        started(&HOMES.replace("[1]", "al"), None),
        &["line 4, column `members`", "JSON"],
    );
    assert_refused(started("id,rooms\n1,2\n", None), &["no column `members`"]);
}

#[test]
fn a_required_input_must_come_from_a_file_or_a_checkpoint() {
    let (scratch, model) = (Scratch::new(), village(&["homes", "people"]));
    assert_eq!(model.build().err().map(|error| error.kind()), Some(ErrorKind::Input));
    assert_refused(model.build(), &["`--init people=FILE` and `--groups homes=FILE`"]);
    let people = Inputs::new().init("", scratch.write("people.csv", "id\n0\n1\n4\n"));
    assert_refused(people.apply(model.clone()).unwrap().build(), &["give `--groups homes=FILE`"]);
    let whole = people.groups("", scratch.write("homes.csv", HOMES)).apply(model.clone()).unwrap();
    run(&Outputs::new().checkpoint(scratch.path("saved")), &whole.steps(1));
    assert_eq!(homes(&mut resumed(model, &scratch.path("saved")).build().unwrap()).len(), 3);
    assert_refused(village(&["home"]).build(), &["did you mean `homes`"]);
}
