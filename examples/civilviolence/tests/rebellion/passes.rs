//! The rules of civil violence as parallel passes, in which all agents act at once on what they saw when
//! the step began. It is another model, and docs/choosing-a-schedule.md compares the two.

use civilviolence::Params;
use krab::prelude::*;

#[derive(Component, Clone, Copy, PartialEq)]
enum Status {
    Cop,
    Quiet,
    Active,
    Jailed,
}

#[derive(Component)]
struct Mind {
    hardship: f32,
    aversion: f32,
    sentence: u32,
}

#[derive(Kind)]
struct Person(Cell, Status, Mind);

#[derive(Data, Clone)]
struct Sentence(u32);

pub(crate) fn model() -> Model<Params> {
    Model::new("civilviolence in passes", build).dim(40)
}

fn build(sim: &mut Builder, _: &Params) {
    sim.grid(Edges::Torus).agents::<Person>("people").occupancy::<Person>();
    sim.double_buffer::<Person, Status>().mail::<Sentence>("sentences");
    sim.setup("populate", populate).phase("decide", decide).phase("jail", jail).phase("walk", walk);
    let count = |status| move |all: Agents<Person, &Status>| all.count(|&own| own == status);
    sim.metric("active", count(Status::Active)).metric("jailed", count(Status::Jailed));
}

fn populate(mut spawner: Spawner, grid: Res<Grid>, params: Res<Params>, mut rng: ModelRng) {
    for cell in grid.cells() {
        let (draw, (hardship, aversion)) =
            (rng.random::<f64>() - params.citizen_density, rng.random());
        if draw < params.cop_density {
            let status = if draw < 0.0 { Status::Quiet } else { Status::Cop };
            spawner.spawn(Person(cell, status, Mind { hardship, aversion, sentence: 0 }));
        }
    }
}

fn decide(
    mut people: Agents<Person, (&Cell, &mut Status, &mut Mind)>,
    past: Past<Person, Status>,
    town: Occupancy<Person>,
    params: Res<Params>,
) {
    people.par_each(|me, (&here, status, mind)| {
        let seen = |wanted| {
            let past = &past;
            town.neighbours(here, VonNeumann(params.vision))
                .filter(move |&other| past.get(other) == Some(&wanted))
        };
        if mind.sentence > 0 {
            mind.sentence -= 1;
        } else if *status != Status::Cop {
            let odds = seen(Status::Cop).count() as f32 / (seen(Status::Active).count() + 1) as f32;
            let risk = 1.0 - (-2.3 * odds.round_ties_even()).exp();
            let rebels = mind.hardship * (1.0 - params.legitimacy) - mind.aversion * risk > 0.1;
            *status = if rebels { Status::Active } else { Status::Quiet };
        } else if let Some(rebel) = seen(Status::Active).random_one(me.rng()) {
            let steps = me.rng().random_range(0..=params.max_jail_term);
            me.send(rebel, Sentence(steps));
        }
    });
}

fn jail(mut people: Agents<Person, (&mut Status, &mut Mind)>, sentences: Mail<Sentence>) {
    people.par_each(|me, (status, mind)| {
        if let Some((_, sentence)) = sentences.read(me.id()).next() {
            (*status, mind.sentence) = (Status::Jailed, sentence.0);
        }
    });
}

fn walk(
    mut people: Agents<Person, (&mut Cell, &Status)>,
    town: Occupancy<Person>,
    params: Res<Params>,
) {
    let winners = town.contest("walk", |bids| {
        people.par_each(|me, (here, &status)| {
            let gap = town.empty_neighbours(*here, VonNeumann(params.vision)).random_one(me.rng());
            if let Some(gap) = gap.filter(|_| status != Status::Jailed) {
                bids.bid(me, gap);
            }
        });
    });
    people.par_each(|me, (cell, _)| *cell = winners.cell(me).unwrap_or(*cell));
}
