//! The order of a round in space. It decides users' results, so it must not change.
//!
//! Each agent draws a ticket, and the range of tickets is cut into slices. In each slice, the four
//! colours of tiles follow each other, and a tile runs its agents of that slice in the order of their
//! tickets. The slices of each colour begin a quarter of a slice after those of the colour before it.
//! That keeps more pairs of neighbours in the order of their tickets than common slices would.
#![expect(unsafe_code, reason = "the distance between tiles is what keeps their tasks apart")]

use std::ops::Range;
use std::sync::Mutex;

use super::bursts::{LONG_BURST, bursts};
use super::rules::{Rules, TaskRules};
use super::runner::{Round, RoundBuffers, take_turn};
use super::tiling::Tiling;
use super::turn::Turn;
use super::turn_list::{Group, TurnSorter};
use crate::access::reach::Reach;
use crate::access::scene::FullAccess;
use crate::base::{Error, Key, fail, lock};
use crate::storage::{KindList, Member};

/// With more, the order is closer to a uniform shuffle, and each tile is loaded into the cache more often.
const SLICES: u32 = 8;
const COLOURS: u32 = 4;

/// Fewer turns than this are quicker in a plain loop.
const MIN_TURNS: usize = 4096;
/// Small tiles share a task until it has this many turns. No result depends on it.
const MIN_TURNS_PER_TASK: usize = 128;

pub(super) fn take_turns(
    scene: &mut FullAccess<'_>,
    kinds: KindList,
    reach: Reach,
    rules: &mut dyn Rules,
) {
    let mut kind_tables = kinds.iter().map(|&kind| &scene.agents.store().kinds()[kind]);
    if let Some(kind_table) = kind_tables.find(|one| !one.has_component(reach.position.type_id)) {
        let (kind, position) = (kind_table.type_name(), (reach.position_name)());
        fail(Error::model(format!(
            "a `{kind}` has no `{position}` for a reach to start from; add one to the kind, or use `par_each_with_partners`"
        )));
    }
    RoundBuffers::lend(scene, |scene, buffers| {
        let mut round = Round::begin(scene, Some(reach), &mut buffers.positions, rules);
        match Tiling::new(
            reach.shape,
            round.positions.packing,
            round.streams.key().then_name("tiles"),
        ) {
            Some(tiling) if round.turn_count(&kinds) >= MIN_TURNS => {
                run_tiles(&mut round, &kinds, &tiling, &mut buffers.sorter)
            }
            _ => round.run_shuffled(kinds),
        }
        round.end();
    });
}

fn run_tiles(round: &mut Round<'_, '_>, kinds: &[usize], tiling: &Tiling, sorter: &mut TurnSorter) {
    let key = round.streams.key();
    let (tickets, per_colour, positions) =
        (key.then_name("tickets"), tiling.tiles_per_colour(), &*round.positions);
    let (per_slice, colours) = (COLOURS * per_colour, colour_order(key));

    // In quarters of a slice.
    let mut lead = [0; COLOURS as usize];
    (0..COLOURS).rev().zip(colours).for_each(|(quarters, colour)| lead[colour as usize] = quarters);
    let group_of = |member: Member| {
        let tile = tiling.tile_at(positions.of(member));
        let quarter =
            (tickets.ticket(member.id.0) >> (u64::BITS - (SLICES * COLOURS).ilog2())) as u32;
        (quarter + lead[(tile / per_colour) as usize]) / COLOURS * per_slice + tile
    };
    let groups =
        sorter.deal(round.scene.agents.shared(), kinds, (SLICES + 1) * per_slice, group_of);
    for slice in 0..=SLICES {
        let mut displaced = Vec::new();
        for colour in colours {
            let first = slice * per_slice + colour * per_colour;
            let [start, end] = [first, first + per_colour]
                .map(|number| groups.partition_point(|group| group.number < number));
            run_colour(round, tiling, &groups[start..end], tickets, &mut displaced);
        }
        displaced.sort_unstable_by_key(|member: &Member| tickets.ticket(member.id.0));
        round.run_in_order(&displaced);
    }
}

/// A random order of the colours. It is one of the eight in which the two colours that share a row of
/// tiles, or the two that share a column, lie two apart, so that their slices overlap by half.
fn colour_order(key: Key) -> [u32; COLOURS as usize] {
    let draw = key.then_name("colours").ticket(0);
    let order = if draw & 4 == 0 { [0, 1, 2, 3] } else { [0, 2, 1, 3] };
    order.map(|colour| colour ^ (draw & 3) as u32)
}

/// Runs the tiles of one colour, each as a lane. Agents that others have moved too far from their tile
/// are added to `displaced`, and take no turn here.
fn run_colour(
    round: &mut Round<'_, '_>,
    tiling: &Tiling,
    lanes: &[Group<'_>],
    tickets: Key,
    displaced: &mut Vec<Member>,
) {
    let tile_of = |lane: &Group<'_>| lane.number % (COLOURS * tiling.tiles_per_colour());
    // An index that cannot keep single tiles apart may still keep whole rows of them apart.
    let [keeps_columns, keeps_rows] = tiling.keeps(round.clearance());
    let row_of = |lane: usize| tiling.column_and_row(tile_of(&lanes[lane]))[1];
    let may_start_task =
        |lane: usize| keeps_rows && (keeps_columns || row_of(lane) != row_of(lane - 1));
    let (mut tasks, mut turns_in_task) = (Vec::<Range<usize>>::new(), 0);
    for (nth, lane) in lanes.iter().enumerate() {
        match tasks.last_mut() {
            Some(task) if turns_in_task < MIN_TURNS_PER_TASK || !may_start_task(nth) => {
                task.end += 1
            }
            _ => {
                tasks.push(nth..nth + 1);
                turns_in_task = 0;
            }
        }
        turns_in_task += lane.len();
    }

    let displaced = Mutex::new(displaced);
    let work = |task: usize, turn: &mut Turn<'_>, rules: &mut dyn TaskRules| {
        let (batch, mut turns, mut no_partners) =
            (turn.access.limits.batch, Vec::new(), Vec::new());
        for lane in tasks[task].clone() {
            turn.access.begin_lane(lane);
            turns.clear();
            lanes[lane].list(batch.agents, tickets, &mut turns);
            let home = tiling.home(tile_of(&lanes[lane]));
            for [first, second, third] in bursts(turns.len(), LONG_BURST) {
                for &member in &turns[first] {
                    batch.agents.prefetch(member);
                    batch.positions.prefetch(member);
                }
                turns[second]
                    .iter()
                    .for_each(|&member| turn.access.prefetch_surroundings(member, home));
                for &me in &turns[third] {
                    // Another task may be moving a displaced agent now, but never into this home.
                    if home.contains(batch.positions.of(me)) {
                        take_turn(turn, rules, me, &mut no_partners);
                    } else {
                        lock(&displaced).push(me);
                    }
                }
            }
        }
    };
    // SAFETY: every turn starts in the home of its tile, and `keeps` has checked the distance between the
    // tiles of different tasks.
    unsafe { round.run_in_parallel(tasks.len(), lanes.len(), &work) };
}
