//! Runs a script as a model of the framework.

use krab::prelude::*;

use crate::script::{Action, Agent, Rule, Script};

#[derive(Component)]
struct Digest(u64);

#[derive(Kind)]
struct Red(Cell, Digest);

#[derive(Kind)]
struct Blue(Cell, Digest);

#[derive(Data, Clone)]
struct Message(u64);

trait ScriptedKind: Kind<Components = (Cell, Digest)> {}
impl<K: Kind<Components = (Cell, Digest)>> ScriptedKind for K {}

pub(crate) fn model(script: &Script) -> Model {
    let (script, side) = (script.clone(), script.side as u32);
    let build = move |sim: &mut Builder, _: &NoParams| {
        sim.grid(Edges::Torus).agents::<Red>("red").agents::<Blue>("blue");
        sim.bag_grid::<Red>().bag_grid::<Blue>().mail::<Message>("letters");
        let initial = script.clone();
        sim.setup("found", move |mut spawner: Spawner| {
            let half = initial.agents / 2;
            let parts = |id: usize| {
                let Agent { place: (x, y), state_digest, .. } = initial.initial_agent(id as u64);
                (Cell::new(x, y), Digest(state_digest))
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

fn declare<Actor: ScriptedKind, Seen: ScriptedKind>(sim: &mut Builder, name: &str, rule: Rule) {
    if rule.is_scene {
        sim.phase(name, move |mut scene: Scene, mail: Mail<Message>, clock: Res<Clock>| {
            (0..rule.passes).for_each(|_| round::<Actor, Seen>(rule, &mut scene, &mail, &clock));
        });
        return;
    }
    let phase = move |mut all: Agents<Actor, (&mut Cell, &mut Digest)>,
                      bags: BagGrid<Seen>,
                      mail: Mail<Message>,
                      clock: Res<Clock>| {
        for _ in 0..rule.passes {
            all.par_each(|me, (cell, state_digest)| {
                let here = bags.members(*cell).map(|member| member.id().get());
                let mail = inbox(rule, &mail, me.id());
                for action in
                    rule.decide((clock.step(), me.id().get()), &mut state_digest.0, here, mail)
                {
                    match action {
                        Action::Move(x, y) => *cell = Cell::new(x, y),
                        Action::Breed { state_digest, .. } => {
                            me.spawn(Seen::from_components((*cell, Digest(state_digest))))
                        }
                        Action::Die => me.die(),
                        Action::Kill(other) => me.kill(AgentId::new(other)),
                        Action::Send(to, text) => me.send(AgentId::new(to), Message(text)),
                        Action::Sleep => me.sleep(),
                        Action::Wake(other) => me.wake(AgentId::new(other)),
                    }
                }
            });
        }
    };
    sim.phase(name, phase);
}

fn round<Actor: ScriptedKind, Seen: ScriptedKind>(
    rule: Rule,
    scene: &mut Scene,
    mail: &Mail<Message>,
    clock: &Clock,
) {
    scene.each_by_id::<Actor>(|scene, me, _| {
        let here = scene.bag_grid::<Seen>().members(*scene.read(me));
        let (here, mail) = (here.map(|member| member.id().get()), inbox(rule, mail, me.id()));
        let state_digest = &mut scene.write::<Digest>(me).0;
        for action in rule.decide((clock.step(), me.id().get()), state_digest, here, mail) {
            match action {
                Action::Move(x, y) => _ = scene.move_to(me, Cell::new(x, y)),
                Action::Breed { state_digest, .. } => {
                    scene.spawn(Seen::from_components((*scene.read(me), Digest(state_digest))));
                }
                Action::Die => _ = scene.kill(me),
                Action::Kill(other) => _ = scene.kill(AgentId::new(other)),
                Action::Send(to, text) => scene.send(me, AgentId::new(to), Message(text)),
                Action::Sleep => _ = scene.sleep(me),
                Action::Wake(other) => _ = scene.wake(AgentId::new(other)),
            }
        }
    });
}

fn inbox(rule: Rule, mail: &Mail<Message>, me: AgentId) -> impl Iterator<Item = (u64, u64)> {
    let messages = rule.reads_mail.then(|| mail.read(me));
    messages.into_iter().flatten().map(|(sender, message)| (sender.get(), message.0))
}

/// All agents, in order of id.
pub(crate) fn snapshot(sim: &mut Simulation) -> Vec<Agent> {
    let mut all = [list::<Red>(sim, 0), list::<Blue>(sim, 1)].concat();
    all.sort_by_key(|agent| agent.id);
    all
}

fn list<K: ScriptedKind>(sim: &mut Simulation, kind: usize) -> Vec<Agent> {
    let list = move |all: Agents<K, (&Cell, &Digest)>| {
        Vec::from_iter(all.iter().map(|(id, (cell, state_digest))| {
            let (place, is_asleep) = ((cell.x, cell.y), all.is_asleep(id));
            Agent { id: id.get(), kind, place, state_digest: state_digest.0, is_asleep }
        }))
    };
    sim.inspect(list).unwrap()
}
