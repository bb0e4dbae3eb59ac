//! What the page needs to show a control for each parameter, and the command that repeats a run.

use std::ops::Bound;

use krab_core::plugin::front_end::{AnyParams, Param, ParamShape, ParamValue};
use serde_json::{Value, json};

pub(super) fn controls(params: &AnyParams) -> Vec<Value> {
    params.values().map(|(param, value)| control(param, &value)).collect()
}

fn control(param: &Param, value: &ParamValue) -> Value {
    let (sort, choices): (_, &[&str]) = match param.shape() {
        ParamShape::Flag => ("flag", &[]),
        ParamShape::Integer(..) => ("integer", &[]),
        ParamShape::Real => ("real", &[]),
        ParamShape::Choice(names) => ("choice", names),
        _ => ("text", &[]),
    };
    let end = |bound| match bound {
        Bound::Included(end) | Bound::Excluded(end) => Some(end),
        Bound::Unbounded => None,
    };
    json!({
        "name": param.name(),
        "help": format!("{} Takes {}.", param.help(), param.accepted()).trim_start(),
        "value": value.to_string(),
        "sort": sort,
        "choices": choices,
        "least": end(param.range().0),
        "most": end(param.range().1),
    })
}

/// Joins the arguments, quoted for a POSIX shell.
pub(super) fn command_line(arguments: impl IntoIterator<Item = String>) -> String {
    let is_plain = |word: &str| word.chars().all(|c| c.is_alphanumeric() || "-_=./,+:".contains(c));
    let quoted = |word: String| {
        if is_plain(&word) { word } else { format!("'{}'", word.replace('\'', r"'\''")) }
    };
    arguments.into_iter().map(quoted).collect::<Vec<_>>().join(" ")
}
