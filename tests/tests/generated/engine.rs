//! A script as a model of the framework.

use krab::prelude::*;

use crate::script::{Agent, Deed, Rule, Script};

#[derive(Component)]
struct Mind(u64);

#[derive(Kind)]
struct Red(Cell, Mind);

#[derive(Kind)]
struct Blue(Cell, Mind);

#[derive(Data, Clone)]
struct Letter(u64);

trait Creature: Kind<Components = (Cell, Mind)> {}
impl<K: Kind<Components = (Cell, Mind)>> Creature for K {}

pub(crate) fn model(script: &Script) -> Model {
    let (script, side) = (script.clone(), script.side as u32);
    let build = move |sim: &mut Builder, _: &NoParams| {
        sim.grid(Edges::Torus).agents::<Red>("red").agents::<Blue>("blue");
        sim.bag_grid::<Red>().bag_grid::<Blue>().mail::<Letter>("letters");
        let founders = script.clone();
        sim.setup("found", move |mut spawner: Spawner| {
            let half = founders.agents / 2;
            let parts = |id: usize| {
                let Agent { place: (x, y), mind, .. } = founders.founder(id as u64);
                (Cell::new(x, y), Mind(mind))
            };
            spawner.spawn_n(half, |me| Red::from_components(parts(me.index())));
            spawner.spawn_n(half, |me| Blue::from_components(parts(half + me.index())));
        });
        for (nth, &rule) in script.phases.iter().enumerate() {
            let declare = match (rule.actor, rule.seen) {
                (0, 0) => declare::<Red, Red>,
                (0, _) => declare::<Red, Blue>,
                (_, 0) => declare::<Blue, Red>,
                _ => declare::<Blue, Blue>,
            };
            declare(sim, &format!("phase_{nth}"), rule);
        }
    };
    Model::new("generated", build).dim(side)
}

fn declare<Actor: Creature, Seen: Creature>(sim: &mut Builder, name: &str, rule: Rule) {
    if rule.is_scene {
        sim.phase(name, move |mut scene: Scene, mail: Mail<Letter>, clock: Res<Clock>| {
            (0..rule.passes).for_each(|_| round::<Actor, Seen>(rule, &mut scene, &mail, &clock));
        });
        return;
    }
    let phase = move |mut all: Agents<Actor, (&mut Cell, &mut Mind)>,
                      bags: BagGrid<Seen>,
                      mail: Mail<Letter>,
                      clock: Res<Clock>| {
        for _ in 0..rule.passes {
            all.par_each(|me, (cell, mind)| {
                let here = bags.members(*cell).map(|member| member.id().get());
                let mail = inbox(rule, &mail, me.id());
                for deed in rule.decide((clock.step(), me.id().get()), &mut mind.0, here, mail) {
                    match deed {
                        Deed::Move(x, y) => *cell = Cell::new(x, y),
                        Deed::Breed { mind, .. } => {
                            me.spawn(Seen::from_components((*cell, Mind(mind))))
                        }
                        Deed::Die => me.die(),
                        Deed::Kill(other) => me.kill(AgentId::new(other)),
                        Deed::Send(to, text) => me.send(AgentId::new(to), Letter(text)),
                        Deed::Sleep => me.sleep(),
                        Deed::Wake(other) => me.wake(AgentId::new(other)),
                    }
                }
            });
        }
    };
    sim.phase(name, phase);
}

fn round<Actor: Creature, Seen: Creature>(
    rule: Rule,
    scene: &mut Scene,
    mail: &Mail<Letter>,
    clock: &Clock,
) {
    scene.each_by_id::<Actor>(|scene, me, _| {
        let here = scene.bag_grid::<Seen>().members(*scene.read(me));
        let (here, mail) = (here.map(|member| member.id().get()), inbox(rule, mail, me.id()));
        let mind = &mut scene.write::<Mind>(me).0;
        for deed in rule.decide((clock.step(), me.id().get()), mind, here, mail) {
            match deed {
                Deed::Move(x, y) => _ = scene.move_to(me, Cell::new(x, y)),
                Deed::Breed { mind, .. } => {
                    scene.spawn(Seen::from_components((*scene.read(me), Mind(mind))));
                }
                Deed::Die => _ = scene.kill(me),
                Deed::Kill(other) => _ = scene.kill(AgentId::new(other)),
                Deed::Send(to, text) => scene.send(me, AgentId::new(to), Letter(text)),
                Deed::Sleep => _ = scene.sleep(me),
                Deed::Wake(other) => _ = scene.wake(AgentId::new(other)),
            }
        }
    });
}

fn inbox(rule: Rule, mail: &Mail<Letter>, me: AgentId) -> impl Iterator<Item = (u64, u64)> {
    let letters = rule.reads_mail.then(|| mail.read(me));
    letters.into_iter().flatten().map(|(sender, letter)| (sender.get(), letter.0))
}

/// All agents, in order of id.
pub(crate) fn snapshot(sim: &mut Simulation) -> Vec<Agent> {
    let mut all = [list::<Red>(sim, 0), list::<Blue>(sim, 1)].concat();
    all.sort_by_key(|agent| agent.id);
    all
}

fn list<K: Creature>(sim: &mut Simulation, kind: usize) -> Vec<Agent> {
    let list = move |all: Agents<K, (&Cell, &Mind)>| {
        Vec::from_iter(all.iter().map(|(id, (cell, mind))| {
            let (place, is_asleep) = ((cell.x, cell.y), all.is_asleep(id));
            Agent { id: id.get(), kind, place, mind: mind.0, is_asleep }
        }))
    };
    sim.inspect(list).unwrap()
}
