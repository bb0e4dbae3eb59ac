//! Implements bevy_ecs's traits for a type whose crate does not depend on bevy_ecs.

use proc_macro2::TokenStream as Tokens;
use quote::quote;
use syn::{Attribute, DeriveInput, Expr, Generics, parse_quote};

use crate::data::with_data_bounds;

pub(crate) fn component(input: &DeriveInput) -> syn::Result<Tokens> {
    let name = &input.ident;
    let generics = with_data_bounds(&input.generics);
    let (impl_generics, type_generics, bounds) = generics.split_for_impl();
    let placement = input.attrs.iter().find(|attribute| attribute.path().is_ident("placement"));
    let placement = placement.map(Attribute::parse_args::<Expr>).transpose()?.map(|placement| {
        quote! {
            fn placement() -> ::core::option::Option<::krab::__derive::Placement> {
                ::core::convert::Into::into(#placement)
            }
        }
    });
    Ok(quote! {
        const _: () = {
            use ::krab::__derive::bevy_ecs::component as ecs;

            impl #impl_generics ecs::Component for #name #type_generics #bounds {
                const STORAGE_TYPE: ecs::StorageType = ecs::StorageType::Table;
                type Mutability = ecs::Mutable;
            }

            impl #impl_generics ::krab::Component for #name #type_generics #bounds {
                fn fallback() -> ::core::option::Option<Self> {
                    use ::krab::__derive::NoFallback as _;
                    ::krab::__derive::Fallback::<Self>(::core::marker::PhantomData).get()
                }

                #placement
            }
        };
    })
}

pub(crate) fn resource(input: &DeriveInput) -> syn::Result<Tokens> {
    Ok(ecs_resource(input, with_data_bounds(&input.generics), quote!(Mutable)))
}

pub(crate) fn constant(input: &DeriveInput) -> syn::Result<Tokens> {
    Ok(ecs_resource(input, input.generics.clone(), quote!(Immutable)))
}

fn ecs_resource(input: &DeriveInput, mut generics: Generics, mutability: Tokens) -> Tokens {
    let name = &input.ident;
    let shareable = parse_quote!(Self: ::core::marker::Send + ::core::marker::Sync + 'static);
    generics.make_where_clause().predicates.push(shareable);
    let (impl_generics, type_generics, bounds) = generics.split_for_impl();
    quote! {
        const _: () = {
            use ::krab::__derive::bevy_ecs::{component as ecs, resource as ecs_resource};

            impl #impl_generics ecs::Component for #name #type_generics #bounds {
                const STORAGE_TYPE: ecs::StorageType = ecs::StorageType::SparseSet;
                type Mutability = ecs::#mutability;

                fn register_required_components(
                    id: ecs::ComponentId,
                    required: &mut ecs::RequiredComponentsRegistrator,
                ) {
                    required.register_required(move || ecs_resource::IsResource::new(id));
                }
            }

            impl #impl_generics ecs_resource::Resource for #name #type_generics #bounds {}
        };
    }
}
