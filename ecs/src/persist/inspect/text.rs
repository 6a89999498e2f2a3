//! A recorded value as one line of text, and the paths to its parts.

use super::FieldText;
use crate::persist::value::{Container, Token, Value};
use std::fmt::{self, Write};

pub(super) fn of(value: Value<'_>) -> String {
    let mut text = String::new();
    write(value, &mut text).expect("a string takes any text");
    text
}

fn write(value: Value<'_>, out: &mut String) -> fmt::Result {
    match value.head() {
        Token::Null => out.write_str("null"),
        Token::Bool(value) => write!(out, "{value}"),
        Token::Negative(value) => write!(out, "{value}"),
        Token::Unsigned(value) => write!(out, "{value}"),
        Token::F32(bits) => write!(out, "{:?}", f32::from_bits(bits)),
        Token::F64(bits) => write!(out, "{:?}", f64::from_bits(bits)),
        Token::Number(text) => out.write_str(text),
        Token::Entity(entity) => write!(out, "{entity}"),
        Token::Bytes(bytes) => write!(out, "{bytes:?}"),
        Token::Text(text) => {
            out.push('"');
            for letter in text.chars() {
                match letter {
                    '"' | '\\' | '\n' | '\r' | '\t' => out.extend(letter.escape_default()),
                    ..' ' => write!(out, "\\u{:04x}", u32::from(letter))?,
                    _ => out.push(letter),
                }
            }
            out.write_char('"')
        }
        Token::Container(container) => {
            let [opening, closing] = match container {
                Container::List => ["[", "]"],
                Container::Map => ["{", "}"],
                Container::Some => ["Some(", ")"],
            };
            out.push_str(opening);
            for (nth, member) in value.members().enumerate() {
                out.push_str(match nth {
                    0 => "",
                    _ if container == Container::Map && nth % 2 == 1 => ": ",
                    _ => ", ",
                });
                write(member, out)?;
            }
            out.write_str(closing)
        }
    }
}

/// The members of a list or a map, each with its step of a path: `[2]`, `.x` or `["a key"]`.
pub(super) fn parts(value: Value<'_>) -> impl Iterator<Item = (String, Value<'_>)> {
    let (container, mut members) = (value.container(), value.members().enumerate());
    let is_word = |key: &&str| !key.is_empty() && key.chars().all(|letter| letter.is_alphanumeric() || letter == '_');
    std::iter::from_fn(move || match (container?, members.next()?) {
        (Container::Some, _) => None,
        (Container::List, (nth, member)) => Some((format!("[{nth}]"), member)),
        (Container::Map, (_, key)) => {
            let step = key.text().filter(is_word).map_or_else(|| format!("[{}]", of(key)), |word| format!(".{word}"));
            Some((step, members.next()?.1))
        }
    })
}

/// A path has no dot at its start.
pub(super) fn join(path: &str, step: &str) -> String {
    if path.is_empty() { step.trim_start_matches('.').to_owned() } else { format!("{path}{step}") }
}

pub(super) fn part_at<'a>(root: Value<'a>, path: &str) -> Option<Value<'a>> {
    let (mut value, mut way) = (root, String::new());
    while way != path {
        let leads_there =
            |way: &str| path.strip_prefix(way).is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']));
        (way, value) = parts(value).map(|(step, part)| (join(&way, &step), part)).find(|(way, _)| leads_there(way))?;
    }
    Some(value)
}

pub(super) fn list_fields(value: Value<'_>, path: String, most: usize, fields: &mut Vec<FieldText>) {
    let mut parts = parts(value).peekable();
    if parts.peek().is_none() && fields.len() < most {
        return fields.push(FieldText { path, text: of(value) });
    }
    while fields.len() < most
        && let Some((step, part)) = parts.next()
    {
        list_fields(part, join(&path, &step), most, fields);
    }
}
