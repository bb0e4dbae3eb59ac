//! Which files a run writes, and with which columns.

use std::num::NonZeroU64;

use krab_core::plugin::front_end::{metric_columns, tables};
use krab_core::plugin::state::{Part, PartKind, Role, StateTable};
use krab_core::{Error, ErrorKind, Simulation};

use crate::base::require_unambiguous;
use crate::checkpoint::Options;
use crate::inputs::table_parts;
use crate::layout::{Column, Layout};
use crate::write::suits_raster;

/// Where a file's rows come from.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Subject {
    Metrics,
    /// What the input files call the agents. It has no steps.
    Names,
    /// The piece at this place.
    Rows(usize),
    /// A dense layer of this width, to whose rows the cells are added.
    Cells(usize, usize),
    /// The same as a file for each step.
    Raster(usize, [usize; 2]),
}

#[derive(Clone)]
pub(super) struct Planned {
    /// That of the file, or for rasters that of the layer.
    pub(super) name: String,
    pub(super) subject: Subject,
    pub(super) layout: Layout,
    pub(super) every: NonZeroU64,
}

impl Planned {
    pub(super) fn is_raster(&self) -> bool {
        matches!(self.subject, Subject::Raster(..))
    }
}

pub(super) fn plan(
    sim: &Simulation,
    options: &Options,
    has_names: bool,
) -> Result<Vec<Planned>, Error> {
    let extension = options.format.unwrap_or_default().extension();
    let table = |name: &str, subject, parts: &[Part], every| {
        let first = if subject == Subject::Names { Vec::new() } else { vec![Column::step()] };
        Planned {
            name: format!("{name}.{extension}"),
            subject,
            layout: Layout::new(first, parts),
            every,
        }
    };
    let metrics = metric_columns(sim).into_iter().map(|(name, is_whole)| match is_whole {
        true => Part::named::<Option<i64>>(&name, PartKind::Key),
        false => Part::named::<Option<f64>>(&name, PartKind::Key),
    });
    let every = options.every.unwrap_or(NonZeroU64::MIN);
    let mut files = vec![table("metrics", Subject::Metrics, &metrics.collect::<Vec<_>>(), every)];
    if has_names {
        let parts =
            [Part::named::<i64>("id", PartKind::Key), Part::named::<String>("name", PartKind::Key)];
        files.push(table("names", Subject::Names, &parts, NonZeroU64::MAX));
    }
    for (place, piece) in tables(sim).iter().enumerate() {
        let every = match piece.role {
            Role::Log => Some(NonZeroU64::MIN),
            Role::Agents => options.agents_every,
            Role::Layer | Role::SparseLayer | Role::Network | Role::Hypergraph | Role::Space => {
                options.fields_every
            }
            Role::Resource | Role::Mail | Role::Event => None,
        };
        let Some(every) = every else { continue };
        require_unambiguous(piece)?;
        let file = match (piece.role, Layout::new(Vec::new(), &piece.parts)) {
            (Role::Layer, layout) if suits_raster(&layout) => Planned {
                name: piece.name.clone(),
                subject: Subject::Raster(place, [width(piece), piece.facts["height"] as usize]),
                layout,
                every,
            },
            (Role::Layer, _) => {
                table(&piece.name, Subject::Cells(place, width(piece)), &table_parts(piece), every)
            }
            _ => table(&piece.name, Subject::Rows(place), &piece.parts, every),
        };
        // Some file systems do not tell letter cases apart.
        if files.iter().any(|other| other.name.to_lowercase() == file.name.to_lowercase()) {
            let message =
                format!("two tables would be `{}`; give `{}` another name", file.name, piece.name);
            return Err(Error::new(ErrorKind::Model, message));
        }
        files.push(file);
    }
    Ok(files)
}

fn width(layer: &StateTable) -> usize {
    layer.facts["width"] as usize
}
