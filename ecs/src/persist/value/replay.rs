//! The deserializer: from a [`Value`] to any type. `access` has what it gives a visitor for a list, a map or a variant.
//!
//! Each generic function here is compiled for every visitor of the user's types. So those only dispatch, and name no
//! more of a visitor's methods than the request can lead to. Little is inlined: a derived `Deserialize` then comes to
//! one call for each field, of a function that all fields of that type share.

use super::access::OnlyField;
use super::fault::Fault;
use super::number::integer_in_json;
use super::order::spell_out;
use super::read::{Notes, Struct};
use super::{Container, MAX_DEPTH, Token, Value};
use crate::persist::error::{listed, quoted};
use serde::de::{self, Deserialize, DeserializeOwned, DeserializeSeed, Deserializer, Visitor};
use std::collections::HashSet;
use std::convert::Infallible;
use std::fmt;
use std::hash::BuildHasher;
use std::marker::PhantomData;
use std::str::FromStr;

type Result<T> = std::result::Result<T, Fault>;

/// Leaves it to the caller to judge the notes.
#[inline(always)]
pub(super) fn replay<T: DeserializeOwned>(value: Value<'_>, notes: &Notes) -> Result<T> {
    /// All callers share it. It touches neither its argument nor its result, since a copy of either would stall.
    #[inline(never)]
    fn deserialize<'a, T: DeserializeOwned>(replay: Replay<'a, 'a>) -> Result<T> {
        T::deserialize(replay)
    }
    match deserialize(Replay::lending(value, notes)) {
        Err(fault) => Err(fault.at(value)),
        read => read,
    }
}

/// The same for a type that may want to borrow for good, as `&'static str` does. That one gets an error.
pub(super) fn replay_unborrowed<T: Deserialize<'static>>(value: Value<'_>, notes: &Notes) -> Result<T> {
    Replay { value, role: Role::Plain, wrappers: 0, notes, lend: None }.feed(PhantomData)
}

/// Shows that the source lives as long as the result may borrow.
pub(super) struct Lend<'a, 'de> {
    pub(super) text: fn(&'a str) -> &'de str,
    bytes: fn(&'a [u8]) -> &'de [u8],
}

#[derive(Clone, Copy)]
pub(super) struct Replay<'a, 'de> {
    pub(super) value: Value<'a>,
    role: Role,
    /// Options and newtypes entered so far. They take no byte, so a type could recurse for ever.
    wrappers: u8,
    pub(super) notes: &'a Notes<'a>,
    pub(super) lend: Option<&'a Lend<'a, 'de>>,
}

#[derive(Clone, Copy)]
pub(super) enum Role {
    Plain,
    /// JSON spells a key as text, whatever its type.
    Key,
    /// Of a struct.
    Field,
}

/// A number of any width.
enum Number {
    Unsigned(u64),
    Negative(i64),
    Float(f64),
}

impl Number {
    fn parse(text: &str) -> Result<Self> {
        match (text.parse(), text.parse()) {
            (Ok(value), _) => Ok(Self::Unsigned(value)),
            (_, Ok(value @ ..0)) => Ok(Self::Negative(value)),
            _ => text.parse().ok().filter(|value: &f64| value.is_finite()).map(Self::Float).ok_or_else(too_large),
        }
    }

    #[inline]
    fn visit<'de, V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self {
            Self::Unsigned(value) => visitor.visit_u64(value),
            Self::Negative(value) => visitor.visit_i64(value),
            Self::Float(value) => visitor.visit_f64(value),
        }
    }
}

fn too_large() -> Fault {
    Fault::new("the number is too large for its type")
}

impl<'a> Replay<'a, 'a> {
    #[inline]
    fn lending(value: Value<'a>, notes: &'a Notes<'a>) -> Self {
        let lend = Some(&Lend { text: |text| text, bytes: |bytes| bytes });
        Self { value, role: Role::Plain, wrappers: 0, notes, lend }
    }
}

