//! Emits the checks that need types: one constant for each token that can be at fault.
//!
//! The other half is `ecs::check`. `__ecs` is an import of `ecs::__private`.

use super::arguments::Arguments;
use super::parameter::{Parameter, Role};
use super::{Kind, System};
use crate::spelling::{filter_leaves, is_query, mentions, subject, text};
use crate::tokens::{Extent, nested_tuple};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::Type;

/// `Probe::<ty>::question`. An error in the type itself lands on the type, and so is shown only once.
pub fn probe(ty: &Type, question: &str) -> TokenStream {
    let Extent { first, last } = Extent::of(ty);
    let (open, question) = (quote_spanned!(first=> __ecs::Probe::<), Ident::new(question, last));
    quote_spanned!(last=> #open #ty>::#question)
}

/// Finds `Clone` and serde where no derive can: in the state of a `Local`, and in an instance of a generic type.
pub(crate) fn discoveries(ty: &Type) -> Vec<TokenStream> {
    let (subject, may_be_local) = (subject(ty), !matches!(ty, Type::Reference(_)) && !is_query(ty));
    let is_instance = !std::ptr::eq(subject, ty) && text(subject).contains('<');
    let of_local = ["LOCAL_CLONE", "LOCAL_CODEC"].map(|question| may_be_local.then(|| probe(ty, question)));
    let of_instance = ["OWN_CLONE", "OWN_EVENT_CODEC"].map(|question| is_instance.then(|| probe(subject, question)));
    of_local.into_iter().chain(of_instance).flatten().collect()
}

/// The part of a parameter or a filter that has an error already.
fn refused_part() -> TokenStream {
    quote!(__ecs::Part("", __ecs::Probe::<()>::NO_TERM))
}

/// What the checks need to explain why a type is wrong.
pub fn written(ty: &Type, role: Role) -> TokenStream {
    let role = match role {
        Role::Receiver => quote!(Receiver),
        Role::Target => quote!(Target),
        Role::Neighbour => quote!(Neighbour),
        Role::Payload => quote!(Payload),
        Role::Plain | Role::Refused => quote!(Plain),
    };
    let (whole, wants, subject) = (text(ty), probe(ty, "WANTS"), subject(ty));
    let facts = ["component", "resource", "relation", "event", "parameter"].map(|fact| {
        let (field, answer) = (format_ident!("is_{fact}"), probe(subject, &format!("IS_{}", fact.to_uppercase())));
        quote!(#field: #answer)
    });
    let subject = text(subject);
    quote!(__ecs::Written { role: __ecs::Role::#role, text: #whole, wants: #wants, subject: #subject, #(#facts),* })
}

impl System {
    /// An expression whose type holds the type arguments of the constructor, with stand-ins for wrong ones.
    pub(super) fn types(&self) -> TokenStream {
        let parameters: Vec<_> = self.parameters.iter().map(|parameter| self.tag(parameter)).collect();
        let filters = |filters: &[Option<Type>]| {
            nested_tuple(&filters.iter().flatten().map(|filter| probe(filter, "FILTER")).collect::<Vec<_>>())
        };
        let (parameters, source) = (nested_tuple(&parameters), filters(&self.arguments.filters));
        let tags = match self.kind {
            Kind::Rows => quote!((#parameters, #source)),
            Kind::Pairs => {
                let (relation, target) =
                    (probe(&self.relation(), &self.pairing().to_uppercase()), filters(&self.arguments.target_filters));
                quote!((#relation, #parameters, #source, #target))
            }
            Kind::Service => parameters,
        };
        quote!(__ecs::types(&#tags))
    }

    /// If it is missing, a type that is no relation.
    fn relation(&self) -> Type {
        self.arguments.relation.clone().unwrap_or_else(|| syn::parse_quote!(()))
    }

    /// What the first argument of a pair loop has to be.
    fn pairing(&self) -> &'static str {
        if self.arguments.within.is_some() { "near" } else { "relation" }
    }

    fn tag(&self, parameter: &Parameter) -> TokenStream {
        let (unit, relation) = (syn::parse_quote!(()), self.relation());
        let ty = parameter.ty.as_ref().unwrap_or(&unit);
        match (parameter.role, self.kind) {
            (Role::Target, _) => probe(ty, "TARGET"),
            (Role::Neighbour, _) => probe(ty, "NEIGHBOUR"),
            (Role::Payload, _) => quote!(__ecs::PayloadProbe::<#relation, #ty>::PAYLOAD),
            (Role::Refused, Kind::Pairs) => probe(ty, "NO_SOURCE"),
            (Role::Refused, _) => probe(ty, "NO_PARAMETER"),
            (_, Kind::Pairs) if is_query(ty) => probe(ty, "SOURCE_QUERY"),
            _ if is_query(ty) => probe(ty, "QUERY"),
            (_, Kind::Pairs) => probe(ty, "SOURCE"),
            _ => probe(ty, "PARAMETER"),
        }
    }

    fn part(&self, parameter: &Parameter) -> TokenStream {
        let (name, relation) = (&parameter.name, self.relation());
        let term = match (&parameter.ty, parameter.role) {
            (None, _) | (_, Role::Refused) => return refused_part(),
            (Some(ty), Role::Target) => probe(ty, "TARGET_TERM"),
            (Some(ty), Role::Neighbour) => probe(ty, "NEIGHBOUR_TERM"),
            (Some(ty), Role::Payload) => quote!(__ecs::PayloadProbe::<#relation, #ty>::PAYLOAD_TERM),
            (Some(ty), Role::Plain | Role::Receiver) => probe(ty, "PARAMETER_TERM"),
        };
        quote!(__ecs::Part(#name, #term))
    }

    fn signature(&self) -> TokenStream {
        let kind = match (self.kind, &self.output) {
            (Kind::Rows, _) if self.arguments.per_chunk.is_some() => quote!(Chunks),
            (Kind::Rows, _) => quote!(Rows),
            (Kind::Pairs, _) => {
                let (name, facts) = (
                    text(&self.relation()),
                    probe(&self.relation(), &format!("{}_FACTS", self.pairing().to_uppercase())),
                );
                quote!(Pairs(#name, #facts))
            }
            (Kind::Service, None) => quote!(Service { is_condition: false }),
            (Kind::Service, Some(output)) => {
                let is_bool = probe(output, "IS_BOOL");
                quote!(Service { is_condition: #is_bool })
            }
        };
        let parts = |filters: &[Option<Type>]| -> Vec<TokenStream> {
            let part = |filter| {
                let (name, term) = (text(filter), probe(filter, "FILTER_TERM"));
                quote!(__ecs::Part(#name, #term))
            };
            filters.iter().map(|filter| filter.as_ref().map_or_else(refused_part, part)).collect()
        };
        let parameters = self.parameters.iter().map(|parameter| self.part(parameter));
        let (filters, target_filters) = (parts(&self.arguments.filters), parts(&self.arguments.target_filters));
        quote! {
            &__ecs::Signature {
                kind: __ecs::Kind::#kind,
                parameters: &[#(#parameters),*],
                filters: &[#(#filters),*],
                target_filters: &[#(#target_filters),*],
            }
        }
    }

    /// Asks for a bound if the type names a type parameter of the function.
    fn bound(&self, ty: &Type, bound: &str) -> Option<TokenStream> {
        let is_generic = |word: &Ident| self.generics.type_params().any(|param| param.ident == *word);
        // The bounds of `Query` itself report its arguments.
        (mentions(ty, &is_generic) && !is_query(ty)).then(|| {
            let span = Extent::of(ty).located();
            let bound = Ident::new(bound, span);
            quote_spanned!(span=> __ecs::BOUNDS.#bound::<#ty>();)
        })
    }

    /// The statements that ask for the bounds of the function's type parameters.
    pub(super) fn bounds(&self) -> TokenStream {
        let Arguments { relation, filters, target_filters, .. } = &self.arguments;
        let relation = relation.iter().map(|relation| (relation, self.pairing()));
        let filters = filters.iter().chain(target_filters).flatten().map(|filter| (filter, "filter"));
        let parameters = self.parameters.iter().filter_map(|parameter| match parameter.role {
            Role::Plain => Some((parameter.ty.as_ref()?, "parameter")),
            Role::Target => Some((parameter.ty.as_ref()?, "target")),
            Role::Neighbour => Some((parameter.ty.as_ref()?, "neighbour")),
            Role::Receiver | Role::Payload | Role::Refused => None,
        });
        relation.chain(filters).chain(parameters).filter_map(|(ty, bound)| self.bound(ty, bound)).collect()
    }

    fn checks(&self) -> Vec<Check> {
        let Arguments { relation, filters, target_filters, parallel, parents_first, .. } = &self.arguments;
        let mut checks = Vec::new();
        let mut add = |extent, method, arguments| checks.push(Check { extent, method, arguments });
        if let Some(relation) = relation {
            add(Extent::of(relation), self.pairing(), written(relation, Role::Plain));
        }
        for (filters, of_target) in [(filters, false), (target_filters, true)] {
            for (at, filter) in filters.iter().enumerate().filter_map(|(at, filter)| Some((at, filter.as_ref()?))) {
                let leaves = filter_leaves(filter).into_iter().map(|leaf| written(leaf, Role::Plain));
                add(Extent::of(filter), "filter", quote!(#at, #of_target, &[#(#leaves),*]));
            }
        }
        let parallel_check = if parents_first.is_some() { "parallel_by_levels" } else { "parallel" };
        for (option, method) in [(parallel, parallel_check), (parents_first, "parents_first")] {
            if let Some(option) = option {
                add(Extent::of(option), method, TokenStream::new());
            }
        }
        if self.kind == Kind::Rows && filters.is_empty() {
            let name = &self.function.sig.ident;
            add(Extent::of(name), "iterates", name.to_string().into_token_stream());
        }
        for (at, parameter) in self.parameters.iter().enumerate() {
            let Some(ty) = parameter.ty.as_ref().filter(|_| parameter.role != Role::Refused) else { continue };
            let written = written(ty, parameter.role);
            add(parameter.extent, "parameter", quote!(#at, #written));
        }
        checks
    }

    /// One constant for each check, so that each mistake is reported.
    pub(super) fn separate_checks(&self) -> TokenStream {
        let signature = self.signature();
        let constant = |check: &Check| {
            let Extent { first, last } = check.extent;
            let (keyword, call) = (quote_spanned!(first=> const), check.call(&signature));
            let block = quote_spanned!(last=> { #call });
            quote!(let () = #keyword #block;)
        };
        self.checks().iter().map(constant).collect()
    }

    /// One constant for all, which is cheaper and reports the first mistake.
    pub(super) fn joined_checks(&self) -> TokenStream {
        let (signature, name) = (self.signature(), Ident::new("__ecs_signature", Span::mixed_site()));
        let calls = self.checks().into_iter().map(|check| check.call(&name));
        quote!(const { let #name = #signature; #(#calls;)* })
    }
}

/// A call of a method of `Signature`, on the tokens that it may blame.
struct Check {
    extent: Extent,
    method: &'static str,
    arguments: TokenStream,
}

impl Check {
    fn call(&self, signature: &impl ToTokens) -> TokenStream {
        let (method, arguments) = (Ident::new(self.method, Span::call_site()), &self.arguments);
        self.extent.call(quote!(__ecs::Signature::#method), quote!(#signature, #arguments))
    }
}
