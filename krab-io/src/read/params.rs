//! Parameter files.

use std::fmt;
use std::path::Path;

use krab_core::plugin::front_end::{AnyParams, ParamValue, list_item};
use krab_core::{Error, ErrorKind, Parameters};
use serde::Deserializer;
use serde::de::{MapAccess, Visitor};
use serde_json::Value;
use toml::de::{DeTable, DeValue};

use super::lines::{Line, Lines};
use crate::base::{excerpt, file_error, param_text};
use crate::layout::{DecimalMarks, is_number};

/// No hand-written file is larger, and a wrong path may name a huge table.
const MAX_BYTES: usize = 16 << 20;

/// Sets the parameters that a flat TOML or JSON file names, as `--params` does.
pub fn read_params<P: Parameters>(path: impl AsRef<Path>, params: &mut P) -> Result<(), Error> {
    let mut erased = AnyParams::new(params.clone());
    let outcome = read_any_params(path.as_ref(), &mut erased);
    *params = erased.into_typed();
    outcome
}

/// [`read_params`] for parameters whose type is erased.
pub fn read_any_params(path: &Path, params: &mut AnyParams) -> Result<(), Error> {
    let refuse = |location: &str, cause: String| {
        Error::new(ErrorKind::Input, format!("{}{location}: {cause}", path.display()))
    };
    let text = read_text(path, params)?;
    if text.trim().is_empty() {
        return Err(refuse(
            "",
            "it is empty; to run with the defaults, leave out --params".to_owned(),
        ));
    }
    // No TOML file starts so.
    if text.trim_start().starts_with('{') {
        return set_from_json(&text, params).map_err(|cause| file_error(path, cause));
    }
    let line = |offset: usize| {
        format!(", line {}", 1 + text.bytes().take(offset).filter(|&byte| byte == b'\n').count())
    };
    let table = DeTable::parse(&text).map_err(|error| {
        let location = error.span().map(|span| line(span.start)).unwrap_or_default();
        let cause = error.message().trim_end();
        refuse(
            &location,
            format!("{cause}; write lines such as `rate = 0.5` or `choice = \"word\"`"),
        )
    })?;
    let mut entries: Vec<_> = table.get_ref().iter().collect();
    entries.sort_by_key(|(name, _)| name.span().start);
    for (name, value) in entries {
        let (location, name) = (line(name.span().start), name.get_ref());
        let flat = || {
            format!(
                "`{name}` is a section; write the parameters without one, each as `name = value`"
            )
        };
        let value = value_text(value.get_ref()).ok_or_else(|| refuse(&location, flat()))?;
        let name = declared(params, name).map_or(&**name, |(name, _)| name);
        params.set(name, &value).map_err(|error| refuse(&location, error.to_string()))?;
    }
    Ok(())
}

/// The entries of a JSON object. Unlike a map, it keeps a name that comes twice.
#[derive(Default)]
struct Entries(Vec<(String, Value)>);

impl<'a> Visitor<'a> for Entries {
    type Value = Self;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(entry) = map.next_entry()? {
            self.0.push(entry);
        }
        Ok(self)
    }
}

fn set_from_json(text: &str, params: &mut AnyParams) -> Result<(), String> {
    let mut source = serde_json::Deserializer::from_str(text);
    let entries =
        source.deserialize_map(Entries::default()).and_then(|all| source.end().map(|()| all));
    let entries = entries.map_err(|cause| {
        format!("{cause}; write it like `{{\"rate\": 0.5, \"choice\": \"word\"}}`")
    })?;
    let mut given = Vec::new();
    for (name, value) in &entries.0 {
        let name = declared(params, name).map_or(&**name, |(name, _)| name);
        if given.contains(&name) {
            return Err(format!("`{name}` is given twice; keep one"));
        }
        given.push(name);
        if value.is_object() {
            return Err(format!(
                "`{}` is an object; put the parameters in the outer one",
                excerpt(name)
            ));
        }
        // Otherwise a text would become the word `none`.
        if value.is_null() && matches!(declared(params, name), Some((_, ParamValue::Text(_)))) {
            return Err(format!("`{name}` cannot be null; give a text, or leave it out"));
        }
        params.set(name, &param_text(value)).map_err(|error| error.to_string())?;
    }
    Ok(())
}

fn read_text(path: &Path, params: &AnyParams) -> Result<String, Error> {
    let (mut lines, mut line, mut text) = (Lines::open(path)?, Line::default(), String::new());
    while lines.next(&mut line)? {
        let line = line.text.trim_end_matches(['\r', '\n']);
        text.extend([with_point(line, params).as_deref().unwrap_or(line), "\n"]);
        if text.len() > MAX_BYTES {
            let cause = format!("it is over {} MiB; check the path", MAX_BYTES >> 20);
            return Err(file_error(path, cause));
        }
    }
    Ok(text)
}

/// The name and the value of the parameter called `name`: exactly, or else in any letter case.
fn declared(params: &AnyParams, name: &str) -> Option<(&'static str, ParamValue)> {
    let all = params.values().map(|(param, value)| (param.name(), value));
    all.filter(|one| one.0.eq_ignore_ascii_case(name)).min_by_key(|one| one.0 != name)
}

/// Turns `rate = 0,5` into `rate = 0.5`. In a list, or in `1,000`, the comma may mean something
/// else, and stays.
fn with_point(line: &str, params: &AnyParams) -> Option<String> {
    let (name, value) = line.split('#').next()?.split_once('=').filter(|_| line.contains(','))?;
    let is_real = matches!(declared(params, name.trim())?.1, ParamValue::Real(_));
    let mut decimals = DecimalMarks::new('.');
    let value = decimals.with_point(value.trim()).ok()?;
    (is_real && is_number(&value) && !decimals.is_ambiguous()).then(|| format!("{name}= {value}"))
}

/// The value as `--set` takes it. `None` for a TOML table, as no parameter is a table.
fn value_text(value: &DeValue<'_>) -> Option<String> {
    Some(match value {
        DeValue::String(text) => text.to_string(),
        DeValue::Integer(integer) => {
            let decimal = i128::from_str_radix(integer.as_str(), integer.radix());
            decimal.map_or_else(|_| integer.to_string(), |decimal| decimal.to_string())
        }
        DeValue::Float(float) => float.as_str().to_owned(),
        DeValue::Boolean(flag) => flag.to_string(),
        DeValue::Datetime(moment) => moment.to_string(),
        DeValue::Array(items) => {
            let item =
                |item: &DeValue<'_>| item.as_str().map(list_item).or_else(|| value_text(item));
            let items: Option<Vec<_>> = items.iter().map(|one| item(one.get_ref())).collect();
            format!("[{}]", items?.join(","))
        }
        DeValue::Table(_) => return None,
    })
}
