//! From JSON to tokens that remember where they stood.
//!
//! hifijson is the lexer. Unlike serde_json it tells positions and leaves numbers as text, and it brings
//! no `PartialEq` impls that would upset type inference in every crate that uses this one.

use crate::persist::error::{PersistError, PersistErrorKind};
use crate::persist::value::fault::Fault;
use crate::persist::value::{Group, MAX_DEPTH, Token, Value, close, open};
use hifijson::num::LexWrite as _;
use hifijson::str::{Error as TextError, LexAlloc as _};
use hifijson::token::Lex as _;
use hifijson::{Error, Expect, SliceLexer};

pub(super) struct Document<'a> {
    text: &'a str,
    tokens: Vec<Token<'a>>,
    /// Where in the text each token starts.
    offsets: Vec<u32>,
}

impl<'a> Document<'a> {
    /// The text is under 4 GiB.
    pub(super) fn parse(text: &'a str) -> Result<Self, PersistError> {
        let mut document = Self { text, tokens: Vec::new(), offsets: Vec::new() };
        let mut lexer = SliceLexer::new(text.as_bytes());
        match lexer.exactly_one(SliceLexer::ws_peek, |_, lexer| document.add(lexer, 0)) {
            Ok(()) => Ok(document),
            Err(error) => Err(syntax_error(text, text.len() - lexer.as_slice().len(), &error)),
        }
    }

    pub(super) fn root(&self) -> Value<'_> {
        Value(&self.tokens)
    }

    /// The text before the token at an address.
    pub(super) fn before(&self, address: Option<usize>) -> &[u8] {
        let position = address.and_then(|address| self.root().position_of(address));
        &self.text.as_bytes()[..self.offsets[position.unwrap_or(0)] as usize]
    }

    fn add(&mut self, lexer: &mut SliceLexer<'a>, depth: usize) -> Result<(), Error> {
        let (first, rest) = (lexer.ws_peek().ok_or(Expect::Value)?, lexer.as_slice());
        self.offsets.push((self.text.len() - rest.len()) as u32);
        let token = match first {
            b'0'..=b'9' | b'-' => Token::Number(lexer.num_string().validated()?.0),
            b'"' => Token::Text(lexer.discarded().str_string()?),
            b'[' | b'{' if depth == MAX_DEPTH => return Err(Error::Depth),
            b'[' => return self.add_group(lexer, Group::List, depth),
            b'{' => return self.add_group(lexer, Group::Map, depth),
            _ => match lexer.null_or_bool() {
                Some(word) => word.map_or(Token::Null, Token::Bool),
                None => {
                    *lexer = SliceLexer::new(rest);
                    return Err(Expect::Value.into());
                }
            },
        };
        self.tokens.push(token);
        Ok(())
    }

    fn add_group(&mut self, lexer: &mut SliceLexer<'a>, group: Group, depth: usize) -> Result<(), Error> {
        let (start, closing) = (open(&mut self.tokens, group), if group == Group::List { b']' } else { b'}' });
        lexer.discarded().seq(closing, SliceLexer::ws_peek, |first, lexer| {
            if group == Group::Map {
                if first != b'"' {
                    return Err(Expect::String.into());
                }
                self.add(lexer, depth + 1)?;
                lexer.expect(SliceLexer::ws_peek, b':').ok_or(Expect::Colon)?;
            }
            self.add(lexer, depth + 1)
        })?;
        close(&mut self.tokens, start);
        Ok(())
    }
}

/// The lexer stopped at the byte `stop`.
#[cold]
fn syntax_error(text: &str, stop: usize, error: &Error) -> PersistError {
    let is_cut_word = |rest: &str| ["null", "true", "false"].iter().any(|word| word.starts_with(rest));
    let is_cut = match error {
        Error::Token(Expect::Value) => text.get(stop..).is_some_and(is_cut_word),
        _ => stop == text.len(),
    };
    if is_cut {
        let message = match text.trim() {
            "" => "the scene is empty; one with no entities is []",
            _ => "the scene is cut short, or a bracket or a quote is not closed",
        };
        return PersistError::new(PersistErrorKind::Truncated, message.into()).after(text.trim_end().as_bytes());
    }
    // Within a text, the lexer has already taken the byte that it refuses.
    let (before, rest) = text.split_at(text.floor_char_boundary(stop - usize::from(matches!(error, Error::Str(_)))));
    let cause = match (error, rest.chars().next()) {
        (Error::Depth, _) => {
            return PersistError::new(PersistErrorKind::Invalid, Fault::too_deep().to_string())
                .after(before.as_bytes());
        }
        (Error::Str(TextError::Control), _) => {
            "a quote is not closed, or a text holds a line break or a tab that is not written \\n or \\t"
        }
        (Error::Str(error), _) if error.is_unicode_error() => "this \\u escape is half of a character",
        (Error::Str(_), _) => "this is no escape; a backslash is written \\\\",
        _ if rest.starts_with("NaN") || rest.starts_with("Infinity") => "JSON has no NaN and no infinity",
        (Error::Num(_), _) => "expected a digit",
        (_, Some(']' | '}')) if before.trim_end().ends_with(',') => "JSON allows no comma before a closing bracket",
        (_, Some('/' | '#')) => "JSON allows no comments",
        (_, Some('\'' | '‘' | '“' | '”' | '„')) => "JSON needs straight double quotes",
        (_, Some('\0')) => "the text is not UTF-8; save the file again with that encoding",
        (_, Some(space)) if space.is_whitespace() => {
            "this is a special space, such as a no-break space; use a plain one"
        }
        (Error::Token(Expect::Value | Expect::ValueOrEnd), _) => "expected a value, such as a number or text in quotes",
        (Error::Token(Expect::CommaOrEnd), _) => "expected a comma or the closing bracket",
        (Error::Token(Expect::String), _) => "expected a key in quotes",
        (Error::Token(Expect::Colon), _) => "expected a colon",
        (Error::Token(Expect::Eof), _) => "the text goes on after the scene; several entities go in a list",
    };
    let column = 1 + before.chars().rev().take_while(|&letter| letter != '\n').count();
    let message = format!("not valid JSON at column {column}: {cause}");
    PersistError::new(PersistErrorKind::Invalid, message).after(before.as_bytes())
}
