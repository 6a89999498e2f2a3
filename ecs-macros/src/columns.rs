//! `#[derive(Columns)]`, which shows a struct's fields to the scripts of `ecs-script`.

use crate::lints::allowed_in;
use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Attribute, Data, DeriveInput, Error, Fields, Ident, LitStr, Member, Path, Result, Type, parse_quote};

pub(crate) fn derive(input: &DeriveInput) -> TokenStream {
    let mut krate: Path = parse_quote!(::ecs_script);
    let body = parse_crate(&input.attrs, &mut krate).and_then(|()| describe(input, &krate));
    // A failed derive still implements the trait, so that its uses add no errors of their own.
    let (body, error) = match body {
        Ok(body) => (body, TokenStream::new()),
        Err(error) if input.generics.lifetimes().next().is_some() => return error.into_compile_error(),
        Err(error) => (quote!(::core::unreachable!()), error.into_compile_error()),
    };

    let mut generics = input.generics.clone();
    let shown = shown_fields(input).unwrap_or_default();
    let bounds = &mut generics.make_where_clause().predicates;
    bounds.push(parse_quote!(Self: 'static));
    if input.generics.type_params().next().is_some() {
        bounds.extend(shown.iter().map(|(_, ty)| -> syn::WherePredicate { parse_quote!(#ty: #krate::Columns) }));
    }
    let (impl_generics, type_generics, where_clause) = generics.split_for_impl();
    let (name, offset, table) = (&input.ident, local("offset"), local("table"));
    let allowed = allowed_in(input);
    let deprecated = has_deprecated_field(input).then(|| quote!(#[allow(deprecated)]));
    // The trait is unsafe. The impl keeps its duty since the compiler gives the offset and the type of each field.
    quote! {
        #error
        #allowed
        #deprecated
        #[automatically_derived]
        unsafe impl #impl_generics #krate::Columns for #name #type_generics #where_clause {
            fn describe(
                #offset: ::core::primitive::usize,
                #table: &mut #krate::__private::FieldTable,
            ) -> #krate::__private::Shape {
                #body
            }
        }
    }
}

/// `offset_of!` warns of such a field even inside a derive.
fn has_deprecated_field(input: &DeriveInput) -> bool {
    let Data::Struct(data) = &input.data else { return false };
    let mut attributes = input.attrs.iter().chain(data.fields.iter().flat_map(|field| &field.attrs));
    attributes.any(|attribute| attribute.path().is_ident("deprecated"))
}

/// A name that cannot meet one of the user's, and draws no warning if it goes unused.
fn local(name: &str) -> Ident {
    Ident::new(&format!("__ecs_{name}"), Span::mixed_site())
}

fn describe(input: &DeriveInput, krate: &Path) -> Result<TokenStream> {
    if let Some(lifetime) = input.generics.lifetimes().next() {
        return Err(Error::new_spanned(lifetime, "a type with `Columns` lives in a component, so it cannot borrow"));
    }
    refuse_packed(&input.attrs)?;
    let fields = shown_fields(input)?;
    let (offset, table, value) = (local("offset"), local("table"), local("value"));
    let mut shapes = fields.iter().map(|(member, ty)| {
        let field = quote_spanned!(ty.span()=> __private::describe_field::<Self, #ty>);
        // The borrow does not compile for an unaligned field, and the raw pointer allows no coercion to another type.
        let address = quote!(|#value| { let #value = &#value.#member; &raw const *#value });
        quote!(#krate::#field(#address, #offset + ::core::mem::offset_of!(Self, #member), #table))
    });
    let names: Vec<String> = (fields.iter())
        .filter_map(|(member, _)| match member {
            Member::Named(name) => Some(name.unraw().to_string()),
            Member::Unnamed(_) => None,
        })
        .collect();
    Ok(match fields.len() {
        count if count == names.len() => quote! {
            #krate::__private::Shape::Fields(::std::vec![#((::std::string::String::from(#names), #shapes)),*])
        },
        1 => shapes.next().unwrap_or_default(),
        _ => quote!(#krate::__private::Shape::Items(::std::vec![#(#shapes),*])),
    })
}

/// The fields that are not marked `#[columns(skip)]`.
fn shown_fields(input: &DeriveInput) -> Result<Vec<(Member, &Type)>> {
    let not_a_struct = |span| {
        Error::new(span, "`Columns` can be derived only for a struct, since every entity needs the same columns")
    };
    let fields: &Fields = match &input.data {
        Data::Struct(data) => &data.fields,
        Data::Enum(data) => return Err(not_a_struct(data.enum_token.span)),
        Data::Union(data) => return Err(not_a_struct(data.union_token.span)),
    };
    let mut shown = Vec::new();
    for (member, field) in fields.members().zip(fields) {
        let mut skipped = false;
        for attribute in own_attributes(&field.attrs) {
            attribute.parse_nested_meta(|meta| {
                skipped = meta.path.is_ident("skip");
                if skipped { Ok(()) } else { Err(meta.error("expected `skip`, the only option of a field")) }
            })?;
        }
        if !skipped {
            shown.push((member, &field.ty));
        }
    }
    Ok(shown)
}

fn parse_crate(attributes: &[Attribute], krate: &mut Path) -> Result<()> {
    own_attributes(attributes).try_for_each(|attribute| {
        attribute.parse_nested_meta(|meta| {
            if !meta.path.is_ident("crate") {
                return Err(meta.error("expected `crate = path`, the only option of a struct"));
            }
            let value = meta.value()?;
            *krate = if value.peek(LitStr) { value.parse::<LitStr>()?.parse()? } else { value.parse()? };
            Ok(())
        })
    })
}

fn refuse_packed(attributes: &[Attribute]) -> Result<()> {
    let reprs = attributes.iter().filter(|attribute| attribute.path().is_ident("repr"));
    let mut tokens = reprs.filter_map(|repr| repr.meta.require_list().ok()).flat_map(|list| list.tokens.clone());
    match tokens.find(|token| token.to_string() == "packed") {
        Some(packed) => {
            Err(Error::new(packed.span(), "`Columns` needs each field to be aligned, so the struct cannot be packed"))
        }
        None => Ok(()),
    }
}

fn own_attributes(attributes: &[Attribute]) -> impl Iterator<Item = &Attribute> {
    attributes.iter().filter(|attribute| attribute.path().is_ident("columns"))
}
