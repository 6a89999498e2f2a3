//! Collects the errors of one macro call, so that all are reported and the item is still emitted.

use proc_macro2::TokenStream;
use quote::ToTokens;
use std::fmt::Display;
use syn::Error;

#[derive(Default)]
pub struct Errors(Vec<Error>);

impl Errors {
    /// Says what is wrong with `tokens`, and what to do about it.
    pub fn add(&mut self, tokens: impl ToTokens, what: impl Display, help: impl Display) {
        self.0.push(Error::new_spanned(tokens, format!("{what}\nhelp: {help}")));
    }

    pub fn into_tokens(self) -> TokenStream {
        self.0.into_iter().map(Error::into_compile_error).collect()
    }
}

/// The known word that `word` is a misspelling of, if any.
pub fn nearest<'a>(word: &str, known: &[&'a str]) -> Option<&'a str> {
    let word = word.to_lowercase();
    let distances = known.iter().map(|&known| {
        let is_abbreviation = word.len() >= 3 && known.starts_with(&word);
        (if is_abbreviation { 1 } else { strsim::osa_distance(&word, known) }, known)
    });
    distances.min().filter(|(distance, known)| distance * 3 <= known.len()).map(|(_, known)| known)
}

/// Such as "`a`, `b` or `c`".
pub fn one_of(words: &[&str]) -> String {
    match words {
        [] => String::new(),
        [only] => format!("`{only}`"),
        [others @ .., last] => format!("`{}` or `{last}`", others.join("`, `")),
    }
}
