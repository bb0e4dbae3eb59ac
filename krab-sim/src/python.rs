//! What [`python_module!`](crate::python_module) expands to. The feature is tested here, so that a model
//! needs none of its own.

#[cfg(feature = "python")]
#[doc(hidden)]
#[macro_export]
macro_rules! __python_module {
    ($name:ident, $model:expr) => {
        mod __python_module {
            use $crate::__python::pyo3::prelude::*;

            #[pymodule(crate = "::krab::__python::pyo3")]
            fn $name(module: &Bound<'_, PyModule>) -> PyResult<()> {
                $crate::__python::fill_module(module, $crate::__erased(&super::__python_model()))
            }
        }

        fn __python_model() -> $crate::Model<impl $crate::Parameters> {
            $model
        }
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
