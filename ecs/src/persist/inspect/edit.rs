//! Replaces one part of a registered value: it is recorded, the part is swapped for a parsed text, and it is read again.

use super::text;
use crate::persist::declared::TYPES_RESOURCE;
use crate::persist::error::{PersistError, PersistErrorKind, quoted};
use crate::persist::registry::Registry;
use crate::persist::scene::prefabs::PREFABS_RESOURCE;
use crate::persist::upgrade::Loading;
use crate::persist::value::cbor::Encoder;
use crate::persist::value::fault::Fault;
use crate::persist::value::{MAX_DEPTH, Source, Token, Value};
use crate::storage::entity::Entity;
use crate::storage::value_list::ValueList;
use crate::world::World;
use crate::world::inspect::{Owner, ValueId};
use hifijson::SliceLexer;
use hifijson::str::LexAlloc as _;

impl Registry {
    /// Replaces the part of a registered value at a path, or the whole value if the path is empty. Paths and texts are
    /// those of a [`ValueReader`](super::ValueReader). A word needs no quotes.
    ///
    /// The value counts as changed, and no hook runs. What serde skips gets its default, as in a load.
    ///
    /// # Errors
    /// If the value has gone, is not registered or has no such part, or the text does not fit. Nothing has then changed.
    pub fn edit(&self, world: &mut World, id: ValueId, path: &str, text: &str) -> Result<(), PersistError> {
        let refuse =
            |problem: &str| PersistError::new(PersistErrorKind::Invalid, format!("`{}` {problem}", id.ty.short_name()));
        let mut reader = self.reader(world);
        let name = reader.name(id).ok_or_else(|| refuse("is not registered, so it cannot be edited"))?.to_owned();
        if id.owner == Owner::World && [PREFABS_RESOURCE, TYPES_RESOURCE].contains(&&*name) {
            return Err(refuse("cannot be edited; load a scene to change it"));
        }
        let start = reader.record(id).ok_or_else(|| refuse("has gone, or fails to serialize"))?.start;
        let (source, mut edited) = (reader.walk.recorder.source(), Encoder::default());
        let old = text::part_at(source.at(start), path);
        let Some(old @ Value::At(_, from)) = old else { return Err(refuse(&format!("has no field {}", quoted(path)))) };

        let (bytes, mut parser) = (&reader.walk.recorder.out.bytes, Parser { rest: text, out: &mut edited });
        parser.out.bytes.extend_from_slice(&bytes[start..from]);
        let place = if path.is_empty() || path.starts_with('[') { name.clone() } else { format!("{name}.") } + path;
        parser.whole(old).map_err(|fault| fault.within(PersistErrorKind::Invalid, &place, Value::Absent))?;
        edited.bytes.extend_from_slice(&bytes[source.end_of(from)..]);

        let source = Source::cbor(&edited.bytes, reader.walk.recorder.shapes.all());
        let (value, registry) = (source.at(0), &reader.registry);
        let misfit = |fault: Fault| fault.under(PersistErrorKind::Invalid, &name, value);
        const NAMED: &str = "the name is the registry's own";
        match id.owner {
            Owner::World => {
                let resource = (registry.resources.get(&name).expect(NAMED).codec.read)(Loading::Stored(value, None))
                    .map_err(misfit)?;
                drop(reader);
                resource.insert(world);
            }
            Owner::Entity(entity) => {
                let mut values = ValueList::new(id.ty);
                (registry.components.get(&name).expect(NAMED).codec.read)(Loading::Stored(value, None), &mut values)
                    .map_err(misfit)?;
                drop(reader);
                world.swap_value(entity, &mut values);
            }
            Owner::Pair(source, target) => {
                let mut payloads = (registry.relations.get(&name).expect(NAMED).codec.stage)();
                payloads.read(Loading::Stored(value, None)).map_err(misfit)?;
                drop(reader);
                payloads.replace(world, source, target);
            }
        }
        Ok(())
    }
}

/// The CBOR of a value's text. `None` if that is no such text, as that of a `Debug` seldom is.
pub(super) fn parsed(text: &str) -> Option<Vec<u8>> {
    let mut out = Encoder::default();
    Parser { rest: text, out: &mut out }.whole(Value::Absent).ok().map(|()| out.bytes)
}

