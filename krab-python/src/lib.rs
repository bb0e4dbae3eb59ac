//! Makes a model of the krab simulation framework a Python package.
//!
//! Models depend on `krab-sim`, and call its `python_module!`. This crate is the package's extension module. It takes
//! the command line's arguments, and gives tables as columns. The files in `python/model` turn
//! keywords into those arguments, and those columns into DataFrames.

#![cfg(feature = "python")]

mod calls;
mod columns;
mod description;
mod errors;
mod package;
mod pools;
mod simulation;
mod waiting;

use krab_core::plugin::front_end::AnyModel;
pub use pyo3;
use pyo3::prelude::*;

/// Makes `module` the extension module of the package of `model`.
pub fn fill_module(module: &Bound<'_, PyModule>, model: AnyModel) -> PyResult<()> {
    let native = &package::register(module, model)?;
    errors::silence_panics();
    native.add_class::<simulation::Simulation>()?;
    native.add_function(wrap_pyfunction!(calls::run, native)?)?;
    native.add_function(wrap_pyfunction!(calls::experiment, native)?)?;
    native.add_function(wrap_pyfunction!(calls::command_line, native)?)?;
    native.add_function(wrap_pyfunction!(description::description, native)?)?;
    native.add_function(wrap_pyfunction!(description::list_item, native)?)?;
    native.add_function(wrap_pyfunction!(description::suggest, native)?)?;
    native.add_function(wrap_pyfunction!(columns::unescaped, native)?)?;
    package::export_interface(module)
}
