//! What a model must not be able to write. Stable rustdoc does not check the codes of errors, so
//! each case is compiled twice: with its marked line, which must fail, and without.

macro_rules! refused {
    ($($name:ident $code:literal: $before:literal => $line:literal => $after:literal;)*) => {$(
        #[doc = concat!("```no_run\n", phase!(), $before, $after, "}\n```")]
        #[doc = concat!("```compile_fail,", $code, "\n", phase!(), $before, $line, $after, "}\n```")]
        struct $name;
    )*};
}

macro_rules! phase {
    () => {
        "use krab::prelude::*;
#[derive(Component, Clone, Copy)] struct Load(u32);
#[derive(Kind)] struct Ant(Cell, Load);
#[derive(Data, Default)] struct Food(u32);
fn phase(mut ants: Agents<Ant, &mut Load>, bags: BagGrid<Ant>, mut food: ResMut<Layer<Food>>, mut scene: Scene, id: AgentId) {"
    };
}

refused! {
    TwoAgentsChangedAtOnce "E0499":
        "let one = ants.get_mut(id);" => "ants.get_mut(id);" => "drop(one);";
    AnAgentReadAcrossAPass "E0502":
        "let one = ants.get(id);" => "ants.par_each(|_, _| {});" => "drop(one);";
    OthersReadInAPassThatChangesThem "E0502":
        "ants.par_each(|_, _| {" => "ants.get(id);" => "});";
    AComponentKeptBeyondItsTurn "E0521":
        "let kept = std::sync::Mutex::new(Vec::<&mut Load>::new()); ants.par_each(|_, load| {"
        => "kept.lock().unwrap().push(load);" => "});";
    AStreamKeptBeyondItsTurn "E0521":
        "let kept = std::sync::Mutex::new(Vec::<&mut Stream>::new()); ants.par_each(|me, _| {"
        => "kept.lock().unwrap().push(me.rng());" => "});";
    ACounterSharedByAPass "E0594":
        "let mut count = 0; ants.par_each(|_, _| {" => "count += 1;" => "});";
    ACellSharedByAPass "E0277":
        "let flag = std::cell::Cell::new(0); ants.par_each(|_, _| {" => "flag.set(1);" => "});";
    ALayerWrittenFromAPass "E0596":
        "ants.par_each(|_, _| {" => "food[Cell::new(0, 0)].0 = 1;" => "});";
    ASumThatWrites "E0594":
        "ants.sum(|load| {" => "load.0 += 1;" => "load.0 });";
    TwoCandidatesTakenAtOnce "E0499":
        "bags.pair_within(&mut ants, \"lot\", |_, _, others| { let one = others.take_first();"
        => "others.take_first();" => "drop(one); });";
    ACandidateReadWhileTaken "E0502":
        "bags.pair_within(&mut ants, \"lot\", |_, _, others| { let one = others.iter().next();"
        => "others.take_first();" => "drop(one); });";
    ALayerReadWhileClaimed "E0502":
        "food.claim(&bags, &mut ants, \"lot\", |_, _, _| {" => "food.get(Cell::new(0, 0));" => "});";
    AComponentReadAcrossABirth "E0502":
        "let load = scene.read::<Load>(id);" => "scene.spawn(Ant(Cell::new(0, 0), Load(0)));" => "drop(load);";
    TwoComponentsWrittenInAScene "E0499":
        "let load = scene.write::<Load>(id);" => "scene.write::<Load>(id);" => "drop(load);";
    AnIdWritten "E0271":
        "" => "fn other(_: Agents<Ant, &mut krab::Is<Ant>>) {}" => "";
    ASceneSharedByAPass "E0277":
        "ants.par_each(|_, _| {" => "scene.get::<Load>(id);" => "});";
    ASpawnerSentToAnotherThread "E0277":
        "fn other(spawner: Spawner) { std::thread::scope(|threads| {"
        => "threads.spawn(move || drop(spawner));" => "}); }";
    ACounterSharedByARound "E0594":
        "let mut count = 0; scene.par_each_shuffled::<Ant>(Grid::new(9, 9, Edges::Torus).reach(1), |_, _, _| {"
        => "count += 1;" => "});";
    ALayerWrittenPastItsView "E0596":
        "scene.par_each_shuffled::<Ant>(Grid::new(9, 9, Edges::Torus).reach(1), |_, _, _| {"
        => "food[Cell::new(0, 0)].0 = 1;" => "});";
    AComponentKeptBeyondATurnOfARound "E0521":
        "let kept = std::sync::Mutex::new(Vec::<&mut Load>::new());
        scene.par_each_shuffled::<Ant>(Grid::new(9, 9, Edges::Torus).reach(1), |scene, me, _| {"
        => "kept.lock().unwrap().push(scene.write(me));" => "});";
    AViewSentToAnotherThread "E0277":
        "scene.par_each_shuffled_with::<Ant, _>(Grid::new(9, 9, Edges::Torus).reach(1), &mut food, |_, _, _, food| {
        std::thread::scope(|threads| {" => "threads.spawn(|| food.get(Cell::new(0, 0)).is_some());" => "}); });";
    ARoundWithinATurn "E0599":
        "scene.par_each_shuffled::<Ant>(Grid::new(9, 9, Edges::Torus).reach(1), |scene, _, _| {"
        => "scene.each_shuffled::<Ant>(|_, _, _| {});" => "});";
    AChoiceThatWrites "E0596":
        "scene.par_each_with_partners::<Ant, _, _>((), |scene, me, _, ()| {"
        => "scene.write::<Load>(me).0 = 1;" => "}, |_, _, _, (), ()| {});";
    AMemberStored "E0277":
        "" => "#[derive(Component)] struct Friend(Member);" => "";
}
