//! Reads `--params FILE.toml`.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use krab_core::{Error, ErrorKind, Parameters};
use toml::de::{DeTable, DeValue};

/// No one writes more by hand, and a wrong path may name a huge table or an endless device.
const MOST_BYTES: u64 = 16 << 20;

pub(super) fn read<P: Parameters>(path: &Path, params: &mut P) -> Result<(), Error> {
    let refuse = |place: &str, cause: String| {
        Error::new(ErrorKind::Input, format!("{}{place}: {cause}", path.display()))
    };
    let text = read_text(path).map_err(|cause| refuse("", cause))?;
    if text.trim().is_empty() {
        return Err(refuse(
            "",
            "it is empty; to run with the defaults, leave out --params".to_owned(),
        ));
    }
    let line = |offset: usize| {
        format!(", line {}", 1 + text.bytes().take(offset).filter(|&byte| byte == b'\n').count())
    };
    let table = DeTable::parse(&text).map_err(|error| {
        let place = error.span().map(|span| line(span.start)).unwrap_or_default();
        let cause = error.message().trim_end();
        refuse(&place, format!("{cause}; write lines such as `rate = 0.5` or `choice = \"word\"`"))
    })?;
    let mut entries: Vec<_> = table.get_ref().iter().collect();
    entries.sort_by_key(|(name, _)| name.span().start);
    for (name, value) in entries {
        let (place, name) = (line(name.span().start), name.get_ref());
        let flat = || {
            format!(
                "`{name}` is a section; write the parameters without one, each as `name = value`"
            )
        };
        let value = as_set_takes_it(value.get_ref()).ok_or_else(|| refuse(&place, flat()))?;
        params.set(name, &value).map_err(|error| refuse(&place, error.to_string()))?;
    }
    Ok(())
}

/// The file as text, whether an editor saved it as UTF-8, with a byte order mark, or for Windows.
fn read_text(path: &Path) -> Result<String, String> {
    let mut bytes = Vec::new();
    let read = File::open(path).and_then(|file| file.take(MOST_BYTES + 1).read_to_end(&mut bytes));
    read.map_err(|cause| format!("cannot read it ({cause}); check the path given to --params"))?;
    if bytes.len() as u64 > MOST_BYTES {
        return Err(format!(
            "it is over {} MiB; check the path given to --params",
            MOST_BYTES >> 20
        ));
    }
    let unmarked =
        if str::from_utf8(&bytes).is_ok() { encoding_rs::UTF_8 } else { encoding_rs::WINDOWS_1252 };
    Ok(unmarked.decode(&bytes).0.replace("\r\n", "\n").replace('\r', "\n"))
}

/// `None` for a table, which no parameter is.
fn as_set_takes_it(value: &DeValue<'_>) -> Option<String> {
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
            let items: Option<Vec<_>> =
                items.iter().map(|item| as_set_takes_it(item.get_ref())).collect();
            format!("[{}]", items?.join(","))
        }
        DeValue::Table(_) => return None,
    })
}
