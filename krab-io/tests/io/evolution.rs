//! A checkpoint outlives changes to the model's code.

use krab::Error;
use krab::files::Outputs;
use krab::prelude::*;

use crate::{Scratch, assert_refused, resumed, run};

#[derive(Component)]
struct Body {
    mass: f32,
    legs: u8,
}

#[derive(Component, Debug, Clone, Copy, PartialEq)]
enum Diet {
    Grass,
    Meat,
}

#[derive(Kind)]
struct Animal(Body, Diet);

fn zoo<K: Kind>() -> Model {
    Model::new("zoo", |sim, _| _ = sim.agents::<K>("animals"))
}

/// Opens a checkpoint of one `Animal` with `model`.
fn opened_by(model: Model) -> Result<Simulation, Error> {
    let (scratch, old) = (
        Scratch::new(),
        Model::new("zoo", |sim, _: &NoParams| {
            sim.agents::<Animal>("animals");
            sim.setup("populate", |mut all: Spawner| {
                all.spawn(Animal(Body { mass: 2.5, legs: 4 }, Diet::Meat))
            });
        }),
    );
    run(&Outputs::new().checkpoint(scratch.path("saved")), &old.steps(1));
    resumed(model, &scratch.path("saved")).build()
}

#[test]
fn types_are_renamed_and_fields_added() {
    #[derive(Component, Debug, Clone, PartialEq)]
    struct Physique {
        #[serde(default)]
        scars: Vec<u32>,
        #[serde(alias = "legs")]
        limbs: u64,
        name: Option<String>,
        mass: f64,
    }
    #[derive(Component, Debug, Clone, Copy, Default, PartialEq)]
    struct Age(u8);
    #[derive(Kind)]
    struct Creature(Diet, Physique, Age);

    let mut sim = opened_by(zoo::<Creature>()).unwrap();
    let first = |all: Agents<Creature, (&Diet, &Physique, &Age)>| {
        all.get(AgentId::new(0)).map(|(diet, physique, age)| (*diet, physique.clone(), *age))
    };
    let physique = Physique { scars: Vec::new(), limbs: 4, name: None, mass: 2.5 };
    assert_eq!(sim.inspect(first).unwrap(), Some((Diet::Meat, physique, Age(0))));
    assert!(sim.warnings()[0].ends_with("the `Body` of `animals` is read as `Physique`"));
    assert!(sim.warnings()[1].contains("without a `Age`"));
}

#[test]
fn nothing_is_lost_or_made_up() {
    #[derive(Component)]
    struct Frame {
        mass: f32,
        height: f32,
    }
    #[derive(Component)]
    struct Age(u8);
    #[derive(Kind)]
    struct Taller(Frame, Diet);
    #[derive(Kind)]
    struct Older(Body, Diet, Age);
    #[derive(Kind)]
    struct Plainer(Body);

    assert_refused(opened_by(zoo::<Taller>()), &["`Frame`", "`height`", "#[serde(default)]"]);
    assert_refused(opened_by(zoo::<Older>()), &["`Age`", "`Default`"]);
    assert_refused(opened_by(zoo::<Plainer>()), &["`Diet`", "would be lost"]);
    assert_refused(opened_by(Model::new("zoo", |_, _| {})), &["`animals`", "would be lost"]);
}
