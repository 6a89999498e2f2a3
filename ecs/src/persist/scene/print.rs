//! From a recorded value to JSON. A container stays on one line if it fits.

use crate::persist::value::cbor::Encoder;
use crate::persist::value::fault::Fault;
use crate::persist::value::{Container, MAX_DEPTH, Members, Source, Token, Value};
use crate::storage::Map;
use crate::storage::entity::Entity;
use std::fmt::{Debug, Write};

const WIDTH: usize = 100;

pub(super) struct Printer<'a> {
    pub(super) json: String,
    pub(super) labels: &'a Map<Entity, String>,
    /// Past this length it leaves off, since the scene will be refused.
    pub(super) limit: usize,
}

#[derive(Clone, Copy)]
pub(super) enum Layout {
    /// A container that is too long has a member on each line.
    Broken,
    /// One line, which is given up once the text is longer than this.
    Within(usize),
}

/// How a container's members are spelled.
#[derive(Clone, Copy, PartialEq)]
enum Form {
    List,
    Object,
    /// A map whose keys JSON cannot spell as text: `[[key, value], …]`.
    Entries,
}

impl Printer<'_> {
    pub(super) fn put(&mut self, text: &str) {
        self.json.push_str(text);
    }

    pub(super) fn new_line(&mut self, depth: usize) {
        self.json.push('\n');
        (0..depth).for_each(|_| self.put("  "));
    }

    /// For finite numbers and booleans, `Debug` is JSON, and gives a float's shortest exact digits.
    fn scalar(&mut self, value: &dyn Debug) {
        write!(self.json, "{value:?}").expect("a string takes any text");
    }

    pub(super) fn text(&mut self, text: &str) {
        self.json.push('"');
        let plain = text.bytes().position(|byte| matches!(byte, b'"' | b'\\' | 0..b' ')).unwrap_or(text.len());
        self.put(&text[..plain]);
        for letter in text[plain..].chars() {
            match letter {
                '"' | '\\' | '\n' | '\r' | '\t' => self.json.extend(letter.escape_default()),
                ..' ' => self.put(&format!("\\u{:04x}", u32::from(letter))),
                _ => self.json.push(letter),
            }
        }
        self.json.push('"');
    }

    /// `depth` counts the enclosing brackets.
    pub(super) fn value(&mut self, value: Value<'_>, depth: usize, layout: Layout) -> Result<(), Fault> {
        let refuse = |what: &str| Err(Fault::new(format!("JSON cannot hold {what}; a save can")).at(value));
        match value.head() {
            Token::Null | Token::Entity(Entity::PLACEHOLDER) => self.put("null"),
            Token::Bool(value) => self.scalar(&value),
            Token::Negative(value) => self.scalar(&value),
            Token::Unsigned(value) => self.scalar(&value),
            Token::F32(bits) => match f32::from_bits(bits) {
                number if number.is_finite() => self.single(number),
                number => return refuse(&format!("the number {number}")),
            },
            Token::F64(bits) => match f64::from_bits(bits) {
                number if number.is_finite() => self.scalar(&number),
                number => return refuse(&format!("the number {number}")),
            },
            Token::Number(text) => self.put(text),
            Token::Entity(entity) => {
                let label = self.labels.get(&entity);
                self.text(label.ok_or_else(|| Fault::new("the value changed while it was written").at(value))?);
            }
            Token::Text(text) => self.text(text),
            Token::Bytes(bytes) => {
                let mut list = Encoder::default();
                list.array(bytes.len());
                bytes.iter().for_each(|&byte| list.unsigned(byte.into()));
                let printed = self.value(Source::cbor(&list.bytes, &[]).at(0), depth, layout);
                printed.map_err(|fault| Fault::new(fault.to_string()).at(value))?;
            }
            Token::Container(Container::Some) => return refuse("a `Some` of nothing, which would read as `None`"),
            Token::Container(container) => {
                let form = match container {
                    Container::List => Form::List,
                    _ if value.members().step_by(2).all(has_text_form) => Form::Object,
                    _ => Form::Entries,
                };
                self.container(value.members(), form, depth, layout).map_err(|fault| fault.at(value))?;
            }
        }
        Ok(())
    }

    /// The shortest digits that give the number back, also to a reader that takes them for an `f64` first.
    fn single(&mut self, number: f32) {
        let start = self.json.len();
        self.scalar(&number);
        if !self.json[start..].parse().is_ok_and(|wide: f64| wide as f32 == number) {
            self.json.truncate(start);
            self.scalar(&f64::from(number));
        }
    }

    fn key(&mut self, key: Value<'_>) -> Result<(), Fault> {
        let quote = if matches!(key.head(), Token::Text(_) | Token::Entity(_)) { "" } else { "\"" };
        self.put(quote);
        self.value(key, 0, Layout::Broken)?;
        self.put(quote);
        self.put(": ");
        Ok(())
    }

    fn container(&mut self, members: Members<'_>, form: Form, depth: usize, layout: Layout) -> Result<(), Fault> {
        if depth >= MAX_DEPTH {
            return Err(Fault::too_deep());
        }
        if let Layout::Broken = layout {
            let start = self.json.len();
            let limit = WIDTH + self.json.rfind('\n').unwrap_or(0);
            self.members(members.clone(), form, depth, Layout::Within(limit))?;
            if self.json.len() <= limit {
                return Ok(());
            }
            self.json.truncate(start);
        }
        self.members(members, form, depth, layout)
    }

    fn members(&mut self, mut members: Members<'_>, form: Form, depth: usize, layout: Layout) -> Result<(), Fault> {
        let (opening, padding, closing) = if form == Form::Object { ("{", " ", "}") } else { ("[", "", "]") };
        let mut is_first = true;
        self.put(opening);
        while let (rest, Some(member)) = (members.clone(), members.next()) {
            self.put(if is_first { "" } else { "," });
            match layout {
                _ if self.json.len() > self.limit => return Ok(()),
                Layout::Broken => self.new_line(depth + 1),
                Layout::Within(limit) if self.json.len() > limit => return Ok(()),
                Layout::Within(_) => self.put(if is_first { padding } else { " " }),
            }
            is_first = false;
            if form == Form::List {
                self.value(member, depth + 1, layout)?;
                continue;
            }
            let value = members.next().ok_or_else(|| Fault::new("a key has no value"))?;
            if form == Form::Object {
                self.key(member)?;
                self.value(value, depth + 1, layout)?;
            } else {
                self.container(rest.first(2), Form::List, depth + 1, layout)?;
            }
        }
        match layout {
            _ if is_first => {}
            Layout::Broken => self.new_line(depth),
            Layout::Within(_) => self.put(padding),
        }
        self.put(closing);
        Ok(())
    }
}

fn has_text_form(key: Value<'_>) -> bool {
    match key.head() {
        Token::Text(_) | Token::Bool(_) | Token::Negative(_) | Token::Unsigned(_) => true,
        Token::Entity(entity) => entity != Entity::PLACEHOLDER,
        _ => false,
    }
}
