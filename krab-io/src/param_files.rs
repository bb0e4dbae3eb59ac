//! The input files that a model's parameters name.

use std::path::Path;

use krab_core::Error;
use krab_core::plugin::front_end::AnyParams;

use crate::base::{Fingerprint, input_error};
use crate::read::EdgeFormat;
use crate::recipe::{InputFile, SET};

/// The file at `path`, which the parameter `name` names, as it is now.
pub fn param_file(name: &str, path: &str) -> Result<InputFile, Error> {
    if path.is_empty() {
        return Err(input_error(format!("the model needs a file; give `--set {name}=FILE`")));
    }
    let Fingerprint { bytes, crc32 } = Fingerprint::of_file(Path::new(path))
        .map_err(|error| input_error(format!("`{name}`: {error}")))?;
    let (option, name, path) = (SET.to_owned(), name.to_owned(), path.to_owned());
    Ok(InputFile { option, name, path, bytes, crc32, format: EdgeFormat::new() })
}

/// Each file that `params` name, or why it cannot be read.
pub(crate) fn param_files(params: &AnyParams) -> impl Iterator<Item = Result<InputFile, Error>> {
    params.files().into_iter().map(|(name, path)| param_file(name, &path))
}
