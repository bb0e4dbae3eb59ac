//! Checks before the run for anything that would give a split world a wrong result.

use bevy_ecs::component::ComponentId;
use bevy_ecs::resource::IS_RESOURCE;
use bevy_ecs::system::SystemAccess;

use crate::context::fail_unsplittable;
use crate::snapshot::{Role, StateTable};

/// Fails unless the rows of `table` can be divided among ranks, or copied to all.
pub(super) fn require_splittable_table(table: &StateTable) {
    let lossy_part = || table.parts.iter().find(|part| (part.is_lossy)());
    let noun = match table.role {
        Role::Agents | Role::Layer | Role::Counter if let Some(part) = lossy_part() => {
            fail_unsplittable(
                &format!("the `{}` of its `{}` would not travel whole", part.name, table.name),
                "keep `serde(skip)`, and an `Option` of an `Option` or of `()`, out of it",
            )
        }
        Role::Agents | Role::Resource | Role::Layer | Role::Log | Role::Counter => return,
        Role::SparseLayer => "sparse layer",
        Role::Network => "network",
        Role::Hypergraph => "set of groups",
        Role::Map => "map",
        Role::Space => "space",
        Role::Mail => "mail",
        Role::Event => fail_unsplittable("it has events, which happen one at a time", ""),
    };
    fail_unsplittable(&format!("it has the {noun} `{}`, which no one place holds", table.name), "");
}

/// Fails if the system `name` would see only one rank's agents. `population` is the id of the
/// [`PopulationResource`](crate::lifecycle::PopulationResource).
pub(super) fn require_splittable_system(
    name: &str,
    access: &SystemAccess,
    has_commands: bool,
    population: ComponentId,
) {
    let set = access.to_filtered_access_set();
    let mut raw_queries = set.filtered_accesses().iter().filter(|one| {
        one.with_filters().all(|id| id != IS_RESOURCE)
            && one.without_filters().all(|id| id != population)
    });
    if !access.is_exclusive() && set.combined_access().has_write(population) {
        fail_unsplittable(
            &format!("{name} has a `Scene`, where agents act one at a time"),
            "write it as passes",
        );
    } else if access.is_exclusive() || has_commands || raw_queries.next().is_some() {
        fail_unsplittable(
            &format!("{name} uses a raw `Query`, `Commands` or the `World`"),
            "use `Agents`",
        );
    }
}
