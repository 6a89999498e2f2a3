//! `#[system]`, `#[for_each_pair]` and `#[exclusive]`.
//!
//! The arguments and the function are parsed into a [`System`], noting every mistake that their text
//! shows and carrying on with what was probably meant. The system is then always expanded, so that one
//! mistake is one error, and its uses and its body are still checked.

mod arguments;
pub mod checks;
mod conditional;
mod expand;
mod function;
mod lifetimes;
pub mod parameter;

use crate::errors::Errors;
use arguments::Arguments;
use function::Function;
use lifetimes::Lifetimes;
use parameter::Parameter;
use proc_macro2::{Ident, Span, TokenStream};
use quote::quote;
use syn::{Generics, Type};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Rows,
    Pairs,
    Service,
}

impl Kind {
    fn attribute(self) -> &'static str {
        match self {
            Self::Rows => "system",
            Self::Pairs => "for_each_pair",
            Self::Service => "exclusive",
        }
    }
}

/// Where the user's body goes.
#[derive(Clone, Copy)]
enum Body {
    Closure,
    /// In a hidden method, which the closure calls.
    Method,
    /// In a hidden function that nothing calls, because its signature is refused.
    Apart,
}

struct System {
    kind: Kind,
    arguments: Arguments,
    /// Without the marks on its parameters.
    function: Function,
    /// Without the lifetimes.
    generics: Generics,
    lifetimes: Lifetimes,
    parameters: Vec<Parameter>,
    /// `None` for `()`, and for a type that is refused.
    output: Option<Type>,
    body: Body,
    /// False if it is unclear which kind of system was meant.
    is_checked: bool,
}

pub fn expand(kind: Kind, argument_tokens: TokenStream, item: TokenStream) -> TokenStream {
    let (mut errors, attribute) = (Errors::default(), Ident::new(kind.attribute(), Span::call_site()));
    let Ok(function) = syn::parse2::<Function>(item.clone()) else {
        let help = "put it on a free function, or on a function in an `impl` block without a trait";
        errors.add(&attribute, format!("`#[{attribute}]` needs a function with a body"), help);
        let errors = errors.into_tokens();
        return quote!(#errors #item);
    };
    let arguments = Arguments::parse(kind, argument_tokens.clone(), &mut errors);
    let ecs = &arguments.ecs;
    if let Some(both) = conditional::split(&function, &quote!(#[#ecs::#attribute(#argument_tokens)])) {
        return both;
    }
    let expansion = System::parse(kind, arguments, function, &mut errors).expand();
    let errors = errors.into_tokens();
    quote!(#errors #expansion)
}

impl System {
    fn parse(kind: Kind, arguments: Arguments, mut function: Function, errors: &mut Errors) -> Self {
        let is_checked = !function.refuse_second_macro(kind, &arguments.ecs, errors);
        let mut unreported = Errors::default();
        let errors = if is_checked { errors } else { &mut unreported };

        let fits_closure = function.check_qualifiers(errors);
        let mut generics = function.sig.generics.clone();
        let lifetimes = Lifetimes::take(&mut generics);
        let inputs = function.sig.inputs.iter_mut();
        let mut parameters: Vec<_> =
            inputs.map(|input| Parameter::parse(input, kind, &arguments.ecs, &lifetimes, errors)).collect();
        if arguments.within.is_some() {
            parameters.iter_mut().zip(&function.sig.inputs).for_each(|(it, input)| it.of_neighbours(input, errors));
        }
        let output = function.check_output(kind, errors);

        let has_types = parameters.iter().all(|parameter| parameter.ty.is_some());
        let body = match function.sig.receiver() {
            _ if !(is_checked && fits_closure && has_types && output.is_ok()) => Body::Apart,
            Some(_) => Body::Method,
            None => Body::Closure,
        };
        let output = output.ok().flatten();
        Self { kind, arguments, function, generics, lifetimes, parameters, output, body, is_checked }
    }
}
