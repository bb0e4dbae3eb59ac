//! A kind of agent: a struct that lists its components.

use proc_macro2::TokenStream as Tokens;
use quote::{ToTokens, format_ident, quote};
use syn::{Data, DeriveInput, Error};

const MAX_COMPONENTS: usize = 12;

pub(crate) fn kind(input: &DeriveInput) -> syn::Result<Tokens> {
    let name = &input.ident;
    let Data::Struct(data) = &input.data else {
        let message = "a kind is a struct of its components, such as `struct Sheep(Cell, Energy);`";
        return Err(Error::new_spanned(name, message));
    };
    if data.fields.len() > MAX_COMPONENTS {
        let message = format!("a kind has at most {MAX_COMPONENTS} components; merge some");
        return Err(Error::new_spanned(name, message));
    }
    let types: Vec<_> = data.fields.iter().map(|field| &field.ty).collect();
    let type_names: Vec<_> = types.iter().map(|ty| ty.to_token_stream().to_string()).collect();
    if let Some(duplicate) = (0..types.len()).find(|&i| type_names[..i].contains(&type_names[i])) {
        let message = "an agent has one component of each type; wrap this one in a type of its own";
        return Err(Error::new_spanned(types[duplicate], message));
    }
    let members: Vec<_> = data.fields.members().collect();
    let values: Vec<_> = (0..types.len()).map(|i| format_ident!("component_{i}")).collect();
    let (impl_generics, type_generics, bounds) = input.generics.split_for_impl();
    // An empty tuple is left out, which spares users a lint.
    let tuple = (!values.is_empty()).then(|| quote!((#(#values,)*)));
    Ok(quote! {
        impl #impl_generics ::krab::Kind for #name #type_generics #bounds {
            type Components = (#(#types,)*);

            #[inline]
            fn from_components((#(#values,)*): Self::Components) -> Self {
                Self { #(#members: #values,)* }
            }

            #[inline]
            fn into_components(self) -> Self::Components {
                let Self { #(#members: #values,)* } = self;
                #tuple
            }
        }
    })
}