/// From JSON with bare words to CBOR.
struct Parser<'a> {
    rest: &'a str,
    out: &'a mut Encoder,
}

impl Parser<'_> {
    fn whole(&mut self, old: Value<'_>) -> Result<(), Fault> {
        self.value(old, 0)?;
        if self.rest.trim().is_empty() { Ok(()) } else { Err(self.expected("the end; put a text in quotes")) }
    }

    fn expected(&self, what: &str) -> Fault {
        match self.rest.trim() {
            "" => Fault::new(format!("the text ends too soon: expected {what}")),
            rest => Fault::new(format!("at {}: expected {what}", quoted(rest))),
        }
    }

    fn takes(&mut self, sign: char) -> bool {
        self.rest.trim_start().strip_prefix(sign).map(|rest| self.rest = rest).is_some()
    }

    /// `old` is what stood in this place, which tells the width of a float.
    fn value(&mut self, old: Value<'_>, depth: usize) -> Result<(), Fault> {
        self.rest = self.rest.trim_start();
        match self.rest.chars().next() {
            _ if depth >= MAX_DEPTH => Err(Fault::too_deep()),
            Some('[') => self.container(['[', ']'], old, depth),
            Some('{') => self.container(['{', '}'], old, depth),
            Some('"') => {
                let mut lexer = SliceLexer::new(&self.rest.as_bytes()[1..]);
                self.out.text(&lexer.str_string().map_err(|_| self.expected("a closed text with valid escapes"))?);
                self.rest = &self.rest[self.rest.len() - lexer.as_slice().len()..];
                Ok(())
            }
            _ => {
                let is_end = |letter: char| letter.is_whitespace() || "[]{},:\"".contains(letter);
                let (word, rest) = self.rest.split_at(self.rest.find(is_end).unwrap_or(self.rest.len()));
                if word.is_empty() {
                    return Err(self.expected("a value"));
                }
                self.rest = rest;
                self.word(word, old)
            }
        }
    }

    fn container(&mut self, [opening, closing]: [char; 2], old: Value<'_>, depth: usize) -> Result<(), Fault> {
        let (start, is_map, mut count) = (self.out.end(), opening == '{', 0);
        self.takes(opening);
        while !self.takes(closing) {
            let mut old_part = if is_map { None } else { old.members().nth(count).or(old.members().next()) };
            if is_map {
                let key = self.out.end();
                self.value(Value::Absent, depth + 1)?;
                let source = Source::cbor(&self.out.bytes, &[]);
                old_part = old.entries().find(|(it, _)| it.head() == source.at(key).head()).map(|(_, part)| part);
                if !self.takes(':') {
                    return Err(self.expected("a colon"));
                }
            }
            self.value(old_part.unwrap_or(Value::Absent), depth + 1)?;
            count += 1;
            if !self.takes(',') && !self.rest.trim_start().starts_with(closing) {
                return Err(self.expected("a comma or the closing bracket"));
            }
        }
        self.out.replace(start..start, |out| if is_map { out.map(count) } else { out.array(count) });
        Ok(())
    }

    fn word(&mut self, word: &str, old: Value<'_>) -> Result<(), Fault> {
        let is_single = matches!(old.head(), Token::F32(_));
        // Only `inf` and `NaN` spell a float with no digit.
        let check = |is_finite: bool| match is_finite || !word.contains(|letter: char| letter.is_ascii_digit()) {
            true => Ok(()),
            false => Err(Fault::new("the number is too large for its type")),
        };
        if let Some(number) = word.parse::<f32>().ok().filter(|_| is_single) {
            check(number.is_finite())?;
            self.out.f32(number.to_bits());
        } else if let Ok(number) = word.parse() {
            self.out.unsigned(number);
        } else if let Ok(number) = word.parse() {
            self.out.signed(number);
        } else if let Ok(number) = word.parse::<f64>() {
            check(number.is_finite())?;
            self.out.f64(number.to_bits());
        } else if let Ok(flag) = word.parse() {
            self.out.bool(flag);
        } else if let Ok(entity) = word.parse::<Entity>() {
            self.out.entity(entity);
        } else if word == "null" {
            self.out.null();
        } else {
            self.out.text(word);
        }
        Ok(())
    }
}
