//! The error for a model that asks for something it has not declared, with the call that would
//! declare it.

use bevy_ecs::world::World;

use crate::access::SceneState;
use crate::base::Error;

/// The declaration behind each of the framework's parameters. `$` stands for its type arguments.
const DECLARATIONS: [(&str, &str); 15] = [
    ("Grid", "sim.grid(Edges::Torus)"),
    ("Region", "sim.plane(Edges::Torus)` or, for another position, `sim.region::<P>(Edges::Torus)"),
    ("BagGrid", "sim.bag_grid::<$>()"),
    ("Occupancy", "sim.occupancy::<$>()"),
    ("Space", "sim.space::<Kinds, Carried>(radius)` or `sim.space_in::<Kinds, Carried, P>(radius)"),
    ("Layer", "sim.layer::<$>(\"name\")"),
    ("SparseLayer", "sim.sparse_layer::<$>(\"name\")"),
    ("Network", "sim.network::<$>(\"name\", Direction::Undirected)"),
    ("Groups", "sim.groups::<$>(\"name\")"),
    ("Past", "sim.double_buffer::<$>()"),
    ("Mail", "sim.mail::<$>(\"name\")"),
    ("Log", "sim.log::<$>(\"name\")"),
    ("Counter", "sim.counter::<$>(\"name\")"),
    ("Agenda", "sim.event(\"name\", handler)"),
    ("EventRng", "sim.event(\"name\", handler)"),
];
const ANY_OTHER: &str =
    "sim.resource(\"name\", value)` or, if it never changes, `sim.constant(value)";

/// The error for a parameter that bevy could not find, given its type's name in full.
pub(crate) fn undeclared(param: &str, cause: &str, world: &World) -> Error {
    let param = param.replace("'_, ", "").replace("<'_>", "");
    let resource = between_brackets(&param).filter(|(outer, _)| outer.starts_with("bevy_ecs::"));
    let resource =
        resource.filter(|(outer, _)| outer.ends_with("Res") || outer.ends_with("ResMut"));
    let path = resource.map_or(&*param, |(_, inner)| inner);
    let wanted = disqualified::ShortName(path).to_string();
    let (name, arguments) = between_brackets(&wanted).unwrap_or((&wanted, ""));
    let known = DECLARATIONS.iter().find(|known| path.starts_with("krab_") && known.0 == name);
    let scenes =
        world.get_resource::<SceneState>().filter(|_| known.is_some() && name == "Occupancy");
    if let Some(error) = scenes.and_then(|state| state.indexes.misspelt_occupancy(arguments)) {
        return error;
    }
    let declaration = match (known, resource) {
        (Some((_, call)), _) => call.replace('$', arguments),
        (None, Some(_)) => ANY_OTHER.to_owned(),
        (None, None) => return Error::model(format!("`{wanted}` is not available ({cause})")),
    };
    Error::model(format!(
        "`{wanted}` is not declared; call `{declaration}` in the model's build function"
    ))
}

/// Splits `Outer<Inner>` into `Outer` and `Inner`.
fn between_brackets(name: &str) -> Option<(&str, &str)> {
    name.strip_suffix('>')?.split_once('<')
}
