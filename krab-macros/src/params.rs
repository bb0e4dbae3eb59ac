//! A model's parameters, and the enums they choose from.

use proc_macro2::TokenStream as Tokens;
use quote::quote;
use syn::ext::IdentExt;
use syn::{Data, DeriveInput, Error, Expr, Field, Fields, Lit, Meta, RangeLimits};

pub(crate) fn parameters(input: &DeriveInput) -> syn::Result<Tokens> {
    let name = &input.ident;
    let fields = match &input.data {
        Data::Struct(data) if !matches!(data.fields, Fields::Unnamed(_)) => &data.fields,
        _ => return Err(Error::new_spanned(name, "parameters are a struct with named fields")),
    };
    let (mut defaults, mut declarations) = (Vec::new(), Vec::new());
    for field in fields {
        let ident = field.ident.as_ref().expect("the fields are named");
        let (label, help) = (ident.unraw().to_string(), help(field));
        let (default, range) = default_and_range(field)?;
        defaults.push(match default {
            Expr::Lit(syn::ExprLit { lit: Lit::Str(text), .. }) => {
                quote!(#ident: ::krab::__derive::parse_default(#label, #text))
            }
            other => quote!(#ident: #other),
        });
        declarations.push(quote! {
            ::krab::__derive::Param::new(#label, #help, #range, |all: &Self| &all.#ident, |all| &mut all.#ident)
        });
    }
    Ok(quote! {
        impl ::core::default::Default for #name {
            fn default() -> Self {
                Self { #(#defaults,)* }
            }
        }

        impl ::krab::Parameters for #name {
            fn declared() -> ::std::vec::Vec<::krab::__derive::Param> {
                ::std::vec![#(#declarations),*]
            }
        }
    })
}

fn help(field: &Field) -> String {
    let lines = field.attrs.iter().filter_map(|attribute| match &attribute.meta {
        Meta::NameValue(doc) if doc.path.is_ident("doc") => match &doc.value {
            Expr::Lit(syn::ExprLit { lit: Lit::Str(line), .. }) => Some(line.value()),
            _ => None,
        },
        _ => None,
    });
    lines.collect::<Vec<_>>().join(" ").split_whitespace().collect::<Vec<_>>().join(" ")
}

fn default_and_range(field: &Field) -> syn::Result<(Expr, Tokens)> {
    let (mut default, mut range) = (None, None);
    for attribute in field.attrs.iter().filter(|a| a.path().is_ident("param")) {
        attribute.parse_nested_meta(|meta| {
            if meta.path.is_ident("default") {
                default = Some(meta.value()?.parse::<Expr>()?);
            } else if meta.path.is_ident("range") {
                range = Some(meta.value()?.parse::<syn::ExprRange>()?);
            } else {
                return Err(meta.error("expected `default = …` or `range = …`"));
            }
            Ok(())
        })?;
    }
    let missing = || Error::new_spanned(field, "give this parameter a `#[param(default = …)]`");
    let bound = |limit: Option<&Expr>, variant: Tokens| match limit {
        Some(limit) => quote!(::core::ops::Bound::#variant(::krab::__derive::limit(#limit))),
        None => quote!(::core::ops::Bound::Unbounded),
    };
    let range = range.as_ref();
    let open = range.is_some_and(|range| matches!(range.limits, RangeLimits::HalfOpen(_)));
    let upper = if open { quote!(Excluded) } else { quote!(Included) };
    let start = bound(range.and_then(|range| range.start.as_deref()), quote!(Included));
    let end = bound(range.and_then(|range| range.end.as_deref()), upper);
    Ok((default.ok_or_else(missing)?, quote!((#start, #end))))
}

pub(crate) fn choice(input: &DeriveInput) -> syn::Result<Tokens> {
    let name = &input.ident;
    let variants: Vec<_> = match &input.data {
        Data::Enum(data) if data.variants.iter().all(|v| matches!(v.fields, Fields::Unit)) => {
            data.variants.iter().map(|variant| &variant.ident).collect()
        }
        _ => return Err(Error::new_spanned(name, "a choice is an enum without fields")),
    };
    let labels: Vec<_> = variants.iter().map(|v| snake_case(&v.unraw().to_string())).collect();
    Ok(quote! {
        impl ::krab::__derive::ParamType for #name {
            fn shape() -> ::krab::__derive::ParamShape {
                ::krab::__derive::ParamShape::Choice(&[#(#labels),*])
            }

            fn to_value(&self) -> ::krab::__derive::ParamValue {
                ::krab::__derive::ParamValue::Choice(match self { #(Self::#variants => #labels,)* })
            }

            fn from_value(value: &::krab::__derive::ParamValue) -> ::core::option::Option<Self> {
                match value {
                    #(::krab::__derive::ParamValue::Choice(#labels) => ::core::option::Option::Some(Self::#variants),)*
                    _ => ::core::option::Option::None,
                }
            }
        }
    })
}

/// `VonNeumann` gives `von_neumann`, and `SIRModel` gives `sir_model`.
fn snake_case(name: &str) -> String {
    let letters: Vec<char> = name.chars().collect();
    let mut snake = String::new();
    for (i, letter) in letters.iter().enumerate() {
        let starts_word = i > 0
            && letter.is_uppercase()
            && (!letters[i - 1].is_uppercase()
                || letters.get(i + 1).is_some_and(|next| next.is_lowercase()));
        if starts_word {
            snake.push('_');
        }
        snake.extend(letter.to_lowercase());
    }
    snake
}
