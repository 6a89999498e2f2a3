//! From tokens to JSON. A group stays on one line if it fits.

use crate::persist::value::fault::Fault;
use crate::persist::value::{Group, MAX_DEPTH, Members, Token, Value};
use crate::storage::Map;
use crate::storage::entity::Entity;
use std::fmt::{Debug, Write};

const WIDTH: usize = 100;

pub(super) struct Printer<'a> {
    pub(super) json: String,
    pub(super) labels: &'a Map<Entity, String>,
}

#[derive(Clone, Copy)]
pub(super) enum Layout {
    /// This many levels of groups have a member on each line. Deeper ones do if they are too long.
    Broken(usize),
    /// One line, which is given up once the text is longer than this.
    Within(usize),
}

/// How a group's members are spelled.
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

    fn text(&mut self, text: &str) {
        self.json.push('"');
        for letter in text.chars() {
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
            Token::Bool(value) => self.scalar(value),
            Token::Negative(value) => self.scalar(value),
            Token::Unsigned(value) => self.scalar(value),
            Token::F32(bits) => match f32::from_bits(*bits) {
                number if number.is_finite() => self.single(number),
                number => return refuse(&format!("the number {number}")),
            },
            Token::F64(bits) => match f64::from_bits(*bits) {
                number if number.is_finite() => self.scalar(&number),
                number => return refuse(&format!("the number {number}")),
            },
            Token::Number(text) => self.put(text),
            Token::Entity(entity) => {
                let label = self.labels.get(entity);
                self.text(label.ok_or_else(|| Fault::new("the value changed while it was written").at(value))?);
            }
            Token::Text(text) => self.text(text),
            Token::Bytes(bytes) => {
                let numbers: Vec<_> = bytes.iter().map(|&byte| Token::Unsigned(byte.into())).collect();
                self.group(Members(&numbers), Form::List, depth, layout).map_err(|fault| fault.at(value))?;
            }
            Token::Group(Group::Some, _) => return refuse("a `Some` of nothing, which would read as `None`"),
            Token::Group(group, _) => {
                let form = match group {
                    Group::List => Form::List,
                    _ if value.members().step_by(2).all(has_text_form) => Form::Object,
                    _ => Form::Entries,
                };
                self.group(value.members(), form, depth, layout).map_err(|fault| fault.at(value))?;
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
        self.value(key, 0, Layout::Broken(0))?;
        self.put(quote);
        self.put(": ");
        Ok(())
    }

    fn group(&mut self, members: Members<'_>, form: Form, depth: usize, layout: Layout) -> Result<(), Fault> {
        if depth >= MAX_DEPTH {
            return Err(Fault::too_deep());
        }
        if let Layout::Broken(0) = layout {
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
        let inner = if let Layout::Broken(levels) = layout { Layout::Broken(levels.saturating_sub(1)) } else { layout };
        let mut is_first = true;
        self.put(opening);
        while let (rest, Some(member)) = (members.0, members.next()) {
            self.put(if is_first { "" } else { "," });
            match layout {
                Layout::Broken(_) => self.new_line(depth + 1),
                Layout::Within(limit) if self.json.len() > limit => return Ok(()),
                Layout::Within(_) => self.put(if is_first { padding } else { " " }),
            }
            is_first = false;
            if form == Form::List {
                self.value(member, depth + 1, inner)?;
                continue;
            }
            let value = members.next().ok_or_else(|| Fault::new("a key has no value"))?;
            if form == Form::Object {
                self.key(member)?;
                self.value(value, depth + 1, inner)?;
            } else {
                self.group(Members(&rest[..rest.len() - members.0.len()]), Form::List, depth + 1, inner)?;
            }
        }
        match layout {
            _ if is_first => {}
            Layout::Broken(_) => self.new_line(depth),
            Layout::Within(_) => self.put(padding),
        }
        self.put(closing);
        Ok(())
    }
}

fn has_text_form(key: Value<'_>) -> bool {
    match key.head() {
        Token::Text(_) | Token::Bool(_) | Token::Negative(_) | Token::Unsigned(_) => true,
        Token::Entity(entity) => *entity != Entity::PLACEHOLDER,
        _ => false,
    }
}
