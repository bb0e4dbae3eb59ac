//! What [`python_module!`](crate::python_module) expands to. The feature is tested here, so that a model
//! needs none of its own.

#[cfg(feature = "python")]
#[doc(hidden)]
#[macro_export]
macro_rules! __python_module {
    ($name:ident, $model:expr) => {
        const _: () = {
            use $crate::__python::pyo3;

            #[pyo3::pymodule(crate = "pyo3")]
            fn $name(module: &pyo3::Bound<'_, pyo3::types::PyModule>) -> pyo3::PyResult<()> {
                $crate::__python::fill_module(module, &$model)
            }
        };
    };
}

#[cfg(not(feature = "python"))]
#[doc(hidden)]
#[macro_export]
macro_rules! __python_module {
    ($name:ident, $model:expr) => {
        const _: fn() = || _ = $model;
    };
}
