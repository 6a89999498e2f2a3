//! The annotated function, and what is wrong with it as a whole.

use super::Kind;
use crate::errors::Errors;
use crate::spelling::{bare, inside, is_named, is_unit, mentions, text};
use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};
use quote::ToTokens;
use syn::parse::{Parse, ParseStream, Parser};
use syn::{AttrStyle, Attribute, Error, Path, Result, ReturnType, Safety, Signature, Type, Visibility};

/// The body stays unparsed, so the compiler alone judges it, and a half-typed one still expands.
#[derive(Clone)]
pub struct Function {
    pub attrs: Vec<Attribute>,
    pub vis: Visibility,
    pub sig: Signature,
    pub body: Group,
}

impl Parse for Function {
    fn parse(input: ParseStream) -> Result<Self> {
        let (mut attrs, vis, sig) = (input.call(Attribute::parse_outer)?, input.parse()?, input.parse()?);
        let mut body = match input.parse()? {
            TokenTree::Group(body) if body.delimiter() == Delimiter::Brace => body,
            // A `$body:block` of `macro_rules!` arrives in an invisible group.
            TokenTree::Group(block) if block.delimiter() == Delimiter::None => match syn::parse2(block.stream())? {
                TokenTree::Group(body) => body,
                _ => block,
            },
            other => return Err(Error::new(other.span(), "expected a body")),
        };
        // An inner attribute holds for the signature too, so it moves out of the body.
        let split = |input: ParseStream| Ok((input.call(Attribute::parse_inner)?, input.parse::<TokenStream>()?));
        if let Ok((inner, statements)) = split.parse2(body.stream())
            && !inner.is_empty()
        {
            attrs.extend(inner.into_iter().map(|attr| Attribute { style: AttrStyle::Outer, ..attr }));
            let span = body.span();
            body = Group::new(Delimiter::Brace, statements);
            body.set_span(span);
        }
        Ok(Self { attrs, vis, sig, body })
    }
}

impl ToTokens for Function {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        self.attrs.iter().for_each(|attr| attr.to_tokens(tokens));
        self.vis.to_tokens(tokens);
        self.sig.to_tokens(tokens);
        self.body.to_tokens(tokens);
    }
}

impl Function {
    /// Removes any other of the three macros, and says whether there was one.
    pub fn refuse_second_macro(&mut self, kind: Kind, ecs: &Path, errors: &mut Errors) -> bool {
        let prefixes = [String::new(), "ecs::".into(), "::ecs::".into(), format!("{}::", text(ecs))];
        let other = |attr: &Attribute| {
            let names = [Kind::Rows, Kind::Pairs, Kind::Service].map(Kind::attribute);
            let path = text(attr.path());
            names.into_iter().find(|name| prefixes.iter().any(|prefix| path.strip_prefix(prefix) == Some(name)))
        };
        let before = self.attrs.len();
        self.attrs.retain(|attr| {
            let Some(other) = other(attr) else { return true };
            let what = format!("`{}` has `#[{}]` already", self.sig.ident, kind.attribute());
            let help = if other == kind.attribute() {
                "put all the arguments in one attribute"
            } else {
                "keep one: `#[system]` runs for each entity, `#[for_each_pair]` for each pair, `#[exclusive]` once"
            };
            errors.add(attr, what, help);
            false
        });
        self.attrs.len() < before
    }

    /// Says whether the body can still be that of a closure.
    pub fn check_qualifiers(&self, errors: &mut Errors) -> bool {
        let Signature { constness, asyncness, safety, abi, variadic, .. } = &self.sig;
        if let Some(token) = constness {
            errors.add(token, "a system cannot be `const`: it runs in a tick", "remove `const`");
        }
        if let Some(token) = asyncness {
            let help = "remove `async`; start slow work on a thread, and poll its channel from a resource";
            errors.add(token, "a system cannot be `async`: it finishes within its tick", help);
        }
        if let Safety::Unsafe(token) = safety {
            let help = "remove `unsafe`, and put `unsafe` blocks in the body";
            errors.add(token, "a system cannot be `unsafe`: the schedule that calls it can promise nothing", help);
        }
        if let Some(abi) = abi {
            errors.add(abi, "a system cannot be `extern`: only a schedule calls it", "remove `extern`");
        }
        if let Some(variadic) = variadic {
            errors.add(variadic, "a system cannot be variadic", "list each parameter");
        }
        asyncness.is_none() && !matches!(safety, Safety::Unsafe(_))
    }

    /// The return type, unless it is `()`. `Err` if it is refused.
    pub fn check_output(&self, kind: Kind, errors: &mut Errors) -> std::result::Result<Option<Type>, ()> {
        let ty = match &self.sig.output {
            ReturnType::Type(_, ty) if !is_unit(ty) => ty,
            _ => return Ok(None),
        };
        if kind == Kind::Service {
            if could_be_output(ty) {
                return Ok(Some((**ty).clone()));
            }
            let help = "return nothing, `Result<(), E>` with a named error type, or `bool` to be a run condition";
            errors.add(ty, format!("an `#[exclusive]` function cannot return `{}`", text(ty)), help);
            return Err(());
        }
        let help = if is_named(ty, &["bool"]) {
            "a run condition is an `#[exclusive]` function; to skip an entity, `return` early"
        } else if is_named(ty, &["Result"]) {
            "send failures through an `EventWriter`, or write `#[exclusive]`, which may return `Result<(), E>`"
        } else {
            "remove the return type, and write the result to a component, a `Reduce<R>` or an `EventWriter`"
        };
        let (attribute, each) = (kind.attribute(), if kind == Kind::Rows { "entity" } else { "pair" });
        errors.add(ty, format!("a `#[{attribute}]` function returns nothing: it is called once for each {each}"), help);
        Err(())
    }
}

/// Any name may be an alias, so a trait has the last word. What is plainly wrong is caught here, where
/// the function can be given another type, so that adding it to a schedule is no second error.
fn could_be_output(ty: &Type) -> bool {
    const PLAIN: &[&str] = &[
        "f32", "f64", "i8", "i16", "i32", "i64", "i128", "isize", "u8", "u16", "u32", "u64", "u128", "usize", "char",
        "String", "Vec", "Option", "Entity",
    ];
    let returns_value =
        inside(ty, &["Result"]).is_some_and(|value| is_named(value, PLAIN) || is_named(value, &["bool"]));
    matches!(bare(ty), Type::Path(_) | Type::Macro(_))
        && !is_named(ty, PLAIN)
        && !returns_value
        && !mentions(ty, &|word| word == "impl")
}
