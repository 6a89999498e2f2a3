//! The derives.

use crate::nested_tuple;
use proc_macro2::TokenStream;
use quote::quote;
use syn::meta::ParseNestedMeta;
use syn::{Data, DeriveInput, Error, Fields, Ident, Path, Result, parse_quote};

/// Reads `#[attribute(...)]`, and returns the path of the `ecs` crate.
fn options(
    input: &DeriveInput,
    attribute: &str,
    mut other: impl FnMut(&ParseNestedMeta) -> Result<bool>,
) -> Result<Path> {
    let mut ecs = parse_quote!(::ecs);
    for attr in input.attrs.iter().filter(|attr| attr.path().is_ident(attribute)) {
        attr.parse_nested_meta(|meta| {
            if meta.path.is_ident("crate") {
                ecs = meta.value()?.parse()?;
            } else if !other(&meta)? {
                return Err(meta.error("unknown option"));
            }
            Ok(())
        })?;
    }
    Ok(ecs)
}

fn implement(input: &DeriveInput, name: TokenStream, members: TokenStream) -> TokenStream {
    let (ident, mut generics) = (&input.ident, input.generics.clone());
    if !generics.params.is_empty() {
        let bound = parse_quote!(Self: ::core::marker::Send + ::core::marker::Sync + 'static);
        generics.make_where_clause().predicates.push(bound);
    }
    let (parameters, arguments, bounds) = generics.split_for_impl();
    quote! {
        #[automatically_derived]
        impl #parameters #name for #ident #arguments #bounds { #members }
    }
}

/// A generic type keeps the unknown key, since its instances differ.
fn key(input: &DeriveInput, ecs: &Path) -> TokenStream {
    if !input.generics.params.is_empty() {
        return TokenStream::new();
    }
    let name = input.ident.to_string();
    quote! {
        const KEY: #ecs::__private::TypeKey = #ecs::__private::TypeKey::new(
            #name,
            ::core::concat!(::core::module_path!(), " ", #name, " ", ::core::file!(), " ", ::core::line!(), " ", ::core::column!()),
        );
    }
}

pub fn component(input: &DeriveInput) -> Result<TokenStream> {
    let ecs = options(input, "component", |_| Ok(false))?;
    let key = key(input, &ecs);
    let fields: Vec<_> = match &input.data {
        Data::Struct(data) => data.fields.iter().collect(),
        Data::Enum(data) => data.variants.iter().flat_map(|variant| &variant.fields).collect(),
        Data::Union(data) => data.fields.named.iter().collect(),
    };
    let types = fields.iter().map(|field| &field.ty);
    let plain = quote! {
        const PLAIN: #ecs::__private::Plain<Self> = {
            use #ecs::__private::NotCopy as _;
            let all_fields_are_copy = #ecs::__private::IsCopy::<Self>::ANSWER
                || (true #(&& #ecs::__private::IsCopy::<#types>::ANSWER)*);
            unsafe { #ecs::__private::Plain::new(all_fields_are_copy) }
        };
    };
    Ok(implement(input, quote!(#ecs::Component), quote!(#key #plain)))
}

pub fn resource(input: &DeriveInput) -> Result<TokenStream> {
    let ecs = options(input, "resource", |_| Ok(false))?;
    Ok(implement(input, quote!(#ecs::Resource), key(input, &ecs)))
}

pub fn event(input: &DeriveInput) -> Result<TokenStream> {
    let ecs = options(input, "event", |_| Ok(false))?;
    Ok(implement(input, quote!(#ecs::Event), key(input, &ecs)))
}

pub fn relation(input: &DeriveInput) -> Result<TokenStream> {
    let (mut exclusive, mut acyclic, mut reflexive, mut policy) = (false, false, false, quote!(Release));
    let ecs = options(input, "relation", |meta| {
        match meta.path.get_ident().map(Ident::to_string).as_deref() {
            Some("exclusive") => exclusive = true,
            Some("acyclic") => acyclic = true,
            Some("reflexive") => reflexive = true,
            Some("on_target_despawn") => {
                let value: Ident = meta.value()?.parse()?;
                policy = match &*value.to_string() {
                    "release" => quote!(Release),
                    "cascade" => quote!(Cascade),
                    "keep" => quote!(Keep),
                    _ => return Err(Error::new(value.span(), "expected `release`, `cascade` or `keep`")),
                };
            }
            _ => return Ok(false),
        }
        Ok(true)
    })?;
    let key = key(input, &ecs);
    let members = quote! {
        const EXCLUSIVE: ::core::primitive::bool = #exclusive;
        const ACYCLIC: ::core::primitive::bool = #acyclic;
        const REFLEXIVE: ::core::primitive::bool = #reflexive;
        const ON_TARGET_DESPAWN: #ecs::OnTargetDespawn = #ecs::OnTargetDespawn::#policy;
        #key
    };
    Ok(implement(input, quote!(#ecs::Relation), members))
}

pub fn bundle(input: &DeriveInput) -> Result<TokenStream> {
    let ecs = options(input, "bundle", |_| Ok(false))?;
    let Data::Struct(data) = &input.data else {
        return Err(Error::new(input.ident.span(), "only a struct can be a bundle"));
    };
    let parts: Vec<_> = data.fields.members().map(|member| quote!(#ecs::Bundle::into_parts(self.#member))).collect();
    let parts = nested_tuple(&parts);
    let members = quote! {
        #[inline(always)]
        fn into_parts(self) -> impl #ecs::__private::Parts { #parts }
    };
    Ok(implement(input, quote!(#ecs::Bundle), members))
}

pub fn system_set(input: &DeriveInput) -> Result<TokenStream> {
    let ecs = options(input, "system_set", |_| Ok(false))?;
    let variant = match &input.data {
        Data::Struct(data) if data.fields.is_empty() => quote!(0),
        Data::Enum(data) if data.variants.iter().all(|variant| matches!(variant.fields, Fields::Unit)) => {
            let (names, numbers) = (data.variants.iter().map(|variant| &variant.ident), 0_usize..);
            let arms = names.zip(numbers).map(|(name, number)| quote!(Self::#name => #number));
            quote!(match *self { #(#arms,)* })
        }
        _ => return Err(Error::new(input.ident.span(), "a system set is a unit struct, or an enum without fields")),
    };
    Ok(implement(input, quote!(#ecs::SystemSet), quote!(fn variant(&self) -> ::core::primitive::usize { #variant })))
}
