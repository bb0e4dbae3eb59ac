use std::collections::{BTreeMap, BTreeSet};

use compatibility::crowd::{Params, Person, Tile, model};
use krab::files::{Inputs, Outputs};
use krab::prelude::*;

use crate::{Outcome, scratch};

/// People who never take a detour.
fn sober() -> Params {
    Params { confusion: 0.5, herding: 0.0, ..Params::default() }
}

fn places(sim: &mut Simulation) -> Result<BTreeMap<AgentId, Cell>, krab::Error> {
    sim.inspect(|all: Agents<Person, &Cell>| all.iter().map(|(id, &cell)| (id, cell)).collect())
}

#[test]
fn a_lone_walker_in_a_bare_room_takes_the_manhattan_distance() -> Outcome {
    for seed in 0..10 {
        // The doors are (0, 10) and (20, 10).
        let params = Params { door_width: 1, pillars: false, ..sober() };
        let mut sim = model().agents(1).dim(21).seed(seed).params(params).build()?;
        let start = places(&mut sim)?.into_values().next().expect("there is a walker");
        sim.run(100)?;
        assert_eq!(sim.steps_done() as i32, start.x.min(20 - start.x) + (start.y - 10).abs());
    }
    Ok(())
}

#[test]
fn a_lone_walker_goes_round_the_wall_of_a_plan_from_a_file() -> Outcome {
    let folder = scratch("maze")?;
    let (plan, people) = (folder.join("plan.txt"), folder.join("people.csv"));
    std::fs::write(&plan, "0 0 0 0 0\n0 1 1 1 0\n0 1 2 0 0\n")?;
    std::fs::write(&people, "x,y,shortest,waited\n0,0,0,0\n")?;
    let inputs = Inputs::new().layer("plan", &plan).init("people", &people);
    let mut sim = inputs.apply(model().params(sober()))?.build()?;
    sim.run(100)?;
    // Up, across, down and back.
    assert_eq!(sim.steps_done(), 2 + 4 + 2 + 2);
    Ok(())
}

#[test]
fn nobody_jumps_shares_a_cell_or_stands_in_a_wall() -> Outcome {
    let mut sim = model().agents(500).dim(30).seed(1).build()?;
    let walls = sim.inspect(|plan: Res<Layer<Tile>>| {
        plan.iter()
            .filter(|(_, tile)| **tile == Tile::Wall)
            .map(|(cell, _)| cell)
            .collect::<BTreeSet<_>>()
    })?;
    assert_eq!(walls.len(), 4 * 29 - 2 * 3 + 9 * 4, "the rim, less the doors, and nine pillars");
    let mut before = places(&mut sim)?;
    while !sim.is_stopped() {
        assert!(sim.steps_done() < 1000, "the room should be empty by now");
        sim.step()?;
        let now = places(&mut sim)?;
        let taken: BTreeSet<Cell> = now.values().copied().collect();
        assert!(taken.len() == now.len() && taken.is_disjoint(&walls));
        for (id, cell) in &now {
            assert!((cell.x - before[id].x).abs() + (cell.y - before[id].y).abs() <= 1);
        }
        before = now;
    }
    assert!(before.is_empty());
    Ok(())
}

#[test]
fn wider_doors_empty_the_room_sooner() -> Outcome {
    let mut times = Vec::new();
    for door_width in [1, 3, 9] {
        let params = Params { door_width, ..Params::default() };
        let mut sim = model().agents(300).dim(30).seed(2).params(params).build()?;
        sim.run(2000)?;
        assert!(sim.is_stopped() && sim.steps_done() >= 300 / (2 * door_width as u64));
        times.push(sim.steps_done());
    }
    assert!(times[0] > times[1] && times[1] > times[2], "{times:?}");
    Ok(())
}

#[test]
fn all_are_logged_once_and_a_door_lets_at_most_its_width_through() -> Outcome {
    #[derive(Data)]
    struct Exit {
        step: u32,
        person: u64,
        door_x: i32,
        shortest: u32,
        waited: u32,
    }

    let folder = scratch("log")?;
    Outputs::new().folder(&folder).start(&model().agents(300).dim(30).seed(3))?.run()?;
    let exits = krab::files::read_table::<Exit>(folder.join("exits.csv"))?;
    let people: BTreeSet<u64> = exits.iter().map(|exit| exit.person).collect();
    assert_eq!((exits.len(), people.len()), (300, 300));
    let mut flows = BTreeMap::new();
    for exit in exits.iter() {
        assert!(exit.step >= exit.shortest + exit.waited);
        *flows.entry((exit.step, exit.door_x)).or_insert(0) += 1;
    }
    assert!(flows.values().all(|&flow| flow <= Params::default().door_width));
    Ok(())
}

#[test]
fn a_resumed_run_ends_as_an_unbroken_one() -> Outcome {
    let (room, saved) = (model().agents(300).dim(30).seed(4), scratch("resume")?.join("run.krab"));
    Outputs::new().checkpoint(&saved).start(&room.clone().steps(20))?.run()?;
    let mut resumed = Inputs::new().resume(&saved).apply(model())?.build()?;
    let mut unbroken = room.build()?;
    resumed.run(20)?;
    unbroken.run(40)?;
    assert_eq!(resumed.state_hash()?, unbroken.state_hash()?);
    Ok(())
}

#[test]
fn too_many_people_and_a_plan_without_a_door_are_refused() -> Outcome {
    let plan = scratch("shut")?.join("plan.txt");
    std::fs::write(&plan, "0 1\n0 0\n")?;
    let shut = Inputs::new().layer("plan", &plan).apply(model())?;
    for room in [model().agents(65).dim(10), shut] {
        assert_eq!(room.build().err().map(|error| error.kind()), Some(krab::ErrorKind::Input));
    }
    Ok(())
}

#[test]
fn no_result_depends_on_threads() -> Outcome {
    assert_eq!(model().steps(50).check()?.differs_after, None);
    Ok(())
}
