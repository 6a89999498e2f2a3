//! `#[cfg]` and `#[cfg_attr]` on parameters, which reach a macro unevaluated.
//!
//! The function is emitted twice, under the first such condition and under its opposite, each with the
//! macro on it again. The compiler drops one and expands the other, so each condition costs one round.

use super::function::Function;
use proc_macro2::{TokenStream, TokenTree};
use quote::quote;
use syn::parse::ParseStream;
use syn::punctuated::Punctuated;
use syn::{Attribute, FnArg, Meta, Token, parse_quote};

fn attributes(input: &mut FnArg) -> &mut Vec<Attribute> {
    match input {
        FnArg::Receiver(receiver) => &mut receiver.attrs,
        FnArg::Typed(typed) => &mut typed.attrs,
    }
}

/// The condition, and the attributes that a `cfg_attr` adds.
fn parse_condition(attr: &Attribute) -> Option<(TokenStream, Punctuated<Meta, Token![,]>)> {
    if !attr.path().is_ident("cfg") && !attr.path().is_ident("cfg_attr") {
        return None;
    }
    let parse = |input: ParseStream| {
        let tokens = std::iter::from_fn(|| if input.peek(Token![,]) { None } else { input.parse::<TokenTree>().ok() });
        let condition = tokens.collect();
        input.parse::<Option<Token![,]>>()?;
        Ok((condition, Punctuated::parse_terminated(input)?))
    };
    attr.parse_args_with(parse).ok()
}

/// `None` if no parameter has a condition.
pub fn split(function: &Function, own_attribute: &TokenStream) -> Option<TokenStream> {
    let mut otherwise = function.clone();
    let (nth, at, (condition, added)) = otherwise.sig.inputs.iter_mut().enumerate().find_map(|(nth, input)| {
        attributes(input).iter().enumerate().find_map(|(at, attr)| Some((nth, at, parse_condition(attr)?)))
    })?;
    let removed = attributes(&mut otherwise.sig.inputs[nth]).remove(at);
    let mut then = otherwise.clone();
    attributes(&mut then.sig.inputs[nth]).splice(at..at, added.iter().map(|meta| parse_quote!(#[#meta])));
    if removed.path().is_ident("cfg") {
        let inputs = std::mem::take(&mut otherwise.sig.inputs).into_iter().enumerate();
        otherwise.sig.inputs = inputs.filter(|&(at, _)| at != nth).map(|(_, input)| input).collect();
    }
    Some(quote! {
        #[cfg(#condition)] #own_attribute #then
        #[cfg(not(#condition))] #own_attribute #otherwise
    })
}
