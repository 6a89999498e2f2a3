//! Keeps generated code from drawing a lint that the user's item does not draw.
//!
//! It never allows a lint of its own accord, since that is an error under a `forbid`.

use crate::spelling::mentions;
use proc_macro2::{Group, Ident, Span, TokenStream, TokenTree};
use quote::quote;
use syn::visit::Visit;
use syn::{Attribute, DeriveInput, Meta, parse_quote};

/// Parses the input of a derive, and expands it.
pub fn derive(input: TokenStream, expand: fn(&DeriveInput) -> TokenStream) -> TokenStream {
    // The compiler lets a derive name deprecated things, but only with tokens of its own.
    let input = if mentions(&input, &|word| word == "deprecated") { as_generated(input) } else { input };
    syn::parse2(input).map_or_else(syn::Error::into_compile_error, |input| expand(&input))
}

/// The same tokens in the same places, as if the macro had written them.
fn as_generated(tokens: TokenStream) -> TokenStream {
    let convert = |token: TokenTree| {
        let span = Span::call_site().located_at(token.span());
        let mut token = match token {
            // It finds its crate through its span.
            TokenTree::Ident(word) if word == "$crate" => return word.into(),
            // A name in the user's edition may be a keyword in ours.
            TokenTree::Ident(word) if word == "gen" => Ident::new_raw("gen", span).into(),
            TokenTree::Group(group) => Group::new(group.delimiter(), as_generated(group.stream())).into(),
            token => token,
        };
        token.set_span(span);
        token
    };
    tokens.into_iter().map(convert).collect()
}

/// Every `allow` and `expect` in a type's definition, for an item that repeats parts of it.
pub fn allowed_in(input: &DeriveInput) -> TokenStream {
    struct All<'a>(Vec<&'a Attribute>);
    impl<'a> Visit<'a> for All<'a> {
        fn visit_attribute(&mut self, attr: &'a Attribute) {
            self.0.push(attr);
        }
    }
    let mut all = All(Vec::new());
    all.visit_derive_input(input);
    allowed(all.0)
}

/// The `allow`s and `expect`s among the attributes, all as `allow`.
pub fn allowed<'a>(attrs: impl IntoIterator<Item = &'a Attribute>) -> TokenStream {
    let lists = attrs.into_iter().filter_map(|attr| attr.meta.require_list().ok());
    let lints = lists.filter(|list| list.path.is_ident("allow") || list.path.is_ident("expect"));
    let lints = lints.map(|list| &list.tokens);
    quote!(#(#[allow(#lints)])*)
}

/// A lint fires in only one of the functions that an attribute is copied to, so they cannot all expect it.
pub fn expect_to_allow(attr: &Attribute) -> Attribute {
    match &attr.meta {
        Meta::List(list) if list.path.is_ident("expect") => {
            let lints = &list.tokens;
            parse_quote!(#[allow(#lints)])
        }
        _ => attr.clone(),
    }
}