/// Refuses whatever it is given, in the words of another visitor.
struct Refuse<'a>(&'a dyn de::Expected);

impl Visitor<'_> for Refuse<'_> {
    type Value = Infallible;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl<'a, 'de> Replay<'a, 'de> {
    #[inline]
    pub(super) fn member(self, value: Value<'a>) -> Self {
        Self { value, role: Role::Plain, wrappers: 0, ..self }
    }

    #[inline(always)]
    pub(super) fn feed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value> {
        let mut result = seed.deserialize(self);
        if let Err(fault) = &mut result {
            fault.blame(self.value);
        }
        result
    }

    #[inline]
    fn unwrapped(self) -> Result<Self> {
        if usize::from(self.wrappers) < MAX_DEPTH {
            Ok(Self { wrappers: self.wrappers + 1, ..self })
        } else {
            Err(Fault::too_deep())
        }
    }

    /// Takes `3.0` and `3e0` for 3, and a key in its one spelling, so that two keys cannot mean one number.
    fn whole_number(self) -> Option<Number> {
        let number: i128 = match (self.value.head(), self.role) {
            (Token::Negative(value), _) => return Some(Number::Negative(value)),
            (Token::Number(_), _) => self.wide_integer()?,
            (Token::Text(text), Role::Key) => text.parse().ok().filter(|key: &i128| key.to_string() == text)?,
            _ => return None,
        };
        number.try_into().map(Number::Unsigned).or_else(|_| number.try_into().map(Number::Negative)).ok()
    }

    #[inline(never)]
    fn integer<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        if let Token::Unsigned(value) = self.value.head() {
            return visitor.visit_u64(value);
        }
        match self.whole_number() {
            Some(number) => number.visit(visitor),
            None => self.scalar(visitor),
        }
    }

