//! Makes a model a Python package.
