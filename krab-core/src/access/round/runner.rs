//! Runs the batches of a round, and between them finishes what their tasks have begun.
#![expect(unsafe_code, reason = "the tasks of a batch share the agents and the indexes")]

use std::sync::Mutex;
use std::sync::atomic::AtomicU64;

use super::batch::{Batch, Newborn, TaskOutcome};
use super::bursts::{SHORT_BURST, bursts};
use super::limits::TurnLimits;
use super::positions::Positions;
use super::random_agent::RoundLists;
use super::rules::{Rules, TaskRules};
use super::turn::{TaskIndexes, Turn, TurnAccess};
use super::turn_list::TurnSorter;
use crate::access::reach::Reach;
use crate::access::scene::{FullAccess, LentIndex, Scene};
use crate::base::{Reservation, Streams, each_task, lock};
use crate::storage::{AgentId, Coordinates, KindList, Member};

/// Two records for sorting, and a position.
const BYTES_PER_ROW: usize = 2 * 12 + 8;

/// The buffers that keep their memory from round to round.
#[derive(Default)]
pub(super) struct RoundBuffers {
    pub(super) sorter: TurnSorter,
    pub(super) positions: Positions,
    memory: Reservation,
}

impl RoundBuffers {
    /// Calls `work` with the scene's buffers.
    pub(super) fn lend<'w>(
        scene: &mut FullAccess<'w>,
        work: impl FnOnce(&mut FullAccess<'w>, &mut Self),
    ) {
        let spare = scene.spare_buffers.take().and_then(|spare| spare.downcast::<Self>().ok());
        let mut buffers = spare.unwrap_or_default();
        let rows = scene.agents.store().kinds().iter().map(|kind_table| kind_table.row_end()).sum();
        buffers.memory.cover(
            scene.context.memory(),
            rows,
            BYTES_PER_ROW,
            "agents in a parallel round",
        );
        work(scene, &mut buffers);
        *scene.spare_buffers = Some(buffers);
    }
}

/// What one task of a batch does. It gets its number.
type Work<'a> = dyn Fn(usize, &mut Turn<'_>, &mut dyn TaskRules) + Sync + 'a;

/// A parallel round that has begun.
pub(super) struct Round<'r, 'w> {
    pub(super) scene: &'r mut FullAccess<'w>,
    pub(super) streams: Streams,
    pub(super) positions: &'r mut Positions,
    rules: &'r mut dyn Rules,
    reach: Option<Reach>,
    indexes: Vec<LentIndex>,
    lists: RoundLists,
    deaths: usize,
}

impl<'r, 'w> Round<'r, 'w> {
    /// Begins a round in space or, without a `reach`, a round with partners.
    pub(super) fn begin(
        scene: &'r mut FullAccess<'w>,
        reach: Option<Reach>,
        positions: &'r mut Positions,
        rules: &'r mut dyn Rules,
    ) -> Self {
        let indexes = scene.indexes.lend(&scene.agents, reach.map(|reach| reach.position.type_id));
        let lists = RoundLists::new(
            scene.agent_lists.take(),
            scene.agents.store().next_id,
            scene.context.step(),
        );
        let round = Self {
            streams: scene.context.next_pass(),
            scene,
            positions,
            rules,
            reach,
            indexes,
            lists,
            deaths: 0,
        };
        if let Some(reach) = &round.reach {
            // This also checks that the indexes are of the same world.
            round.clearance();
            round.positions.fill(&round.scene.agents, reach);
        }
        round
    }

    pub(super) fn end(self) {
        self.scene.indexes.take_back(self.indexes);
        self.scene.agent_lists.set(self.lists.into_lists());
        self.scene.may_skip_turns = true;
    }

    /// How many agents of these kinds are awake.
    pub(super) fn turn_count(&self, kinds: &[usize]) -> usize {
        let store = self.scene.agents.store();
        store.living(kinds)
            - kinds.iter().map(|&kind| store.kinds()[kind].asleep().count()).sum::<usize>()
    }

    /// How far apart the places of two tasks must be, along any one axis, for all the indexes.
    pub(super) fn clearance(&self) -> Coordinates {
        let each = self
            .reach
            .iter()
            .flat_map(|reach| self.indexes.iter().map(|index| index.clearance(reach)));
        each.fold([0.0; 3], |most, one| std::array::from_fn(|axis| most[axis].max(one[axis])))
    }

    /// Runs all turns on one thread, in the order that `each_shuffled` would give them.
    pub(super) fn run_shuffled(&mut self, kinds: KindList) {
        let turns = self.scene.shuffled_turns(kinds, self.streams);
        self.run_in_order(&turns);
    }

