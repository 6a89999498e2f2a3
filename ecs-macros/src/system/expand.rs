//! Turns the function into the constructor of its system.
//!
//! The body becomes a closure, since a nested function could not name `Self` or the generics of an
//! enclosing `impl`. A closure cannot take `self`, so a method keeps its body, under a hidden name.

use super::checks::{discoveries, probe};
use super::function::Function;
use super::parameter::{Parameter, Role};
use super::{Body, Kind, System};
use crate::lints::{allowed, expect_to_allow};
use crate::spelling::{is_query, mentions, text};
use crate::tokens::{Extent, nested_tuple};
use proc_macro2::{Delimiter, Group, Ident, Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::{
    Attribute, Expr, FnArg, GenericParam, Generics, PatType, Signature, Type, TypeReference, Visibility,
    WherePredicate, parse_quote,
};

const LINT_LEVELS: [&str; 5] = ["allow", "expect", "warn", "deny", "forbid"];

impl System {
    pub(super) fn expand(&self) -> TokenStream {
        let (ecs, Function { attrs, vis, sig, body }) = (&self.arguments.ecs, &self.function);
        let mut block = Group::new(Delimiter::Brace, self.construction());
        block.set_span(body.span());

        // The signature starts and ends on the user's spans, or else an unused system would get no warning.
        let (fn_token, name, end) = (sig.fn_token, &sig.ident, sig.paren_token.span.close());
        let (constness, close) = (quote_spanned!(fn_token.span=> const), quote_spanned!(end=> >));
        let (generics, output) = (self.static_generics(), self.output_type());
        let (where_clause, parentheses) = (&generics.where_clause, quote_spanned!(sig.paren_token.span=> ()));
        let (mut attrs, method): (Vec<_>, _) = match self.body {
            Body::Closure => (attrs.clone(), None),
            Body::Method | Body::Apart => (attrs.iter().map(expect_to_allow).collect(), Some(self.hidden_method())),
        };
        // A `System` must be used in any case. If the constructor were inlined, the crate that adds the system would
        // compile its loops, and could not inline the helpers of this one.
        attrs.retain(|attr| !attr.path().is_ident("must_use") && !attr.path().is_ident("inline"));
        let checker = self.has_checker().then(|| self.checker());
        quote! {
            #checker
            #(#attrs)*
            #[inline(never)]
            #vis #constness #fn_token #name #generics #parentheses -> #ecs::System<#output #close #where_clause #block
            #method
        }
    }

    fn output_type(&self) -> TokenStream {
        self.output.as_ref().map_or_else(|| quote!(()), ToTokens::to_token_stream)
    }

    /// A system outlives the call that makes it, so its type parameters cannot borrow.
    ///
    /// The compiler suggests a missing bound after the last one, which so has to be the user's.
    fn static_generics(&self) -> Generics {
        let mut generics = self.generics.clone();
        let mut predicates: Vec<_> =
            generics.where_clause.iter_mut().flat_map(|clause| &mut clause.predicates).collect();
        for param in &mut generics.params {
            let GenericParam::Type(param) = param else { continue };
            let in_where_clause = predicates.iter_mut().find_map(|predicate| match predicate {
                WherePredicate::Type(predicate) if param.ident == text(&predicate.bounded_ty) => {
                    Some(&mut predicate.bounds)
                }
                _ => None,
            });
            let bounds = in_where_clause.unwrap_or(&mut param.bounds);
            let is_it = |word: &Ident| *word == param.ident;
            let lacks_a_bound = bounds.is_empty()
                && (mentions(&self.function.sig.inputs, &is_it)
                    || self.arguments.filters.iter().any(|filter| mentions(filter, &is_it)));
            if !lacks_a_bound {
                bounds.insert(0, parse_quote!('static));
            }
        }
        generics
    }

    fn imports(&self) -> TokenStream {
        let ecs = &self.arguments.ecs;
        quote!(use #ecs::__private::{self as __ecs, Fallback as _, No as _};)
    }

    /// The checks of a generic function can only wait for its instances.
    fn has_checker(&self) -> bool {
        self.is_checked && self.generics.params.is_empty()
    }

    /// The checks, in a function of their own: an error in the body would keep the constructor's from running.
    fn checker(&self) -> TokenStream {
        // With the user's spans, a type that does not resolve gets the same error here as in the constructor.
        let Signature { ident, paren_token, .. } = &self.function.sig;
        let (mut name, parentheses) = (format_ident!("_signature_of_{}", ident), quote_spanned!(paren_token.span=> ()));
        let (levels, where_clause) = (self.lint_levels(), &self.generics.where_clause);
        if name.to_string().contains("__") || name.to_string().contains(char::is_uppercase) {
            // Lints leave a generated name alone.
            name.set_span(Extent::of(ident).located());
        }
        let (allowed, imports, checks) = (self.allowed_on_parameters(), self.imports(), self.separate_checks());
        quote! {
            #(#levels)*
            #allowed
            #[doc(hidden)]
            const fn #name #parentheses #where_clause { #imports #checks }
        }
    }

    fn lint_levels(&self) -> Vec<Attribute> {
        let is_level = |attr: &&Attribute| LINT_LEVELS.iter().any(|level| attr.path().is_ident(level));
        self.function.attrs.iter().filter(is_level).map(expect_to_allow).collect()
    }

    /// For the code that repeats the parameters' types. The body stays outside it.
    fn allowed_on_parameters(&self) -> TokenStream {
        allowed(self.function.sig.inputs.iter().flat_map(|input| match input {
            FnArg::Receiver(receiver) => &receiver.attrs,
            FnArg::Typed(typed) => &typed.attrs,
        }))
    }

    fn construction(&self) -> TokenStream {
        let ecs = &self.arguments.ecs;
        if !self.is_checked {
            return quote!(#ecs::__private::refused());
        }
        let constructor = match self.kind {
            Kind::Rows if self.arguments.scalar.is_some() => quote!(::scalar_rows),
            Kind::Rows => quote!(::rows),
            Kind::Pairs => match (self.arguments.scalar.is_none(), self.arguments.parents_first.is_some()) {
                (is_vector, _) if self.arguments.within.is_some() => quote!(::near::<_, _, _, _, _, _, _, #is_vector>),
                (is_vector, is_sorted) => quote!(::pairs::<_, _, _, _, _, #is_vector, #is_sorted>),
            },
            Kind::Service => {
                let (output, span) = (self.output_type(), Extent::of(&self.output).located());
                quote_spanned!(span=> ::BOUNDS.service::<_, #output, _, _>)
            }
        };
        let names = self.parameters.iter().map(|parameter| &parameter.name);
        let arguments = &self.arguments;
        let [parallel, serial, per_chunk, parents_first] =
            [&arguments.parallel, &arguments.serial, &arguments.per_chunk, &arguments.parents_first]
                .map(Option::is_some);
        let checks = if self.has_checker() {
            // The checker is never instantiated, so it misses the generics of an enclosing `impl`. A constant in
            // dead code is evaluated only on instantiation, and by then the checker has found nothing.
            let checks = self.joined_checks();
            quote!(if false { #checks })
        } else {
            self.separate_checks()
        };
        let (imports, bounds, types, closure) = (self.imports(), self.bounds(), self.types(), self.closure());
        let accepted = self.parameters.iter().filter(|parameter| parameter.role != Role::Refused);
        let discoveries = accepted.filter_map(|parameter| parameter.ty.as_ref()).flat_map(discoveries);
        let within = arguments.within.as_ref().map(|within| match within {
            Expr::Closure(closure) => quote!(#closure),
            radius => quote!(|| -> f32 { #radius }),
        });
        let (allowed, name) = (self.allowed_on_parameters(), self.function.sig.ident.to_string());
        quote! {
            #imports
            #allowed
            { #bounds #checks }
            __ecs #constructor(
                #allowed #types,
                __ecs::Options {
                    names: &[#(#names),*],
                    parallel: #parallel,
                    serial: #serial,
                    per_chunk: #per_chunk,
                    parents_first: #parents_first,
                },
                #[inline(always)]
                #closure,
                #within
            )
            .at(::core::concat!(::core::module_path!(), "::", #name), #allowed &[#(#discoveries),*])
        }
    }

    fn closure(&self) -> TokenStream {
        let value = |(at, parameter): (usize, &Parameter)| {
            let span = Span::mixed_site().located_at(parameter.extent.first);
            format_ident!("__ecs_argument{at}", span = span).into_token_stream()
        };
        let values: Vec<_> = self.parameters.iter().enumerate().map(value).collect();
        let statements = match self.body {
            Body::Closure => {
                let (bindings, body) = (self.bindings(&values), self.lifetimes.erase_in_body(&self.function.body));
                // Outside a match arm, `{ value }` has unnecessary braces.
                quote!(#bindings match () { () => #body })
            }
            Body::Method => {
                let generics = self.generics.params.iter().filter_map(|param| match param {
                    GenericParam::Type(param) => Some(&param.ident),
                    GenericParam::Const(param) => Some(&param.ident),
                    GenericParam::Lifetime(_) => None,
                });
                let name = self.hidden_name();
                let (receiver, others) = (&values[0], &values[1..]);
                quote!(Self::#name::<#(#generics),*>(#receiver.into_inner(), #(#others),*))
            }
            Body::Apart => quote!(__ecs::refused()),
        };
        // Errors that point at the closure then point at the user's function.
        let Function { sig, body, .. } = &self.function;
        let Extent { first, last } = Extent::of(sig);
        let (open, close) = (quote_spanned!(first=> |), quote_spanned!(last=> |));
        let output = self.output.as_ref().map_or_else(|| quote_spanned!(last=> ()), annotation);
        let mut values: Group = syn::parse2(nested_tuple(&values)).expect("a tuple is one group");
        values.set_span(Span::call_site().located_at(sig.paren_token.span.join()));
        // This block is of this crate's edition, where the body's last temporaries drop before the bindings.
        let block = quote_spanned!(Span::call_site().located_at(body.span())=> { #statements });
        quote!(#open #values #close -> #output #block)
    }

    fn bindings(&self, values: &[TokenStream]) -> TokenStream {
        let inputs = self.function.sig.inputs.iter().zip(&self.parameters).zip(values);
        let bindings = inputs.filter_map(|((input, parameter), value)| {
            let (FnArg::Typed(PatType { attrs, pat, .. }), Some(ty)) = (input, &parameter.ty) else { return None };
            let span = Span::mixed_site().located_at(parameter.extent.first);
            Some(if parameter.role == Role::Plain && is_query(ty) {
                // A query with a wrong argument has no methods, and each use would be another error.
                let argument = probe(ty, "argument");
                quote_spanned!(span=> #(#attrs)* let #pat = #argument(#value);)
            } else {
                let ty = annotation(ty);
                // Without the `match`, clippy finds that `let _unused = value` has no effect.
                quote_spanned!(span=> #(#attrs)* let #pat: #ty = match #value { #value => #value };)
            })
        });
        bindings.collect()
    }

    fn hidden_name(&self) -> Ident {
        format_ident!("__ecs_{}", self.function.sig.ident, span = Span::call_site())
    }

    /// The function as the user wrote it.
    fn hidden_method(&self) -> TokenStream {
        let mut method = self.function.clone();
        method.attrs = self.lint_levels();
        (method.vis, method.sig.ident) = (Visibility::Inherited, self.hidden_name());
        // Lints on the signature are for functions that the user calls.
        method.sig.fn_token.span = Span::call_site().located_at(method.sig.fn_token.span);
        if let Some(output) = self.output.as_ref().filter(|_| matches!(self.body, Body::Method)) {
            // Behind a call, clippy does not find a `Result` that is always `Ok` unnecessary.
            let body = &method.body;
            method.body =
                Group::new(Delimiter::Brace, quote!(::core::convert::identity::<#output>(match () { () => #body })));
        }
        quote!(#[inline(always)] #[doc(hidden)] #method)
    }
}

/// The type, inside `Same`. A `&` stays outside, where the compiler may suggest a `mut`.
fn annotation(ty: &Type) -> TokenStream {
    if let Type::Reference(TypeReference { and_token, lifetime, mutability, elem, .. }) = ty {
        let elem = annotation(elem);
        return quote!(#and_token #lifetime #mutability #elem);
    }
    let Extent { first, last } = Extent::of(ty);
    let open = quote_spanned!(first=> __ecs::Same<);
    quote_spanned!(last=> #open #ty>)
}
