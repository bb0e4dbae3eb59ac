//! The order of a round with partners. It decides users' results, so it must not change.
//!
//! The method is deterministic reservations (Blelloch, Fineman, Gibbons and Shun, 2012). The turns are
//! taken in the order of their tickets, a *window* at a time. Each turn of a window chooses, and asks for
//! the agents that it read or named. A turn *loses* if an earlier one has asked for one of them, and all
//! other turns act in parallel. The losers go first in the next window. Turns that lose twice run one by one.

use super::rules::Rules;
use super::runner::{Round, RoundBuffers};
use super::turn_list::TurnSorter;
use super::window::Window;
use crate::access::scene::FullAccess;
use crate::storage::{KindList, Member};

/// Fewer turns than this are quicker in a plain loop.
const MIN_TURNS: usize = 1 << 16;
/// The mean number of turns in a lane.
const TURNS_PER_LANE: usize = 256;
/// The fewest new lanes in a window.
const MIN_LANES: usize = 4;
/// A window shrinks if more than one in this many of its turns lose, and grows if under a third as many do.
const TURNS_PER_LOSS: usize = 12;
/// If the smallest window loses more than one turn in this many, as at a hub, a plain loop is quicker.
const TURNS_PER_LOSS_AT_HUB: usize = 4;
/// The lanes that then run in a plain loop before the next try.
const LANES_AFTER_HUB: usize = 128;

pub(super) fn take_turns(scene: &mut FullAccess<'_>, kinds: KindList, rules: &mut dyn Rules) {
    RoundBuffers::lend(scene, |scene, buffers| {
        let mut round = Round::begin(scene, None, &mut buffers.positions, rules);
        if round.turn_count(&kinds) < MIN_TURNS {
            round.run_shuffled(kinds);
        } else {
            run_windows(&mut round, &kinds, &mut buffers.sorter);
        }
        round.end();
    });
}

fn run_windows(round: &mut Round<'_, '_>, kinds: &[usize], sorter: &mut TurnSorter) {
    let (agents, tickets) = (round.scene.agents.shared(), round.streams.key().then_name("tickets"));
    let kind_tables = agents.store().kinds();
    kind_tables.iter().for_each(|kind_table| agents.ids(kind_table).index_in_parallel());
    let mut window =
        Window::new(tickets, kind_tables.iter().map(|kind_table| kind_table.living()).sum());
    let lane_count = (round.turn_count(kinds) / TURNS_PER_LANE) as u64;
    let lane_of = |member: Member| {
        (((tickets.ticket(member.id.0) >> u32::BITS) * lane_count) >> u32::BITS) as u32
    };
    let lanes = sorter.deal(agents, kinds, lane_count as u32, lane_of);

    let (mut rest, mut width, mut retries) =
        (&lanes[..], (lanes.len() / 128).max(MIN_LANES), Vec::new());
    while !rest.is_empty() {
        let groups = take_first(&mut rest, width);
        let turns = groups.iter().map(|group| group.len()).sum::<usize>();
        let [lost_twice, losers] = window.run(round, retries.chunks(TURNS_PER_LANE), groups);
        round.run_in_order(&lost_twice);
        retries = losers;
        if width == MIN_LANES && retries.len() * TURNS_PER_LOSS_AT_HUB > turns {
            round.run_in_order(&std::mem::take(&mut retries));
            for lane in take_first(&mut rest, LANES_AFTER_HUB) {
                let mut turns = Vec::new();
                lane.list(round.scene.agents.shared(), tickets, &mut turns);
                round.run_in_order(&turns);
            }
        } else if retries.len() * TURNS_PER_LOSS > turns {
            width = (width / 2).max(MIN_LANES);
        } else if 3 * retries.len() * TURNS_PER_LOSS < turns {
            width *= 2;
        }
    }
    round.run_in_order(&retries);
}

fn take_first<'a, T>(rest: &mut &'a [T], most: usize) -> &'a [T] {
    rest.split_off(..most.min(rest.len())).expect("it is no longer than the rest")
}
