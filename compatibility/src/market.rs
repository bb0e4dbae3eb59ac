//! A call auction: traders' standing orders meet once a step, at one price. Their costs fund
//! entrants, so money and shares only change hands. Money is in whole cents, to balance exactly.

use krab::prelude::*;

/// The shares that each of the first traders starts with.
pub const SHARES: i64 = 10;
/// The auctions that an order takes part in before it lapses.
const PATIENCE: u32 = 5;

#[derive(Parameters, Clone)]
pub struct Params {
    /// The cents that a trader starts with.
    #[param(default = 10_000, range = 1..=1_000_000)]
    pub capital: i64,
    /// The cents that each trader pays each step.
    #[param(default = 100, range = 0..=10_000)]
    pub cost: i64,
    /// How far a limit may lie from the last price, as a part of it.
    #[param(default = 0.1, range = 0.0..1.0)]
    pub spread: f64,
    /// Whether newcomers take the place of the bankrupt.
    #[param(default = Entry::Replace)]
    pub entry: Entry,
}

#[derive(Choice, Clone, Copy, PartialEq)]
pub enum Entry {
    Closed,
    Replace,
}

#[derive(Component)]
pub struct Account {
    pub cash: i64,
    pub shares: i64,
}

#[derive(Data, Clone, Copy, PartialEq)]
pub enum Side {
    Buy,
    Sell,
}

/// An offer to trade one share.
#[derive(Data, Clone, Copy)]
pub struct Order {
    pub side: Side,
    pub limit: i64,
    /// A trader places one order a step, so this also tells its orders apart.
    pub age: u32,
}

#[derive(Component, Default)]
pub struct Orders(pub Vec<Order>);

#[derive(Kind)]
pub struct Trader(Account, Orders);

/// It holds the costs paid and the estates of the bankrupt, until it hands them out again.
#[derive(Resource, Default)]
pub struct Exchange {
    pub price: i64,
    pub volume: usize,
    pub cash: i64,
    pub shares: i64,
}

#[derive(Data)]
struct Bankruptcy {
    trader: AgentId,
    debt: i64,
}

pub fn model() -> Model<Params> {
    Model::new("market", build).looks(looks).agents(2000).steps(300)
}

fn looks(looks: &mut Looks) {
    looks.agents::<Trader>().shade("cash", |account: &Account| account.cash);
}

fn build(sim: &mut Builder, params: &Params) {
    sim.require(params.cost <= params.capital, "capital must cover the cost of one step");
    sim.agents::<Trader>("traders").log::<Bankruptcy>("bankruptcies");
    sim.resource("exchange", Exchange { price: 1000, ..Exchange::default() });
    sim.setup("populate", populate);
    sim.phase("quote", quote).phase("auction", auction).phase("pay", pay);
    if params.entry == Entry::Replace {
        sim.phase("enter", enter);
    }
    sim.stop_when(|traders: Census<Trader>| traders.population() == 0);

    sim.metric("price", |exchange: Res<Exchange>| exchange.price);
    sim.metric("volume", |exchange: Res<Exchange>| exchange.volume);
    sim.metric("bankrupt", |traders: Census<Trader>| traders.deaths());
    sim.metric("orders", |all: Agents<Trader, &Orders>| all.mean(|orders| orders.0.len()));
    sim.metric("richest", |all: Agents<Trader, &Account>| all.max(|account| account.cash));
    sim.metric("poorest", |all: Agents<Trader, &Account>| all.min(|account| account.cash));
    sim.metric("gini", |all: Agents<Trader, &Account>| all.gini(|account| account.cash));
}

fn populate(mut spawner: Spawner, size: Res<Size>, params: Res<Params>) {
    let (cash, shares) = (params.capital, SHARES);
    spawner.spawn_n(size.agents, |_| Trader(Account { cash, shares }, Orders::default()));
}

/// Traders have no strategy: they place any order that they could honour beside their others.
fn quote(
    mut traders: Agents<Trader, (&Account, &mut Orders)>,
    exchange: Res<Exchange>,
    params: Res<Params>,
) {
    traders.par_each(|me, (account, Orders(orders))| {
        let side = if me.rng().random_bool(0.5) { Side::Buy } else { Side::Sell };
        let factor = 1.0 + params.spread * me.rng().random_range(-1.0..=1.0);
        let limit = ((exchange.price as f64 * factor).round() as i64).max(1);
        orders.push(Order { side, limit, age: 0 });
        // Costs eat into the cash behind old bids, so all orders are checked anew.
        let (mut cash, mut shares) = (account.cash, account.shares);
        orders.retain_mut(|order| {
            order.age += 1;
            let (left, needed) = match order.side {
                Side::Buy => (&mut cash, order.limit),
                Side::Sell => (&mut shares, 1),
            };
            let stands = order.age <= PATIENCE && needed <= *left;
            *left -= if stands { needed } else { 0 };
            stands
        });
    });
}

/// The best bids meet the best asks for as long as they cross, and the last pair sets the price.
fn auction(
    mut traders: Agents<Trader, (&mut Account, &mut Orders)>,
    mut exchange: ResMut<Exchange>,
    mut rng: ModelRng,
) {
    let mut book =
        traders.collect(|id, (_, orders)| orders.0.iter().map(move |&order| (id, order)));
    // Equal limits go by lot, or the oldest traders would always be served first.
    book.shuffle(&mut rng);
    book.sort_by_key(|(_, order)| order.limit);
    let (bids, asks): (Vec<_>, Vec<_>) = book.into_iter().partition(|(_, o)| o.side == Side::Buy);
    let pairs = bids.into_iter().rev().zip(asks);
    let deals: Vec<_> = pairs.take_while(|((_, bid), (_, ask))| bid.limit >= ask.limit).collect();

    exchange.volume = deals.len();
    let Some(((_, bid), (_, ask))) = deals.last() else { return };
    exchange.price = (bid.limit + ask.limit) / 2;
    for ((buyer, bid), (seller, ask)) in deals {
        for (id, filled, bought) in [(buyer, bid, 1), (seller, ask, -1)] {
            let (account, orders) = traders.get_mut(id).expect("nobody leaves in an auction");
            account.cash -= bought * exchange.price;
            account.shares += bought;
            orders.0.retain(|order| order.age != filled.age);
        }
    }
}

/// Who cannot pay is bankrupt, and forfeits all. The pass adds up what the exchange is given.
fn pay(mut all: Agents<Trader, &mut Account>, mut exchange: ResMut<Exchange>, params: Res<Params>) {
    let (cash, shares) = all.par_each(|me, account| {
        if account.cash >= params.cost {
            account.cash -= params.cost;
            return (params.cost, 0);
        }
        me.log(Bankruptcy { trader: me.id(), debt: params.cost - account.cash });
        me.die();
        (account.cash, account.shares)
    });
    exchange.cash += cash;
    exchange.shares += shares;
}

/// Entrants fill the empty seats, and split the forfeited shares evenly.
fn enter(
    mut spawner: Spawner,
    traders: Census<Trader>,
    mut exchange: ResMut<Exchange>,
    size: Res<Size>,
    params: Res<Params>,
) {
    let seats = size.agents.saturating_sub(traders.population()) as i64;
    let entrants = seats.min(exchange.cash / params.capital);
    let (cash, shares) = (params.capital, exchange.shares / entrants.max(1));
    spawner.spawn_n(entrants as usize, |_| Trader(Account { cash, shares }, Orders::default()));
    exchange.cash -= entrants * cash;
    exchange.shares -= entrants * shares;
}
