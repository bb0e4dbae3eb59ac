use krab::prelude::*;

use crate::{Ant, Bee, Value, ants, assert_mentions, assert_reproducible, failure, run, values};

#[derive(Data, Clone)]
struct Note(u64);

/// Whom an ant writes to, for a note that tells the step, phase, pass and call. A few get many.
fn addressee(from: u64, note: u64, count: u64) -> u64 {
    let spread = (from * 7919 + note * 31) % (count + 2);
    if from.is_multiple_of(5) { spread % 3 } else { spread }
}

fn notes(step: u64, phase: u64, pass: u64) -> [u64; 2] {
    [0, 1].map(|call| ((step * 2 + phase) * 2 + pass) * 2 + call)
}

#[test]
fn mail_equals_brute_force_in_its_documented_order() {
    // Few survivors leave ids far apart, which are looked up in another way.
    for (count, kept) in [(1, 1), (50, 1), (9000, 1), (9000, 97)] {
        let send = move |phase| {
            move |mut ants: Agents<Ant>, clock: Res<Clock>| {
                for pass in 0..2 {
                    ants.par_each(|me, ()| {
                        for note in notes(clock.step(), phase, pass) {
                            me.send(
                                AgentId::new(addressee(me.id().get(), note, count)),
                                Note(note),
                            );
                        }
                    });
                }
            }
        };
        let read = move |mut ants: Agents<Ant>, mail: Mail<Note>, clock: Res<Clock>| {
            let mut expected = vec![Vec::new(); count as usize + 2];
            for turn in clock.step() * 4 - 4..clock.step() * 4 + 4 {
                for from in (0..count).step_by(kept) {
                    for note in notes(turn / 4, turn / 2 % 2, turn % 2) {
                        expected[addressee(from, note, count) as usize].push((from, note));
                    }
                }
            }
            let total = ants.par_each(|me, ()| {
                let got = mail.read(me.id()).map(|(from, note)| (from.get(), note.0));
                assert_eq!(got.collect::<Vec<_>>(), expected[me.id().get() as usize]);
                mail.peek(me.id()).len()
            });
            assert_eq!(total as usize, mail.waiting());
        };
        let model = ants(count as usize, move |sim| {
            sim.mail::<Note>("notes").setup("thin_out", move |mut ants: Agents<Ant>| {
                ants.par_each(|me, ()| {
                    if !me.id().get().is_multiple_of(kept as u64) {
                        me.die();
                    }
                });
            });
            sim.phase("a", send(0)).phase("b", send(1)).phase("read", read).every(2);
        });
        assert_reproducible(model, 4);
    }
}

fn write_to_all(mut ants: Agents<Ant>) {
    ants.par_each(|me, ()| (0..4).for_each(|to| me.send(AgentId::new(to), Note(1))));
}

#[test]
fn mail_waits_until_it_is_read_or_its_addressee_dies() {
    let waiting = |mail: Mail<Note>| [0, 1, 2, 3].map(|id| mail.peek(AgentId::new(id)).len());
    let model = ants(3, |sim| {
        sim.mail::<Note>("notes").setup("write", write_to_all);
        sim.phase("read", |mail: Mail<Note>| assert_eq!(mail.read(AgentId::new(0)).len(), 3))
            .every(2);
        sim.phase("cull", |mut ants: Agents<Ant>| _ = ants.kill(AgentId::new(1))).every(3);
    });
    let mut sim = run(model, 1);
    for expected in [[3, 3, 3, 0], [0, 3, 3, 0], [0, 0, 3, 0]] {
        assert_eq!(sim.inspect(waiting), Ok(expected));
        sim.run(u64::from(sim.steps_done() < 3)).unwrap();
    }
}

#[test]
fn mail_crosses_kinds_and_is_not_seen_in_the_phase_that_sends_it() {
    let model = ants(2, |sim| {
        sim.mail::<Note>("notes").setup("bee", |mut s: Spawner| s.spawn(Bee(Value(0))));
        sim.phase(
            "both",
            |mut ants: Agents<Ant>, mut bees: Agents<Bee, &mut Value>, mail: Mail<Note>| {
                ants.par_each(|me, ()| me.send(AgentId::new(2), Note(1)));
                bees.par_each(|me, sum| {
                    sum.0 += mail.read(me.id()).map(|(_, note)| note.0).sum::<u64>()
                });
            },
        );
        sim.phase("scene", |mut scene: Scene| {
            scene.send(AgentId::new(0), AgentId::new(2), Note(100))
        });
    });
    assert_eq!(values::<Bee>(&mut run(model.clone(), 1)), [(2, 0)]);
    assert_eq!(values::<Bee>(&mut run(model, 3)), [(2, 204)]);
}

#[test]
fn waiting_mail_is_part_of_the_state() {
    let hash = |content| {
        let model = ants(1, move |sim| {
            sim.mail::<Note>("notes").phase("write", move |mut ants: Agents<Ant>| {
                ants.par_each(|me, ()| me.send(me.id(), Note(content)));
            });
        });
        run(model, 1).state_hash().unwrap()
    };
    assert_ne!(hash(0), hash(1));
}

#[test]
fn mistakes_name_the_cause_and_the_remedy() {
    let unsent = ants(1, |sim| _ = sim.phase("write", write_to_all));
    assert_mentions(&failure(unsent), &["phase `write`", "sim.mail::<Note>("]);
    let unread = ants(1, |sim| _ = sim.phase("read", |_: Mail<Note>| {}));
    assert_mentions(&failure(unread), &["`Mail<Note>`", "sim.mail::<Note>("]);
    let pile = ants(20_000, |sim| _ = sim.mail::<Note>("notes").phase("write", write_to_all));
    assert_mentions(&failure(pile.memory_limit(30 << 20)), &["nobody has read", "memory"]);
}

#[test]
fn a_random_agent_is_any_of_the_living_with_the_same_chance() {
    for dead in [9, 2] {
        let model = ants(5, move |sim| {
            sim.setup("cull", move |mut ants: Agents<Ant>| _ = ants.kill(AgentId::new(dead)));
            sim.phase("draw", move |ants: Census<Ant>, bees: Census<Bee>, mut rng: ModelRng| {
                assert_eq!(bees.random_agent(&mut rng), None);
                let mut counts = [0u32; 5];
                for _ in 0..1000 * ants.population() {
                    counts[ants.random_agent(&mut rng).unwrap().get() as usize] += 1;
                }
                let is_fair = |(id, &n): (u64, &u32)| {
                    if id == dead { n == 0 } else { n.abs_diff(1000) < 120 }
                };
                assert!((0..).zip(&counts).all(is_fair), "{counts:?}");
            });
        });
        assert_eq!(run(model, 1).steps_done(), 1);
    }
}
