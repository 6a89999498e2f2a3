//! `#[require(..)]` on a component.

use crate::errors::Errors;
use crate::spelling::text;
use crate::tokens::Extent;
use proc_macro2::{TokenStream, TokenTree};
use quote::{quote, quote_spanned};
use syn::parse::discouraged::Speculative;
use syn::parse::{ParseStream, Parser};
use syn::{DeriveInput, Expr, Meta, Path, Token, Type};

const FORM: &str = "write `#[require(Velocity)]` for a default, or `#[require(Health = Health(10))]` for a value";

/// The constant that lists the requirements, unless there are none.
pub fn requirements(input: &DeriveInput, ecs: &Path, errors: &mut Errors) -> TokenStream {
    let mut all: Vec<(Type, Option<Expr>)> = Vec::new();
    for attr in input.attrs.iter().filter(|attr| attr.path().is_ident("require")) {
        let Meta::List(list) = &attr.meta else {
            errors.add(attr, "`#[require]` takes a list of components", FORM);
            continue;
        };
        for item in items.parse2(list.tokens.clone()).unwrap_or_default() {
            match item {
                Err(tokens) => errors.add(&tokens, format!("`{}` is not a requirement", text(&tokens)), FORM),
                Ok((ty, _)) if all.iter().any(|(earlier, _)| text(earlier) == text(&ty)) => {
                    errors.add(&ty, format!("`{}` is required twice", text(&ty)), "remove one of them");
                }
                Ok(requirement) => all.push(requirement),
            }
        }
    }
    if all.is_empty() {
        return TokenStream::new();
    }
    let built = all.iter().map(|(ty, value)| {
        let span = Extent::of(ty).located();
        match value {
            Some(value) => quote_spanned!(span=> #ecs::__private::BOUNDS.requirement::<#ty>(|| #value)),
            None => quote_spanned!(span=> #ecs::__private::BOUNDS.default_requirement::<#ty>()),
        }
    });
    quote!(const REQUIRES: #ecs::__private::Requires = ::core::option::Option::Some(|| ::std::vec![#(#built),*]);)
}

/// A requirement, or the tokens that are none.
type Item = Result<(Type, Option<Expr>), TokenStream>;

fn items(input: ParseStream) -> syn::Result<Vec<Item>> {
    let mut items = Vec::new();
    while !input.is_empty() {
        if input.parse::<Option<Token![,]>>()?.is_some() {
            continue;
        }
        let ahead = input.fork();
        let parsed = ahead.parse().and_then(|ty| {
            Ok((ty, if ahead.parse::<Option<Token![=]>>()?.is_some() { Some(ahead.parse()?) } else { None }))
        });
        items.push(match parsed {
            Ok(requirement) if ahead.is_empty() || ahead.peek(Token![,]) => {
                input.advance_to(&ahead);
                Ok(requirement)
            }
            _ => {
                Err(std::iter::from_fn(|| (!input.peek(Token![,])).then(|| input.parse::<TokenTree>().ok())?).collect())
            }
        });
    }
    Ok(items)
}
