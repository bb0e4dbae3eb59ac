//! The derives of the krab simulation framework. Use them through `krab::prelude`.
//!
//! The code they write names only `::krab`, so that a model needs no bevy_ecs or serde of its own.

mod data;
mod ecs;
mod kind;
mod params;

use proc_macro::TokenStream;
use proc_macro2::TokenStream as Tokens;
use syn::{DeriveInput, parse_macro_input};

type Expansion = fn(&DeriveInput) -> syn::Result<Tokens>;

fn expand(input: TokenStream, parts: &[Expansion]) -> TokenStream {
    let input = parse_macro_input!(input as DeriveInput);
    let code: syn::Result<Tokens> = parts.iter().map(|part| part(&input)).collect();
    code.unwrap_or_else(syn::Error::into_compile_error).into()
}

/// Makes a type storable inside a component, a resource or a layer. `#[serde(…)]` attributes apply.
#[proc_macro_derive(Data, attributes(serde))]
pub fn derive_data(input: TokenStream) -> TokenStream {
    expand(input, &[data::serde_impls])
}

/// Makes a type a component: one part of an agent's state. Includes `Data`.
// `#[placement(…)]` marks the position of a space: see `krab_core::plugin::space::Place`.
#[doc(alias = "turtles-own")]
#[proc_macro_derive(Component, attributes(serde, placement))]
pub fn derive_component(input: TokenStream) -> TokenStream {
    expand(input, &[data::serde_impls, ecs::component])
}

/// Makes a type a piece of model-wide state, for `Builder::resource`. Includes `Data`.
#[doc(alias = "globals")]
#[proc_macro_derive(Resource, attributes(serde))]
pub fn derive_resource(input: TokenStream) -> TokenStream {
    expand(input, &[data::serde_impls, ecs::resource])
}

/// Makes a type a read-only resource, for `Builder::constant`. It need not be storable.
#[proc_macro_derive(Constant)]
pub fn derive_constant(input: TokenStream) -> TokenStream {
    expand(input, &[ecs::constant])
}

/// Makes a struct a kind: a type of agent, like a NetLogo breed. Its fields are the agent's
/// components.
#[doc(alias = "breed")]
#[proc_macro_derive(Kind)]
pub fn derive_kind(input: TokenStream) -> TokenStream {
    expand(input, &[kind::kind])
}

/// Makes a struct a model's parameters.
///
/// Each field has `#[param(default = …, range = …)]`, where the range is optional. A field's doc
/// comment becomes its help text.
#[doc(alias = "model_params", alias = "slider")]
#[proc_macro_derive(Parameters, attributes(param))]
pub fn derive_parameters(input: TokenStream) -> TokenStream {
    expand(input, &[params::parameters, ecs::constant])
}

/// Makes an enum without fields usable as a parameter. Variants are spelled in snake case.
#[doc(alias = "chooser")]
#[proc_macro_derive(Choice)]
pub fn derive_choice(input: TokenStream) -> TokenStream {
    expand(input, &[params::choice])
}

/// Makes the model a Python package with the name of its crate: `krab::python_module!(model());`.
///
/// Put it in `lib.rs`, and add a `pyproject.toml` like the template's. Without the feature `python`, it does nothing.
#[proc_macro]
pub fn python_module(model: TokenStream) -> TokenStream {
    // Python looks for a function that is named after the library.
    let name =
        quote::format_ident!("{}", std::env::var("CARGO_CRATE_NAME").as_deref().unwrap_or("model"));
    let model = Tokens::from(model);
    quote::quote!(::krab::__python_module!(#name, #model);).into()
}
