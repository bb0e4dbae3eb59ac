//! How groups are saved, loaded and hashed. They are saved as a row for each group, in order of id.

use krab_core::plugin::state::{
    Attributes, Blocks, Hasher, Part, PartKind, Role, Sink, State, attributes, damaged, pack,
    pack_rows,
};
use krab_core::plugin::tasks::reduce_tasks;
use krab_core::{AgentId, Data};

use super::{GroupId, Groups};

const NEXT_ID: &str = "next_id";

#[doc(hidden)]
impl<G: Data> State for Groups<G> {
    const ROLE: Role = Role::Hypergraph;

    fn parts() -> Vec<Part> {
        let id = Part::named::<GroupId>("id", PartKind::Key);
        vec![id, Part::named::<Vec<AgentId>>("members", PartKind::Key), Part::value::<G>()]
    }

    fn attributes(&self) -> Attributes {
        attributes(&[(NEXT_ID, self.next_id)])
    }

    fn save(&self, sink: &mut Sink<'_>) {
        pack_rows(sink, self.iter(), |all| {
            let (ids, members) = (all.iter().map(|one| one.0), all.iter().map(|one| one.1));
            vec![pack(ids), pack(members), pack(all.iter().map(|one| one.2))]
        });
    }

    fn load(&mut self, attributes: &Attributes, blocks: &mut Blocks<'_>) {
        let end = attributes.get(NEXT_ID).copied().filter(|&end| end < 1 << 62).unwrap_or(0);
        let next_id_of_setup = self.next_id_of_setup.take().unwrap_or(self.next_id);
        self.clear(0);
        for block in blocks {
            let mut next_id = self.next_id;
            let groups = block.unpack::<GroupId>(0).zip(block.unpack::<Vec<AgentId>>(1));
            self.create_with_ids(groups.zip(block.unpack(2)).map(|((id, members), data)| {
                if !(next_id..end).contains(&id.0) {
                    damaged("its groups are out of order");
                }
                next_id = id.0 + 1;
                (id, members, data)
            }));
        }
        (self.next_id, self.next_id_of_setup) = (end, Some(next_id_of_setup));
    }

    fn hash(&self) -> u64 {
        let hash_groups = |task, _| {
            let hash = |(id, members, data): (GroupId, _, _)| Hasher::of(id.0, &(members, data));
            self.in_task(task).map(hash).fold(0, u64::wrapping_add)
        };
        Hasher::of(
            reduce_tasks("hash", self.tasks(), hash_groups, u64::wrapping_add),
            &self.next_id,
        )
    }
}
