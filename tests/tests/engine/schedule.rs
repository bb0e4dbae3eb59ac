use krab::Metric;
use krab::prelude::*;

use crate::{Ant, Bee, Value, ants, assert_mentions, failure, run};

#[derive(Resource, Default)]
struct Trace(String);

fn writes(letter: char) -> impl Fn(ResMut<Trace>) {
    move |mut trace| trace.0.push(letter)
}

fn trace(steps: u64, declare: fn(&mut Builder)) -> String {
    let model = ants(1, move |sim| declare(sim.resource("trace", Trace::default())));
    run(model, steps).inspect(|trace: Res<Trace>| trace.0.clone()).unwrap()
}

#[test]
fn phases_run_as_written_after_the_set_up() {
    let declare = |sim: &mut Builder| {
        sim.phase("one", writes('1')).phase("two", writes('2')).phase("three", writes('3'));
        sim.setup("first", writes('a')).setup("second", writes('b'));
    };
    assert_eq!(trace(0, declare), "ab");
    assert_eq!(trace(2, declare), "ab123123");
}

#[test]
fn a_phase_can_run_every_nth_step() {
    assert_eq!(
        trace(7, |sim| _ = sim.phase("all", writes('.')).phase("rare", writes('x')).every(3)),
        "...x...x."
    );
}

#[test]
fn phases_can_be_placed_beside_others_declared_earlier_or_later() {
    let order = trace(1, |sim| {
        sim.phase("d", writes('d')).after("c").phase("c", writes('c')).phase("g", writes('g'));
        sim.phase("f", writes('f')).after("c").phase("e", writes('e')).after("d");
        sim.phase("a", writes('a')).before("c").phase("b", writes('b')).before("c");
    });
    assert_eq!(order, "abcdefg");
}

#[test]
fn a_later_set_up_sees_the_agents_of_an_earlier_one() {
    let model = ants(3, |sim| {
        sim.setup("more", |mut ants: Agents<Ant>| ants.par_each(|me, ()| me.spawn(Bee(Value(0)))));
    });
    let mut sim = run(model, 0);
    assert_eq!(
        sim.inspect(|bees: Census<Bee>| (bees.population(), bees.births())).unwrap(),
        (3, 0)
    );
}

#[test]
fn the_model_can_stop_itself() {
    let mut sim = run(ants(1, |sim| _ = sim.stop_when(|clock: Res<Clock>| clock.step() == 4)), 100);
    sim.step().unwrap();
    assert_eq!((sim.steps_done(), sim.is_stopped()), (4, true));
    let at_once = ants(0, |sim| _ = sim.stop_when(|ants: Census<Ant>| ants.population() == 0));
    assert_eq!(run(at_once, 100).steps_done(), 0);
}

#[test]
fn metrics_are_computed_only_when_asked_for_and_may_be_undefined() {
    let model = ants(3, |sim| {
        sim.metric("bee_mean", |bees: Agents<Bee, &Value>| bees.mean(|value| value.0 as f64));
        sim.metric("ant_mean", |ants: Agents<Ant, &Value>| ants.mean(|value| value.0 as f64));
        sim.metric("nan", || f32::NAN);
        sim.metric("late", |clock: Res<Clock>| 10 / (clock.step() - 1));
    });
    let metrics = run(model, 3).metrics().unwrap();
    let expected = [
        ("ants", Metric::Integer(3)),
        ("bees", Metric::Integer(0)),
        ("bee_mean", Metric::Undefined),
        ("ant_mean", Metric::Real(1.0)),
        ("nan", Metric::Undefined),
        ("late", Metric::Integer(5)),
    ];
    assert_eq!(metrics, expected.map(|(name, value)| (name.to_owned(), value)));
}

#[test]
fn a_panic_names_the_phase_and_the_step_and_ends_the_run() {
    let model = ants(9000, |sim| {
        sim.phase("fragile", |mut ants: Agents<Ant>, clock: Res<Clock>| {
            ants.par_each(|me, ()| assert!(clock.step() < 3 || me.id().get() != 8000, "ouch"));
        });
    });
    let mut sim = model.threads(2).build().unwrap();
    let error = sim.run(10).unwrap_err();
    assert_eq!(error.to_string(), "phase `fragile` at step 3: panicked: ouch");
    assert_eq!((sim.step(), sim.state_hash()), (Err(error.clone()), Err(error)));
}

#[test]
fn a_panic_in_a_birth_hook_names_the_step() {
    let model = ants(1, |sim| {
        sim.on_birth::<Bee>(|_, _, _| panic!("ouch"));
        sim.phase("breed", |mut spawner: Spawner| spawner.spawn(Bee(Value(0)))).every(2);
    });
    let mut sim = model.build().unwrap();
    assert_mentions(&sim.run(5).unwrap_err(), &["at step 2", "ouch"]);
    assert_eq!(sim.population::<Ant>(), 1);
}

#[test]
fn a_phase_can_return_an_error() {
    let refuse = |clock: Res<Clock>| match clock.step() {
        ..3 => Ok(()),
        _ => Err(krab::Error::new(krab::ErrorKind::Input, "no door")),
    };
    let error = failure(ants(1, move |sim| _ = sim.phase("read", refuse)));
    assert_mentions(&error, &["`read` at step 3", "no door"]);
    assert_eq!(error.kind(), krab::ErrorKind::Input);
}

#[test]
fn a_phase_can_be_kept_to_some_steps() {
    let note = |mark: u64| {
        move |clock: Res<Clock>, mut log: ResMut<crate::Log>| log.0.push(mark + clock.step())
    };
    let model = ants(1, move |sim| {
        sim.phase("once", note(100)).at(3).phase("late", note(200)).during(8..);
        sim.phase("even", note(300)).during(3..8).every(2);
    });
    assert_eq!(crate::log(&mut crate::run(model, 9)), [103, 304, 306, 208, 209]);
    let twice = ants(1, move |sim| _ = sim.phase("a", note(0)).at(3).at(7));
    assert_mentions(&failure(twice), &["`a` is given its steps twice"]);
}

#[test]
fn the_profile_has_a_row_for_each_phase() {
    let sim = run(ants(1, |sim| _ = sim.phase("a", || {}).phase("b", || {}).every(9)), 2);
    assert_eq!(
        sim.profile().into_iter().map(|(name, _)| name).collect::<Vec<_>>(),
        ["a", "b", "settle"]
    );
}
