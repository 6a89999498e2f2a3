//! `#[derive(SystemParam)]`. The traits are implemented for the struct with `'static` as its lifetime.

use crate::derive::Derive;
use crate::errors::Errors;
use crate::lints::allowed_in;
use crate::spelling::{borrow_lifetime, inside, is_named, last_segment, mentions, text};
use crate::system::checks::{discoveries, probe, written};
use crate::system::parameter::Role;
use crate::tokens::{Extent, nested_tuple};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::visit_mut::VisitMut;
use syn::{Data, DeriveInput, GenericArgument, GenericParam, Lifetime, PathArguments, Type, parse_quote};

pub fn derive(input: &DeriveInput) -> TokenStream {
    let Derive { ecs, mut errors, .. } = Derive::new(input, "system_param", &["crate"]);
    let (name, lifetimes) = (&input.ident, input.generics.lifetimes().map(|it| &it.lifetime).collect::<Vec<_>>());
    if let Some(second) = lifetimes.get(1) {
        let help = format!("use `{}` for every field, as in `Query<{0}, &'static T>`", lifetimes[0]);
        errors.add(second, format!("`{name}` has several lifetimes, but a system parameter has one"), help);
    }
    let fields: Vec<_> = match &input.data {
        Data::Struct(data) => data.fields.members().zip(data.fields.iter().map(|field| &field.ty)).collect(),
        _ => {
            errors.add(name, format!("`{name}` cannot be a system parameter"), "make it a struct of services");
            Vec::new()
        }
    };
    fields.iter().for_each(|(member, ty)| check_lifetimes(&text(member), ty, &lifetimes, &mut errors));
    let errors = errors.into_tokens();

    let mut to_static = ToStatic(&lifetimes);
    let mut generics = input.generics.clone();
    generics.params = generics.params.into_iter().filter(|it| !matches!(it, GenericParam::Lifetime(_))).collect();
    to_static.visit_generics_mut(&mut generics);
    for param in input.generics.type_params().map(|param| &param.ident) {
        generics.make_where_clause().predicates.push(parse_quote!(#ecs::__private::Same<#param>: 'static));
    }
    let named = |lifetime: TokenStream| {
        let arguments = input.generics.params.iter().map(|param| match param {
            GenericParam::Lifetime(_) => lifetime.clone(),
            GenericParam::Type(syn::TypeParam { ident, .. }) | GenericParam::Const(syn::ConstParam { ident, .. }) => {
                quote!(#ident)
            }
        });
        quote!(#name<#(#arguments),*>)
    };
    let (own, item) = (named(quote!('static)), named(quote!('__ecs_call)));

    // After an error it has no fields, and is still a parameter, so that its uses add none.
    let (mut params, mut values, mut members, mut checks) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    let mut discovered = Vec::new();
    let is_generic = |word: &Ident| {
        generics.type_params().any(|it| it.ident == *word) || generics.const_params().any(|it| it.ident == *word)
    };
    for (at, (member, written_type)) in fields.iter().enumerate().filter(|_| errors.is_empty()) {
        let mut ty = (*written_type).clone();
        to_static.visit_type_mut(&mut ty);
        discovered.extend(discoveries(&ty));
        if mentions(&ty, &is_generic) {
            params.push(quote!(<#ty as #ecs::SystemParam>::Param));
        } else {
            let (is_parameter, term) = (probe(&ty, "IS_PARAMETER"), probe(&ty, "PARAMETER_TERM"));
            params.push(quote!(<__ecs::FieldIf<{ #is_parameter }, #ty> as __ecs::FieldChoice>::Param));
            let (name, written) = (text(member), written(&ty, Role::Plain));
            let extent = Extent::of(written_type);
            checks.push(extent.call(quote_spanned!(extent.first=> __ecs::field), quote!(#name, #term, #written)));
        }
        let value = format_ident!("field{at}", span = Span::mixed_site());
        members.push(quote!(#member: #value));
        values.push(quote!(#value));
    }
    let (params, values) = (nested_tuple(&params), nested_tuple(&values));
    let assembled = if errors.is_empty() { quote!(#name { #(#members),* }) } else { quote!(__ecs::refused()) };
    let ((parameters, _, bounds), allowed) = (generics.split_for_impl(), allowed_in(input));
    quote! {
        #errors
        #allowed
        const _: () = {
            use #ecs::__private::{self as __ecs, Fallback as _, No as _};
            #(const _: () = #checks;)*

            #[automatically_derived]
            impl #parameters #ecs::SystemParam for #own #bounds {
                type Param = __ecs::Composite<Self>;
            }

            #[automatically_derived]
            impl #parameters __ecs::Fields for #own #bounds {
                const DISCOVERIES: &'static [__ecs::Discovery] = &[#(#discovered),*];
                type Params = #params;
                type Item<'__ecs_call> = #item;

                #[inline(always)]
                fn assemble(#values: __ecs::ItemOf<'_, Self::Params>) -> Self::Item<'_> {
                    #assembled
                }
            }
        };
    }
}

fn check_lifetimes(name: &str, ty: &Type, own: &[&Lifetime], errors: &mut Errors) {
    if let Some(lifetime) = borrow_lifetime(ty).filter(|lifetime| lifetime.ident == "static") {
        let help = "give the struct a lifetime, and use it here, as in `Res<'w, R>`";
        errors.add(lifetime, format!("`{name}` is borrowed for one call, so it cannot be `'static`"), help);
    }
    let ty = inside(ty, &["Option"]).unwrap_or(ty);
    if is_named(ty, &["Query", "Single"])
        && let Some(PathArguments::AngleBracketed(list)) = last_segment(ty).map(|segment| &segment.arguments)
    {
        let names_own = |data: &&GenericArgument| {
            let mut erased = (*data).clone();
            ToStatic(own).visit_generic_argument_mut(&mut erased);
            text(&erased) != text(*data)
        };
        if let Some(data) = list.args.iter().filter(|it| matches!(it, GenericArgument::Type(_))).find(names_own) {
            let what = format!("the data of `{name}` only names types, so it has no lifetime of its own");
            errors.add(data, what, "write `'static` there, as in `Query<'w, &'static T>`");
        }
    }
}

struct ToStatic<'a>(&'a [&'a Lifetime]);

impl VisitMut for ToStatic<'_> {
    fn visit_lifetime_mut(&mut self, lifetime: &mut Lifetime) {
        if self.0.iter().any(|own| own.ident == lifetime.ident) {
            lifetime.ident = Ident::new("static", lifetime.ident.span());
        }
    }
}
