//! A prisoner's dilemma with imitation and rewiring on a scale-free network.

use krab::Date;
use krab::prelude::*;

#[derive(Parameters, Clone)]
pub struct Params {
    /// What a defector takes from a cooperator. Two cooperators get 1 each.
    #[param(default = 1.8, range = 0.0..=3.0)]
    pub temptation: f64,
    /// The share who cooperate at the start.
    #[param(default = 0.5, range = 0.0..=1.0)]
    pub first_share: f64,
    /// The chance to leave a defector for a stranger.
    #[param(default = 0.02, range = 0.0..=1.0)]
    pub rewiring: f64,
    /// What a defector pays for each link, once fines begin.
    #[param(default = 0.5, range = 0.0..=5.0)]
    pub fine: f64,
    /// The first day of the fines.
    #[param(default = "2026-02-01")]
    pub fines_from: Date,
}

#[derive(Component, Clone, Copy)]
pub struct Cooperates(pub bool);

#[derive(Component, Clone, Copy)]
pub struct Payoff(pub f64);

#[derive(Kind)]
pub struct Player(Cooperates, Payoff);

#[derive(Data, Default, Clone)]
pub struct Tie;

fn populate(mut spawner: Spawner, size: Res<Size>, params: Res<Params>) {
    spawner.spawn_n(size.agents, |me| {
        Player(Cooperates(me.rng().random_bool(params.first_share)), Payoff(0.0))
    });
}

fn connect(players: Agents<Player>, mut ties: ResMut<Network<Tie>>, mut rng: ModelRng) {
    ties.generate(&players.ids(), Topology::BarabasiAlbert { edges: 2 }, &mut rng);
}

fn play(
    mut players: Agents<Player, (&Cooperates, &mut Payoff)>,
    others: Agents<Player, &Cooperates>,
    ties: Res<Network<Tie>>,
    params: Res<Params>,
) {
    players.par_each(|me, (mine, payoff)| {
        let cooperators = ties
            .neighbours(me.id())
            .filter(|&(other, _)| others.get(other).is_some_and(|c| c.0))
            .count();
        payoff.0 = cooperators as f64 * if mine.0 { 1.0 } else { params.temptation };
    });
}

fn fine(
    mut players: Agents<Player, (&Cooperates, &mut Payoff)>,
    ties: Res<Network<Tie>>,
    params: Res<Params>,
) {
    players.par_each(|me, (mine, payoff)| {
        if !mine.0 {
            payoff.0 -= params.fine * ties.degree(me.id()) as f64;
        }
    });
}

fn imitate(
    mut players: Agents<Player, (&mut Cooperates, &Payoff)>,
    payoffs: Agents<Player, &Payoff>,
    before: Past<Player, Cooperates>,
    ties: Res<Network<Tie>>,
) {
    players.par_each(|me, (mine, payoff)| {
        let Some((other, _)) = ties.random_neighbour(me.id(), me.rng()) else { return };
        let (Some(theirs), Some(way)) = (payoffs.get(other), before.get(other)) else { return };
        // Scaled by degree, or hubs would be copied for certain.
        let scale = 3.0 * ties.degree(me.id()).max(ties.degree(other)) as f64;
        if me.rng().random::<f64>() < (theirs.0 - payoff.0) / scale {
            *mine = *way;
        }
    });
}

fn rewire(mut scene: Scene, mut ties: ResMut<Network<Tie>>, params: Res<Params>) {
    scene.par_each_with_partners::<Player, _, _>(
        &mut ties,
        |scene, me, rng, ties| {
            if !rng.random_bool(params.rewiring) {
                return None;
            }
            let (old, _) = ties.random_neighbour(me, rng)?;
            let old = scene.find(old).filter(|&old| !scene.read::<Cooperates>(old).0)?;
            Some((old, scene.random_agent::<Player>(rng)?))
        },
        |_, me, _, ties, partners| {
            if let Some((old, new)) = partners {
                ties.rewire(me, old, new);
            }
        },
    );
}

fn build(sim: &mut Builder, params: &Params) {
    sim.agents::<Player>("players").double_buffer::<Player, Cooperates>();
    sim.network::<Tie>("ties", Direction::Undirected);
    sim.setup("populate", populate).setup("connect", connect).phase("play", play);
    sim.phase("fine", fine).during_dates(params.fines_from..);
    sim.phase("imitate", imitate).phase("rewire", rewire);
    sim.metric("cooperation", |all: Agents<Player, &Cooperates>| all.mean(|c| c.0));
    sim.metric("links", |ties: Res<Network<Tie>>| ties.edge_count());
    sim.quantiles("payoffs", |all: Agents<Player, &Payoff>| {
        all.quantiles(&[0.1, 0.5, 0.9, 0.99], |p| p.0)
    });
}

fn looks(looks: &mut Looks) {
    let players = looks.agents::<Player>().label("defector").colour(Colour::RED);
    players.colour_if("cooperator", Colour::BLUE, |c: &Cooperates| c.0);
}

pub fn model() -> Model<Params> {
    Model::new("cooperation", build)
        .looks(looks)
        .agents(500)
        .steps(90)
        .start_date(Date::new(2026, 1, 1))
}
