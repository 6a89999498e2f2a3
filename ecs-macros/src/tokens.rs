//! Builds the tokens that several expansions need.

use proc_macro2::{Delimiter, Group, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote};

/// The longest tuple that `ecs` implements its traits for.
const MAX_TUPLE: usize = 16;

/// A tuple of any number of types, values or patterns. The first 15 stay at the top, and the rest nest.
pub fn nested_tuple(items: &[TokenStream]) -> TokenStream {
    if items.len() <= MAX_TUPLE {
        return quote!((#(#items,)*));
    }
    let (head, tail) = items.split_at(MAX_TUPLE - 1);
    let tail = nested_tuple(tail);
    quote!((#(#head,)* #tail))
}

/// The first and the last token of something that the user wrote.
#[derive(Clone, Copy)]
pub struct Extent {
    pub first: Span,
    pub last: Span,
}

impl Extent {
    pub fn of(tokens: &impl ToTokens) -> Self {
        let mut spans = tokens.to_token_stream().into_iter().map(|token| token.span());
        let first = spans.next().unwrap_or_else(Span::call_site);
        Self { first, last: spans.last().unwrap_or(first) }
    }

    /// A span of generated code, which lints leave alone, that is shown at the first token.
    pub fn located(self) -> Span {
        Span::call_site().located_at(self.first)
    }

    /// A call whose errors underline all of the extent. An expression reaches from its first token to
    /// its last, which is how two spans can be joined on stable Rust.
    pub fn call(self, function: TokenStream, arguments: TokenStream) -> TokenStream {
        let mut arguments = Group::new(Delimiter::Parenthesis, arguments);
        arguments.set_span(self.last);
        let function = function.into_iter().enumerate().map(|(at, mut token): (usize, TokenTree)| {
            if at == 0 {
                token.set_span(self.first);
            }
            token
        });
        quote!(#(#function)* #arguments)
    }
}
