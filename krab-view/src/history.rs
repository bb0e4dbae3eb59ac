//! The metrics over time, for the page's charts and the SVG plot.

use krab_core::plugin::front_end::metric_columns;
use krab_core::{Error, Simulation};
use krab_io::plugin::plots::{Curve, Panel, Point, svg};
use serde_json::{Value, json};

use crate::thinning::ThinnedSeries;

pub(crate) struct History {
    pub(crate) names: Vec<String>,
    pub(crate) rows: ThinnedSeries<Vec<Option<f64>>>,
}

impl History {
    pub(crate) fn new(sim: &Simulation, max_points: usize) -> Self {
        let names = metric_columns(sim).into_iter().map(|(name, _)| name).collect();
        Self { names, rows: ThinnedSeries::new(1, max_points, usize::MAX) }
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
            let points = rows.map(|(step, values)| Point {
                x: step as f64,
                y: values[index],
                interval: None,
            });
            Panel::curves(name, "step", &[], &[Curve { is_joined: true, points: points.collect() }])
        });
        svg(title, &[], &Vec::from_iter(panels))
    }

    pub(crate) fn json(&self) -> Value {
        json!({ "names": self.names, "rows": Vec::from_iter(self.rows.iter()) })
    }
}

pub(crate) fn metric_values(sim: &mut Simulation) -> Result<Vec<Option<f64>>, Error> {
    Ok(sim.metrics()?.into_iter().map(|(_, metric)| metric.to_f64()).collect())
}
