//! Implements serde's traits for a type whose crate does not depend on serde.
//!
//! A derive cannot add attributes to its input. So this one declares a twin, a private copy of the
//! type with serde's attributes, and uses serde's support for remote types.

use proc_macro2::{Group, TokenStream as Tokens, TokenTree};
use quote::{ToTokens, format_ident, quote};
use syn::{Attribute, Data, DeriveInput, Field, Fields, Generics, parse_quote};

pub(crate) fn serde_impls(input: &DeriveInput) -> syn::Result<Tokens> {
    let name = &input.ident;
    let remote = name.to_string();
    let generics = with_data_bounds(&input.generics);
    let (impl_generics, type_generics, bounds) = generics.split_for_impl();
    let mut with_lifetime = generics.clone();
    with_lifetime.params.insert(0, parse_quote!('de));
    let (de_generics, _, _) = with_lifetime.split_for_impl();

    let mut twin = input.clone();
    let twin_name = format_ident!("KrabTwin");
    // A split run must refuse a type that would lose a field on its way to another rank.
    let note_skips =
        skips_a_field(&input.data).then(|| quote!(::krab::__derive::note_skipped_field();));
    twin.ident = twin_name.clone();
    twin.vis = syn::Visibility::Inherited;
    twin.generics = generics.clone();
    keep_serde_attributes(&mut twin)?;
    let twin = replace_self(twin.into_token_stream(), &quote!(#name #type_generics));

    // Assert that each field's type is storable. Generic types are left out, as they cannot be
    // named in the assertion, and so is whatever a serde attribute may store in another way.
    let has_serde =
        |attributes: &[Attribute]| attributes.iter().any(|item| item.path().is_ident("serde"));
    let is_plain = input.generics.params.is_empty()
        && !has_serde(&input.attrs)
        && !matches!(&input.data, Data::Enum(data) if data.variants.iter().any(|item| has_serde(&item.attrs)));
    let checked =
        fields_of(&input.data).into_iter().filter(|field| is_plain && !has_serde(&field.attrs));
    let checked = checked.map(|field| replace_self(field.ty.to_token_stream(), &quote!(#name)));

    Ok(quote! {
        const _: () = {
            use ::krab::__derive::serde;

            #(::krab::__derive::storable::<#checked>();)*

            #[derive(serde::Serialize, serde::Deserialize)]
            #[serde(crate = "::krab::__derive::serde", remote = #remote, rename = #remote, bound = "")]
            #twin

            impl #impl_generics serde::Serialize for #name #type_generics #bounds {
                #[inline]
                fn serialize<KrabOut: serde::Serializer>(
                    &self,
                    out: KrabOut,
                ) -> ::core::result::Result<KrabOut::Ok, KrabOut::Error> {
                    #twin_name::serialize(self, out)
                }
            }

            impl #de_generics serde::Deserialize<'de> for #name #type_generics #bounds {
                fn deserialize<KrabIn: serde::Deserializer<'de>>(
                    source: KrabIn,
                ) -> ::core::result::Result<Self, KrabIn::Error> {
                    #note_skips
                    #twin_name::deserialize(source)
                }
            }
        };
    })
}

fn fields_of(data: &Data) -> Vec<&Field> {
    match data {
        Data::Struct(data) => data.fields.iter().collect(),
        Data::Enum(data) => data.variants.iter().flat_map(|variant| &variant.fields).collect(),
        Data::Union(_) => Vec::new(),
    }
}

fn skips_a_field(data: &Data) -> bool {
    let fields = fields_of(data);
    let attributes =
        fields.iter().flat_map(|field| &field.attrs).filter(|item| item.path().is_ident("serde"));
    let mut words = attributes
        .filter_map(|item| item.meta.require_list().ok())
        .flat_map(|list| list.tokens.clone());
    words.any(|word| {
        ["skip", "skip_serializing", "skip_deserializing"].contains(&&*word.to_string())
    })
}

/// Adds the bound that every type parameter is storable itself.
pub(crate) fn with_data_bounds(generics: &Generics) -> Generics {
    let mut bounded = generics.clone();
    for parameter in generics.type_params() {
        let name = &parameter.ident;
        bounded.make_where_clause().predicates.push(parse_quote!(#name: ::krab::Data));
    }
    bounded
}

/// Drops the attributes that belong to other derives, which the twin does not have.
fn keep_serde_attributes(twin: &mut DeriveInput) -> syn::Result<()> {
    let keep = |attributes: &mut Vec<Attribute>| attributes.retain(|a| a.path().is_ident("serde"));
    let keep_on = |fields: &mut Fields| fields.iter_mut().for_each(|field| keep(&mut field.attrs));
    keep(&mut twin.attrs);
    match &mut twin.data {
        Data::Struct(data) => keep_on(&mut data.fields),
        Data::Enum(data) => {
            for variant in &mut data.variants {
                keep(&mut variant.attrs);
                keep_on(&mut variant.fields);
                variant.discriminant = None;
            }
        }
        Data::Union(data) => {
            let message = "a union cannot be stored; use an enum";
            return Err(syn::Error::new_spanned(data.union_token, message));
        }
    }
    Ok(())
}

/// Replaces `Self` with the original type, as in the twin `Self` would mean the twin.
fn replace_self(tokens: Tokens, original: &Tokens) -> Tokens {
    let replace = |token| match token {
        TokenTree::Ident(word) if word == "Self" => original.clone(),
        TokenTree::Group(group) => {
            let mut inner = Group::new(group.delimiter(), replace_self(group.stream(), original));
            inner.set_span(group.span());
            inner.into_token_stream()
        }
        other => other.into_token_stream(),
    };
    tokens.into_iter().map(replace).collect()
}
