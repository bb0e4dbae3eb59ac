//! The columns `longitude` and `latitude` of the agents on a map.

use std::any::TypeId;
use std::sync::Arc;

use bevy_ecs::world::World;
use krab_core::plugin::space::Coordinates;
use krab_core::plugin::state::{Block, Part, PartKind, Role, StateTable, pack};
use krab_core::plugin::tasks::{CHUNK, each_task};
use krab_fields::{Cell, Point};

use super::{DeclaredMap, WorldMap};
use crate::layout::Layout;

const NAMES: [&str; 2] = ["longitude", "latitude"];
const ALIASES: [&[&str]; 2] = [&["lon", "lng", "long"], &["lat"]];

/// Beside the rounding of `f32`, the metres by which a row's degrees may differ from its x and y.
const TOLERANCE: f32 = 1.0;

/// Gives a kind's position in degrees too.
#[derive(Clone)]
pub(crate) struct DegreeColumns {
    pub(crate) map: Arc<dyn WorldMap>,
    /// The index of the position among the kind's parts.
    pub(crate) part: usize,
    is_cell: bool,
}

impl DegreeColumns {
    /// `None` if the `kind` has no position on a map, or has such columns of its own.
    pub(crate) fn of(kind: &StateTable, world: &World) -> Option<Self> {
        let map = world.get_resource::<DeclaredMap>()?.0.clone();
        let find = |type_id| {
            kind.parts
                .iter()
                .position(|part| part.type_id == type_id && part.kind == PartKind::Value)
        };
        let point = find(TypeId::of::<Point>());
        let part = point.or(find(TypeId::of::<Cell>()).filter(|_| map.grid().is_some()))?;
        let are_free = Layout::new(Vec::new(), &kind.parts)
            .columns
            .iter()
            .all(|column| !Self::is_one(&column.name));
        are_free.then_some(Self { map, part, is_cell: point.is_none() })
    }

    /// `None` also if the table is no kind, or the map has no place on Earth.
    pub(crate) fn to_write(table: &StateTable, world: &World) -> Option<Self> {
        Self::of(table, world)
            .filter(|degrees| table.role == Role::Agents && degrees.map.is_on_earth())
    }

    pub(crate) fn is_one(column: &str) -> bool {
        NAMES.iter().any(|name| name.eq_ignore_ascii_case(column))
    }

    /// The parts of a kind, and then the two columns as they are written.
    pub(crate) fn parts_with(parts: &[Part]) -> Vec<Part> {
        parts
            .iter()
            .cloned()
            .chain(NAMES.map(|name| Part::named::<Option<f64>>(name, PartKind::Key)))
            .collect()
    }

    /// The same as they are read. The position may then be missing.
    pub(crate) fn parts_to_read(&self, parts: &[Part]) -> Vec<Part> {
        let mut parts = parts.to_vec();
        parts[self.part].default = if self.is_cell {
            || Some(pack([Cell::new(0, 0)]))
        } else {
            || Some(pack([Point::new(0.0_f32, 0.0)]))
        };
        parts.into_iter().chain(NAMES.map(|name| Part::named::<f64>(name, PartKind::Key))).collect()
    }

    /// Lets the last two columns of `layout` have their usual short names, and gives their indices.
    pub(crate) fn name_columns(layout: &mut Layout) -> [usize; 2] {
        let first = layout.columns.len() - 2;
        layout.columns[first..].iter_mut().zip(ALIASES).for_each(|(column, aliases)| {
            column.aliases.extend(aliases.iter().map(|&alias| alias.to_owned()))
        });
        [first, first + 1]
    }

    fn places(&self, block: &Block) -> Vec<Coordinates> {
        match self.is_cell {
            true => {
                block.unpack(self.part).map(|Cell { x, y }| [x.into(), y.into(), 0.0]).collect()
            }
            false => block
                .unpack(self.part)
                .map(|point: Point| [point.x.into(), point.y.into(), 0.0])
                .collect(),
        }
    }

    /// Adds the two columns to a block of the kind.
    pub(crate) fn add_to(&self, block: &mut Block) {
        let (places, mut degrees) = (self.places(block), vec![None; block.rows]);
        each_task(
            "save",
            Vec::from_iter(degrees.chunks_mut(CHUNK).zip(places.chunks(CHUNK))),
            |_, (degrees, places)| {
                degrees
                    .iter_mut()
                    .zip(places)
                    .for_each(|(slot, &place)| *slot = self.map.degrees_at(place, self.is_cell));
            },
        );
        block.parts.extend(
            [0, 1].map(|axis| pack(degrees.iter().map(|degrees| degrees.map(|both| both[axis])))),
        );
    }

    /// Takes the two columns off a block that was read, and sets the positions from them. If the file `has_position` too, that is
    /// kept, and must agree. An error has the index of its row.
    pub(crate) fn take_from(
        &self,
        block: &mut Block,
        has_position: bool,
    ) -> Result<(), (usize, String)> {
        let first = block.parts.len() - 2;
        let (mut points, mut cells) = (Vec::new(), Vec::new());
        let rows = block.unpack(first).zip(block.unpack(first + 1)).zip(self.places(block));
        for (row, ((lon, lat), [x, y, _])) in rows.enumerate() {
            let find = |degrees| match self.is_cell {
                true => {
                    self.map.cell_at(degrees).map(|cell| Point::new(cell.x as f32, cell.y as f32))
                }
                false => self.map.point_at(degrees),
            };
            let Some(found) = find([lon, lat]) else {
                let remedy = if find([lat, lon]).is_some() {
                    "the two seem swapped, so exchange their columns"
                } else {
                    "drop the row, or give maps that cover it"
                };
                return Err((
                    row,
                    format!("longitude {lon} and latitude {lat} lie outside the map; {remedy}"),
                ));
            };
            let agrees = |own: f32, given: f64| {
                (own - given as f32).abs()
                    < TOLERANCE + 1e-6 * own.abs() * f32::from(u8::from(!self.is_cell))
            };
            if has_position && !(agrees(found.x, x) && agrees(found.y, y)) {
                return Err((
                    row,
                    format!(
                        "its degrees lie at {found}, and its x and y say ({x}, {y}); drop one of the two pairs of columns"
                    ),
                ));
            }
            if self.is_cell {
                cells.extend(self.map.cell_at([lon, lat]))
            } else {
                points.push(found)
            }
        }
        block.parts.truncate(first);
        if !has_position {
            block.parts[self.part] = if self.is_cell { pack(cells) } else { pack(points) };
        }
        Ok(())
    }
}