    /// Runs a batch of one lane on the calling thread.
    pub(super) fn run_in_order(&mut self, turns: &[Member]) {
        if turns.is_empty() {
            return;
        }
        let work = |_, turn: &mut Turn<'_>, rules: &mut dyn TaskRules| {
            let mut partners = Vec::new();
            for [_, soon, now] in bursts(turns.len(), SHORT_BURST) {
                turns[soon]
                    .iter()
                    .for_each(|&member| turn.access.limits.batch.agents.prefetch(member));
                turns[now].iter().for_each(|&me| take_turn(turn, rules, me, &mut partners));
            }
        };
        // SAFETY: there is only one task.
        unsafe { self.run_in_parallel(1, 1, &work) };
    }

    /// Runs a batch of this many `tasks`, which have this many `lanes` between them.
    ///
    /// # Safety
    /// One task may do anything. With several tasks, the following must hold.
    /// In a round in space, whatever is within reach of one task's turns is at least the
    /// [`clearance`](Self::clearance) from what is within reach of another's. In a round with partners,
    /// either all tasks only choose, or all only act and no agent is among the partners of two tasks.
    pub(super) unsafe fn run_in_parallel(&mut self, tasks: usize, lanes: usize, work: &Work<'_>) {
        self.rules.begin_batch(tasks, self.reach.as_ref());
        let (scene, rules) = (&*self.scene, &*self.rules);
        let batch = Batch {
            agents: scene.agents.shared(),
            context: scene.context,
            requests: scene.requests,
            declared_indexes: scene.indexes,
            streams: self.streams,
            reach: self.reach.as_ref(),
            positions: self.positions,
            lists: &self.lists,
            deaths_before: self.deaths,
            first_id: scene.agents.store().next_id,
            lanes: lanes as u64,
        };
        let run = |task: usize, indexes: TaskIndexes<'_>| {
            let limits = TurnLimits::new(&batch);
            let mut turn = Scene::new(TurnAccess::new(&limits, indexes));
            // SAFETY: passed on to the caller.
            unsafe { rules.in_task(task, &limits, &mut |rules| work(task, &mut turn, rules)) };
            turn.access.finish()
        };
        let ended = Mutex::new((Vec::new(), Vec::new()));
        let end = |outcome: TaskOutcome, aliases: Vec<LentIndex>| {
            let mut ended = lock(&ended);
            ended.0.push(outcome);
            ended.1.push(aliases);
        };
        // If several tasks fail, the error is that of the first task, as rayon passes on the left one's.
        match (tasks, batch.reach) {
            (1, Some(_)) => end(run(0, TaskIndexes::Own(&mut self.indexes)), Vec::new()),
            (1, None) => end(run(0, TaskIndexes::Common(&self.indexes)), Vec::new()),
            (_, None) => each_task("turns", 0..tasks, |task, _| {
                end(run(task, TaskIndexes::Common(&self.indexes)), Vec::new())
            }),
            (_, Some(_)) => each_task("turns", 0..tasks, |task, _| {
                // SAFETY: `lend` gives only indexes that agree with the positions. They are not used until all tasks
                // have ended. Each turn limits the aliases to
                // its area, and the caller keeps those areas apart. `end_lane` removes the newborns again.
                let mut aliases: Vec<_> =
                    self.indexes.iter().map(|index| unsafe { index.alias() }).collect();
                end(run(task, TaskIndexes::Own(&mut aliases)), aliases);
            }),
        }
        let (outcomes, aliases) = std::mem::take(&mut *lock(&ended));
        for aliases in aliases {
            self.indexes.iter_mut().zip(aliases).for_each(|(index, alias)| index.merge(alias));
        }
        self.deaths += outcomes.iter().map(|outcome| outcome.deaths).sum::<usize>();
        let mut newborns: Vec<_> =
            outcomes.into_iter().flat_map(|outcome| outcome.newborns).collect();
        newborns.sort_unstable_by_key(|newborn| newborn.boxed.member().id);
        newborns.into_iter().for_each(|newborn| self.adopt(newborn));
        self.rules.end_batch();
    }

    /// Gives a newborn its lasting row, and puts it in the indexes.
    fn adopt(&mut self, Newborn { boxed, position, is_dead, is_asleep }: Newborn) {
        let scene = &mut *self.scene;
        let member = scene.agents.adopt(boxed, scene.context.memory());
        scene.counts[member.kind as usize].this_step.births += 1;
        if let (Some(reach), Some(position)) = (&self.reach, position) {
            self.positions.by_kind[member.kind as usize].push(AtomicU64::new(position));
            let (place, _) = scene
                .agents
                .shared()
                .erased_address(member, reach.position)
                .expect("it has a position");
            for index in self.indexes.iter_mut().filter(|_| !is_dead) {
                // SAFETY: the address holds the round's position, which is the `Place` of these indexes.
                unsafe { index.insert_or_remove(member, place, true) };
            }
        }
        if is_dead || is_asleep {
            let living = scene.agents.find_to_flag(member).expect("it was just born");
            if is_dead {
                scene.agents.kill(living)
            } else {
                _ = scene.agents.set_asleep(living, true)
            }
        }
    }
}

/// Lets an agent choose and act, unless it has died or fallen asleep. `partners` is scratch space.
#[inline]
pub(super) fn take_turn(
    turn: &mut Turn<'_>,
    rules: &mut dyn TaskRules,
    me: Member,
    partners: &mut Vec<AgentId>,
) {
    let Some(rng) = turn.access.begin_turn(me) else { return };
    partners.clear();
    rules.choose(turn, me, rng, partners);
    let limits = turn.access.limits;
    if limits.batch.reach.is_none() {
        limits.begin_with_partners(me, partners.iter().map(|&id| (id, limits.look_up(id))));
    }
    rules.act(turn, me);
}
