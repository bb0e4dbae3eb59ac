//! Meetings in which one agent chooses another and both change.
#![expect(unsafe_code, reason = "a task changes the agents of its own bags, whatever their rows")]

use std::any::TypeId;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use krab_core::plugin::agents::{PassRows, Rows, TaskBuffer, pass, rows};
use krab_core::plugin::errors::short_name;
use krab_core::plugin::memory::{LOOKAHEAD, grown_to, prefetch, set_bits};
use krab_core::plugin::tasks::{CHUNK, Padded, each_task, lock};
use krab_core::{AgentId, Agents, Fetch, Kind, Me, Summable};
use rayon::prelude::*;

use super::BagGrid;
use super::lock::BagLock;
use super::lot::{Ticket, order_by_lot};
use super::store::{Bag, Bags};
use crate::base::misuse;
use crate::grid::geometry::Cell;

/// The agents in a chooser's cell that no chooser has taken yet, asleep or awake, in the order of
/// the [`Lot`](crate::Lot).
pub struct Candidates<'a, D: Fetch> {
    pass_rows: &'a PassRows<'a, D>,
    buffer: &'a mut TaskBuffer,
    /// Rows of one bag, alive and not yet visited. No other task has any of them.
    remaining: &'a mut [Ticket],
}

impl<D: Fetch> Candidates<'_, D> {
    /// How many are left.
    pub fn len(&self) -> usize {
        self.remaining.len()
    }

    /// Whether all are taken.
    pub fn is_empty(&self) -> bool {
        self.remaining.is_empty()
    }

    /// Reads each candidate without taking any.
    pub fn iter(&self) -> impl Iterator<Item = (AgentId, D::Read<'_>)> {
        // SAFETY: only `take` visits these rows, and it needs `self` mutably.
        self.remaining.iter().filter_map(|&(_, row)| unsafe { self.pass_rows.peek(row as usize) })
    }

    /// Takes the first candidate, in constant time. No other chooser can then take it in this
    /// pairing.
    #[inline]
    pub fn take_first(&mut self) -> Option<(Me<'_>, D::Item<'_>)> {
        self.take(0)
    }

    /// Takes the first candidate that `test` holds for.
    pub fn take_where(
        &mut self,
        test: impl Fn(D::Read<'_>) -> bool,
    ) -> Option<(Me<'_>, D::Item<'_>)> {
        let place = self.iter().position(|(_, item)| test(item))?;
        self.take(place)
    }

    /// Takes the candidate with the highest `score`; the lot breaks ties. It looks at all of them.
    pub fn take_best<S: PartialOrd>(
        &mut self,
        score: impl Fn(D::Read<'_>) -> S,
    ) -> Option<(Me<'_>, D::Item<'_>)> {
        let scores = self.iter().map(|(_, item)| score(item)).enumerate();
        let (place, _) = scores.reduce(|best, next| if next.1 > best.1 { next } else { best })?;
        self.take(place)
    }

    #[inline]
    fn take(&mut self, place: usize) -> Option<(Me<'_>, D::Item<'_>)> {
        let (_, row) = *self.remaining.get(place)?;
        if place > 0 {
            self.remaining.copy_within(..place, 1);
        }
        self.remaining.split_off_first_mut();
        // SAFETY: only this task had the row, and had not visited it. The row has now left the
        // list.
        unsafe { self.pass_rows.visit_even_asleep(row as usize, self.buffer) }
    }
}

/// The choosers that wait at each bag, as a linked list under a lock. A list's head is in `heads`,
/// at the row of the bag's first member.
#[derive(Default)]
pub(super) struct Queues {
    /// All empty between pairings.
    heads: Vec<BagLock>,
    links: Vec<AtomicU32>,
    tasks: Vec<Padded<TaskScratch>>,
}

/// A chooser at a bag that has candidates.
struct QueueEntry {
    row: u32,
    bag: Bag,
    head: u32,
}

#[derive(Default)]
struct TaskScratch {
    /// This task's choosers that came first to their queues. This task serves those queues.
    queues: Vec<QueueEntry>,
    choosers: Vec<Ticket>,
    candidates: Vec<Ticket>,
}

impl<K: Kind> BagGrid<'_, K> {
    /// Lets each of `choosers` choose among the `others` in its cell. Counts as a pass over each.
    ///
    /// In each cell, choosers take turns in the order of the [`Lot`](crate::Lot) named `lot`, for
    /// as long as any candidate is left. Cells run in parallel. `choosers` must include their
    /// [`Cell`]. Gives the total of what `meet` returns.
    ///
    /// ```
    /// # use krab::prelude::*;
    /// # #[derive(Component)] struct Energy(f32);
    /// # #[derive(Kind)] struct Wolf(Cell, Energy);
    /// # #[derive(Kind)] struct Sheep(Cell, Energy);
    /// fn hunt(
    ///     mut wolves: Agents<Wolf, (&Cell, &mut Energy)>,
    ///     mut sheep: Agents<Sheep, &Energy>,
    ///     flock: BagGrid<Sheep>,
    /// ) {
    ///     flock.pair(&mut wolves, &mut sheep, "hunt", |_, (_, energy), prey| {
    ///         if let Some((mut fattest, meal)) = prey.take_best(|meal| meal.0) {
    ///             energy.0 += meal.0;
    ///             fattest.die();
    ///         }
    ///     });
    /// }
    /// # let mut sim = Model::new("hunt", |sim, _: &NoParams| {
    /// #     sim.grid(Edges::Torus).agents::<Wolf>("wolves").agents::<Sheep>("sheep");
    /// #     sim.bag_grid::<Sheep>().phase("hunt", hunt).setup("populate", |mut s: Spawner| {
    /// #         s.spawn(Wolf(Cell::new(1, 1), Energy(0.0)));
    /// #         s.spawn_n(4, |me| Sheep(Cell::new(1, 1), Energy(me.index() as f32)));
    /// #     });
    /// # }).build()?;
    /// # sim.step()?;
    /// # assert_eq!(sim.inspect(|wolves: Agents<Wolf, &Energy>| wolves.sum(|e| e.0))?, 3.0);
    /// # assert_eq!(sim.population::<Sheep>(), 3);
    /// # Ok::<(), krab::Error>(())
    /// ```
    pub fn pair<J: Kind, C: Fetch, D: Fetch, T: Summable>(
        &self,
        choosers: &mut Agents<'_, J, C>,
        others: &mut Agents<'_, K, D>,
        lot: &str,
        meet: impl Fn(&mut Me<'_>, C::Item<'_>, &mut Candidates<'_, D>) -> T + Sync,
    ) -> T::Total {
        if TypeId::of::<J>() == TypeId::of::<K>() {
            misuse(format!("`pair` has `{}` on both sides; use `pair_within`", short_name::<K>()));
        }
        if !rows(choosers).includes::<Cell>() {
            misuse(format!(
                "`pair` needs to know where each `{}` is; add `&Cell` to its `Agents`",
                short_name::<J>()
            ));
        }
        let bags = self.bags();
        let lot = bags.context.lot(lot);
        let mut queues = std::mem::take(&mut *lock(&bags.spare_queues));
        queues.enqueue_choosers(bags, rows(choosers));

        let task_count = rows(choosers).chunk_count();
        let (heads, links, tasks) = (&queues.heads, &queues.links, &mut queues.tasks[..task_count]);
        let total = pass(choosers, task_count, |choosers, chooser_buffers| {
            pass(others, task_count, |others, other_buffers| {
                let tasks = (tasks, chooser_buffers, other_buffers).into_par_iter();
                others.sum_tasks::<_, T>("pair", tasks, |_, (task, chooser_buffer, buffer), sum| {
                    let task = &mut task.0;
                    for (i, entry) in task.queues.iter().enumerate() {
                        if let Some(ahead) = task.queues.get(i + LOOKAHEAD / 4) {
                            prefetch(heads, ahead.head as usize);
                            choosers.prefetch(ahead.row as usize);
                        }
                        let queue = &heads[entry.head as usize];
                        let next = |&row: &u32| {
                            (row != entry.row).then(|| links[row as usize].load(Relaxed) - 1)
                        };
                        let waiting = std::iter::successors(Some(queue.get() - 1), next);
                        queue.set(0);
                        order_by_lot(lot, waiting, |row| choosers.id(row), &mut task.choosers);
                        order_by_lot(
                            lot,
                            bags.rows_in(entry.bag),
                            |row| others.id(row),
                            &mut task.candidates,
                        );
                        let mut candidates = Candidates {
                            pass_rows: others,
                            buffer,
                            remaining: &mut task.candidates,
                        };
                        for &(_, row) in &task.choosers {
                            if candidates.is_empty() {
                                break;
                            }
                            // SAFETY: a chooser is in one queue, once, and one task serves a queue.
                            // A bag has one queue, so its candidates are this task's too.
                            let turn = unsafe { choosers.visit(row as usize, chooser_buffer) };
                            if let Some((mut me, item)) = turn {
                                meet(&mut me, item, &mut candidates).add_to(sum);
                            }
                        }
                    }
                })
            })
        });
        *lock(&bags.spare_queues) = queues;
        total
    }

    /// Like [`pair`](Self::pair) within one kind, for mating or trade. Counts as a pass.
    ///
    /// In the order of the lot, each agent that has not been taken chooses among the agents after
    /// it. Sleepers come last, and do not choose.
    pub fn pair_within<D: Fetch, T: Summable>(
        &self,
        agents: &mut Agents<'_, K, D>,
        lot: &str,
        meet: impl Fn(&mut Me<'_>, D::Item<'_>, &mut Candidates<'_, D>) -> T + Sync,
    ) -> T::Total {
        let bags = self.bags();
        let lot = bags.context.lot(lot);
        pass(agents, 2 * bags.chunk_count(), |pass_rows, buffers| {
            let tasks = buffers.split_at_mut(bags.chunk_count());
            pass_rows.sum_tasks::<_, T>("pair", tasks, |chunk, (chooser_buffer, buffer), sum| {
                let mut order = std::mem::take(&mut buffer.scratch);
                let prefetch_bag =
                    |_, rows: [usize; 2]| rows.into_iter().for_each(|row| pass_rows.prefetch(row));
                for (_, shared_rows) in bags.shared_bags(chunk, prefetch_bag) {
                    order_by_lot(lot, shared_rows, |row| pass_rows.id(row), &mut order);
                    // Sleepers go last, where they can still be chosen.
                    if order.iter().any(|&(_, row)| pass_rows.is_asleep(row as usize)) {
                        order.sort_by_key(|&(_, row)| pass_rows.is_asleep(row as usize));
                    }
                    let mut candidates = Candidates { pass_rows, buffer, remaining: &mut order };
                    while let Some(&mut (_, row)) = candidates.remaining.split_off_first_mut()
                        && !candidates.is_empty()
                    {
                        // SAFETY: only this task handles this bag, and the row has left the list of
                        // candidates.
                        let turn = unsafe { pass_rows.visit(row as usize, chooser_buffer) };
                        if let Some((mut me, item)) = turn {
                            meet(&mut me, item, &mut candidates).add_to(sum);
                        }
                    }
                }
                buffer.scratch = order;
            })
        })
    }
}

impl Queues {
    /// Puts each chooser whose cell has a candidate in that bag's queue.
    fn enqueue_choosers<C: Fetch>(&mut self, bags: &Bags, choosers: &Rows<'_, C>) {
        let heads = &*grown_to(&mut self.heads, bags.row_count());
        let links = &*grown_to(&mut self.links, choosers.row_count());
        each_task("pair", grown_to(&mut self.tasks, choosers.chunk_count()), |chunk, task| {
            let (band, cells) = (bags.band, choosers.chunk_of::<Cell>(chunk));
            // First find the choosers that have candidates, without a branch on what each bag
            // holds.
            let entries = &mut task.0.queues;
            entries.clear();
            for first in (0..cells.len()).step_by(64) {
                for offset in set_bits(bags.may_hold_anyone(&cells[first..])).map(|bit| first + bit)
                {
                    let (row, cell) = (chunk * CHUNK + offset, cells[offset]);
                    let Some((id, _)) = choosers.get(row) else { continue };
                    if !band.contains(cell) {
                        band.fail_outside(id, choosers.kind_name(), cell);
                    }
                    let bag = bags.bag(cell);
                    if let Some(head) = bags.rows_in(bag).next() {
                        prefetch(heads, head as usize);
                        entries.push(QueueEntry { row: row as u32, bag, head });
                    }
                }
            }
            entries.retain(|&QueueEntry { row, head, .. }| {
                let link = &links[row as usize];
                let join = |first| {
                    // The first chooser needs no link, which saves a cache miss.
                    if first != 0 {
                        link.store(first, Relaxed);
                    }
                    row + 1
                };
                heads[head as usize].update(join) == 0
            });
        });
    }
}
