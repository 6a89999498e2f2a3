//! Finds its way through JSON that the scene's parser has passed.

use super::{Container, Token};

/// What the texts that hold a backslash stand for.
#[derive(Default)]
pub(in crate::persist) struct Escapes {
    texts: String,
    /// Where each starts in the JSON, ascending, and where it ends in `texts`.
    places: Vec<(u32, u32)>,
}

impl Escapes {
    /// The JSON is under 4 GiB.
    pub(in crate::persist) fn add(&mut self, start: usize, text: &str) {
        self.texts.push_str(text);
        self.places.push((start as u32, self.texts.len() as u32));
    }

    fn get(&self, start: usize) -> &str {
        let nth = self.places.partition_point(|place| (place.0 as usize) < start);
        let from = nth.checked_sub(1).map_or(0, |before| self.places[before].1);
        &self.texts[from as usize..self.places[nth].1 as usize]
    }
}

pub(super) fn token<'a>(json: &'a str, escapes: &'a Escapes, start: usize) -> Token<'a> {
    let bytes = json.as_bytes();
    match bytes[start] {
        b'n' => Token::Null,
        b't' => Token::Bool(true),
        b'f' => Token::Bool(false),
        b'[' => Token::Container(Container::List),
        b'{' => Token::Container(Container::Map),
        b'"' => match quote_or_backslash(bytes, start + 1) {
            end if bytes[end] == b'"' => Token::Text(&json[start + 1..end]),
            _ => Token::Text(escapes.get(start)),
        },
        _ => Token::Number(&json[start..end_of_word(bytes, start)]),
    }
}

/// The start of the next member, or else the end of the container.
pub(super) fn next_member(json: &[u8], from: usize) -> Result<usize, usize> {
    let at = find(json, from, |byte| !matches!(byte, 0..=b' ' | b',' | b':'));
    if matches!(json[at], b']' | b'}') { Err(at + 1) } else { Ok(at) }
}

static IS_BRACKET_OR_QUOTE: [bool; 256] = {
    let (mut table, mut byte) = ([false; 256], 0);
    while byte < 256 {
        table[byte] = matches!(byte as u8, b'"' | b'[' | b']' | b'{' | b'}');
        byte += 1;
    }
    table
};

pub(super) fn end_of(json: &[u8], start: usize) -> usize {
    let (mut at, mut depth) = (start, 0_usize);
    loop {
        match json[at] {
            b'"' => at = end_of_text(json, at),
            b'[' | b'{' => (at, depth) = (at + 1, depth + 1),
            b']' | b'}' => (at, depth) = (at + 1, depth - 1),
            _ => return end_of_word(json, at),
        }
        if depth == 0 {
            return at;
        }
        at = find(json, at, |byte| IS_BRACKET_OR_QUOTE[usize::from(byte)]);
    }
}

fn end_of_text(json: &[u8], start: usize) -> usize {
    let mut at = quote_or_backslash(json, start + 1);
    while json[at] == b'\\' {
        at = quote_or_backslash(json, at + 2);
    }
    at + 1
}

#[inline]
fn end_of_word(json: &[u8], start: usize) -> usize {
    find(json, start, |byte| matches!(byte, 0..=b' ' | b',' | b']' | b'}'))
}

#[inline]
fn quote_or_backslash(json: &[u8], from: usize) -> usize {
    find(json, from, |byte| matches!(byte, b'"' | b'\\'))
}

#[inline]
fn find(json: &[u8], from: usize, is_it: impl Fn(u8) -> bool) -> usize {
    let mut at = from;
    while json.get(at).is_some_and(|&byte| !is_it(byte)) {
        at += 1;
    }
    at
}