    /// For an `f32` that is not stored as one. JSON's digits are rounded once, and not through an `f64`.
    #[inline(never)]
    fn other_as_f32<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        let Token::Number(text) = self.value.head() else { return self.scalar(visitor) };
        visitor.visit_f32(text.parse().ok().filter(|value: &f32| value.is_finite()).ok_or_else(too_large)?)
    }

    /// An integer that may be wider than 64 bits, and so may be in quotes.
    fn wide_integer<T: FromStr + TryFrom<u128> + TryFrom<i128>>(self) -> Option<T> {
        match self.value.head() {
            Token::Number(text) => text.parse().ok().or_else(|| integer_in_json(text)),
            _ => self.value.text()?.parse().ok(),
        }
    }

    /// Gives the value as what it is.
    fn visit<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self.value.container() {
            Some(Container::List) => self.list(visitor),
            Some(Container::Map) => self.entries(None).give(visitor),
            Some(Container::Some) => visitor.visit_some(self.inside_some()),
            None => self.scalar(visitor),
        }
    }

    /// The error for a value of a kind that a visitor has not asked for.
    #[cold]
    fn refusal(self, expected: &dyn de::Expected) -> Fault {
        let Err(fault) = self.visit(Refuse(expected));
        fault
    }

    /// Gives the value as what it is, unless it is a container.
    #[inline(never)]
    fn scalar<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self.value.head() {
            Token::Null => visitor.visit_unit(),
            Token::Bool(value) => visitor.visit_bool(value),
            Token::Negative(value) => visitor.visit_i64(value),
            Token::Unsigned(value) => visitor.visit_u64(value),
            Token::F32(bits) => visitor.visit_f32(f32::from_bits(bits)),
            Token::F64(bits) => visitor.visit_f64(f64::from_bits(bits)),
            Token::Number(text) => Number::parse(text)?.visit(visitor),
            Token::Entity(entity) => visitor.visit_u64(entity.to_bits()),
            Token::Text(text) => self.text(text, visitor),
            Token::Bytes(bytes) => match self.lend {
                Some(lend) => visitor.visit_borrowed_bytes((lend.bytes)(bytes)),
                None => visitor.visit_bytes(bytes),
            },
            Token::Container(_) => Err(self.refusal(&visitor)),
        }
    }

    fn text<V: Visitor<'de>>(self, text: &'a str, visitor: V) -> Result<V::Value> {
        match self.lend {
            Some(lend) => visitor.visit_borrowed_str((lend.text)(text)),
            None => visitor.visit_str(text),
        }
    }

    #[inline]
    pub(super) fn in_role(self, role: Role) -> Self {
        Self { role, ..self }
    }

    fn is_list(&self) -> bool {
        self.value.container() == Some(Container::List)
    }

    fn note_if_shorter(self, len: usize) {
        self.notes.has_guessed.update(|has_guessed| has_guessed || self.value.members().left() < len);
    }

    /// What an `Option` holds.
    fn optional(self) -> Result<Option<Self>> {
        match self.value.head() {
            Token::Null => Ok(None),
            Token::Container(Container::Some) => Ok(Some(self.inside_some())),
            _ => self.unwrapped().map(Some),
        }
    }

    fn check_no_fields(self) -> Result<()> {
        if self.value.is_empty() { Ok(()) } else { Err(Fault::mismatch("{}, as it has no fields", self.value)) }
    }

    fn check_map(self) -> Result<()> {
        match self.value.container() {
            Some(Container::Map) => Ok(()),
            Some(Container::List) => self.check_listed_entries(),
            _ => Err(Fault::mismatch("an object", self.value)),
        }
    }

    pub(super) fn name(self) -> Option<&'a str> {
        self.value.text()
    }

    fn inside_some(self) -> Self {
        self.member(self.value.members().next().unwrap_or(Value::Absent))
    }

    fn list<V: Visitor<'de>>(&self, visitor: V) -> Result<V::Value> {
        let mut rest = self.elements();
        let value = visitor.visit_seq(&mut rest)?;
        rest.end()?;
        Ok(value)
    }

    #[cold]
    pub(super) fn not_list_of(self, wanted: usize) -> Fault {
        Fault::mismatch(&format!("a list of {wanted}"), self.value)
    }

    #[inline]
    pub(super) fn fields<V: Visitor<'de>>(&self, owner: Struct<'a>, visitor: V) -> Result<V::Value> {
        match &mut self.named_fields(owner) {
            Some(entries) => entries.give(visitor),
            None if self.is_list() => self.list(visitor),
            None => Err(self.not_struct(owner)),
        }
    }

    #[cold]
    fn not_struct(&self, owner: Struct<'_>) -> Fault {
        Fault::mismatch(&format!("an object with the fields {}", listed(owner.fields)), self.value)
    }

    /// The number that stands for a field or a variant, if it is not named.
    fn index(self, expected: &dyn de::Expected) -> Result<u64> {
        match self.value.head() {
            Token::Unsigned(index) => Ok(index),
            Token::Number(text) => text.parse().map_err(|_| self.refusal(expected)),
            _ => Err(self.refusal(expected)),
        }
    }

    /// Checks a map that is spelled as a list of `[key, value]`.
    fn check_listed_entries(self) -> Result<()> {
        let (mut hashes, mut tokens) = (Vec::new(), Vec::new());
        let keys = || self.value.members().filter_map(|entry| entry.members().next());
        let mut hash = |key| {
            tokens.clear();
            spell_out(key, &mut tokens);
            foldhash::quality::FixedState::default().hash_one(&tokens)
        };
        for entry in self.value.members() {
            if entry.container() != Some(Container::List) || entry.members().count() != 2 {
                return Err(Fault::mismatch("an object, or a list of [key, value]", self.value));
            }
        }
        hashes.reserve_exact(keys().count());
        hashes.extend(keys().map(&mut hash));
        hashes.sort_unstable();
        let mut spelled = Vec::new();
        let repeats = |hash: u64| hashes.get(hashes.partition_point(|&other| other < hash) + 1) == Some(&hash);
        if hashes.windows(2).any(|pair| pair[0] == pair[1]) {
            let mut seen = HashSet::new();
            for key in keys().filter(|&key| repeats(hash(key))) {
                spell_out(key, &mut spelled);
                if !seen.insert(std::mem::take(&mut spelled)) {
                    return Err(repeated(key));
                }
            }
        }
        Ok(())
    }
}

