//! The metrics over time, for the page's charts and the SVG plot.

use krab_core::plugin::dates::calendar_of;
use krab_core::plugin::front_end::metric_columns;
use krab_core::{Error, Simulation};
use krab_io::plugin::plots::{LegendEntry, Mark, Panel, PlotAxis, Point, Series, StepAxis, svg};
use serde_json::{Value, json};

use crate::thinning::ThinnedSeries;

pub(crate) struct History {
    pub(crate) names: Vec<String>,
    steps: StepAxis,
    pub(crate) rows: ThinnedSeries<Vec<Option<f64>>>,
}

impl History {
    pub(crate) fn new(sim: &Simulation, max_points: usize) -> Self {
        let names = metric_columns(sim).into_iter().map(|(name, _)| name).collect();
        Self {
            names,
            steps: StepAxis(calendar_of(sim)),
            rows: ThinnedSeries::new(1, max_points, usize::MAX),
        }
    }

    pub(crate) fn record(&mut self, sim: &mut Simulation, is_last: bool) -> Result<(), Error> {
        if self.rows.wants(sim.steps_done(), is_last) {
            let values = metric_values(sim)?;
            self.rows.push(sim.steps_done(), 0, values);
        }
        Ok(())
    }

    pub(crate) fn svg(&self, title: &str) -> String {
        let panels = self.names.iter().enumerate().map(|(index, name)| {
            let rows = self.rows.iter();
            let points =
                rows.map(|(step, values)| Point::at(self.steps.x(step), values[index])).collect();
            Panel::chart(
                name,
                &self.steps.axis(),
                &PlotAxis::numbers(name),
                &[Series { mark: Mark::Line, colour: 0, points }],
            )
        });
        svg(title, &[LegendEntry::new("this run", Mark::Line, 0)], &Vec::from_iter(panels), None)
    }

    pub(crate) fn json(&self) -> Value {
        json!({ "names": self.names, "rows": Vec::from_iter(self.rows.iter()) })
    }
}

pub(crate) fn metric_values(sim: &mut Simulation) -> Result<Vec<Option<f64>>, Error> {
    Ok(sim.metrics()?.into_iter().map(|(_, metric)| metric.to_f64()).collect())
}
