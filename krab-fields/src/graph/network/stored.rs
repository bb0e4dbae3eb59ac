//! How a network is saved, loaded and hashed. It is saved as a row for each edge, in order of ids.

use krab_core::plugin::errors::fail;
use krab_core::plugin::state::{
    Attributes, Blocks, Hasher, Part, PartKind, Role, Sink, State, attributes, pack, pack_rows,
};
use krab_core::plugin::tasks::reduce_tasks;
use krab_core::{AgentId, Data, Error, ErrorKind};

use super::Network;
use super::ends::End;

#[doc(hidden)]
impl<E: Data + Clone> State for Network<E> {
    const ROLE: Role = Role::Network;

    fn parts() -> Vec<Part> {
        let id = |name| Part::named::<AgentId>(name, PartKind::Key);
        vec![id("from"), id("to"), Part::value::<E>()]
    }

    fn attributes(&self) -> Attributes {
        attributes(&[("directed", self.is_directed().into())])
    }

    fn hash(&self) -> u64 {
        let hash_lists = |_, lists: Vec<(AgentId, &[End<E>])>| {
            let in_use = lists.into_iter().filter(|(_, ends)| !ends.is_empty());
            in_use.map(|(from, ends)| Hasher::of(from.get(), ends)).fold(0, u64::wrapping_add)
        };
        reduce_tasks("hash", self.outgoing.tasks(), hash_lists, u64::wrapping_add)
    }

    fn save(&self, sink: &mut Sink<'_>) {
        pack_rows(sink, self.edges(), |all| {
            let (from, to) = (all.iter().map(|edge| edge.0), all.iter().map(|edge| edge.1));
            vec![pack(from), pack(to), pack(all.iter().map(|edge| edge.2))]
        });
    }

    fn load(&mut self, attributes: &Attributes, blocks: &mut Blocks<'_>) {
        if *attributes != self.attributes() {
            let message = "it was saved with the other `Direction`; declare it as it was";
            fail(Error::new(ErrorKind::Input, message));
        }
        (self.outgoing, self.incoming, self.edge_count, self.unchecked_agents) = Default::default();
        self.is_loaded = true;
        self.link_all(blocks.flat_map(|block| {
            let edges = block.unpack(0).zip(block.unpack(1)).zip(block.unpack(2));
            edges.map(|((from, to), data)| (from, to, data)).collect::<Vec<_>>()
        }));
    }
}
