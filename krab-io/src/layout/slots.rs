//! Describes the parts of a layout to the writer that fills columns without packing their values.

use krab_core::plugin::state::Slot;

use super::{Layout, Node, NodeKind};

impl Layout {
    /// The slots of one part. `next_column` gives that of each of its columns in turn. `None` unless all of those have one.
    pub(crate) fn slots<'a>(
        &self,
        part: usize,
        next_column: &mut dyn FnMut() -> Option<Slot<'a>>,
    ) -> Option<Vec<Slot<'a>>> {
        let mut slots = Vec::new();
        add_slots(&self.nodes[part], next_column, &mut slots).map(|()| slots)
    }
}

fn add_slots<'a>(
    node: &Node,
    next_column: &mut dyn FnMut() -> Option<Slot<'a>>,
    slots: &mut Vec<Slot<'a>>,
) -> Option<()> {
    match &node.kind {
        NodeKind::Constant(_) => {}
        NodeKind::Leaf => slots.push(next_column()?),
        NodeKind::Presence { .. } => return None,
        NodeKind::Optional { inner, .. } => {
            let start = slots.len();
            add_slots(inner, next_column, slots)?;
            slots.insert(start, Slot::Optional(slots.len() - start));
        }
        NodeKind::Tuple(items) => {
            items.iter().try_for_each(|item| add_slots(item, next_column, slots))?
        }
        NodeKind::Struct(fields) => {
            for field in fields {
                slots.push(Slot::Field(field.name));
                add_slots(&field.node, next_column, slots)?;
            }
        }
    }
    Some(())
}
