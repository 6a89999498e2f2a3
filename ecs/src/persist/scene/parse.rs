//! Checks that a text is JSON, after which its values are read in place.
//!
//! hifijson is the lexer. Unlike serde_json it tells positions and leaves numbers as text, and it brings
//! no `PartialEq` impls that would upset type inference in every crate that uses this one.

use crate::persist::error::{PersistError, PersistErrorKind};
use crate::persist::value::fault::Fault;
use crate::persist::value::json::Escapes;
use crate::persist::value::replay::repeated;
use crate::persist::value::{MAX_DEPTH, Source, Value};
use hifijson::num::LexWrite as _;
use hifijson::str::{Error as TextError, LexAlloc as _};
use hifijson::token::Lex as _;
use hifijson::{Error, Expect, SliceLexer};
use std::borrow::Cow;
use std::hash::BuildHasher;

pub(super) struct Document<'a> {
    text: Cow<'a, str>,
    escapes: Escapes,
    repeat: Option<usize>,
}

struct Parser<'a> {
    text: &'a str,
    escapes: Escapes,
    /// The hash and the start of each key so far of the objects that are open.
    keys: Vec<(u32, u32)>,
    /// The start of a key that its object had already.
    repeat: Option<usize>,
}

impl<'a> Document<'a> {
    /// The text is under 4 GiB.
    pub(super) fn parse(text: &'a str) -> Result<Self, PersistError> {
        match Self::strict(text) {
            Ok((escapes, repeat)) => Ok(Self { text: text.into(), escapes, repeat }),
            Err(error) => {
                let text = without_extras(text).ok_or(error)?;
                let (escapes, repeat) = Self::strict(&text)?;
                Ok(Self { text: text.into(), escapes, repeat })
            }
        }
    }

    pub(super) fn into_owned(self) -> Document<'static> {
        Document { text: self.text.into_owned().into(), escapes: self.escapes, repeat: self.repeat }
    }

    /// With spaces in place of comments and trailing commas.
    pub(super) fn text(&self) -> &str {
        &self.text
    }

    fn strict(text: &str) -> Result<(Escapes, Option<usize>), PersistError> {
        let mut document = Parser { text, escapes: Escapes::default(), keys: Vec::new(), repeat: None };
        let mut lexer = SliceLexer::new(text.as_bytes());
        match lexer.exactly_one(SliceLexer::ws_peek, |_, lexer| document.pass(lexer, 0)) {
            Ok(()) => Ok((document.escapes, document.repeat)),
            Err(error) => Err(syntax_error(text, document.position(&lexer), &error)),
        }
    }

    pub(super) fn source(&self) -> Source<'_> {
        Source::json(&self.text, &self.escapes)
    }

    pub(super) fn root<'s>(&self, source: &'s Source<'_>) -> Value<'s> {
        source.at(self.text.len() - self.text.trim_ascii_start().len())
    }

    pub(super) fn refuse_repeats(&self) -> Result<(), Fault> {
        self.repeat.map_or(Ok(()), |key| Err(repeated(self.source().at(key))))
    }
}

impl<'a> Parser<'a> {
    fn position(&self, lexer: &SliceLexer<'a>) -> usize {
        self.text.len() - lexer.as_slice().len()
    }

    fn pass(&mut self, lexer: &mut SliceLexer<'a>, depth: usize) -> Result<(), Error> {
        let (first, rest) = (lexer.ws_peek().ok_or(Expect::Value)?, lexer.as_slice());
        match first {
            b'0'..=b'9' | b'-' => _ = lexer.num_string().validated()?,
            b'"' => _ = self.pass_text(lexer)?,
            b'[' | b'{' if depth == MAX_DEPTH => return Err(Error::Depth),
            b'[' => lexer.discarded().seq(b']', SliceLexer::ws_peek, |_, lexer| self.pass(lexer, depth + 1))?,
            b'{' => self.pass_object(lexer, depth)?,
            _ if lexer.null_or_bool().is_some() => {}
            _ => {
                *lexer = SliceLexer::new(rest);
                return Err(Expect::Value.into());
            }
        }
        Ok(())
    }

