//! How a type is spelt. This picks the words and the form of an error; what a type is, traits decide.

use proc_macro2::{Delimiter, Ident, TokenStream, TokenTree};
use quote::ToTokens;
use syn::{GenericArgument, Lifetime, PathArguments, PathSegment, Type};

/// The types of `ecs` that hold one other type.
const WRAPPERS: &[&str] = &[
    "Added",
    "Changed",
    "EventReader",
    "EventWriter",
    "Has",
    "Index",
    "Local",
    "Mut",
    "PairReader",
    "PerWorker",
    "Reduce",
    "Ref",
    "RemovedComponents",
    "RemovedRelations",
    "Near",
    "On",
    "Res",
    "ResMut",
    "SourceOf",
    "TargetOf",
    "With",
    "Without",
];

/// The tokens as rustfmt would show a type.
pub fn text(tokens: &impl ToTokens) -> String {
    let mut text = String::new();
    append(tokens.to_token_stream(), &mut text);
    text
}

fn append(tokens: TokenStream, text: &mut String) {
    for token in tokens {
        let after_word = text.ends_with(|last: char| last.is_alphanumeric() || last == '_');
        let is_word = matches!(token, TokenTree::Ident(_) | TokenTree::Literal(_));
        if (after_word && is_word) || text.ends_with([',', ';']) || text.ends_with("&mut") || text.ends_with(" mut") {
            text.push(' ');
        }
        let TokenTree::Group(group) = token else {
            text.push_str(&token.to_string());
            continue;
        };
        let (open, close) = match group.delimiter() {
            Delimiter::Parenthesis => ("(", ")"),
            Delimiter::Bracket => ("[", "]"),
            Delimiter::Brace => (" { ", " }"),
            Delimiter::None => ("", ""),
        };
        text.push_str(open);
        append(group.stream(), text);
        text.push_str(close);
    }
}

/// Looks through parentheses, and through the invisible group around a `macro_rules!` argument.
pub fn bare(ty: &Type) -> &Type {
    match ty {
        Type::Group(group) => bare(&group.elem),
        Type::Paren(paren) => bare(&paren.elem),
        ty => ty,
    }
}

pub fn last_segment(ty: &Type) -> Option<&PathSegment> {
    match bare(ty) {
        Type::Path(path) if path.qself.is_none() => path.path.segments.last(),
        _ => None,
    }
}

pub fn is_named(ty: &Type, names: &[&str]) -> bool {
    last_segment(ty).is_some_and(|segment| names.iter().any(|name| segment.ident == name))
}

fn arguments(ty: &Type) -> impl Iterator<Item = &GenericArgument> {
    let list = last_segment(ty).and_then(|segment| match &segment.arguments {
        PathArguments::AngleBracketed(list) => Some(&list.args),
        _ => None,
    });
    list.into_iter().flatten()
}

/// The first type argument, if the type has one of these names.
pub fn inside<'a>(ty: &'a Type, names: &[&str]) -> Option<&'a Type> {
    arguments(ty).filter(|_| is_named(ty, names)).find_map(|argument| match argument {
        GenericArgument::Type(ty) => Some(ty),
        _ => None,
    })
}

pub fn is_query(ty: &Type) -> bool {
    inside(ty, &["Query"]).is_some()
}

pub fn is_unit(ty: &Type) -> bool {
    matches!(bare(ty), Type::Tuple(tuple) if tuple.elems.is_empty())
}

/// The type that a parameter or a filter is about: `T` in `Option<&T>`, `&[T]` or `With<T>`.
pub fn subject(ty: &Type) -> &Type {
    if let Some(inner) = inside(ty, &["Option"]) {
        return subject(inner);
    }
    match bare(ty) {
        Type::Reference(reference) => match bare(&reference.elem) {
            Type::Slice(slice) => &slice.elem,
            inner => inner,
        },
        ty => inside(ty, WRAPPERS).unwrap_or(ty),
    }
}

/// The filters inside `Or`, `Not` and tuples.
pub fn filter_leaves(filter: &Type) -> Vec<&Type> {
    let alternatives = inside(filter, &["Or"]).filter(|inner| matches!(bare(inner), Type::Tuple(_)));
    match (alternatives.or_else(|| inside(filter, &["Not"])), bare(filter)) {
        (Some(inner), _) => filter_leaves(inner),
        (None, Type::Tuple(tuple)) => tuple.elems.iter().flat_map(filter_leaves).collect(),
        (None, leaf) => vec![leaf],
    }
}

/// The lifetime for which a parameter borrows from the world, if it is written.
pub fn borrow_lifetime(ty: &Type) -> Option<&Lifetime> {
    if let Some(inner) = inside(ty, &["Option"]) {
        return borrow_lifetime(inner);
    }
    if let Type::Reference(reference) = bare(ty) {
        return reference.lifetime.as_ref();
    }
    match arguments(ty).next() {
        Some(GenericArgument::Lifetime(lifetime))
            if is_named(ty, WRAPPERS) || is_named(ty, &["Commands", "Query", "Threads"]) =>
        {
            Some(lifetime)
        }
        _ => None,
    }
}

/// Whether any identifier in the tokens passes the test.
pub fn mentions(tokens: &impl ToTokens, test: &dyn Fn(&Ident) -> bool) -> bool {
    tokens.to_token_stream().into_iter().any(|token| match token {
        TokenTree::Ident(ident) => test(&ident),
        TokenTree::Group(group) => mentions(&group.stream(), test),
        _ => false,
    })
}
