//! A model's own tables, such as who infected whom.

use std::marker::PhantomData;
use std::sync::Arc;

use bevy_ecs::system::{ResMut, SystemParam};
use bevy_ecs::world::World;

use crate::access::{Me, request};
use crate::base::{Data, Error, Reservation, short_name};
use crate::context::Context;
use crate::encoding::{Blocks, Sink, pack, pack_rows};
use crate::lifecycle::{Aftermath, Request, Requested, put_in_order};
use crate::model::Builder;
use crate::snapshot::{Facts, Keeper, Part, Role, damaged};
use crate::storage::AgentId;

/// Adds rows to the log of `T` from outside a pass: a parameter of a phase or a handler, also
/// beside a [`Scene`](crate::Scene). In a pass, use [`Me::log`].
///
/// A recorded run writes each log as a table. The model cannot read it, and it is not state.
#[derive(SystemParam)]
pub struct Log<'w, T: Data> {
    book: ResMut<'w, Logbook<T>>,
}

impl<T: Data> Log<'_, T> {
    /// Adds a row, after those of the passes that have run.
    pub fn push(&mut self, row: T) {
        self.book.context.require_phase();
        let pass = self.book.context.passes();
        // Every rank makes the same calls.
        if self.book.context.split().is_none_or(|split| split.rank() == 0) {
            self.book.pushed.push(Request { pass, from: AgentId(u64::MAX), body: Entry(row) });
        }
    }
}

impl Me<'_> {
    /// Adds a row to the log of `T`. Rows come in the order (step, phase, pass, id, call).
    #[inline]
    pub fn log<T: Data>(&mut self, row: T) {
        request(self, Entry(row));
    }
}

impl Builder {
    /// Declares a log: a table with a column for each field of `T`. See [`Log`].
    pub fn log<T: Data>(&mut self, name: &str) -> &mut Self {
        self.check_piece_name(name);
        self.resources.keepers.push((name.to_owned(), Box::new(LogKeeper::<T>(PhantomData))));
        self.clerk::<Entry<T>, T, _>(|mut book: ResMut<Logbook<T>>, phase: Aftermath| {
            phase.requests(|entries| book.enter(entries));
        });
        let (pushed, step, phases, rows, room) = Default::default();
        self.insert(Logbook::<T> {
            context: self.context.clone(),
            pushed,
            step,
            phases,
            rows,
            has_dropped: false,
            room,
        })
    }
}

struct Entry<T>(T);

impl<T: Data> Requested for Entry<T> {
    fn undeclared() -> String {
        undeclared(&short_name::<T>())
    }
}

fn undeclared(name: &str) -> String {
    format!("there is no log of `{name}`; declare it with `sim.log::<{name}>(\"name\")`")
}

#[derive(bevy_ecs::resource::Resource)]
struct Logbook<T: Data> {
    context: Arc<Context>,
    /// From outside the passes of the running phase.
    pushed: Vec<Request<Entry<T>>>,
    /// The one step whose rows it keeps.
    step: u64,
    /// How many phases of that step have ended.
    phases: u64,
    /// Each after its phase and pass, and its agent, by which those of several ranks are merged.
    rows: Vec<((u64, u64), T)>,
    has_dropped: bool,
    room: Reservation,
}

pub(crate) fn last_rows<T: Data>(
    world: &World,
) -> Result<impl ExactSizeIterator<Item = &T>, Error> {
    let book = world.get_resource::<Logbook<T>>();
    let book = book.ok_or_else(|| Error::model(undeclared(&short_name::<T>())))?;
    if book.has_dropped && book.step == book.context.step() {
        return Err(Error::model("the last step's rows were dropped; call `keep_logs` before it"));
    }
    Ok(book.last_rows().iter().map(|row| &row.1))
}

impl<T: Data> Logbook<T> {
    fn last_rows(&self) -> &[((u64, u64), T)] {
        if self.step == self.context.step() { &self.rows } else { &[] }
    }

    fn enter(&mut self, entries: &mut Vec<Request<Entry<T>>>) {
        entries.append(&mut self.pushed);
        let step = self.context.step();
        if std::mem::replace(&mut self.step, step) != step {
            self.rows.clear();
            self.phases = 0;
        }
        self.phases += 1;
        // The set-up runs before anyone can ask for its rows.
        self.has_dropped = step > 0 && !self.context.keeps_logs();
        if self.has_dropped {
            return entries.clear();
        }
        let count = self.rows.len() + entries.len();
        self.room.cover(
            &self.context.memory,
            count,
            2 * size_of::<((u64, u64), T)>(),
            "rows logged in a step",
        );
        put_in_order(entries);
        let row = |Request { pass, from, body: Entry(row) }| {
            ((self.phases << 32 | u64::from(pass), from.0), row)
        };
        self.rows.extend(entries.drain(..).map(row));
    }
}

struct LogKeeper<T>(PhantomData<T>);

impl<T: Data> Keeper for LogKeeper<T> {
    fn describe(&self, _: &World) -> (Role, Vec<Part>, Facts) {
        (Role::Log, vec![Part::value::<T>()], Facts::new())
    }

    fn save(&self, world: &World, sink: &mut Sink<'_>) {
        let book = world.resource::<Logbook<T>>();
        let rows = book.last_rows();
        match book.context.split() {
            Some(split) => split.gather(
                sink,
                rows,
                |row| row.0,
                |rows| vec![pack(rows.iter().map(|row| &row.1))],
            ),
            None => pack_rows(sink, rows.iter(), |rows| vec![pack(rows.iter().map(|row| &row.1))]),
        }
    }

    fn load(&self, _: &mut World, _: &Facts, _: &mut Blocks<'_>) {
        damaged("it holds a log");
    }
}