#[cold]
pub(in crate::persist) fn repeated(key: Value<'_>) -> Fault {
    let name = key.text().map_or("a key".to_owned(), |key| format!("the key {}", quoted(key)));
    Fault::new(format!("{name} is given twice")).at(key)
}

macro_rules! forward {
    ($target:ident: $($method:ident)*) => {$(
        #[inline]
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
            self.$target(visitor)
        }
    )*};
}

impl<'de> Deserializer<'de> for Replay<'_, 'de> {
    type Error = Fault;

    forward!(scalar: deserialize_char deserialize_str deserialize_string);
    forward!(visit: deserialize_bytes deserialize_byte_buf);
    forward!(integer: deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64);
    forward!(integer: deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64);

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.notes.has_guessed.set(true);
        self.visit(visitor)
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match (self.role, self.value.text().and_then(|text| text.parse().ok())) {
            (Role::Key, Some(key)) => visitor.visit_bool(key),
            _ => self.scalar(visitor),
        }
    }

    fn deserialize_u128<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self.wide_integer() {
            Some(value) => visitor.visit_u128(value),
            None => self.integer(visitor),
        }
    }

    fn deserialize_i128<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self.wide_integer() {
            Some(value) => visitor.visit_i128(value),
            None => self.integer(visitor),
        }
    }

    #[inline]
    fn deserialize_f32<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self.value.as_f32() {
            Some(bits) => visitor.visit_f32(f32::from_bits(bits)),
            None => self.other_as_f32(visitor),
        }
    }

    #[inline]
    fn deserialize_f64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self.value.head() {
            Token::F64(bits) => visitor.visit_f64(f64::from_bits(bits)),
            _ => self.scalar(visitor),
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self.optional()? {
            Some(inner) => visitor.visit_some(inner),
            None => visitor.visit_none(),
        }
    }

    fn deserialize_unit<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.check_no_fields()?;
        visitor.visit_unit()
    }

    fn deserialize_unit_struct<V: Visitor<'de>>(self, _: &'static str, visitor: V) -> Result<V::Value> {
        self.deserialize_unit(visitor)
    }

    #[inline]
    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &'static str, visitor: V) -> Result<V::Value> {
        visitor.visit_newtype_struct(self.unwrapped()?)
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        if self.is_list() { self.list(visitor) } else { Err(Fault::mismatch("a list", self.value)) }
    }

    fn deserialize_tuple<V: Visitor<'de>>(self, len: usize, visitor: V) -> Result<V::Value> {
        if self.is_list() { self.list(visitor) } else { Err(self.not_list_of(len)) }
    }

    fn deserialize_tuple_struct<V: Visitor<'de>>(self, _: &'static str, len: usize, visitor: V) -> Result<V::Value> {
        if self.is_list() {
            // Defaults make up for what is missing, wherever it was left out.
            self.note_if_shorter(len);
            return self.list(visitor);
        }
        // It may be from a time when the struct had one field, and so was spelled as that field.
        let only_field = Some(self.unwrapped()?);
        visitor.visit_seq(OnlyField(only_field)).map_err(|_| self.not_list_of(len))
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.check_map()?;
        self.entries(None).give(visitor)
    }

    #[inline]
    fn deserialize_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value> {
        self.fields(Struct { name, fields }, visitor)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value> {
        visitor.visit_enum(self.variant(variants)?)
    }

    #[inline(never)]
    fn deserialize_identifier<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        if let Some(name) = self.name() {
            return self.text(name, visitor);
        }
        let index = self.index(&visitor)?;
        visitor.visit_u64(index)
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.notes.was_ignored.set(matches!(self.role, Role::Field));
        visitor.visit_unit()
    }
}
