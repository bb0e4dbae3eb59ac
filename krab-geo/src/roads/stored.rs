//! How roads are saved, loaded and hashed: a row for each road.

use krab_core::Data;
use krab_core::plugin::state::{
    Attributes, Blocks, Hasher, Part, PartKind, Role, Sink, State, damaged, pack, pack_rows,
};

use super::network::metres;
use super::{Condition, MAX_COST_FACTOR, Roads};
use crate::features::require_rows;

/// The indices of the parts that are state. Those before them describe the road.
const CONDITION: usize = 4;
const DATA: usize = 5;

#[doc(hidden)]
impl<T: Data> State for Roads<T> {
    const ROLE: Role = Role::Map;

    fn parts() -> Vec<Part> {
        vec![
            Part::named::<u32>("id", PartKind::Key),
            Part::named::<i64>("feature", PartKind::Key),
            Part::named::<f64>("length", PartKind::Key),
            Part::named::<bool>("one_way", PartKind::Key),
            Part::named::<Condition>("condition", PartKind::Key),
            Part::value::<T>(),
        ]
    }

    fn hash(&self) -> u64 {
        (0..)
            .zip(self.state.conditions.iter().zip(&self.data))
            .map(|(index, row)| Hasher::of(index, &row))
            .fold(0, u64::wrapping_add)
    }

    fn save(&self, sink: &mut Sink<'_>) {
        let network = &self.state.network;
        pack_rows(sink, 0..self.len(), |rows| {
            let rows = rows.iter().copied();
            vec![
                pack(rows.clone()),
                pack(rows.clone().map(|road| network.feature_of(road).number)),
                pack(rows.clone().map(|road| metres(network.roads[road].length))),
                pack(rows.clone().map(|road| network.roads[road].is_one_way)),
                pack(rows.clone().map(|road| self.state.conditions[road])),
                pack(rows.map(|road| &self.data[road])),
            ]
        });
    }

    fn load(&mut self, _: &Attributes, blocks: &mut Blocks<'_>) {
        let (mut conditions, mut data) = (Vec::<Condition>::new(), Vec::new());
        for block in blocks {
            conditions.extend(block.unpack::<Condition>(CONDITION));
            data.extend(block.unpack::<T>(DATA));
        }
        require_rows(data.len(), self.len());
        if !conditions
            .iter()
            .all(|one| one.speed > 0.0 && (0.0..=MAX_COST_FACTOR).contains(&one.cost_factor))
        {
            damaged("a road has no speed or no cost");
        }
        (self.state.conditions, self.data) = (conditions, data);
        self.state.metrics.invalidate();
    }
}
