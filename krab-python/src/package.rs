//! The Python package that this library is part of. Each model has a library, and so a package, of its own.

use std::path::PathBuf;
use std::sync::OnceLock;

use krab_core::plugin::front_end::AnyModel;
use krab_io::plugin::provenance::Fingerprint;
use pyo3::prelude::*;

use crate::errors::exception;

struct Package {
    name: String,
    model: AnyModel,
}

static PACKAGE: OnceLock<Package> = OnceLock::new();

fn package() -> &'static Package {
    PACKAGE.get().expect("importing the module has set it")
}

/// Gives the package's module `_native`, which is still empty.
pub(super) fn register<'py>(
    module: &Bound<'py, PyModule>,
    mut model: AnyModel,
) -> PyResult<Bound<'py, PyModule>> {
    let (py, name) = (module.py(), module.getattr("__package__")?.extract::<String>()?);
    let native = PyModule::new(py, &format!("{name}._native"))?;
    py.import("sys")?.getattr("modules")?.set_item(native.name()?, &native)?;
    // The library is read now, as a later build may replace the file.
    let library = Fingerprint::of_file(&module.getattr("__file__")?.extract::<PathBuf>()?);
    model.set_build_id(library.map_err(|error| exception(py, error))?.build_id());
    PACKAGE.get_or_init(|| Package { name, model });
    Ok(native)
}

/// The model, with its default settings.
pub(super) fn model() -> AnyModel {
    package().model.clone()
}

/// One of the package's Python files.
pub(super) fn import<'py>(py: Python<'py>, file: &str) -> PyResult<Bound<'py, PyModule>> {
    py.import(format!("{}.{file}", package().name))
}

/// maturin writes an `__init__.py` that takes all its names from `module`. So `module` gets those of `_interface.py`.
pub(super) fn export_interface(module: &Bound<'_, PyModule>) -> PyResult<()> {
    let interface = import(module.py(), "_interface")?;
    let names = interface.getattr("__all__")?.extract::<Vec<String>>()?;
    for name in names.iter().map(String::as_str).chain(["__all__", "__doc__"]) {
        module.setattr(name, interface.getattr(name)?)?;
    }
    Ok(())
}
