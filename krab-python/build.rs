//! Copies the package's Python files to `OUT_DIR`, from where maturin takes them into a model's wheel.

use std::path::PathBuf;
use std::{env, fs, io};

const SOURCE: &str = "python/model";

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed={SOURCE}");
    let target = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets it"));
    // An earlier build may have left files that no longer exist.
    fs::read_dir(&target)?.try_for_each(|file| fs::remove_file(file?.path()))?;
    for file in fs::read_dir(SOURCE)? {
        let file = file?;
        // Each model has an `__init__.pyi` of its own.
        if file.file_type()?.is_file() && file.file_name() != "__init__.pyi" {
            fs::copy(file.path(), target.join(file.file_name()))?;
        }
    }
    Ok(())
}
