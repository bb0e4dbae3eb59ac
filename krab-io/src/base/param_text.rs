//! Turns a parameter's value from JSON back into text.

use krab_core::plugin::front_end::{ParamValue, list_item};
use serde_json::Value;

/// A parameter's value as `--set` takes it.
pub(crate) fn param_text(value: &Value) -> String {
    let item = |item: &Value| item.as_str().map_or_else(|| param_text(item), list_item);
    match value {
        Value::Null => ParamValue::None.to_string(),
        Value::String(text) => text.clone(),
        Value::Array(items) => format!("[{}]", Vec::from_iter(items.iter().map(item)).join(",")),
        other => other.to_string(),
    }
}
