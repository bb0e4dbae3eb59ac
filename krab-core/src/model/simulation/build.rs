//! From a declared model to a simulation at its first step.

use super::initializer::{InitialState, Initializer};
use super::profile::Times;
use super::step::STEPS_BETWEEN_SORTS;
use super::warnings::PositionsChecked;
use super::{PhaseWatcher, Simulation, hash_now, try_map};
use crate::base::{Error, Key, Pool, Stopwatch, TimeSpent, catch};
use crate::lifecycle::{Population, Settler};
use crate::messaging::next_due;
use crate::model::builder::Builder;
use crate::schedule::{
    Index, Maintenance, Phase, ReadOnlyRunner, SystemRunner, boxed, in_running_order,
};
use crate::storage::KindTable;

impl Simulation {
    pub(crate) fn new(
        builder: Builder,
        pool: Pool,
        shuffles_rows: bool,
        initial_state: Option<&dyn InitialState>,
        watcher: &mut PhaseWatcher<'_>,
    ) -> Result<Self, Error> {
        let stopwatch = Stopwatch::start();
        let Builder { mut world, context, mut registry, settler, reorderer, .. } = builder;
        registry.note_resources(&world);
        let indexes: Vec<_> = try_map(builder.indexes, |plan| Index::new(plan, &mut world))?;
        let mut phase = |plan| Phase::new(plan, &mut world, &indexes);
        let setups = try_map(builder.setups, &mut phase)?;
        let phases = try_map(in_running_order(builder.phases)?, &mut phase)?;
        let handlers = try_map(builder.handlers, phase)?;
        let request_handlers =
            try_map(builder.request_handlers, |handler| SystemRunner::new(handler, &mut world))?;
        let next_due = (!handlers.is_empty())
            .then(|| SystemRunner::new(boxed(next_due), &mut world))
            .transpose()?;
        let metrics = try_map(builder.metrics, |(name, is_whole, system)| {
            let observer = ReadOnlyRunner::new(system, &mut world, &indexes);
            observer
                .map_err(|error| error.within(format!("metric `{name}`")))
                .map(|observer| (name, is_whole, observer))
        })?;
        let distributions = try_map(builder.distributions, |(name, kind, system)| {
            let rule = ReadOnlyRunner::new(system, &mut world, &indexes);
            rule.map_err(|error| error.within(format!("{} `{name}`", kind.noun())))
                .map(|rule| (name, kind, rule))
        })?;
        let stop_conditions = try_map(builder.stop_conditions, |system| {
            ReadOnlyRunner::new(system, &mut world, &indexes)
                .map_err(|error| error.within("the stop condition"))
        })?;
        let population = Population::of_mut(&mut world);
        population.phase_names =
            phases.iter().chain(&handlers).map(|one| one.name.clone()).collect();
        if builder.tracks_deaths {
            population.store.kinds_mut().iter_mut().for_each(KindTable::track_deaths);
        }
        let mut sim = Self {
            world,
            context,
            pool,
            phases,
            handlers,
            next_due,
            maintenance: Maintenance {
                indexes,
                request_handlers,
                time_spent: TimeSpent::default(),
            },
            metrics,
            distributions,
            stop_conditions,
            registry,
            settler,
            reorderer,
            shuffles_rows,
            times: Times::default(),
            migration: None,
            is_interrupted: false,
            agent_steps: 0,
            stopped: false,
            failure: None,
            warnings: builder.warnings,
            positions_checked: PositionsChecked::Never,
            next_change: None,
            declaration_version: 0,
            reads_size: false,
        };
        sim.warn_of_idle_phases();
        sim.reads_size = builder.has_read_size.into_inner() || sim.any_rule_reads_size(&setups);
        if builder.expects_agents_read && !sim.reads_size {
            let warning = "NUM_AGENTS has no effect, as the model never reads `Size::agents`; give 0, or leave it out";
            sim.warnings.push(warning.to_owned());
        }
        sim.prepare_split(builder.split_plan, &setups)?;
        let mut initializer =
            Initializer { sim: &mut sim, setups: setups.into_iter(), watcher, first_new_id: 0 };
        match initial_state {
            Some(initial_state) => catch(|| initial_state.start(&mut initializer))?,
            None => while initializer.set_up_next()? {},
        }
        Population::of_mut(&mut sim.world).counts.iter_mut().for_each(|one| one.is_loaded = false);
        if !sim.steps_done().is_multiple_of(STEPS_BETWEEN_SORTS) {
            sim.migrate(true)?;
            sim.reorderer.sort_by_place(&mut sim.world);
        }
        sim.finish_step()?;
        sim.try_metrics_if_split()?;
        sim.start_timing_steps(stopwatch.elapsed());
        Ok(sim)
    }

    pub(super) fn set_up(
        &mut self,
        setup: &mut Phase,
        watcher: &mut PhaseWatcher<'_>,
    ) -> Result<(), Error> {
        let stopwatch = Stopwatch::start();
        self.migrate_before_setup(&setup.runner.access)?;
        setup.run(0, None, &mut self.world, &self.context, &mut self.maintenance)?;
        self.change_components()?;
        self.settle(Settler::settle_setup)?;
        self.times.setups.push((setup.name.clone(), stopwatch.elapsed()));
        if self.shuffles_rows {
            self.reorderer.shuffle(&mut self.world, Key::new(0).then_name(&setup.name));
        }
        watcher(&setup.name, &mut || hash_now(&mut self.world, &self.registry))
    }
}
