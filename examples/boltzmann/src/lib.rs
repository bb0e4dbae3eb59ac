//! Boltzmann's wealth model: traders give coins away at random, and become unequal.

use krab::prelude::*;

/// What can be set from the command line.
#[derive(Parameters, Clone)]
pub struct Params {
    /// The coins that each trader starts with.
    #[param(default = 1, range = 0..=1000)]
    pub coins: u32,
}

#[derive(Component)]
struct Wealth(u32);

#[derive(Kind)]
struct Trader(Wealth);

#[derive(Data, Clone)]
struct Coin;

/// The model, with its default sizes.
pub fn model() -> Model<Params> {
    Model::new("boltzmann", build).looks(looks).agents(10_000).steps(200)
}

fn looks(looks: &mut Looks) {
    looks.agents::<Trader>().glyph(Glyph::Square).shade("wealth", |wealth: &Wealth| wealth.0);
}

fn build(sim: &mut Builder, _: &Params) {
    sim.agents::<Trader>("traders").mail::<Coin>("coins");
    sim.setup("populate", populate);
    sim.phase("give", give).phase("receive", receive);
    sim.metric("total", |all: Agents<Trader, &Wealth>| all.sum(|wealth| wealth.0));
    sim.metric("broke", |all: Agents<Trader, &Wealth>| all.count(|wealth| wealth.0 == 0));
    sim.metric("gini", |all: Agents<Trader, &Wealth>| all.gini(|wealth| wealth.0));
}

fn populate(mut spawner: Spawner, size: Res<Size>, params: Res<Params>) {
    spawner.spawn_n(size.agents, |_| Trader(Wealth(params.coins)));
}

/// All who have a coin send one to anyone, at once.
fn give(mut traders: Agents<Trader, &mut Wealth>, everyone: Census<Trader>) {
    traders.par_each(|me, wealth| {
        if wealth.0 > 0
            && let Some(other) = everyone.random_agent(me.rng())
        {
            wealth.0 -= 1;
            me.send(other, Coin);
        }
    });
}

fn receive(mut traders: Agents<Trader, &mut Wealth>, coins: Mail<Coin>) {
    traders.par_each(|me, wealth| wealth.0 += coins.read(me.id()).len() as u32);
}
