//! How the data of shapes are saved, loaded and hashed: a row for each shape.

use krab_core::Data;
use krab_core::plugin::state::{
    Attributes, Blocks, Hasher, Part, PartKind, Role, Sink, State, pack, pack_rows,
};

use super::Shapes;
use crate::features::require_rows;

const DATA: usize = 2;

#[doc(hidden)]
impl<T: Data> State for Shapes<T> {
    const ROLE: Role = Role::Map;

    fn parts() -> Vec<Part> {
        vec![
            Part::named::<u32>("id", PartKind::Key),
            Part::named::<i64>("feature", PartKind::Key),
            Part::value::<T>(),
        ]
    }

    fn hash(&self) -> u64 {
        (0..)
            .zip(&self.data)
            .map(|(index, value)| Hasher::of(index, value))
            .fold(0, u64::wrapping_add)
    }

    fn save(&self, sink: &mut Sink<'_>) {
        pack_rows(sink, 0..self.len(), |rows| {
            let numbers = rows.iter().map(|&shape| self.index.set.features[shape].number);
            vec![pack(rows), pack(numbers), pack(rows.iter().map(|&shape| &self.data[shape]))]
        });
    }

    fn load(&mut self, _: &Attributes, blocks: &mut Blocks<'_>) {
        let data = Vec::from_iter(blocks.flat_map(|block| Vec::from_iter(block.unpack(DATA))));
        require_rows(data.len(), self.len());
        self.data = data;
    }
}