    fn pass_text(&mut self, lexer: &mut SliceLexer<'a>) -> Result<Cow<'a, str>, Error> {
        let start = self.position(lexer);
        // Most texts have no escape and no control character, and the lexer would only check their UTF-8 again.
        let rest = &self.text[start + 1..];
        if let Some(end) = rest.bytes().position(|byte| matches!(byte, b'"' | b'\\' | ..b' '))
            && rest.as_bytes()[end] == b'"'
        {
            *lexer = SliceLexer::new(&rest.as_bytes()[end + 1..]);
            return Ok(rest[..end].into());
        }
        let text = lexer.discarded().str_string()?;
        // An escape is longer than what it stands for.
        if self.position(lexer) - start != text.len() + 2 {
            self.escapes.add(start, &text);
        }
        Ok(text)
    }

    fn pass_object(&mut self, lexer: &mut SliceLexer<'a>, depth: usize) -> Result<(), Error> {
        let first_key = self.keys.len();
        lexer.discarded().seq(b'}', SliceLexer::ws_peek, |first, lexer| {
            if first != b'"' {
                return Err(Expect::String.into());
            }
            let (start, key) = (self.position(lexer), self.pass_text(lexer)?);
            if self.repeat.is_none() {
                self.keys.push((foldhash::fast::FixedState::default().hash_one(&*key) as u32, start as u32));
                // An early look spares the memory for an object of very many short keys.
                if self.keys.len() - first_key == 1 << 12 {
                    self.find_repeat(first_key);
                }
            }
            lexer.expect(SliceLexer::ws_peek, b':').ok_or(Expect::Colon)?;
            self.pass(lexer, depth + 1)
        })?;
        self.find_repeat(first_key);
        self.keys.truncate(first_key);
        Ok(())
    }

    fn find_repeat(&mut self, first_key: usize) {
        let (source, keys) = (Source::json(self.text, &self.escapes), &mut self.keys[first_key..]);
        let text = |key: &(u32, u32)| source.at(key.1 as usize).text();
        keys.sort_unstable_by(|a, b| a.0.cmp(&b.0).then_with(|| (text(a), a.1).cmp(&(text(b), b.1))));
        let repeats = keys.windows(2).filter(|pair| pair[0].0 == pair[1].0 && text(&pair[0]) == text(&pair[1]));
        self.repeat = self.repeat.or(repeats.map(|pair| pair[1].1 as usize).min());
    }
}

/// The text with spaces in place of its comments and trailing commas, so that every position stays. `None` if it
/// has neither.
#[cold]
fn without_extras(text: &str) -> Option<String> {
    let (mut bytes, mut at) = (text.as_bytes().to_vec(), 0);
    // The last byte that was no space and no comment, and a comma that followed a value.
    let (mut last, mut comma) = (b'[', None);
    while let Some(&byte) = bytes.get(at) {
        let comment = match bytes[at..] {
            [b'/', b'/', ..] => Some(text[at..].find(['\n', '\r']).unwrap_or(text.len() - at)),
            [b'/', b'*', ..] => match text[at + 2..].find("*/") {
                Some(inside) => Some(inside + 4),
                None => break,
            },
            _ => None,
        };
        if let Some(length) = comment {
            bytes[at..at + length].iter_mut().filter(|byte| **byte != b'\n').for_each(|byte| *byte = b' ');
            at += length;
            continue;
        }
        if !byte.is_ascii_whitespace() {
            if let (b']' | b'}', Some(comma)) = (byte, comma) {
                bytes[comma] = b' ';
            }
            comma = (byte == b',' && !matches!(last, b'[' | b'{' | b',' | b':')).then_some(at);
            last = byte;
        }
        at += 1;
        while byte == b'"'
            && let Some(&inner) = bytes.get(at)
        {
            at += 1 + usize::from(inner == b'\\');
            if inner == b'"' {
                break;
            }
        }
    }
    String::from_utf8(bytes).ok().filter(|plain| plain != text)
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
        _ if rest.starts_with("/*") => "this comment is not closed",
        (_, Some('/' | '#')) => "a comment starts with // or /*",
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
