//! From JSON to tokens that remember where they stood.
//!
//! serde_json tells no positions, but its raw values are slices of the text. So it checks the whole
//! text first, and then splits each list and object into raw members.

use crate::persist::error::{PersistError, PersistErrorKind};
use crate::persist::value::fault::Fault;
use crate::persist::value::{Group, MAX_DEPTH, Token, Value, close, open};
use serde_core::Deserializer;
use serde_core::de::{MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;
use std::borrow::Cow;
use std::fmt;

pub(super) struct Document<'a> {
    text: &'a str,
    tokens: Vec<Token<'a>>,
    /// Where in the text each token starts.
    offsets: Vec<u32>,
}

impl<'a> Document<'a> {
    /// The text is under 4 GiB.
    pub(super) fn parse(text: &'a str) -> Result<Self, PersistError> {
        let root: &RawValue = serde_json::from_str(text).map_err(|error| syntax_error(text, &error))?;
        let mut document = Self { text, tokens: Vec::new(), offsets: Vec::new() };
        document.add(root.get(), 0, &mut Vec::new())?;
        Ok(document)
    }

    pub(super) fn root(&self) -> Value<'_> {
        Value(&self.tokens)
    }

    /// The text before the token at an address.
    pub(super) fn before(&self, address: Option<usize>) -> &[u8] {
        let position = address.and_then(|address| self.root().position_of(address));
        &self.text.as_bytes()[..self.offsets[position.unwrap_or(0)] as usize]
    }

    /// `pending` is a stack of the members of the enclosing groups.
    fn add(&mut self, raw: &'a str, depth: usize, pending: &mut Vec<&'a str>) -> Result<(), PersistError> {
        let offset = raw.as_ptr().addr() - self.text.as_ptr().addr();
        let before = &self.text.as_bytes()[..offset];
        let invalid = |message: String| PersistError::new(PersistErrorKind::Invalid, message).after(before);
        let malformed = |error: serde_json::Error| invalid(format!("not valid JSON: {}", cause(&error)));
        self.offsets.push(offset as u32);
        self.tokens.push(match raw.as_bytes()[0] {
            b'n' => Token::Null,
            b't' => Token::Bool(true),
            b'f' => Token::Bool(false),
            b'"' if raw.contains('\\') => Token::Text(Cow::Owned(serde_json::from_str(raw).map_err(malformed)?)),
            b'"' => Token::Text(Cow::Borrowed(&raw[1..raw.len() - 1])),
            b'[' | b'{' if depth == MAX_DEPTH => return Err(invalid(Fault::too_deep().to_string())),
            bracket @ (b'[' | b'{') => {
                let start = open(&mut self.tokens, if bracket == b'[' { Group::List } else { Group::Map });
                let first = pending.len();
                serde_json::Deserializer::from_str(raw).deserialize_any(RawMembers(pending)).map_err(malformed)?;
                for member in first..pending.len() {
                    self.add(pending[member], depth + 1, pending)?;
                }
                pending.truncate(first);
                close(&mut self.tokens, start);
                return Ok(());
            }
            _ => Token::Number(raw),
        });
        Ok(())
    }
}

/// Collects a list's elements, or an object's keys and values by turns.
struct RawMembers<'v, 'a>(&'v mut Vec<&'a str>);

impl<'a> Visitor<'a> for RawMembers<'_, 'a> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list or an object")
    }

    fn visit_seq<A: SeqAccess<'a>>(self, mut list: A) -> Result<(), A::Error> {
        while let Some(element) = list.next_element::<&RawValue>()? {
            self.0.push(element.get());
        }
        Ok(())
    }

    fn visit_map<A: MapAccess<'a>>(self, mut object: A) -> Result<(), A::Error> {
        while let Some((key, value)) = object.next_entry::<&RawValue, &RawValue>()? {
            self.0.extend([key.get(), value.get()]);
        }
        Ok(())
    }
}

/// serde_json's message without its position.
fn cause(error: &serde_json::Error) -> String {
    let message = error.to_string();
    message.split_once(" at line ").map_or(&*message, |(cause, _)| cause).to_owned()
}

fn syntax_error(text: &str, error: &serde_json::Error) -> PersistError {
    if error.is_eof() {
        let message = match text.trim() {
            "" => "the scene is empty; one with no entities is []".to_owned(),
            _ => format!("the scene is cut short, or a bracket or a quote is not closed ({})", cause(error)),
        };
        return PersistError::new(PersistErrorKind::Truncated, message).after(text.trim_end().as_bytes());
    }
    let line_start: usize = text.split_inclusive('\n').take(error.line().saturating_sub(1)).map(str::len).sum();
    let (before, rest) = text.split_at(text.floor_char_boundary((line_start + error.column()).saturating_sub(1)));
    let cause = match rest.chars().next() {
        Some(']' | '}') if before.trim_end().ends_with(',') => "JSON allows no comma before a closing bracket".into(),
        Some('/' | '#') if !before.ends_with('\\') => "JSON allows no comments".into(),
        Some('\'' | '‘' | '“' | '”' | '„') => "JSON needs straight double quotes".into(),
        _ if before.ends_with('\\') => format!("{}; a backslash is written \\\\", cause(error)),
        _ => cause(error),
    };
    let column = 1 + before.rsplit('\n').next().map_or(0, |line| line.chars().count());
    PersistError::new(PersistErrorKind::Invalid, format!("not valid JSON at column {column}: {cause}"))
        .after(before.as_bytes())
}
