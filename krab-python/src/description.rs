//! What the Python files need to know of the model's settings.

use krab_core::plugin::errors;
use krab_core::plugin::front_end::{self, ParamShape};
use krab_io::plugin::provenance::params_json;
use pyo3::prelude::*;
use serde_json::{Value, json};

use crate::package::model;

/// The model's name, default sizes and parameters, as JSON.
#[pyfunction]
pub(super) fn description() -> String {
    let model = model();
    let (settings, defaults) = (&model.settings, params_json(&model.settings.params));
    let parameters = settings.params.declared().iter().map(|param| {
        json!({
            "name": param.name(),
            "help": param.help(),
            "accepted": param.accepted(),
            "default": defaults[param.name()],
            "kind": kind(param.shape()),
            "choices": if let ParamShape::Choice(names) = param.shape() { *names } else { &[] },
            "annotation": annotation(param.shape()),
        })
    });
    json!({
        "name": model.name(),
        "sizes": { "agents": settings.agents, "dim": settings.dim, "steps": settings.steps, "seed": settings.seed },
        "parameters": Value::from_iter(parameters),
    })
    .to_string()
}

fn kind(shape: &ParamShape) -> &'static str {
    match shape.without_option() {
        ParamShape::Flag => "flag",
        ParamShape::Integer(..) => "integer",
        ParamShape::Real => "real",
        ParamShape::Choice(_) => "choice",
        ParamShape::Date => "date",
        ParamShape::File => "file",
        ParamShape::List(_) => "list",
        _ => "text",
    }
}

/// The Python type of the values that a parameter takes.
fn annotation(shape: &ParamShape) -> String {
    match shape {
        ParamShape::Flag => "bool".to_owned(),
        ParamShape::Integer(..) => "int".to_owned(),
        ParamShape::Real => "float".to_owned(),
        ParamShape::Choice(names) => format!("typing.Literal{names:?}"),
        ParamShape::Date => "datetime.date | str".to_owned(),
        ParamShape::File => "os.PathLike[str] | str".to_owned(),
        ParamShape::Optional(shape) => format!("{} | None", annotation(shape)),
        ParamShape::List(shape) => format!("typing.Sequence[{}]", annotation(shape)),
        _ => "str".to_owned(),
    }
}

/// `text` as an item of a list, with quotes if need be.
#[pyfunction]
pub(super) fn list_item(text: &str) -> String {
    front_end::list_item(text)
}

/// A hint at the `known` name that was meant.
#[pyfunction]
pub(super) fn suggest(unknown: &str, known: Vec<String>) -> String {
    errors::suggest(unknown, known.iter().map(String::as_str))
}
