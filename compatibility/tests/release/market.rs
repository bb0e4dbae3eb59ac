//! What bookkeeping and the rules of an auction say must hold.

use compatibility::market::{
    Account, Entry, Exchange, Orders, Params, SHARES, Side, Trader, model,
};
use krab::Metric;
use krab::files::{Inputs, Outputs};
use krab::prelude::*;

use crate::{Outcome, scratch};

fn totals(traders: Agents<Trader, &Account>, exchange: Res<Exchange>) -> (i64, i64) {
    let (cash, shares) = traders.sum(|account| (account.cash, account.shares));
    (cash + exchange.cash, shares + exchange.shares)
}

#[test]
fn money_and_shares_are_conserved_and_nobody_is_overdrawn() -> Outcome {
    let overdrawn = |all: Agents<Trader, &Account>| all.count(|a| a.cash < 0 || a.shares < 0);
    for entry in [Entry::Closed, Entry::Replace] {
        let params = Params { capital: 5000, entry, ..Params::default() };
        let mut sim = model().agents(500).seed(1).params(params).build()?;
        for _ in 0..100 {
            sim.step()?;
            assert_eq!(sim.inspect(totals)?, (500 * 5000, 500 * SHARES));
            assert_eq!(sim.inspect(overdrawn)?, 0);
        }
        // The test would say little if nobody had left or come.
        let ids = sim.inspect(|all: Agents<Trader>| all.ids())?;
        let founders = ids.iter().filter(|id| id.get() < 500).count();
        assert!(founders < 500);
        assert_eq!(ids.len() > founders, entry == Entry::Replace);
    }
    Ok(())
}

#[test]
fn no_bid_that_is_left_reaches_an_ask() -> Outcome {
    let mut sim = model().agents(500).seed(2).build()?;
    for _ in 0..50 {
        sim.step()?;
        assert_ne!(sim.metric("volume")?, 0);
        let (bid, ask) = sim.inspect(|all: Agents<Trader, &Orders>| {
            let limits = |side| {
                let orders = all.iter().flat_map(|(_, orders)| &orders.0);
                orders.filter(move |order| order.side == side).map(|order| order.limit)
            };
            (limits(Side::Buy).max(), limits(Side::Sell).min())
        })?;
        assert!(bid.expect("bids are left") < ask.expect("asks are left"));
    }
    Ok(())
}

#[test]
fn those_who_cannot_trade_fail_when_their_capital_is_spent() -> Outcome {
    // 250 cents buy no share. They pay for two steps, and are 50 short of a third.
    let params = Params { capital: 250, entry: Entry::Closed, ..Params::default() };
    let (model, out) = (model().agents(2).seed(3).params(params), scratch("ruin")?);
    let mut sim = Outputs::new().folder(&out).start(&model)?.run()?;
    assert_eq!((sim.is_stopped(), sim.steps_done()), (true, 3));
    assert_eq!(sim.metric("richest")?, Metric::Undefined);
    let log = std::fs::read_to_string(out.join("bankruptcies.csv")).expect("the log is written");
    assert_eq!(log, "step,trader,debt\n3,0,50\n3,1,50\n");
    Ok(())
}

#[test]
fn open_orders_survive_a_checkpoint() -> Outcome {
    let (start, saved) = (model().agents(500).seed(4).steps(80), scratch("half")?.join("run.krab"));
    Outputs::new().checkpoint(&saved).start(&start.clone().steps(45))?.run()?;
    let mut resumed = Inputs::new().resume(&saved).apply(model())?.build()?;
    resumed.run(35)?;
    let mut straight = start.build()?;
    straight.run(80)?;
    assert_eq!(resumed.state_hash()?, straight.state_hash()?);
    Ok(())
}

#[test]
fn no_result_depends_on_threads() -> Outcome {
    // Enough traders for several tasks, and poor enough for some to fail.
    let params = Params { capital: 2000, ..Params::default() };
    let model = model().agents(5000).steps(15).seed(5).params(params);
    assert_eq!(model.check()?.differs_after, None);
    Ok(())
}
