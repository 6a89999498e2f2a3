//! `#[system]`, `#[for_each_pair]` and `#[exclusive]`.

mod arguments;

use crate::nested_tuple;
use arguments::Arguments;
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::parse::{ParseStream, Parser};
use syn::visit_mut::VisitMut;
use syn::{
    Attribute, Error, FnArg, GenericParam, Ident, ItemFn, Lifetime, Pat, ReceiverKind, Result, ReturnType, parse_quote,
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Rows,
    Pairs,
    Service,
}

pub fn expand(kind: Kind, arguments: TokenStream, item: TokenStream) -> TokenStream {
    try_expand(kind, arguments, item).unwrap_or_else(Error::into_compile_error)
}

/// Turns the function's own lifetimes into `'_`.
struct EraseLifetimes(Vec<Ident>);

impl VisitMut for EraseLifetimes {
    fn visit_lifetime_mut(&mut self, lifetime: &mut Lifetime) {
        if self.0.contains(&lifetime.ident) {
            lifetime.ident = Ident::new("_", lifetime.ident.span());
        }
    }
}

fn take_marker(attrs: &mut Vec<Attribute>, name: &str) -> bool {
    attrs.extract_if(.., |attr| attr.path().is_ident(name)).count() > 0
}

fn try_expand(kind: Kind, arguments: TokenStream, item: TokenStream) -> Result<TokenStream> {
    let arguments = (|input: ParseStream| Arguments::parse(kind, input)).parse2(arguments)?;
    let mut function: ItemFn = syn::parse2(item)?;
    let Arguments { ecs, relation, parallel, serial, per_chunk, parents_first, .. } = &arguments;
    let mut sibling = function.clone();
    let mut erase =
        EraseLifetimes(function.sig.generics.lifetimes().map(|param| param.lifetime.ident.clone()).collect());

    let (mut names, mut types, mut values, mut bindings) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    let mut calls = Vec::new();
    for (at, input) in sibling.sig.inputs.iter_mut().enumerate() {
        let value = format_ident!("argument{at}", span = Span::mixed_site());
        let (mut role, ty) = (
            quote!(OfSource),
            match input {
                FnArg::Receiver(receiver) => {
                    names.push("self".to_owned());
                    calls.push(quote!(#value.into_inner()));
                    match &receiver.kind {
                        ReceiverKind::Reference(_, _, None) => quote!(#ecs::Res<Self>),
                        ReceiverKind::Reference(_, _, Some(_)) => quote!(#ecs::ResMut<Self>),
                        _ => return Err(Error::new_spanned(receiver, "take `&self` or `&mut self`")),
                    }
                }
                FnArg::Typed(typed) => {
                    names.push(match &*typed.pat {
                        Pat::Ident(pat) => pat.ident.to_string(),
                        pat => pat.to_token_stream().to_string(),
                    });
                    calls.push(quote!(#value));
                    let mut ty = typed.ty.clone();
                    erase.visit_type_mut(&mut ty);
                    quote!(#ty)
                }
            },
        );
        if let FnArg::Typed(typed) = input {
            if take_marker(&mut typed.attrs, "target") {
                role = quote!(OfTarget);
            }
            if take_marker(&mut typed.attrs, "pair") {
                role = quote!(OfPair);
            }
            let (attrs, pat) = (&typed.attrs, &typed.pat);
            bindings.push(quote!(#(#attrs)* let #pat: #ty = #value;));
        }
        types.push(if kind == Kind::Pairs { quote!(#ecs::__private::#role<#ty>) } else { ty });
        values.push(quote!(#value));
    }

    let output = match &function.sig.output {
        ReturnType::Default => quote!(()),
        ReturnType::Type(_, ty) => quote!(#ty),
    };
    let has_receiver = function.sig.receiver().is_some();
    let body = if has_receiver {
        sibling.sig.ident = format_ident!("__ecs_{}", function.sig.ident);
        sibling.vis = syn::Visibility::Inherited;
        sibling.attrs.push(parse_quote!(#[inline(always)]));
        let name = &sibling.sig.ident;
        let generics = function.sig.generics.params.iter().filter_map(|param| match param {
            GenericParam::Type(param) => Some(&param.ident),
            GenericParam::Const(param) => Some(&param.ident),
            GenericParam::Lifetime(_) => None,
        });
        quote!({ Self::#name::<#(#generics),*>(#(#calls),*) })
    } else {
        erase.visit_block_mut(&mut function.block);
        let statements = &function.block.stmts;
        quote!({ #(#bindings)* #(#statements)* })
    };

    let tuple_of = |types: &[syn::Type]| nested_tuple(&types.iter().map(ToTokens::to_token_stream).collect::<Vec<_>>());
    let (filter, target_filter) = (tuple_of(&arguments.filters), tuple_of(&arguments.target_filters));
    let (types, values) = (nested_tuple(&types), nested_tuple(&values));
    let constructor = match kind {
        Kind::Rows => quote!(rows::<#types, #filter, _>),
        Kind::Pairs => quote!(pairs::<#relation, #types, #filter, #target_filter, _>),
        Kind::Service => quote!(service::<#types, #output, _>),
    };
    function.sig.constness = Some(parse_quote!(const));
    function.sig.inputs.clear();
    function.sig.output = parse_quote!(-> #ecs::System<#output>);
    let params = std::mem::take(&mut function.sig.generics.params);
    function.sig.generics.params =
        params.into_iter().filter(|param| !matches!(param, GenericParam::Lifetime(_))).collect();
    function.block.stmts = parse_quote! {
        #ecs::__private::#constructor(
            #ecs::__private::Options {
                names: &[#(#names),*],
                parallel: #parallel,
                serial: #serial,
                per_chunk: #per_chunk,
                parents_first: #parents_first,
            },
            #[inline(always)]
            |#values| -> #output #body,
        )
    };
    let sibling = has_receiver.then_some(sibling);
    Ok(quote!(#function #sibling))
}
