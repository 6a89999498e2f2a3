//! The options of an attribute: what all the macros share in reading them.

use crate::errors::{Errors, nearest};
use proc_macro2::{Delimiter, Ident, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::parse::discouraged::Speculative;
use syn::parse::{Parse, ParseStream, Parser};
use syn::{Expr, LitStr, Path, Token, Type};

/// One of the comma-separated items in an attribute.
pub enum Item {
    Word(Word),
    Type(Box<Type>),
    /// `where` or `if` with what follows it, or an expression.
    Predicate(TokenStream),
}

/// `name`, `name = value` or `name(value)`.
pub struct Word {
    pub name: Ident,
    /// All that follows the name.
    pub rest: TokenStream,
}

impl ToTokens for Word {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        let Self { name, rest } = self;
        tokens.extend(quote!(#name #rest));
    }
}

impl ToTokens for Item {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        match self {
            Self::Word(word) => word.to_tokens(tokens),
            Self::Type(ty) => ty.to_tokens(tokens),
            Self::Predicate(predicate) => predicate.to_tokens(tokens),
        }
    }
}

impl Word {
    /// What follows `=`.
    pub fn value<T: Parse>(&self) -> Option<T> {
        (|input: ParseStream| input.parse::<Token![=]>().and_then(|_| input.parse())).parse2(self.rest.clone()).ok()
    }

    /// What is in the parentheses.
    pub fn list(&self) -> Option<TokenStream> {
        match &self.rest.clone().into_iter().collect::<Vec<_>>()[..] {
            [TokenTree::Group(group)] if group.delimiter() == Delimiter::Parenthesis => Some(group.stream()),
            _ => None,
        }
    }

    pub fn refuse_value(&self, errors: &mut Errors) {
        if !self.rest.is_empty() {
            let name = &self.name;
            errors.add(self, format!("`{name}` takes no value"), format!("write just `{name}`, or leave it out"));
        }
    }

    /// The path of `crate = path`.
    pub fn crate_path(&self, errors: &mut Errors) -> Option<Path> {
        if let Some(path) = self.value::<Path>() {
            return Some(path);
        }
        let quoted: Option<Path> = self.value::<LitStr>().and_then(|text| text.parse().ok());
        let example = quoted.as_ref().map_or("my_engine::ecs".to_owned(), crate::spelling::text);
        errors.add(self, "`crate` takes the path of the `ecs` crate", format!("write `crate = {example}`"));
        quoted
    }
}

/// Splits at commas. An item that makes no sense does not hide those after it.
pub fn items(tokens: TokenStream) -> Vec<Item> {
    let parse = |input: ParseStream| {
        let mut items = Vec::new();
        while !input.is_empty() {
            if input.parse::<Option<Token![,]>>()?.is_none() {
                items.push(item(input));
            }
        }
        Ok(items)
    };
    parse.parse2(tokens).unwrap_or_default()
}

fn item(input: ParseStream) -> Item {
    let word = input.fork().call(Ident::parse_any).ok().filter(|word| {
        let is_predicate = word == "where" || word == "if";
        !is_predicate && word.to_string().starts_with(char::is_lowercase)
    });
    let is_path_or_macro = input.peek2(Token![::]) || input.peek2(Token![!]);
    let is_expression = input.peek2(Token![.]) || input.peek2(Token![>]) || input.peek2(Token![==]);
    if word.is_some()
        && !is_path_or_macro
        && !is_expression
        && let Ok(name) = input.call(Ident::parse_any)
    {
        return Item::Word(Word { name, rest: up_to_comma(input) });
    }
    if let Some(ty) = whole(input) {
        return Item::Type(Box::new(ty));
    }
    let keyword =
        if input.peek(Token![where]) || input.peek(Token![if]) { input.parse::<TokenTree>().ok() } else { None };
    let rest = whole::<Expr>(input).map_or_else(|| up_to_comma(input), Expr::into_token_stream);
    Item::Predicate(quote!(#keyword #rest))
}

/// Takes a `T` only if that is all of the item.
fn whole<T: Parse>(input: ParseStream) -> Option<T> {
    let ahead = input.fork();
    let parsed = ahead.parse().ok().filter(|_| ahead.is_empty() || ahead.peek(Token![,]))?;
    input.advance_to(&ahead);
    Some(parsed)
}

fn up_to_comma(input: ParseStream) -> TokenStream {
    std::iter::from_fn(|| if input.peek(Token![,]) { None } else { input.parse::<TokenTree>().ok() }).collect()
}

/// The options of one macro, and those of them that were given so far.
pub struct Known {
    names: &'static [&'static str],
    given: Vec<&'static str>,
}

impl Known {
    pub fn new(names: &'static [&'static str]) -> Self {
        Self { names, given: Vec::new() }
    }

    /// The option that was meant, also if it is misspelt, so that no error follows from its absence.
    /// `Err` if there is none, and `Ok(None)` if it is repeated.
    pub fn find(&mut self, word: &Word, errors: &mut Errors) -> Result<Option<&'static str>, Unknown> {
        let written = word.name.to_string();
        let name = nearest(&written, self.names).ok_or(Unknown)?;
        let is_repeated = self.given.contains(&name);
        if name != written {
            errors.add(&word.name, format!("unknown option `{written}`"), format!("did you mean `{name}`?"));
        } else if is_repeated {
            errors.add(word, format!("`{name}` is given twice"), "remove one of them");
        }
        self.given.push(name);
        Ok((!is_repeated).then_some(name))
    }
}

/// A word that is like no option.
pub struct Unknown;
