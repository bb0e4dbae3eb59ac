//! A model's own tables, such as who infected whom.

use std::marker::PhantomData;
use std::ops::Range;
use std::sync::Arc;

use bevy_ecs::system::{ResMut, SystemParam};
use bevy_ecs::world::World;

use crate::access::{Me, Reach, Shareable, TurnLimits, request};
use crate::base::{CHUNK, Data, Error, Reservation, Seal, short_name};
use crate::context::Context;
use crate::encoding::{Blocks, Part, Sink, damaged, pack};
use crate::lifecycle::{PhaseEffects, Request, RequestBody, sort_requests};
use crate::snapshot::{Attributes, Role, StateTable, TableAdapter};
use crate::storage::AgentId;

/// A write-only output table with rows of type `T`. A phase or a handler asks for it as a
/// parameter, also beside a [`Scene`](crate::Scene), to add rows from outside a pass. In a pass,
/// use [`Me::log`].
///
/// A recorded run writes each log as a table. The model cannot read a log, and a log is not state.
#[doc(alias("add_table_row", "DataCollector", "file-print"))]
#[derive(SystemParam)]
pub struct Log<'w, T: Data> {
    log: ResMut<'w, LogRows<T>>,
}

impl<T: Data> Log<'_, T> {
    /// Adds a row, after the rows of the passes that have already run.
    pub fn push(&mut self, row: T) {
        self.log.context.require_phase();
        let pass = self.log.context.passes();
        // Rows from before any pass keep their order, so those of many events can be collected at once.
        if pass > 0 || self.log.pushed.len() >= CHUNK {
            self.log.context.note_pending_work();
        }
        // Every rank makes the same calls, so only rank 0 keeps the row.
        if self.log.context.ranks().rank() == 0 {
            self.log.pushed.push(Request { pass, from: AgentId(u64::MAX), body: LogEntry(row) });
        }
    }
}

/// A [`Log`] as the turns of a parallel round share it. The rows come in the order of the turns.
pub struct LogView<T> {
    rows: Vec<T>,
}

impl<T> LogView<T> {
    /// Adds a row.
    #[inline]
    pub fn push(&mut self, row: T) {
        self.rows.push(row);
    }
}

#[expect(unsafe_code, reason = "`view` is unsafe for other things that are shared")]
impl<T: Data> Shareable for Log<'_, T> {
    type View<'t> = LogView<T>;
    const SEAL: Seal = Seal;
    type Source = ();
    type Changes = Vec<T>;

    fn share(&mut self, _: Option<&Reach>) {}

    unsafe fn view<'t>((): &'t (), _: &'t TurnLimits<'t>) -> LogView<T> {
        LogView { rows: Vec::new() }
    }

    fn finish(view: LogView<T>) -> Vec<T> {
        view.rows
    }

    fn apply(&mut self, rows: Vec<T>) {
        rows.into_iter().for_each(|row| self.push(row));
    }
}

impl Me<'_> {
    /// Adds a row to the log of `T`. Rows come in the order (step, phase, pass, id, call).
    #[inline]
    pub fn log<T: Data>(&mut self, row: T) {
        request(self, LogEntry(row));
    }
}

/// A request to add a row to the log of `T`.
pub(crate) struct LogEntry<T>(T);

impl<T: Data> RequestBody for LogEntry<T> {
    fn undeclared() -> String {
        undeclared(&short_name::<T>())
    }
}

fn undeclared(name: &str) -> String {
    format!("there is no log of `{name}`; declare it with `sim.log::<{name}>(\"name\")`")
}

/// The rows that one step has added to the log of `T`.
#[derive(bevy_ecs::resource::Resource)]
pub(crate) struct LogRows<T: Data> {
    context: Arc<Context>,
    /// The rows that the running phase has pushed from outside its passes.
    pushed: Vec<Request<LogEntry<T>>>,
    /// The step that `rows` belong to.
    step: u64,
    /// How many phases of that step have ended.
    phases: u64,
    /// The rows, each with the key by which the rows of several ranks are merged: its phase and
    /// pass, then its agent.
    rows: Vec<((u64, u64), T)>,
    /// Whether the step's rows were discarded, because `keep_logs` had not been called.
    has_dropped: bool,
    reservation: Reservation,
}

pub(crate) fn last_rows<T: Data>(
    world: &World,
) -> Result<impl ExactSizeIterator<Item = &T>, Error> {
    let log = world.get_resource::<LogRows<T>>();
    let log = log.ok_or_else(|| Error::model(undeclared(&short_name::<T>())))?;
    if log.has_dropped && log.step == log.context.step() {
        return Err(Error::model("the last step's rows were dropped; call `keep_logs` before it"));
    }
    Ok(log.last_rows().iter().map(|row| &row.1))
}

impl<T: Data> LogRows<T> {
    pub(crate) fn new(context: Arc<Context>) -> Self {
        let (pushed, step, phases, rows, reservation) = Default::default();
        Self { context, pushed, step, phases, rows, has_dropped: false, reservation }
    }

    /// The request handler: collects the rows of a phase.
    pub(crate) fn handle_requests(mut log: ResMut<Self>, phase: PhaseEffects) {
        phase.requests(|entries| log.append_entries(entries));
    }

    fn last_rows(&self) -> &[((u64, u64), T)] {
        if self.step == self.context.step() { &self.rows } else { &[] }
    }

    fn append_entries(&mut self, entries: &mut Vec<Request<LogEntry<T>>>) {
        entries.append(&mut self.pushed);
        let step = self.context.step();
        if std::mem::replace(&mut self.step, step) != step {
            self.rows.clear();
            self.phases = 0;
        }
        self.phases += 1;
        // Set-up rows are always kept, as the set-up runs before `keep_logs` can be called.
        self.has_dropped = step > 0 && !self.context.keeps_logs();
        if self.has_dropped {
            return entries.clear();
        }
        let count = self.rows.len() + entries.len();
        self.reservation.cover(
            self.context.memory(),
            count,
            2 * size_of::<((u64, u64), T)>(),
            "rows logged in a step",
        );
        sort_requests(entries);
        let row = |Request { pass, from, body: LogEntry(row) }| {
            ((self.phases << 32 | u64::from(pass), from.0), row)
        };
        self.rows.extend(entries.drain(..).map(row));
    }
}

pub(crate) struct LogAdapter<T>(pub(crate) PhantomData<T>);

impl<T: Data> TableAdapter for LogAdapter<T> {
    fn describe(&self, _: &World) -> StateTable {
        StateTable::new(Role::Log, vec![Part::value::<T>()])
    }

    fn save(&self, world: &World, sink: &mut Sink<'_>) {
        let log = world.resource::<LogRows<T>>();
        let rows = log.last_rows();
        let parts = |range: Range<usize>| vec![pack(rows[range].iter().map(|row| &row.1))];
        log.context.ranks().save_sorted(sink, rows.len(), &|nth| rows[nth].0, &parts);
    }

    fn load(&self, _: &mut World, _: &Attributes, _: &mut Blocks<'_>) {
        damaged("it holds a log");
    }
}
